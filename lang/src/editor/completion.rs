//! What could be typed at the cursor.

use std::path::Path;

use foldhash::HashSet;

use super::Symbol;
use super::repair::{self, PLACEHOLDER};
use super::scope::Named;
use crate::hir::{ExprId, ExprKind, ItemKind, Name, TypeKind};
use crate::token::{Token, TokenKind};
use crate::ty::Ty;
use crate::typeck::attribute_summaries;
use crate::{Analysis, Loader};

const ITEM_KEYWORDS: &[&str] =
    &["fn", "struct", "enum", "const", "static", "type", "trait", "impl", "extend", "extern", "use", "pub"];
const BODY_KEYWORDS: &[&str] = &[
    "let", "var", "if", "else", "match", "for", "while", "loop", "break", "continue", "return", "defer", "true",
    "false",
];

/// One thing that could be typed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    /// What to type, in backquotes if it needs them.
    pub text: String,
    /// What it is.
    pub kind: CompletionKind,
    /// Its declaration or type.
    pub detail: Option<String>,
    /// Its `///` comment.
    pub documentation: Option<String>,
}

/// What a [`Completion`] names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are those of the language")]
pub enum CompletionKind {
    Local,
    Global,
    Function,
    Field,
    Swizzle,
    Variant,
    Type,
    Trait,
    Module,
    Attribute,
    Keyword,
}

/// What could stand at an offset of `text`, nearest in scope first. The editor filters them by what has
/// been typed. The arguments are otherwise those of [`analyze`](crate::analyze).
pub fn complete(path: &Path, text: &str, offset: u32, loader: &dyn Loader) -> Vec<Completion> {
    let mut found = repair::query_with_repairs(path, text, offset, loader, |analysis| analysis.completions(offset))
        .unwrap_or_default();
    let mut seen = HashSet::from_iter([PLACEHOLDER.to_owned()]);
    found.retain(|completion| seen.insert(completion.text.clone()));
    found
}

fn words<'a>(words: impl IntoIterator<Item = &'a str>, kind: CompletionKind) -> Vec<Completion> {
    words
        .into_iter()
        .map(|word| Completion { text: word.to_owned(), kind, detail: None, documentation: None })
        .collect()
}

impl Analysis {
    /// `None` if a better repair of the text might give an answer.
    fn completions(&self, offset: u32) -> Option<Vec<Completion>> {
        let (tokens, module) = (self.tokens(), self.module());
        let is_word = |token: &Token| {
            token.kind == TokenKind::Name || TokenKind::keyword(self.sources().text(token.span)).is_some()
        };
        let found =
            tokens.iter().position(|token| is_word(token) && (token.span.start..=token.span.end).contains(&offset));
        let Some(at) = found else { return Some(Vec::new()) };
        let (token, before) = (tokens[at], at.checked_sub(1).map(|before| tokens[before].kind));
        if before == Some(TokenKind::At) {
            let complete = |(name, summary): (&str, String)| Completion {
                text: name.to_owned(),
                kind: CompletionKind::Attribute,
                detail: None,
                documentation: Some(summary),
            };
            return Some(attribute_summaries().map(complete).collect());
        }
        for import in module.imports.values() {
            if let Some(position) = import.path.iter().position(|name| name.span == token.span) {
                return Some(self.import_completions(&import.path[..position]));
            }
        }
        match self.path_ending_in(token) {
            Some((_, name, Some(base))) => {
                let mut found = self.swizzles(base, name);
                found.extend(self.describe_all(self.members(base)));
                Some(found).filter(|found| !found.is_empty())
            }
            Some((expr, _, None)) => Some(self.name_completions(expr, offset)),
            None if before == Some(TokenKind::Dot) => None,
            None if token.starts_line && token.indent == 0 => {
                Some(words(ITEM_KEYWORDS.iter().copied(), CompletionKind::Keyword))
            }
            None => Some(Vec::new()),
        }
    }

    fn import_completions(&self, before: &[Name]) -> Vec<Completion> {
        match before {
            [] => words(["std"], CompletionKind::Module),
            [only] if only.text == "std" => words(crate::resolve::std_names(), CompletionKind::Module),
            [.., last] => self.describe_all(self.members_of_name(last.span)),
        }
    }

    fn name_completions(&self, expr: ExprId, offset: u32) -> Vec<Completion> {
        if let Some(fields) = self.missing_fields(expr) {
            return self.describe_all(fields);
        }
        let mut found = self.describe_all(self.names_in_scope(offset));
        if self.module().types.values().any(|ty| matches!(ty.kind, TypeKind::Named { path, .. } if path == expr)) {
            found.retain(|it| matches!(it.kind, CompletionKind::Type | CompletionKind::Trait | CompletionKind::Module));
        } else {
            found.extend(words(BODY_KEYWORDS.iter().copied(), CompletionKind::Keyword));
        }
        found
    }

    /// If `expr` stands where a struct literal names a field, the fields that the literal has yet to name.
    fn missing_fields(&self, expr: ExprId) -> Option<Vec<Named>> {
        let module = self.module();
        let span = module.exprs[expr].span;
        let (path, given) = module.exprs.values().find_map(|record| match &record.kind {
            ExprKind::Record { path, fields } if fields.iter().any(|it| it.name.span == span) => Some((*path, fields)),
            _ => None,
        })?;
        let mut fields = match self.occurrence_at(span.file, module.exprs[path].span.end)?.symbol {
            Symbol::Item(item) if matches!(module.items[item].kind, ItemKind::Struct(_)) => self.fields(item, 0),
            Symbol::Variant(item, variant) => self.fields(item, variant),
            _ => return None,
        };
        fields.retain(|(name, _)| !given.iter().any(|field| field.name.text == *name && field.name.span != span));
        Some(fields)
    }

    /// The usual swizzles of a vector, and each that is one letter longer than what has been typed.
    fn swizzles(&self, base: ExprId, typed: &Name) -> Vec<Completion> {
        let Ty::Vector(component, size) = self.typing().exprs[base] else { return Vec::new() };
        let mut found = Vec::new();
        for (is_usual, letters) in [(true, "xyzw"), (true, "rgba"), (false, "stpq")] {
            let letters = &letters[..usize::from(size)];
            if typed.text.len() <= 4 && typed.text.chars().all(|letter| letters.contains(letter)) {
                found.push(typed.text.clone());
                found.extend(letters.chars().map(|letter| format!("{typed}{letter}")).filter(|it| it.len() <= 4));
            }
            if is_usual {
                found.extend(
                    letters.chars().map(String::from).chain((2..=letters.len()).map(|len| letters[..len].into())),
                );
            }
        }
        let complete = |text: String| {
            let detail = Some(Ty::with_width(component, text.len() as u8).display(self.module()));
            Completion { text, kind: CompletionKind::Swizzle, detail, documentation: None }
        };
        found.into_iter().map(complete).collect()
    }

    fn describe_all(&self, names: Vec<Named>) -> Vec<Completion> {
        let describe = |(name, symbol): Named| Completion {
            text: if TokenKind::keyword(&name).is_some() && name != "self" { format!("`{name}`") } else { name },
            kind: self.kind_of(&symbol),
            detail: self.signature(&symbol).and_then(|signature| Some(signature.lines().next()?.to_owned())),
            documentation: self.documentation(&symbol),
        };
        names.into_iter().map(describe).collect()
    }

    fn kind_of(&self, symbol: &Symbol) -> CompletionKind {
        match symbol {
            Symbol::Local(_) => CompletionKind::Local,
            Symbol::Function(_) | Symbol::Builtin(_) | Symbol::Method(..) => CompletionKind::Function,
            Symbol::Constant(_) => CompletionKind::Global,
            Symbol::Item(item) => match self.module().items[*item].kind {
                ItemKind::Global(_) => CompletionKind::Global,
                ItemKind::Trait(_) => CompletionKind::Trait,
                _ => CompletionKind::Type,
            },
            Symbol::Generic(_) | Symbol::Type(_) => CompletionKind::Type,
            Symbol::Variant(..) => CompletionKind::Variant,
            Symbol::Field(..) => CompletionKind::Field,
            Symbol::File(_) => CompletionKind::Module,
            Symbol::Swizzle(_) => CompletionKind::Swizzle,
        }
    }
}
