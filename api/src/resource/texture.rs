//! Images laid out for sampling, as `std.texture` reads them.
//!
//! Word 0 is the last level's number. From word 4 on, each level has four: where its texels start, their pitch in
//! words, and its width and height as floats. A cube's six faces lie one below another. Each face of each level has a
//! border of one texel, from the opposite edge or from the neighbouring face, so the four texels of any bilinear
//! sample are two neighbouring pairs and no coordinate needs wrapping texel by texel.

use super::mipmap;
use crate::error::require;
use crate::{Error, Format, Image, Result, Type, srgb};
use glam::{IVec3, UVec2};
use qlpipe_jit::StandardFloats;
use qlpipe_jit::abi::Words;
use qlpipe_jit::state::Texels;
use std::sync::Arc;

/// What 1 is in a 16-bit channel: 255 with the eight bits that filtering adds to a byte.
const HALF_ONE: f32 = 65280.0;

/// Whether a texture has smaller copies of its image, for the trilinear and anisotropic filters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mipmaps {
    /// It has one level.
    None,
    /// It has levels down to one texel, each the average of the one before.
    Generate,
}

/// An image, or six, for shaders to sample. Cloning is cheap, and clones share their data.
#[derive(Clone)]
pub struct Texture {
    pub(crate) words: Arc<Words>,
    size: UVec2,
    format: Format,
    is_cube: bool,
}

/// A texture equals only its clones.
impl PartialEq for Texture {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.words, &other.words)
    }
}

/// Where one face of one level is.
#[derive(Clone, Copy)]
pub(super) struct Face {
    /// The word of its border's top left texel.
    start: usize,
    pub size: UVec2,
    pub texels: Texels,
}

impl Face {
    /// A long row takes an odd number of cache lines, so that the rows under a vector fall in different cache sets.
    fn pitch(self) -> usize {
        const LINE: usize = 16;
        let words = (self.size.x as usize + 2) * self.texels.words();
        if words > 4 * LINE { (words.div_ceil(LINE) | 1) * LINE } else { words }
    }

    fn end(self) -> usize {
        self.start + (self.size.y as usize + 2) * self.pitch()
    }

    /// The words of a texel. The border is at -1 and at the size.
    pub fn texel(self, x: i32, y: i32) -> std::ops::Range<usize> {
        let first = self.start + (y + 1) as usize * self.pitch() + (x + 1) as usize * self.texels.words();
        first..first + self.texels.words()
    }
}

impl Texture {
    /// A `Texture2D` with a copy of the image. Integer and stencil formats cannot be sampled.
    pub fn new(image: &Image, mipmaps: Mipmaps) -> Result<Self> {
        Self::from_faces(&[image], mipmaps)
    }

    /// A `TextureCube` from equal square faces, in the order +x, -x, +y, -y, +z, -z.
    pub fn cube(faces: [&Image; 6], mipmaps: Mipmaps) -> Result<Self> {
        let (first, side) = (faces[0], faces[0].size().x);
        for (index, face) in faces.iter().enumerate() {
            let fits = face.size() == UVec2::splat(side) && face.format() == first.format();
            require!(
                fits,
                "face {index} of the cube is {face:?}, but each must be {side}x{side} and {:?}",
                first.format()
            );
        }
        Self::from_faces(&faces, mipmaps)
    }

    /// The width and height of the largest level.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// The format of the image that it was made from.
    pub fn format(&self) -> Format {
        self.format
    }

    /// What `std.texture` reads, for a tool that interprets a shader. The layout may change in any release.
    #[doc(hidden)]
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    pub(crate) fn ty(&self) -> Type {
        if self.is_cube { Type::TextureCube } else { Type::Texture2D }
    }

    fn from_faces(images: &[&Image], mipmaps: Mipmaps) -> Result<Self> {
        let _floats = StandardFloats::enter();
        let (size, format) = (images[0].size(), images[0].format());
        let texels =
            format.texels().ok_or_else(|| Error::Invalid(format!("a texture cannot have the format {format:?}")))?;
        let last_level = if mipmaps == Mipmaps::Generate { size.max_element().ilog2() } else { 0 };

        let mut end = 4 * (last_level as usize + 2);
        let mut place = |level: u32| {
            let face = Face { start: end, size: (size >> level).max(UVec2::ONE), texels };
            end = face.end();
            face
        };
        let levels: Vec<Vec<Face>> =
            (0..=last_level).map(|level| images.iter().map(|_| place(level)).collect()).collect();
        require!(
            end <= Words::LIMIT,
            "a texture cannot take more than 8 GiB, and this one would take {} MiB",
            end >> 18
        );
        let mut words =
            Words::zeroed(end).ok_or_else(|| Error::OutOfMemory(format!("a {}x{} texture", size.x, size.y)))?;

        words[0] = last_level;
        for (level, faces) in levels.iter().enumerate() {
            let [width, height] = faces[0].size.as_vec2().to_array().map(f32::to_bits);
            words[4 * (level + 1)..][..4].copy_from_slice(&[
                faces[0].start as u32,
                faces[0].pitch() as u32,
                width,
                height,
            ]);
            for (index, &face) in faces.iter().enumerate() {
                match level.checked_sub(1) {
                    None => copy_image(images[index], face, &mut words),
                    Some(larger) => mipmap::shrink(levels[larger][index], face, &mut words),
                }
            }
            fill_borders(faces, &mut words);
        }
        Ok(Self { words: Arc::new(words), size, format, is_cube: images.len() > 1 })
    }
}

impl std::fmt::Debug for Texture {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}({}x{}, {:?})", self.ty(), self.size.x, self.size.y, self.format)
    }
}

fn copy_image(image: &Image, face: Face, words: &mut [u32]) {
    let linear: [u32; 256] = std::array::from_fn(|byte| (srgb::decode(byte as u8) * HALF_ONE + 0.5) as u32);
    for (y, row) in image.words().chunks(face.size.x as usize * image.format().words()).enumerate() {
        let target = &mut words[face.texel(0, y as i32).start..];
        match image.format() {
            Format::Rgba8Srgb => target.chunks_mut(2).zip(row).for_each(|(texel, pixel)| {
                let [red, green, blue, alpha] = pixel.to_le_bytes().map(usize::from);
                texel.copy_from_slice(&[linear[red] | linear[blue] << 16, linear[green] | (alpha as u32) << 24]);
            }),
            Format::Bgra8 => {
                target.iter_mut().zip(row).for_each(|(texel, pixel)| *texel = pixel.swap_bytes().rotate_right(8))
            }
            _ => target[..row.len()].copy_from_slice(row),
        }
    }
}

fn fill_borders(faces: &[Face], words: &mut [u32]) {
    let [width, height] = faces[0].size.as_ivec2().to_array();
    let rows = (-1..=width).flat_map(|x| [(x, -1), (x, height)]);
    for (x, y) in rows.chain((0..height).flat_map(|y| [(-1, y), (width, y)])) {
        for (index, face) in faces.iter().enumerate() {
            let source = match faces {
                [_] => face.texel(x.rem_euclid(width), y.rem_euclid(height)),
                _ => across_edge(faces, index, x, y),
            };
            words.copy_within(source, face.texel(x, y).start);
        }
    }
    if faces.len() > 1 {
        for (x, y) in [(-1, -1), (width, -1), (-1, height), (width, height)] {
            faces.iter().for_each(|&face| mipmap::fill_corner(face, x, y, words));
        }
    }
}

/// For each face of a cube: its normal, and the directions in which x and y grow.
const CUBE_AXES: [[IVec3; 3]; 6] = [
    [IVec3::X, IVec3::NEG_Z, IVec3::NEG_Y],
    [IVec3::NEG_X, IVec3::Z, IVec3::NEG_Y],
    [IVec3::Y, IVec3::X, IVec3::Z],
    [IVec3::NEG_Y, IVec3::X, IVec3::NEG_Z],
    [IVec3::Z, IVec3::X, IVec3::NEG_Y],
    [IVec3::NEG_Z, IVec3::NEG_X, IVec3::NEG_Y],
];

/// The texel of a neighbouring face that a border texel stands for. Corners are filled again afterwards.
fn across_edge(faces: &[Face], index: usize, x: i32, y: i32) -> std::ops::Range<usize> {
    let (side, [normal, across, down]) = (faces[0].size.x as i32, CUBE_AXES[index]);
    // In half texels from the cube's centre, the border lies further out than the face that it belongs to.
    let point = side * normal + (2 * x + 1 - side) * across + (2 * y + 1 - side) * down;
    let neighbour = (0..faces.len()).max_by_key(|&face| point.dot(CUBE_AXES[face][0])).unwrap_or(index);
    let [x, y] = [1, 2].map(|axis| ((point.dot(CUBE_AXES[neighbour][axis]) + side) / 2).clamp(0, side - 1));
    faces[neighbour].texel(x, y)
}
