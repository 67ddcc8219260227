//! Formats of texels and vertex attributes: one table, and the codecs that follow from it.
//!
//! A *pixel* is a texel's little-endian bytes in up to four words, with zeros after them. A *colour* is the bits of red,
//! green, blue and alpha as a shader sees them: `f32`s, `u32`s or `i32`s, as [`Format::scalar`] says.

mod block;
pub(crate) mod codec;
pub mod srgb;
mod table;

pub use block::BLOCK_SIZE;
pub use table::Format;

use qlpipe_mir::Scalar;

/// What the bits of a channel stand for. The numbers are those in `std.texel`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Numeric {
    /// 0 to 1, in even steps.
    Unorm = 0,
    /// -1 to 1, in even steps. The two least values are both -1.
    Snorm = 1,
    /// An unsigned integer.
    Uint = 2,
    /// A signed integer.
    Sint = 3,
    /// An IEEE float of 32 or 16 bits, or one of 11 or 10 bits with five of exponent and no sign.
    Float = 4,
    /// 0 to 1 by the sRGB transfer function. Alpha is [`Unorm`](Self::Unorm).
    Srgb = 5,
    /// A mantissa, whose exponent is in the top five bits of the word.
    SharedExponent = 6,
    /// An 8-bit [`Unorm`](Self::Unorm) with eight more bits of fraction, so that 1 is `0xff00`.
    Fixed = 7,
}

/// Where a channel lies in a pixel. It is within one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// Its lowest bit.
    pub offset: u32,
    /// How many bits it has: none, if the format lacks the channel.
    pub width: u32,
}

impl Field {
    /// The word that holds it.
    #[inline(always)]
    pub const fn word(self) -> usize {
        self.offset as usize / 32
    }

    /// Its lowest bit within that word.
    #[inline(always)]
    pub const fn shift(self) -> u32 {
        self.offset % 32
    }

    /// Its greatest unsigned value.
    #[inline(always)]
    pub const fn max(self) -> u32 {
        ((1u64 << self.width) - 1) as u32
    }
}

bitflags::bitflags! {
    /// What a format can be used for. Where shaders see floats, a texture can also be filtered and a target blended.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Usage: u8 {
        /// A texture.
        const SAMPLED = 1;
        /// A colour target.
        const COLOR = 1 << 1;
        /// A depth target.
        const DEPTH = 1 << 2;
        /// A stencil target.
        const STENCIL = 1 << 3;
        /// A storage image.
        const STORAGE = 1 << 4;
        /// A storage image with atomic operations.
        const ATOMIC = 1 << 5;
        /// A vertex attribute.
        const VERTEX = 1 << 6;
    }
}

impl Format {
    /// How many bytes a texel takes, or a block if the format is compressed.
    #[inline(always)]
    pub const fn bytes(self) -> usize {
        self.row().bytes
    }

    /// How many 32-bit words hold those bytes.
    #[inline(always)]
    pub const fn words(self) -> usize {
        self.bytes().div_ceil(size_of::<u32>())
    }

    /// Where red, green, blue and alpha lie in a pixel. For a compressed format, in a decompressed one.
    #[inline(always)]
    pub const fn fields(self) -> [Field; 4] {
        self.row().fields
    }

    /// How many channels a texel has. They are always the first of red, green, blue and alpha.
    #[inline]
    pub fn channels(self) -> usize {
        self.fields().iter().filter(|field| field.width > 0).count()
    }

    /// What the bits of a channel stand for.
    #[inline(always)]
    pub const fn numeric(self) -> Numeric {
        self.row().numeric
    }

    /// The type that a shader sees in each channel.
    #[inline(always)]
    pub const fn scalar(self) -> Scalar {
        match self.numeric() {
            Numeric::Uint => Scalar::U32,
            Numeric::Sint => Scalar::I32,
            _ => Scalar::F32,
        }
    }

    /// Whether it can be used in all of these ways.
    #[inline(always)]
    pub const fn supports(self, usage: Usage) -> bool {
        self.row().usage.contains(usage)
    }

    /// Whether a fragment's colour can be written to it.
    #[inline(always)]
    pub const fn is_color(self) -> bool {
        self.supports(Usage::COLOR)
    }

    /// The format with this many channels of `width` bits each, red first, if there is one.
    pub fn plain(numeric: Numeric, width: u32, channels: usize) -> Option<Self> {
        let field = |channel: usize| Field { offset: channel as u32 * width, width };
        Self::ALL.iter().copied().find(|format| {
            (format.numeric(), format.channels(), 8 * format.bytes()) == (numeric, channels, channels * width as usize)
                && (0..channels).all(|channel| format.fields()[channel] == field(channel))
        })
    }

    /// The format with a word for each channel, which holds a `U32`, an `I32` or else an `F32`.
    ///
    /// # Panics
    /// Unless there are from one to four channels.
    pub fn of_words(scalar: Scalar, channels: usize) -> Self {
        let numeric = match scalar {
            Scalar::U32 => Numeric::Uint,
            Scalar::I32 => Numeric::Sint,
            _ => Numeric::Float,
        };
        Self::plain(numeric, 32, channels).expect("there are from one to four channels")
    }

    /// The format in which a texture that never changes holds such texels, to be quickest to sample: decompressed,
    /// with sRGB decoded, and with three channels padded to four.
    pub fn for_sampling(self) -> Self {
        match self.decompressed().unwrap_or(self) {
            texels if texels.numeric() == Numeric::Srgb => Self::Rgba16Fixed,
            texels if texels.supports(Usage::SAMPLED) => texels,
            texels => Self::plain(texels.numeric(), texels.fields()[0].width, 4).unwrap_or(texels),
        }
    }

    /// Whether a texel is four bytes that each stand for 0 to 1.
    #[inline]
    pub fn is_packed(self) -> bool {
        matches!(self.numeric(), Numeric::Unorm | Numeric::Srgb) && self.bytes() == 4 && self.fields()[3].width == 8
    }

    /// The byte of a texel in which a channel starts.
    #[inline]
    pub const fn byte_of(self, channel: usize) -> usize {
        self.fields()[channel].offset as usize / 8
    }

    /// The pixel that `bytes` start with.
    #[inline(always)]
    pub fn read(self, bytes: &[u8]) -> [u32; 4] {
        let mut pixel = [0; 16];
        self.copy_pixel(bytes, &mut pixel);
        bytemuck::cast(pixel)
    }

    /// Writes a pixel at the start of `bytes`.
    #[inline(always)]
    pub fn write(self, pixel: [u32; 4], bytes: &mut [u8]) {
        self.copy_pixel(bytemuck::bytes_of(&pixel), bytes);
    }

    /// A copy of a constant size is a move, where any other is a call.
    #[inline(always)]
    fn copy_pixel(self, from: &[u8], to: &mut [u8]) {
        let mut copy = |len: usize| to[..len].copy_from_slice(&from[..len]);
        match self.bytes() {
            4 => copy(4),
            8 => copy(8),
            len => copy(len),
        }
    }

    /// The bits of each channel of a pixel, moved down to bit 0.
    #[inline(always)]
    pub fn unpack(self, pixel: [u32; 4]) -> [u32; 4] {
        codec::each_channel(
            #[inline(always)]
            |channel| codec::extract(self.fields()[channel], &pixel),
        )
    }

    /// The inverse of [`unpack`](Self::unpack). Bits beyond a channel's width are dropped.
    #[inline(always)]
    pub fn pack(self, channels: [u32; 4]) -> [u32; 4] {
        let mut pixel = [0; 4];
        for (field, bits) in self.fields().into_iter().zip(channels) {
            pixel[field.word()] |= (bits & field.max()) << field.shift();
        }
        pixel
    }

    /// The colour of an uncompressed pixel. A channel that the format lacks is 0, or 1 for alpha.
    #[inline(always)]
    pub fn decode(self, pixel: [u32; 4]) -> [u32; 4] {
        codec::decode(self, &pixel, 1.0)
    }

    /// The uncompressed pixel nearest to a colour. What is out of range is clamped, though a 16-bit float overflows to
    /// infinity. NaN becomes the one quiet NaN where the format has any, and otherwise 0.
    #[inline(always)]
    pub fn encode(self, color: [u32; 4]) -> [u32; 4] {
        codec::encode(self, color)
    }

    /// What a pixel's samples resolve to: the mean of their linear colours, or the first for integers and depth.
    #[inline(always)]
    pub fn average(self, samples: &[[u32; 4]]) -> [u32; 4] {
        if self.scalar() != Scalar::F32 || !self.is_color() {
            return samples[0];
        }
        // Floats are summed in double precision too, so that equal samples give their own value back and large ones do
        // not overflow. A plain loop lets a constant format fold, and then only the sums that it needs are left.
        let (count, mut stored, mut singles, mut doubles) = (samples.len() as u32, [0u32; 4], [0f32; 4], [-0f64; 4]);
        for &sample in samples {
            let (fields, values) = (self.unpack(sample), self.decode(sample).map(f32::from_bits));
            for channel in 0..4 {
                stored[channel] = stored[channel].wrapping_add(fields[channel]);
                singles[channel] += values[channel];
                doubles[channel] += f64::from(values[channel]);
            }
        }
        let stored_mean = |channel: usize| (stored[channel] + count / 2) / count;
        match self.numeric() {
            Numeric::Unorm => self.pack(codec::each_channel(stored_mean)),
            Numeric::Srgb => self.pack(codec::each_channel(|channel| match channel {
                3 => stored_mean(channel),
                _ => srgb::encode(singles[channel] / count as f32).into(),
            })),
            _ => self.encode(doubles.map(|sum| ((sum / f64::from(count)) as f32).to_bits())),
        }
    }
}
