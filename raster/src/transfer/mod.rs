//! Copies, clears, blits and resolves. Each works between regions of borrowed memory, on the current thread pool, with
//! the codecs of the format table. After writing to an image, its owner refreshes its borders.

mod blit;
mod convert;
mod rows;

pub use blit::blit;
pub(crate) use convert::Decompressor;
pub use convert::convert_texels;
pub(crate) use rows::halve_row;

use crate::record::{Destination, Result, Source, require};
use glam::UVec3;
use qlpipe_jit::format::{BLOCK_SIZE, Format};
use qlpipe_jit::state::Samples;

/// Copies texels bit for bit if the two formats have one size, and otherwise converts their values.
pub fn copy(source: &Source<'_>, destination: Destination<'_>) -> Result<()> {
    copy_samples(source, [Samples::One; 2], destination)
}

/// The same, where the source and the destination have a slice for each of these samples. If they differ in number,
/// every sample of the destination gets the source's first.
pub fn copy_samples(source: &Source<'_>, samples: [Samples; 2], mut destination: Destination<'_>) -> Result<()> {
    let (from, to) = (source.format(), destination.format());
    let [read, written] = if samples[0] == samples[1] { [1; 2] } else { samples.map(|it| it.count() as u32) };
    require!(
        source.size() * UVec3::new(1, 1, written) == destination.size() * UVec3::new(1, 1, read),
        "{} texels cannot be copied to {}",
        source.size(),
        destination.size()
    );
    let is_plain = |format: Format| format.decompressed().is_none();
    let can_convert = is_plain(from) && is_plain(to) && from.scalar() == to.scalar();
    require!(from.bytes() == to.bytes() || can_convert, "{from:?} cannot be copied to {to:?}");
    destination.for_each_row(|(), y, slice, row| {
        let texels = source.row(y, slice / written * read);
        if from.bytes() == to.bytes() { row.copy_from_slice(texels) } else { convert_texels(from, texels, to, row) }
    });
    Ok(())
}

/// Sets every texel to the pixel with these words.
pub fn fill(mut destination: Destination<'_>, pixel: [u32; 4]) {
    let pattern = bytemuck::bytes_of(&pixel)[..destination.format().bytes()].repeat(destination.size().x as usize);
    destination.for_each_row(|(), _, _, row| row.copy_from_slice(&pattern));
}

/// Averages the samples of each texel. Each slice of the destination has `samples` of them in the source.
pub fn resolve(source: &Source<'_>, samples: Samples, mut destination: Destination<'_>) -> Result<()> {
    let (format, count) = (destination.format(), samples.count() as u32);
    let fits = source.format() == format && source.size() == destination.size() * UVec3::new(1, 1, count);
    require!(fits, "{} samples of {:?} cannot be resolved to {format:?}", source.size(), source.format());
    destination.for_each_row(|(), y, slice, row| {
        let sample_row = |sample: usize| source.row(y, slice * count + (sample as u32).min(count - 1));
        let rows: [&[u8]; Samples::MAX] = std::array::from_fn(sample_row);
        rows::average(format, &rows[..count as usize], row);
    });
    Ok(())
}

/// Writes the texels of some blocks. The destination has their decompressed format, and may end within the last ones.
pub fn decompress(blocks: &Source<'_>, mut destination: Destination<'_>) -> Result<()> {
    let (format, texels, side) = (blocks.format(), destination.format(), BLOCK_SIZE as u32);
    let UVec3 { x, y, z } = destination.size();
    let fits =
        format.decompressed() == Some(texels) && blocks.size() == UVec3::new(x.div_ceil(side), y.div_ceil(side), z);
    require!(fits, "{} blocks of {format:?} do not hold {x}x{y}x{z} texels of {texels:?}", blocks.size());
    destination.for_each_row(|own: &mut Decompressor, y, slice, row| own.read_row(blocks, y, slice, row));
    Ok(())
}
