//! The structs that the host and generated code share. Generated code reads them by field name, through `field!`.

use crate::state::Samples;
use std::ffi::c_void;
use std::sync::atomic::AtomicBool;

/// The most lanes that a vector has. Lists of work are padded, and outputs may be overrun, by up to this many entries.
pub const MAX_LANES: usize = 64;

/// The side of a tile, in pixels.
pub const TILE_SIZE: usize = 64;

/// The words in a plane of a tile: one for each pixel, then spare ones that padding in a list of quads may touch.
///
/// A tile is a run of planes. Each sample has one for depth, one for stencil, and one for each word of each target.
pub const PLANE_WORDS: usize = TILE_SIZE * TILE_SIZE + 16;

/// Positions have this many bits below the pixel.
pub const SUBPIXEL_BITS: u32 = 8;

/// The bytes in a word.
pub(crate) const WORD: usize = size_of::<u32>();

/// Four words: what generated code loads and transposes at a time.
pub type Row = [u32; 4];

/// Read-only words, padded so that generated code can load a whole row from any index once it has clamped it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Words(Vec<u32>);

impl Words {
    /// How many zeros lie before the first word, and after the last.
    pub const PADDING: usize = 4;
    /// The most words there can be, so that every index fits an `i32`.
    pub const LIMIT: usize = i32::MAX as usize - 2 * Self::PADDING;

    /// That many zeros, unless they are beyond [`LIMIT`](Self::LIMIT) or the memory that there is.
    pub fn zeroed(len: usize) -> Option<Self> {
        (len <= Self::LIMIT).then(|| bytemuck::try_zeroed_vec(len + 2 * Self::PADDING).ok().map(Self))?
    }

    /// How generated code sees the words, for as long as they are neither changed nor dropped.
    pub fn view(&self) -> WordsView {
        WordsView { start: self.0.as_ptr(), last_row: (self.0.len() - Self::PADDING) as u32 }
    }

    /// The words with their padding.
    pub fn padded(&self) -> &[u32] {
        &self.0
    }
}

impl From<&[u32]> for Words {
    fn from(source: &[u32]) -> Self {
        assert!(source.len() <= Self::LIMIT);
        Self([&[0; Self::PADDING], source, &[0; Self::PADDING]].concat())
    }
}

impl std::ops::Deref for Words {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        &self.0[Self::PADDING..self.0.len() - Self::PADDING]
    }
}

impl std::ops::DerefMut for Words {
    fn deref_mut(&mut self) -> &mut [u32] {
        let end = self.0.len() - Self::PADDING;
        &mut self.0[Self::PADDING..end]
    }
}

/// A borrow of [`Words`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct WordsView {
    /// The first word of the padding.
    pub(crate) start: *const u32,
    /// The greatest index from `start` at which a row may be loaded.
    pub(crate) last_row: u32,
}

/// A borrow of a storage buffer.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct BufferView {
    pub(crate) start: *mut u8,
    pub(crate) size: u32,
}

impl BufferView {
    /// The most bytes that a buffer has, so that every offset fits an `i32`.
    pub const LIMIT: usize = i32::MAX as usize;

    /// That many bytes, up to the [`LIMIT`](Self::LIMIT). An atomic needs `start` to be aligned to its size.
    pub fn new(start: *mut u8, size: usize) -> Self {
        Self { start, size: size.min(Self::LIMIT) as u32 }
    }

    /// Some of its bytes. The part of the range that lies beyond it is left out.
    pub fn part(self, bytes: std::ops::Range<usize>) -> Self {
        let end = bytes.end.min(self.size as usize);
        Self::new(self.start.wrapping_add(bytes.start.min(end)), end.saturating_sub(bytes.start))
    }
}

impl WordsView {
    /// A view of words that start and end with [`Words::PADDING`] of any value. `None` if they are too few or too many.
    pub fn of_padded(padded: &[u32]) -> Option<Self> {
        let len = padded.len().checked_sub(2 * Words::PADDING).filter(|&len| len <= Words::LIMIT)?;
        Some(Self { start: padded.as_ptr(), last_row: (len + Words::PADDING) as u32 })
    }
}

/// A texture or a slice.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ResourceView {
    /// Its texels or elements.
    pub words: WordsView,
    /// For a texture, where its levels are among those.
    pub descriptor: WordsView,
}

/// What is the same for every invocation of a draw.
#[derive(Debug)]
#[repr(C)]
pub struct Bindings {
    /// The uniforms.
    pub uniforms: WordsView,
    /// One for each of the shader's resources.
    pub resources: *const ResourceView,
    /// One for each of the shader's buffers.
    pub buffers: *const BufferView,
    /// What the prologue computed from the rest: [`Layout::hoisted_slots`](crate::Layout::hoisted_slots) of them.
    pub hoisted: *mut u64,
    /// The work that each invocation may do in loops. Not negative.
    pub budget: i32,
    /// For front and back faces: the stencil reference, and masks of the bits that are compared and written.
    pub stencil: [[u32; 3]; 2],
    /// The colour behind the constant blend factors.
    pub blend_constant: [f32; 4],
    /// The least and greatest depth of the viewport, which bound one that a shader writes.
    pub depth_range: [f32; 2],
    /// The bounds of the depth that a shader reads: 0 and 1 if depth is clipped, and otherwise infinite.
    pub input_depth_range: [f32; 2],
    /// The height in pixels of the pass's targets.
    pub target_height: f32,
}

/// What generated code asks of the host, for one lane at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Request {
    /// To run the closure bound to the function with this index.
    Call,
    /// To print with the format with this index. The result is a [`PrintReply`].
    Print,
}

/// What the host wants of the lines that an invocation goes on to print with the same format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub enum PrintReply {
    /// To be given them.
    Send,
    /// Only their number, in [`Worker::unprinted`]. It may still be given some.
    Count,
    /// Nothing. It may still be given some.
    Ignore,
}

impl PrintReply {
    pub(crate) const COUNT: usize = Self::Ignore as usize + 1;
}

/// Serves a [`Request`] for the invocation at position `invocation` in the job. `words` holds the bits of each
/// argument, and gets those of the result in its first entry. Returning `false` stops the kernel.
pub type Serve =
    unsafe extern "C" fn(host: *mut c_void, request: Request, index: u32, invocation: u32, words: *mut u64) -> bool;

/// What belongs to the thread that calls a kernel.
#[derive(Debug)]
#[repr(C)]
pub struct Worker {
    /// Polled in every loop. The kernel gives up once it is set.
    pub cancelled: *const AtomicBool,
    /// Room for the shader's arrays: [`Layout::scratch_bytes`](crate::Layout::scratch_bytes) of it.
    pub scratch: *mut u8,
    /// Where requests go.
    pub serve: Serve,
    /// The first argument of `serve`.
    pub host: *mut c_void,
    /// For each sample of a pixel, how many fragments passed there, if
    /// [`Layout::kernel_counts_samples`](crate::Layout::kernel_counts_samples). The kernel adds to them.
    pub samples_passed: [u64; Samples::MAX],
    /// How many lines were counted and not sent. The host clears it.
    pub unprinted: u64,
    /// The lanes of the last vector that faulted, as bits. The host clears it.
    pub faulted: u64,
    /// They have no lanes when the kernel starts. It leaves them so unless it sets `faulted`.
    pub faults: *mut FaultRecords,
}

/// Which lanes failed which check, each entry at the position of its lowest lane. The last is for helper lanes.
pub type FaultRecords = [FaultRecord; MAX_LANES + 1];

/// Lanes that failed one check together.
#[derive(Clone, Copy, Debug, Default, bytemuck::Zeroable)]
#[repr(C)]
pub struct FaultRecord {
    /// The lanes, as bits.
    pub lanes: u64,
    /// The index of the fault.
    pub fault: u32,
}

/// Where the values of one attribute are. A row can be loaded from the start of each, or of each column of a matrix.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Stream {
    /// The value for vertex 0 of instance 0. It need not be aligned.
    pub start: *const u8,
    /// The bytes from one vertex to the next: 0 for an attribute of the instance.
    pub vertex_stride: u32,
    /// The bytes from one instance to the next: 0 for an attribute of the vertex.
    pub instance_stride: u32,
    /// How many components there are. The fourth of four is 1 when there are only three.
    pub components: u32,
}

/// Vertices of one instance, to be shaded.
#[derive(Debug)]
#[repr(C)]
pub struct VertexJob {
    /// The index of each vertex, as the shader sees it, and then padding.
    pub indices: *const u32,
    /// Which value of the streams each of those has. The padding is in range too.
    pub elements: *const u32,
    /// How many there are, without the padding.
    pub count: u32,
    /// Which instance.
    pub instance: u32,
    /// One for each of the shader's attributes.
    pub streams: *const Stream,
    /// Where clip-space x, y, z and w and the point size go: an array for each.
    pub clip_positions: [*mut f32; 5],
    /// Where the varyings go: [`Layout::varying_rows`](crate::Layout::varying_rows) for one vertex, then the next.
    pub varyings: *mut Row,
}

/// A vertex of a [`Primitive`], after projection.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct ScreenVertex {
    /// From the left of the image, in sub-pixel steps.
    pub x: i32,
    /// From the top of the image, in sub-pixel steps.
    pub y: i32,
    /// 1/w.
    pub inverse_w: f32,
    /// The bytes from the primitive to this vertex's varyings.
    pub varyings: i32,
}

/// A triangle, or an axis-aligned rectangle, that is ready to be drawn. It fills one cache line.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Primitive {
    /// Clockwise as seen in the image. The first gives flat varyings. A rectangle has its top left, top right and
    /// bottom left here, so that the barycentric coordinates are the position within a point.
    pub corners: [ScreenVertex; 3],
    /// The depth at the first corner. At an offset from there it is `depth + (slope[0] * x + slope[1] * y)`, in
    /// exactly that order, and then clamped to the viewport's range.
    pub depth: f32,
    /// The change of depth for a sub-pixel step in x and in y.
    pub slope: [f32; 2],
    /// The primitive's index, under the flags below.
    pub info: u32,
}

impl Primitive {
    /// The primitive faces away.
    pub const BACK_FACING: u32 = 1 << 31;
    /// The primitive is a rectangle.
    pub const RECTANGLE: u32 = 1 << 30;
    /// The bits of the index.
    pub const INDEX: u32 = Self::RECTANGLE - 1;

    /// Where the varyings of a corner are.
    #[inline]
    pub fn varyings_of(&self, corner: usize) -> *const Row {
        std::ptr::from_ref(self).wrapping_byte_offset(self.corners[corner].varyings as isize).cast()
    }
}

/// The line that a [`Primitive`] is a part of, unless its pipeline's [`LineStyle`](crate::state::LineStyle) is plain.
/// It lies just before the varyings of the first corner.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Line {
    /// Where it starts, in sub-pixel steps.
    pub start: [i32; 2],
    /// The unit vector along which it is measured.
    pub direction: [f32; 2],
    /// In pixels.
    pub length: f32,
    /// In pixels.
    pub half_width: f32,
    /// How far into its pattern it starts. A pixel is [`COUNTS_IN_PIXEL`](Self::COUNTS_IN_PIXEL).
    pub counter: u32,
    /// The pattern in the low 16 bits, and above them how many pixels each bit lasts: from 1 to 256.
    pub stipple: u32,
}

impl Line {
    /// How many rows it takes.
    pub const ROWS: usize = size_of::<Self>() / size_of::<Row>();
    /// The unit of the counter, which is fine enough that rounding does not add up along a strip of short lines.
    pub const COUNTS_IN_PIXEL: u32 = 1 << 16;

    /// Moves its start further into the pattern, which repeats.
    pub fn add_to_counter(&mut self, count: u64) {
        let period = u16::BITS * (self.stipple >> 16) * Self::COUNTS_IN_PIXEL;
        self.counter = ((u64::from(self.counter) + count) % u64::from(period)) as u32;
    }
}

/// Where a [`Primitive`] is. Only generated code follows it, to the primitive and to the varyings around it.
#[derive(Clone, Copy, Debug, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct PrimitiveAddress(usize);

impl PrimitiveAddress {
    /// The address of one of `lines`, which also hold its varyings.
    #[inline]
    pub fn new(lines: &[Primitive], line: usize) -> Self {
        Self(lines.as_ptr().wrapping_add(line).expose_provenance())
    }
}

/// Where a pixel is in its tile: its word in a plane, and above that its x and y.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct TileCoord {
    /// Its word in each plane. The four pixels of a quad follow each other, in reading order.
    pub word: u16,
    /// From the left of the tile.
    pub x: u8,
    /// From the top of the tile.
    pub y: u8,
}

/// Pixels or quads of one tile and one draw, to be shaded.
#[derive(Debug)]
#[repr(C)]
pub struct FragmentJob {
    /// The primitive of each item. This list and the next two are padded to whole vectors.
    pub primitives: *const PrimitiveAddress,
    /// Where each pixel is, or each quad's first pixel.
    pub coords: *const TileCoord,
    /// For quads: bit `4 * sample + pixel` is set where the item covers that sample. Padding covers nothing.
    pub coverage: *const u32,
    /// How many items there are, without the padding.
    pub count: u32,
    /// The tile's top left pixel.
    pub origin: [i32; 2],
    /// For quads: the first sample's first plane of colour. Other words and targets follow.
    /// For pixels: the same for a buffer shaped like one sample's planes, that gets one entry for each item.
    pub colors: *mut u32,
    /// The first sample's plane of depth.
    pub depth: *mut u32,
    /// What a depth of 1 is in that plane if it holds integers, or 0 if it holds floats.
    pub depth_scale: f32,
    /// The first sample's plane of stencil.
    pub stencil: *mut u32,
    /// The words from one sample's planes to those of the next.
    pub sample_stride: u32,
    /// If [`Layout::sheds_stragglers`](crate::Layout::sheds_stragglers), an entry for each vector, which the host
    /// clears. It gets the lanes that were left unfinished, as bits. The host must shade their items again.
    pub stragglers: *mut u64,
    /// The most lanes that one vector may leave so.
    pub max_stragglers: u32,
}

/// Consecutive workgroups of a dispatch. Its items are their invocations, in order of workgroup and then of local index.
#[derive(Debug)]
#[repr(C)]
pub struct ComputeJob {
    /// The first workgroup's number within the dispatch, in which x varies fastest.
    pub first: u64,
    /// How many workgroups there are: at least one, and with fewer than 2^32 invocations in all.
    pub count: u32,
    /// How many the dispatch has along each axis.
    pub workgroups: [u32; 3],
    /// What is added to each workgroup's id.
    pub base: [u32; 3],
}

/// Fills [`Bindings::hoisted`].
pub type Prologue = unsafe extern "C" fn(*const Bindings);

/// Works through a job. Returns how many items it finished: fewer than all if the next vector faulted or was stopped.
pub type Kernel<Job> = unsafe extern "C" fn(*const Bindings, *mut Worker, *const Job) -> u32;
