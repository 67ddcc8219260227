//! Printing and faults, as calls to the functions of `runtime.ll`.

use crate::llvm::{Ir, Ptr, Val};
use inkwell::values::BasicValueEnum;
use qlpipe_mir::arena::Handle;
use qlpipe_mir::diagnostic::{Code, Diagnostic};
use qlpipe_mir::source::{FileId, Sources, Span};
use qlpipe_mir::{Format, Scalar, Segment};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::ffi::{CStr, c_char};

const RUNTIME: &str = include_str!("runtime.ll");

/// The functions of the C library that the runtime may call.
pub(super) fn c_functions() -> impl Iterator<Item = &'static str> {
    RUNTIME.lines().filter_map(|line| Some(line.strip_prefix("declare ")?.split_once('@')?.1.split_once('(')?.0))
}

/// Shows the fault that is about to end a loaded program.
pub(super) struct Reporter(pub Box<dyn Fn(Diagnostic) + Send + Sync>);

impl std::fmt::Debug for Reporter {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Reporter")
    }
}

impl Reporter {
    /// # Safety
    /// `message` is a C string.
    #[allow(unsafe_code, reason = "is called by generated code")]
    unsafe extern "C" fn show(&self, message: *const c_char, file: u32, start: u32, end: u32) {
        // SAFETY: the caller's promise.
        let message = unsafe { CStr::from_ptr(message) }.to_string_lossy();
        self.0(Diagnostic::error(Code::Fault, Span { file: FileId::from_index(file as usize), start, end }, message));
    }
}

/// The runtime, as one module uses it.
pub(super) struct RuntimeLibrary<'a, 'c> {
    code: Ir<'c>,
    sources: &'a Sources,
    /// Present for code that runs in this process, and no longer than the reporter lasts.
    reporter: Option<&'a Reporter>,
    strings: RefCell<FxHashMap<String, Ptr<'c>>>,
}

impl<'a, 'c> RuntimeLibrary<'a, 'c> {
    pub fn new(code: Ir<'c>, sources: &'a Sources, reporter: Option<&'a Reporter>) -> Self {
        Self { code, sources, reporter, strings: RefCell::default() }
    }

    /// Adds the parts of the runtime that were used.
    pub fn finish(&self) {
        self.code.link_in(RUNTIME);
    }

    fn string(&self, text: &str) -> BasicValueEnum<'c> {
        self.strings.borrow_mut().entry(text.to_owned()).or_insert_with(|| self.code.string(text)).raw.into()
    }

    fn call(&self, name: &str, arguments: &[BasicValueEnum<'c>]) {
        self.code.call_named(name, arguments, None);
    }

    /// Ends the process with a message if the condition holds.
    pub fn fail_if(&self, condition: Val<'c>, message: &str, span: Span) {
        let (code, message) = (self.code, self.string(message));
        let (fault, next) = (code.block("fault"), code.block("next"));
        code.mark_unlikely(code.branch(condition, fault, next));
        code.enter(fault);
        if let Some(reporter) = self.reporter {
            let addresses = [Reporter::show as *const (), std::ptr::from_ref(reporter).cast()];
            let [show, host] = addresses.map(|address| code.literal(address.expose_provenance() as u64).raw);
            let [file, start, end] = [span.file.index() as u32, span.start, span.end].map(|it| code.literal(it).raw);
            self.call("qlpipe.fail_to_host", &[show, host, message, file, start, end]);
        } else {
            self.call("qlpipe.fail", &[message, self.string(&self.sources.location(span).to_string())]);
        }
        code.unreachable();
        code.enter(next);
    }

    pub fn print(&self, format: &Format, arguments: &[Val<'c>]) {
        self.segments(&format.segments(), arguments);
        self.text("\n");
    }

    fn segments(&self, segments: &[Segment], arguments: &[Val<'c>]) {
        for segment in segments {
            match segment {
                Segment::Text(text) => self.text(text),
                Segment::Scalar(position) => self.scalar(arguments[*position]),
                Segment::Choice(tag, cases) => {
                    let chosen = arguments[*tag].min(cases.len() as u32 - 1);
                    for (index, case) in (0u32..).zip(cases) {
                        self.code.if_then(chosen.equals(index), "variant", || self.segments(case, arguments));
                    }
                }
            }
        }
    }

    fn text(&self, text: &str) {
        for (index, part) in text.split('\0').enumerate() {
            if index > 0 {
                self.call("qlpipe.print_nul", &[]);
            }
            self.call("qlpipe.print_text", &[self.string(part)]);
        }
    }

    fn scalar(&self, value: Val<'c>) {
        let (name, wide, flag) = match value.ty {
            Scalar::Bool => return self.call("qlpipe.print_bool", &[value.raw]),
            Scalar::F16 | Scalar::F32 | Scalar::F64 => ("qlpipe.print_float", Scalar::F64, value.ty != Scalar::F64),
            _ => ("qlpipe.print_integer", Scalar::U64, value.ty.is_signed()),
        };
        self.call(name, &[value.convert(wide).raw, self.code.literal(flag).raw]);
    }
}
