//! Printing and faults, as calls to the functions of `runtime.ll`.

use crate::llvm::{Ir, Ptr, Val};
use inkwell::values::BasicValueEnum;
use qlpipe_lang::mir::{Format, Scalar, Segment};
use qlpipe_lang::{Sources, Span};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

const RUNTIME: &str = include_str!("runtime.ll");

/// The functions of the C library that the runtime may call.
pub(super) fn c_functions() -> impl Iterator<Item = &'static str> {
    RUNTIME.lines().filter_map(|line| Some(line.strip_prefix("declare ")?.split_once('@')?.1.split_once('(')?.0))
}

/// The runtime, as one module uses it.
pub(super) struct Support<'a, 'c> {
    code: Ir<'c>,
    sources: &'a Sources,
    strings: RefCell<FxHashMap<String, Ptr<'c>>>,
}

impl<'a, 'c> Support<'a, 'c> {
    pub fn new(code: Ir<'c>, sources: &'a Sources) -> Self {
        Self { code, sources, strings: RefCell::default() }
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
        let (code, place) = (self.code, self.sources.location(span).to_string());
        let (fault, next) = (code.block("fault"), code.block("next"));
        code.mark_rare(code.branch(condition, fault, next));
        code.enter(fault);
        self.call("qlpipe.fail", &[self.string(message), self.string(&place)]);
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
                        self.code.when(chosen.equals(index), "variant", || self.segments(case, arguments));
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
            Scalar::F32 | Scalar::F64 => ("qlpipe.print_float", Scalar::F64, value.ty == Scalar::F32),
            _ => ("qlpipe.print_integer", Scalar::U64, value.ty.is_signed()),
        };
        self.call(name, &[value.convert(wide).raw, self.code.literal(flag).raw]);
    }
}
