//! The methods of textures, as calls of MIR's texture routines.

use qlpipe_mir::source::Span;
use qlpipe_mir::{Axis, Dimension, Expression, Routine, TextureOp};

use crate::builtin::Builtin;
use crate::lower::builder::constant;
use crate::lower::function::{Flow, Lowerer};
use crate::lower::storage::Datum;
use crate::typeck::Ty;

impl Lowerer<'_, '_> {
    /// `arguments` starts with the texture, whose type is `ty`.
    pub(super) fn texture_method(&mut self, method: Builtin, ty: &Ty, arguments: &[Datum], span: Span) -> Flow {
        let code = self.code;
        let mut scalars: Vec<_> = arguments.iter().flat_map(|argument| code.terms(argument)).collect();
        // The one argument that can be absent is a level, which comes last.
        if arguments.len() < method.parameters().len() {
            scalars.push(code.term(constant(0)));
        }
        let op = match method {
            Builtin::Sample => {
                let coordinates = scalars[1..].to_vec();
                for axis in [Axis::X, Axis::Y] {
                    scalars.extend(coordinates.iter().map(|it| it.apply(|it| Expression::Derivative(axis, it))));
                }
                TextureOp::SampleGrad
            }
            Builtin::SampleGrad => TextureOp::SampleGrad,
            Builtin::SampleLevel => TextureOp::SampleLevel,
            Builtin::SampleCompare => TextureOp::SampleCompare,
            Builtin::Fetch => TextureOp::Fetch,
            Builtin::Size => TextureOp::Size,
            _ => unreachable!("`{}` is no method of a texture", method.name()),
        };
        let dimension = if *ty == Ty::TextureCube { Dimension::Cube } else { Dimension::D2 };
        Ok(Datum::of_terms(self.call_library(Routine::Texture(op, dimension), &scalars, span)?))
    }
}
