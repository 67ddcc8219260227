//! Why a pass did not finish.

use super::Invocation;
use qlpipe_mir::FaultId;

/// A result with the engine's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a pass was refused or stopped. A refused pass has written nothing; what a stopped one leaves is unspecified.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The pass was refused. The text says why.
    #[error("{0}")]
    Invalid(String),
    /// The pass was refused because of one draw.
    #[error("draw {draw}: {cause}")]
    Draw {
        /// Its position in the pass.
        draw: usize,
        /// What is wrong with it.
        cause: Box<Error>,
    },
    /// The pass was refused because of one dispatch.
    #[error("dispatch {dispatch}: {cause}")]
    Dispatch {
        /// Its position in the pass.
        dispatch: usize,
        /// What is wrong with it.
        cause: Box<Error>,
    },
    /// A shader stopped the pass. Of several faults, this is the first in drawing order.
    #[error("a shader faulted in {invocation}")]
    Fault {
        /// The position of the draw or the dispatch in its pass.
        draw: usize,
        /// The pixel or vertex.
        invocation: Invocation,
        /// The check that failed, in the draw's module.
        fault: FaultId,
    },
    /// There was no room for working memory whose size a shader or the caller chose.
    #[error("not enough memory for {0}")]
    OutOfMemory(String),
    /// A host closure stopped the pass.
    #[error("the host function `{function}` panicked: {message}")]
    HostPanic {
        /// The name that the shader declares it under.
        function: String,
        /// What it panicked with.
        message: String,
    },
    /// The pass's [`CancelToken`](super::CancelToken) stopped it.
    #[error("the render was cancelled")]
    Cancelled,
}

/// Fails with [`Error::Invalid`] unless a condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::record::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use require;
