//! The methods of textures, as calls of MIR's texture routines.

use qlpipe_mir::build::constant;
use qlpipe_mir::build::texture::{self, padded};
use qlpipe_mir::source::Span;
use qlpipe_mir::{Address, FaultKind, Operand, Routine, Scalar, Statement, Storage, TextureOp, TextureType};

use crate::builtin::Builtin;
use crate::lower::function::{Flow, Lowerer};
use crate::lower::memory::atomic_operation;
use crate::lower::storage::Datum;
use crate::typeck::Input;

impl<'a> Lowerer<'a, '_> {
    /// `arguments` are the values of `inputs` in the order of the method's parameters, so they start with the texture.
    pub(super) fn texture_method(
        &mut self,
        method: Builtin,
        TextureType { dimension, scalar, .. }: TextureType,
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
        let (point, offset) = (texture::point(dimension, &given("uv"), float_zero), integers("offset", 3));
        let texel = texture::point(dimension, &given("texel"), integer_zero);
        let (op, operands) = match method {
            Builtin::Sample => {
                let gradients = texture::derivatives(dimension, &point);
                (TextureOp::SampleGrad, vec![point, gradients, floats("bias", 1), offset])
            }
            Builtin::SampleGrad => {
                (TextureOp::SampleGrad, vec![point, floats("ddx", 3), floats("ddy", 3), vec![float_zero], offset])
            }
            Builtin::SampleLevel => (TextureOp::SampleLevel, vec![point, floats("level", 1), offset]),
            Builtin::SampleCompare => {
                (TextureOp::SampleCompare, vec![point, floats("reference", 1), floats("level", 1), offset])
            }
            Builtin::SampleCompareGrad => {
                let gradients = [floats("ddx", 3), floats("ddy", 3), vec![float_zero]].concat();
                (TextureOp::SampleCompareGrad, vec![point, floats("reference", 1), gradients, offset])
            }
            Builtin::Lod => {
                let gradients = texture::derivatives(dimension, &point);
                (TextureOp::QueryLod, vec![point, gradients])
            }
            Builtin::Gather => (TextureOp::Gather, vec![point, integers("channel", 1), offset]),
            Builtin::GatherCompare => (TextureOp::GatherCompare, vec![point, floats("reference", 1), offset]),
            Builtin::Fetch | Builtin::FetchSample => {
                (TextureOp::Fetch, vec![texel, integers("level", 1), integers("sample", 1)])
            }
            Builtin::Size | Builtin::Levels | Builtin::Samples => (TextureOp::Size, vec![integers("level", 1)]),
            Builtin::Load => (TextureOp::Load, vec![texel, vec![integer_zero]]),
            Builtin::Store => {
                let color = given("color").into_iter().map(|channel| channel.bitcast(Scalar::F32)).collect();
                (TextureOp::Store, vec![texel, vec![integer_zero], color])
            }
            _ => (TextureOp::Address, vec![texel, vec![integer_zero]]),
        };
        let results = self.call_library(Routine::Texture(op), &[given("self"), operands.concat()].concat(), span)?;
        if let Some(function) = method.atomic_function() {
            self.check(results[2], FaultKind::NotAtomicFormat, span);
            let values = padded(&[given("expected"), given("value")].concat(), 2, integer_zero);
            let (op, value) =
                atomic_operation(function, scalar, [results[1], values[0], values[1]].map(|it| it.operand));
            let address = Address { storage: Storage::Buffer(results[0].operand), offset: results[1].operand };
            let result = code.value(scalar);
            code.push(Statement::Atomic { result, op, address, value });
            return Ok(Operand::Value(result).into());
        }
        Ok(Datum::of_terms(match method {
            Builtin::Store => return Ok(Datum::VOID),
            Builtin::Size => texture::size(dimension, &results),
            Builtin::Levels => vec![results[4]],
            Builtin::Samples => vec![results[5]],
            _ if scalar == Scalar::F32 || method == Builtin::Lod => results,
            _ => results.into_iter().map(|bits| bits.bitcast(scalar)).collect(),
        }))
    }

    /// The standard library's loads and stores, which take a buffer's index and a byte offset.
    pub(super) fn buffer_access(&self, builtin: Builtin, arguments: &[Datum]) -> Datum {
        let operand = |position: usize| self.code.only(&arguments[position]).operand;
        let address = Address { storage: Storage::Buffer(operand(0)), offset: operand(1) };
        let loaded = self.code.value(match builtin {
            Builtin::LoadU8 => Scalar::U8,
            Builtin::LoadU16 => Scalar::U16,
            Builtin::LoadU32 => Scalar::U32,
            _ => {
                self.code.push(Statement::Write(address, operand(2)));
                return Datum::VOID;
            }
        });
        self.code.push(Statement::Load(loaded, address));
        Operand::Value(loaded).into()
    }
}
