//! Shades postponed fragments, only to find the first that faults. Their colours are dropped.

use super::planes::PADDING;
use crate::context::{PassContext, PostponedItem};
use crate::kernel::{Fragments, KernelCaller};
use crate::record::Invocation;
use crate::simd::AlignedWords;
use qlpipe_jit::Granularity;
use qlpipe_jit::abi::MAX_LANES;
use qlpipe_mir::StageKind;

/// The chunks that hold their primitives must not have been refilled.
pub(crate) fn shade_postponed(pass: &PassContext<'_>, caller: &mut KernelCaller) {
    let (items, mut words) = (pass.postponed.take(), AlignedWords::default());
    for run in items.chunk_by(|a, b| (a.draw, a.origin) == (b.draw, b.origin)) {
        let draw = &pass.draws[run[0].draw];
        let code = draw.bindings.code(StageKind::Fragment, &pass.log);
        words.grow(pass.planes.words());
        for vector in run.chunks(code.layout.fragment_lanes / draw.layout.granularity.lanes()) {
            let (mut primitives, mut coords, mut coverage) =
                ([vector[0].primitive; MAX_LANES], [PADDING; MAX_LANES], [0; MAX_LANES]);
            let (fault, mut count) = (pass.log.first_fault(), 0);
            let precedes = |invocation| fault.is_none_or(|fault| (draw.index, invocation) < fault);
            for item in vector.iter().filter(|item| precedes(item.invocation)) {
                (primitives[count], coords[count]) = (item.primitive, item.coord);
                coverage[count] = match draw.layout.granularity {
                    Granularity::Pixel => item.coverage,
                    Granularity::Quad => item.coverage & pixels_where(item, precedes),
                };
                count += usize::from(draw.layout.granularity == Granularity::Pixel || coverage[count] != 0);
            }
            if pass.log.is_abandoned() || !precedes(vector[0].invocation) {
                return;
            }
            if count > 0 {
                let (primitives, coords, coverage) = (&primitives, &coords, &coverage);
                let fragments = Fragments { primitives, coords, coverage, count, origin: run[0].origin };
                caller.shade_fragments(&pass.log, (draw, code), &fragments, &pass.planes, &mut words, None);
            }
        }
    }
}

/// The coverage bits of every sample of those pixels of a quad for which `test` holds.
fn pixels_where(quad: &PostponedItem, test: impl Fn(Invocation) -> bool) -> u32 {
    let Invocation::Pixel { x, y } = quad.invocation else { unreachable!("a fragment is a pixel") };
    let chosen = (0..4).filter(|pixel| test(Invocation::Pixel { x: x + pixel % 2, y: y + pixel / 2 }));
    chosen.map(|pixel| 0x1111_1111 << pixel).sum()
}
