//! The bindings of a shader's extern declarations.

use qlpipe_mir::FunctionId;
use std::collections::BTreeMap;

/// What an extern declaration is bound to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Import {
    /// The C function at this address, which is called directly.
    Native(std::num::NonZeroUsize),
    /// Something that the host runs when it gets a [`Request::Call`](crate::abi::Request::Call).
    Host,
}

/// The binding of each extern declaration that a shader calls.
pub type Imports = BTreeMap<FunctionId, Import>;
