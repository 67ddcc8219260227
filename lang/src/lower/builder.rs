//! MIR's builder, in a type to which other modules add methods for Qlang's aggregates.

use qlpipe_mir::build::Pool;
use qlpipe_mir::{Body, build};

pub(super) struct Builder(build::Builder);

impl Builder {
    pub(super) fn new(pool: Pool) -> Self {
        Self(build::Builder::new(pool))
    }

    pub(super) fn finish(self) -> (Body, Pool) {
        self.0.finish()
    }
}

impl std::ops::Deref for Builder {
    type Target = build::Builder;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
