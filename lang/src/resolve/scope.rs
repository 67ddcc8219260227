//! The names at the top of each file: its items, and what its imports refer to.

use foldhash::HashMap;
use qlpipe_mir::arena::Arena;
use qlpipe_mir::source::{FileId, Span};

use super::files::{Loaded, Origin};
use super::{Resolution, TypeResolution, ValueResolution};
use crate::diagnostic::{Code, Diagnostic, Diagnostics};
use crate::hir::{FunctionRef, ImportId, ItemId, ItemKind, Module, Name};

/// How many imports can lead one to the next.
const MAX_IMPORT_CHAIN: usize = 64;

#[derive(Clone)]
enum Target {
    Known(Resolution),
    Import(ImportId),
}

struct Entry {
    target: Target,
    span: Span,
    is_public: bool,
}

pub(super) struct Scopes<'a> {
    loaded: &'a Loaded,
    entries: Arena<FileId, HashMap<&'a str, Entry>>,
    /// What each segment of each import refers to. Empty until the import is resolved.
    imports: Arena<ImportId, Vec<Option<Resolution>>>,
}

pub(super) fn duplicate(what: &str, name: &Name, first: Span) -> Diagnostic {
    let (first, second) = (first.min(name.span), first.max(name.span));
    Diagnostic::error(Code::Duplicate, second, format!("{what} `{name}` is defined twice"))
        .with_label("defined again here")
        .with_related(first, "first defined here")
}

/// The names that an item declares, and whether each is public.
fn declared(module: &Module, id: ItemId) -> Vec<(&Name, Resolution, bool)> {
    let item = &module.items[id];
    let function = |function| Resolution::Value(ValueResolution::Function(function));
    let resolution = match &item.kind {
        ItemKind::ExternBlock(block) => {
            let members = module.functions_of(id).into_iter().zip(&block.public);
            return members
                .map(|(it, own)| (&module.function(it).name, function(it), item.is_public || *own))
                .collect();
        }
        ItemKind::Function(_) => function(FunctionRef::Item(id)),
        ItemKind::Global(_) => Resolution::Value(ValueResolution::Global(id)),
        ItemKind::Struct(_) | ItemKind::Enum(_) | ItemKind::Alias(_) => Resolution::Type(TypeResolution::Item(id)),
        ItemKind::Trait(_) => Resolution::Trait(id),
        ItemKind::Impl(_) | ItemKind::Error(_) => Resolution::Error,
    };
    item.name().map(|name| (name, resolution, item.is_public)).into_iter().collect()
}

impl<'a> Scopes<'a> {
    pub fn new(loaded: &'a Loaded, diagnostics: &mut Diagnostics) -> (Self, Arena<ImportId, Vec<Option<Resolution>>>) {
        let module = &loaded.module;
        let entries = module.files.map(|file| {
            let items = file.items.iter().flat_map(|&item| declared(module, item));
            let imports = file.imports.iter().map(|&id| (id, &module.imports[id]));
            let names = items
                .map(|(name, resolution, is_public)| (name, Target::Known(resolution), is_public))
                .chain(imports.map(|(id, import)| (import.name(), Target::Import(id), import.is_public)));
            let mut entries = HashMap::<&str, Entry>::default();
            for (name, target, is_public) in names {
                let is_broken = |target: &Target| matches!(target, Target::Known(Resolution::Error));
                match entries.get(name.text.as_str()) {
                    None => drop(entries.insert(&name.text, Entry { target, span: name.span, is_public })),
                    Some(first) if is_broken(&first.target) || is_broken(&target) => {}
                    Some(first) => diagnostics.push(duplicate("the name", name, first.span)),
                }
            }
            entries
        });
        let mut scopes = Self { loaded, entries, imports: module.imports.map(|_| Vec::new()) };
        for import in module.imports.handles() {
            scopes.resolve_import(import, &mut Vec::new(), diagnostics);
        }
        let imports = scopes.imports.clone();
        (scopes, imports)
    }

    /// `waiting` is the chain of imports that is being resolved, for finding cycles.
    fn resolve_import(&mut self, import: ImportId, waiting: &mut Vec<ImportId>, diagnostics: &mut Diagnostics) {
        if !self.imports[import].is_empty() {
            return;
        }
        let path = &self.loaded.module.imports[import].path;
        if waiting.contains(&import) || waiting.len() == MAX_IMPORT_CHAIN {
            let span = path[0].span.to(path[path.len() - 1].span);
            return diagnostics.push(Diagnostic::error(Code::Cycle, span, "this import never arrives at an item"));
        }
        waiting.push(import);
        let (mut owner, start) = match self.loaded.origins[&import] {
            Origin::Here => (Resolution::File(path[0].span.file), 0),
            Origin::File(file, segments) => (Resolution::File(file), segments),
            Origin::Missing => (Resolution::Error, path.len()),
        };
        let mut segments: Vec<_> = (1..=start).map(|count| (count == start).then(|| owner.clone())).collect();
        for name in &path[start..] {
            if let Resolution::File(file) = owner
                && let Some(&Entry { target: Target::Import(other), .. }) = self.entries[file].get(name.text.as_str())
            {
                self.resolve_import(other, waiting, diagnostics);
            }
            owner = self.import_member(&owner, name).unwrap_or_else(|error| {
                diagnostics.push(error);
                Resolution::Error
            });
            segments.push(Some(owner.clone()));
        }
        waiting.pop();
        self.imports[import] = segments;
    }

    fn import_member(&self, owner: &Resolution, name: &Name) -> Result<Resolution, Diagnostic> {
        match *owner {
            Resolution::Error => Ok(Resolution::Error),
            Resolution::File(file) => self.member(file, name),
            Resolution::Type(TypeResolution::Item(item))
                if let ItemKind::Enum(data) = &self.loaded.module.items[item].kind =>
            {
                let names = data.variants.iter().map(|variant| variant.name.text.as_str());
                let found = names.clone().position(|variant| variant == name.text);
                found.map(|index| Resolution::Value(ValueResolution::Variant(item, index as u32))).ok_or_else(|| {
                    Diagnostic::error(
                        Code::UnknownMember,
                        name.span,
                        format!("`{}` has no variant `{name}`", data.name),
                    )
                    .with_suggestion(&name.text, names)
                })
            }
            _ => Err(Diagnostic::error(
                Code::Import,
                name.span,
                format!("nothing can be imported from {}", owner.description()),
            )),
        }
    }

    fn resolution(&self, entry: &Entry) -> Resolution {
        match &entry.target {
            Target::Known(resolution) => resolution.clone(),
            Target::Import(import) => self.imports[*import].last().cloned().flatten().unwrap_or(Resolution::Error),
        }
    }

    /// What a name means within its own file.
    pub fn lookup(&self, name: &Name) -> Option<Resolution> {
        self.entries[name.span.file].get(name.text.as_str()).map(|entry| self.resolution(entry))
    }

    pub fn entries(&self, file: FileId) -> impl Iterator<Item = (&'a str, Resolution)> {
        self.entries[file].iter().map(|(name, entry)| (*name, self.resolution(entry)))
    }

    /// What `file.name` means.
    pub fn member(&self, file: FileId, name: &Name) -> Result<Resolution, Diagnostic> {
        let path = self.loaded.files[file].path().display();
        match self.entries[file].get(name.text.as_str()) {
            Some(entry) if entry.is_public || file == name.span.file => Ok(self.resolution(entry)),
            Some(entry) => Err(Diagnostic::error(Code::Private, name.span, format!("`{name}` is private to {path}"))
                .with_related(entry.span, "declared here without `pub`")),
            None => {
                let public = self.entries[file].iter().filter(|(_, entry)| entry.is_public).map(|(name, _)| *name);
                Err(Diagnostic::error(Code::UnknownName, name.span, format!("cannot find `{name}` in {path}"))
                    .with_suggestion(&name.text, public))
            }
        }
    }
}
