//! The `InterpolateAt` instructions, which evaluate a varying somewhere other than where it is declared to be.

use qlpipe_mir::build::Term;
use qlpipe_mir::{Axis, FragmentInput, Interpolation, Sampling, Scalar};
use spirv::{GlslStd450Op as Glsl, StorageClass};

use super::Lowerer;
use super::pointer::{Leaves, Place, Pointer};
use super::port::{Port, ports};
use super::value::{Class, pick};
use crate::error::{Result, check_types, type_mismatch};
use crate::module::Operands;

impl<'a> Lowerer<'a> {
    pub(super) fn interpolate(&mut self, op: Glsl, operands: Operands<'_>) -> Result<Vec<Term<'a>>> {
        let pointer = self.pointer(operands.word(0)?)?;
        let Place::Leaves(part) = &pointer.place else { return Err(type_mismatch()) };
        let variable = self.state.globals.get(&part.variable).filter(|it| it.class == StorageClass::Input);
        let variable = variable.cloned().ok_or_else(type_mismatch)?;
        check_types(pointer.ty.component()?.is_float())?;
        let sampling = if op == Glsl::InterpolateAtCentroid { Sampling::Centroid } else { Sampling::Center };
        let (code, mut scalars) = (self.code, Err(type_mismatch()));
        code.in_prologue(|| scalars = self.input_scalars(&variable, Some(sampling)));
        let mut scalars = scalars?;
        // Interpolate the whole variable before indexing it, since neighbouring lanes may use other indices.
        if let Some(offset) = self.interpolation_offset(op, operands)? {
            for (scalar, port) in scalars.iter_mut().zip(ports(self.module, &variable)?) {
                if let Port::User(_, interpolation, _) = port {
                    *scalar = self.at_offset(*scalar, interpolation, offset)?;
                }
            }
        }
        let Place::Leaves(Leaves { cells, .. }) = self.stored_input(&variable, &scalars)?.place else {
            unreachable!("an input is stored as leaves")
        };
        self.load(&Pointer { place: Place::Leaves(Leaves { cells, ..part.clone() }), ..pointer.clone() })
    }

    /// How many pixels from the centre an `InterpolateAt` instruction asks for, if it asks for a distance.
    fn interpolation_offset(&mut self, op: Glsl, operands: Operands<'_>) -> Result<Option<[Term<'a>; 2]>> {
        Ok(Some(match op {
            Glsl::InterpolateAtOffset => {
                self.exactly(operands.word(1)?, Class::Float)?.map(|it| it.convert(Scalar::F32))
            }
            Glsl::InterpolateAtSample if !self.options.sample_positions.is_empty() => {
                let sample = self.index(operands.word(1)?)?;
                let offsets =
                    |axis: usize| self.options.sample_positions.iter().map(move |position| position[axis] - 0.5);
                [0, 1].map(|axis| pick(sample, &offsets(axis).map(|it| self.constant(it)).collect::<Vec<_>>()))
            }
            _ => return Ok(None),
        }))
    }

    /// A varying at an offset from the pixel's centre, given its value at the centre.
    fn at_offset(&mut self, value: Term<'a>, interpolation: Interpolation, offset: [Term<'a>; 2]) -> Result<Term<'a>> {
        // A varying divided by w is linear in the image, as is 1 / w.
        let weight = match interpolation {
            Interpolation::Flat => return Ok(value),
            Interpolation::Linear => None,
            Interpolation::Perspective => {
                let mut position = |axis| self.fragment_input(FragmentInput::Position(axis), Scalar::F32);
                Some([position(0)?, position(1)?, position(3)?])
            }
        };
        let plane = |it: Term<'a>| [it, it.derivative(Axis::X), it.derivative(Axis::Y)];
        let at = |[it, along_x, along_y]: [Term<'a>; 3], [x, y]: [Term<'a>; 2]| it + along_x * x + along_y * y;
        let (mut numerator, mut denominator) = ([value; 3], None);
        // The derivatives are taken where the whole quad runs.
        self.code.in_prologue(|| {
            // The position is a sample's if the shader runs for each.
            let to_centre = |position: Term<'a>| position.number(0.5) - position.fract();
            let inverse_w = weight.map(|[x, y, inverse_w]| at(plane(inverse_w), [x, y].map(to_centre)));
            let value = value.convert(Scalar::F32);
            (numerator, denominator) = (plane(inverse_w.map_or(value, |it| value * it)), inverse_w.map(plane));
        });
        let moved = at(numerator, offset);
        Ok(denominator.map_or(moved, |plane| moved / at(plane, offset)).convert(value.scalar()))
    }
}
