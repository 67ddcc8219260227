//! Walks every item with the locals and generic parameters in scope, and resolves each name that it meets.

use foldhash::{HashMap, HashSet};
use qlpipe_mir::source::Span;

use super::scope::{Scopes, duplicate};
use super::{Loaded, Resolution, Resolutions, TypeResolution, ValueResolution, prelude};
use crate::diagnostic::{Code, Diagnostic, Diagnostics};
use crate::hir::{
    Attribute, Block, ExprId, ExprKind, Function, Generics, ItemId, ItemKind, Iterable, LocalId, MAX_MEMBERS, Module,
    Name, PatternId, PatternKind, Statement, TypeId, TypeKind,
};

/// The kind of name that a path is expected to be. Only a value can be a local.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Namespace {
    Value,
    Type,
    Pattern,
}

struct Resolver<'a> {
    loaded: &'a Loaded,
    module: &'a Module,
    scopes: &'a Scopes<'a>,
    diagnostics: &'a mut Diagnostics,
    resolutions: Resolutions,
    /// The generic parameters and `Self`, innermost last.
    generics: Vec<(&'a str, Resolution)>,
    /// The bindings of each name, innermost last, each with the number of closures around it.
    locals: HashMap<&'a str, Vec<(LocalId, usize)>>,
    /// The names in `locals`, in the order that they were bound.
    bound: Vec<&'a str>,
    closures: Vec<ExprId>,
    /// Each closure with each local that it captures.
    captured: HashSet<(ExprId, LocalId)>,
    /// The globals with no written type that have been named since the last initialiser began.
    named_globals: Vec<(ItemId, Span)>,
}

pub(super) fn resolve_items(loaded: &Loaded, scopes: &Scopes<'_>, diagnostics: &mut Diagnostics) -> Resolutions {
    let module = &loaded.module;
    let mut resolver = Resolver {
        loaded,
        module,
        scopes,
        diagnostics,
        resolutions: Resolutions { paths: module.exprs.map(|_| None), ..Resolutions::default() },
        generics: Vec::new(),
        locals: HashMap::default(),
        bound: Vec::new(),
        closures: Vec::new(),
        captured: HashSet::default(),
        named_globals: Vec::new(),
    };
    for &item in module.files.values().flat_map(|file| &file.items) {
        resolver.item(item);
    }
    resolver.resolutions
}

impl<'a> Resolver<'a> {
    fn reject_duplicates(&mut self, what: &str, names: impl IntoIterator<Item = &'a Name>) {
        let mut names: Vec<&Name> = names.into_iter().filter(|name| name.text != "_").collect();
        names.sort_by_key(|name| (&name.text, name.span));
        for same in names.chunk_by(|a, b| a.text == b.text) {
            self.diagnostics.extend(same[1..].iter().map(|name| duplicate(what, name, same[0].span)));
        }
    }

    fn item(&mut self, id: ItemId) {
        let (module, outer) = (self.module, self.generics.len());
        let item = &module.items[id];
        match &item.kind {
            ItemKind::Function(function) => self.function(function),
            ItemKind::ExternBlock(block) => block.functions.iter().for_each(|function| self.function(function)),
            ItemKind::Global(global) => {
                self.attributes(&global.attributes);
                global.ty.into_iter().for_each(|ty| self.ty(ty));
                self.named_globals.clear();
                global.value.into_iter().for_each(|value| self.expr(value));
                if global.ty.is_none() {
                    self.resolutions.inferred_globals.insert(id, std::mem::take(&mut self.named_globals));
                }
            }
            ItemKind::Struct(data) | ItemKind::Enum(data) => {
                self.declare_generics(&data.generics);
                self.reject_duplicates("the variant", data.variants.iter().map(|variant| &variant.name));
                for variant in &data.variants {
                    self.reject_duplicates("the field", variant.fields.iter().map(|field| &field.name));
                    for field in &variant.fields {
                        self.ty(field.ty);
                        field.default.into_iter().for_each(|default| self.expr(default));
                    }
                }
            }
            ItemKind::Alias(alias) => {
                self.declare_generics(&alias.generics);
                self.ty(alias.ty);
            }
            ItemKind::Trait(declared) => {
                self.generics.push(("Self", Resolution::Generic(declared.this)));
                self.declare_generics(&declared.generics);
            }
            ItemKind::Impl(implementation) => {
                self.generics.push(("Self", Resolution::Type(TypeResolution::This(id))));
                self.declare_generics(&implementation.generics);
                implementation.implemented.into_iter().chain([implementation.target]).for_each(|ty| self.ty(ty));
            }
            ItemKind::Error(_) => {}
        }
        self.reject_duplicates("the method", item.methods().iter().filter_map(|&method| module.items[method].name()));
        item.methods().iter().for_each(|&method| self.item(method));
        self.generics.truncate(outer);
    }

    fn attributes(&mut self, attributes: &[Attribute]) {
        attributes.iter().flat_map(|attribute| &attribute.arguments).for_each(|&argument| self.expr(argument));
    }

    fn declare_generics(&mut self, generics: &Generics) {
        let module = self.module;
        let named = generics.parameters.iter().map(|&generic| (&module.generics[generic].name, generic));
        self.reject_duplicates("the generic parameter", named.clone().map(|(name, _)| name));
        self.generics.extend(named.map(|(name, generic)| (name.text.as_str(), Resolution::Generic(generic))));
        for bound in &generics.bounds {
            bound.traits.iter().chain([&bound.subject]).for_each(|&ty| self.ty(ty));
        }
    }

    fn function(&mut self, function: &Function) {
        self.attributes(&function.attributes);
        let outer = self.generics.len();
        self.declare_generics(&function.generics);
        function
            .parameters
            .iter()
            .filter_map(|parameter| parameter.ty)
            .chain(function.result)
            .for_each(|ty| self.ty(ty));
        function.parameters.iter().filter_map(|parameter| parameter.default).for_each(|default| self.expr(default));
        self.scoped(|this| {
            this.bind(
                "the parameter",
                &function.parameters.iter().map(|parameter| parameter.local).collect::<Vec<_>>(),
            );
            function.body.into_iter().for_each(|body| this.expr(body));
        });
        self.generics.truncate(outer);
    }

    fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = self.bound.len();
        walk(self);
        for name in self.bound.drain(outer..) {
            self.locals.get_mut(name).and_then(Vec::pop);
        }
    }

    fn bind(&mut self, what: &str, locals: &[LocalId]) {
        let module = self.module;
        if locals.len() > 1 {
            self.reject_duplicates(what, locals.iter().map(|&local| &module.locals[local].name));
        }
        for &local in locals {
            let name = module.locals[local].name.text.as_str();
            if name != "_" {
                self.locals.entry(name).or_default().push((local, self.closures.len()));
                self.bound.push(name);
            }
        }
    }

    fn bind_pattern(&mut self, pattern: PatternId) {
        let mut locals = Vec::new();
        self.pattern(pattern, &mut locals);
        self.bind("the binding", &locals);
    }

    fn pattern(&mut self, pattern: PatternId, locals: &mut Vec<LocalId>) {
        let kind = &self.module.patterns[pattern].kind;
        match *kind {
            PatternKind::Binding(local) => locals.push(local),
            PatternKind::Value(path) | PatternKind::Variant { path, .. } | PatternKind::Record { path, .. } => {
                self.path(path, Namespace::Pattern);
            }
            _ => {}
        }
        kind.children().for_each(|child| self.pattern(child, locals));
    }

    fn ty(&mut self, ty: TypeId) {
        match &self.module.types[ty].kind {
            TypeKind::Error => {}
            TypeKind::Named { path, arguments } => {
                self.path(*path, Namespace::Type);
                arguments.iter().for_each(|&argument| self.ty(argument));
            }
            TypeKind::Tuple(elements) => elements.iter().for_each(|&element| self.ty(element)),
            TypeKind::Array { element, length } => {
                self.ty(*element);
                self.expr(*length);
            }
            TypeKind::Function { parameters, result } => parameters.iter().chain([result]).for_each(|&ty| self.ty(ty)),
            TypeKind::Length(length) => self.expr(*length),
        }
    }

    fn expr(&mut self, expr: ExprId) {
        let module = self.module;
        match &module.exprs[expr].kind {
            ExprKind::Name(_) | ExprKind::Member { .. } => {
                self.path(expr, Namespace::Value);
                if let Some(Resolution::Generic(generic)) = self.resolutions.paths[expr] {
                    self.resolutions.lengths.entry(generic).or_insert(module.exprs[expr].span);
                }
            }
            ExprKind::Record { path, fields } => {
                self.path(*path, Namespace::Type);
                fields.iter().for_each(|field| self.expr(field.value));
            }
            ExprKind::Cast { value, ty } => {
                self.expr(*value);
                self.ty(*ty);
            }
            ExprKind::Block(block) => self.scoped(|this| this.block(block)),
            ExprKind::Match { scrutinee, arms } => {
                self.expr(*scrutinee);
                for arm in arms {
                    self.scoped(|this| {
                        this.bind_pattern(arm.pattern);
                        arm.guard.into_iter().chain([arm.body]).for_each(|part| this.expr(part));
                    });
                }
            }
            ExprKind::For { pattern, iterable, body } => {
                match *iterable {
                    Iterable::Range { start, end, .. } => [start, end].into_iter().for_each(|bound| self.expr(bound)),
                    Iterable::Elements(elements) => self.expr(elements),
                }
                self.scoped(|this| {
                    this.bind_pattern(*pattern);
                    this.expr(*body);
                });
            }
            ExprKind::Closure { parameters, body } => self.closure(expr, parameters, *body),
            other => other.for_each_child(|child| self.expr(child)),
        }
    }

    fn closure(&mut self, closure: ExprId, parameters: &[(LocalId, Option<TypeId>)], body: ExprId) {
        parameters.iter().filter_map(|(_, ty)| *ty).for_each(|ty| self.ty(ty));
        self.resolutions.captures.insert(closure, Vec::new());
        self.closures.push(closure);
        self.scoped(|this| {
            this.bind("the parameter", &parameters.iter().map(|(local, _)| *local).collect::<Vec<_>>());
            this.expr(body);
        });
        self.closures.pop();
    }

    fn block(&mut self, block: &Block) {
        for statement in &block.statements {
            match *statement {
                Statement::Let { pattern, ty, value } => {
                    ty.into_iter().for_each(|ty| self.ty(ty));
                    self.expr(value);
                    self.bind_pattern(pattern);
                }
                Statement::Defer(expr) | Statement::Expr(expr) => self.expr(expr),
            }
        }
        block.tail.into_iter().for_each(|tail| self.expr(tail));
    }

    fn path(&mut self, expr: ExprId, namespace: Namespace) {
        let found = match &self.module.exprs[expr].kind {
            ExprKind::Name(name) => self.lookup(name, namespace).ok_or_else(|| self.unknown(name, namespace)),
            ExprKind::Member { base, name } => {
                self.path(*base, namespace);
                match self.resolutions.paths[*base] {
                    Some(Resolution::File(file)) => self.scopes.member(file, name),
                    Some(Resolution::Error) => Ok(Resolution::Error),
                    _ => return,
                }
            }
            _ => return self.expr(expr),
        };
        if let Ok(Resolution::Value(ValueResolution::Global(item))) = found
            && self.module.global(item).ty.is_none()
        {
            self.named_globals.push((item, self.module.exprs[expr].span));
        }
        self.resolutions.paths[expr] = Some(found.unwrap_or_else(|error| {
            self.diagnostics.push(error);
            Resolution::Error
        }));
    }

    fn lookup(&mut self, name: &Name, namespace: Namespace) -> Option<Resolution> {
        if namespace == Namespace::Value
            && let Some(&(local, depth)) = self.locals.get(name.text.as_str()).and_then(|bindings| bindings.last())
        {
            for &closure in &self.closures[depth..] {
                let captures = self.resolutions.captures.entry(closure).or_default();
                // Lowering rejects a closure with more captures than this, as a value with too many parts.
                if captures.len() <= MAX_MEMBERS && self.captured.insert((closure, local)) {
                    captures.push(local);
                }
            }
            return Some(Resolution::Value(ValueResolution::Local(local)));
        }
        let generic = self.generics.iter().rfind(|(known, _)| *known == name.text).map(|(_, found)| found.clone());
        generic
            .or_else(|| self.scopes.lookup(name))
            .or_else(|| prelude::lookup(&name.text, self.loaded.files[name.span.file].is_std()))
    }

    fn unknown(&self, name: &Name, namespace: Namespace) -> Diagnostic {
        let what = if namespace == Namespace::Type { "the type " } else { "" };
        let mut error = Diagnostic::error(Code::UnknownName, name.span, format!("cannot find {what}`{name}`"))
            .with_label("not in scope here");
        if !self.diagnostics.has_room() {
            return error;
        }
        if let Some(explained) = prelude::explain(name, &error, namespace == Namespace::Type) {
            return explained;
        }
        if let Some(owner) = self.enum_with_variant(name) {
            return error.with_help(format!("write `{owner}.{name}`"));
        }
        if namespace == Namespace::Pattern {
            error = error.with_help("in a pattern, only a name that starts with a lower-case letter or `_` binds");
        }
        let suits =
            |resolution: &Resolution| namespace != Namespace::Type || !matches!(resolution, Resolution::Value(_));
        let locals = self.bound.iter().copied().filter(|_| namespace == Namespace::Value);
        let items = self.scopes.entries(name.span.file).filter(|(_, found)| suits(found)).map(|(name, _)| name);
        let builtins = prelude::entries().filter(|(_, found)| suits(found)).map(|(name, _)| name);
        let mut candidates: Vec<&str> =
            locals.chain(self.generics.iter().map(|(name, _)| *name)).chain(items).collect();
        builtins.for_each(|name| candidates.push(name));
        error.with_suggestion(&name.text, candidates)
    }

    fn enum_with_variant(&self, name: &Name) -> Option<&Name> {
        self.module.files[name.span.file].items.iter().find_map(|&item| match &self.module.items[item].kind {
            ItemKind::Enum(data) if data.variants.iter().any(|variant| variant.name.text == name.text) => {
                Some(&data.name)
            }
            _ => None,
        })
    }
}
