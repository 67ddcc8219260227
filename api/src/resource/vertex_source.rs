//! What owned and borrowed meshes have in common, and how either is checked against a vertex stage.

use crate::{Error, Format, Result, Scalar, Shader, Topology, did_you_mean};
use qlpipe_lang::{Code, Diagnostic};
use qlpipe_mir::{Attribute, AttributeId};
use qlpipe_raster::{self as engine, Indices, Primitives, Rate, VertexBuffer};
use std::collections::BTreeMap;

/// The values of one attribute.
#[derive(Clone, Copy)]
pub(crate) struct AttributeData<'a> {
    pub buffer: VertexBuffer<'a>,
    /// The type that a shader sees in each component.
    pub scalar: Scalar,
    /// How a value is stored, if not as 32-bit components.
    pub format: Option<Format>,
    /// How many values there are.
    pub len: usize,
}

pub(crate) trait VertexSource: Sync {
    fn topology(&self) -> Topology;
    fn attribute_names(&self) -> Vec<&str>;
    fn attribute_data(&self, name: &str) -> Option<AttributeData<'_>>;
    fn index_list(&self) -> Indices<'_>;
    fn greatest_index(&self) -> Option<u32>;
    fn primitives(&self) -> Primitives<'_>;

    /// The engine's record of the mesh, for a shader whose pipeline has these vertex formats.
    fn record(
        &self,
        shader: &Shader,
        formats: &BTreeMap<AttributeId, Format>,
        instances: u32,
    ) -> Result<engine::Mesh<'_>> {
        engine::Mesh::check_indices(self.index_list())?;
        let buffer = |(id, attribute): (AttributeId, &Attribute)| {
            let (name, error) =
                (&attribute.name, |text| shader.error(Diagnostic::error(Code::Stage, attribute.span, text)));
            let unknown =
                || format!("the mesh has no attribute `{name}`{}", did_you_mean(name, self.attribute_names()));
            let data = self.attribute_data(name).or_else(|| self.attribute_data(shader.standard_attribute(name)));
            let data = data.ok_or_else(|| error(unknown()))?;
            data.check_type(attribute, formats.get(&id).copied()).map_err(error)?;
            match self.overrun(&data, instances) {
                Some(overrun) => {
                    Err(Error::Invalid(format!("{overrun}, but the attribute `{name}` has {} values", data.len)))
                }
                None => Ok(data.buffer),
            }
        };
        let buffers = shader.mir().attributes.iter().map(buffer).collect::<Result<_>>()?;
        Ok(engine::Mesh { assembly: self.topology().into(), primitives: self.primitives(), buffers })
    }

    /// Describes the vertex or instance that would read past the end of an attribute, if any would.
    fn overrun(&self, data: &AttributeData<'_>, instances: u32) -> Option<String> {
        if data.buffer.rate == Rate::Instance {
            return (instances as usize > data.len).then(|| format!("there are {instances} instances"));
        }
        let index = self.greatest_index().filter(|&index| index as usize >= data.len)?;
        Some(match self.index_list() {
            Indices::Sequential(count) => format!("the mesh draws {count} vertices"),
            indices => format!("index {index}, at position {}, is out of range", indices.position_of(index)?),
        })
    }
}

impl AttributeData<'_> {
    /// Checks that a kernel made for `attribute`, in the format that its pipeline named if any, reads these values.
    fn check_type(&self, attribute: &Attribute, compiled: Option<Format>) -> Result<(), String> {
        let (name, own, given) = (&attribute.name, self.scalar, self.buffer.components as usize);
        let is_plain = |format: Format| {
            (format.scalar(), format.channels(), format.bytes()) == (own, given, given * size_of::<u32>())
        };
        match (compiled, self.format) {
            (Some(compiled), format) if format.map_or(is_plain(compiled), |format| format == compiled) => Ok(()),
            (Some(compiled), _) => {
                Err(format!("the pipeline takes `{name}` in the format {compiled:?}, but the mesh has another"))
            }
            (None, Some(format)) if !is_plain(format) => {
                Err(format!("the mesh has `{name}` in the format {format:?}: name it in `PipelineBuilder::attribute`"))
            }
            (None, _) => {
                let (declared, wanted) = (attribute.scalar, usize::from(attribute.components));
                let has_enough = given == wanted || (wanted..=4).contains(&given) || (given, wanted) == (3, 4);
                match own == declared && has_enough {
                    true => Ok(()),
                    false => Err(format!(
                        "the shader takes {wanted} {declared} for `{name}`, but the mesh has {given} {own}"
                    )),
                }
            }
        }
    }
}
