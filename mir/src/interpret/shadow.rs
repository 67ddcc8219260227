//! The values of inactive lanes.
//!
//! A local has two copies: its cell, which only active lanes write, and a shadow that every lane writes.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use super::mask::{Mask, all_lanes};
use crate::{Local, Statement};

#[derive(Clone, Copy)]
pub(super) struct Shadow<const N: usize> {
    /// The lanes that have the cell's value.
    pub valid: Mask,
    /// For a local, its value in those lanes.
    pub bits: [u64; N],
}

#[derive(Default)]
pub(super) struct InactiveLanes<const N: usize> {
    /// One for each scalar cell of a frame that is tracked.
    pub shadows: Vec<Shadow<N>>,
    /// For each `If` that is in its first branch, the shadows from before it.
    pub saved: Vec<Vec<(usize, Shadow<N>)>>,
    assigned: HashMap<*const Statement, Rc<[Local]>>,
}

impl<const N: usize> InactiveLanes<N> {
    pub fn open_frame(&mut self, cells: Range<usize>) {
        self.shadows.truncate(cells.start);
        self.shadows.resize(cells.end, Shadow { valid: all_lanes::<N>(), bits: [0; N] });
    }

    pub fn valid(&self, cell: usize) -> Mask {
        self.shadows[cell].valid
    }

    pub fn local(&self, cell: usize, lane: usize) -> u64 {
        self.shadows[cell].bits[lane]
    }

    pub fn assigned_in(&mut self, statement: &Statement) -> Rc<[Local]> {
        self.assigned.entry(statement).or_insert_with(|| statement.assigned_locals().into()).clone()
    }
}
