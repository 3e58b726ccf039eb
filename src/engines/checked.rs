//! The explorer, with what it says checked. Every search behind a verdict, a fix or a difference
//! goes through here.
//!
//! A failure counts only once the reference has replayed it. One that does not replay, and a search
//! that finds no execution, are faults of litmus: the search is then cut short, and so is no pass.

use crate::base::arch::MemoryModel;
use crate::engines::explore::{self, Exploration, Limit, Options, Outcome};
use crate::engines::reference::replay;
use crate::program::Program;

/// As [`explore::explore`].
pub(crate) fn explore(program: &Program, model: MemoryModel, options: &Options) -> Exploration {
    check(program, model, explore::explore(program, model, options))
}

/// As [`explore::streamed`].
pub(crate) fn streamed(
    program: &Program,
    model: MemoryModel,
    options: &Options,
) -> (Exploration, impl Iterator<Item = Outcome> + use<>) {
    let (found, outcomes) = explore::streamed(program, model, options);
    (check(program, model, found), outcomes)
}

fn check(program: &Program, model: MemoryModel, mut found: Exploration) -> Exploration {
    // Every program has an execution: it ends, fails, waits for ever or meets a bound.
    if found.executions == 0 && found.failures.is_empty() {
        found.cut_short.get_or_insert(Limit::NoExecution);
    }
    found.failures.retain(|witness| {
        let refusal = replay(program, model, witness).err();
        found.cut_short = refusal.map(Limit::Unreplayed).or(found.cut_short);
        refusal.is_none()
    });
    found
}

impl Exploration {
    /// Whether it shows that no execution fails.
    pub(crate) fn passes(&self) -> bool {
        self.failures.is_empty() && self.cut_short.is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engines::reference::ReplayError;
    use crate::read::{backend::Backend, input::Source, lang::Test};
    use crate::translate::expand::expand;

    fn store_buffering() -> Program {
        let text = "name: t\nshared: {x: atomic u32, y: atomic u32}\nthreads:\n  \
                    a: write(x, 1); r = read(y)\n  b: write(y, 1); r = read(x)\nforbid: a.r == 0 && b.r == 0";
        let test = Test::parse(Source::new("t.yaml", text)).unwrap();
        expand(&test, &Backend::find("traditional").unwrap()).unwrap()
    }

    #[test]
    fn a_failure_that_does_not_replay_is_neither_shown_nor_a_pass() {
        let program = store_buffering();
        let weak = explore(&program, MemoryModel::Rc11, &Options::default());
        assert_eq!((weak.failures.len(), weak.cut_short), (1, None));

        let misjudged = check(&program, MemoryModel::Sc, weak);
        assert_eq!(misjudged.failures, []);
        assert_eq!(misjudged.cut_short, Some(Limit::Unreplayed(ReplayError::Inconsistent(MemoryModel::Sc))));
        assert!(!misjudged.passes());
    }

    #[test]
    fn a_search_with_no_execution_is_no_pass() {
        let program = store_buffering();
        assert!(explore(&program, MemoryModel::Sc, &Options::default()).passes());
        let empty = check(&program, MemoryModel::Sc, Exploration::default());
        assert_eq!(empty.cut_short, Some(Limit::NoExecution));
    }
}
