//! Generated code against the interpreter, bit for bit, with lanes that go different ways.
//!
//! | Variable | Effect |
//! |---|---|
//! | `QLPIPE_LANES_ALL` | Tries every register count at each width, not one |
//! | `QLPIPE_LANES_SEEDS=100..2000` | Which random programs to try |

mod case;
mod comparison;
mod features;
mod host;
mod random;
mod reference;
mod rendering;
