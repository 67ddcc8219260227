//! Where each attribute may stand, and the tests and `main` that a file declares.

use std::ops::RangeInclusive;

use super::{Checker, Ty};
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{Attribute, FunctionRef, Global, ItemId, ItemKind};
use qlpipe_mir::arena::Handle;
use qlpipe_mir::source::Span;

/// What an attribute can be put on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Function,
    Compute,
    Import,
    Static,
    Uniform,
    Port,
}

impl Place {
    fn description(self) -> &'static str {
        match self {
            Self::Function => "a function that has a body and is neither generic nor a method",
            Self::Compute => "a `@compute` function",
            Self::Import => "an `extern` function without a body",
            Self::Static => "a `static`",
            Self::Uniform => "a `@uniform static`",
            Self::Port => "a struct's field, or a parameter of a `@vertex`, `@fragment` or `@compute` function",
        }
    }
}

/// Each attribute's name, place and number of arguments.
const ATTRIBUTES: &[(&str, Place, RangeInclusive<usize>)] = &[
    ("vertex", Place::Function, 0..=0),
    ("fragment", Place::Function, 0..=0),
    ("compute", Place::Function, 0..=0),
    ("workgroup_size", Place::Compute, 1..=3),
    ("test", Place::Function, 0..=0),
    ("pure", Place::Import, 0..=0),
    ("uniform", Place::Static, 0..=0),
    ("workgroup", Place::Static, 0..=0),
    ("range", Place::Uniform, 2..=2),
    ("color", Place::Uniform, 0..=0),
    ("position", Place::Port, 0..=0),
    ("flat", Place::Port, 0..=0),
    ("vertex_index", Place::Port, 0..=0),
    ("instance_index", Place::Port, 0..=0),
    ("point_size", Place::Port, 0..=0),
    ("front_facing", Place::Port, 0..=0),
    ("primitive_index", Place::Port, 0..=0),
    ("point_coord", Place::Port, 0..=0),
    ("depth", Place::Port, 0..=0),
    ("linear", Place::Port, 0..=0),
    ("centroid", Place::Port, 0..=0),
    ("sample", Place::Port, 0..=0),
    ("clip_distance", Place::Port, 0..=0),
    ("sample_index", Place::Port, 0..=0),
    ("sample_mask", Place::Port, 0..=0),
    ("global_id", Place::Port, 0..=0),
    ("local_id", Place::Port, 0..=0),
    ("local_index", Place::Port, 0..=0),
    ("workgroup_id", Place::Port, 0..=0),
    ("workgroup_count", Place::Port, 0..=0),
];

pub(crate) fn attribute_names() -> impl Iterator<Item = &'static str> {
    ATTRIBUTES.iter().map(|(name, ..)| *name)
}

/// Whether an attribute of this name gives a stage's input or output its role.
pub(super) fn is_port_attribute(name: &str) -> bool {
    ATTRIBUTES.iter().any(|(known, place, _)| *known == name && *place == Place::Port)
}

/// Whether one declaration can have both attributes: an interpolation, and where in the pixel it is sampled.
fn can_combine(first: &str, second: &str) -> bool {
    matches!((first, second), ("linear", "centroid" | "sample") | ("centroid" | "sample", "linear"))
}

impl Checker<'_> {
    pub(super) fn check_attributes(&mut self) {
        let module = self.module;
        for item in self.reachable_items() {
            module.functions_of(item).into_iter().for_each(|function| self.function_attributes(function));
            match &module.items[item].kind {
                ItemKind::Global(global) => self.global_attributes(item, global),
                ItemKind::Struct(data) => {
                    data.variants[0].fields.iter().for_each(|it| self.admit(&it.attributes, &[Place::Port]))
                }
                ItemKind::Enum(data) => {
                    data.variants.iter().flat_map(|it| &it.fields).for_each(|it| self.admit(&it.attributes, &[]))
                }
                _ => {}
            }
        }
    }

    fn admit(&mut self, attributes: &[Attribute], places: &[Place]) {
        let mut exclusive: Vec<&Attribute> = Vec::new();
        for (at, attribute @ Attribute { name, arguments, span }) in attributes.iter().enumerate() {
            let error = |message: String| Diagnostic::error(Code::Attribute, *span, message);
            let problem = match ATTRIBUTES.iter().find(|(known, ..)| *known == name.text) {
                None => {
                    error(format!("there is no attribute `@{name}`")).with_suggestion(&name.text, attribute_names())
                }
                Some((_, place, _)) if !places.contains(place) => error(format!("`@{name}` cannot be used here"))
                    .with_help(format!("it goes on {}", place.description())),
                Some((_, _, counts)) if !counts.contains(&arguments.len()) => {
                    error(match (counts.start(), counts.end()) {
                        (0, 0) => format!("`@{name}` takes no arguments"),
                        (least, most) if least == most => format!("`@{name}` takes {most} arguments"),
                        (least, most) => format!("`@{name}` takes {least} to {most} arguments"),
                    })
                }
                Some(_) if attributes[..at].iter().any(|it| it.name.text == name.text) => {
                    error(format!("`@{name}` is given twice"))
                }
                Some((_, Place::Function | Place::Static | Place::Port, _))
                    if let Some(other) = exclusive.iter().find(|other| !can_combine(&other.name.text, &name.text)) =>
                {
                    error(format!("`@{name}` cannot be used together with `@{}`", other.name))
                }
                Some((_, place, _)) => {
                    exclusive
                        .extend(matches!(place, Place::Function | Place::Static | Place::Port).then_some(attribute));
                    continue;
                }
            };
            self.report(problem);
        }
    }

    /// Whether a function can be started from outside the language.
    pub(super) fn can_be_entry(&self, id: FunctionRef) -> bool {
        let function = self.module.function(id);
        function.body.is_some() && function.generics.parameters.is_empty() && self.parent(id).is_none()
    }

    fn function_attributes(&mut self, id: FunctionRef) {
        let function = self.module.function(id);
        let places: &[Place] = match function.body {
            None if function.abi.is_some() => &[Place::Import],
            _ if self.can_be_entry(id) && function.attribute("compute").is_some() => &[Place::Function, Place::Compute],
            _ if self.can_be_entry(id) => &[Place::Function],
            _ => &[],
        };
        self.admit(&function.attributes, places);
        // A misspelt `@fragment` is reason enough, without a complaint about each parameter.
        let is_stage =
            function.attributes.iter().any(|attribute| !matches!(attribute.name.text.as_str(), "test" | "pure"));
        for parameter in &function.parameters {
            self.admit(&parameter.attributes, if is_stage { &[Place::Port] } else { &[] });
        }

        let signature = &self.typing.signatures[&id];
        let in_root = function.name.span.file.index() == 0;
        let gives_nothing = signature.result.is_void() || matches!(signature.result, Ty::Never | Ty::Error);
        let gives_status = matches!(signature.result, Ty::Scalar(primitive) if primitive.scalar().is_integer());
        let takes_nothing = signature.parameters.is_empty() && self.can_be_entry(id);
        if function.attribute("test").is_some() {
            if takes_nothing && gives_nothing {
                self.typing.interface.tests.extend(in_root.then_some(id));
            } else if self.can_be_entry(id) {
                let error = Diagnostic::error(
                    Code::EntryPoint,
                    function.header,
                    "a `@test` function takes and returns nothing",
                );
                self.report(error.with_help("state what should hold with `assert`"));
            }
        } else if function.name.text == "main" && in_root && !is_stage && self.parent(id).is_none() {
            if takes_nothing && (gives_nothing || gives_status) {
                self.typing.interface.main = Some(id);
            } else if function.body.is_some() {
                self.error(Code::EntryPoint, function.header, "`main` takes nothing, and returns `Int` or nothing");
            }
        }
    }

    fn global_attributes(&mut self, item: ItemId, global: &Global) {
        let places: &[Place] = match (global.is_static, global.is_uniform()) {
            (true, true) => &[Place::Static, Place::Uniform],
            (true, false) => &[Place::Static],
            (false, _) => &[],
        };
        self.admit(&global.attributes, places);
        if self.has_given_up(global.name.span) {
            return;
        }
        if global.is_uniform() {
            self.uniform(item, global);
        } else if global.is_workgroup() {
            self.workgroup_variable(item, global);
        } else if global.value.is_none() && global.attributes.is_empty() {
            let error =
                Diagnostic::error(Code::Declaration, global.name.span, format!("`{}` has no value", global.name));
            self.report(
                error.with_help("give it one with `= value`, or make it a `@uniform static` for the host to set"),
            );
        }
    }

    /// Demands a type that the host can hold as bytes.
    pub(super) fn require_plain(&mut self, ty: &Ty, what: &str, span: Span) -> bool {
        let part =
            self.find_part(ty, |part| !matches!(part, Ty::Scalar(_) | Ty::Vector(..) | Ty::Matrix(_) | Ty::Named(..)));
        part.map(|part| self.error(Code::Stage, span, format!("{what} cannot hold {}", self.show(&part)))).is_none()
    }
}
