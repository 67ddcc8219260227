//! The inputs and outputs of the stages, and whether those of `@vertex` and `@fragment` match.

use qlpipe_mir::arena::Handle;
use qlpipe_mir::source::{FileId, Span};
use qlpipe_mir::{Interpolation, Sampling, Shader};

use super::attributes::is_port_attribute;
use super::shape::{Shape, split};
use super::{Checker, Port, Role, Stage};
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{Attribute, FunctionRef, ItemKind};
use crate::ty::{Primitive, Ty};

/// One side of one stage.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    VertexIn,
    VertexOut,
    FragmentIn,
    FragmentOut,
    ComputeIn,
    ComputeOut,
}

impl Side {
    fn description(self) -> &'static str {
        match self {
            Self::VertexIn => "an input of the vertex stage",
            Self::VertexOut => "an output of the vertex stage",
            Self::FragmentIn => "an input of the fragment stage",
            Self::FragmentOut => "an output of the fragment stage",
            Self::ComputeIn => "an input of the compute stage",
            Self::ComputeOut => "an output of the compute stage",
        }
    }

    fn role(self, attributes: &[Attribute]) -> Option<Role> {
        let has = |name: &str| attributes.iter().any(|attribute| attribute.name.text == name);
        Some(match (self, attributes.first().map(|attribute| attribute.name.text.as_str())) {
            (Self::VertexIn, None) => Role::Attribute,
            (Self::VertexIn, Some("vertex_index")) => Role::VertexIndex,
            (Self::VertexIn, Some("instance_index")) => Role::InstanceIndex,
            (Self::VertexOut | Self::FragmentIn, None | Some("linear" | "centroid" | "sample")) => {
                let interpolation = if has("linear") { Interpolation::Linear } else { Interpolation::Perspective };
                let placed = [("centroid", Sampling::Centroid), ("sample", Sampling::Sample)];
                let sampling = placed.into_iter().find(|(name, _)| has(name)).map_or(Sampling::Center, |(_, it)| it);
                Role::Varying(interpolation, sampling)
            }
            (Self::VertexOut | Self::FragmentIn, Some("clip_distance")) => Role::ClipDistance,
            (Self::FragmentIn, Some("sample_index")) => Role::SampleIndex,
            (Self::FragmentIn | Self::FragmentOut, Some("sample_mask")) => Role::SampleMask,
            (Self::VertexOut | Self::FragmentIn, Some("flat")) => Role::FLAT,
            (Self::VertexOut | Self::FragmentIn, Some("position")) => Role::Position,
            (Self::VertexOut | Self::FragmentIn, Some("point_size")) => Role::PointSize,
            (Self::FragmentIn, Some("front_facing")) => Role::FrontFacing,
            (Self::FragmentIn, Some("primitive_index")) => Role::PrimitiveIndex,
            (Self::FragmentIn, Some("point_coord")) => Role::PointCoord,
            (Self::FragmentIn, Some("barycentric")) => Role::Barycentric,
            (Self::FragmentOut, None) => Role::Color,
            (Self::FragmentOut, Some("depth")) => Role::Depth,
            (Self::ComputeIn, Some("global_id")) => Role::GlobalId,
            (Self::ComputeIn, Some("local_id")) => Role::LocalId,
            (Self::ComputeIn, Some("local_index")) => Role::LocalIndex,
            (Self::ComputeIn, Some("workgroup_id")) => Role::WorkgroupId,
            (Self::ComputeIn, Some("workgroup_count")) => Role::WorkgroupCount,
            _ => return None,
        })
    }
}

/// What a port in this role must be, if `ty` is not that.
fn required_type(role: Role, ty: &Ty) -> Option<&'static str> {
    let (component, shape) = split(ty);
    let is_word = matches!(component, Ty::Scalar(Primitive::F32 | Primitive::I32 | Primitive::U32));
    let (fits, wanted) = match role {
        Role::Attribute => (is_word, "an `F32`, `I32` or `U32`, a vector of them or a matrix"),
        Role::Color => (is_word && !matches!(shape, Shape::Matrix(_)), "an `F32`, `I32` or `U32`, or a vector of them"),
        Role::LocalIndex | Role::VertexIndex | Role::InstanceIndex | Role::PrimitiveIndex | Role::SampleIndex => {
            (matches!(ty, Ty::Scalar(Primitive::I32 | Primitive::U32)), "an `I32` or `U32`")
        }
        Role::GlobalId | Role::LocalId | Role::WorkgroupId | Role::WorkgroupCount => (
            matches!(
                ty,
                Ty::Scalar(Primitive::I32 | Primitive::U32) | Ty::Vector(Primitive::I32 | Primitive::U32, 2 | 3)
            ),
            "an `I32` or `U32`, or a vector of two or three",
        ),
        Role::Position => (*ty == Ty::Vector(Primitive::F32, 4), "a `Vec4`"),
        Role::PointCoord => (*ty == Ty::Vector(Primitive::F32, 2), "a `Vec2`"),
        Role::Barycentric => (*ty == Ty::Vector(Primitive::F32, 3), "a `Vec3`"),
        Role::PointSize | Role::Depth => (*ty == Ty::F32, "an `F32`"),
        Role::FrontFacing => (*ty == Ty::BOOL, "a `Bool`"),
        Role::SampleMask => (*ty == Ty::Scalar(Primitive::U32), "a `U32`"),
        Role::ClipDistance => (clip_distances(ty).is_some(), "an `F32`, or an array of 1 to 8 of them"),
        Role::Varying(..) => return None,
    };
    (!fits).then_some(wanted)
}

/// How many clip distances a type holds, if it can be used for them.
fn clip_distances(ty: &Ty) -> Option<u32> {
    let count = match ty {
        Ty::Array(element, len)
            if **element == Ty::F32
                && let Ty::Length(len) = **len =>
        {
            len
        }
        _ => u32::from(*ty == Ty::F32),
    };
    (1..=Shader::MAX_CLIP_DISTANCES.into()).contains(&count).then_some(count)
}

/// A parameter, result or field that has yet to be given its role.
struct PortDeclaration<'a> {
    name: &'a str,
    span: Span,
    attributes: &'a [Attribute],
    ty: Ty,
}

impl<'a> Checker<'a> {
    pub(super) fn check_stages(&mut self) {
        let is_valid = |this: &Self, since: usize| this.diagnostics.len() == since;
        let reported = self.diagnostics.len();
        let mut vertex =
            self.entry("vertex").and_then(|function| self.stage(function, Side::VertexIn, Side::VertexOut));
        let mut fragment =
            self.entry("fragment").and_then(|function| self.stage(function, Side::FragmentIn, Side::FragmentOut));
        // A vertex stage that is broken, or that failed to parse, would seem to lack every varying.
        let is_whole = self.module.files[FileId::from_index(0)].is_well_formed
            && (vertex.is_some() || !self.diagnostics.iter().any(Diagnostic::is_error));
        if let Some(fragment) = fragment.as_mut().filter(|_| is_whole && is_valid(self, reported)) {
            fragment.inputs.iter_mut().for_each(|input| self.connect(input, vertex.as_mut()));
        }
        (self.typing.interface.vertex, self.typing.interface.fragment) = (vertex, fragment);
        if let Some(function) = self.entry("compute") {
            self.typing.interface.workgroup_size = self.workgroup_size(function);
            self.typing.interface.compute = self.stage(function, Side::ComputeIn, Side::ComputeOut);
        }
    }

    fn entry(&mut self, stage: &str) -> Option<FunctionRef> {
        let module = self.module;
        let functions = module.files[FileId::from_index(0)].items.iter().flat_map(|&item| module.functions_of(item));
        let mut marked = functions.filter_map(|id| Some((id, module.function(id).attribute(stage)?.span)));
        let (first, first_span) = marked.next()?;
        for (_, span) in marked {
            let error = Diagnostic::error(Code::Stage, span, format!("a file can have only one `@{stage}` function"));
            self.report(error.with_related(first_span, "the first is here"));
        }
        self.can_be_entry(first).then_some(first)
    }

    fn stage(&mut self, id: FunctionRef, input: Side, output: Side) -> Option<Stage> {
        let (module, signature) = (self.module, self.typing.signatures[&id].clone());
        let function = module.function(id);
        let mut inputs = Some(Vec::new());
        for (position, (parameter, ty)) in (0..).zip(function.parameters.iter().zip(signature.parameters)) {
            let name = &module.locals[parameter.local].name;
            let ports = self.ports(
                input,
                position,
                PortDeclaration { name: &name.text, span: name.span, attributes: &parameter.attributes, ty },
            );
            inputs = inputs.zip(ports).map(|(inputs, ports)| [inputs, ports].concat());
        }
        let span = function.result.map_or(function.header, |result| module.types[result].span);
        let name = if output == Side::VertexOut { "position" } else { "color" };
        let outputs = match signature.result {
            ty if ty.is_void() => Some(Vec::new()),
            ty if output == Side::ComputeOut => {
                let error = Diagnostic::error(Code::Stage, span, "the compute stage returns nothing");
                self.diagnostics.extend((ty != Ty::Error).then(|| error.with_help("write its results to a `Buffer`")));
                None
            }
            ty => self.ports(output, 0, PortDeclaration { name, span, attributes: &[], ty }),
        };
        let stage = Stage { function: id, inputs: inputs?, outputs: outputs? };
        if output == Side::VertexOut && !stage.outputs.iter().any(|port| port.role == Role::Position) {
            let error = Diagnostic::error(Code::Stage, span, "the vertex stage returns no position");
            self.report(error.with_help("return a `Vec4`, or a struct with a field `@position clip: Vec4`"));
        }
        self.reject_repeats(&stage.inputs, |role| role == Role::Attribute);
        self.reject_repeats(&stage.outputs, |role| {
            matches!(role, Role::Position | Role::PointSize | Role::ClipDistance | Role::Depth | Role::SampleMask)
        });
        Some(stage)
    }

    fn reject_repeats(&mut self, ports: &[Port], is_unique: impl Fn(Role) -> bool) {
        for (at, port) in ports.iter().enumerate().filter(|(_, port)| is_unique(port.role)) {
            // Two parameters, or two fields, of one name have been reported as that.
            let clashes = |other: &&Port| match port.role {
                Role::Attribute => {
                    other.name == port.name && other.parameter != port.parameter && other.field.or(port.field).is_some()
                }
                _ => true,
            };
            if let Some(first) = ports[..at].iter().filter(|other| other.role == port.role).find(clashes) {
                let error = Diagnostic::error(
                    Code::Stage,
                    port.span,
                    format!("`{}` has the same meaning as `{}`", port.name, first.name),
                );
                self.report(error.with_related(first.span, "declared here"));
            }
        }
    }

    /// The ports of a parameter or result: itself, or each of its fields.
    fn ports(&mut self, side: Side, parameter: u32, declaration: PortDeclaration<'a>) -> Option<Vec<Port>> {
        if let Ty::Named(item, arguments) = &declaration.ty
            && let ItemKind::Struct(data) = &self.module.items[*item].kind
            && declaration.attributes.is_empty()
        {
            let fields = data.variants[0].fields.iter().zip(self.typing.definitions[item].fields(0, arguments));
            let ports = (0..).zip(fields).map(|(position, (field, ty))| {
                let declaration = PortDeclaration {
                    name: &field.name.text,
                    span: field.name.span,
                    attributes: &field.attributes,
                    ty,
                };
                self.port(side, parameter, Some(position), declaration)
            });
            return ports.collect::<Vec<_>>().into_iter().collect();
        }
        self.port(side, parameter, None, declaration).map(|port| vec![port])
    }

    fn port(
        &mut self,
        side: Side,
        parameter: u32,
        field: Option<u32>,
        PortDeclaration { name, span, attributes, ty }: PortDeclaration<'_>,
    ) -> Option<Port> {
        let attribute = attributes.first().map(|attribute| attribute.name.text.as_str());
        if self.table.has_error(&ty) || attribute.is_some_and(|name| !is_port_attribute(name)) {
            return None;
        }
        let role =
            if side == Side::VertexOut && field.is_none() { Some(Role::Position) } else { side.role(attributes) };
        let error = match role {
            None if attribute.is_none() => {
                Diagnostic::error(Code::Stage, span, format!("nothing supplies `{name}` to the compute stage")).with_help(
                    "mark it `@global_id`, `@local_id`, `@local_index`, `@workgroup_id` or `@workgroup_count`, or use a uniform",
                )
            }
            None => {
                let message = format!("`@{}` cannot be {}", attributes[0].name, side.description());
                Diagnostic::error(Code::Stage, attributes[0].span, message)
            }
            Some(role) if let Some(wanted) = required_type(role, &ty) => {
                let message = format!("as {}, `{name}` must be {wanted}", side.description());
                Diagnostic::error(Code::Stage, span, message).with_label(format!("this is {}", self.show(&ty)))
            }
            Some(Role::Varying(..)) if !self.require_plain_data(&ty, "a varying", span) => return None,
            Some(Role::Varying(Interpolation::Perspective | Interpolation::Linear, _))
                if let Some(part) = self.find_part(&ty, |part| split(part).0 != Ty::F32) =>
            {
                Diagnostic::error(
                    Code::Stage,
                    span,
                    format!("`{name}` holds {}, which cannot be interpolated", self.show(&part)),
                )
                .with_help("mark it `@flat`, and it takes the value of the first vertex")
            }
            Some(role) => return Some(Port { name: name.to_owned(), span, parameter, field, ty, role }),
        };
        self.report(error);
        None
    }

    /// Finds the output of the vertex stage that an input of the fragment stage reads.
    fn connect(&mut self, input: &mut Port, vertex: Option<&mut Stage>) {
        if !matches!(input.role, Role::Varying(..) | Role::PointSize | Role::ClipDistance) {
            return;
        }
        let error = |message: String| Diagnostic::error(Code::Stage, input.span, message);
        let Some(Stage { outputs, .. }) = vertex else {
            let error = error(format!("there is no `@vertex` function to supply `{}`", input.name));
            self.report(error.with_help("a shader that covers the whole image takes `@position pixel: Vec4`"));
            return;
        };
        let is_source = |output: &&Port| output.name == input.name && output.role != Role::Position;
        let problem = match outputs.iter().rfind(is_source).cloned() {
            None => error(format!("the vertex stage has no varying `{}`", input.name))
                .with_suggestion(&input.name, outputs.iter().map(|output| output.name.as_str())),
            Some(source) if source.ty != input.ty => error(format!(
                "`{}` is {} here, but {} in the vertex stage",
                input.name,
                self.show(&input.ty),
                self.show(&source.ty)
            ))
            .with_related(source.span, "declared here"),
            Some(source @ Port { role: Role::PointSize | Role::ClipDistance, .. }) => {
                input.role = if source.role == Role::PointSize { Role::FLAT } else { Role::SMOOTH };
                return outputs.push(Port { role: input.role, ..source });
            }
            Some(source) if input.role == Role::FLAT && source.role != Role::FLAT => {
                error(format!("`{}` is `@flat` here, but not in the vertex stage", input.name))
                    .with_related(source.span, "declared here")
            }
            Some(source)
                if matches!(input.role, Role::Varying(..)) && ![Role::SMOOTH, source.role].contains(&input.role) =>
            {
                error(format!("`{}` is interpolated in another way here than in the vertex stage", input.name))
                    .with_related(source.span, "declared here")
            }
            Some(source) => return input.role = source.role,
        };
        self.report(problem);
    }
}
