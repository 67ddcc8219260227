//! Makes one level of a texture from the one before, by averaging the area that each texel covers.

use super::texture::Face;
use glam::{DVec4, UVec4, Vec4};
use qlpipe_jit::state::Texels;

/// The larger level's texels under texel `at` of the smaller, with their weights. An odd size has three.
fn taps(larger: u32, smaller: u32, at: i32) -> impl Iterator<Item = (i32, f32)> + Clone {
    let (weights, count) = match larger {
        1 => ([1.0, 0.0, 0.0], 1),
        _ if larger.is_multiple_of(2) => ([0.5, 0.5, 0.0], 2),
        _ => ([smaller as i32 - at, smaller as i32, at + 1].map(|share| share as f32 / larger as f32), 3),
    };
    (2 * at..).zip(weights).take(count)
}

/// A texel's channels, in the order and scale in which they are stored.
fn unpack(texels: Texels, words: &[u32]) -> Vec4 {
    match texels {
        Texels::Bytes => UVec4::from_array(words[0].to_le_bytes().map(u32::from)).as_vec4(),
        Texels::Halves => UVec4::new(words[0] & 0xffff, words[0] >> 16, words[1] & 0xffff, words[1] >> 16).as_vec4(),
        Texels::FourFloats => Vec4::from_slice(bytemuck::cast_slice(words)),
        Texels::OneFloat => Vec4::splat(f32::from_bits(words[0])),
    }
}

fn pack(texels: Texels, channels: Vec4, words: &mut [u32]) {
    // Ties go to even, so that the levels do not grow brighter one after another.
    let rounded = || (channels + (1 << 23) as f32).to_array().map(|channel| channel.to_bits() & 0xffff);
    match texels {
        Texels::Bytes => words[0] = u32::from_le_bytes(rounded().map(|channel| channel as u8)),
        Texels::Halves => {
            let [a, b, c, d] = rounded();
            words.copy_from_slice(&[a | b << 16, c | d << 16]);
        }
        Texels::FourFloats | Texels::OneFloat => {
            words.copy_from_slice(&channels.to_array().map(f32::to_bits)[..words.len()])
        }
    }
}

/// Gives a corner of a cube face's border the mean of the three texels that meet there, so that all three faces agree.
pub(super) fn fill_corner(face: Face, x: i32, y: i32, words: &mut [u32]) {
    let [column, row] = [x, y].map(|at| at.clamp(0, face.size.x as i32 - 1));
    let three = [(column, row), (x, row), (column, y)].map(|(x, y)| unpack(face.texels, &words[face.texel(x, y)]));
    let mean = three.into_iter().map(Vec4::as_dvec4).sum::<DVec4>() / 3.0;
    pack(face.texels, mean.as_vec4(), &mut words[face.texel(x, y)]);
}

pub(super) fn shrink(larger: Face, smaller: Face, words: &mut [u32]) {
    for y in 0..smaller.size.y as i32 {
        let rows = taps(larger.size.y, smaller.size.y, y);
        for x in 0..smaller.size.x as i32 {
            let mut sum = Vec4::ZERO;
            for (row, row_weight) in rows.clone() {
                for (column, weight) in taps(larger.size.x, smaller.size.x, x) {
                    sum += row_weight * weight * unpack(larger.texels, &words[larger.texel(column, row)]);
                }
            }
            pack(smaller.texels, sum, &mut words[smaller.texel(x, y)]);
        }
    }
}
