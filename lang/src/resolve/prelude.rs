//! The names that need no declaration, and explanations of unknown names.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::{Resolution, TypeResolution, ValueResolution};
use crate::builtin::{Builtin, Constant};
use crate::diagnostic::{Diagnostic, unsupported};
use crate::foreign;
use crate::hir::{Module, Name};
use crate::ty::{Container, Primitive, Ty};

/// The built-in types that take no arguments.
pub(crate) fn builtin_types() -> impl Iterator<Item = Ty> {
    let vectors = Primitive::COMPONENTS.into_iter().flat_map(|of| (2..=4).map(move |size| Ty::Vector(of, size)));
    let others = [Ty::void(), Ty::Never].into_iter().chain(qlpipe_mir::TextureType::all().map(Ty::Texture));
    Primitive::ALL.into_iter().map(Ty::Scalar).chain(vectors).chain((2..=4).map(Ty::Matrix)).chain(others)
}

static PRELUDE: LazyLock<HashMap<String, Resolution>> = LazyLock::new(|| {
    let function = |name: &str, builtin| (name.to_owned(), Resolution::Value(ValueResolution::Builtin(builtin)));
    // GLSL writes these as one word, so both spellings are accepted.
    let as_one_word = [("isnan", Builtin::IsNan), ("isinf", Builtin::IsInf), ("faceforward", Builtin::FaceForward)];
    builtin_types()
        .map(|ty| (ty.display(&Module::default()), Resolution::Type(TypeResolution::Builtin(ty))))
        .chain(Container::ALL.map(|(name, it)| (name.to_owned(), Resolution::Type(TypeResolution::Container(it)))))
        .chain(Builtin::functions().map(|builtin| function(builtin.name(), builtin)))
        .chain(Constant::ALL.map(|it| (it.name().to_owned(), Resolution::Value(ValueResolution::Constant(it)))))
        .chain(as_one_word.map(|(name, builtin)| function(name, builtin)))
        .collect()
});

pub(super) fn lookup(name: &str, in_std: bool) -> Option<Resolution> {
    let intrinsic = || Builtin::intrinsics().find(|builtin| in_std && builtin.name() == name);
    PRELUDE.get(name).cloned().or_else(|| Some(Resolution::Value(ValueResolution::Builtin(intrinsic()?))))
}

pub(super) fn entries() -> impl Iterator<Item = (&'static str, &'static Resolution)> {
    PRELUDE.iter().map(|(name, resolution)| (name.as_str(), resolution))
}

/// The error for an unknown name that means something in another language, or in the part that is left out.
pub(super) fn explain(name: &Name, unknown: &Diagnostic, is_type: bool) -> Option<Diagnostic> {
    let left_out = |what: &str| Some(unsupported(name.span, what));
    let help = match name.text.as_str() {
        "String" | "Bytes" => return left_out(&format!("`{name}` values are")),
        "Map" | "HashMap" => return left_out("maps are"),
        "Task" => return left_out("tasks are"),
        "none" => "declare an enum for a value that may be absent".to_owned(),
        "self" => "only a method whose first parameter is `self` has one".to_owned(),
        "Self" => "`Self` is known only within an `impl`, `extend` or `trait`".to_owned(),
        other => foreign::name_hint(other, is_type)?,
    };
    Some(unknown.clone().with_help(help))
}
