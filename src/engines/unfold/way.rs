//! Names a branch of the search in the same way for every core and every shard.

use crate::engines::cpu::Datum;

/// One branch of an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Way {
    /// The next of those that every worker finds, in the same order.
    Next,
    Postponed,
    /// A value, and what it was worked out from.
    Guess(Datum, u64),
}

/// A way, and how many `Next` ones came before it.
pub(super) type Branch = (Way, u32);
