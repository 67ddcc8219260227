//! Copies texels while scaling, flipping, filtering and converting them.

use super::rows;
use crate::record::{Destination, Result, Source, require};
use glam::{IVec3, Vec4};
use qlpipe_jit::format::Format;
use qlpipe_jit::state::TexelFilter;
use qlpipe_mir::Scalar;

/// Where one texel of the destination reads along one axis of the source.
#[derive(Clone, Copy)]
struct Taps {
    texels: [u32; 2],
    /// That of the second. It is zero wherever the first serves alone.
    weight: f32,
}

impl Taps {
    /// The taps of each of `count` texels that stretch from `start` to `end` of an axis with `size` texels.
    fn along(count: u32, start: i32, end: i32, size: u32, filter: TexelFilter) -> Vec<Self> {
        let taps = |at: u32| {
            let point =
                f64::from(start) + (f64::from(at) + 0.5) * (f64::from(end) - f64::from(start)) / f64::from(count);
            let point = if filter == TexelFilter::Linear { point - 0.5 } else { point.floor() };
            let texels = [0.0, 1.0].map(|step| (point.floor() + step).clamp(0.0, f64::from(size - 1)) as u32);
            Self { texels, weight: if texels[0] == texels[1] { 0.0 } else { (point - point.floor()) as f32 } }
        };
        (0..count).map(taps).collect()
    }

    /// The texels that count, with their weights.
    fn weighed(self) -> impl Iterator<Item = (u32, f32)> {
        self.texels.into_iter().zip([1.0 - self.weight, self.weight]).filter(|&(_, weight)| weight != 0.0)
    }
}

#[derive(Default)]
struct Scratch {
    decoded: Vec<[u32; 4]>,
    colors: Vec<[u32; 4]>,
}

/// Fills `destination` from the box of `source` between two corners, of which the first maps to the destination's first
/// corner and may be the greater along any axis. Beyond its edges the source is clamped. Integers are not filtered.
pub fn blit(
    source: &Source<'_>,
    [start, end]: [IVec3; 2],
    filter: TexelFilter,
    mut destination: Destination<'_>,
) -> Result<()> {
    let (from, to) = (source.format(), destination.format());
    let is_plain = from.decompressed().or(to.decompressed()).is_none();
    require!(is_plain && from.scalar() == to.scalar(), "{from:?} cannot be blitted to {to:?}");
    let filter = if from.scalar() == Scalar::F32 { filter } else { TexelFilter::Nearest };
    let [columns, lines, slices] = [0, 1, 2]
        .map(|axis| Taps::along(destination.size()[axis], start[axis], end[axis], source.size()[axis], filter));
    let is_nearest = [&columns, &lines, &slices].into_iter().flatten().all(|taps| taps.weight == 0.0);
    let used = || columns.iter().flat_map(|taps| taps.texels).map(|x| x as usize);
    let (first, last) = (used().min().unwrap_or(0), used().max().unwrap_or(0));
    let is_unscaled = columns.iter().zip(first as u32..).all(|(taps, x)| taps.texels[0] == x);
    // This is how Vulkan programs make mipmaps.
    let is_halved = from == to
        && matches!(from, Format::Rgba8 | Format::Bgra8)
        && columns.iter().zip((first as u32..).step_by(2)).all(|(taps, x)| taps.texels[0] == x && taps.weight == 0.5);
    let source_row = |y, slice| &source.row(y, slice)[first * from.bytes()..(last + 1) * from.bytes()];

    destination.for_each_row(|Scratch { decoded, colors }, y, slice, row| {
        let (line, slice) = (lines[y as usize], slices[slice as usize]);
        let nearest = source_row(line.texels[0], slice.texels[0]);
        if is_nearest && from == to && is_unscaled {
            return row.copy_from_slice(&nearest[..row.len()]);
        }
        if is_nearest && from == to {
            for (texel, taps) in row.chunks_exact_mut(to.bytes()).zip(&columns) {
                texel.copy_from_slice(&nearest[(taps.texels[0] as usize - first) * from.bytes()..][..from.bytes()]);
            }
            return;
        }
        if is_halved && line.weight == 0.5 && slice.weight == 0.0 {
            return rows::halve_row::<u8>(line.texels.map(|y| source_row(y, slice.texels[0])), row);
        }
        colors.clear();
        if is_nearest {
            rows::decode(from, nearest, decoded);
            colors.extend(columns.iter().map(|taps| decoded[taps.texels[0] as usize - first]));
            return rows::encode(to, colors, row);
        }
        colors.resize(columns.len(), [0; 4]);
        for ((y, row_weight), (z, slice_weight)) in line.weighed().flat_map(|y| slice.weighed().map(move |z| (y, z))) {
            rows::decode(from, source_row(y, z), decoded);
            for (color, taps) in colors.iter_mut().zip(&columns) {
                let [left, right] = taps.texels.map(|x| bytemuck::cast::<_, Vec4>(decoded[x as usize - first]));
                let mixed = if taps.weight == 0.0 { left } else { left * (1.0 - taps.weight) + right * taps.weight };
                *color = bytemuck::cast(bytemuck::cast::<_, Vec4>(*color) + mixed * (row_weight * slice_weight));
            }
        }
        rows::encode(to, colors, row);
    });
    Ok(())
}
