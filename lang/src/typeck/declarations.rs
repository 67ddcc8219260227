//! The types that items declare, and the rules that a declaration must keep whatever its body does.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::cycles::{self, MAX_NESTING};
use super::{Checker, Definition, DefinitionKind, Implementation, Signature, Ty};
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{Abi, Function, FunctionRef, GenericId, ItemId, ItemKind, TypeId};
use qlpipe_mir::source::Span;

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

    fn check_abi(&mut self, Abi { name, span }: &Abi) {
        if name != "c" {
            let error = Diagnostic::error(Code::UnsupportedAbi, *span, format!("unsupported ABI \"{name}\""));
            self.report(error.with_help("the only ABI is \"c\", in lower case"));
        }
    }

    fn check_extern(&mut self, id: FunctionRef, function: &Function, signature: &Signature) {
        let problem = if self.parent(id).is_some() {
            Some("a method cannot be `extern`")
        } else if !signature.generics.is_empty() {
            Some("an `extern` function cannot be generic")
        } else if function.body.is_some() && matches!(id, FunctionRef::ExternBlockMember { .. }) {
            Some("a function in an `extern` block cannot have a body")
        } else {
            None
        };
        if let Some(message) = problem {
            self.error(Code::Extern, function.name.span, message);
            return;
        }
        let parameters = function.parameters.iter().map(|parameter| parameter.ty).zip(&signature.parameters);
        let result = Some(&signature.result).filter(|result| !result.is_void() && **result != Ty::Never);
        for (written, ty) in parameters.chain(result.map(|result| (function.result, result))) {
            if let Some(written) = written.filter(|_| !matches!(ty, Ty::Scalar(_)) && !self.table.has_error(ty)) {
                let message = format!("{} cannot cross to or from C", self.show(ty));
                let error = Diagnostic::error(Code::Extern, self.module.types[written].span, message);
                self.report(error.with_help("only numbers and `Bool` can; pass the parts one by one"));
            }
        }
    }

    /// Each file has its own namespace, but C symbols are shared by all.
    fn check_symbols(&mut self) {
        let module = self.module;
        let mut symbols = HashMap::<&str, FunctionRef>::default();
        for id in self.reachable_items().into_iter().flat_map(|item| module.functions_of(item)) {
            let function = module.function(id);
            if function.abi.is_none() {
                continue;
            }
            self.typing.interface.exports.extend(function.body.map(|_| id));
            let Some(earlier) = symbols.insert(&function.name.text, id) else { continue };
            let (first, signatures) = (module.function(earlier), &self.typing.signatures);
            let types = |id| signatures[id].parameters.iter().chain([&signatures[id].result]);
            let message = if first.name.span.file == function.name.span.file {
                continue;
            } else if first.body.is_some() || function.body.is_some() {
                format!("the C symbol `{}` is defined in one file and declared again in another", function.name)
            } else if types(&earlier).ne(types(&id)) {
                format!("the C symbol `{}` is declared with two signatures", function.name)
            } else {
                continue;
            };
            self.report(
                Diagnostic::error(Code::Extern, function.header, message)
                    .with_related(first.header, "also declared here"),
            );
        }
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
            // Rejects types that contain themselves, so that every walk over fields terminates.
            if let Some(definition) = self.typing.definitions.get_mut(&problem.node) {
                definition.variants.iter_mut().flatten().for_each(|field| *field = Ty::Error);
            }
        }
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
