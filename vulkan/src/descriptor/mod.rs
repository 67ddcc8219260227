//! Descriptors: their layouts, pools and sets, and the ways to update them.

pub(crate) mod layout;
pub(crate) mod pool;
pub(crate) mod set;
pub(crate) mod template;
