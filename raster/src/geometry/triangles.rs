//! Sets up triangles a vector at a time: which way they face, their planes of depth, and the pixels around them.

use super::Chunk;
use super::arena::ROWS_IN_LINE;
use super::project::Projected;
use crate::context::{Bounds, DrawContext, Extent, SampleBounds, TileLayout};
use crate::record::{DepthBias, PolygonMode};
use crate::simd::{LANE_NUMBERS, Lanes, MAX_LANES, Task, Vector};
use qlpipe_jit::abi::{Primitive, Row, SUBPIXEL_BITS};

/// How far ahead the arena's lines are asked for. The threads that drew an earlier batch still hold them.
const LINES_AHEAD: usize = 48;

/// One corner of each triangle: the fields of a [`Projected`].
#[derive(Clone, Copy)]
pub(super) struct VertexLanes<V> {
    pub position: [V; 2],
    pub depth: V,
    pub inverse_w: V,
    pub row: V,
}

impl<V: Vector> VertexLanes<V> {
    #[inline(always)]
    fn gather(vertex: impl Fn(usize) -> Projected) -> Self {
        let mut rows = [0; MAX_LANES];
        for (lane, row) in rows[..V::LANES].iter_mut().enumerate() {
            *row = vertex(lane).row as i32;
        }
        Self::with_rows(vertex, V::from_array(rows))
    }

    /// For vertices whose rows are in a vector already.
    #[inline(always)]
    pub fn with_rows(vertex: impl Fn(usize) -> Projected, row: V) -> Self {
        let [depth, inverse_w] = V::unzip(|lane| bytemuck::cast(vertex(lane).depth_and_inverse_w));
        Self { position: V::unzip(|lane| vertex(lane).position), depth, inverse_w, row }
    }

    /// The words of a `ScreenVertex` of the primitives that start at these rows. Where `swaps` is set they are `other`'s.
    #[inline(always)]
    fn words(self, swaps: V, other: Self, own_rows: V) -> Lanes<[i32; 4]> {
        let rows = swaps.select(other.row, self.row).subtract(own_rows);
        V::zip([
            swaps.select(other.position[0], self.position[0]),
            swaps.select(other.position[1], self.position[1]),
            swaps.select(other.inverse_w, self.inverse_w),
            rows.shift_left::<{ size_of::<Row>().ilog2() as i32 }>(),
        ])
    }
}

#[inline(always)]
fn floats<V: Vector>(lanes: V) -> Lanes<f32> {
    bytemuck::cast(lanes.to_array())
}

/// Twice the area, which is positive if the corners appear clockwise, and the change of depth for a sub-pixel step in
/// x and in y. In double precision the area is exact.
#[inline(always)]
fn area_and_slopes<V: Vector>([a, b, c]: &[VertexLanes<V>; 3]) -> [V; 3] {
    let (x_to_b, y_to_b) =
        (b.position[0].subtract(a.position[0]).to_array(), b.position[1].subtract(a.position[1]).to_array());
    let (x_to_c, y_to_c) =
        (c.position[0].subtract(a.position[0]).to_array(), c.position[1].subtract(a.position[1]).to_array());
    let (to_b, to_c) = (floats(b.depth.float_subtract(a.depth)), floats(c.depth.float_subtract(a.depth)));
    let [mut areas, mut across, mut down] = [[0f32; MAX_LANES]; 3];
    for lane in 0..V::LANES {
        let [x_to_b, y_to_b, x_to_c, y_to_c] = [x_to_b[lane], y_to_b[lane], x_to_c[lane], y_to_c[lane]].map(f64::from);
        let (to_b, to_c, area) = (f64::from(to_b[lane]), f64::from(to_c[lane]), x_to_b * y_to_c - x_to_c * y_to_b);
        areas[lane] = area as f32;
        across[lane] = ((to_b * y_to_c - to_c * y_to_b) * area.recip()) as f32;
        down[lane] = ((to_c * x_to_b - to_b * x_to_c) * area.recip()) as f32;
    }
    [V::load(&areas, 0), V::load(&across, 0), V::load(&down, 0)]
}

#[inline(always)]
fn extent<V: Vector>(
    [a, b, c]: &[VertexLanes<V>; 3],
    axis: usize,
    sample_bounds: SampleBounds,
    bounds: Bounds,
) -> Extent<V> {
    let corners = [a.position[axis].to_float(), b.position[axis].to_float(), c.position[axis].to_float()];
    Extent::clamped(corners, sample_bounds, bounds.along(axis))
}

#[inline(always)]
fn store_row(lines: &mut [[[i32; 4]; 4]], position: usize, rows: &Lanes<[i32; 4]>) {
    for (line, row) in lines.iter_mut().zip(rows) {
        line[position] = *row;
    }
}

/// Adds the first `count` triangles to the chunk, if they show. Those that make up lines have no face and no bias.
#[inline(always)]
pub(super) fn add<V: Vector>(
    chunk: &mut Chunk,
    draw: &DrawContext<'_>,
    planes: &TileLayout,
    corners: [VertexLanes<V>; 3],
    indices: V,
    count: usize,
) {
    let (has_faces, sample_bounds) = (
        draw.topology.has_faces() && draw.record.rasterization.polygon_mode == PolygonMode::Fill,
        planes.sample_bounds,
    );
    let ([a, b, c], [area, across, down]) = (corners, area_and_slopes(&corners));
    let (is_clockwise, is_counter) = (V::float(0.0).float_less(area), area.float_less(V::float(0.0)));
    let (state, none) = (&draw.record.rasterization, V::splat(0));
    let faces = if has_faces && state.culls(true) { none } else { is_clockwise }
        .or(if has_faces && state.culls(false) { none } else { is_counter });
    let (columns, rows) =
        (extent(&corners, 0, sample_bounds, draw.bounds), extent(&corners, 1, sample_bounds, draw.bounds));
    let shown = faces.and(columns.has_pixels()).and(rows.has_pixels()).movemask() & ((1 << count) - 1);

    let mut depths = floats(a.depth);
    if has_faces && state.depth_bias != DepthBias::default() {
        let (greatest, across, down) =
            (floats(a.depth.float_max(b.depth).float_max(c.depth)), floats(across), floats(down));
        for (lane, depth) in depths[..V::LANES].iter_mut().enumerate() {
            let slope = across[lane].abs().max(down[lane].abs()) * (1 << SUBPIXEL_BITS) as f32;
            *depth += offset(state.depth_bias, depth_step(planes.depth_scale, greatest[lane]), slope);
        }
    }
    let faces_away = if state.faces_away(true) { is_clockwise } else { is_counter };
    let info = indices.or(faces_away.and(V::splat(if has_faces { Primitive::BACK_FACING as i32 } else { 0 })));

    // Each triangle gets a cache line, since culling has left few that do not show.
    let first = chunk.arena.add(V::LANES);
    for line in first..first + V::LANES {
        V::prefetch_for_write(chunk.arena.lines.as_ptr().wrapping_add(line + LINES_AHEAD));
    }
    let own = V::splat(first as i32).add(V::from_array(LANE_NUMBERS)).shift_left::<{ ROWS_IN_LINE.ilog2() as i32 }>();
    let (a, b, c) = (a.words(is_counter, a, own), b.words(is_counter, c, own), c.words(is_counter, b, own));
    let rest = V::zip([V::load(&depths, 0), across, down, info]);
    let lines: &mut [[[i32; 4]; 4]] = bytemuck::cast_slice_mut(&mut chunk.arena.lines[first..first + V::LANES]);
    // Row by row: whole lines would be put together on the stack, and stall when they were loaded from there.
    store_row(lines, 0, &a);
    store_row(lines, 1, &b);
    store_row(lines, 2, &c);
    store_row(lines, 3, &rest);
    chunk.arena.len = first + count;

    chunk.bins.add_lanes(&chunk.arena.lines, first, draw.index, [columns, rows], shown);
}

/// Adds triangles that were made one by one, each with the index of its primitive.
pub(super) struct AddPending<'a> {
    pub chunk: &'a mut Chunk,
    pub draw: &'a DrawContext<'a>,
    pub planes: &'a TileLayout,
    pub triangles: &'a [([Projected; 3], u32)],
}

impl Task for AddPending<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        for group in self.triangles.chunks(V::LANES) {
            let triangle = |lane: usize| &group[lane.min(group.len() - 1)];
            let corners = [
                VertexLanes::<V>::gather(|lane| triangle(lane).0[0]),
                VertexLanes::gather(|lane| triangle(lane).0[1]),
                VertexLanes::gather(|lane| triangle(lane).0[2]),
            ];
            let indices = V::from_array(std::array::from_fn(|lane| triangle(lane).1 as i32));
            add(self.chunk, self.draw, self.planes, corners, indices, group.len());
        }
    }
}

/// The least difference near `depth` that stays distinct in a plane with this [`TileLayout::depth_scale`]. For integers
/// that is two steps, the most that Vulkan allows, because one can be lost to the rounding of interpolation.
pub(super) fn depth_step(scale: f32, depth: f32) -> f32 {
    const EXPONENT: u32 = 0x7f80_0000;
    if scale == 0.0 { f32::from_bits(depth.to_bits() & EXPONENT) * f32::EPSILON } else { 2.0 / (scale + 1.0) }
}

/// The bias for a triangle whose depth has these steps, and changes by up to `slope` from one pixel to the next.
pub(super) fn offset(bias: DepthBias, step: f32, slope: f32) -> f32 {
    let total = bias.constant as f32 * step + bias.slope * slope;
    match bias.clamp {
        limit if limit > 0.0 => total.min(limit),
        limit if limit < 0.0 => total.max(limit),
        _ => total,
    }
}
