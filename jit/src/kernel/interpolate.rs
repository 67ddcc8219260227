//! Works out a fragment's inputs from its primitive. Each lane or quad may have a different one, but a vector within
//! one primitive takes a shorter way to the same bits.

use super::PipelinePlan;
use super::items::{Items, Primitives};
use super::setup::{Gradient, SetupCache, Triangle, gradients, reciprocal};
use crate::abi::{Bindings, Primitive, SUBPIXEL_BITS};
use crate::emit::Input;
use crate::llvm::{LanesVar, Ptr, Val, field};
use crate::state::Samples;
use qlpipe_mir::{FragmentInput, Interpolation, Sampling, Scalar, VaryingId};
use rustc_hash::FxHashMap;
use std::mem::offset_of;

/// The pixel centre, in sub-pixel steps.
const CENTRE: i32 = 1 << (SUBPIXEL_BITS - 1);

/// Interpolates the inputs that a fragment stage reads.
#[derive(Clone, Copy)]
pub(super) struct Interpolator<'a, 'c> {
    pub plan: &'a PipelinePlan<'a>,
    pub bindings: Ptr<'c>,
    pub cache: SetupCache<'c>,
}

/// The set-up of a primitive that all lanes share.
#[derive(Clone, Copy)]
struct SharedSetup<'a, 'c> {
    triangle: Triangle<'c>,
    gradients: &'a [Gradient<'c>],
    /// What the triangle's `is_affine` has turned out to be.
    is_affine: bool,
}

impl<'c> Interpolator<'_, 'c> {
    /// The value of each of the inputs, for the items of a vector.
    pub fn inputs(self, items: &[Items<'c>], primitives: Primitives, inputs: &[FragmentInput]) -> Vec<Input<'c>> {
        let (code, first, registers) = (self.bindings.code, items[0], items.len());
        let needs_primitive =
            inputs.iter().any(|input| !matches!(input, FragmentInput::Position(0 | 1) | FragmentInput::TargetHeight));
        if !needs_primitive || registers * first.count() == 1 || (code.is_unoptimized && !first.is_by_lane()) {
            let values: Vec<Vec<_>> =
                code.interleaved(registers, |register| self.in_register(items[register], None, inputs).collect());
            let input = |input: usize| Input::Value(values.iter().map(|register| register[input]).collect());
            return (0..inputs.len()).map(input).collect();
        }

        let is_in_memory = first.is_by_lane() && primitives != Primitives::One;
        let variable = |ty| match is_in_memory {
            true => LanesVar::in_memory(code, ty, registers),
            false => LanesVar::zeroed(code, ty, Some(registers)),
        };
        let vars: Vec<_> = inputs.iter().map(|&input| variable(self.scalar_of(input))).collect();
        let set = |is_single: bool, shared: Option<SharedSetup<'_, 'c>>| {
            code.interleaved(registers, |register| {
                let own = if is_single { items[register].with_primitive_of(first) } else { items[register] };
                let values = self.in_register(own, shared, inputs);
                vars.iter().zip(values).for_each(|(var, value)| var.register(register).set(value));
            });
        };
        let mut flat = vec![None; inputs.len()];
        primitives.branch(items, |found| match found {
            Primitives::One if self.plan.has_fast_paths() && !self.plan.varyings.is_empty() => {
                let stored = self.cache.get(self.plan, first.with_primitive_of(first));
                let (triangle, gradients) = stored.load();
                code.if_else(triangle.is_affine, |is_affine| {
                    let (triangle, gradients) = &stored.load();
                    set(true, Some(SharedSetup { triangle: *triangle, gradients, is_affine }))
                });
                if primitives == Primitives::One {
                    flat = inputs.iter().map(|&input| self.flat_value(input, &gradients)).collect();
                }
            }
            Primitives::One => set(true, None),
            // One register's loads are enough to keep the processor busy, and more at once would only spill.
            _ if first.is_by_lane() => code.counted_loop("register", code.literal(registers as u32), 1, |register| {
                let values = self.in_register(first.at_register(register), None, inputs);
                vars.iter().zip(values).for_each(|(var, value)| var.at(register).set(value));
            }),
            _ => set(false, None),
        });
        let lacks_registers = self.plan.has_fast_paths() && !code.machine.has_mask_registers();
        let input = |(flat, var): (Option<Val<'c>>, LanesVar<'c>)| match flat {
            // One value for all registers lets LLVM share what is computed from it.
            Some(value) => Input::Value(std::iter::repeat_n(value.splat(first.lanes()), registers).collect()),
            None if is_in_memory && lacks_registers => Input::Stored(var),
            None => Input::Value(var.get()),
        };
        flat.into_iter().zip(vars).map(input).collect()
    }

    fn gradient(self, id: VaryingId, gradients: &[Gradient<'c>]) -> Gradient<'c> {
        gradients[self.plan.varyings.iter().position(|&own| own == id).expect("a varying that is read is stored")]
    }

    /// The value of an input that is a flat varying.
    fn flat_value(self, input: FragmentInput, gradients: &[Gradient<'c>]) -> Option<Val<'c>> {
        let FragmentInput::Varying(id) = input else { return None };
        let varying = self.plan.shader.varyings[id];
        (varying.interpolation == Interpolation::Flat).then(|| self.gradient(id, gradients)[0].bitcast(varying.scalar))
    }

    fn scalar_of(self, input: FragmentInput) -> Scalar {
        match input {
            FragmentInput::Position(_)
            | FragmentInput::PointCoord(_)
            | FragmentInput::Barycentric(_)
            | FragmentInput::TargetHeight => Scalar::F32,
            FragmentInput::FrontFacing => Scalar::Bool,
            FragmentInput::PrimitiveIndex | FragmentInput::SampleIndex | FragmentInput::SampleMask => Scalar::U32,
            FragmentInput::Varying(id) => self.plan.shader.varyings[id].scalar,
        }
    }

    /// The value of each of the inputs, for the items of one register. Each is emitted when it is asked for.
    fn in_register(
        self,
        items: Items<'c>,
        shared: Option<SharedSetup<'_, 'c>>,
        inputs: &[FragmentInput],
    ) -> impl Iterator<Item = Val<'c>> {
        let (plan, code) = (self.plan, self.bindings.code);
        let triangle = shared.map_or_else(|| Triangle::of(items), |shared| shared.triangle);
        let mut known = FxHashMap::default();
        let mut weights = move |interpolation, sampling| {
            *known.entry((interpolation, sampling)).or_insert_with(|| {
                let areas = Areas::at(items, triangle, sampling);
                let (perspective, inverse_w) = areas.perspective_weights(triangle, shared.map(|it| it.is_affine));
                (if interpolation == Interpolation::Linear { areas.linear_weights() } else { perspective }, inverse_w)
            })
        };
        let at_position = if items.sample.is_some() { Sampling::Sample } else { Sampling::Center };
        // The weights come first, so that their division overlaps the loads of the varyings.
        for varying in plan.varyings.iter().map(|&id| plan.shader.varyings[id]) {
            if varying.interpolation != Interpolation::Flat {
                weights(varying.interpolation, varying.sampling);
            }
        }
        let gradients = shared.map_or_else(|| gradients(plan, items), |shared| shared.gradients.to_vec());
        let info = move || items.word(offset_of!(Primitive, info), Scalar::U32);
        let mut value = move |input| match input {
            FragmentInput::Position(axis @ (0 | 1)) => {
                let within = shading_point(items)[usize::from(axis)].convert(Scalar::F32) / (1 << SUBPIXEL_BITS) as f32;
                items.pixel(usize::from(axis)).convert(Scalar::F32) + within
            }
            FragmentInput::Position(2) => {
                let [least, greatest] = field!(self.bindings, Bindings.input_depth_range);
                items.depth(shading_point(items)).max(least).min(greatest)
            }
            FragmentInput::Position(_) if plan.vertex.is_none() => code.literal(1.0f32),
            FragmentInput::Position(_) => weights(Interpolation::Perspective, at_position).1,
            FragmentInput::SampleIndex => items.sample.unwrap_or(code.literal(0u32)),
            FragmentInput::TargetHeight => field!(self.bindings, Bindings.target_height),
            FragmentInput::SampleMask => items.sample_mask(),
            FragmentInput::FrontFacing => items.front_facing(),
            FragmentInput::PrimitiveIndex => info() & Primitive::INDEX,
            FragmentInput::PointCoord(axis) => {
                let is_point = (info() & Primitive::RECTANGLE).not_equals(0u32);
                is_point.select(weights(Interpolation::Perspective, at_position).0[usize::from(axis)], 0.0f32)
            }
            FragmentInput::Barycentric(corner) => {
                let ([second, third], _) = weights(Interpolation::Linear, at_position);
                [second.number(1) - second - third, second, third][usize::from(corner)]
            }
            _ if let Some(value) = self.flat_value(input, &gradients) => value,
            FragmentInput::Varying(id) => {
                let ([first, to_second, to_third], varying) = (self.gradient(id, &gradients), plan.shader.varyings[id]);
                let ([u, v], _) = weights(varying.interpolation, varying.sampling);
                first + (u * to_second + v * to_third)
            }
        };
        inputs.iter().map(move |&input| value(input).splat(items.lanes()))
    }
}

fn centre(items: Items<'_>) -> [Val<'_>; 2] {
    [items.code().literal(CENTRE); 2]
}

/// The sample that is being shaded, or else the centre.
fn shading_point(items: Items<'_>) -> [Val<'_>; 2] {
    items.sample.map_or(centre(items), |sample| items.sample_position(sample))
}

/// Twice the area of a triangle, and of the two parts of it that weigh its second and third corners at some point.
#[derive(Clone, Copy)]
struct Areas<'c> {
    whole: Val<'c>,
    second: Val<'c>,
    third: Val<'c>,
}

impl<'c> Areas<'c> {
    /// The edge functions at the point where varyings with this sampling are interpolated.
    fn at(items: Items<'c>, triangle: Triangle<'c>, sampling: Sampling) -> Self {
        let [[x1, y1], [x2, y2]] = triangle.edges;
        let within = if sampling == Sampling::Sample { shading_point(items) } else { centre(items) };
        let [x, y] = items.offset_from(triangle.corner, within);
        let centre = Self { whole: triangle.area, second: x * y2 - x2 * y, third: x1 * y - x * y1 };
        if sampling != Sampling::Centroid || items.samples == Samples::One {
            return centre;
        }
        // The edge functions are linear, so each sample's follow from the centre's by a step.
        let step = |position: &[i32; 2]| {
            let [x, y] = position.map(|at| (at - CENTRE) as f32);
            Self { second: centre.second + (y2 * x - x2 * y), third: centre.third + (x1 * y - y1 * x), ..centre }
        };
        let deeper = |best: Self, other: Self| other.select(best.least().less(other.least()), best);
        let deepest = items.samples.positions().iter().map(step).reduce(deeper).expect("a pixel has a sample");
        deepest.select(centre.least().less(0.0f32), centre)
    }

    /// The least of the three parts, which is negative if the point is outside the triangle.
    fn least(self) -> Val<'c> {
        (self.whole - self.second - self.third).min(self.second).min(self.third)
    }

    /// These where `condition` holds, and `otherwise` elsewhere.
    fn select(self, condition: Val<'c>, otherwise: Self) -> Self {
        let (second, third) =
            (condition.select(self.second, otherwise.second), condition.select(self.third, otherwise.third));
        Self { second, third, ..self }
    }

    /// The weights of the second and third corners in the image.
    fn linear_weights(self) -> [Val<'c>; 2] {
        let scale = reciprocal(self.whole);
        [self.second * scale, self.third * scale]
    }

    /// The perspective-correct weights of the second and third corners, and 1/w. `is_affine` is the triangle's, if known.
    fn perspective_weights(self, triangle: Triangle<'c>, is_affine: Option<bool>) -> ([Val<'c>; 2], Val<'c>) {
        let (Self { whole, second, third }, [w0, w1, w2]) = (self, triangle.inverse_ws);
        let (weighed_second, weighed_third) = (second * w1, third * w2);
        let in_perspective = || (whole - second - third) * w0 + (weighed_second + weighed_third);
        // Without perspective the total is the same all over a primitive, so set-up has done the division.
        let total = match is_affine {
            Some(true) => whole * w0,
            Some(false) => in_perspective(),
            None => triangle.is_affine.select(whole * w0, in_perspective()),
        };
        let scale = if is_affine == Some(true) { triangle.affine_scale } else { reciprocal(total) };
        ([weighed_second * scale, weighed_third * scale], total / whole)
    }
}
