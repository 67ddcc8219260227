//! The storage of an open call.

use super::mask::Mask;
use crate::arena::Handle;
use crate::{Body, Function, Local, Value};

/// One open call. Its values, locals, results and own arrays lie in that order in the machine's `cells`.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub function: &'a Function,
    pub body: &'a Body,
    pub base: usize,
    /// Where the starts of its arrays are listed in the machine's `array_starts`.
    pub arrays: usize,
    pub entered: Mask,
    /// Whether a derivative may need the values of [inactive](super::inactive) lanes.
    pub tracks_inactive: bool,
}

impl Frame<'_> {
    pub fn value(&self, value: Value) -> usize {
        self.base + value.index()
    }

    pub fn local(&self, local: Local) -> usize {
        self.base + self.body.values.len() + local.index()
    }

    pub fn result(&self, index: usize) -> usize {
        self.base + self.body.values.len() + self.body.locals.len() + index
    }
}
