//! A box of texels in borrowed memory: what a transfer reads or writes.

use super::{Result, require};
use glam::UVec3;
use qlpipe_jit::format::Format;
use rayon::prelude::*;

/// Less than this many bytes are not worth handing to another thread.
const PARALLEL_BYTES: usize = 1 << 16;

/// Rows of texels, in slices: the planes of a volume, or layers and within those samples. The texels of a compressed
/// format are its blocks.
#[derive(Clone, Copy)]
pub struct Region<Bytes> {
    /// From the first texel to the end of the last.
    bytes: Bytes,
    format: Format,
    size: UVec3,
    /// The bytes from one row to the next, and from one slice to the next.
    pitches: [usize; 2],
}

/// A region to read.
pub type Source<'a> = Region<&'a [u8]>;

/// A region to write.
pub type Destination<'a> = Region<&'a mut [u8]>;

impl<Bytes: AsRef<[u8]>> Region<Bytes> {
    /// The texels from the start of `bytes` on. `pitches` are the bytes from one row to the next, and from one slice to
    /// the next.
    pub fn new(bytes: Bytes, format: Format, size: UVec3, pitches: [usize; 2]) -> Result<Self> {
        require!(size.min_element() > 0, "a region of {size} texels is empty");
        let mut extent = size.x as usize * format.bytes();
        let mut pitches = pitches;
        for (pitch, count) in pitches.iter_mut().zip([size.y, size.z]) {
            // A lone row or slice has no pitch to speak of.
            *pitch = if count == 1 { extent } else { *pitch };
            require!(*pitch >= extent, "parts of {extent} bytes cannot start {pitch} bytes apart");
            extent = pitch.saturating_mul(count as usize - 1).saturating_add(extent);
        }
        let given = bytes.as_ref().len();
        require!(extent <= given, "{size} texels of {format:?} take {extent} bytes, but there are {given}");
        Ok(Self { bytes, format, size, pitches })
    }

    /// The same for texels with no gaps between them.
    pub fn packed(bytes: Bytes, format: Format, size: UVec3) -> Result<Self> {
        let row = size.x as usize * format.bytes();
        Self::new(bytes, format, size, [row, row * size.y as usize])
    }

    /// How its texels are stored.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Its width and height, and how many slices it has.
    pub fn size(&self) -> UVec3 {
        self.size
    }

    /// The same texels as another format of their size.
    pub fn reinterpreted(self, format: Format) -> Result<Self> {
        require!(format.bytes() == self.format.bytes(), "{:?} cannot be seen as {format:?}", self.format);
        Ok(Self { format, ..self })
    }

    /// The bytes of one row.
    pub fn row(&self, y: u32, slice: u32) -> &[u8] {
        &self.bytes.as_ref()[y as usize * self.pitches[0] + slice as usize * self.pitches[1]..][..self.row_bytes()]
    }

    fn row_bytes(&self) -> usize {
        self.size.x as usize * self.format.bytes()
    }
}

impl Destination<'_> {
    /// Calls `write` with each row's number, its slice's, and its bytes, on the current thread pool. Each thread has a
    /// `Scratch` of its own.
    pub(crate) fn for_each_row<Scratch: Default>(&mut self, write: impl Fn(&mut Scratch, u32, u32, &mut [u8]) + Sync) {
        let (len, [row_pitch, slice_pitch], size) = (self.row_bytes(), self.pitches, self.size);
        let rows_in_job = PARALLEL_BYTES.div_ceil(len);
        let slices = self.bytes.par_chunks_mut(slice_pitch).take(size.z as usize).enumerate();
        slices.with_min_len(rows_in_job.div_ceil(size.y as usize)).for_each(|(slice, bytes)| {
            let rows = bytes.par_chunks_mut(row_pitch).take(size.y as usize).enumerate().with_min_len(rows_in_job);
            let start = || (Scratch::default(), qlpipe_jit::StandardFloats::enter());
            rows.for_each_init(start, |(scratch, _), (y, row)| write(scratch, y as u32, slice as u32, &mut row[..len]));
        });
    }
}
