//! The barriers that can go around a call.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;
use strum::IntoStaticStr;

/// What a wrapped call needs, for `-include`.
pub(super) const PRELUDE: &str = include_str!("prelude.h");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(super) enum Barrier {
    #[default]
    None,
    Compiler,
    Acquire,
    Release,
    SeqCst,
}

impl Barrier {
    /// Those below a full one, in the order in which they are tried.
    pub(super) const WEAKER: [Barrier; 4] =
        [Barrier::None, Barrier::Compiler, Barrier::Acquire, Barrier::Release];

    fn words(self) -> Option<&'static str> {
        match self {
            Barrier::None => None,
            Barrier::Compiler => Some("a compiler barrier"),
            Barrier::Acquire => Some("an acquire fence"),
            Barrier::Release => Some("a release fence"),
            Barrier::SeqCst => Some("a seq_cst fence"),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub(super) struct Repair {
    pub before: Barrier,
    pub after: Barrier,
}

impl Repair {
    pub(super) const NONE: Repair = Repair { before: Barrier::None, after: Barrier::None };
    pub(super) const FULL: Repair = Repair { before: Barrier::SeqCst, after: Barrier::SeqCst };

    /// The statements that go before the call, in a block that ends with it. The barrier after it runs as that block
    /// is left, so the call may have any type, or none.
    pub(super) fn opening(self) -> String {
        let [before, after]: [&str; 2] = [self.before.into(), self.after.into()];
        format!(
            "__attribute__((cleanup(litmus_audit_{after}), unused)) char litmus_audit; litmus_audit_{before}(0); "
        )
    }
}

impl fmt::Display for Repair {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sides = [(self.before, "before"), (self.after, "after")].into_iter();
        let words = sides.filter_map(|(barrier, side)| Some(format!("{} {side} it", barrier.words()?)));
        write!(out, "{}", words.format(" and "))
    }
}
