//! Triangle set-up: what interpolation needs of a primitive, and is the same at all of its pixels.

use super::items::Items;
use super::{PipelinePlan, WORD};
use crate::abi::{Primitive, Row, ScreenVertex};
use crate::emit::stored_type;
use crate::llvm::{Ir, Val, Var};
use qlpipe_mir::Scalar;
use std::mem::offset_of;

/// The geometry of each lane's triangle, or of the one that all lanes share. Lengths are in sub-pixel steps.
#[derive(Clone, Copy)]
pub(super) struct Triangle<'c> {
    /// The x and the y of the first corner, as integers.
    pub corner: [Val<'c>; 2],
    /// From there to the other two.
    pub edges: [[Val<'c>; 2]; 2],
    /// Twice the area.
    pub area: Val<'c>,
    pub inverse_ws: [Val<'c>; 3],
    /// Whether those are equal, so that there is no perspective.
    pub is_affine: Val<'c>,
    /// In that case, the reciprocal of the area over w.
    pub affine_scale: Val<'c>,
}

/// A varying at the first corner, and its changes towards the other two.
pub(super) type Gradient<'c> = [Val<'c>; 3];

/// One over a number, and zero for zero: rounding can cancel the area of a very long, thin triangle.
pub(super) fn reciprocal(number: Val<'_>) -> Val<'_> {
    number.not_equals(0.0f32).select(number.number(1) / number, 0.0f32)
}

impl<'c> Triangle<'c> {
    pub fn of(items: Items<'c>) -> Self {
        const { assert!(size_of::<ScreenVertex>() == size_of::<Row>()) };
        let rows = items.consecutive_rows(3, |primitive| primitive.at(offset_of!(Primitive, corners)));
        let field = |row: &[Val<'c>], offset: usize| items.spread(row)[offset / WORD];
        let position =
            |row: &[Val<'c>]| [offset_of!(ScreenVertex, x), offset_of!(ScreenVertex, y)].map(|at| field(row, at));
        let difference = |(to, from): (&Val<'c>, &Val<'c>)| {
            (to.bitcast(Scalar::I32) - from.bitcast(Scalar::I32)).convert(Scalar::F32)
        };
        let edges @ [[x1, y1], [x2, y2]] =
            [1, 2].map(|to| position(&rows[to].iter().zip(&rows[0]).map(difference).collect::<Vec<_>>()));
        let inverse_ws @ [w0, w1, w2] =
            [0, 1, 2].map(|corner| field(&rows[corner], offset_of!(ScreenVertex, inverse_w)));
        let corner = position(&rows[0]).map(|axis| axis.bitcast(Scalar::I32));
        let (area, is_affine) = (x1 * y2 - x2 * y1, w0.equals(w1) & w0.equals(w2));
        Self { corner, edges, area, inverse_ws, is_affine, affine_scale: reciprocal(area * w0) }
    }

    fn map(self, change: &mut impl FnMut(Val<'c>) -> Val<'c>) -> Self {
        Self {
            corner: self.corner.map(&mut *change),
            edges: self.edges.map(|edge| edge.map(&mut *change)),
            area: change(self.area),
            inverse_ws: self.inverse_ws.map(&mut *change),
            is_affine: change(self.is_affine),
            affine_scale: change(self.affine_scale),
        }
    }
}

/// The gradient of each of the plan's varyings. Of a flat one, only the first value means anything.
pub(super) fn gradients<'c>(plan: &PipelinePlan<'_>, items: Items<'c>) -> Vec<Gradient<'c>> {
    let (all, interpolated) = (plan.varyings.len().div_ceil(4), plan.layout.linear_words.end.div_ceil(4));
    let [first, second, third] = [(0, all), (1, interpolated), (2, interpolated)]
        .map(|(corner, rows)| items.consecutive_rows(rows, |primitive| Items::varyings(primitive, corner)));
    let of_row = |row: usize| {
        let towards = |other: &[Vec<Val<'c>>]| {
            let ends = other.get(row).unwrap_or(&first[row]).iter().zip(&first[row]);
            items.spread(&ends.map(|(&other, &first)| other - first).collect::<Vec<_>>())
        };
        let rows = [items.spread(&first[row]), towards(&second), towards(&third)];
        [0, 1, 2, 3].map(|word| rows.map(|row| row[word]))
    };
    (0..all).flat_map(of_row).take(plan.varyings.len()).collect()
}

/// Keeps the set-up of the last primitive that filled a vector, since a large one fills many in a row.
#[derive(Clone, Copy)]
pub(super) struct SetupCache<'c> {
    /// Its address, or zero.
    primitive: Var<'c>,
}

impl<'c> SetupCache<'c> {
    pub fn new(code: Ir<'c>) -> Self {
        Self { primitive: code.var(code.literal(0u64)) }
    }

    /// Sets up the one primitive of `items`, unless the previous vector had it too.
    pub fn get(self, plan: &PipelinePlan<'_>, items: Items<'c>) -> StoredSetup<'c> {
        let (code, primitive, mut stored) = (items.code(), items.first_primitive(), None);
        code.if_then(self.primitive.get().not_equals(primitive), "set_up", || {
            self.primitive.set(primitive);
            let (triangle, gradients) = (Triangle::of(items), gradients(plan, items));
            let mut slots = Vec::new();
            let mut keep = |value: Val<'c>| {
                let word = value.convert(stored_type(value.ty));
                let word = if code.machine.has_broadcast_loads() || value.ty == Scalar::Bool {
                    word.extract(0u32)
                } else {
                    word
                };
                slots.push(code.var_array(word, 1));
                slots.last().inspect(|slot| slot.set_in_memory(word));
                value
            };
            let (triangle, gradients) =
                (triangle.map(&mut keep), gradients.iter().map(|it| it.map(&mut keep)).collect());
            stored = Some(StoredSetup { triangle, gradients, slots });
        });
        stored.expect("the branch was emitted")
    }
}

/// A set-up on the stack.
pub(super) struct StoredSetup<'c> {
    /// These two give only the types and the order of the slots.
    triangle: Triangle<'c>,
    gradients: Vec<Gradient<'c>>,
    slots: Vec<Var<'c>>,
}

impl<'c> StoredSetup<'c> {
    /// A load in the block that uses it becomes an operand there, and so takes no register.
    pub fn load(&self) -> (Triangle<'c>, Vec<Gradient<'c>>) {
        let mut slots = self.slots.iter();
        let mut load = |value: Val<'c>| slots.next().expect("each value has a slot").get().convert(value.ty);
        (self.triangle.map(&mut load), self.gradients.iter().map(|it| it.map(&mut load)).collect())
    }
}
