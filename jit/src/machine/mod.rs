//! What the CPU offers, and the shape of the code to generate for it.

#[cfg_attr(target_arch = "x86_64", path = "x86.rs")]
#[cfg_attr(not(target_arch = "x86_64"), path = "portable.rs")]
mod architecture;

pub use architecture::StandardFloats;
pub(crate) use architecture::{CPU, FLOAT_CONTROL, initialize_llvm};

use qlpipe_mir::{BinaryOp, Scalar};
use std::fmt;
use std::sync::LazyLock;

/// The argument that has an intrinsic round as the floating-point mode says.
pub(crate) const CURRENT_ROUNDING: u32 = 4;

/// The 32-bit register that holds the floating-point mode.
#[derive(Clone, Copy)]
pub(crate) struct FloatControl {
    /// The intrinsic that stores the register at an address.
    pub store: &'static str,
    /// The intrinsic that loads it from an address.
    pub load: &'static str,
    /// Its value for IEEE 754's defaults.
    pub standard: u32,
    /// The bits that affect results.
    pub mode_bits: u32,
}

/// The width of the vector registers that rendering may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Width {
    /// SSE2.
    Bits128,
    /// AVX2.
    Bits256,
    /// AVX-512.
    Bits512,
}

impl Width {
    /// Every width, narrowest first.
    pub const ALL: [Self; 3] = [Self::Bits128, Self::Bits256, Self::Bits512];

    /// The widest that both the CPU and the operating system allow.
    pub fn widest() -> Self {
        static WIDEST: LazyLock<Width> = LazyLock::new(architecture::detect);
        *WIDEST
    }

    /// The number of bits.
    pub fn bits(self) -> u32 {
        128 << self as u32
    }
}

impl fmt::Display for Width {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} bits", self.bits())
    }
}

impl std::str::FromStr for Width {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|width| text.trim().parse() == Ok(width.bits()));
        found.ok_or_else(|| "the width must be 128, 256 or 512".to_owned())
    }
}

/// A core's cache of decoded instructions.
#[derive(Clone, Copy)]
pub(crate) struct OpCache {
    /// A function with fewer operations on vectors than this rarely misses it.
    pub operations: usize,
    /// Assembly for a jump to the next instruction.
    pub jump: &'static str,
}

/// How many registers hold one varying value. More of them hide latency, until they spill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Registers {
    /// One.
    One = 1,
    /// Two.
    Two = 2,
    /// Three.
    Three = 3,
    /// Four.
    Four = 4,
}

/// What to generate code for. No choice here changes a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Machine {
    /// The width of the vectors in the IR.
    pub width: Width,
    /// The instructions that LLVM may choose. Narrower than `width`, it lets a CPU test the IR of a wider one.
    pub instructions: Width,
    /// Overrides the choice that is otherwise made for each stage.
    pub registers: Option<Registers>,
}

impl Machine {
    /// The usual code for a width.
    pub fn new(width: Width) -> Self {
        Self { width, instructions: width, registers: None }
    }

    /// Fails unless this CPU can run the code.
    pub fn check(self) -> Result<(), crate::Error> {
        let (wanted, widest) = (self.instructions, Width::widest());
        if wanted <= widest { Ok(()) } else { Err(crate::Error::TooWide { wanted, widest }) }
    }

    /// How many 32-bit lanes one register has.
    pub(crate) fn register_lanes(self) -> usize {
        self.width.bits() as usize / 32
    }

    /// LLVM's feature string.
    pub(crate) fn features(self) -> &'static str {
        architecture::features(self.instructions)
    }

    /// Whether a vector of truth values has registers of its own. If not, it is all ones or all zeros in each lane.
    pub(crate) fn has_mask_registers(self) -> bool {
        architecture::has_mask_registers(self.width)
    }

    /// An intrinsic that truncates a register of `F32`s to `I32`s, and gives the least `I32` for what does not fit.
    pub(crate) fn truncation(self) -> Option<&'static str> {
        architecture::truncation(self.width, self.instructions)
    }

    /// An intrinsic that takes two registers of `F32`s and a table, and the table with which it gives zero where the second
    /// is NaN, and the first elsewhere.
    pub(crate) fn nan_filter(self) -> Option<(&'static str, i32)> {
        architecture::nan_filter(self.width.min(self.instructions))
    }

    /// An intrinsic for an operation on 16-bit halves, which takes two registers of `I16`s.
    pub(crate) fn halves_intrinsic(self, op: BinaryOp) -> Option<&'static str> {
        architecture::halves_intrinsic(op, self.width).filter(|_| self.instructions >= self.width)
    }

    /// An intrinsic for the minimum or maximum of two registers of `F32`s. It also takes [`CURRENT_ROUNDING`].
    pub(crate) fn float_extreme(self, op: BinaryOp) -> Option<&'static str> {
        architecture::float_extreme(op, self.width).filter(|_| self.instructions >= self.width)
    }

    /// An intrinsic that takes a register of entries, one of indices, and another of entries, and picks from both.
    pub(crate) fn permute(self, entry: Scalar) -> Option<&'static str> {
        architecture::permute(self.width, entry).filter(|_| self.instructions >= self.width)
    }

    /// An intrinsic that takes a register of 32-bit entries and one of indices, and picks from the first.
    pub(crate) fn permute_register(self) -> Option<&'static str> {
        architecture::permute_register(self.width).filter(|_| self.instructions >= self.width)
    }

    pub(crate) fn op_cache(self) -> Option<OpCache> {
        architecture::op_cache(self.instructions)
    }

    /// How many integer operations a float operation counts as in a scheduling region. LLVM serialises chains to save
    /// registers, the more so the fewer it has. That pays for integers, whose latency is short, but not for floats.
    pub(crate) fn float_weight(self) -> usize {
        architecture::float_weight(self.width)
    }

    /// How many instructions multiply a register of 32-bit integers.
    pub(crate) fn integer_multiply_cost(self) -> usize {
        architecture::integer_multiply_cost(self.instructions)
    }

    /// Whether the minimum or maximum of two registers of 32-bit integers is one instruction.
    pub(crate) fn has_integer_extremes(self) -> bool {
        architecture::has_integer_extremes(self.instructions)
    }

    /// Whether a load can fill a register with one word, at no extra cost.
    pub(crate) fn has_broadcast_loads(self) -> bool {
        architecture::has_broadcast_loads(self.instructions)
    }

    /// Whether a gather instruction beats a load for each lane.
    pub(crate) fn has_fast_gather(self) -> bool {
        architecture::has_fast_gather(self.width)
    }

    /// Whether conversions between `F16` and `F32` are instructions. If not, they would become calls to a run-time library.
    pub(crate) fn has_half_conversions(self) -> bool {
        architecture::has_half_conversions(self.instructions)
    }

    /// Whether LLVM's `floor` and its kin become instructions. If not, they would become calls to libm.
    pub(crate) fn has_rounding(self) -> bool {
        architecture::has_rounding(self.instructions)
    }
}
