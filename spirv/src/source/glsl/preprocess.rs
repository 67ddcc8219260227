//! GLSL's directives. glslang has a preprocessor too, but that one sets no bound on its work, forgets where in a line
//! a token was, and cannot hand its tokens to the passes here.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use qlpipe_mir::diagnostic::{Code, Diagnostic};
use qlpipe_mir::source::{FileId, Span};

use super::condition;
use super::macros::Macros;
use super::token::{self, Token};
use crate::source::files::{Files, start_of};
use crate::source::text::Result;

const MAX_INCLUDE_DEPTH: usize = 64;

/// Extensions whose features are always there. Each is a defined macro, and glslang is not told of it.
const BUILT_IN_EXTENSIONS: [&str; 6] = [
    "GL_OES_standard_derivatives",
    "GL_EXT_shader_texture_lod",
    "GL_EXT_frag_depth",
    "GL_EXT_draw_buffers",
    "GL_GOOGLE_include_directive",
    "GL_ARB_shading_language_include",
];

/// The version of a file that states none: GLSL ES 3.00, as in WebGL 2.
const DEFAULT_VERSION: u32 = 300;

const VERSIONS: [u32; 17] = [100, 110, 120, 130, 140, 150, 300, 310, 320, 330, 400, 410, 420, 430, 440, 450, 460];

/// The source of one stage, with no directives or macros left.
pub(super) struct Unit {
    pub tokens: Vec<Token>,
    pub version: u32,
    /// The tokens after each `#extension`.
    pub extensions: Vec<Vec<Token>>,
    /// The file that it starts in.
    pub file: FileId,
}

/// An `#if` whose `#endif` is yet to come.
struct Conditional {
    span: Span,
    is_active: bool,
    /// Whether no later branch can be active.
    is_decided: bool,
    has_else: bool,
}

pub(super) struct Preprocessor<'a, 'r> {
    files: &'a mut Files<'r>,
    macros: Macros,
    unit: Unit,
    /// The text since the macros last changed, not yet expanded.
    pending: Vec<Token>,
    /// The texts of the files with `#pragma once`, which may each be reached by several paths.
    included_once: HashSet<String>,
    /// The names in conditions.
    tested: HashSet<String>,
}

impl<'a, 'r> Preprocessor<'a, 'r> {
    /// Preprocesses a file, with each of `defined` as 1.
    pub fn run(files: &'a mut Files<'r>, file: FileId, defined: &[&str]) -> Result<Self> {
        let (mut macros, span) = (Macros::default(), start_of(file));
        for name in [defined, &BUILT_IN_EXTENSIONS, &["GL_ES", "GL_FRAGMENT_PRECISION_HIGH"]].concat() {
            macros.predefine(name, 1, span);
        }
        // Shadertoy sets `HW_PERFORMANCE` to 0 on slow hardware, where shaders then take fewer samples.
        for (name, value) in [("__VERSION__", DEFAULT_VERSION), ("__FILE__", 0), ("HW_PERFORMANCE", 0)] {
            macros.predefine(name, value, span);
        }
        let unit = Unit { tokens: Vec::new(), version: DEFAULT_VERSION, extensions: Vec::new(), file };
        let (pending, included_once, tested) = Default::default();
        let mut preprocessor = Self { files, macros, unit, pending, included_once, tested };
        preprocessor.file(file, 0)?;
        preprocessor.flush()?;
        Ok(preprocessor)
    }

    /// Whether a condition names this macro, which the source does not define.
    pub fn expects(&self, name: &str) -> bool {
        self.tested.contains(name) && !self.macros.is_defined(name)
    }

    /// The unit, and `epilogue` as the macros at its end expand it.
    pub fn finish(mut self, epilogue: Vec<Token>) -> (Unit, Result<Vec<Token>>) {
        let epilogue = self.macros.expand(self.files, epilogue);
        (self.unit, epilogue)
    }

    fn flush(&mut self) -> Result<()> {
        let expanded = self.macros.expand(self.files, std::mem::take(&mut self.pending))?;
        self.unit.tokens.extend(expanded);
        Ok(())
    }

    fn file(&mut self, file: FileId, depth: usize) -> Result<()> {
        let text = self.files[file].text();
        // Comments cost time too, each time that their file is included.
        self.macros.charge(text.len() / 16, start_of(file))?;
        if self.included_once.contains(text) {
            return Ok(());
        }
        let (tokens, mut conditionals) = (token::tokenize(file, text), Vec::<Conditional>::new());
        for line in tokens.chunk_by(|_, next| !next.starts_line) {
            self.macros.charge(line.len(), line[0].span)?;
            let is_active = conditionals.last().is_none_or(|conditional| conditional.is_active);
            match line {
                [hash, name, rest @ ..] if hash.is("#") => {
                    let span = hash.span.to(name.span);
                    if name.is_any(&["if", "ifdef", "ifndef"]) {
                        let holds = is_active && self.holds(name, span, rest)?;
                        let is_decided = holds || !is_active;
                        conditionals.push(Conditional { span, is_active: holds, is_decided, has_else: false });
                    } else if name.is_any(&["elif", "else", "endif"]) {
                        self.next_branch(&mut conditionals, name, span, rest)?;
                    } else if is_active {
                        self.directive(name, span, rest, depth)?;
                    }
                }
                _ if is_active && !line[0].is("#") => self.pending.extend_from_slice(line),
                _ => {}
            }
        }
        match conditionals.last() {
            Some(open) => Err(Diagnostic::error(Code::Syntax, open.span, "this has no `#endif`").into()),
            None => Ok(()),
        }
    }

    fn holds(&mut self, name: &Token, span: Span, rest: &[Token]) -> Result<bool> {
        self.tested.extend(rest.iter().map(|token| token.text.to_string()));
        match name.is_any(&["if", "elif"]) {
            true => condition::holds(self.files, &mut self.macros, span, rest),
            false => Ok(self.macros.is_defined(macro_name(span, rest)?) == name.is("ifdef")),
        }
    }

    fn next_branch(&mut self, open: &mut Vec<Conditional>, name: &Token, span: Span, rest: &[Token]) -> Result<()> {
        let error = |problem| Diagnostic::error(Code::Syntax, span, format!("`#{}` {problem}", name.text));
        let conditional = open.pop().ok_or_else(|| error("has no `#if`"))?;
        if name.is("endif") {
            return Ok(());
        }
        if conditional.has_else {
            return Err(error("comes after `#else`").into());
        }
        let has_else = name.is("else");
        let is_active = !conditional.is_decided && (has_else || self.holds(name, span, rest)?);
        open.push(Conditional { is_active, is_decided: conditional.is_decided || is_active, has_else, ..conditional });
        Ok(())
    }

    fn directive(&mut self, name: &Token, span: Span, rest: &[Token], depth: usize) -> Result<()> {
        if name.is_any(&["define", "undef", "version", "extension"]) {
            self.flush()?;
        }
        match &*name.text {
            "define" => self.macros.define(span, rest)?,
            "undef" => self.macros.undefine(macro_name(span, rest)?),
            "include" => self.include(span, rest, depth)?,
            "version" => self.version(span, rest)?,
            "extension" => {
                let extension = macro_name(span, rest)?;
                if !BUILT_IN_EXTENSIONS.contains(&extension) {
                    self.macros.predefine(extension, 1, span);
                    self.unit.extensions.push(rest.to_vec());
                }
            }
            "pragma" if token::is_at(rest, 0, &["once"]) => {
                self.included_once.insert(self.files[span.file].text().to_owned());
            }
            // Messages always give the line in the file.
            "pragma" | "line" => {}
            "error" => return Err(Diagnostic::error(Code::Syntax, span, format!("#error {}", spelling(rest))).into()),
            other => {
                let known = ["define", "undef", "include", "version", "ifdef", "ifndef", "elif", "else", "endif"];
                let error = Diagnostic::error(Code::Syntax, span, format!("unknown directive `#{other}`"));
                return Err(error.with_suggestion(other, known).into());
            }
        }
        Ok(())
    }

    fn version(&mut self, span: Span, rest: &[Token]) -> Result<()> {
        let version = rest.first().and_then(|number| number.text.parse().ok()).filter(|it| VERSIONS.contains(it));
        let version = version.ok_or_else(|| Diagnostic::error(Code::Unsupported, span, "unknown version of GLSL"))?;
        self.unit.version = version;
        self.macros.predefine("__VERSION__", version, span);
        if ![100, 300, 310, 320].contains(&version) {
            self.macros.undefine("GL_ES");
        }
        Ok(())
    }

    fn include(&mut self, span: Span, rest: &[Token], depth: usize) -> Result<()> {
        let span = rest.last().map_or(span, |last| rest[0].span.to(last.span));
        let path = included_path(self.files[span.file].path(), rest);
        let path = path.ok_or_else(|| Diagnostic::error(Code::Syntax, span, "expected a file's name in quotes"))?;
        if depth == MAX_INCLUDE_DEPTH {
            let message = format!("includes are nested more than {MAX_INCLUDE_DEPTH} deep");
            let help = "if a file includes itself, start it with `#pragma once`";
            return Err(Diagnostic::error(Code::Limit, span, message).with_help(help).into());
        }
        let unreadable =
            |cause| Diagnostic::error(Code::Import, span, format!("cannot read {}: {cause}", path.display()));
        let file = self.files.open(&path).map_err(unreadable)?;
        self.file(file, depth + 1)
    }
}

/// The file that the tokens after an `#include` name. Both `"name"` and `<name>` are relative to the includer.
pub(super) fn included_path(includer: &Path, tokens: &[Token]) -> Option<PathBuf> {
    let written = spelling(tokens);
    let between = |open, close| written.strip_prefix(open)?.strip_suffix(close);
    Some(includer.parent()?.join(between('"', '"').or(between('<', '>'))?.replace('\\', "/")))
}

fn macro_name(directive: Span, rest: &[Token]) -> Result<&str> {
    let name = rest.first().filter(|name| name.is_word());
    Ok(&name.ok_or_else(|| Diagnostic::error(Code::Syntax, directive, "expected a name after this"))?.text)
}

/// The tokens as they were written, with one space for any gap.
pub(super) fn spelling(tokens: &[Token]) -> String {
    let parts = tokens.iter().flat_map(|token| [if token.is_adjacent { "" } else { " " }, &token.text]);
    parts.collect::<String>().trim_start().to_owned()
}
