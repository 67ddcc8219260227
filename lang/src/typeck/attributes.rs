//! The attributes: what each means, and where it may stand.

use std::ops::RangeInclusive;

use super::Checker;
use crate::diagnostic::{Code, Diagnostic};
use crate::foreign;
use crate::hir::{Attribute, FunctionRef, Global, ItemId, ItemKind};

/// What an attribute can be put on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Target {
    Function,
    Compute,
    Import,
    Static,
    Uniform,
    Port,
}

impl Target {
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

/// Each attribute's name, place, number of arguments and meaning.
#[rustfmt::skip]
const ATTRIBUTES: &[(&str, Target, RangeInclusive<usize>, &str)] = &[
    ("vertex", Target::Function, 0..=0, "Makes a function the vertex stage. Its parameters are the mesh's attributes, by name."),
    ("fragment", Target::Function, 0..=0, "Makes a function the fragment stage. It takes varyings by name, and returns colours."),
    ("compute", Target::Function, 0..=0, "Makes a function the compute stage, which runs once for each invocation of a dispatch."),
    ("workgroup_size", Target::Compute, 1..=3, "The invocations of a workgroup along x, y and z: at most 1,024 in all."),
    ("test", Target::Function, 0..=0, "Makes a function a test, which `qlpipe test` runs."),
    ("pure", Target::Import, 0..=0, "Says that a C function has no effects, so that calls may be merged."),
    ("uniform", Target::Static, 0..=0, "The host sets this by name. Its initialiser is the default."),
    ("workgroup", Target::Static, 0..=0, "A variable that the invocations of a workgroup share. It starts as zero."),
    ("range", Target::Uniform, 2..=2, "Gives a uniform a slider in the viewer, between these two bounds."),
    ("color", Target::Uniform, 0..=0, "Gives a `Vec3` or `Vec4` uniform a colour picker in the viewer."),
    ("linear_color", Target::Uniform, 0..=0, "As `@color`, for linear light that the shader itself encodes for display."),
    ("position", Target::Port, 0..=0, "A `Vec4`: a vertex's position in clip space, or a fragment's pixel centre, depth and 1/w."),
    ("flat", Target::Port, 0..=0, "A varying that has the first vertex's value all over a primitive."),
    ("vertex_index", Target::Port, 0..=0, "The number of the vertex: an `I32` or `U32`."),
    ("instance_index", Target::Port, 0..=0, "The number of the instance: an `I32` or `U32`."),
    ("point_size", Target::Port, 0..=0, "The side of a point in pixels: an `F32`."),
    ("front_facing", Target::Port, 0..=0, "Whether the triangle faces the camera: a `Bool`."),
    ("primitive_index", Target::Port, 0..=0, "The number of the triangle, line or point: an `I32` or `U32`."),
    ("point_coord", Target::Port, 0..=0, "The place within a point: a `Vec2`."),
    ("barycentric", Target::Port, 0..=0, "The weights of the triangle's corners, without perspective: a `Vec3`."),
    ("depth", Target::Port, 0..=0, "Replaces the fragment's depth: an `F32`."),
    ("linear", Target::Port, 0..=0, "A varying that is interpolated without perspective."),
    ("centroid", Target::Port, 0..=0, "A varying that is taken within the triangle, even at a multisampled edge."),
    ("sample", Target::Port, 0..=0, "A varying that is taken at each sample, so the stage runs once for each."),
    ("clip_distance", Target::Port, 0..=0, "Cuts a primitive away where it is negative: an `F32`, or up to 8 in an array."),
    ("sample_index", Target::Port, 0..=0, "The number of the sample, for each of which the stage then runs: an `I32` or `U32`."),
    ("sample_mask", Target::Port, 0..=0, "A `U32` with a bit for each sample that is covered, or that may be written."),
    ("global_id", Target::Port, 0..=0, "The invocation's position in the dispatch: an integer or a vector of them."),
    ("local_id", Target::Port, 0..=0, "The invocation's position in its workgroup: an integer or a vector of them."),
    ("local_index", Target::Port, 0..=0, "The invocation's number in its workgroup: an `I32` or `U32`."),
    ("workgroup_id", Target::Port, 0..=0, "The workgroup's position in the dispatch: an integer or a vector of them."),
    ("workgroup_count", Target::Port, 0..=0, "The workgroups along each axis: an integer or a vector of them."),
];

/// Each attribute's name, and what it means and where it goes, in Markdown.
pub(crate) fn attribute_summaries() -> impl Iterator<Item = (&'static str, String)> {
    ATTRIBUTES
        .iter()
        .map(|(name, target, _, meaning)| (*name, format!("{meaning}\n\nIt goes on {}.", target.description())))
}

/// Whether an attribute of this name gives a stage's input or output its role.
pub(super) fn is_port_attribute(name: &str) -> bool {
    ATTRIBUTES.iter().any(|(known, target, ..)| *known == name && *target == Target::Port)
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
                    data.variants[0].fields.iter().for_each(|it| self.check_placement(&it.attributes, &[Target::Port]))
                }
                ItemKind::Enum(data) => data
                    .variants
                    .iter()
                    .flat_map(|it| &it.fields)
                    .for_each(|it| self.check_placement(&it.attributes, &[])),
                _ => {}
            }
        }
    }

    fn check_placement(&mut self, attributes: &[Attribute], targets: &[Target]) {
        let mut exclusive: Vec<&Attribute> = Vec::new();
        for (at, attribute @ Attribute { name, arguments, span }) in attributes.iter().enumerate() {
            let error = |message: String| Diagnostic::error(Code::Attribute, *span, message);
            let problem = match ATTRIBUTES.iter().find(|(known, ..)| *known == name.text) {
                None => {
                    let unknown = error(format!("there is no attribute `@{name}`"));
                    match foreign::attribute_hint(&name.text, arguments.first().map_or("", |&it| self.path_name(it))) {
                        Some(hint) => unknown.with_help(hint),
                        None => unknown.with_suggestion(&name.text, ATTRIBUTES.iter().map(|(known, ..)| *known)),
                    }
                }
                Some((_, target, ..)) if !targets.contains(target) => error(format!("`@{name}` cannot be used here"))
                    .with_help(format!("it goes on {}", target.description())),
                Some((_, _, counts, _)) if !counts.contains(&arguments.len()) => {
                    error(match (counts.start(), counts.end()) {
                        (0, 0) => format!("`@{name}` takes no arguments"),
                        (least, most) if least == most => format!("`@{name}` takes {most} arguments"),
                        (least, most) => format!("`@{name}` takes {least} to {most} arguments"),
                    })
                }
                Some(_) if attributes[..at].iter().any(|it| it.name.text == name.text) => {
                    error(format!("`@{name}` is given twice"))
                }
                Some((_, Target::Function | Target::Static | Target::Port, ..))
                    if let Some(other) = exclusive.iter().find(|other| !can_combine(&other.name.text, &name.text)) =>
                {
                    error(format!("`@{name}` cannot be used together with `@{}`", other.name))
                }
                Some((_, target, ..)) => {
                    exclusive.extend(
                        matches!(target, Target::Function | Target::Static | Target::Port).then_some(attribute),
                    );
                    continue;
                }
            };
            self.report(problem);
        }
    }

    fn function_attributes(&mut self, id: FunctionRef) {
        let function = self.module.function(id);
        let targets: &[Target] = match function.body {
            None if function.abi.is_some() => &[Target::Import],
            _ if self.can_be_entry(id) && function.attribute("compute").is_some() => {
                &[Target::Function, Target::Compute]
            }
            _ if self.can_be_entry(id) => &[Target::Function],
            _ => &[],
        };
        self.check_placement(&function.attributes, targets);
        // For a misspelt `@fragment`, report that alone and not each parameter's attribute too.
        let is_stage =
            function.attributes.iter().any(|attribute| !matches!(attribute.name.text.as_str(), "test" | "pure"));
        for parameter in &function.parameters {
            self.check_placement(&parameter.attributes, if is_stage { &[Target::Port] } else { &[] });
        }

        self.check_main_or_test(id, is_stage);
    }

    fn global_attributes(&mut self, item: ItemId, global: &Global) {
        let targets: &[Target] = match (global.is_static, global.is_uniform()) {
            (true, true) => &[Target::Static, Target::Uniform],
            (true, false) => &[Target::Static],
            (false, _) => &[],
        };
        self.check_placement(&global.attributes, targets);
        if self.is_aborted(global.name.span) {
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
}
