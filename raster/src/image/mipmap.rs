//! Makes each level of an image from the one before, by averaging the area or volume that each texel covers.

use super::{ImageLayout, ImageView, Slice};
use crate::record::{Result, require};
use crate::transfer::halve_row;
use arrayvec::ArrayVec;
use glam::{UVec4, Vec4};
use qlpipe_jit::StandardFloats;
use qlpipe_jit::format::{Format, Numeric};
use qlpipe_mir::{Dimension, Scalar};

/// The larger level's texels under texel `at` of the smaller, with their weights. An odd size has three.
fn taps(larger: u32, smaller: u32, at: i32) -> impl Iterator<Item = (i32, f32)> + Clone {
    let (weights, count) = match larger {
        1 => ([1.0, 0.0, 0.0], 1),
        _ if larger.is_multiple_of(2) => ([0.5, 0.5, 0.0], 2),
        _ => ([smaller as i32 - at, smaller as i32, at + 1].map(|share| share as f32 / larger as f32), 3),
    };
    (2 * at..).zip(weights).take(count)
}

/// Whether the stored integers can be averaged as they are, which is exact where scaling them would round.
#[inline(always)]
fn averages_stored(format: Format) -> bool {
    matches!(format.numeric(), Numeric::Unorm | Numeric::Fixed) && format.fields()[0].width <= 16
}

/// A pixel's channels, on some scale that is linear in light.
#[inline(always)]
pub(super) fn to_linear(format: Format, pixel: [u32; 4]) -> Vec4 {
    match averages_stored(format) {
        true => UVec4::from_array(format.unpack(pixel)).as_ivec4().as_vec4(),
        false => bytemuck::cast(format.decode(pixel)),
    }
}

#[inline(always)]
pub(super) fn from_linear(format: Format, channels: Vec4) -> [u32; 4] {
    match averages_stored(format) {
        // Ties go to even, so that the levels do not grow brighter one after another.
        true => format.pack(bytemuck::cast(channels + (1 << 23) as f32)),
        false => format.encode(bytemuck::cast(channels)),
    }
}

impl ImageLayout {
    /// Fills each level of a checked view but the first, and their borders.
    ///
    /// # Panics
    /// If `memory` is shorter than the image.
    pub fn generate_mipmaps(&self, memory: &mut [u32], view: &ImageView) -> Result<()> {
        let (own, format) = (&self.description, view.format);
        require!(
            format.scalar() == Scalar::F32 || view.levels.len() == 1,
            "mipmaps cannot be made for the integer format {format:?}"
        );
        let _floats = StandardFloats::enter();
        for level in view.levels.clone().skip(1) {
            let is_volume = own.dimension == Dimension::D3;
            let layers = if is_volume { 0..own.layers_of(level) } else { view.layers.clone() };
            for layer in layers.clone() {
                let source = |(layer, weight)| (self.slice(level - 1, layer as u32), weight);
                let sources: ArrayVec<_, 3> = match is_volume {
                    true => taps(own.layers_of(level - 1), layers.end, layer as i32).map(source).collect(),
                    false => [source((layer as i32, 1.0))].into_iter().collect(),
                };
                let (smaller, bytes) = (self.slice(level, layer), bytemuck::cast_slice_mut(memory));
                // The commonest formats get code of their own.
                let larger = sources[0].0;
                let is_halved = sources.len() == 1 && larger.size == 2 * smaller.size;
                match format {
                    Format::Rgba8 | Format::Bgra8 if is_halved => halve::<u8>(larger, smaller, bytes),
                    Format::Rgba16Fixed if is_halved => halve::<u16>(larger, smaller, bytes),
                    Format::Rgba8 | Format::Bgra8 => shrink(Format::Rgba8, &sources, smaller, bytes),
                    Format::Rgba16Fixed => shrink(Format::Rgba16Fixed, &sources, smaller, bytes),
                    Format::Rgba16Float => shrink(Format::Rgba16Float, &sources, smaller, bytes),
                    Format::Rgba32Float => shrink(Format::Rgba32Float, &sources, smaller, bytes),
                    Format::R32Float | Format::Depth32Float => shrink(Format::R32Float, &sources, smaller, bytes),
                    _ => shrink(format, &sources, smaller, bytes),
                }
            }
            self.refresh_borders(memory, level, layers);
        }
        Ok(())
    }
}

/// What [`shrink`] gives for even sides and four normalised channels of type `T`, in integers that vectorise.
fn halve<T: bytemuck::Pod + Into<u32>>(larger: Slice, smaller: Slice, bytes: &mut [u8]) {
    // A level lies after the one before it.
    let split = smaller.row(0).start;
    let (sources, targets) = bytes.split_at_mut(split);
    for y in 0..smaller.size.y as usize {
        let row = smaller.row(y);
        halve_row::<T>(
            [2 * y, 2 * y + 1].map(|y| &sources[larger.row(y)]),
            &mut targets[row.start - split..row.end - split],
        );
    }
}

/// Fills a slice from the weighted slices of the larger level.
#[inline(always)]
fn shrink(format: Format, sources: &[(Slice, f32)], smaller: Slice, bytes: &mut [u8]) {
    let (larger, smaller) = (sources[0].0.size, Slice { format, ..smaller });
    for y in 0..smaller.size.y as i32 {
        let rows = taps(larger.y, smaller.size.y, y);
        for x in 0..smaller.size.x as i32 {
            let mut sum = Vec4::ZERO;
            for &(source, slice_weight) in sources {
                for (row, row_weight) in rows.clone() {
                    for (column, weight) in taps(larger.x, smaller.size.x, x) {
                        let pixel = format.read(&bytes[Slice { format, ..source }.texel(column, row)]);
                        sum += slice_weight * row_weight * weight * to_linear(format, pixel);
                    }
                }
            }
            format.write(from_linear(format, sum), &mut bytes[smaller.texel(x, y)]);
        }
    }
}
