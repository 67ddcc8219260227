//! What loops draw from an invocation's budget, and which of them is named when it runs out. Whatever runs MIR follows
//! these rules, and so faults alike.

use super::FaultId;

/// How many scalars a copy moves for the price of one iteration.
const COPIED_PER_ITERATION: u32 = 16;

/// What the loops that are running, in any open call, mean for the budget. The default is for none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Meter {
    /// That of the innermost loop that may be endless, or else of the innermost one that has any.
    blamed: Option<FaultId>,
    may_be_endless: bool,
}

/// A draw on the budget. To draw more than is left is the fault.
#[derive(Clone, Copy, Debug)]
pub struct Charge {
    /// How much is drawn.
    pub iterations: u32,
    /// What is reported if that is too much.
    pub fault: FaultId,
}

/// What one [`Statement::Loop`](super::Statement::Loop) draws.
#[derive(Clone, Copy, Debug)]
pub struct Charges {
    /// Once, before it starts.
    pub on_entry: Option<Charge>,
    /// Each time that its body starts.
    pub each_time: Option<Charge>,
}

impl Meter {
    /// Enters the loop that has these fields. The caller puts the meter back as it was when the loop ends.
    pub fn enter(&mut self, bound: Option<u32>, fault: Option<FaultId>, may_be_endless: bool) -> Charges {
        if fault.is_some() && (may_be_endless || !self.may_be_endless) {
            *self = Self { blamed: fault, may_be_endless };
        }
        let charge = |iterations| self.blamed.map(|fault| Charge { iterations, fault });
        let price = bound.map(|bound| if fault.is_some() { bound } else { bound / COPIED_PER_ITERATION });
        Charges {
            on_entry: price.filter(|&price| price > 0).and_then(charge),
            each_time: charge(1).filter(|_| bound.is_none() && fault.is_some()),
        }
    }
}
