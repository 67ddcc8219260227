//! Converts and decompresses rows of texels, on the calling thread.

use crate::record::Source;
use qlpipe_jit::StandardFloats;
use qlpipe_jit::format::{BLOCK_SIZE, Format};
use qlpipe_mir::srgb;

/// Writes the texels of `source` in another format. Both are uncompressed, and their channels have the same type.
///
/// # Panics
/// If `source` and `target` do not hold the same number of texels.
pub fn convert_texels(from: Format, source: &[u8], to: Format, target: &mut [u8]) {
    assert_eq!(source.len() * to.bytes(), target.len() * from.bytes());
    let _floats = StandardFloats::enter();
    match (from, to) {
        _ if from == to => target.copy_from_slice(source),
        (Format::Rgba8Srgb, Format::Rgba16Fixed) => {
            let table = srgb::fixed_point_table();
            for (bytes, texel) in source.as_chunks::<4>().0.iter().zip(target.as_chunks_mut::<8>().0) {
                let [red, green, blue] = [0, 1, 2].map(|channel| table[usize::from(bytes[channel])].into());
                Format::Rgba16Fixed
                    .write(Format::Rgba16Fixed.pack([red, green, blue, u32::from(bytes[3]) << 8]), texel);
            }
        }
        _ => {
            for (bytes, texel) in source.chunks(from.bytes()).zip(target.chunks_mut(to.bytes())) {
                to.write(to.encode(from.decode(from.read(bytes))), texel);
            }
        }
    }
}

/// Reads compressed blocks as rows of texels. It keeps the last row of blocks that it decoded, which holds four of them.
#[derive(Default)]
pub(crate) struct Decompressor {
    /// That row's number, and its slice's.
    position: Option<[u32; 2]>,
    decoded: Vec<[[u32; 4]; BLOCK_SIZE * BLOCK_SIZE]>,
}

impl Decompressor {
    /// Fills `row` with the texels of row `y`, in the blocks' decompressed format. Every call takes the same blocks.
    pub fn read_row(&mut self, blocks: &Source<'_>, y: u32, slice: u32, row: &mut [u8]) {
        let (format, side) = (blocks.format(), BLOCK_SIZE as u32);
        let texels = format.decompressed().expect("the format is compressed");
        if self.position.replace([y / side, slice]) != Some([y / side, slice]) {
            self.decoded.clear();
            self.decoded.extend(blocks.row(y / side, slice).chunks(format.bytes()).map(|it| format.decompress(it)));
        }
        let pixels = self.decoded.iter().flat_map(|block| &block[(y % side * side) as usize..][..BLOCK_SIZE]);
        row.chunks_mut(texels.bytes()).zip(pixels).for_each(|(bytes, &pixel)| texels.write(pixel, bytes));
    }
}
