//! Texture sampling as the Vulkan specification words it, a texel at a time.

use crate::rig::{colors, compares, each_pixel, lit};
use qlpipe::glam::{IVec2, IVec3, Vec2, Vec3, Vec4, ivec2, ivec3, vec2, vec3};
use qlpipe::{Dimension, Filters, Image, MipmapFilter, Sampler, TexelFilter, Wrap};

/// One face of one level.
#[derive(Clone)]
pub struct Face {
    pub size: IVec2,
    texels: Vec<Vec4>,
}

impl Face {
    pub fn texel(&self, at: IVec2) -> Vec4 {
        self.texels[(at.y * self.size.x + at.x) as usize]
    }

    /// Each texel is the mean of the area that it covers.
    fn halved(&self) -> Self {
        let size = (self.size / 2).max(IVec2::ONE);
        let (scale, all) = (self.size.as_vec2() / size.as_vec2(), |size: IVec2| each_pixel(size.as_uvec2().into()));
        let mean = |(x, y)| {
            let min = vec2(x as f32, y as f32) * scale;
            let share = |((x, y), texel): (_, &Vec4)| {
                let own = vec2(x as f32, y as f32);
                texel * ((own + 1.0).min(min + scale) - own.max(min)).max(Vec2::ZERO).element_product()
            };
            all(self.size).zip(&self.texels).map(share).sum::<Vec4>() / scale.element_product()
        };
        Self { size, texels: all(size).map(mean).collect() }
    }
}

/// The layers, faces or planes of each level, and how they are addressed.
pub struct Levels(pub Vec<Vec<Face>>, Dimension);

/// Where to read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Point {
    pub at: Vec3,
    pub layer: f32,
    pub offset: IVec3,
}

impl From<Vec3> for Point {
    fn from(at: Vec3) -> Self {
        Self { at, ..Self::default() }
    }
}

/// Each plane is the mean of the depth that it covers.
fn thinned(planes: &[Face]) -> Vec<Face> {
    let count = (planes.len() / 2).max(1);
    let scale = planes.len() as f32 / count as f32;
    let plane = |index: usize| {
        let weight =
            |own: usize| ((own + 1) as f32).min(scale * (index + 1) as f32) - (own as f32).max(scale * index as f32);
        let mean = |at: usize| (0..planes.len()).map(|own| planes[own].texels[at] * weight(own).max(0.0) / scale).sum();
        Face { size: planes[0].size, texels: (0..planes[0].texels.len()).map(mean).collect() }
    };
    (0..count).map(plane).collect()
}

/// The face that a direction points at, by the table of major axes.
fn major_face(direction: Vec3) -> usize {
    let axis = direction.abs().max_position();
    2 * axis + usize::from(direction[axis] < 0.0)
}

fn on_face(face: usize, Vec3 { x, y, z }: Vec3) -> Vec2 {
    let (s, t, major) = [(-z, -y, x), (z, -y, x), (x, z, y), (x, -z, y), (x, -y, z), (-x, -y, z)][face];
    0.5 * vec2(s, t) / major.abs() + 0.5
}

fn toward(face: usize, uv: Vec2) -> Vec3 {
    let Vec2 { x: s, y: t } = 2.0 * uv - 1.0;
    [vec3(1.0, -t, -s), vec3(-1.0, -t, s), vec3(s, 1.0, t), vec3(s, -1.0, -t), vec3(s, -t, 1.0), vec3(-s, -t, -1.0)]
        [face]
}

/// `None` stands for the border colour.
fn wrapped(at: i32, size: i32, wrap: Wrap) -> Option<i32> {
    match wrap {
        Wrap::Repeat => Some(at.rem_euclid(size)),
        Wrap::Mirror => Some(at.rem_euclid(2 * size).min((-1 - at).rem_euclid(2 * size))),
        Wrap::Clamp => Some(at.clamp(0, size - 1)),
        Wrap::Border => (0..size).contains(&at).then_some(at),
        Wrap::MirrorOnce => Some(at.max(-1 - at).min(size - 1)),
    }
}

/// One level of one layer, as a sampler reads it.
struct Reader<'a> {
    dimension: Dimension,
    sampler: Sampler,
    /// One, or a cube's six, or a volume's planes.
    faces: &'a [Face],
    read: &'a dyn Fn(Vec4) -> Vec4,
}

impl Reader<'_> {
    fn size(&self) -> IVec3 {
        self.faces[0].size.extend(if self.dimension == Dimension::D3 { self.faces.len() as i32 } else { 1 })
    }

    /// The face, and the position in texels. On an axis that the texture lacks, that is the centre of its one texel.
    fn locate(&self, Point { at, offset, .. }: Point) -> (usize, qlpipe::glam::DVec3) {
        let face = if self.dimension.is_cube() { major_face(at) } else { 0 };
        let at = if self.dimension.is_cube() { on_face(face, at).extend(0.0) } else { at };
        let scale = if self.sampler.unnormalized { IVec3::ONE } else { self.size() };
        let mut place = at.as_dvec3() * scale.as_dvec3() + offset.as_dvec3();
        (self.dimension.axes()..3).for_each(|axis| place[axis] = 0.5);
        (face, place)
    }

    /// A texel that may lie beyond its face.
    fn texel(&self, face: usize, at: IVec3) -> Vec4 {
        let (size, [across, down]) = (self.size(), self.sampler.wrap);
        if !self.dimension.is_cube() {
            let wraps = [across, down, self.sampler.wrap_depth];
            return (self.read)(match [0, 1, 2].map(|axis| wrapped(at[axis], size[axis], wraps[axis])) {
                [Some(x), Some(y), Some(z)] => self.faces[z as usize].texel(ivec2(x, y)),
                _ => self.sampler.border.map(|channel| channel as f32).into(),
            });
        }
        let within = at.clamp(IVec3::ZERO, size - 1);
        if at.x != within.x && at.y != within.y {
            let three = [within, within.with_x(at.x), within.with_y(at.y)];
            return three.map(|at| self.texel(face, at)).iter().sum::<Vec4>() / 3.0;
        }
        // Just over the edge from the nearest texel of this face.
        let uv = (within.as_vec3() + 0.5 + 0.501 * (at - within).as_vec3()) / size.as_vec3();
        let (face, place) = self.locate(toward(face, uv.truncate()).into());
        (self.read)(self.faces[face].texel(place.as_ivec3().truncate()))
    }

    fn filtered(&self, filter: TexelFilter, point: Point) -> Vec4 {
        let (face, place) = self.locate(point);
        let texel = |at| self.texel(face, at);
        if filter == TexelFilter::Nearest {
            return texel(place.floor().as_ivec3());
        }
        let (first, weight) = ((place - 0.5).floor().as_ivec3(), (place - 0.5).fract_gl().as_vec3());
        let row = |first| texel(first).lerp(texel(first + IVec3::X), weight.x);
        let plane = |first| row(first).lerp(row(first + IVec3::Y), weight.y);
        if self.dimension == Dimension::D3 {
            plane(first).lerp(plane(first + IVec3::Z), weight.z)
        } else {
            plane(first)
        }
    }
}

impl Levels {
    /// A flat texture, or a cube.
    pub fn new(images: &[Image]) -> Self {
        Self::of(if images.len() == 6 { Dimension::Cube } else { Dimension::D2 }, images)
    }

    pub fn of(dimension: Dimension, images: &[Image]) -> Self {
        let first = images.iter().map(|image| Face { size: image.size().as_ivec2(), texels: colors(image) }).collect();
        let next = |faces: &Vec<Face>| {
            let (halved, is_deep) = (faces.iter().map(Face::halved).collect::<Vec<_>>(), dimension == Dimension::D3);
            let is_last = faces[0].size == IVec2::ONE && !(is_deep && faces.len() > 1);
            (!is_last).then(|| if is_deep { thinned(&halved) } else { halved })
        };
        Self(std::iter::successors(Some(first), next).collect(), dimension)
    }

    fn reader<'a>(&'a self, sampler: Sampler, level: usize, layer: f32, read: &'a dyn Fn(Vec4) -> Vec4) -> Reader<'a> {
        let (all, dimension) = (&self.0[level], self.1);
        let in_layer = if dimension.is_cube() {
            6
        } else if dimension.is_array() {
            1
        } else {
            all.len()
        };
        let layer = (layer.round_ties_even() as usize).min(all.len() / in_layer - 1);
        Reader { dimension, sampler, faces: &all[layer * in_layer..][..in_layer], read }
    }

    /// Whether a bilinear sample of this level takes in the missing texel at a corner of the cube.
    pub fn touches_corner(&self, level: usize, point: Vec3) -> bool {
        let (uv, size) = (on_face(major_face(point), point), self.0[level][0].size.as_vec2());
        self.1.is_cube() && (uv.min(1.0 - uv) * size).max_element() < 0.5
    }

    fn at_level(
        &self,
        sampler: Sampler,
        point: Point,
        level: f32,
        is_named: bool,
        read: &dyn Fn(Vec4) -> Vec4,
    ) -> Vec4 {
        let (filters, [least, greatest]) = (Filters::from(sampler.filter), sampler.lod_range);
        let level = (level + sampler.lod_bias).clamp(least, greatest);
        let filter = if level <= 0.0 { filters.magnify } else { filters.minify };
        let level = level.clamp(0.0, (self.0.len() - 1) as f32);
        let at = |level: f32| self.reader(sampler, level as usize, point.layer, read).filtered(filter, point);
        match filters.mipmap {
            MipmapFilter::None if !is_named => at(0.0),
            MipmapFilter::None | MipmapFilter::Nearest => at(level.round()),
            MipmapFilter::Linear => at(level.floor()).lerp(at(level.ceil()), level.fract()),
        }
    }

    /// A sample at a level of detail, which the shader named or the steps gave.
    pub fn sample_level(&self, sampler: Sampler, point: impl Into<Point>, level: f32, is_named: bool) -> Vec4 {
        self.at_level(sampler, point.into(), level, is_named, &|texel| texel)
    }

    /// The level for a pixel whose neighbours are these steps away.
    pub fn level_for(&self, sampler: Sampler, point: Vec3, steps: [Vec3; 2]) -> f32 {
        let (face, reader) = (major_face(point), self.reader(sampler, 0, 0.0, &|texel| texel));
        let [x, y] = steps.map(|step| {
            let on_cube = || (on_face(face, point + 0.01 * step) - on_face(face, point - 0.01 * step)) / 0.02;
            let step = if self.1.is_cube() { on_cube().extend(0.0) } else { step };
            let texels = step * if sampler.unnormalized { Vec3::ONE } else { reader.size().as_vec3() };
            (0..self.1.axes()).map(|axis| texels[axis].powi(2)).sum::<f32>().sqrt()
        });
        (x.max(y) / (x.max(y) / x.min(y)).ceil().min(Filters::from(sampler.filter).anisotropy.into())).log2()
    }

    pub fn sample_compare(
        &self,
        sampler: Sampler,
        point: impl Into<Point>,
        reference: f32,
        level: f32,
        is_named: bool,
    ) -> Vec4 {
        self.at_level(sampler, point.into(), level, is_named, &|texel| {
            lit(compares(sampler.compare, reference, texel.x))
        })
    }

    /// The four texels of a linear filter, in the order of `gather`. `None` where 8-bit weights may choose others.
    pub fn gather(&self, sampler: Sampler, point: Point) -> Option<[Vec4; 4]> {
        let reader = self.reader(sampler, 0, point.layer, &|texel| texel);
        let (face, place) = reader.locate(point);
        let corners = [ivec3(0, 1, 0), ivec3(1, 1, 0), ivec3(1, 0, 0), IVec3::ZERO];
        let texels = corners.map(|corner| reader.texel(face, (place - 0.5).floor().as_ivec3() + corner));
        ((place - 0.5).fract_gl().max_element() < 0.995).then_some(texels)
    }
}
