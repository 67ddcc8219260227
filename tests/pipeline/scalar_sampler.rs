//! Texture sampling as the Vulkan specification words it, a texel at a time.

use crate::rig::{colors, compares, each_pixel, lit};
use qlpipe::glam::{IVec2, Vec2, Vec3, Vec4, ivec2, vec2, vec3};
use qlpipe::{Filters, Image, MipmapFilter, Sampler, TexelFilter, Wrap};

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

/// The faces of each level: one, or a cube's six.
pub struct Levels(pub Vec<Vec<Face>>);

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

fn wrapped(at: i32, size: i32, wrap: Wrap) -> i32 {
    match wrap {
        Wrap::Repeat => at.rem_euclid(size),
        Wrap::Mirror => at.rem_euclid(2 * size).min((-1 - at).rem_euclid(2 * size)),
        Wrap::Clamp => at.clamp(0, size - 1),
    }
}

impl Levels {
    pub fn new(images: &[Image]) -> Self {
        let first = images.iter().map(|image| Face { size: image.size().as_ivec2(), texels: colors(image) }).collect();
        let next = |faces: &Vec<Face>| (faces[0].size != IVec2::ONE).then(|| faces.iter().map(Face::halved).collect());
        Self(std::iter::successors(Some(first), next).collect())
    }

    fn is_cube(&self) -> bool {
        self.0[0].len() == 6
    }

    fn locate(&self, point: Vec3) -> (usize, Vec2) {
        if self.is_cube() { (major_face(point), on_face(major_face(point), point)) } else { (0, point.truncate()) }
    }

    /// A texel that may lie beyond its face.
    fn texel(&self, sampler: Sampler, level: usize, face: usize, at: IVec2, read: &dyn Fn(Vec4) -> Vec4) -> Vec4 {
        let (faces, size) = (&self.0[level], self.0[level][0].size);
        if !self.is_cube() {
            let [across, down] = sampler.wrap;
            return read(faces[0].texel(ivec2(wrapped(at.x, size.x, across), wrapped(at.y, size.y, down))));
        }
        let within = at.clamp(IVec2::ZERO, size - 1);
        if at.x != within.x && at.y != within.y {
            let three = [within, ivec2(at.x, within.y), ivec2(within.x, at.y)];
            return three.map(|at| self.texel(sampler, level, face, at, read)).iter().sum::<Vec4>() / 3.0;
        }
        // Just over the edge from the nearest texel of this face.
        let uv = (within.as_vec2() + 0.5 + 0.501 * (at - within).as_vec2()) / size.as_vec2();
        let (face, uv) = self.locate(toward(face, uv));
        read(faces[face].texel((uv * size.as_vec2()).as_ivec2()))
    }

    fn filtered(
        &self,
        sampler: Sampler,
        filter: TexelFilter,
        level: usize,
        point: Vec3,
        read: &dyn Fn(Vec4) -> Vec4,
    ) -> Vec4 {
        let (face, uv) = self.locate(point);
        let place = uv.as_dvec2() * self.0[level][0].size.as_dvec2();
        let texel = |at| self.texel(sampler, level, face, at, read);
        if filter == TexelFilter::Nearest {
            return texel(place.floor().as_ivec2());
        }
        let (first, weight) = ((place - 0.5).floor().as_ivec2(), (place - 0.5).fract_gl().as_vec2());
        let row = |first| texel(first).lerp(texel(first + IVec2::X), weight.x);
        row(first).lerp(row(first + IVec2::Y), weight.y)
    }

    /// Whether a bilinear sample of this level takes in the missing texel at a corner of the cube.
    pub fn touches_corner(&self, level: usize, point: Vec3) -> bool {
        let (uv, size) = (self.locate(point).1, self.0[level][0].size.as_vec2());
        self.is_cube() && (uv.min(1.0 - uv) * size).max_element() < 0.5
    }

    /// A sample at a level of detail, which the shader named or the steps gave.
    pub fn sample_level(&self, sampler: Sampler, point: Vec3, level: f32, is_named: bool) -> Vec4 {
        let filters = Filters::from(sampler.filter);
        let filter = if level <= 0.0 { filters.magnify } else { filters.minify };
        let level = level.clamp(0.0, (self.0.len() - 1) as f32);
        let at = |level: f32| self.filtered(sampler, filter, level as usize, point, &|texel| texel);
        match filters.mipmap {
            MipmapFilter::None if !is_named => at(0.0),
            MipmapFilter::None | MipmapFilter::Nearest => at(level.round()),
            MipmapFilter::Linear => at(level.floor()).lerp(at(level.ceil()), level.fract()),
        }
    }

    /// The level for a pixel whose neighbours are these steps away.
    pub fn level_for(&self, sampler: Sampler, point: Vec3, steps: [Vec3; 2]) -> f32 {
        let (face, size) = (self.locate(point).0, self.0[0][0].size.as_vec2());
        let [x, y] = steps.map(|step| {
            let on_cube = || (on_face(face, point + 0.01 * step) - on_face(face, point - 0.01 * step)) / 0.02;
            (size * if self.is_cube() { on_cube() } else { step.truncate() }).length()
        });
        (x.max(y) / (x.max(y) / x.min(y)).ceil().min(Filters::from(sampler.filter).anisotropy.into())).log2()
    }

    pub fn sample_compare(&self, sampler: Sampler, point: Vec3, reference: f32) -> Vec4 {
        self.filtered(sampler, Filters::from(sampler.filter).magnify, 0, point, &|texel| {
            lit(compares(sampler.compare, reference, texel.x))
        })
    }
}
