//! What an editor shows for the names that have no declaration: built-in functions, methods, types and attributes.

use qlpipe_mir::TextureType;

use crate::builtin::{Builtin, Form, OperandType};
use crate::hir::Module;
use crate::ty::{Primitive, Ty};
use crate::typeck::{attribute_summaries, fixed_signature};

/// The types of a built-in function or method, as text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prototype {
    /// Each parameter's name, type and default.
    pub parameters: Vec<String>,
    /// The type of the result, if there is one.
    pub result: Option<String>,
    /// What the scalars of the type `T` may be, if there is a `T`.
    pub scalars: Option<&'static str>,
}

impl Prototype {
    /// `receiver` is the type that a method is called on.
    pub fn new(builtin: Builtin, receiver: Option<&Ty>) -> Self {
        let show = |ty: &Ty| ty.display(&Module::default());
        let same = |ty: &str| vec![ty.to_owned(); builtin.parameters().len()];
        let (types, result, scalars) = match (builtin, builtin.form()) {
            _ if let Some(fixed) = fixed_signature(builtin, receiver.unwrap_or(&Ty::Error)) => {
                let default = |position| if position < fixed.required { "" } else { " = 0" };
                let types = fixed.parameters.iter().enumerate().map(|(at, ty)| show(ty) + default(at));
                (types.collect(), if fixed.result.is_void() { String::new() } else { show(&fixed.result) }, None)
            }
            (Builtin::Vector(component, size), _) => return Self::constructor(show(&Ty::Vector(component, size))),
            (Builtin::Matrix(size), _) => return Self::constructor(show(&Ty::Matrix(size))),
            (_, Form::ComponentWise(domain, parameters, results)) => {
                let types = |slots: &[OperandType]| slots.iter().map(|slot| slot_type(*slot)).collect::<Vec<_>>();
                let result = types(results).join(", ");
                let result = if results.len() > 1 { format!("({result})") } else { result };
                (types(parameters), result, parameters.contains(&OperandType::Same).then(|| domain.description()))
            }
            (Builtin::AtomicStore, _) => (same("Integer"), String::new(), None),
            (_, Form::Atomic) => (same("Integer"), "Integer".to_owned(), None),
            (Builtin::Print, _) => (same("Any"), String::new(), None),
            (Builtin::Assert, _) => (vec!["Bool".to_owned(), "String = \"\"".to_owned()], String::new(), None),
            (Builtin::OuterProduct, _) => (same("VecN"), "MatN".to_owned(), None),
            (Builtin::Determinant, _) => (same("MatN"), "F32".to_owned(), None),
            (_, Form::Special) => (same("MatN"), "MatN".to_owned(), None),
        };
        let (own, names) = builtin.parameters().split_at(receiver.iter().len());
        let typed = names.iter().zip(types).map(|(name, ty)| format!("{name}: {ty}"));
        let parameters = own.iter().map(|&name| name.to_owned()).chain(typed).collect();
        Self { parameters, result: Some(result).filter(|result| !result.is_empty()), scalars }
    }

    fn constructor(result: String) -> Self {
        Self { parameters: vec!["components...".to_owned()], result: Some(result), scalars: None }
    }

    /// The header of a function of this name, without `fn`.
    pub fn header(&self, name: &str) -> String {
        let result = self.result.as_ref().map(|result| format!(" -> {result}")).unwrap_or_default();
        format!("{name}({}){result}", self.parameters.join(", "))
    }
}

fn slot_type(slot: OperandType) -> String {
    match slot {
        OperandType::Same => "T".to_owned(),
        OperandType::Each(component) => Ty::Vector(component, 2).display(&Module::default()).replace('2', "N"),
        OperandType::One(primitive) => format!("{primitive:?}"),
    }
}

/// What a function does, and what the placeholders in its prototype stand for.
pub(super) fn function_documentation(builtin: Builtin) -> String {
    let note = match builtin.form() {
        Form::ComponentWise(domain, parameters, results) if parameters.contains(&OperandType::Same) => {
            let other = parameters.iter().chain(results).find(|slot| matches!(slot, OperandType::Each(_)));
            let other =
                other.map(|slot| format!(" `{}` has as many components, and may be a scalar.", slot_type(*slot)));
            format!("\n\n`T` stands for {} or vectors of them.{}", domain.description(), other.unwrap_or_default())
        }
        Form::Atomic => "\n\n`place` is an integer of 32 or 64 bits in a buffer or a workgroup variable.".to_owned(),
        _ => String::new(),
    };
    format!("{}{note}", builtin.summary())
}

pub(super) fn attribute_documentation(name: &str) -> Option<String> {
    attribute_summaries().find(|(own, _)| *own == name).map(|(_, summary)| summary)
}

pub(super) fn type_documentation(ty: &Ty) -> Option<String> {
    Some(match *ty {
        Ty::Scalar(Primitive::Bool) => "`true` or `false`.".to_owned(),
        Ty::Scalar(primitive) => match (8 * primitive.scalar().bytes(), primitive.range()) {
            (bits, Some(range)) => {
                format!("A {bits}-bit integer from {} to {}, which wraps.", range.start(), range.end())
            }
            (bits, None) => format!("A {bits}-bit IEEE 754 float."),
        },
        Ty::Vector(component, size) => {
            let [xyzw, rgba] = ["xyzw", "rgba"].map(|letters| &letters[..usize::from(size)]);
            let constructor = Builtin::Vector(component, size).name();
            format!(
                "A vector of {size} `{component:?}`s, made with `{constructor}(...)`. Swizzles use `{xyzw}` or `{rgba}`."
            )
        }
        Ty::Matrix(size) => format!("A matrix of {size} columns of `Vec{size}`, made with `mat{size}(...)`."),
        Ty::Texture(texture) => texture_documentation(texture),
        Ty::Slice(_) => "Read-only elements that the host binds, with `[index]`, `.len()` and `for`.".to_owned(),
        Ty::Buffer(_) => {
            "Elements that the host binds and any stage can write, with `[index]`, `.len()` and `for`.".to_owned()
        }
        Ty::Never => "The type of an expression that never gives a value, such as `return`.".to_owned(),
        _ if ty.is_void() => "The type of `()`, and the result of a function that declares none.".to_owned(),
        _ => return None,
    })
}

fn texture_documentation(texture: TextureType) -> String {
    let ty = Ty::Texture(texture);
    let header = |method: Builtin| format!("\n- `{}`", Prototype::new(method, Some(&ty)).header(method.name()));
    let methods: String = Builtin::methods().filter(|&method| ty.has_builtin(method)).map(header).collect();
    let access = if texture.is_storage { "whose texels any stage can write" } else { "with its sampler" };
    format!("An image that the host binds to a `@uniform static`, {access}.\n{methods}")
}
