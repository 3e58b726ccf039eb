//! The weak compare-and-swap, which is no instruction of its own but this shape of code:
//!
//! ```text
//! choice:   failed = Spurious
//!           Branch failed, failure
//! attempt:  old = Cas
//!           Jump done
//! failure:  old = Load, with the order for a failure
//! done:
//! ```
//!
//! It has swapped if `old` is the expected value and `failed` is 0.

use super::{Op, Thread};

/// Where the parts of one weak compare-and-swap are in its thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WeakCompare {
    pub choice: usize,
    pub attempt: usize,
    pub failure: usize,
}

impl Thread {
    /// Fences may have been put before either access.
    pub(crate) fn weak_compares(&self) -> Vec<WeakCompare> {
        let access_after =
            |pc: usize| (pc + 1..self.code.len()).find(|&pc| self.code[pc].op.access().is_some());
        let starting_at = |choice| {
            let attempt = access_after(choice).filter(|&pc| matches!(self.code[pc].op, Op::Cas { .. }))?;
            Some(WeakCompare { choice, attempt, failure: access_after(attempt)? })
        };
        let choices = (0..self.code.len()).filter(|&pc| matches!(self.code[pc].op, Op::Spurious { .. }));
        choices.filter_map(starting_at).collect()
    }
}
