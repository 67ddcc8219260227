//! Rejects triangles eight at a time: those that face the wrong way, lie outside the draw's bounds, or fall between
//! the samples. In a detailed mesh that is most of them. Set-up decides the doubtful cases exactly.

use super::project::{CAPACITY, OUTSIDE};
use crate::Cull;
use crate::frame::Prepared;
use crate::simd::{LANES, SET_BITS, Vector};
use crate::tile::SampleSpread;
use qlpipe_jit::abi::SUBPIXEL_BITS;

const SHIFT: i32 = SUBPIXEL_BITS as i32;

#[inline(always)]
fn corner<V: Vector>(positions: &[[i32; 2]; CAPACITY], triangles: &[[u16; 3]; LANES], corner: usize) -> [V; 2] {
    let mut pairs = [[0; 2]; LANES];
    for lane in 0..LANES {
        pairs[lane] = positions[usize::from(triangles[lane][corner]) % CAPACITY];
    }
    V::unzip(pairs)
}

/// Whether some pixel from `bounds[0]` up to `bounds[1]` has a sample within the extent of three coordinates.
#[inline(always)]
fn reaches_sample<V: Vector>([a, b, c]: [V; 3], spread: SampleSpread, bounds: [i32; 2]) -> V {
    let first = a.float_min(b).float_min(c).round().add(V::splat(spread.first)).shift_right::<SHIFT>();
    let end = a.float_max(b).float_max(c).round().add(V::splat(spread.end)).shift_right::<SHIFT>();
    end.greater(first).and(end.greater(V::splat(bounds[0]))).and(V::splat(bounds[1]).greater(first))
}

/// Lists the positions of the triangles that may show, and returns how many there are.
#[inline(always)]
pub(super) fn survivors<V: Vector>(
    draw: &Prepared<'_>,
    positions: &[[i32; 2]; CAPACITY],
    triangles: &[[u16; 3]],
    survivors: &mut [u16; CAPACITY],
) -> usize {
    let (spread, bounds) = (SampleSpread::of(draw.pipeline.state.samples), draw.bounds);
    let culls_front = V::splat(-i32::from(draw.pipeline.cull == Cull::Front));
    let culls_back = V::splat(-i32::from(draw.pipeline.cull == Cull::Back));
    let (groups, rest) = triangles.as_chunks::<LANES>();
    let mut count = 0;
    for (index, group) in groups.iter().enumerate() {
        let ([x0, y0], [x1, y1], [x2, y2]) =
            (corner::<V>(positions, group, 0), corner::<V>(positions, group, 1), corner::<V>(positions, group, 2));
        let outside = V::splat(OUTSIDE);
        let needs_clipping = x0.equal(outside).or(x1.equal(outside)).or(x2.equal(outside));
        // Positions are below 2^24, so they and their differences are exact as floats. Rounding the two products may
        // make them equal, but cannot reverse their order.
        let (xs, ys) = ([x0.to_float(), x1.to_float(), x2.to_float()], [y0.to_float(), y1.to_float(), y2.to_float()]);
        let clockwise = xs[1].float_subtract(xs[0]).float_multiply(ys[2].float_subtract(ys[0]));
        let counter = xs[2].float_subtract(xs[0]).float_multiply(ys[1].float_subtract(ys[0]));
        let culled = counter.float_less(clockwise).and(culls_back).or(clockwise.float_less(counter).and(culls_front));
        let shows = reaches_sample(xs, spread, [bounds.min.x, bounds.max.x]).and(reaches_sample(
            ys,
            spread,
            [bounds.min.y, bounds.max.y],
        ));
        let kept = culled.clear_in(shows).or(needs_clipping).signs();
        let first = (index * LANES) as u16;
        for (slot, lane) in survivors[count..count + LANES].iter_mut().zip(SET_BITS[kept as usize % 256]) {
            *slot = first + lane;
        }
        count += kept.count_ones() as usize;
    }
    for at in triangles.len() - rest.len()..triangles.len() {
        survivors[count] = at as u16;
        count += 1;
    }
    count
}
