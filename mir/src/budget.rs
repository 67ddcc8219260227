//! The loop budget: what is charged to it as code runs, and which loop is reported when it runs out. The interpreter
//! and the code generator both follow these rules, and so fault alike.
//!
//! The unit is one iteration of a short loop. [`Module::price_loops`](crate::Module::price_loops) works out how many
//! units longer ones cost.

use crate::FaultId;

/// A statement that can run only this many times adds nothing to the cost of its loops: the limit on a stage's size
/// already bounds its time. So most `for` loops need no accounting as they run.
const UNPRICED_TRIPS: u32 = 4096;

/// How a loop uses the budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoopBudget {
    /// What to report when the budget runs out in this loop.
    pub fault: FaultId,
    /// Whether it may never end, as a `while` may. If so, an exhausted budget is reported here and not at a bounded
    /// loop inside.
    pub may_be_endless: bool,
    /// The units that one iteration costs: at least 1.
    pub cost: u32,
}

impl LoopBudget {
    /// The largest bound that a front end gives a loop of the user's. A longer loop may well be left early, and so is not
    /// charged all at once.
    pub const MAX_BOUND: u32 = 1024;
}

/// The state of the budget rules within the loops that are running, in any open call. The default is for none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Meter {
    /// The innermost loop that may be endless, or else the innermost one.
    reported: Option<LoopBudget>,
    /// How often a statement here can run. Zero outside any loop.
    trips: u32,
}

/// A charge that is checked at once: if it exceeds what is left, the invocation faults.
#[derive(Clone, Copy, Debug)]
pub struct Charge {
    /// How much is charged: from 1 to `i32::MAX`.
    pub units: u32,
    /// What is reported if that is too much.
    pub fault: FaultId,
}

/// What one [`Statement::Loop`](super::Statement::Loop) charges.
#[derive(Clone, Copy, Debug, Default)]
pub struct Charges {
    /// Once, before it starts.
    pub on_entry: Option<Charge>,
    /// Each time that its body starts.
    pub each_time: Option<Charge>,
}

impl Meter {
    /// Enters the loop that has these fields. The caller restores the meter when the loop ends.
    pub fn enter(&mut self, bound: Option<u32>, budget: Option<LoopBudget>) -> Charges {
        let Some(own) = budget else { return Charges::default() };
        let reported = self.reported.filter(|outer| outer.may_be_endless && !own.may_be_endless).unwrap_or(own);
        *self = Self { reported: Some(reported), trips: self.trips.max(1).saturating_mul(bound.unwrap_or(u32::MAX)) };
        let cost = if self.counts_work() { own.cost } else { 1 };
        let charge = |units: u32| Charge { units: units.min(i32::MAX as u32), fault: reported.fault };
        Charges {
            on_entry: bound.filter(|&bound| bound > 0).map(|bound| charge(bound.saturating_mul(cost))),
            each_time: bound.is_none().then(|| charge(cost)),
        }
    }

    /// Whether [`Statement::Charge`](super::Statement::Charge) and [`LoopBudget::cost`] apply here.
    pub fn counts_work(self) -> bool {
        self.trips > UNPRICED_TRIPS
    }
}
