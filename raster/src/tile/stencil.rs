//! The rasterizer's stencil test.

use super::compare::Comparator;
use crate::record::StencilValues;
use crate::simd::Vector;
use qlpipe_jit::state::{Stencil, StencilFace, StencilOperation};

/// The test for primitives that face one way.
#[derive(Clone, Copy)]
pub(super) struct StencilTest {
    comparator: Comparator,
    /// For a sample that fails this test, that fails only the depth test, and that passes both.
    operations: [StencilOperation; 3],
    /// With the pipeline's masks applied.
    values: StencilValues,
}

impl StencilTest {
    /// The tests for front and back faces.
    pub fn of_faces(stencil: Stencil, [front, back]: [StencilValues; 2]) -> [Self; 2] {
        let new = |(face, values): (StencilFace, StencilValues)| Self {
            comparator: Comparator::new(face.compare),
            operations: [face.fail, face.depth_fail, face.pass],
            values: StencilValues {
                reference: values.reference,
                read_mask: values.read_mask & stencil.read_mask,
                write_mask: if face.writes() { values.write_mask & stencil.write_mask } else { 0 },
            },
        };
        [(stencil.front, front), (stencil.back, back)].map(new)
    }

    /// The lanes that pass against these stored values.
    #[inline(always)]
    pub fn passes<V: Vector>(&self, stored: V) -> V {
        let StencilValues { reference, read_mask, .. } = self.values;
        let difference = V::splat((reference & read_mask).into()).subtract(stored.and(V::splat(read_mask.into())));
        self.comparator.accepts(difference)
    }

    /// The values to store, if they may differ. Each of the masks is within the one before it: the lanes that are covered,
    /// those that pass this test, and those that pass both tests.
    #[inline(always)]
    pub fn updated<V: Vector>(&self, stored: V, [covered, passed_stencil, passed]: [V; 3]) -> Option<V> {
        if self.values.write_mask == 0 {
            return None;
        }
        let outcomes = [covered.and_not(passed_stencil), passed_stencil.and_not(passed), passed];
        let mut updated = stored;
        for (&operation, lanes) in self.operations.iter().zip(outcomes) {
            if operation != StencilOperation::Keep {
                updated = lanes.select(self.apply(operation, stored), updated);
            }
        }
        let written = V::splat(self.values.write_mask.into());
        Some(updated.and(written).or(stored.and_not(written)))
    }

    /// Only the low byte of the result counts.
    #[inline(always)]
    fn apply<V: Vector>(&self, operation: StencilOperation, stored: V) -> V {
        let (zero, greatest) = (V::splat(0), V::splat(u8::MAX.into()));
        // A comparison that holds gives -1.
        match operation {
            StencilOperation::Keep => stored,
            StencilOperation::Zero => zero,
            StencilOperation::Replace => V::splat(self.values.reference.into()),
            StencilOperation::Invert => greatest.subtract(stored),
            StencilOperation::IncrementClamp => stored.subtract(greatest.greater(stored)),
            StencilOperation::DecrementClamp => stored.add(stored.greater(zero)),
            StencilOperation::IncrementWrap => stored.add(V::splat(1)),
            StencilOperation::DecrementWrap => stored.subtract(V::splat(1)),
        }
    }
}
