//! Copies rows of texels into and out of an image, decompressing and converting them on the way.

use super::ImageLayout;
use crate::record::{Result, require};
use qlpipe_jit::StandardFloats;
use qlpipe_jit::format::{BLOCK_SIZE, Format};
use std::sync::LazyLock;

/// The [`Format::Rgba16Fixed`] channel of each sRGB byte.
static SRGB_AS_FIXED: LazyLock<[u32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| Format::Rgba16Fixed.encode(Format::Rgba8Srgb.decode([byte as u32, 0, 0, 0]))[0] & 0xffff)
});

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
            let table = &*SRGB_AS_FIXED;
            for (bytes, texel) in source.as_chunks::<4>().0.iter().zip(target.as_chunks_mut::<8>().0) {
                let [red, green, blue] = [0, 1, 2].map(|channel| table[usize::from(bytes[channel])]);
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

impl ImageLayout {
    /// Checks that a layer exists, and that `len` bytes of `format` are its texels with no gaps between their rows,
    /// one sample after another.
    fn check_copy(&self, level: u32, layer: u32, format: Format, len: usize) -> Result<()> {
        let own = &self.description;
        require!(level < own.levels && layer < own.layers_of(level), "there is no layer {layer} in level {level}");
        require!(format.scalar() == own.format.scalar(), "{format:?} cannot be converted to or from {:?}", own.format);
        let size = own.size_of(level);
        let wanted = format.image_bytes(size.into()) * own.samples.count();
        require!(len == wanted, "{}x{} texels of {format:?} take {wanted} bytes, not {len}", size.x, size.y);
        Ok(())
    }

    /// Replaces a layer with rows of texels or blocks in any format. Its borders then need refreshing.
    ///
    /// # Panics
    /// If `memory` is shorter than the image.
    pub fn write(&self, memory: &mut [u32], level: u32, layer: u32, format: Format, source: &[u8]) -> Result<()> {
        self.check_copy(level, layer, format, source.len())?;
        let _floats = StandardFloats::enter();
        let (slice, bytes) = (self.slice(level, layer), bytemuck::cast_slice_mut::<_, u8>(memory));
        let (width, height) = (slice.size.x as usize, slice.size.y as usize);
        let rows = source.chunks(format.image_bytes([slice.size.x, 1]));
        let Some(texels) = format.decompressed() else {
            (0..).zip(rows).for_each(|(y, row)| convert_texels(format, row, slice.format, &mut bytes[slice.row(y)]));
            return Ok(());
        };
        let stride = width.next_multiple_of(BLOCK_SIZE) * texels.bytes();
        let mut band = vec![0; BLOCK_SIZE * stride];
        for (top, blocks) in (0..).step_by(BLOCK_SIZE).zip(rows) {
            for (left, block) in (0..).step_by(BLOCK_SIZE).zip(blocks.chunks(format.bytes())) {
                for (index, pixel) in format.decompress(block).into_iter().enumerate() {
                    let (x, y) = (left + index % BLOCK_SIZE, index / BLOCK_SIZE);
                    texels.write(pixel, &mut band[y * stride + x * texels.bytes()..]);
                }
            }
            for (y, row) in (top..height).zip(band.chunks(stride)) {
                convert_texels(texels, &row[..width * texels.bytes()], slice.format, &mut bytes[slice.row(y)]);
            }
        }
        Ok(())
    }

    /// Copies a layer out, as rows of an uncompressed format.
    ///
    /// # Panics
    /// If `memory` is shorter than the image.
    pub fn read(&self, memory: &[u32], level: u32, layer: u32, format: Format, target: &mut [u8]) -> Result<()> {
        require!(format.decompressed().is_none(), "texels cannot be compressed to {format:?}");
        self.check_copy(level, layer, format, target.len())?;
        let (slice, bytes) = (self.slice(level, layer), bytemuck::cast_slice::<_, u8>(memory));
        let rows = target.chunks_mut(format.image_bytes([slice.size.x, 1]));
        (0..).zip(rows).for_each(|(y, row)| convert_texels(slice.format, &bytes[slice.row(y)], format, row));
        Ok(())
    }
}
