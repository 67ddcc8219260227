//! Copies rows of texels into and out of an image, decompressing and converting them on the way.

use super::ImageLayout;
use crate::record::{Region, Result, require};
use crate::transfer::{Decompressor, convert_texels};
use qlpipe_jit::StandardFloats;
use qlpipe_jit::format::{BLOCK_SIZE, Format};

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
        let Some(texels) = format.decompressed() else {
            let rows = source.chunks(format.image_bytes([slice.size.x, 1]));
            (0..).zip(rows).for_each(|(y, row)| convert_texels(format, row, slice.format, &mut bytes[slice.row(y)]));
            return Ok(());
        };
        let blocks = Region::packed(source, format, slice.size.map(|side| side.div_ceil(BLOCK_SIZE as u32)).extend(1))?;
        let (mut decompressor, mut row) = (Decompressor::default(), vec![0; texels.image_bytes([slice.size.x, 1])]);
        for y in 0..slice.size.y {
            decompressor.read_row(&blocks, y, 0, &mut row);
            convert_texels(texels, &row, slice.format, &mut bytes[slice.row(y as usize)]);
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
