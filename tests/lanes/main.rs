//! Generated code against the interpreter, bit for bit, with lanes that go different ways.
//!
//! | Variable | Effect |
//! |---|---|
//! | `QLPIPE_LANES_ALL` | Tries every register count, and quickly made code, at each width |
//! | `QLPIPE_LANES_PAIRS=3` | On how many of those fifteen pairs a random program runs. Three have every width |
//! | `QLPIPE_LANES_SEEDS=100..2000` | Which random programs and kernels to try. `scripts/random-programs` makes long runs |
//! | `QLPIPE_TRANSLATION_SEEDS=100..2000` | The same for the programs that are written in three languages |

mod case;
mod comparison;
mod features;
mod host;
mod kernels;
mod random;
mod reference;
mod rendering;
#[cfg(all(feature = "glsl", feature = "wgsl"))]
mod translation;
