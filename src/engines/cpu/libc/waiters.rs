//! What the blocking calls share: how long they wait, and sets of threads as masks.

use super::result::misuse;
use super::time::pass_deadline;
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Then};
use crate::engines::cpu::value::Value;
use crate::program::{Order, Width};

/// The first word of a lock or semaphore that has been destroyed.
pub(super) const DESTROYED: u64 = 0xffff_ffff;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Patience {
    Forever,
    Never,
    /// Until the deadline that is this argument.
    Until(usize),
}

/// Takes a lock or semaphore with one acquiring update, and says whether it did. `take` gives the word's new value
/// if it can be had.
///
/// A wait with a deadline is one try. A waiter leaves no trace, so to get the lock after a wait is to come later.
pub(super) fn acquire(
    call: &mut Call,
    word: Value,
    patience: Patience,
    take: impl Fn(u64) -> Option<u64>,
) -> Step<bool> {
    let take = |old| take(old).filter(|_| old != DESTROYED);
    let old = if patience == Patience::Forever {
        call.wait(word, Width::U32, Order::Acquire, |old| match take(old) {
            Some(new) => Then::Write(new),
            None if old == DESTROYED => Then::Pass,
            None => Then::Block,
        })?
    } else {
        let old = call.update(word, Width::U32, Order::Acquire, Order::Relaxed, take)?;
        call.known(old)
    };
    if old == DESTROYED {
        return misuse(call, "use of a lock or semaphore that has been destroyed");
    }
    let taken = take(old).is_some();
    if !taken && let Patience::Until(index) = patience {
        let deadline = call.argument(index)?;
        pass_deadline(call, deadline)?;
    }
    Ok(taken)
}

pub(super) fn own_bit(call: &Call) -> u64 {
    1 << call.thread()
}

/// Blocks until another thread takes this one out of the set.
pub(super) fn sleep(call: &mut Call, set: Value, order: Order) -> Step<()> {
    let bit = own_bit(call);
    call.wait(set, Width::U64, order, |set| if set & bit == 0 { Then::Pass } else { Then::Block })?;
    Ok(())
}

/// Any `count` of the set, which has at least so many.
pub(super) fn pick(call: &mut Call, mut set: u64, count: u32) -> Step<u64> {
    let mut picked = 0;
    for left in (1..=count).rev() {
        let spare = u64::from(set.count_ones() - left);
        let skipped = if spare == 0 { 0 } else { call.choose(spare + 1)? };
        for _ in 0..skipped {
            set &= set - 1;
        }
        picked |= 1 << set.trailing_zeros();
        set &= set - 1;
    }
    Ok(picked)
}
