//! The names that can stand at a place: those in scope, and those that can follow a dot.

use qlpipe_mir::source::{FileId, Span};

use super::Symbol;
use crate::Analysis;
use crate::builtin::{Builtin, Constant};
use crate::hir::{
    ExprId, ExprKind, FunctionRef, GenericId, ItemId, ItemKind, LocalId, PatternId, PatternKind, Statement, TypeId,
    TypeKind,
};
use crate::resolve::{Resolution, builtin_types};
use crate::ty::{Container, Ty};

/// A name, and what it would mean.
pub(super) type Named = (String, Symbol);

/// Whether an `impl` for `target` could apply to `ty`, bounds aside.
fn could_fit(target: &Ty, ty: &Ty) -> bool {
    matches!(target, Ty::Generic(_))
        || *ty == Ty::Error
        || target.has_shape_of(ty) && target.children().zip(ty.children()).all(|(own, other)| could_fit(own, other))
}

impl Analysis {
    /// What is in scope at an offset of the analysed file. A name that shadows another comes before it.
    pub(super) fn names_in_scope(&self, offset: u32) -> Vec<Named> {
        let module = self.module();
        let mut locals = self.locals_in_scope(offset);
        locals.sort_by_key(|&local| std::cmp::Reverse(module.locals[local].name.span.start));
        let locals = locals.into_iter().map(|local| (module.locals[local].name.text.clone(), Symbol::Local(local)));
        let around = module.items.values().filter(|item| self.holds(item.span, offset));
        let generics = around.flat_map(|item| &item.generics().parameters);
        let generics = generics.map(|&generic| (module.generics[generic].name.text.clone(), Symbol::Generic(generic)));
        let functions = Builtin::functions().map(|builtin| (builtin.name().to_owned(), Symbol::Builtin(builtin)));
        let types = builtin_types().map(|ty| (ty.display(module), Symbol::Type(ty)));
        let containers = Container::ALL.map(|(name, it)| (name.to_owned(), Symbol::Type(it.of(Ty::Error))));
        locals
            .chain(generics)
            .chain(self.names_of_file(self.root()))
            .chain(functions)
            .chain(Constant::ALL.map(|constant| (constant.name().to_owned(), Symbol::Constant(constant))))
            .chain(types)
            .chain(containers)
            .collect()
    }

    fn holds(&self, span: Span, offset: u32) -> bool {
        span.file == self.root() && (span.start..=span.end).contains(&offset)
    }

    fn locals_in_scope(&self, offset: u32) -> Vec<LocalId> {
        let module = self.module();
        let holds = |expr: ExprId| self.holds(module.exprs[expr].span, offset);
        let functions = module.functions().map(|function| module.function(function));
        let parameters = functions.filter(|function| function.body.is_some_and(holds)).flat_map(|it| &it.parameters);
        let mut locals: Vec<LocalId> = parameters.map(|parameter| parameter.local).collect();
        let mut patterns: Vec<PatternId> = Vec::new();
        for expr in module.exprs.values().filter(|expr| self.holds(expr.span, offset)) {
            match &expr.kind {
                ExprKind::Block(block) => {
                    patterns.extend(block.statements.iter().filter_map(|statement| match *statement {
                        Statement::Let { pattern, value, .. } if module.exprs[value].span.end < offset => Some(pattern),
                        _ => None,
                    }));
                }
                ExprKind::For { pattern, body, .. } if holds(*body) => patterns.push(*pattern),
                ExprKind::Match { arms, .. } => {
                    let within = arms.iter().filter(|arm| holds(arm.body) || arm.guard.is_some_and(holds));
                    patterns.extend(within.map(|arm| arm.pattern));
                }
                ExprKind::Closure { parameters, body } if holds(*body) => {
                    locals.extend(parameters.iter().map(|(local, _)| local));
                }
                _ => {}
            }
        }
        while let Some(pattern) = patterns.pop() {
            match &module.patterns[pattern].kind {
                PatternKind::Binding(local) => locals.push(*local),
                kind => patterns.extend(kind.children()),
            }
        }
        locals
    }

    /// The items and imports of a file that the analysed file can name.
    fn names_of_file(&self, file: FileId) -> Vec<Named> {
        let (module, is_own) = (self.module(), file == self.root());
        let mut names = Vec::new();
        for item in module.files[file].items.iter().map(|&item| &module.items[item]) {
            if let ItemKind::ExternBlock(block) = &item.kind {
                let members = block.functions.iter().zip(&block.public);
                names.extend(members.filter(|(_, own)| is_own || item.is_public || **own).map(|(it, _)| &it.name));
            }
            names.extend(item.name().filter(|_| is_own || item.is_public));
        }
        let imports = module.files[file].imports.iter().map(|&import| &module.imports[import]);
        names.extend(imports.filter(|import| is_own || import.is_public).map(|import| import.name()));
        let symbols: std::collections::HashMap<_, _> =
            self.occurrences().into_iter().map(|occurrence| (occurrence.span, occurrence.symbol)).collect();
        names.into_iter().filter_map(|name| Some((name.text.clone(), symbols.get(&name.span)?.clone()))).collect()
    }

    /// What can follow an expression and a dot, swizzles aside.
    pub(super) fn members(&self, base: ExprId) -> Vec<Named> {
        let module = self.module();
        match (&self.resolutions().paths[base], &module.exprs[base].kind) {
            (
                Some(Resolution::File(_) | Resolution::Type(_) | Resolution::Trait(_) | Resolution::Generic(_)),
                ExprKind::Name(name) | ExprKind::Member { name, .. },
            ) => self.members_of_name(name.span),
            _ => self.members_of_value(&self.typing().exprs[base]),
        }
    }

    /// What can follow the name of a file, type or trait.
    pub(super) fn members_of_name(&self, name: Span) -> Vec<Named> {
        let module = self.module();
        match self.occurrence_at(name.file, name.start).map(|occurrence| occurrence.symbol) {
            Some(Symbol::File(file)) => self.names_of_file(file),
            Some(Symbol::Type(ty)) => self.methods(&ty),
            Some(Symbol::Generic(generic)) => self.methods(&Ty::Generic(generic)),
            Some(Symbol::Item(item)) => {
                let variants = match &module.items[item].kind {
                    ItemKind::Enum(data) => &data.variants[..],
                    ItemKind::Trait(_) => return self.methods_in(item).collect(),
                    _ => &[],
                };
                let variants = (0..).zip(variants).map(|(at, it)| (it.name.text.clone(), Symbol::Variant(item, at)));
                variants.chain(self.methods(&Ty::Named(item, [].into()))).collect()
            }
            _ => Vec::new(),
        }
    }

    fn members_of_value(&self, ty: &Ty) -> Vec<Named> {
        let module = self.module();
        let mut members = match ty {
            Ty::Error => return Vec::new(),
            Ty::Named(item, _) if matches!(module.items[*item].kind, ItemKind::Struct(_)) => self.fields(*item, 0),
            _ => Vec::new(),
        };
        let has_receiver = |(_, symbol): &Named| matches!(symbol, Symbol::Function(function) if module.function(*function).receiver.is_some());
        members.extend(self.methods(ty).into_iter().filter(has_receiver));
        let builtins = Builtin::methods().filter(|&method| ty.has_builtin(method));
        members.extend(builtins.map(|method| (method.name().to_owned(), Symbol::Method(method, ty.clone()))));
        members
    }

    pub(super) fn fields(&self, item: ItemId, variant: u32) -> Vec<Named> {
        let fields = self.module().data(item).into_iter().flat_map(|data| &data.variants[variant as usize].fields);
        (0..).zip(fields).map(|(at, field)| (field.name.text.clone(), Symbol::Field(item, variant, at))).collect()
    }

    /// The methods and associated functions of a type.
    fn methods(&self, ty: &Ty) -> Vec<Named> {
        let fitting = self.typing().implementations.iter().filter(|it| could_fit(&it.head[0], ty));
        let mut owners: Vec<ItemId> = fitting.flat_map(|it| [it.item].into_iter().chain(it.implemented)).collect();
        if let Ty::Generic(generic) = ty {
            owners.extend(self.traits_of(*generic));
        }
        owners.into_iter().flat_map(|owner| self.methods_in(owner)).collect()
    }

    /// The methods of an `impl` or trait that the analysed file may call.
    fn methods_in(&self, owner: ItemId) -> impl Iterator<Item = Named> {
        let items = &self.module().items;
        let is_trait = matches!(items[owner].kind, ItemKind::Trait(_));
        items[owner].methods().iter().filter_map(move |&id| {
            let ItemKind::Function(function) = &items[id].kind else { return None };
            let is_visible = is_trait || items[id].is_public || items[id].span.file == self.root();
            is_visible.then(|| (function.name.text.clone(), Symbol::Function(FunctionRef::Item(id))))
        })
    }

    /// The traits that bound a parameter, or the one whose `Self` it is.
    fn traits_of(&self, generic: GenericId) -> Vec<ItemId> {
        let module = self.module();
        let resolution = |ty: TypeId| match module.types[ty].kind {
            TypeKind::Named { path, .. } => self.resolutions().paths[path].as_ref(),
            _ => None,
        };
        let bounds = module.items.values().flat_map(|item| &item.generics().bounds);
        let written = bounds.filter(|bound| resolution(bound.subject) == Some(&Resolution::Generic(generic)));
        let bounding = written.flat_map(|bound| &bound.traits).filter_map(|&ty| match resolution(ty) {
            Some(Resolution::Trait(item)) => Some(*item),
            _ => None,
        });
        let own =
            module.items.iter().filter(|(_, item)| matches!(&item.kind, ItemKind::Trait(it) if it.this == generic));
        bounding.chain(own.map(|(id, _)| id)).collect()
    }
}
