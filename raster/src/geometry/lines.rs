//! Turns lines into triangles. A stippled or smooth one also gets a [`Line`], from which the kernel finds its coverage.

use super::project::{OUTSIDE, Projected};
use super::setup::{PIXEL, Setup};
use crate::assembly::Meshlet;
use crate::context::Part;
use crate::record::{LineMode, LineStipple, Rasterization};
use crate::simd::MAX_LANES;
use glam::{IVec2, Vec2};
use qlpipe_jit::abi::Line;

/// The direction of the axis along which a vector is longer, or of x if it is as long along both.
fn major_axis(along: IVec2) -> IVec2 {
    if along.x.abs() >= along.y.abs() { IVec2::X } else { IVec2::Y }
}

fn between([from, to]: [Projected; 2]) -> IVec2 {
    IVec2::from(to.position) - IVec2::from(from.position)
}

fn moved(vertex: Projected, by: IVec2) -> Projected {
    Projected { position: (IVec2::from(vertex.position) + by).into(), ..vertex }
}

/// Pixels as sub-pixel steps.
fn steps(pixels: Vec2) -> IVec2 {
    (pixels * PIXEL as f32).round().as_ivec2()
}

impl Setup<'_> {
    /// Adds the lines of a meshlet, which is that of `part`.
    pub fn lines(&mut self, meshlet: &Meshlet, part: Part<'_>) {
        if !self.draw.pipeline.state.line_style.is_plain() {
            return self.styled_lines(meshlet, part);
        }
        for (first, group) in (meshlet.first_primitive..).step_by(MAX_LANES).zip(meshlet.primitives.chunks(MAX_LANES)) {
            for (index, &[from, to, _]) in (first..).zip(group) {
                if let Some(ends) = self.visible_ends([from, to]) {
                    self.add_plain_line(self.half_open(ends), index);
                }
            }
            self.add_pending();
        }
    }

    fn styled_lines(&mut self, meshlet: &Meshlet, part: Part<'_>) {
        for ((index, &[from, to, _]), continues) in
            (meshlet.first_primitive..).zip(&meshlet.primitives).zip(part.continuations())
        {
            if !continues {
                self.chunk.stipple.reset();
            }
            if let Some(ends) = self.visible_ends([from, to]) {
                self.add_styled_line(self.half_open(ends), index);
            }
        }
        self.add_pending();
    }

    /// Adds the edges of a polygon, round which a stipple runs as along one strip.
    pub fn add_outline(&mut self, corners: &[Projected], info: u32) {
        self.chunk.stipple.reset();
        for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            match self.draw.pipeline.state.line_style.is_plain() {
                true => self.add_plain_line(self.half_open([from, to]), info),
                false => self.add_styled_line(self.half_open([from, to]), info),
            }
        }
        self.add_pending();
    }

    /// The ends of what clipping leaves of a line.
    #[inline(always)]
    fn visible_ends(&mut self, vertices: [u16; 2]) -> Option<[Projected; 2]> {
        let ends = vertices.map(|vertex| self.vertex(vertex));
        if ends[0].position[0] != OUTSIDE && ends[1].position[0] != OUTSIDE {
            return Some(ends);
        }
        self.clipped(vertices).map(|ends| [ends[0], ends[1]])
    }

    /// The ends in the order of their indices. Assembly may have swapped them, to put the provoking vertex first.
    #[inline(always)]
    fn in_index_order(&self, [from, to]: [Projected; 2]) -> [Projected; 2] {
        if self.draw.reverses_lines() { [to, from] } else { [from, to] }
    }

    /// Between two pixels' centres, a Bresenham line has its first pixel and not its last. The top-left rule gives
    /// that to a line that runs right or down, and to any other once it is moved back by a sub-pixel step.
    #[inline(always)]
    fn half_open(&self, ends: [Projected; 2]) -> [Projected; 2] {
        if self.draw.record.rasterization.line_mode != LineMode::Bresenham {
            return ends;
        }
        let along = between(self.in_index_order(ends));
        let axis = major_axis(along);
        if along.dot(axis) < 0 { ends.map(|end| moved(end, axis)) } else { ends }
    }

    #[inline(always)]
    fn add_plain_line(&mut self, ends: [Projected; 2], info: u32) {
        let (Rasterization { line_mode, line_width, .. }, along) = (self.draw.record.rasterization, between(ends));
        let (across, width) = match line_mode {
            LineMode::Rectangular => (along.as_vec2().perp().normalize_or_zero(), line_width),
            LineMode::Parallelogram => ((1 - major_axis(along)).as_vec2(), line_width),
            LineMode::Bresenham => ((1 - major_axis(along)).as_vec2(), line_width.round().max(1.0)),
        };
        self.add_quad(ends, steps(across * (0.5 * width)), info);
    }

    /// Adds two triangles that reach `half_width` to each side. The first end is the first corner of both.
    #[inline(always)]
    fn add_quad(&mut self, [from, to]: [Projected; 2], half_width: IVec2, info: u32) {
        let [first, opposite] = [moved(from, -half_width), moved(to, half_width)];
        let halves = [[first, moved(to, -half_width), opposite], [first, opposite, moved(from, half_width)]];
        self.chunk.pending.extend(halves.map(|corners| (corners, info)));
    }

    fn add_styled_line(&mut self, ends @ [from, to]: [Projected; 2], info: u32) {
        let Some(direction) = between(ends).as_vec2().try_normalize() else { return };
        let mut line = self.measure(self.in_index_order(ends));
        self.chunk.stipple.advance(&mut line);
        let first = self.with_line(from, from, line);
        if !self.draw.pipeline.state.line_style.is_smooth {
            return self.add_plain_line([first, to], info);
        }
        // It grows by as far as a pixel reaches from its centre. Beyond each end it keeps that end's depth and varyings.
        let (last, reach) = (self.with_line(to, from, line), 0.5 * direction.abs().element_sum());
        let (cap, half_width) = (steps(direction * reach), steps(direction.perp() * (line.half_width + reach)));
        for part in [[moved(first, -cap), first], [first, last], [last, moved(last, cap)]] {
            self.add_quad(part, half_width, info);
        }
    }

    /// Describes a line whose ends differ. A rectangle is measured along itself, and another line by its pixels.
    fn measure(&self, ends: [Projected; 2]) -> Line {
        let Rasterization { line_mode, line_width, .. } = self.draw.record.rasterization;
        let ([mut start, mut end], mut along) = (ends.map(|end| IVec2::from(end.position)), between(ends));
        let mut direction = along.as_dvec2().normalize().as_vec2();
        if line_mode != LineMode::Rectangular && !self.draw.pipeline.state.line_style.is_smooth {
            let axis = major_axis(along);
            direction = (axis * along.signum()).as_vec2();
            // Each end moves to the border between the last pixel whose centre is before it and the next.
            [start, end] = [start, end].map(|at| (at + (PIXEL / 2 - 1)) & -PIXEL);
            along = axis * (end - start);
        }
        let LineStipple { pattern, factor_less_one } = self.draw.record.line_stipple;
        Line {
            start: start.into(),
            direction: direction.into(),
            length: along.as_dvec2().length() as f32 / PIXEL as f32,
            half_width: 0.5 * line_width,
            counter: 0,
            stipple: (u32::from(factor_less_one) + 1) << 16 | u32::from(pattern),
        }
    }

    /// A copy of an end that can be a primitive's first corner: it has `line` before its varyings, and the flat
    /// varyings of `provoking`.
    fn with_line(&mut self, end: Projected, provoking: Projected, line: Line) -> Projected {
        let (layout, arena) = (self.draw.layout, &mut self.chunk.arena);
        let row = arena.add_rows(Line::ROWS + layout.varying_rows) + Line::ROWS;
        *arena.styled_line_mut(row - Line::ROWS) = line;
        self.chunk.stipple.stored_at(row - Line::ROWS);
        let (words, flat) = (arena.rows_mut().as_flattened_mut(), layout.linear_words.end);
        words.copy_within(4 * end.row..4 * end.row + flat, 4 * row);
        words.copy_within(4 * provoking.row + flat..4 * (provoking.row + layout.varying_rows), 4 * row + flat);
        Projected { row, ..end }
    }
}
