//! Fills the border of each slice from the texels that lie beyond its edges.

use super::{ImageLayout, Slice, mipmap};
use glam::IVec3;
use qlpipe_jit::StandardFloats;
use qlpipe_mir::Scalar;
use std::ops::Range;

/// For each face of a cube: its normal, and the directions in which x and y grow.
const CUBE_AXES: [[IVec3; 3]; 6] = [
    [IVec3::X, IVec3::NEG_Z, IVec3::NEG_Y],
    [IVec3::NEG_X, IVec3::Z, IVec3::NEG_Y],
    [IVec3::Y, IVec3::X, IVec3::Z],
    [IVec3::NEG_Y, IVec3::X, IVec3::NEG_Z],
    [IVec3::Z, IVec3::X, IVec3::NEG_Y],
    [IVec3::NEG_Z, IVec3::NEG_X, IVec3::NEG_Y],
];

impl ImageLayout {
    /// Brings the borders up to date after these layers of a level have changed. It costs their perimeters.
    ///
    /// # Panics
    /// If the layers do not exist, or `memory` is shorter than the image.
    pub fn refresh_borders(&self, memory: &mut [u32], level: u32, layers: Range<u32>) {
        self.refresh_borders_of_rows(memory, level, layers, 0..self.description.size_of(level).y);
    }

    /// The same, where only these rows of the layers have changed.
    pub fn refresh_borders_of_rows(&self, memory: &mut [u32], level: u32, layers: Range<u32>, rows: Range<u32>) {
        let (dimension, bytes) = (self.description.dimension, bytemuck::cast_slice_mut(memory));
        if dimension.is_cube() {
            let _floats = StandardFloats::enter();
            for cube in layers.start / 6..layers.end.div_ceil(6) {
                join_faces(&std::array::from_fn(|face| self.slice(level, 6 * cube + face as u32)), bytes);
            }
        } else if !dimension.is_multisampled() {
            layers.for_each(|layer| repeat_edges(self.slice(level, layer), rows.clone(), bytes));
        }
    }
}

fn repeat_edges(slice: Slice, rows: Range<u32>, bytes: &mut [u8]) {
    let ([width, height], rows) = (slice.size.as_ivec2().to_array(), rows.start as i32..rows.end as i32);
    for y in rows.clone() {
        for (from, to) in [(width - 1, -1), (0, width)] {
            let texel = slice.format.read(&bytes[slice.texel(from, y)]);
            slice.format.write(texel, &mut bytes[slice.texel(to, y)]);
        }
    }
    for (from, to) in [(height - 1, -1), (0, height)].into_iter().filter(|(from, _)| rows.contains(from)) {
        bytes.copy_within(slice.texel(-1, from).start..slice.texel(width, from).end, slice.texel(-1, to).start);
    }
}

fn join_faces(faces: &[Slice; 6], bytes: &mut [u8]) {
    let side = faces[0].size.x as i32;
    for (index, face) in faces.iter().enumerate() {
        for (x, y) in (0..side).flat_map(|along| [(along, -1), (along, side), (-1, along), (side, along)]) {
            bytes.copy_within(across_edge(faces, index, x, y), face.texel(x, y).start);
        }
        // A corner is the mean of the three texels that meet there, so that all three faces agree.
        for (x, y) in [(-1, -1), (side, -1), (-1, side), (side, side)] {
            let (format, [column, row]) = (face.format, [x, y].map(|at| at.clamp(0, side - 1)));
            let three = [(column, row), (x, row), (column, y)].map(|(x, y)| format.read(&bytes[face.texel(x, y)]));
            let sum: glam::DVec4 = three.iter().map(|&pixel| mipmap::to_linear(format, pixel).as_dvec4()).sum();
            let has_mean = format.scalar() == Scalar::F32;
            let corner = if has_mean { mipmap::from_linear(format, (sum / 3.0).as_vec4()) } else { three[0] };
            format.write(corner, &mut bytes[face.texel(x, y)]);
        }
    }
}

/// The texel of a neighbouring face that a border texel stands for.
fn across_edge(faces: &[Slice; 6], index: usize, x: i32, y: i32) -> Range<usize> {
    let (side, [normal, across, down]) = (faces[0].size.x as i32, CUBE_AXES[index]);
    // In half texels from the cube's centre, the border lies further out than the face that it belongs to.
    let point = side * normal + (2 * x + 1 - side) * across + (2 * y + 1 - side) * down;
    let neighbour = (0..faces.len()).max_by_key(|&face| point.dot(CUBE_AXES[face][0])).unwrap_or(index);
    let [x, y] = [1, 2].map(|axis| ((point.dot(CUBE_AXES[neighbour][axis]) + side) / 2).clamp(0, side - 1));
    faces[neighbour].texel(x, y)
}

#[cfg(test)]
mod tests {
    use super::super::ImageDescription;
    use super::*;
    use qlpipe_jit::format::Format;

    #[test]
    fn refreshing_the_rows_that_changed_gives_the_whole_border() {
        for (format, rows) in [Format::R8Unorm, Format::Rgba8, Format::Rgba32Float].into_iter().zip([0..2, 1..3, 3..5])
        {
            let layout = ImageLayout::new(ImageDescription::new(3, 5, format)).unwrap();
            let mut memory: Vec<_> = (0..layout.words() as u32).map(|at| at.wrapping_mul(0x9e37_79b9)).collect();
            layout.refresh_borders(&mut memory, 0, 0..1);
            for y in rows.clone() {
                bytemuck::cast_slice_mut::<_, u8>(&mut memory)[layout.slice(0, 0).row(y as usize)].reverse();
            }
            let (stale, mut whole) = (memory.clone(), memory.clone());
            layout.refresh_borders(&mut whole, 0, 0..1);
            layout.refresh_borders_of_rows(&mut memory, 0, 0..1, rows);
            assert!(memory == whole && memory != stale, "{format:?}");
        }
    }
}
