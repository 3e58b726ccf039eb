//! What a failure comes down to, in words that other failures of the same cause share.

use super::chain::Chain;
use super::deciding::{Decision, Pattern};
use super::story::Story;
use super::tear::Tear;
use crate::program::execution::{EventIndex, Failure};
use crate::program::findings::{Cause, CauseKind};

/// `name` gives the words for the operation that an event is part of.
pub(super) fn of(
    story: &Story,
    chain: &Chain,
    decision: Option<&Decision>,
    tear: Option<Tear>,
    name: &dyn Fn(EventIndex) -> String,
) -> Option<Cause> {
    let cause = |kind, summary| Some(Cause { kind, summary });
    if let Some(tear) = tear {
        return cause(CauseKind::Torn, format!("the two halves that {} reads can tear", name(tear.new)));
    }
    if let Some(link) = chain.loose_pairs().next() {
        return cause(CauseKind::Reordering, format!("{} can overtake {}", name(link.to), name(link.from)));
    }
    if let Some(event) = story.by_chance().last() {
        let how = if story.fails_spuriously(event) { "fails" } else { "returns" };
        return cause(CauseKind::Spurious, format!("{} {how} spuriously", name(event)));
    }
    let summary = match (decision, story.failure) {
        (Some(&Decision { read, rival, pattern, .. }), _) => match pattern {
            Pattern::Renewed { .. } => format!("a second reservation in {} hides an update", name(read)),
            Pattern::Aba { .. } => format!("{} finds an old value again (ABA)", name(read)),
            Pattern::Lost { store } if name(store) == name(read) => format!("{} loses an update", name(read)),
            Pattern::Lost { store } => {
                format!("an update is lost between {} and {}", name(read), name(store))
            }
            Pattern::Early => format!("{} can come before {} of another thread", name(read), name(rival)),
            Pattern::Late => format!("{} can come after {} of another thread", name(read), name(rival)),
        },
        (None, &Failure::Race { first, second }) => format!("{} races with {}", name(first), name(second)),
        (None, _) => return None,
    };
    cause(CauseKind::Interleaving, summary)
}
