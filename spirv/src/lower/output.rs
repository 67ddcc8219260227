//! A stage's outputs: what its output variables hold when it ends.

use std::collections::BTreeMap;

use qlpipe_mir::build::Term;
use qlpipe_mir::{FragmentOutput, Output, Scalar, Shader, StageKind, VertexOutput};
use spirv::{BuiltIn, Decoration, StorageClass};

use super::Lowerer;
use super::input::clip_distance;
use super::pointer::Place;
use super::port::{Port, interface_type, ports};
use super::variable::Variable;
use crate::OutputSlot;
use crate::error::{Error, Result, check_types, unsupported};

/// One scalar of an output variable.
struct OutputScalar<'a> {
    variable: Variable,
    port: Port,
    value: Term<'a>,
    is_written: bool,
}

fn unsupported_output(built_in: BuiltIn, position: u8) -> Error {
    unsupported(format!("writing scalar {position} of the built-in {built_in:?} in this stage"))
}

impl<'a> Lowerer<'a> {
    fn output_scalars(&mut self) -> Result<Vec<OutputScalar<'a>>> {
        let mut all = Vec::new();
        for id in &self.stage.entry_point.interface {
            let Some(variable) = self.state.globals.get(id).filter(|it| it.class == StorageClass::Output).cloned()
            else {
                continue;
            };
            self.current = variable.declaration;
            let (ports, pointer) = (ports(self.module, &variable)?, self.pointer(*id)?);
            let values = self.load(&pointer)?;
            let values = self.typed_data(&variable.ty, &values)?.scalars;
            let mut is_written = vec![false; ports.len()];
            if let Place::Leaves(leaves) = &pointer.place {
                for (cell, (_, positions)) in leaves.cells.iter().zip(variable.ty.leaf_positions()) {
                    positions.into_iter().for_each(|at| is_written[at as usize] = self.state.written.contains(cell));
                }
            }
            for ((port, value), is_written) in ports.into_iter().zip(values.iter()).zip(is_written) {
                let mut push =
                    |port, value| all.push(OutputScalar { variable: variable.clone(), port, value, is_written });
                match port {
                    Port::User(at, how, sampling)
                        if value.scalar().bits() == 64 && self.kind() == StageKind::Vertex =>
                    {
                        for (word, value) in (0..).zip(value.to_words()) {
                            push(Port::User(at.after(word), how, sampling), value);
                        }
                    }
                    _ => push(port, value.convert(interface_type(value.scalar())?)),
                }
            }
        }
        Ok(all)
    }

    pub(super) fn vertex_outputs(&mut self) -> Result<Vec<(VertexOutput, Term<'a>)>> {
        let mut outputs: Vec<_> = (0..4).map(|axis| (VertexOutput::Position(axis), self.zero(Scalar::F32))).collect();
        let mut by_location = BTreeMap::new();
        for OutputScalar { variable, port, value, .. } in self.output_scalars()?.into_iter().filter(|it| it.is_written)
        {
            self.current = variable.declaration;
            let output = match port {
                Port::User(at, ..) => {
                    by_location.insert(at, value);
                    continue;
                }
                Port::BuiltIn(BuiltIn::Position, axis @ 0..4) => VertexOutput::Position(axis),
                Port::BuiltIn(BuiltIn::PointSize, 0) => VertexOutput::PointSize,
                Port::BuiltIn(BuiltIn::ClipDistance, position @ 0..Shader::MAX_CLIP_DISTANCES) => {
                    by_location.insert(clip_distance(position), value);
                    VertexOutput::ClipDistance(position)
                }
                Port::BuiltIn(built_in, position) => return Err(unsupported_output(built_in, position)),
            };
            check_types(value.scalar() == Scalar::F32)?;
            set(&mut outputs, output, value);
        }
        for ((id, varying), at) in self.shared.result.shader.varyings.iter().zip(&self.shared.varyings) {
            let value = by_location.get(at).map_or(self.zero(varying.scalar), |&value| match value.scalar() {
                Scalar::F32 if varying.scalar != Scalar::F32 => value.canonical_bits(varying.scalar),
                _ => value.bitcast(varying.scalar),
            });
            outputs.push((VertexOutput::Varying(id), value));
        }
        Ok(outputs)
    }

    pub(super) fn fragment_outputs(&mut self) -> Result<Vec<(FragmentOutput, Term<'a>)>> {
        let (mut outputs, mut colors) = (Vec::new(), BTreeMap::<_, (_, Vec<_>)>::new());
        for OutputScalar { variable, port, value, is_written } in self.output_scalars()? {
            self.current = variable.declaration;
            // Even an initialiser of zero gives a depth or a mask its value.
            let has_value = is_written || variable.initializer.is_some();
            match port {
                Port::User(at, ..) => {
                    let index = self.module.decoration(variable.id, Decoration::Index).unwrap_or(0);
                    let (_, channels) =
                        colors.entry(OutputSlot { index, location: at.location }).or_insert((variable, Vec::new()));
                    check_types(channels.first().is_none_or(|first: &Term<'_>| first.scalar() == value.scalar()))?;
                    channels.resize(channels.len().max(at.component as usize + 1), self.zero(value.scalar()));
                    channels[at.component as usize] = value;
                }
                Port::BuiltIn(BuiltIn::FragDepth, _) if self.has_early_tests() => {}
                Port::BuiltIn(BuiltIn::FragDepth, 0) if has_value => {
                    check_types(value.scalar() == Scalar::F32)?;
                    self.trace_output(None, &[value]);
                    self.check_output(variable.id, "the depth", &[value]);
                    set(&mut outputs, FragmentOutput::Depth, value);
                }
                Port::BuiltIn(BuiltIn::SampleMask, 0) if has_value => {
                    set(&mut outputs, FragmentOutput::SampleMask, value.convert(Scalar::U32));
                }
                Port::BuiltIn(built_in, position) if is_written && built_in != BuiltIn::SampleMask => {
                    return Err(unsupported_output(built_in, position));
                }
                Port::BuiltIn(..) => {}
            }
        }
        for (slot, (variable, channels)) in colors {
            self.current = variable.declaration;
            let name = match (self.module.name(variable.id), variable.ty.component()) {
                (Some(name), Ok(_)) => name.to_owned(),
                (name, _) => format!("{}{}", name.unwrap_or("color"), slot.location),
            };
            self.trace_output(Some(&name), &channels);
            self.check_output(variable.id, &format!("the output `{name}`"), &channels);
            let (scalar, blend_check) = (channels[0].scalar(), self.blend_check(variable.id, &name));
            let output = Output { name, scalar, components: channels.len() as u8, blend_check, span: self.span() };
            let id = self.shared.result.shader.outputs.push(output);
            self.shared.result.slots.outputs.push(slot);
            outputs.extend((0..).zip(channels).map(|(channel, value)| (FragmentOutput::Color(id, channel), value)));
            if outputs.len() > Shader::MAX_STAGE_SCALARS {
                return Err(crate::error::too_large(format!(
                    "a stage returns more than {} scalars",
                    Shader::MAX_STAGE_SCALARS
                )));
            }
        }
        Ok(outputs)
    }
}

fn set<'a, T: PartialEq>(outputs: &mut Vec<(T, Term<'a>)>, output: T, value: Term<'a>) {
    match outputs.iter_mut().find(|(own, _)| *own == output) {
        Some((_, old)) => *old = value,
        None => outputs.push((output, value)),
    }
}
