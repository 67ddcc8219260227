//! Turns projected vertices into [`Primitive`]s and bins them. A point is a rectangle, and lines are in `lines`.

use super::Chunk;
use super::arena::ROWS_IN_LINE;
use super::clip::{self, ClipVertex, Polygon};
use super::project::{OUTSIDE, Projected, VertexScratch};
use super::triangles::{self, AddPending, VertexLanes};
use crate::assembly::Meshlet;
use crate::context::{Bounds, DrawContext, PassContext, TileLayout};
use crate::record::{PolygonMode, Rasterization};
use crate::simd::{self, Vector};
use glam::{DVec3, DVec4, IVec2};
use qlpipe_jit::Width;
use qlpipe_jit::abi::{Primitive, Row, SUBPIXEL_BITS, ScreenVertex};

pub(super) const PIXEL: i32 = 1 << SUBPIXEL_BITS;

/// How many triangles' vertices are listed at a time.
const LISTED: usize = 64;

/// Adds the primitives of one instance of a meshlet to a chunk.
pub(super) struct Setup<'a> {
    pub chunk: &'a mut Chunk,
    pub draw: &'a DrawContext<'a>,
    vertices: &'a VertexScratch,
    /// Where the varyings of the meshlet's first vertex are.
    first_row: usize,
    planes: &'a TileLayout,
    width: Width,
}

/// Twice the area, which is positive if the corners appear clockwise.
#[inline(always)]
fn double_area([a, b, c]: &[Projected; 3]) -> i64 {
    let edge = |to: &Projected, axis: usize| i64::from(to.position[axis] - a.position[axis]);
    edge(b, 0) * edge(c, 1) - edge(c, 0) * edge(b, 1)
}

/// The greatest change of a triangle's depth from one pixel to the next.
fn depth_slope(triangle: &[Projected; 3]) -> f32 {
    let [a, b, c] = triangle.map(|it| IVec2::from(it.position).as_dvec2().extend(it.depth_and_inverse_w[0].into()));
    let normal = (b - a).cross(c - a).abs();
    if normal.z == 0.0 { 0.0 } else { (normal.x.max(normal.y) / normal.z) as f32 * PIXEL as f32 }
}

impl<'a> Setup<'a> {
    pub fn new(
        chunk: &'a mut Chunk,
        pass: &'a PassContext<'_>,
        draw: &'a DrawContext<'a>,
        vertices: &'a VertexScratch,
        first_row: usize,
    ) -> Self {
        Self { chunk, draw, vertices, first_row, planes: &pass.planes, width: pass.width }
    }

    #[inline(always)]
    pub fn vertex(&self, vertex: u16) -> Projected {
        self.vertices.projected(vertex, self.first_row + usize::from(vertex) * self.draw.layout.varying_rows)
    }

    /// Adds the triangles of a meshlet that have these positions in it.
    #[inline(always)]
    pub fn triangles<V: Vector>(&mut self, meshlet: &Meshlet, positions: &[u16]) {
        // The numbers of the corners' vertices and of the triangles are listed well ahead, so that loading them as vectors
        // does not wait for the stores.
        let [mut firsts, mut seconds, mut thirds, mut indices] = [[0; LISTED]; 4];
        for listed in positions.chunks(LISTED) {
            for (slot, &at) in listed.iter().enumerate() {
                let [a, b, c] = meshlet.primitives[usize::from(at)];
                (firsts[slot], seconds[slot], thirds[slot], indices[slot]) = (a.into(), b.into(), c.into(), at.into());
            }
            for (group, at) in listed.chunks(V::LANES).zip((0..LISTED).step_by(V::LANES)) {
                let [a, b, c] =
                    [self.corners::<V>(&firsts[at..]), self.corners(&seconds[at..]), self.corners(&thirds[at..])];
                let outside = V::splat(OUTSIDE);
                let is_clipped = a.position[0].equal(outside).or(b.position[0].equal(outside));
                if is_clipped.or(c.position[0].equal(outside)).movemask() & ((1 << group.len()) - 1) != 0 {
                    self.clipped_triangles(meshlet, group);
                    continue;
                }
                let indices = V::load(&indices, at).add(V::splat(meshlet.first_primitive as i32));
                triangles::add(self.chunk, self.draw, self.planes, [a, b, c], indices, group.len());
            }
        }
    }

    /// The vertices that have the first of these numbers.
    #[inline(always)]
    fn corners<V: Vector>(&self, numbers: &[i32]) -> VertexLanes<V> {
        const { assert!(Meshlet::MAX_VERTICES <= i16::MAX as usize) };
        let rows = V::load(numbers, 0).dot_halves(V::splat(self.draw.layout.varying_rows as i32));
        VertexLanes::with_rows(|lane| self.vertex(numbers[lane] as u16), rows.add(V::splat(self.first_row as i32)))
    }

    /// The same for a few, of which some need clipping.
    #[cold]
    fn clipped_triangles(&mut self, meshlet: &Meshlet, positions: &[u16]) {
        for &at in positions {
            let (vertices, index) = (meshlet.primitives[usize::from(at)], meshlet.first_primitive + u32::from(at));
            let corners = vertices.map(|vertex| self.vertex(vertex));
            if corners.iter().all(|corner| corner.position[0] != OUTSIDE) {
                self.chunk.pending.push((corners, index));
                continue;
            }
            let Some(corners) = self.clipped(vertices) else { continue };
            let fan = || corners[1..].windows(2).map(|pair| [corners[0], pair[0], pair[1]]);
            // Snapping can turn a sliver of the fan over, and it would then cover its neighbour's pixels again.
            let facing = fan().map(|triangle| double_area(&triangle)).sum::<i64>().signum();
            let kept = fan().filter(|triangle| double_area(triangle).signum() == facing);
            self.chunk.pending.extend(kept.map(|triangle| (triangle, index)));
        }
        self.add_pending();
    }

    pub fn add_pending(&mut self) {
        let mut pending = std::mem::take(&mut self.chunk.pending);
        simd::dispatch_narrow(
            self.width,
            AddPending { chunk: self.chunk, draw: self.draw, planes: self.planes, triangles: &pending },
        );
        pending.clear();
        self.chunk.pending = pending;
    }

    /// The corners of what clipping leaves, each with varyings of its own.
    pub fn clipped<const N: usize>(&mut self, vertices: [u16; N]) -> Option<Polygon<Projected>> {
        let (originals, positions) =
            (vertices.map(|vertex| self.vertex(vertex)), vertices.map(|vertex| self.vertices.clip(vertex)));
        let distances = self.draw.layout.clip_distance_words.clone().map(|word| {
            let at =
                |corner: usize| originals.get(corner).map_or(0.0, |vertex| self.chunk.arena.float(vertex.row, word));
            DVec3::from_array([0, 1, 2].map(at).map(f64::from))
        });
        let polygon = clip::clip(positions, &self.draw.projection, distances)?;
        let project = |corner: &ClipVertex| {
            let row = self.add_varyings(&originals, &positions, corner);
            // A neighbour that needed no clipping shares this corner, so it must land on exactly the same position.
            match corner.original.map(|original| originals[original]) {
                Some(original) if original.position[0] != OUTSIDE => Some(Projected { row, ..original }),
                _ => self.draw.projection.project(corner.clip, row),
            }
        };
        polygon.iter().map(project).collect()
    }

    /// Interpolates the varyings of a vertex that clipping left, and returns their first row.
    fn add_varyings(&mut self, originals: &[Projected], positions: &[DVec4], vertex: &ClipVertex) -> usize {
        let (layout, arena) = (self.draw.layout, &mut self.chunk.arena);
        let row = arena.add_rows(layout.varying_rows);
        arena.rows_mut().copy_within(originals[0].row..originals[0].row + layout.varying_rows, row);
        let ws = DVec3::from_array([0, 1, 2].map(|corner| positions.get(corner).map_or(0.0, |position| position.w)));
        let in_image = vertex.weights * ws / vertex.clip.w;
        for (words, weights) in [(&layout.perspective_words, vertex.weights), (&layout.linear_words, in_image)] {
            for word in words.clone() {
                let terms = originals.iter().zip(weights.to_array()).filter(|(_, weight)| *weight != 0.0);
                let sum =
                    terms.map(|(original, weight)| weight * f64::from(arena.float(original.row, word))).sum::<f64>();
                arena.rows_mut()[row + word / 4][word % 4] = (sum as f32).to_bits();
            }
        }
        row
    }

    /// Adds the edges or the vertices of a meshlet's triangles. Each takes its triangle's flat varyings, facing and bias.
    pub fn unfilled_triangles(&mut self, meshlet: &Meshlet) {
        let state = self.draw.record.rasterization;
        for (index, &vertices) in (meshlet.first_primitive..).zip(&meshlet.primitives) {
            let Some(mut corners) = self.clipped(vertices) else { continue };
            let fan = || corners[1..].windows(2).map(|pair| [corners[0], pair[0], pair[1]]);
            let area = fan().map(|triangle| double_area(&triangle)).sum::<i64>();
            // A triangle with no area faces away.
            let is_clockwise = if area == 0 { state.faces_away(true) } else { area > 0 };
            if state.culls(is_clockwise) {
                continue;
            }
            let slope = fan().max_by_key(|triangle| double_area(triangle).abs()).map_or(0.0, |it| depth_slope(&it));
            let greatest = corners.iter().map(|corner| corner.depth_and_inverse_w[0]).fold(0.0, f32::max);
            let bias =
                triangles::offset(state.depth_bias, triangles::depth_step(self.planes.depth_scale, greatest), slope);
            corners.iter_mut().for_each(|corner| corner.depth_and_inverse_w[0] += bias);
            let info = index | if state.faces_away(is_clockwise) { Primitive::BACK_FACING } else { 0 };
            if state.polygon_mode == PolygonMode::Line {
                self.add_outline(&corners, info);
                continue;
            }
            for vertex in vertices {
                let position = self.vertex(vertex).position;
                if let Some(&corner) = corners.iter().find(|corner| corner.position == position) {
                    self.add_point(corner, self.vertices.point_size(vertex), info);
                }
            }
        }
    }

    pub fn point(&mut self, vertex: u16, index: u32) {
        self.add_point(self.vertex(vertex), self.vertices.point_size(vertex), index);
    }

    fn add_point(&mut self, centre: Projected, size: f32, index: u32) {
        if centre.position[0] != OUTSIDE && !size.is_nan() {
            let [least, greatest] = Rasterization::POINT_SIZES;
            let half = (size.clamp(least, greatest) * (PIXEL / 2) as f32 + 0.5) as i32;
            let middle = IVec2::from(centre.position);
            self.add_rectangle(centre, middle - half, middle + half, index);
        }
    }

    /// What a shader with no vertex stage draws: everything, at the near plane.
    pub fn full_viewport(&mut self) {
        let corner = Projected { depth_and_inverse_w: [self.draw.projection.near, 1.0], ..Projected::default() };
        self.add_rectangle(corner, self.draw.bounds.min * PIXEL, self.draw.bounds.max * PIXEL, 0);
    }

    fn add_rectangle(&mut self, vertex: Projected, min: IVec2, max: IVec2, index: u32) {
        let (line, [depth, inverse_w]) = (self.chunk.arena.len, vertex.depth_and_inverse_w);
        let varyings = (vertex.row as i32 - (line * ROWS_IN_LINE) as i32) * size_of::<Row>() as i32;
        let corners =
            [[min.x, min.y], [max.x, min.y], [min.x, max.y]].map(|[x, y]| ScreenVertex { x, y, inverse_w, varyings });
        let pixels = Bounds { min, max }.pixels(self.planes.sample_bounds).intersect(self.draw.bounds);
        if !pixels.is_empty() {
            self.chunk.arena.push(Primitive { corners, depth, slope: [0.0; 2], info: index | Primitive::RECTANGLE });
            self.chunk.bins.add(&self.chunk.arena.lines, line, self.draw.index, pixels);
        }
    }
}
