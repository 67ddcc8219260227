//! Decompresses the 4x4 blocks of the BC formats.

use super::{Format, Numeric};

/// The side of a compressed block, in texels.
pub const BLOCK_SIZE: usize = 4;

const TEXELS: usize = BLOCK_SIZE * BLOCK_SIZE;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Compression {
    Bc1Opaque,
    Bc1,
    Bc2,
    Bc3,
    Bc4,
    Bc5,
    Bc6hUnsigned,
    Bc6hSigned,
    Bc7,
}

impl Format {
    /// If the format is compressed, the format of the texels that its blocks stand for.
    pub const fn decompressed(self) -> Option<Self> {
        match self.row().compression {
            Some((_, texels)) => Some(texels),
            None => None,
        }
    }

    /// How many bytes this many columns and rows of texels take, with no gaps. Blocks at the edges count whole.
    pub fn image_bytes(self, size: [u32; 2]) -> usize {
        let side = if self.decompressed().is_some() { BLOCK_SIZE } else { 1 };
        size.map(|texels| (texels as usize).div_ceil(side)).into_iter().product::<usize>() * self.bytes()
    }

    /// The pixels of the block that `bytes` start with, row by row, in the [`decompressed`](Self::decompressed) format.
    ///
    /// # Panics
    /// If the format is not compressed, or `bytes` are fewer than a block's.
    pub fn decompress(self, bytes: &[u8]) -> [[u32; 4]; TEXELS] {
        let (compression, texels) = self.row().compression.expect("only a compressed format has blocks");
        let block = &bytes[..self.bytes()];
        let colors = |decode: fn(&[u8], &mut [u8], usize), opaque: u32| {
            let mut words = [0u32; TEXELS];
            decode(block, bytemuck::cast_slice_mut(&mut words), BLOCK_SIZE * size_of::<u32>());
            words.map(|word| [word | opaque, 0, 0, 0])
        };
        match compression {
            Compression::Bc1Opaque => colors(bcdec_rs::bc1, 0xff << 24),
            Compression::Bc1 => colors(bcdec_rs::bc1, 0),
            Compression::Bc2 => colors(bcdec_rs::bc2, 0),
            Compression::Bc3 => colors(bcdec_rs::bc3, 0),
            Compression::Bc7 => colors(bcdec_rs::bc7, 0),
            Compression::Bc4 | Compression::Bc5 => {
                let mut channels = [[0.0; TEXELS]; 4];
                for (half, channel) in block.chunks(8).zip(&mut channels) {
                    bcdec_rs::bc4_float(half, channel, BLOCK_SIZE, self.numeric() == Numeric::Snorm);
                }
                std::array::from_fn(|texel| texels.encode(channels.map(|channel| channel[texel].to_bits())))
            }
            Compression::Bc6hUnsigned | Compression::Bc6hSigned => {
                const HALF_ONE: u32 = 0x3c00;
                let (mut halves, is_signed) = ([[0u16; 3]; TEXELS], compression == Compression::Bc6hSigned);
                bcdec_rs::bc6h_half(block, halves.as_flattened_mut(), 3 * BLOCK_SIZE, is_signed);
                halves.map(|[red, green, blue]| texels.pack([red.into(), green.into(), blue.into(), HALF_ONE]))
            }
        }
    }
}
