//! The types that items declare, and the checks of a declaration that do not depend on its body.

use std::collections::BTreeMap;

use qlpipe_mir::source::Span;

use super::cycles::{self, MAX_NESTING};
use super::{Checker, Definition, DefinitionKind, Implementation, Signature};
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{FunctionRef, GenericId, ItemId, ItemKind, TypeId};
use crate::ty::Ty;

impl Checker<'_> {
    pub(super) fn declare_items(&mut self) {
        let module = self.module;
        for (id, item) in module.items.iter() {
            if let (Some(_), Some(name)) = (item.parent, item.name()) {
                self.methods.entry(&name.text).or_default().push(id);
            }
        }
        for id in self.reachable_items() {
            self.declare(id);
        }
        self.reject_infinite_types();
        self.check_symbols();
    }

    /// Every item and method, except the members of an item that failed to parse.
    pub(super) fn reachable_items(&self) -> Vec<ItemId> {
        let top = self.module.files.values().flat_map(|file| &file.items);
        top.flat_map(|item| [item].into_iter().chain(self.module.items[*item].methods())).copied().collect()
    }

    fn declare(&mut self, id: ItemId) {
        let item = &self.module.items[id];
        self.declare_bounds(id);
        match &item.kind {
            ItemKind::Function(function) => function.abi.iter().for_each(|abi| self.check_abi(abi)),
            ItemKind::ExternBlock(block) => {
                self.check_abi(&block.abi);
                let own =
                    block.functions.iter().flat_map(|function| &function.abi).filter(|abi| abi.span != block.abi.span);
                own.for_each(|abi| self.check_abi(abi));
            }
            ItemKind::Global(global) => {
                let ty = global.ty.map(|ty| (id, self.written(ty)));
                self.typing.globals.extend(ty);
            }
            ItemKind::Struct(data) | ItemKind::Enum(data) => {
                let kind =
                    if matches!(item.kind, ItemKind::Enum(_)) { DefinitionKind::Enum } else { DefinitionKind::Struct };
                let variants =
                    data.variants.iter().map(|it| it.fields.iter().map(|field| self.written(field.ty)).collect());
                let definition =
                    Definition { kind, generics: data.generics.parameters.clone(), variants: variants.collect() };
                self.typing.definitions.insert(id, definition);
            }
            ItemKind::Alias(alias) if alias.is_opaque => {
                let (generics, variants) = (alias.generics.parameters.clone(), vec![vec![self.written(alias.ty)]]);
                self.typing.definitions.insert(id, Definition { kind: DefinitionKind::Opaque, generics, variants });
            }
            ItemKind::Alias(_) => _ = self.expansion(id, item.span),
            ItemKind::Impl(implementation) => {
                let target = self.expansion(id, item.span);
                let predicate = implementation.implemented.and_then(|written| self.predicate(target.clone(), written));
                let (implemented, head) = predicate.map_or((None, vec![target]), |it| (Some(it.implemented), it.head));
                self.typing.implementations.push(Implementation { item: id, implemented, head });
            }
            ItemKind::Trait(_) | ItemKind::Error(_) => {}
        }
        for function in self.module.functions_of(id) {
            self.declare_function(function);
        }
    }

    /// The parameters that a member of `owner` inherits.
    pub(super) fn inherited_generics(&self, owner: ItemId) -> Vec<GenericId> {
        let item = &self.module.items[owner];
        let this = if let ItemKind::Trait(declared) = &item.kind { Some(declared.this) } else { None };
        this.into_iter().chain(item.generics().parameters.iter().copied()).collect()
    }

    pub(super) fn parent(&self, function: FunctionRef) -> Option<ItemId> {
        self.module.items[self.module.function_owner_item(function)].parent
    }

    fn declare_function(&mut self, id: FunctionRef) {
        let (function, parent) = (self.module.function(id), self.parent(id));
        let parameters = function.parameters.iter().map(|parameter| {
            let span = self.module.locals[parameter.local].name.span;
            let ty = match (parameter.ty, parent.map(|parent| (parent, &self.module.items[parent].kind))) {
                (Some(written), _) => self.written(written),
                (None, Some((_, ItemKind::Trait(declared)))) => Ty::Generic(declared.this),
                (None, Some((parent, _))) => self.expansion(parent, span),
                (None, None) => self.report(
                    Diagnostic::error(Code::Declaration, span, "only a method can take `self`")
                        .with_help("put the function in an `impl` block"),
                ),
            };
            self.typing.locals[parameter.local] = ty.clone();
            ty
        });
        let parameters = parameters.collect();
        let result = function.result.map_or_else(Ty::void, |result| self.written(result));
        let mut generics = parent.map_or_else(Vec::new, |parent| self.inherited_generics(parent));
        generics.extend(&function.generics.parameters);
        let signature = Signature { generics, parameters, result };

        let in_trait = parent.is_some_and(|parent| matches!(self.module.items[parent].kind, ItemKind::Trait(_)));
        if function.abi.is_some() {
            self.check_extern(id, function, &signature);
        } else if function.body.is_none() && !in_trait {
            let error =
                Diagnostic::error(Code::Declaration, function.header, format!("`{}` has no body", function.name));
            self.report(error.with_help("give it one, or declare a C function with `extern \"c\" fn`"));
        }
        self.typing.signatures.insert(id, signature);
    }

    fn written_fields(&self, item: ItemId) -> Vec<TypeId> {
        match &self.module.items[item].kind {
            ItemKind::Alias(alias) => vec![alias.ty],
            _ => self
                .module
                .data(item)
                .iter()
                .flat_map(|data| &data.variants)
                .flat_map(|it| &it.fields)
                .map(|it| it.ty)
                .collect(),
        }
    }

    fn reject_infinite_types(&mut self) {
        fn held(ty: &Ty, span: Span, found: &mut Vec<(ItemId, Span)>) {
            if let Ty::Named(item, _) = ty {
                found.push((*item, span));
            }
            if !matches!(ty, Ty::Function(..)) {
                ty.children().for_each(|child| held(child, span, found));
            }
        }
        let mut graph = BTreeMap::new();
        for (&item, definition) in &self.typing.definitions {
            for (ty, written) in definition.variants.iter().flatten().zip(self.written_fields(item)) {
                held(ty, self.module.types[written].span, graph.entry(item).or_default());
            }
        }
        for problem in cycles::find(&graph) {
            let name = self.module.items[problem.node].name().map_or("_", |name| &name.text);
            self.report(if problem.is_cycle {
                Diagnostic::error(
                    Code::Cycle,
                    problem.span,
                    format!("`{name}` contains itself, so it would have no end"),
                )
                .with_help("keep the values in an array, and store an index")
            } else {
                Diagnostic::error(Code::Limit, problem.span, format!("`{name}` nests more than {MAX_NESTING} types"))
            });
            // Break the cycle, so that every walk over fields terminates.
            if let Some(definition) = self.typing.definitions.get_mut(&problem.node) {
                definition.variants.iter_mut().flatten().for_each(|field| *field = Ty::Error);
            }
        }
    }

    /// Requires plain data, which the host can store as bytes.
    pub(super) fn require_plain_data(&mut self, ty: &Ty, what: &str, span: Span) -> bool {
        let part =
            self.find_part(ty, |part| !matches!(part, Ty::Scalar(_) | Ty::Vector(..) | Ty::Matrix(_) | Ty::Named(..)));
        part.map(|part| self.error(Code::Stage, span, format!("{what} cannot hold {}", self.show(&part)))).is_none()
    }

    /// The first part of a value of type `ty`, other than a struct, tuple or array, that passes a test.
    pub(super) fn find_part(&self, ty: &Ty, test: impl Fn(&Ty) -> bool) -> Option<Ty> {
        /// Lowering rejects a type with more parts than this, so it does not matter what lies beyond.
        const MAX_PARTS: usize = 1 << 16;
        let mut pending = vec![ty.clone()];
        for _ in 0..MAX_PARTS {
            let ty = pending.pop().filter(|_| !self.table.is_exhausted())?;
            self.table.spend(1);
            match &ty {
                Ty::Error => {}
                Ty::Tuple(elements) => pending.extend(elements.iter().cloned()),
                Ty::Array(element, _) => pending.push(Ty::clone(element)),
                Ty::Named(item, arguments) => {
                    let definition = &self.typing.definitions[item];
                    if definition.kind == DefinitionKind::Enum && test(&ty) {
                        return Some(ty);
                    }
                    pending
                        .extend((0..definition.variants.len()).flat_map(|at| definition.fields(at as u32, arguments)));
                }
                _ if test(&ty) => return Some(ty),
                _ => {}
            }
        }
        None
    }
}
