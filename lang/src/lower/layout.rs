//! Concrete types as lowering lays them out, and as MIR describes them to the host.

use std::collections::BTreeMap;

use qlpipe_mir::source::Span;
use qlpipe_mir::{Field, Scalar, Type, Variant};

use super::session::Session;
use super::tree::{Layout, Tree};
use super::{Lowered, limits};
use crate::ty::Ty;
use crate::typeck::DefinitionKind;

/// The number that a concrete length stands for.
pub(super) fn length(ty: &Ty) -> u32 {
    let Ty::Length(length) = *ty else { unreachable!("an instance knows every length") };
    length
}

impl Layout {
    /// How many words a value takes in a [`Memory`](qlpipe_mir::Memory).
    pub(super) fn words(&self) -> u32 {
        self.leaves().into_iter().map(|(scalar, count)| scalar.words() * count.unwrap_or(1)).sum()
    }
}

impl Session<'_> {
    /// The smallest layout of a concrete type, in which function values have no targets.
    pub(super) fn layout(&self, ty: &Ty, span: Span) -> Lowered<Layout> {
        let layout = self.expand(ty, 0, &mut 0).ok_or_else(|| limits::too_many_parts(span))?;
        limits::check_value(&layout, span)?;
        Ok(layout)
    }

    /// Gives up as soon as the layout is too large, because a few declarations can describe an enormous one.
    fn expand(&self, ty: &Ty, depth: usize, nodes: &mut usize) -> Option<Layout> {
        *nodes += 1;
        if *nodes > limits::VALUE_NODES || depth > limits::VALUE_DEPTH {
            return None;
        }
        let mut group = |types: &[Ty]| {
            types.iter().map(|ty| self.expand(ty, depth + 1, nodes)).collect::<Option<_>>().map(Tree::Group)
        };
        let vector = |scalar, size: u8| Tree::Group(vec![Tree::Leaf(scalar); size.into()]);
        Some(match ty {
            Ty::Scalar(primitive) => Tree::Leaf(primitive.scalar()),
            Ty::Vector(component, size) => vector(component.scalar(), *size),
            Ty::Matrix(size) => Tree::Group(vec![vector(Scalar::F32, *size); (*size).into()]),
            Ty::Array(element, len) => Tree::Array(length(len), self.expand(element, depth + 1, nodes)?.into()),
            Ty::Tuple(elements) => group(elements)?,
            Ty::Named(item, arguments) => {
                let definition = &self.typing.definitions[item];
                let mut variants =
                    (0..definition.variants.len() as u32).map(|variant| group(&definition.fields(variant, arguments)));
                match definition.kind {
                    DefinitionKind::Struct => variants.next()??,
                    DefinitionKind::Opaque => variants.next()??.into_part(0),
                    DefinitionKind::Enum => {
                        Tree::Group([Some(Tree::Leaf(Scalar::U32))].into_iter().chain(variants).collect::<Option<_>>()?)
                    }
                }
            }
            Ty::Function(..) => Tree::Function(Scalar::U32, BTreeMap::new()),
            Ty::Texture(_) | Ty::Slice(_) | Ty::Buffer(_) => Tree::Leaf(Scalar::U32),
            Ty::Never | Ty::Error | Ty::Length(_) | Ty::Generic(_) | Ty::Variable(_) => Tree::VOID,
        })
    }

    /// A concrete type as the host sees it, unless it holds a function or a buffer.
    pub(super) fn describe(&self, ty: &Ty, span: Span) -> Lowered<Option<Type>> {
        self.layout(ty, span)?;
        let all = |types: &[Ty]| types.iter().map(|ty| self.describe(ty, span)).collect::<Lowered<Option<Vec<_>>>>();
        Ok(match ty {
            Ty::Scalar(primitive) => Some(Type::Scalar(primitive.scalar())),
            Ty::Vector(component, size) => Some(Type::Vector(component.scalar(), *size)),
            Ty::Matrix(size) => Some(Type::Matrix(*size)),
            Ty::Array(element, len) => self.describe(element, span)?.map(|ty| Type::Array(ty.into(), length(len))),
            Ty::Tuple(elements) => all(elements)?.map(Type::Tuple),
            Ty::Named(item, arguments) => {
                let definition = &self.typing.definitions[item];
                let Some(data) = self.hir.data(*item) else {
                    return self.describe(&definition.fields(0, arguments)[0], span);
                };
                let mut variants = Vec::new();
                for (position, variant) in (0..).zip(&data.variants) {
                    let Some(types) = all(&definition.fields(position, arguments))? else { return Ok(None) };
                    let fields =
                        variant.fields.iter().zip(types).map(|(field, ty)| Field { name: field.name.text.clone(), ty });
                    variants.push(Variant { name: variant.name.text.clone(), fields: fields.collect() });
                }
                Some(match definition.kind {
                    DefinitionKind::Enum => Type::Enum(data.name.text.clone(), variants),
                    _ => Type::Struct(data.name.text.clone(), variants.swap_remove(0).fields),
                })
            }
            Ty::Function(..) | Ty::Buffer(_) => None,
            Ty::Texture(texture) => Some(Type::Texture(*texture)),
            // An element may mention the type that holds the slice, so the element type is given only for a resource
            // itself.
            Ty::Slice(_) => Some(Type::Slice(Type::Tuple(Vec::new()).into())),
            Ty::Never | Ty::Error | Ty::Length(_) | Ty::Generic(_) | Ty::Variable(_) => Some(Type::Tuple(Vec::new())),
        })
    }

    pub(super) fn is_enum(&self, ty: &Ty) -> bool {
        matches!(ty, Ty::Named(item, _) if self.typing.definitions[item].kind == DefinitionKind::Enum)
    }
}
