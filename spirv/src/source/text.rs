//! What the compilers of GLSL and WGSL share: how they are run, and what they give.

use std::collections::HashMap;
use std::path::Path;

use qlpipe_mir::diagnostic::{Code, Diagnostic};
use qlpipe_mir::source::{FileId, Span};

use super::files::{Files, start_of};
use super::{Error, Locate, Read, Source};
use crate::{Conventions, Module};

/// Both compilers recurse over expressions, and the caller's stack may have no room for that.
const STACK_BYTES: usize = 128 << 20;

pub(super) type Result<T> = std::result::Result<T, Box<Diagnostic>>;

pub(super) struct Compiled {
    pub modules: Vec<(Vec<u32>, Locate)>,
    pub conventions: Conventions,
    pub warnings: Vec<Diagnostic>,
    pub declarations: HashMap<String, Span>,
}

pub(super) fn compile(
    path: &Path,
    contents: &[u8],
    read: Read,
    compiler: fn(&mut Files, FileId) -> Result<Compiled>,
) -> std::result::Result<Source, Error> {
    let (mut files, too_large) = (Files::new(read), |cause| Error::about(path, Code::Limit, cause));
    let root = files.add(path, contents).map_err(|cause| too_large(cause.to_string()))?;
    let compiled = qlpipe_mir::on_new_stack(STACK_BYTES, || compiler(&mut files, root))
        .map_err(|cause| too_large(format!("not enough memory for the compiler's stack: {cause}")))?;
    let sources = files.finish();
    let located = |diagnostic| Error { sources: sources.clone(), diagnostic };
    let Compiled { modules, conventions, warnings, declarations } = compiled.map_err(located)?;
    let parse = |(words, locate): (Vec<u32>, _)| match Module::parse(&words) {
        Ok(module) => Ok((module, Some(locate))),
        Err(error) => Err(located(Diagnostic::error(Code::Unsupported, start_of(root), error.to_string()).into())),
    };
    let modules = modules.into_iter().map(parse).collect::<std::result::Result<_, _>>()?;
    Ok(Source { modules, declarations, sources, warnings, conventions })
}
