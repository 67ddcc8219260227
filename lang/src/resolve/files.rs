//! Finds and parses every file that the analysed one uses, directly or not.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use qlpipe_mir::arena::{Arena, Handle};
use qlpipe_mir::source::{FileId, MAX_BYTES, SourceFile};

use crate::diagnostic::{Code, Diagnostic, Diagnostics};
use crate::hir::{ImportId, ItemKind, Module, Name};
use crate::syntax;

const MAX_FILES: usize = 1000;

/// The name and text of each file of the standard library, in alphabetical order.
const STD_FILES: &[(&str, &str)] = &[
    ("filter", include_str!("../../std/filter.ql")),
    ("half", include_str!("../../std/half.ql")),
    ("math", include_str!("../../std/math.ql")),
    ("storage", include_str!("../../std/storage.ql")),
    ("texel", include_str!("../../std/texel.ql")),
    ("texture", include_str!("../../std/texture.ql")),
];

/// What can follow `use std.`.
pub(crate) fn std_names() -> Vec<&'static str> {
    STD_FILES.iter().map(|(name, _)| *name).collect()
}

/// Supplies the text of the files that `use` names.
///
/// A closure such as `|path: &Path| File::open(path).and_then(source::read)` is one.
pub trait Loader {
    /// The text at `path`, which is the folder of the file that has the `use`, joined with a name.
    fn load(&self, path: &Path) -> std::io::Result<String>;
}

impl<F: Fn(&Path) -> std::io::Result<String>> Loader for F {
    fn load(&self, path: &Path) -> std::io::Result<String> {
        self(path)
    }
}

/// A [`Loader`] that finds nothing, for source that uses only `std`.
#[derive(Clone, Copy, Debug)]
pub struct NoFiles;

impl Loader for NoFiles {
    fn load(&self, _: &Path) -> std::io::Result<String> {
        Err(std::io::ErrorKind::NotFound.into())
    }
}

/// Where the path of an import starts.
#[derive(Clone, Copy)]
pub(super) enum Origin {
    /// In the file that has the import.
    Here,
    /// In the file that this many segments name.
    File(FileId, usize),
    /// Nowhere, as has been reported.
    Missing,
}

/// The parsed files of a compilation.
#[derive(Default)]
pub(crate) struct Loaded {
    pub files: Arena<FileId, SourceFile>,
    pub module: Module,
    pub(super) origins: HashMap<ImportId, Origin>,
}

struct FileLoader<'a> {
    loader: &'a dyn Loader,
    loaded: Loaded,
    by_path: HashMap<PathBuf, FileId>,
    /// The total size of the files so far, including the root.
    bytes: usize,
    /// The files of the standard library that have been parsed, by name.
    library: HashMap<&'static str, FileId>,
    diagnostics: &'a mut Diagnostics,
}

/// Parses `text` as file 0, and then what it needs.
pub(crate) fn load(path: &Path, text: &str, loader: &dyn Loader, diagnostics: &mut Diagnostics) -> Loaded {
    let (loaded, by_path, library) = Default::default();
    let mut state = FileLoader { loader, loaded, by_path, bytes: text.len(), library, diagnostics };
    let root = state.add(path.to_owned(), text, false);
    state.by_path.insert(path.to_owned(), root);
    let mut next = 0;
    while next < state.loaded.files.len() {
        state.follow_imports(FileId::from_index(next));
        next += 1;
    }
    state.loaded
}

impl FileLoader<'_> {
    fn add(&mut self, path: PathBuf, text: &str, is_std: bool) -> FileId {
        let Loaded { files, module, .. } = &mut self.loaded;
        syntax::parse((path, text), is_std, files, module, self.diagnostics)
    }

    fn library_file(&mut self, name: &str) -> Option<FileId> {
        if let Some(&file) = self.library.get(name) {
            return Some(file);
        }
        let &(name, text) = STD_FILES.iter().find(|(known, _)| *known == name)?;
        let file = self.add(format!("<std>/{name}.ql").into(), text, true);
        self.library.insert(name, file);
        Some(file)
    }

    fn follow_imports(&mut self, file: FileId) {
        let module = &self.loaded.module;
        let imports = module.files[file].imports.clone();
        if imports.is_empty() {
            return;
        }
        // Only an enum has members to import, so `use noise.fractal` means a file even beside `fn noise`.
        let (mut items, mut prefixes) = (HashSet::default(), HashSet::default());
        for &item in &module.files[file].items {
            let names = if matches!(module.items[item].kind, ItemKind::Enum(_)) { &mut prefixes } else { &mut items };
            names.extend(module.items[item].name().map(|name| name.text.clone()));
            items.extend(module.functions_of(item).into_iter().map(|it| module.function(it).name.text.clone()));
        }
        for import in imports.iter().map(|&import| &module.imports[import]) {
            let name = &import.name().text;
            if *name != import.path[0].text && (import.alias.is_some() || name.starts_with(char::is_uppercase)) {
                prefixes.insert(name.clone());
            } else if *name != import.path[0].text {
                items.insert(name.clone());
            }
        }
        for import in imports {
            let path = self.loaded.module.imports[import].path.clone();
            let first = &path[0].text;
            let found = if prefixes.contains(first) || path.len() == 1 && items.contains(first) {
                Ok(Origin::Here)
            } else if self.diagnostics.is_full() {
                Ok(Origin::Missing)
            } else if first == "std" {
                self.find_in_library(&path)
            } else {
                self.find_beside(file, &path, &items)
            };
            let origin = found.unwrap_or_else(|error| {
                self.diagnostics.push(error);
                Origin::Missing
            });
            self.loaded.origins.insert(import, origin);
        }
    }

    fn find_in_library(&mut self, path: &[Name]) -> Result<Origin, Diagnostic> {
        let names = std_names();
        let help = format!("the standard library has {}", crate::diagnostic::enumerate(&names));
        let Some(name) = path.get(1) else {
            return Err(Diagnostic::error(Code::Import, path[0].span, "`std` is not a module itself").with_help(help));
        };
        self.library_file(&name.text).map(|file| Origin::File(file, 2)).ok_or_else(|| {
            Diagnostic::error(Code::Import, name.span, format!("there is no module `std.{name}`"))
                .with_help(help)
                .with_suggestion(&name.text, names)
        })
    }

    /// `a.b.c` is in `a.ql`, or else in `a/b.ql`, or else is `a/b/c.ql`.
    fn find_beside(&mut self, user: FileId, path: &[Name], items: &HashSet<String>) -> Result<Origin, Diagnostic> {
        let folder = self.loaded.files[user].path().parent().unwrap_or(Path::new("")).to_owned();
        let mut stem = folder.clone();
        for (index, segment) in path.iter().enumerate() {
            stem.push(&segment.text);
            let candidate = stem.with_extension("ql");
            let error = |code, message| Diagnostic::error(code, path[0].span.to(segment.span), message);
            if let Some(&file) = self.by_path.get(&candidate) {
                return Ok(Origin::File(file, index + 1));
            }
            if self.loaded.files.len() >= MAX_FILES {
                return Err(error(Code::Limit, format!("more than {MAX_FILES} files are used")));
            }
            let too_much = || error(Code::Limit, format!("with this file, the source exceeds {} MiB", MAX_BYTES >> 20));
            if self.bytes > MAX_BYTES {
                return Err(too_much());
            }
            match self.loader.load(&candidate) {
                Ok(text) => {
                    self.bytes += text.len();
                    if self.bytes > MAX_BYTES {
                        return Err(too_much());
                    }
                    let file = self.add(candidate.clone(), &text, false);
                    self.by_path.insert(candidate, file);
                    return Ok(Origin::File(file, index + 1));
                }
                Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
                Err(cause) if cause.kind() == ErrorKind::FileTooLarge => {
                    self.bytes += MAX_BYTES;
                    return Err(too_much());
                }
                Err(cause) => return Err(error(Code::Import, format!("cannot read {}: {cause}", candidate.display()))),
            }
        }
        let first = &path[0];
        let error = Diagnostic::error(Code::Import, first.span, format!("cannot find the module `{first}`"))
            .with_label(format!("there is no file {}", folder.join(&first.text).with_extension("ql").display()));
        Err(if STD_FILES.iter().any(|(name, _)| *name == first.text) {
            error.with_help(format!("the standard library has `std.{first}`"))
        } else {
            error.with_suggestion(&first.text, items.iter().map(String::as_str).filter(|_| path.len() == 1))
        })
    }
}
