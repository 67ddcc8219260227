//! The subgroup operations, all made from MIR's broadcast of one lane.
//!
//! A subgroup is four invocations on every machine: a quad, or four with consecutive local indices. A vertex is alone in
//! its subgroup, because which vertices run together depends on the machine.

use qlpipe_mir::build::Term;
use qlpipe_mir::{BinaryOp, ComputeInput, Expression, FragmentInput, SUBGROUP_SIZE, Scalar, StageKind, UnaryOp, eval};
use spirv::{BuiltIn, GroupOperation, Op};

use super::Lowerer;
use super::value::{Class, pick};
use crate::error::{Result, type_mismatch, unsupported};
use crate::module::Operands;

const ALL_LANES: u32 = (1 << SUBGROUP_SIZE) - 1;

fn reduction(op: Op) -> Option<(Class, BinaryOp)> {
    Some(match op {
        Op::GroupNonUniformIAdd => (Class::Integer, BinaryOp::Add),
        Op::GroupNonUniformFAdd => (Class::Float, BinaryOp::Add),
        Op::GroupNonUniformIMul => (Class::Integer, BinaryOp::Multiply),
        Op::GroupNonUniformFMul => (Class::Float, BinaryOp::Multiply),
        Op::GroupNonUniformSMin => (Class::Signed, BinaryOp::Min),
        Op::GroupNonUniformUMin => (Class::Unsigned, BinaryOp::Min),
        Op::GroupNonUniformFMin => (Class::Float, BinaryOp::Min),
        Op::GroupNonUniformSMax => (Class::Signed, BinaryOp::Max),
        Op::GroupNonUniformUMax => (Class::Unsigned, BinaryOp::Max),
        Op::GroupNonUniformFMax => (Class::Float, BinaryOp::Max),
        Op::GroupNonUniformBitwiseAnd => (Class::Integer, BinaryOp::And),
        Op::GroupNonUniformBitwiseOr => (Class::Integer, BinaryOp::Or),
        Op::GroupNonUniformBitwiseXor => (Class::Integer, BinaryOp::Xor),
        Op::GroupNonUniformLogicalAnd => (Class::Bool, BinaryOp::And),
        Op::GroupNonUniformLogicalOr => (Class::Bool, BinaryOp::Or),
        Op::GroupNonUniformLogicalXor => (Class::Bool, BinaryOp::Xor),
        _ => return None,
    })
}

impl<'a> Lowerer<'a> {
    /// The invocation's position in its subgroup.
    fn lane(&mut self) -> Result<Term<'a>> {
        let one = self.constant(1_u32);
        Ok(match self.kind() {
            StageKind::Vertex => self.zero(Scalar::U32),
            StageKind::Compute => self.compute_input(ComputeInput::LocalIndex)? & self.constant(SUBGROUP_SIZE - 1),
            StageKind::Fragment => {
                let mut parity = |axis| {
                    Ok(self.fragment_input(FragmentInput::Position(axis), Scalar::F32)?.convert(Scalar::U32) & one)
                };
                parity(0)? | parity(1)? << one
            }
        })
    }

    /// The value in each lane, which is zero in those that are not running this.
    fn in_lanes(&self, value: Term<'a>) -> Vec<Term<'a>> {
        let of = |lane: u8| match (self.kind(), lane) {
            (StageKind::Vertex, 0) => value,
            (StageKind::Vertex, _) => self.zero(value.scalar()),
            _ => value.apply(|value| Expression::Broadcast(lane, value)),
        };
        (0..SUBGROUP_SIZE as u8).map(of).collect()
    }

    /// A bit for each lane that is running this, and in which a `Bool` is true.
    fn ballot(&self, holds: Term<'a>) -> Term<'a> {
        let bits =
            (0_u32..).zip(self.in_lanes(holds.convert(Scalar::U32))).map(|(lane, bit)| bit << self.constant(lane));
        bits.fold(self.zero(Scalar::U32), |all, bit| all | bit)
    }

    fn first_lane(&self) -> Term<'a> {
        self.ballot(self.constant(true)).find_lsb().convert(Scalar::U32)
    }

    /// A scalar of a built-in, unless that has nothing to do with subgroups.
    pub(super) fn subgroup_built_in(&mut self, built_in: BuiltIn, position: u8) -> Result<Option<Term<'a>>> {
        use BuiltIn::*;
        let (one, size, is_compute) =
            (self.constant(1_u32), self.constant(SUBGROUP_SIZE), self.kind() == StageKind::Compute);
        Ok(Some(match built_in {
            SubgroupSize => size,
            SubgroupLocalInvocationId => self.lane()?,
            SubgroupId if is_compute => self.compute_input(ComputeInput::LocalIndex)? / size,
            NumSubgroups if is_compute => {
                let invocations = self.workgroup_size()?.into_iter().fold(1, u32::saturating_mul);
                self.constant(invocations.div_ceil(SUBGROUP_SIZE))
            }
            SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => {
                let own = one << self.lane()?;
                let mask = match built_in {
                    SubgroupEqMask => own,
                    SubgroupLtMask => own - one,
                    SubgroupLeMask => own + own - one,
                    SubgroupGeMask => -own,
                    _ => -(own + own),
                };
                mask & self.constant(if position == 0 { ALL_LANES } else { 0 })
            }
            _ => return Ok(None),
        }))
    }

    /// `operands` start with the scope, which Vulkan fixes as the subgroup.
    pub(super) fn subgroup(&mut self, op: Op, operands: Operands<'_>) -> Result<Vec<Term<'a>>> {
        let (operands, zero, one) = (operands.skip(1), self.zero(Scalar::U32), self.constant(1_u32));
        if let Some((class, op)) = reduction(op) {
            let (values, included) = (self.components(operands.word(1)?, class)?, self.included_lanes(operands)?);
            let included = included & self.ballot(self.constant(true));
            return Ok(values.into_iter().map(|value| self.reduce(op, value, included)).collect());
        }
        let mut mask = |position| {
            Ok(self.exactly::<4>(operands.word(position)?, Class::Unsigned)?[0].convert(Scalar::U32)
                & one.number(ALL_LANES))
        };
        let result = match op {
            Op::GroupNonUniformInverseBallot => (mask(0)? >> self.lane()? & one).equals(one),
            Op::GroupNonUniformBallotBitExtract => (mask(0)? >> self.index(operands.word(1)?)? & one).equals(one),
            Op::GroupNonUniformBallotBitCount => (mask(1)? & self.included_lanes(operands)?).unary(UnaryOp::CountOnes),
            Op::GroupNonUniformBallotFindLSB => mask(0)?.find_lsb(),
            Op::GroupNonUniformBallotFindMSB => mask(0)?.find_msb(),
            Op::GroupNonUniformElect => self.lane()?.equals(self.first_lane()),
            Op::GroupNonUniformAll | Op::GroupNonUniformAny | Op::GroupNonUniformBallot => {
                let holds = self.scalar(operands.word(0)?, Class::Bool)?;
                match op {
                    Op::GroupNonUniformAll => self.ballot(!holds).equals(zero),
                    Op::GroupNonUniformAny => self.ballot(holds).differs(zero),
                    _ => return Ok(vec![self.ballot(holds), zero, zero, zero]),
                }
            }
            Op::GroupNonUniformAllEqual => {
                let (values, first) = (self.vector(operands.word(0)?)?, self.first_lane());
                let differs = |any, value: Term<'a>| any | value.differs(pick(first, &self.in_lanes(value)));
                self.ballot(values.into_iter().fold(self.constant(false), differs)).equals(zero)
            }
            _ => return self.shuffle(op, operands),
        };
        Ok(vec![result])
    }

    fn shuffle(&mut self, op: Op, operands: Operands<'_>) -> Result<Vec<Term<'a>>> {
        let (values, own) = (self.vector(operands.word(0)?)?, self.lane()?);
        let mut given = || self.index(operands.word(1)?);
        let source = match op {
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle | Op::GroupNonUniformQuadBroadcast => given()?,
            Op::GroupNonUniformShuffleXor => own ^ given()?,
            Op::GroupNonUniformShuffleUp => own - given()?,
            Op::GroupNonUniformShuffleDown => own + given()?,
            // The directions are horizontal, vertical and diagonal.
            Op::GroupNonUniformQuadSwap => own ^ (given()? + own.number(1)),
            Op::GroupNonUniformBroadcastFirst => self.first_lane(),
            _ => return Err(unsupported("this instruction")),
        };
        Ok(values.into_iter().map(|value| pick(source, &self.in_lanes(value))).collect())
    }

    /// A bit for each lane that a reduction or scan takes in, whether or not it is running.
    fn included_lanes(&mut self, operands: Operands<'_>) -> Result<Term<'a>> {
        let (lane, one) = (self.lane()?, self.constant(1_u32));
        Ok(match operands.enumerant(0, GroupOperation::from_u32)? {
            GroupOperation::Reduce => self.constant(ALL_LANES),
            GroupOperation::InclusiveScan => (self.constant(2_u32) << lane) - one,
            GroupOperation::ExclusiveScan => (one << lane) - one,
            GroupOperation::ClusteredReduce => {
                let size = Some(self.known_index(operands.word(2)?)?).filter(|size| size.is_power_of_two());
                let size = size.ok_or_else(type_mismatch)?.min(SUBGROUP_SIZE);
                self.constant((1_u32 << size) - 1) << (lane & self.constant(!(size - 1)))
            }
            other => return Err(unsupported(format!("the operation {other:?}"))),
        })
    }

    /// Combines the lanes in order. A minimum or maximum ignores a NaN.
    fn reduce(&self, op: BinaryOp, value: Term<'a>, included: Term<'a>) -> Term<'a> {
        let ty = value.scalar();
        let identity = match op {
            BinaryOp::Multiply => value.number(1),
            BinaryOp::Min => value.number(f64::INFINITY),
            BinaryOp::Max => value.number(f64::NEG_INFINITY),
            BinaryOp::And => self.constant(eval::unary(UnaryOp::Not, qlpipe_mir::Literal::from_bits(ty, 0))),
            _ => self.zero(ty),
        };
        (0_u32..).zip(self.in_lanes(value)).fold(identity, |total, (lane, own)| {
            let is_included = (included & self.constant(1_u32 << lane)).differs(self.zero(Scalar::U32));
            is_included.select(own.binary(op, total), total)
        })
    }
}
