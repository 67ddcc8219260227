//! What the host binds: buffers and images, by name or by slot, and push constants.

use foldhash::HashMap;
use qlpipe_mir::arena::Handle;
use qlpipe_mir::build::Term;
use qlpipe_mir::diagnostic::Code;
use qlpipe_mir::{self as mir, Buffer, Dimension, Expression, Memory, Resource, Scalar, Stages, Storage, TextureType};
use spirv::{Decoration, StorageClass};

use super::Lowerer;
use super::pointer::{ByteMemory, Place, Pointer, Selection};
use super::types::{Kind, Type};
use super::value::{Image, known_u32};
use super::variable::Variable;
use crate::error::{Error, Result, check_types, invalid, too_large, type_mismatch};
use crate::module::Id;
use crate::{Bindings, Descriptor, DrawParameter, PUSH_CONSTANT_WORDS, ResourceSlot};

/// The most descriptors, or pairs of image and sampler, that a variable index chooses from.
const MAX_CHOICES: u64 = 1024;

/// What makes two resources or buffers the same one.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Name(String),
    Resource(ResourceSlot, mir::Type),
    Buffer(Descriptor),
}

/// What the stages have bound so far.
#[derive(Default)]
pub(super) struct Declared {
    /// The position in the shader's list of each uniform, resource and buffer.
    pub uniforms: HashMap<String, usize>,
    resources: HashMap<Key, usize>,
    buffers: HashMap<Key, usize>,
}

pub(super) fn check_same_type(name: &str, first: &mir::Type, second: &mir::Type) -> Result {
    let message = format!("`{}` is declared both as {first} and as {second}", name.escape_debug());
    if first == second { Ok(()) } else { Err(Error { code: Code::Duplicate, message }) }
}

impl<'a> Lowerer<'a> {
    pub(super) fn bound_variable(&mut self, variable: &Variable) -> Result<Pointer<'a>> {
        let (is_uniform, ty) = (variable.is_uniform(self.module), &variable.ty);
        let first = Selection { variable: variable.id, index: self.zero(Scalar::U32), count: 1 };
        let place = match (variable.class, &ty.kind) {
            _ if is_uniform && self.options.bindings == Bindings::ByName => self.named_uniforms(variable)?,
            (StorageClass::UniformConstant, _) if is_uniform => return Err(invalid("a uniform is in no block")),
            (StorageClass::PushConstant, _) => {
                self.bytes(ByteMemory::Words(Memory::Uniforms, self.constant(PUSH_CONSTANT_WORDS)), 0)
            }
            (_, Kind::Struct { .. }) => self.buffer_place(first)?,
            _ => Place::Descriptor(first),
        };
        Ok(self.pointer_to(ty, place))
    }

    pub(super) fn draw_parameter(&self, parameter: DrawParameter) -> Term<'a> {
        match self.options.bindings {
            Bindings::ByName => self.zero(Scalar::U32),
            Bindings::BySlot => self.constant(parameter.word()).apply(|word| Expression::Read(Memory::Uniforms, word)),
        }
    }

    /// A variable's name, or else its block's, or else one made from its slot.
    pub(super) fn variable_name(&self, variable: &Variable) -> String {
        let block =
            if let Kind::Struct { id, .. } = variable.ty.innermost().kind { self.module.name(id) } else { None };
        self.module.name(variable.id).or(block).map_or_else(
            || {
                let Descriptor { set, binding, .. } = self.descriptor(variable.id, 0);
                if variable.class == StorageClass::PushConstant {
                    "push_constants".into()
                } else {
                    format!("set{set}_binding{binding}")
                }
            },
            str::to_owned,
        )
    }

    fn descriptor(&self, variable: Id, element: u32) -> Descriptor {
        let number = |decoration| self.module.decoration(variable, decoration).unwrap_or(0);
        Descriptor { set: number(Decoration::DescriptorSet), binding: number(Decoration::Binding), element }
    }

    /// The `U32` that `index_of` gives for the selected element. It is called only for the elements that can be
    /// selected.
    fn choose(
        &mut self,
        selection: Selection<'a>,
        index_of: &mut dyn FnMut(&mut Self, u32) -> Result<Term<'a>>,
    ) -> Result<Term<'a>> {
        if let Some(element) = known_u32(selection.index) {
            return index_of(self, if element < selection.count { element } else { 0 });
        }
        if u64::from(selection.count) > MAX_CHOICES {
            return Err(too_large(format!("a variable indexes an array of more than {MAX_CHOICES} descriptors")));
        }
        (1..selection.count).try_fold(index_of(self, 0)?, |rest, element| {
            self.spend(16)?;
            Ok(selection.index.equals(self.constant(element)).select(index_of(self, element)?, rest))
        })
    }

    /// The variable of a selection, and the name of one of its elements.
    fn element(&self, selection: Selection<'a>, element: u32) -> Result<(Variable, String)> {
        let variable = self.state.globals.get(&selection.variable).ok_or_else(type_mismatch)?.clone();
        let name = self.variable_name(&variable);
        let is_array = matches!(variable.ty.kind, Kind::Array { .. });
        Ok((variable, if is_array { format!("{name}_{element}") } else { name }))
    }

    /// The start of a uniform or storage buffer.
    pub(super) fn buffer_place(&mut self, selection: Selection<'a>) -> Result<Place<'a>> {
        let (variable, _) = self.element(selection, 0)?;
        let memory = if variable.is_storage_buffer(self.module) {
            let index = self.choose(selection, &mut |this, element| this.storage_buffer(selection, element))?;
            ByteMemory::Storage(Storage::Buffer(index.operand))
        } else {
            check_types(variable.class == StorageClass::Uniform)?;
            let index = self.choose(selection, &mut |this, element| {
                let slot = ResourceSlot::UniformBuffer(this.descriptor(selection.variable, element));
                this.resource(selection, element, slot, mir::Type::Slice(mir::Type::Scalar(Scalar::U32).into()))
            })?;
            let len = self.compute(Expression::ResourceDescriptor(index.operand, self.zero(Scalar::U32).operand));
            ByteMemory::Words(Memory::Resource(index.operand), len)
        };
        Ok(self.bytes(memory, 0))
    }

    fn storage_buffer(&mut self, selection: Selection<'a>, element: u32) -> Result<Term<'a>> {
        let ((variable, name), descriptor) =
            (self.element(selection, element)?, self.descriptor(selection.variable, element));
        let by_name = self.options.bindings == Bindings::ByName;
        let key = if by_name { Key::Name(name.clone()) } else { Key::Buffer(descriptor) };
        let stages = Stages::from(self.kind());
        if !self.shared.bindings.buffers.contains_key(&key) {
            let element = by_name.then(|| self.buffer_element(variable.ty.innermost())).flatten();
            let (element, span) =
                (element.unwrap_or(mir::Type::Scalar(Scalar::U32)), self.span_of(variable.declaration));
            let id = self.shared.result.shader.buffers.push(Buffer { name, element, stages, span });
            if !by_name {
                self.shared.result.slots.buffers.push(descriptor);
            }
            self.shared.bindings.buffers.insert(key, id.index());
            return Ok(self.constant(id.index() as u32));
        }
        let position = self.shared.bindings.buffers[&key];
        self.shared.result.shader.buffers[Handle::from_index(position)].stages |= stages;
        Ok(self.constant(position as u32))
    }

    /// The element of a block that is one runtime array, if the host's layout for it has the same stride. The host's
    /// layout has the least padding possible, so equal strides imply equal offsets.
    fn buffer_element(&self, block: &Type) -> Option<mir::Type> {
        let Kind::Array { id, element, len: None } = &block.part(0).filter(|_| block.len() == Some(1))?.0.kind else {
            return None;
        };
        element.check_data().ok()?;
        let is_packed =
            element.bytes > 0 && self.module.decoration(*id, Decoration::ArrayStride) == Some(element.bytes);
        is_packed.then(|| element.describe(self.module))
    }

    fn resource(
        &mut self,
        selection: Selection<'a>,
        element: u32,
        slot: ResourceSlot,
        ty: mir::Type,
    ) -> Result<Term<'a>> {
        let (variable, name) = self.element(selection, element)?;
        let (span, by_name) = (self.span_of(variable.declaration), self.options.bindings == Bindings::ByName);
        let key = if by_name { Key::Name(name.clone()) } else { Key::Resource(slot, ty.clone()) };
        let (stages, result) = (Stages::from(self.kind()), &mut self.shared.result);
        let position = *self.shared.bindings.resources.entry(key).or_insert_with(|| {
            if !by_name {
                result.slots.resources.push(slot);
            }
            result.shader.resources.push(Resource { name: name.clone(), ty: ty.clone(), stages, span }).index()
        });
        result.shader.resources[Handle::from_index(position)].stages |= stages;
        check_same_type(&name, &result.shader.resources[Handle::from_index(position)].ty, &ty)?;
        Ok(self.constant(position as u32))
    }

    /// The `U32` index of the resource for an image with its sampler.
    pub(super) fn image_resource(&mut self, Image { ty, view, sampler }: Image<'a>) -> Result<Term<'a>> {
        let dimension = match (ty.is_input_attachment, ty.dimension) {
            // The layer is the view's index.
            (true, Dimension::D2) => Dimension::D2Array,
            (true, _) => Dimension::D2MultisampledArray,
            (false, dimension) => dimension,
        };
        let texture = mir::Type::Texture(TextureType { dimension, scalar: ty.scalar, is_storage: ty.is_storage });
        self.choose(view, &mut |this, element| {
            let image = this.descriptor(view.variable, element);
            let with = |this: &mut Self, sampler| {
                this.resource(view, element, ResourceSlot::Image { image, sampler }, texture.clone())
            };
            match sampler {
                Some(sampler) if sampler.variable == view.variable => with(this, Some(image)),
                Some(sampler) => {
                    this.choose(sampler, &mut |this, own| with(this, Some(this.descriptor(sampler.variable, own))))
                }
                None => with(this, None),
            }
        })
    }
}
