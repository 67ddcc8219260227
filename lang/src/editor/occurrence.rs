//! Every name in the source, with the thing that it declares or refers to.

use qlpipe_mir::source::{FileId, Span};

use crate::Analysis;
use crate::builtin::{Builtin, Constant};
use crate::hir::{
    ExprId, ExprKind, FunctionRef, GenericId, ItemId, ItemKind, LocalId, Module, Name, PatternKind, VariantForm,
};
use crate::resolve::{Resolution, TypeResolution, ValueResolution};
use crate::ty::Ty;
use crate::typeck::{Callee, Meaning};

/// Something that has a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Symbol {
    /// A parameter or binding.
    Local(LocalId),
    /// A function, method or extern declaration.
    Function(FunctionRef),
    /// A const, static, struct, enum, alias or trait.
    Item(ItemId),
    /// A type or length parameter.
    Generic(GenericId),
    /// An enum, and the position of a variant.
    Variant(ItemId, u32),
    /// A struct or enum, the position of a variant, and that of a field.
    Field(ItemId, u32, u32),
    /// A file that is used.
    File(FileId),
    /// A built-in function.
    Builtin(Builtin),
    /// A built-in method, and the type that it is called on.
    Method(Builtin, Ty),
    /// A built-in constant.
    Constant(Constant),
    /// A built-in type.
    Type(Ty),
    /// The swizzle that this expression is.
    Swizzle(ExprId),
}

impl Symbol {
    /// The name in its declaration, or the start of a file.
    pub fn declaration(&self, module: &Module) -> Option<Span> {
        let variant = |item, position: u32| Some(&module.data(item)?.variants[position as usize]);
        Some(match *self {
            Self::Local(local) => module.locals[local].name.span,
            Self::Function(function) => module.function(function).name.span,
            Self::Item(item) => module.items[item].name()?.span,
            Self::Generic(generic) => module.generics[generic].name.span,
            Self::Variant(item, position) => variant(item, position)?.name.span,
            Self::Field(item, position, field) => variant(item, position)?.fields[field as usize].name.span,
            Self::File(file) => Span { file, start: 0, end: 0 },
            Self::Builtin(_) | Self::Method(..) | Self::Constant(_) | Self::Type(_) | Self::Swizzle(_) => return None,
        })
    }
}

/// One name in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Occurrence {
    /// The name.
    pub span: Span,
    /// What it declares or refers to.
    pub symbol: Symbol,
}

struct Collector<'a> {
    analysis: &'a Analysis,
    module: &'a Module,
    found: Vec<Occurrence>,
}

impl Analysis {
    /// Every name that resolves. A field shorthand occurs twice, first as the local.
    pub fn occurrences(&self) -> Vec<Occurrence> {
        let mut collector = Collector { analysis: self, module: self.module(), found: Vec::new() };
        collector.declarations();
        collector.paths();
        self.module().exprs.handles().for_each(|expr| collector.members(expr));
        collector.patterns();
        collector.found
    }
}

impl Collector<'_> {
    fn add(&mut self, name: &Name, symbol: Symbol) {
        self.found.push(Occurrence { span: name.span, symbol });
    }

    fn declarations(&mut self) {
        let module = self.module;
        let mut symbols: Vec<Symbol> = module.locals.handles().map(Symbol::Local).collect();
        for (id, item) in module.items.iter().filter(|(_, item)| !matches!(item.kind, ItemKind::Error(_))) {
            match &module.functions_of(id)[..] {
                [] => symbols.push(Symbol::Item(id)),
                functions => symbols.extend(functions.iter().copied().map(Symbol::Function)),
            }
            symbols.extend(item.generics().parameters.iter().copied().map(Symbol::Generic));
            for (position, variant) in (0..).zip(module.data(id).into_iter().flat_map(|data| &data.variants)) {
                symbols.extend(matches!(item.kind, ItemKind::Enum(_)).then_some(Symbol::Variant(id, position)));
                if variant.form == VariantForm::Record {
                    symbols.extend((0..variant.fields.len() as u32).map(|field| Symbol::Field(id, position, field)));
                }
            }
        }
        let occurrence = |symbol: Symbol| Some(Occurrence { span: symbol.declaration(module)?, symbol });
        self.found.extend(symbols.into_iter().filter_map(occurrence));
    }

    fn resolved(&mut self, name: &Name, resolution: &Resolution) {
        let symbol = match resolution.clone() {
            Resolution::Value(ValueResolution::Local(local)) => Symbol::Local(local),
            Resolution::Value(ValueResolution::Function(function)) => Symbol::Function(function),
            Resolution::Value(ValueResolution::Variant(item, position)) => Symbol::Variant(item, position),
            Resolution::Value(ValueResolution::Builtin(builtin)) => Symbol::Builtin(builtin),
            Resolution::Value(ValueResolution::Constant(constant)) => Symbol::Constant(constant),
            Resolution::Value(ValueResolution::Global(item))
            | Resolution::Type(TypeResolution::Item(item))
            | Resolution::Trait(item) => Symbol::Item(item),
            Resolution::Type(TypeResolution::Builtin(ty)) => Symbol::Type(ty),
            Resolution::Type(TypeResolution::Container(container)) => Symbol::Type(container.of(Ty::Error)),
            Resolution::Type(TypeResolution::This(owner)) => {
                match self.analysis.typing().implementations.iter().find(|it| it.item == owner).map(|it| &it.head[0]) {
                    Some(Ty::Named(item, _)) => Symbol::Item(*item),
                    Some(ty) => Symbol::Type(ty.clone()),
                    None => return,
                }
            }
            Resolution::Generic(generic) => Symbol::Generic(generic),
            Resolution::File(file) => Symbol::File(file),
            Resolution::Error => return,
        };
        self.add(name, symbol);
    }

    fn paths(&mut self) {
        let (module, resolutions) = (self.module, self.analysis.resolutions());
        for (expr, resolution) in module.exprs.values().zip(resolutions.paths.values()) {
            if let (ExprKind::Name(name) | ExprKind::Member { name, .. }, Some(resolution)) = (&expr.kind, resolution) {
                self.resolved(name, resolution);
            }
        }
        for (import, segments) in module.imports.values().zip(resolutions.imports.values()) {
            for (name, resolution) in import.path.iter().zip(segments).chain(import.alias.iter().zip(segments.last())) {
                resolution.iter().for_each(|resolution| self.resolved(name, resolution));
            }
        }
    }

    /// Records the member at the end of a path, unless name resolution already has.
    fn member(&mut self, path: ExprId, symbol: Symbol) {
        if let (ExprKind::Member { name, .. }, None) =
            (&self.module.exprs[path].kind, &self.analysis.resolutions().paths[path])
        {
            self.add(name, symbol);
        }
    }

    fn field(&mut self, item: ItemId, variant: u32, name: &Name) {
        let mut fields = self.module.data(item).into_iter().flat_map(|data| &data.variants[variant as usize].fields);
        if let Some(position) = fields.position(|field| field.name.text == name.text) {
            self.add(name, Symbol::Field(item, variant, position as u32));
        }
    }

    /// The names in an expression that only types could resolve.
    fn members(&mut self, expr: ExprId) {
        let (module, typing) = (self.module, self.analysis.typing());
        let Some(meaning) = &typing.meanings[expr] else { return };
        match (&module.exprs[expr].kind, meaning, &typing.exprs[expr]) {
            (ExprKind::Member { base, name }, Meaning::Field(_), _) if let Ty::Named(item, _) = typing.exprs[*base] => {
                self.field(item, 0, name);
            }
            (_, Meaning::Swizzle(_), _) => self.member(expr, Symbol::Swizzle(expr)),
            (_, Meaning::Function(instance) | Meaning::Bound(instance, _), _) => {
                self.member(expr, Symbol::Function(instance.function))
            }
            (ExprKind::Call { callee, .. }, Meaning::Call(Callee::Builtin(builtin), _), _)
                if let ExprKind::Member { base, .. } = module.exprs[*callee].kind =>
            {
                self.member(*callee, Symbol::Method(*builtin, typing.exprs[base].clone()));
            }
            (ExprKind::Call { callee, arguments }, Meaning::Call(Callee::Function(instance), _), _) => {
                self.member(*callee, Symbol::Function(instance.function));
                for name in arguments.iter().flat_map(|argument| &argument.name) {
                    let mut locals =
                        module.function(instance.function).parameters.iter().map(|parameter| parameter.local);
                    if let Some(local) = locals.find(|&local| module.locals[local].name.text == name.text) {
                        self.add(name, Symbol::Local(local));
                    }
                }
            }
            (kind, &Meaning::Construct(variant, _), &Ty::Named(item, _)) => {
                let (path, fields) = match kind {
                    ExprKind::Call { callee, .. } => (*callee, &[][..]),
                    ExprKind::Record { path, fields } => (*path, &fields[..]),
                    _ => (expr, &[][..]),
                };
                self.member(path, Symbol::Variant(item, variant));
                fields.iter().for_each(|field| self.field(item, variant, &field.name));
            }
            _ => {}
        }
    }

    fn patterns(&mut self) {
        let (module, typing) = (self.module, self.analysis.typing());
        for (id, pattern) in module.patterns.iter() {
            let (Some(parts), &Ty::Named(item, _)) = (typing.destructurings.get(&id), &typing.patterns[id]) else {
                continue;
            };
            if let PatternKind::Value(path) | PatternKind::Variant { path, .. } | PatternKind::Record { path, .. } =
                pattern.kind
            {
                self.member(path, Symbol::Variant(item, parts.variant));
            }
            if let PatternKind::Record { fields, .. } = &pattern.kind {
                fields.iter().for_each(|field| self.field(item, parts.variant, &field.name));
            }
        }
    }
}
