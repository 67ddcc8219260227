//! Rejects triangles a vector at a time: those that face the wrong way, lie outside the draw's bounds, or fall between
//! the samples. In a detailed mesh that is most of them. Set-up decides the doubtful cases exactly.

use super::project::{ByVertex, CAPACITY, OUTSIDE};
use crate::context::{DrawContext, Extent, SampleBounds};
use crate::simd::{SET_BITS, Vector};
use qlpipe_jit::abi::SUBPIXEL_BITS;
use qlpipe_jit::state::Samples;

const SHIFT: i32 = SUBPIXEL_BITS as i32;

/// How many triangles ahead the indices are asked for. A large mesh's have left the cache since its last instance.
const PREFETCH_DISTANCE: usize = 128;

#[inline(always)]
fn corner<V: Vector>(positions: &ByVertex<[i32; 2]>, triangles: &[[u16; 3]], corner: usize) -> [V; 2] {
    V::unzip(|lane| positions[usize::from(triangles[lane][corner])])
}

#[inline(always)]
fn is_two_at_most<V: Vector>(pixels: Extent<V>) -> V {
    V::splat(3).greater(pixels.end.subtract(pixels.first))
}

/// Coordinates, counted from the centre of the first pixel.
#[inline(always)]
fn relative<V: Vector>([a, b, c]: [V; 3], pixels: Extent<V>) -> [V; 3] {
    let centre = pixels.first.shift_left::<SHIFT>().add(V::splat(1 << (SHIFT - 1))).to_float();
    [a.float_subtract(centre), b.float_subtract(centre), c.float_subtract(centre)]
}

/// Whether a triangle has none of the 2x2 pixel centres from the origin on within it or on an edge. It must lie near
/// them, so that the floats are exact.
#[inline(always)]
fn misses_four_centres<V: Vector>(xs: [V; 3], ys: [V; 3]) -> V {
    let (zero, pixel) = (V::float(0.0), V::float((1 << SHIFT) as f32));
    let (mut least, mut greatest) = ([V::float(f32::MAX); 4], [V::float(f32::MIN); 4]);
    for (from, to) in [(0, 1), (1, 2), (2, 0)] {
        let first = xs[from].float_multiply(ys[to]).float_subtract(xs[to].float_multiply(ys[from]));
        let across = ys[from].float_subtract(ys[to]).float_multiply(pixel);
        let below = first.float_add(xs[to].float_subtract(xs[from]).float_multiply(pixel));
        for (centre, edge) in [first, first.float_add(across), below, below.float_add(across)].into_iter().enumerate() {
            (least[centre], greatest[centre]) = (least[centre].float_min(edge), greatest[centre].float_max(edge));
        }
    }
    let mut misses = V::splat(-1);
    for centre in 0..4 {
        misses = misses.and(least[centre].float_multiply(greatest[centre]).float_less(zero));
    }
    misses
}

/// Lists the positions of the triangles that may show, and returns how many there are.
#[inline(always)]
pub(super) fn survivors<V: Vector>(
    draw: &DrawContext<'_>,
    positions: &ByVertex<[i32; 2]>,
    triangles: &[[u16; 3]],
    survivors: &mut [u16; CAPACITY],
) -> usize {
    let (sample_bounds, bounds) = (SampleBounds::of(draw.pipeline.state.samples), draw.bounds);
    let has_one_sample = draw.pipeline.state.samples == Samples::One;
    let culls_counter = V::splat(-i32::from(draw.record.rasterization.culls(false)));
    let culls_clockwise = V::splat(-i32::from(draw.record.rasterization.culls(true)));
    let mut count = 0;
    for (index, group) in triangles.chunks_exact(V::LANES).enumerate() {
        V::prefetch(group.as_ptr().wrapping_add(PREFETCH_DISTANCE));
        let ([x0, y0], [x1, y1], [x2, y2]) =
            (corner::<V>(positions, group, 0), corner::<V>(positions, group, 1), corner::<V>(positions, group, 2));
        let outside = V::splat(OUTSIDE);
        let needs_clipping = x0.equal(outside).or(x1.equal(outside)).or(x2.equal(outside)).opaque();
        // Positions are below 2^24, so they and their differences are exact as floats. Rounding the two products may
        // make them equal, but cannot reverse their order.
        let (xs, ys) = ([x0.to_float(), x1.to_float(), x2.to_float()], [y0.to_float(), y1.to_float(), y2.to_float()]);
        let clockwise = xs[1].float_subtract(xs[0]).float_multiply(ys[2].float_subtract(ys[0]));
        let counter = xs[2].float_subtract(xs[0]).float_multiply(ys[1].float_subtract(ys[0]));
        let culled =
            counter.float_less(clockwise).and(culls_clockwise).or(clockwise.float_less(counter).and(culls_counter));
        let (columns, rows) = (Extent::of(xs, sample_bounds), Extent::of(ys, sample_bounds));
        let mut shows = columns.overlaps(bounds.along(0)).and(rows.overlaps(bounds.along(1))).and_not(culled);
        let is_tiny = shows.and(is_two_at_most(columns)).and(is_two_at_most(rows));
        if has_one_sample && is_tiny.movemask() != 0 {
            shows = shows.and_not(is_tiny.and(misses_four_centres(relative(xs, columns), relative(ys, rows))));
        }
        let kept = shows.or(needs_clipping).movemask();
        for lane in (0..V::LANES).step_by(8) {
            let (first, kept) = ((index * V::LANES + lane) as u16, (kept >> lane) as u8);
            for (slot, lane) in survivors[count..count + 8].iter_mut().zip(SET_BITS[usize::from(kept)]) {
                *slot = first + lane;
            }
            count += kept.count_ones() as usize;
        }
    }
    for at in triangles.len() / V::LANES * V::LANES..triangles.len() {
        survivors[count] = at as u16;
        count += 1;
    }
    count
}
