//! Cleans up a stage's MIR after lowering.
//!
//! The lowering writes a load or a store for each one in the SPIR-V, and uses a value wherever its definition
//! dominates, even outside its MIR block. These passes restore the scoping rule, and remove what would count against
//! the limits on a stage or hide a loop's trip count. The last decides which NaNs keep their bits. All other
//! optimisation is left to the code generator.

mod dead_code;
mod forward;
mod nan_bits;
mod trip_count;

pub(crate) use nan_bits::Bitcasts;

use foldhash::HashMap;
use qlpipe_mir::arena::Arena;
use qlpipe_mir::build::{Builder, Pool, known, zero};
use qlpipe_mir::{ArrayId, Block, Body, Expression, Local, Operand, Statement, statements};

/// The longest array that becomes locals if all its indices are constants.
pub(crate) const MAX_SPLIT_LEN: u32 = 64;

/// The body has no globals, no `Continue`, and no case that falls through. Its locals start as zero.
pub(crate) fn simplify(body: Body, pool: Pool, bitcasts: &Bitcasts) -> (Body, Pool) {
    let code = Builder::new(pool);
    *code.body() = body;
    let run_passes = || {
        let spills = forward::forward(&code);
        dead_code::eliminate(&mut code.body(), &spills);
    };
    run_passes();
    if split_arrays(&mut code.body()) {
        run_passes();
    }
    nan_bits::canonicalize(&code, bitcasts);
    let (mut body, pool) = code.finish();
    body.block.splice(0..0, body.locals.iter().map(|(local, &ty)| Statement::Store(local, zero(ty))));
    (body, pool)
}

/// Replaces each short array whose indices are all constants by locals. Returns whether there was one.
fn split_arrays(body: &mut Body) -> bool {
    let mut is_split = body.arrays.map(|array| array.len <= MAX_SPLIT_LEN);
    for statement in statements(&body.block) {
        if let Statement::Let(_, Expression::Element(array, Operand::Value(_)))
        | Statement::StoreElement { array, index: Operand::Value(_), .. } = *statement
        {
            is_split[array] = false;
        }
    }
    let mut elements = HashMap::default();
    let mut local = |array, index| {
        let key = (array, known(index)?);
        Some(*elements.entry(key).or_insert_with(|| body.locals.push(body.arrays[array].element)))
    };
    replace_elements(&mut body.block, &is_split, &mut local);
    !elements.is_empty()
}

fn replace_elements(
    block: &mut Block,
    is_split: &Arena<ArrayId, bool>,
    local: &mut impl FnMut(ArrayId, Operand) -> Option<Local>,
) {
    for statement in block {
        let replacement = match *statement {
            Statement::Let(value, Expression::Element(array, index)) if is_split[array] => {
                local(array, index).map(|local| Statement::Let(value, Expression::Load(local)))
            }
            Statement::StoreElement { array, index, value } if is_split[array] => {
                local(array, index).map(|local| Statement::Store(local, value))
            }
            _ => None,
        };
        match replacement {
            Some(replacement) => *statement = replacement,
            None => statement.blocks_mut().for_each(|inner| replace_elements(inner, is_split, local)),
        }
    }
}
