//! The module's types, constants and global variables, with specialisation applied.

use std::rc::Rc;

use qlpipe_mir::build::Term;
use qlpipe_mir::{Dimension, Literal, Scalar};
use spirv::{BuiltIn, Decoration, Dim, Op};

use super::Lowerer;
use super::types::{ImageType, Kind, Member, Type};
use super::value::{Value, integer_type};
use crate::Bindings;
use crate::error::{Result, check_types, invalid, type_mismatch, unsupported};
use crate::module::{Id, Operands, literal_bits};

impl<'a> Lowerer<'a> {
    pub(super) fn declare_all(&mut self) -> Result {
        for &instruction in &self.module.declarations {
            let (op, operands) = self.visit(instruction)?;
            if let Some(kind) = self.type_kind(op, operands)? {
                self.state.types.insert(operands.word(0)?, Type::new(kind)?);
            } else if op == Op::Variable {
                let variable = self.variable(operands)?;
                let (id, is_listed) =
                    (variable.id, self.options.bindings == Bindings::ByName && variable.is_uniform(self.module));
                self.state.globals.insert(id, variable);
                // A host can set a uniform whether or not the code uses it.
                if is_listed {
                    self.value(id)?;
                }
            } else {
                self.declare_constant(op, operands)?;
            }
        }
        Ok(())
    }

    fn type_kind(&mut self, op: Op, operands: Operands<'_>) -> Result<Option<Kind>> {
        let word = |position| operands.word(position);
        Ok(Some(match op {
            Op::TypeVoid => Kind::Void,
            Op::TypeBool => Kind::Scalar(Scalar::Bool),
            Op::TypeInt => {
                Kind::Scalar(integer_type(word(1)?, word(2)? != 0).ok_or_else(|| unsupported("this width"))?)
            }
            Op::TypeFloat => Kind::Scalar(match *operands.0 {
                [_, 16] => Scalar::F16,
                [_, 32] => Scalar::F32,
                [_, 64] => Scalar::F64,
                _ => return Err(unsupported("this width or encoding")),
            }),
            Op::TypeVector | Op::TypeMatrix => {
                let (part, count) = (self.ty(word(1)?)?, word(2)?);
                match (op, &part.kind, count) {
                    (Op::TypeVector, Kind::Scalar(_), 2..=4) => Kind::Vector(part, count),
                    (Op::TypeMatrix, Kind::Vector(..), 2..=4) if part.component()?.is_float() => {
                        Kind::Matrix(part, count)
                    }
                    _ => return Err(type_mismatch()),
                }
            }
            Op::TypeArray => match self.known_index(word(2)?)? {
                0 => return Err(invalid("an array has no elements")),
                len => Kind::Array { id: word(0)?, element: self.ty(word(1)?)?, len: Some(len) },
            },
            Op::TypeRuntimeArray => Kind::Array { id: word(0)?, element: self.ty(word(1)?)?, len: None },
            Op::TypeStruct => {
                let member = |&id| Ok(Member { ty: self.ty(id)?, scalar: 0, leaf: 0, byte: 0 });
                Kind::Struct { id: word(0)?, members: operands.skip(1).0.iter().map(member).collect::<Result<_>>()? }
            }
            Op::TypePointer => Kind::Pointer(self.ty(word(2)?)?),
            Op::TypeFunction => Kind::Function,
            Op::TypeSampler => Kind::Sampler,
            Op::TypeImage => Kind::Image { image: self.image_type(operands)?, has_sampler: false },
            Op::TypeSampledImage => match self.ty(word(1)?)?.kind {
                Kind::Image { image, .. } => Kind::Image { image, has_sampler: true },
                _ => return Err(type_mismatch()),
            },
            _ => return Ok(None),
        }))
    }

    fn image_type(&self, operands: Operands<'_>) -> Result<ImageType> {
        let [_, channel, _, _, is_array, is_multisampled, sampled] = operands.first()?;
        let (scalar, dim) = (self.ty(channel)?.component()?, operands.enumerant(2, Dim::from_u32)?);
        check_types(scalar.bits() == 32)?;
        let dimension = match (dim, is_array != 0, is_multisampled != 0) {
            (Dim::DimBuffer, false, false) => Dimension::Buffer,
            (Dim::Dim1D, false, false) => Dimension::D1,
            (Dim::Dim1D, true, false) => Dimension::D1Array,
            (Dim::Dim2D | Dim::DimSubpassData, false, false) => Dimension::D2,
            (Dim::Dim2D, true, false) => Dimension::D2Array,
            (Dim::Dim2D | Dim::DimSubpassData, false, true) => Dimension::D2Multisampled,
            (Dim::Dim2D, true, true) => Dimension::D2MultisampledArray,
            (Dim::Dim3D, false, false) => Dimension::D3,
            (Dim::DimCube, false, false) => Dimension::Cube,
            (Dim::DimCube, true, false) => Dimension::CubeArray,
            _ => return Err(unsupported(format!("this kind of {dim:?} image"))),
        };
        let is_input_attachment = dim == Dim::DimSubpassData;
        // MIR reads both kinds of texel buffer as storage.
        let is_storage = (sampled == 2 && !is_input_attachment) || dim == Dim::DimBuffer;
        Ok(ImageType { dimension, scalar, is_storage, is_input_attachment })
    }

    fn declare_constant(&mut self, op: Op, operands: Operands<'_>) -> Result {
        let (ty, id) = self.result_of(operands)?;
        let rest = operands.skip(2);
        let scalars = match op {
            Op::ConstantFalse | Op::SpecConstantFalse => vec![self.specialize(op, id, &ty, 0)?],
            Op::ConstantTrue | Op::SpecConstantTrue => vec![self.specialize(op, id, &ty, 1)?],
            Op::Constant | Op::SpecConstant => vec![self.specialize(op, id, &ty, literal_bits(rest.0))?],
            Op::ConstantComposite | Op::SpecConstantComposite => {
                self.pure_instruction(Op::CompositeConstruct, &ty, rest)?
            }
            // Such a pointer or image is an error only where it is used.
            Op::Undef | Op::ConstantNull if ty.scalars == u32::MAX => return Ok(()),
            Op::Undef | Op::ConstantNull => self.zeros(&ty)?,
            Op::SpecConstantOp => self.pure_instruction(rest.enumerant(0, Op::from_u32)?, &ty, rest.skip(1))?,
            _ => return Err(unsupported("this declaration")),
        };
        if self.module.decoration(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32) {
            self.state.workgroup_size = Some(id);
        }
        let data = self.typed_data(&ty, &scalars)?;
        self.state.constants.insert(id, data.clone());
        self.state.values.insert(id, Value::Data(data));
        Ok(())
    }

    fn specialize(&self, op: Op, id: Id, ty: &Rc<Type>, default: u64) -> Result<Term<'a>> {
        let is_special = matches!(op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse);
        let number = self.module.decoration(id, Decoration::SpecId).filter(|_| is_special);
        let bits = self.stage.specialization.iter().find(|(own, _)| Some(*own) == number).map_or(default, |it| it.1);
        Ok(match ty.component()? {
            Scalar::Bool => self.constant(bits != 0),
            scalar => self.constant(Literal::from_bits(scalar, bits)),
        })
    }
}
