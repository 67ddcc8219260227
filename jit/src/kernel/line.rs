//! Stippled and smooth lines: what is left of a fragment once the line's pattern and outline are applied to it.
//!
//! A stippled line is rasterized whole and a smooth one a little too large, so neither takes more memory with length.

use super::items::Items;
use crate::abi::{Line, SUBPIXEL_BITS};
use crate::llvm::Val;
use crate::state::PipelineState;
use qlpipe_mir::{Scalar, UnaryOp};
use std::mem::offset_of;

/// What the lines of one register's quads cover.
#[derive(Clone, Copy)]
pub(super) struct LineCoverage<'c> {
    /// The bits that stay in the coverage word of each lane's quad.
    pub samples: Val<'c>,
    /// The area of each lane's pixel that a smooth line covers.
    pub area: Option<Val<'c>>,
}

impl<'c> LineCoverage<'c> {
    /// `None` for plain lines, and for other primitives.
    pub fn of(items: Items<'c>, state: &PipelineState) -> Option<Self> {
        if state.line_style.is_plain() {
            return None;
        }
        let line = LineLanes(items);
        let area = state.line_style.is_smooth.then(|| line.area(state.line_style.is_stippled));
        let bits_where =
            |is_kept: Val<'c>, bits: u32| is_kept.select(items.by_pixel([0, 1, 2, 3].map(|pixel| bits << pixel)), 0u32);
        let in_dash = |(sample, position): (usize, &[i32; 2])| {
            let [along, _] = line.position(*position);
            bits_where(line.is_dash(line.counter() + along.max(0.0f32)), 1 << (4 * sample))
        };
        let own = match area {
            Some(area) => bits_where(area.number(0).less(area), 0x1111_1111),
            None => state.samples.positions().iter().enumerate().map(in_dash).reduce(|a, b| a | b)?,
        };
        let row = own | own.shuffle_quads([1, 0, 3, 2]);
        Some(Self { samples: row | row.shuffle_quads([2, 3, 0, 1]), area })
    }
}

/// The [`Line`] of each lane. Lengths are in pixels.
#[derive(Clone, Copy)]
struct LineLanes<'c>(Items<'c>);

impl<'c> LineLanes<'c> {
    fn float(self, offset: usize) -> Val<'c> {
        self.0.line_word(offset).bitcast(Scalar::F32)
    }

    fn integer(self, offset: usize) -> Val<'c> {
        self.0.line_word(offset).bitcast(Scalar::I32)
    }

    fn direction(self) -> [Val<'c>; 2] {
        [0, 1].map(|axis| self.float(offset_of!(Line, direction) + axis * size_of::<f32>()))
    }

    fn counter(self) -> Val<'c> {
        self.integer(offset_of!(Line, counter)).convert(Scalar::F32) / Line::COUNTS_IN_PIXEL as f32
    }

    /// How far along the line and how far beside it a point is, that is `within` sub-pixel steps into each lane's pixel.
    fn position(self, within: [i32; 2]) -> [Val<'c>; 2] {
        let [x, y] = [0, 1].map(|axis| {
            let start = self.integer(offset_of!(Line, start) + axis * size_of::<i32>());
            let steps = (self.0.pixel(axis) << SUBPIXEL_BITS as i32) + within[axis] - start;
            steps.convert(Scalar::F32) / (1 << SUBPIXEL_BITS) as f32
        });
        let [along_x, along_y] = self.direction();
        [x * along_x + y * along_y, y * along_x - x * along_y]
    }

    /// Whether the pattern has a dash where the stipple counter has this value.
    fn is_dash(self, counter: Val<'c>) -> Val<'c> {
        let stipple = self.integer(offset_of!(Line, stipple));
        let bit = (counter.unary(UnaryOp::Floor) / (stipple >> 16i32).convert(Scalar::F32)).unary(UnaryOp::Floor);
        ((stipple >> (bit.convert(Scalar::I32) & 15i32)) & 1i32).not_equals(0i32)
    }

    /// The area of a pixel that lies less than `distance` beyond its centre, along the line or across it.
    ///
    /// Projected onto either axis, the pixel is a trapezoid: a box as wide as the direction's greater component,
    /// blurred by one as wide as its lesser. This is that trapezoid's integral.
    fn area_before(self, distance: Val<'c>) -> Val<'c> {
        let [x, y] = self.direction().map(|component| component.unary(UnaryOp::Abs));
        let (greater, lesser) = (x.max(y), x.min(y));
        let beyond = ((x + y) * 0.5f32 - distance.unary(UnaryOp::Abs)).max(0.0f32);
        let sloped = beyond.min(lesser);
        let tail = (sloped * sloped / (lesser + lesser).max(f32::MIN_POSITIVE) + (beyond - sloped)) / greater;
        distance.less(0.0f32).select(tail, tail.number(1) - tail)
    }

    /// The area of each lane's pixel that the line's rectangle covers, or its dashes do. It is exact except in a
    /// pixel that both a side and an end cross, where it is the product of what each leaves.
    fn area(self, is_stippled: bool) -> Val<'c> {
        let [along, across] = self.position([1 << (SUBPIXEL_BITS - 1); 2]);
        let (length, half_width) = (self.float(offset_of!(Line, length)), self.float(offset_of!(Line, half_width)));
        let between_sides = self.area_before(half_width - across) - self.area_before(-half_width - across);
        if !is_stippled {
            return between_sides * (self.area_before(length - along) - self.area_before(-along));
        }
        // A pixel is at most the root of 2 long, so it meets no more than three units of the pattern.
        let units = [-1.0f32, 0.0, 1.0, 2.0].map(|step| (self.counter() + along).unary(UnaryOp::Floor) + step);
        let before = units.map(|unit| self.area_before((unit - self.counter()).max(0.0f32).min(length) - along));
        let [a, b, c] = [0, 1, 2].map(|at| self.is_dash(units[at]).select(before[at + 1] - before[at], 0.0f32));
        between_sides * (a + b + c)
    }
}
