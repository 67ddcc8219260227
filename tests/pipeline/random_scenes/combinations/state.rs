//! A random state of a pipeline, out of all that the API accepts for some targets, and a shader to suit it.

use crate::rig::*;
use crate::scalar_blender::FACTORS;
use fastrand::Rng;
use qlpipe::glam::{DVec4, Vec4};
use qlpipe::*;

#[derive(Clone, Debug)]
pub struct State {
    /// Empty for a draw of depth and stencil alone.
    pub targets: Vec<ColorTarget>,
    pub cull: Cull,
    pub depth: Option<Depth>,
    pub stencil: Option<Stencil>,
    pub sample_mask: u32,
    pub alpha_to_coverage: bool,
    /// Pixels whose x + 2y is a multiple of 3 are discarded.
    pub discards: bool,
    /// The depth is 1 less the triangle's.
    pub writes_depth: bool,
    /// The shader masks the samples with the bits of x + y.
    pub writes_mask: bool,
    /// Each sample adds an eighth of its index to the colour.
    pub shades_samples: bool,
    pub takes_derivatives: bool,
}

pub fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn blend(random: &mut Rng, has_second_source: bool) -> Blend {
    use BlendFactor::*;
    use BlendOperation::*;
    let mut equation = |destinations: &[BlendFactor]| BlendComponent {
        source: pick(random, &FACTORS),
        destination: pick(random, destinations),
        operation: pick(random, &[Add, Add, Subtract, ReverseSubtract, Min, Max]),
    };
    let second = [Source1, OneMinusSource1, Source1Alpha, OneMinusSource1Alpha];
    let any = Blend { color: equation(if has_second_source { &second } else { &FACTORS }), alpha: equation(&FACTORS) };
    let source_only = Blend::both(BlendComponent::sum(SourceAlpha, Zero));
    if has_second_source { any } else { pick(random, &[any, any, Blend::ALPHA, source_only, Blend::REPLACE]) }
}

fn stencil_face(random: &mut Rng) -> StencilFace {
    use StencilOperation::*;
    let operations = [Keep, Zero, Replace, Invert, IncrementClamp, DecrementClamp, IncrementWrap, DecrementWrap];
    let [fail, depth_fail, pass] = [(); 3].map(|()| pick(random, &operations));
    StencilFace { compare: pick(random, &COMPARISONS[1..]), fail, depth_fail, pass }
}

impl State {
    /// A third of the states are opaque and drop no sample, so that their shading is deferred.
    pub fn random(random: &mut Rng, formats: &[Format]) -> Self {
        let (is_plain, has_color) = (random.u8(..3) == 0, random.u8(..8) != 0);
        let has_second_source = !is_plain && matches!(formats, [only] if only.scalar() == Scalar::F32) && random.bool();
        let target = |&format: &Format| ColorTarget {
            format,
            blend: if is_plain || format.scalar() != Scalar::F32 {
                Blend::REPLACE
            } else {
                blend(random, has_second_source)
            },
            writes: ColorWrites::from_bits_truncate(if is_plain || random.bool() { 15 } else { random.u8(..) }),
        };
        let targets: Vec<_> = formats.iter().filter(|_| has_color).map(target).collect();
        let [has_stencil, masks, has_coverage, discards, writes_depth, writes_mask] =
            [(); 6].map(|()| !is_plain && random.u8(..5) == 0);
        let depth = Depth { compare: pick(random, &COMPARISONS[1..]), write: random.u8(..3) != 0 };
        let (front, back) = (stencil_face(random), stencil_face(random));
        Self {
            cull: pick(random, &[Cull::None, Cull::None, Cull::Front, Cull::Back]),
            depth: (random.u8(..4) != 0).then_some(depth),
            stencil: has_stencil.then(|| Stencil { front, back, read_mask: random.u8(..), write_mask: random.u8(..) }),
            sample_mask: if masks { random.u32(..) } else { u32::MAX },
            alpha_to_coverage: has_coverage && targets.first().is_none_or(|first| first.format.scalar() == Scalar::F32),
            discards,
            writes_depth,
            writes_mask,
            shades_samples: random.u8(..6) == 0,
            takes_derivatives: random.u8(..4) == 0,
            targets,
        }
    }

    /// The type in each of the shader's outputs.
    fn outputs(&self) -> Vec<Scalar> {
        match &self.targets[..] {
            [] => vec![Scalar::F32],
            [only] if only.blend.has_second_source() => vec![Scalar::F32; 2],
            targets => targets.iter().map(|target| target.format.scalar()).collect(),
        }
    }

    /// What the shader writes to one output in one sample of a triangle with this colour.
    pub fn output(&self, index: usize, color: Vec4, sample: usize) -> DVec4 {
        let mut channels = (color + if self.shades_samples { sample as f32 / 8.0 } else { 0.0 }).as_dvec4().to_array();
        channels.rotate_left(index % 4);
        match self.outputs()[index] {
            Scalar::F32 => DVec4::from(channels),
            Scalar::I32 => 256.0 * DVec4::from(channels),
            _ => 256.0 * DVec4::from(channels).abs(),
        }
    }

    fn source(&self) -> String {
        let when = |holds, text| if holds { text } else { "" };
        let output = |(index, scalar): (usize, Scalar)| {
            let swizzle = &"xyzwxyz"[index % 4..][..4];
            let (ty, value) = match scalar {
                Scalar::F32 => ("Vec4", format!("color.{swizzle}")),
                Scalar::I32 => ("IVec4", format!("ivec4(256.0 * color.{swizzle})")),
                _ => ("UVec4", format!("uvec4(256.0 * abs(color.{swizzle}))")),
            };
            (format!("out{index}: {ty}, "), format!("out{index}: {value}, "))
        };
        let (fields, values): (String, String) = self.outputs().into_iter().enumerate().map(output).unzip();
        [
            "struct Vertex { @position clip: Vec4, @flat color: Vec4, @flat z: F32 }
            @vertex fn place(position: Vec4, color: Vec4) -> Vertex { Vertex { clip: position, color, z: position.z } }
            struct Out { ",
            &fields,
            when(self.writes_depth, "@depth depth: F32, "),
            when(self.writes_mask, "@sample_mask mask: U32"),
            "}\n@fragment fn shade(vertex: Vertex",
            when(self.shades_samples, ", @sample_index sample: I32"),
            ") -> Out {\nvar color = vertex.color\nlet pixel = uvec2(vertex.clip.xy)\n",
            when(self.discards, "if (pixel.x + 2 * pixel.y) % 3 == 0 { discard() }\n"),
            when(self.shades_samples, "color += sample as F32 / 8.0\n"),
            when(self.takes_derivatives, "color *= dfdx(vertex.clip.x)\n"),
            "Out { ",
            &values,
            when(self.writes_depth, "depth: 1.0 - vertex.z, "),
            when(self.writes_mask, "mask: pixel.x + pixel.y"),
            "} }",
        ]
        .concat()
    }

    pub fn pipeline(&self, renderer: &Renderer, samples: Samples) -> Pipeline {
        let builder = renderer.pipeline(&shader(&[&self.source()])).targets(self.targets.clone()).samples(samples);
        let builder = builder.cull(self.cull).depth(self.depth).stencil(self.stencil).sample_mask(self.sample_mask);
        builder.alpha_to_coverage(self.alpha_to_coverage).build().unwrap()
    }
}
