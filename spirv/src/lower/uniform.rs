//! Uniforms that the host sets by name: each member of a block, or else the whole variable.

use qlpipe_mir::build::words;
use qlpipe_mir::{Memory, Stages, Uniform};
use spirv::StorageClass;

use super::Lowerer;
use super::binding::check_same_type;
use super::pointer::{Cell, Place};
use super::types::{Kind, Type};
use super::variable::{Variable, word_cells};
use crate::error::{Result, check_types};
use crate::module::{InstructionId, Target};

impl<'a> Lowerer<'a> {
    pub(super) fn named_uniforms(&mut self, variable: &Variable) -> Result<Place<'a>> {
        let (whole, mut ty, mut cells) = (self.variable_name(variable), &variable.ty, Vec::new());
        ty.check_data()?;
        self.spend(ty.work())?;
        // A translator from WGSL wraps a uniform in a block with one member that has no name.
        if let Kind::Struct { id, members } = &ty.kind
            && let ([only], None) = (&members[..], self.module.name(Target(*id, Some(0))))
        {
            ty = &only.ty;
        }
        match &ty.kind {
            Kind::Struct { id, members } if variable.class != StorageClass::UniformConstant => {
                for (index, member) in (0..).zip(members) {
                    let own = self.module.name(Target(*id, Some(index)));
                    let name = match own.filter(|&own| !self.state.uniform_names.contains(own)) {
                        Some(own) => own.to_owned(),
                        None => format!("{whole}_{}", own.map_or(index.to_string(), str::to_owned)),
                    };
                    cells.extend(self.uniform(name, &member.ty, &[], variable.declaration)?);
                }
            }
            _ => {
                let default = self.default_words(variable)?;
                cells = self.uniform(whole, ty, &default, variable.declaration)?;
            }
        }
        Ok(self.leaves(variable.id, cells.into()))
    }

    fn uniform(&mut self, name: String, ty: &Type, default: &[u32], declaration: InstructionId) -> Result<Vec<Cell>> {
        let (described, span, stages, shader) = (
            ty.describe(self.module),
            self.span_of(declaration),
            Stages::from(self.kind()),
            &mut self.shared.result.shader,
        );
        self.state.uniform_names.insert(name.clone());
        let position = *self.shared.bindings.uniforms.entry(name.clone()).or_insert_with(|| {
            let offset = shader.uniform_defaults.len() as u32;
            shader.uniform_defaults.resize((offset + described.words()) as usize, 0);
            shader.uniforms.push(Uniform {
                name: name.clone(),
                ty: described.clone(),
                offset,
                has_default: false,
                stages,
                span,
            });
            shader.uniforms.len() - 1
        });
        shader.uniforms[position].has_default |= !default.is_empty();
        shader.uniforms[position].stages |= stages;
        let Uniform { ty: first, offset, .. } = &shader.uniforms[position];
        check_same_type(&name, first, &described)?;
        shader.uniform_defaults[*offset as usize..][..default.len()].copy_from_slice(default);
        Ok(word_cells(ty, Memory::Uniforms, *offset))
    }

    /// The words of a uniform's default.
    fn default_words(&mut self, variable: &Variable) -> Result<Vec<u32>> {
        let Some(initializer) = variable.initializer else { return Ok(Vec::new()) };
        let literals = self.literals(initializer)?;
        check_types(literals.iter().map(|it| it.ty()).eq(variable.ty.scalar_types()))?;
        Ok(words(&variable.ty.in_leaf_order(&literals)).collect())
    }
}
