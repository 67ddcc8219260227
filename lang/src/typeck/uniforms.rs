//! The uniforms that a file declares.

use super::fold::Value;
use super::shape::{Shape, split};
use super::{Checker, Uniform};
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{Attribute, Global, ItemId, MAX_MEMBERS};
use crate::ty::{Primitive, Ty};

impl Checker<'_> {
    pub(super) fn uniform(&mut self, item: ItemId, global: &Global) {
        let (ty, span) = (self.typing.globals[&item].clone(), global.type_span(self.module));
        match &ty {
            Ty::Texture(_) => true,
            Ty::Slice(element) => self.require_plain_data(element, "a slice", span),
            Ty::Buffer(element) => self.require_plain_data(element, "a buffer", span),
            Ty::Function(..) => self.require_plain_data(&ty, "a uniform", span),
            _ => self.require_plain_data(&ty, "a part of a uniform", span),
        };
        if let (Ty::Texture(_) | Ty::Slice(_), Some(value)) = (&ty, global.value) {
            self.error(Code::Stage, self.span(value), "a texture or slice cannot have a default");
        }
        if let (Ty::Buffer(_), Some(value)) = (&ty, global.value) {
            self.error(Code::Stage, self.span(value), "a buffer cannot have a default");
        }
        let attribute = |name: &str| global.attributes.iter().find(|attribute| attribute.name.text == name);
        let (linear, color) = (attribute("linear_color"), attribute("color").or(attribute("linear_color")));
        if let Some(color) = color.filter(|_| !matches!(ty, Ty::Vector(Primitive::F32, 3 | 4) | Ty::Error)) {
            self.error(Code::Attribute, color.span, format!("`@{}` goes on a `Vec3` or `Vec4`", color.name));
        }
        let range = attribute("range").and_then(|range| self.uniform_range(range, &ty));
        self.add_uniform(
            global,
            Uniform { items: vec![item], ty, range, is_color: color.is_some(), is_linear: linear.is_some() },
        );
    }

    fn uniform_range(&mut self, attribute: &Attribute, ty: &Ty) -> Option<(f64, f64)> {
        let &[low, high] = &attribute.arguments[..] else { return None };
        let number = |value| match value {
            Some(Value::Integer(value)) => Some(value as f64),
            Some(Value::Float(value)) => Some(value).filter(|value| value.is_finite()),
            _ => None,
        };
        let bounds = [low, high].map(|bound| self.fold_float(bound).or_else(|| self.fold(bound)));
        let is_numeric = matches!(split(ty), (Ty::Scalar(it), Shape::One | Shape::Vector(_)) if it != Primitive::Bool);
        let problem = match bounds.clone().map(number) {
            _ if *ty == Ty::Error || bounds.iter().any(|bound| matches!(bound, Some(Value::Error))) => return None,
            _ if !is_numeric => "`@range` goes on a number or a vector of numbers",
            [Some(low), Some(high)] if low < high => return Some((low, high)),
            [Some(_), Some(_)] => "the first bound of `@range` must be less than the second",
            _ => "the bounds of `@range` must be constant numbers",
        };
        self.error(Code::Attribute, attribute.span, problem);
        None
    }

    fn add_uniform(&mut self, global: &Global, uniform: Uniform) {
        let (module, name) = (self.module, &global.name);
        let uniforms = &mut self.typing.interface.uniforms;
        let Some(shared) = uniforms.iter_mut().find(|other| module.global(other.items[0]).name.text == name.text)
        else {
            if uniforms.len() == MAX_MEMBERS {
                let error =
                    Diagnostic::error(Code::Limit, name.span, format!("there are more than {MAX_MEMBERS} uniforms"));
                return self.diagnostics.close_with(error.with_help("put them in arrays"));
            }
            return uniforms.push(uniform);
        };
        let first = module.global(shared.items[0]);
        let problem = if first.name.span.file == name.span.file || self.table.has_error(&shared.ty) {
            return;
        } else if !self.table.unify(&shared.ty, &uniform.ty) {
            "two types"
        } else if first.value.is_some() && global.value.is_some() {
            "two defaults"
        } else {
            shared.items.insert(if global.value.is_some() { 0 } else { shared.items.len() }, uniform.items[0]);
            (shared.range, shared.is_color) = (shared.range.or(uniform.range), shared.is_color || uniform.is_color);
            shared.is_linear |= uniform.is_linear;
            return;
        };
        let error = Diagnostic::error(Code::Stage, name.span, format!("the uniform `{name}` has {problem}"));
        self.report(
            error.with_related(first.name.span, "files share a uniform by its name, and it is declared here too"),
        );
    }
}
