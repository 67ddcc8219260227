//! The methods of textures, as calls of MIR's texture routines.

use qlpipe_mir::source::Span;
use qlpipe_mir::{Axis, Expression, Routine, Scalar, TextureOp, TextureType};

use crate::builtin::Builtin;
use crate::lower::builder::constant;
use crate::lower::function::{Flow, Lowerer};
use crate::lower::storage::Datum;
use crate::typeck::Input;
use qlpipe_mir::build::Term;

/// `terms`, followed by zeros up to `count`.
fn padded<'a>(terms: &[Term<'a>], count: usize, zero: Term<'a>) -> Vec<Term<'a>> {
    terms.iter().copied().chain(std::iter::repeat(zero)).take(count).collect()
}

impl<'a> Lowerer<'a, '_> {
    /// `arguments` are the values of `inputs` in the order of the method's parameters, so they start with the texture.
    pub(super) fn texture_method(
        &mut self,
        method: Builtin,
        TextureType { dimension, scalar }: TextureType,
        (inputs, arguments): (&[Input], &[Datum]),
        span: Span,
    ) -> Flow {
        let code = self.code;
        let mut positions: Vec<_> = inputs.iter().map(|input| input.position as usize).collect();
        positions.sort_unstable();
        let given = |name: &str| {
            let found = positions.iter().position(|&position| method.parameters()[position] == name);
            found.map_or(Vec::new(), |at| code.terms(&arguments[at]))
        };
        let [float_zero, integer_zero] = [constant(0.0_f32), constant(0)].map(|zero| code.term(zero));
        let floats = |name, count| padded(&given(name), count, float_zero);
        let integers = |name, count| padded(&given(name), count, integer_zero);
        // The layer follows the coordinates that the dimension has, and goes after all three.
        let spread = |name, zero| {
            let all = padded(&given(name), 4, zero);
            let (coordinates, layer) = all.split_at(dimension.coordinates());
            [padded(coordinates, 3, zero), vec![layer[0]]].concat()
        };
        let (point, offset) = (spread("uv", float_zero), integers("offset", 3));
        let derivatives = |axis| {
            let of = |coordinate: &Term<'a>| coordinate.apply(|it| Expression::Derivative(axis, it));
            padded(&point[..dimension.coordinates()].iter().map(of).collect::<Vec<_>>(), 3, float_zero)
        };
        let (op, operands) = match method {
            Builtin::Sample => {
                let [along_x, along_y] = [Axis::X, Axis::Y].map(derivatives);
                (TextureOp::SampleGrad, vec![point, along_x, along_y, floats("bias", 1), offset])
            }
            Builtin::SampleGrad => {
                (TextureOp::SampleGrad, vec![point, floats("ddx", 3), floats("ddy", 3), vec![float_zero], offset])
            }
            Builtin::SampleLevel => (TextureOp::SampleLevel, vec![point, floats("level", 1), offset]),
            Builtin::SampleCompare => {
                (TextureOp::SampleCompare, vec![point, floats("reference", 1), floats("level", 1), offset])
            }
            Builtin::Gather => (TextureOp::Gather, vec![point, integers("channel", 1), offset]),
            Builtin::GatherCompare => (TextureOp::GatherCompare, vec![point, floats("reference", 1), offset]),
            Builtin::Fetch | Builtin::FetchSample => {
                (TextureOp::Fetch, vec![spread("texel", integer_zero), integers("level", 1), integers("sample", 1)])
            }
            Builtin::Size | Builtin::Levels | Builtin::Samples => (TextureOp::Size, vec![integers("level", 1)]),
            _ => unreachable!("`{}` is no method of a texture", method.name()),
        };
        let results = self.call_library(Routine::Texture(op), &[given("self"), operands.concat()].concat(), span)?;
        Ok(Datum::of_terms(match method {
            Builtin::Size => {
                [&results[..dimension.axes()], &results[3..][..usize::from(dimension.is_array())]].concat()
            }
            Builtin::Levels => vec![results[4]],
            Builtin::Samples => vec![results[5]],
            _ if scalar == Scalar::F32 => results,
            _ => results.into_iter().map(|bits| bits.bitcast(scalar)).collect(),
        }))
    }
}
