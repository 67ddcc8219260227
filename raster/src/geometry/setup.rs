//! Turns projected vertices into [`Primitive`]s and bins them. A line is two triangles, and a point is a rectangle.

use super::clip::{self, Corner as ClipCorner};
use super::project::{OUTSIDE, Projected, VertexScratch};
use super::{Chunk, ROWS_IN_LINE};
use crate::frame::{Frame, Prepared};
use crate::tile::{Bounds, SampleSpread};
use crate::{Cull, DepthBias};
use glam::IVec2;
use qlpipe_jit::abi::{Corner, Primitive, Row, SUBPIXEL_BITS};

const PIXEL: i32 = 1 << SUBPIXEL_BITS;

/// The least and greatest side of a point, in pixels.
const POINT_SIZES: [f32; 2] = [1.0, 2048.0];

/// Adds the primitives of one instance of a meshlet to a chunk.
pub(super) struct Setup<'a> {
    chunk: &'a mut Chunk,
    draw: &'a Prepared<'a>,
    vertices: &'a VertexScratch,
    /// Where the varyings of the meshlet's first vertex are.
    first_row: usize,
    spread: SampleSpread,
    depth_bias: Option<DepthBias>,
}

/// Twice the area, which is positive if the corners appear clockwise.
#[inline(always)]
fn double_area([a, b, c]: &[Projected; 3]) -> i64 {
    let edge = |to: &Projected, axis: usize| i64::from(to.position[axis] - a.position[axis]);
    edge(b, 0) * edge(c, 1) - edge(c, 0) * edge(b, 1)
}

impl<'a> Setup<'a> {
    pub fn new(
        chunk: &'a mut Chunk,
        frame: &Frame<'_>,
        draw: &'a Prepared<'a>,
        vertices: &'a VertexScratch,
        first_row: usize,
    ) -> Self {
        let depth_bias = Some(draw.pipeline.depth_bias).filter(|bias| *bias != DepthBias::default());
        Self { chunk, draw, vertices, first_row, spread: SampleSpread::of(frame.planes.samples), depth_bias }
    }

    #[inline(always)]
    fn vertex(&self, vertex: u16) -> Projected {
        self.vertices.projected(vertex, self.first_row + usize::from(vertex) * self.draw.layout.varying_rows)
    }

    #[inline(always)]
    pub fn triangle(&mut self, vertices: [u16; 3], index: u32) {
        let corners = [self.vertex(vertices[0]), self.vertex(vertices[1]), self.vertex(vertices[2])];
        if corners[0].position[0].min(corners[1].position[0]).min(corners[2].position[0]) == OUTSIDE {
            return self.clipped_triangle(vertices, index);
        }
        self.facing_triangle(corners, index);
    }

    #[inline(always)]
    fn facing_triangle(&mut self, corners: [Projected; 3], index: u32) {
        let area = double_area(&corners);
        let (culled_by, flag) = if area > 0 { (Cull::Back, Primitive::BACK_FACING) } else { (Cull::Front, 0) };
        if self.draw.pipeline.cull != culled_by {
            self.add_triangle(corners, area, index | flag, self.depth_bias);
        }
    }

    #[cold]
    fn clipped_triangle(&mut self, vertices: [u16; 3], index: u32) {
        let Some(corners) = self.clipped(vertices) else { return };
        let fan = || corners[1..].windows(2).map(|pair| [corners[0], pair[0], pair[1]]);
        // Snapping can turn a sliver of the fan over, and it would then cover its neighbour's pixels again.
        let facing = fan().map(|triangle| double_area(&triangle)).sum::<i64>().signum();
        fan()
            .filter(|triangle| double_area(triangle).signum() == facing)
            .for_each(|triangle| self.facing_triangle(triangle, index));
    }

    /// The corners of what clipping leaves, each with varyings of its own.
    fn clipped<const N: usize>(&mut self, vertices: [u16; N]) -> Option<Vec<Projected>> {
        let outline = clip::clip(vertices.map(|vertex| self.vertices.clip(vertex)), self.draw.projection.guard)?;
        let originals = vertices.map(|vertex| self.vertex(vertex));
        let project = |corner: &ClipCorner| {
            let row = self.add_varyings(&originals, corner);
            // A neighbour that needed no clipping shares this corner, so it must land on exactly the same position.
            match corner.original.map(|original| originals[original]) {
                Some(original) if original.position[0] != OUTSIDE => Some(Projected { row, ..original }),
                _ => self.draw.projection.project(corner.clip, row),
            }
        };
        outline.corners().iter().map(project).collect()
    }

    fn add_varyings(&mut self, originals: &[Projected], corner: &ClipCorner) -> usize {
        let layout = self.draw.layout;
        let row = self.chunk.lines.add_rows(layout.varying_rows);
        let rows = self.chunk.lines.rows_mut();
        rows.copy_within(originals[0].row..originals[0].row + layout.varying_rows, row);
        for word in 0..layout.smooth_words {
            let value = |vertex: &Projected| f64::from(f32::from_bits(rows[vertex.row + word / 4][word % 4]));
            let terms = originals.iter().zip(corner.weights.to_array()).filter(|(_, weight)| *weight != 0.0);
            rows[row + word / 4][word % 4] =
                (terms.map(|(vertex, weight)| weight * value(vertex)).sum::<f64>() as f32).to_bits();
        }
        row
    }

    /// A line is one pixel tall if it is more across than down, and otherwise one wide, so it has no gaps or lumps.
    pub fn line(&mut self, vertices: [u16; 2], index: u32) {
        let [mut from, mut to] = vertices.map(|vertex| self.vertex(vertex));
        if from.position[0] == OUTSIDE || to.position[0] == OUTSIDE {
            let Some(ends) = self.clipped(vertices) else { return };
            (from, to) = (ends[0], ends[1]);
        }
        let extent = (IVec2::from(to.position) - IVec2::from(from.position)).abs();
        let half_width = PIXEL / 2 * if extent.x >= extent.y { IVec2::Y } else { IVec2::X };
        let beside = |end: Projected, side: i32| Projected {
            position: (IVec2::from(end.position) + side * half_width).into(),
            ..end
        };
        for corners in
            [[beside(from, -1), beside(to, -1), beside(to, 1)], [beside(from, -1), beside(to, 1), beside(from, 1)]]
        {
            self.add_triangle(corners, double_area(&corners), index, None);
        }
    }

    pub fn point(&mut self, vertex: u16, index: u32) {
        let (centre, size) = (self.vertex(vertex), self.vertices.point_size(vertex));
        if centre.position[0] != OUTSIDE && !size.is_nan() {
            let half = (size.clamp(POINT_SIZES[0], POINT_SIZES[1]) * (PIXEL / 2) as f32 + 0.5) as i32;
            let middle = IVec2::from(centre.position);
            self.add_rectangle(centre, middle - half, middle + half, index);
        }
    }

    /// What a shader with no vertex stage draws: everything, at the near plane.
    pub fn whole_image(&mut self) {
        let corner = Projected { depth: self.draw.projection.near, inverse_w: 1.0, ..Projected::default() };
        self.add_rectangle(corner, self.draw.bounds.min * PIXEL, self.draw.bounds.max * PIXEL, 0);
    }

    fn add_rectangle(&mut self, vertex: Projected, min: IVec2, max: IVec2, index: u32) {
        let corners = [[min.x, min.y], [max.x, min.y], [min.x, max.y]].map(|position| Projected { position, ..vertex });
        self.add(corners, vertex.depth, [0.0; 2], index | Primitive::RECTANGLE);
    }

    #[inline(always)]
    fn add_triangle(&mut self, [a, b, c]: [Projected; 3], area: i64, info: u32, bias: Option<DepthBias>) {
        if area == 0 {
            return;
        }
        let edge = |to: &Projected, axis: usize| f64::from(to.position[axis] - a.position[axis]);
        let (to_b, to_c, scale) = (f64::from(b.depth - a.depth), f64::from(c.depth - a.depth), 1.0 / area as f64);
        let across = ((to_b * edge(&c, 1) - to_c * edge(&b, 1)) * scale) as f32;
        let down = ((to_c * edge(&b, 0) - to_b * edge(&c, 0)) * scale) as f32;
        let depth = match bias {
            Some(bias) => {
                a.depth + offset(bias, a.depth.max(b.depth).max(c.depth), across.abs().max(down.abs()) * PIXEL as f32)
            }
            None => a.depth,
        };
        self.add(if area > 0 { [a, b, c] } else { [a, c, b] }, depth, [across, down], info);
    }

    #[inline(always)]
    fn add(&mut self, [a, b, c]: [Projected; 3], depth: f32, slope: [f32; 2], info: u32) {
        let line = self.chunk.lines.len;
        let corner = |Projected { position: [x, y], inverse_w, row, .. }| Corner {
            x,
            y,
            inverse_w,
            varyings: (row as i32 - (line * ROWS_IN_LINE) as i32) * size_of::<Row>() as i32,
        };
        let primitive = Primitive { corners: [corner(a), corner(b), corner(c)], depth, slope, info };
        let pixels = Bounds::around(&primitive).pixels(self.spread).meet(self.draw.bounds);
        if !pixels.is_empty() {
            self.chunk.lines.push(primitive);
            self.chunk.bins.add(line, self.draw.index, pixels);
        }
    }
}

/// The bias for a triangle whose greatest depth and greatest change of depth for a pixel are these.
fn offset(bias: DepthBias, depth: f32, slope: f32) -> f32 {
    const EXPONENT: u32 = 0x7f80_0000;
    let total = bias.constant as f32 * (f32::from_bits(depth.to_bits() & EXPONENT) * f32::EPSILON) + bias.slope * slope;
    match bias.clamp {
        limit if limit > 0.0 => total.min(limit),
        limit if limit < 0.0 => total.max(limit),
        _ => total,
    }
}
