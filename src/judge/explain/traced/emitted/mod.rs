//! Compares each operation of a test's source with what was emitted for it, in one failing execution.
//!
//! Emitted code differs from the standard mapping in many harmless ways. So a difference is named only if the
//! standard mapping passes, and where a replay can tell, only if the execution needs it.

mod lapse;
mod pairing;

use itertools::Itertools;

use crate::engines::checked;
use crate::engines::compiled::Source;
use crate::engines::explore::Options;
use crate::engines::reference::{self, ReplayError};
use crate::engines::unfold::{Failure, Form, Trace};
use crate::judge::explain::gloss::Comparison;
use crate::judge::explain::story::{Story, order_of};
use crate::program::execution::EventIndex;
use crate::program::{Op, Order, Origin, Program, RmwOp};
use crate::translate::mapping;
use lapse::{Kind, Lapse, Paired};
use pairing::Pair;

/// How many differences are tried by replay, and how many of those that no replay can try are named.
const MOST_TRIED: usize = 64;
const MOST_UNTRIED: usize = 2;

/// Also gives the source's origin for each event that has a pair, if there is any lapse.
pub(super) fn compare(
    story: &Story,
    trace: &Trace,
    c11: &Program,
    source: Source,
    options: &Options,
) -> (Comparison, Vec<(EventIndex, Origin)>) {
    let (standards, model) = (mapping::standard(c11, source.arch), source.arch.isa().model());
    // With outline atomics, the second is for the CPU that has LSE.
    let has_amo = trace.events.iter().filter_map(|it| it.access()).any(|it| it.form == Form::Amo);
    let standard = &standards[if has_amo { standards.len() - 1 } else { 0 }];
    let of_thread = |thread| {
        let (mut pairs, is_whole) = pairing::pairs(story, c11, standard, thread);
        // Where the execution stops, the rest of a thread has no events.
        if !(is_whole && matches!(trace.failure, Failure::Forbidden { .. })) {
            let made = pairs.iter().rposition(|it| it.first().is_some()).map_or(0, |last| last + 1);
            pairs.truncate(made + usize::from(lapse::spins_on_nothing(trace, thread)));
        }
        pairs
    };
    let paired = Paired { trace, standard, pairs: (0..c11.threads.len()).flat_map(of_thread).collect() };
    let forbids = |lapses: &[Lapse]| {
        let refusal = reference::traced::replay(&paired.made_good(lapses), model).err();
        matches!(refusal, Some(ReplayError::Inconsistent(_)))
    };
    let mut lapses = paired.lapses();
    lapses.truncate(MOST_TRIED);
    let is_weakening = |it: &Lapse| matches!(it.kind, Kind::NoFence(_) | Kind::Weaker(..) | Kind::NoResult);
    if !lapses.is_empty() && forbids(&lapses) {
        // The last are tried first, and of two that would each do, the one that the source asks for stays.
        lapses.sort_by_key(|it| (is_weakening(it), matches!(it.kind, Kind::NoFence(_))));
        for index in (0..lapses.len()).rev() {
            let others = [&lapses[..index], &lapses[index + 1..]].concat();
            if forbids(&others) {
                lapses = others;
            }
        }
        lapses.sort_by_key(|it| it.pair);
    } else {
        lapses = lapses.into_iter().filter(|it| !is_weakening(it)).take(MOST_UNTRIED).collect();
    }
    if lapses.is_empty() || !standards.iter().all(|it| checked::explore(it, model, options).passes()) {
        return Default::default();
    }
    let words = Words { story, paired: &paired, source };
    let is_told = |pair: &Pair| lapses.iter().any(|it| paired.pairs[it.pair].thread == pair.thread);
    let comparison = Comparison {
        lapses: lapses.iter().map(|it| words.sentence(it, true)).unique().collect(),
        summary: lapses.first().map(|it| words.sentence(it, false)),
        rows: paired.pairs.iter().positions(is_told).map(|index| words.row(index)).collect(),
    };
    let origins =
        paired.pairs.iter().flat_map(|it| [it.read, it.write].map(|event| Some((event?, words.origin(it)))));
    (comparison, origins.flatten().collect())
}

struct Words<'a> {
    story: &'a Story<'a>,
    paired: &'a Paired<'a>,
    source: Source,
}

impl Words<'_> {
    fn origin(&self, pair: &Pair) -> Origin {
        self.paired.standard.threads[pair.thread].code[pair.pc].origin
    }

    fn standard(&self, pair: &Pair) -> String {
        Story { program: self.paired.standard, ..*self.story }
            .listing_of(self.origin(pair))
            .unwrap_or_default()
    }

    fn emitted(&self, index: usize) -> String {
        let pair = &self.paired.pairs[index];
        let events = match pair.source {
            Some(_) => pair.read.into_iter().chain(pair.write).collect_vec(),
            None => self.paired.fences_at(index).map(|(event, _)| event).collect(),
        };
        events.into_iter().filter_map(|it| self.story.listing(it)).dedup().join("; ")
    }

    /// `acquire load`, or the portable operation. With `in_full`, also what it accesses.
    fn operation(&self, pair: &Pair, in_full: bool) -> String {
        let (name, preposition) = match pair.source {
            Some(Op::Store { .. }) => ("store", "to"),
            Some(Op::Load { .. }) => ("load", "of"),
            Some(Op::Rmw { op, .. }) => (update_name(op), "of"),
            Some(_) => ("compare-and-swap", "of"),
            None => ("fence", ""),
        };
        let order = pair.source.as_ref().and_then(order_of).map(|it| format!("{it} ")).unwrap_or_default();
        let place =
            pair.cell.filter(|_| in_full).map(|it| format!(" {preposition} {}", self.story.place(it)));
        format!("{order}{name}{}", place.unwrap_or_default())
    }

    /// `the acquire load of x (`read`, line 9)`, or without `in_full`, `the acquire load in `read``.
    fn subject(&self, pair: &Pair, in_full: bool) -> String {
        let Origin { line, operation, .. } = self.origin(pair);
        let place = match (operation, in_full) {
            (Some(operation), true) => format!(" (`{operation}`, line {line})"),
            (None, true) => format!(" (line {line})"),
            (Some(operation), false) => format!(" in `{operation}`"),
            (None, false) => String::new(),
        };
        format!("the {}{place}", self.operation(pair, in_full))
    }

    fn sentence(&self, &Lapse { pair: index, kind }: &Lapse, in_full: bool) -> String {
        let pair = &self.paired.pairs[index];
        let maker = if self.source.is_spelt { "the backend's C, as compiled," } else { "the compiler" };
        let (subject, standard) = (self.subject(pair, in_full), self.standard(pair));
        let emitted = if in_full { self.emitted(index) } else { mnemonics(&self.emitted(index)) };
        let is_rcpc = pair.read.is_some_and(|it| self.story.order(it) == Order::AcquirePc);
        let lapse = match kind {
            Kind::NoFence(_) if emitted.is_empty() => format!("{maker} left out {subject}"),
            Kind::Weaker(..) if is_rcpc => {
                format!("{subject} became `{emitted}`, which does not wait for an earlier release")
            }
            Kind::NoFence(_) | Kind::Weaker(..) => format!("{subject} became `{emitted}`, which orders less"),
            Kind::NoResult => format!(
                "the result of {subject} goes to the zero register in `{emitted}`, so it does not acquire, and \
                 `dmb ishld` does not count it as a load"
            ),
            Kind::OnlyStore if matches!(pair.source, Some(Op::Store { .. })) => {
                format!("{subject} became `{emitted}`, which orders less")
            }
            Kind::OnlyStore => format!(
                "{maker} dropped the unused result of {subject} and made it a store, `{emitted}`, so a fence for \
                 loads after it does not count it as a load"
            ),
            Kind::OnlyLoad => format!("{maker} made {subject} a mere load, `{emitted}`"),
            Kind::Split => {
                format!("{subject} became a load and a separate store, `{emitted}`, so it is not atomic")
            }
            Kind::Deleted => format!("{maker} deleted {subject}"),
            Kind::Hoisted => return format!("{maker} took {subject} out of its loop, which then never ends"),
            Kind::Moved { past } => {
                return format!(
                    "{maker} moved {subject} after {}",
                    self.subject(&self.paired.pairs[past], in_full)
                );
            }
        };
        if in_full { format!("{lapse}. The standard mapping has `{standard}`") } else { lapse }
    }

    fn row(&self, index: usize) -> [String; 4] {
        let pair = &self.paired.pairs[index];
        let place =
            format!("{}, line {}", self.paired.standard.threads[pair.thread].name, self.origin(pair).line);
        let emitted = Some(self.emitted(index)).filter(|it| !it.is_empty());
        [
            place,
            self.operation(pair, true),
            self.standard(pair),
            emitted.unwrap_or_else(|| "nothing".to_owned()),
        ]
    }
}

fn update_name(op: RmwOp) -> &'static str {
    match op {
        RmwOp::Exchange => "`exchange`",
        RmwOp::Add => "`fetch_add`",
        RmwOp::Sub => "`fetch_sub`",
        RmwOp::And => "`fetch_and`",
        RmwOp::Or => "`fetch_or`",
        RmwOp::Xor => "`fetch_xor`",
        _ => "update",
    }
}

/// Instructions without their registers, which differ from test to test. A fence keeps what it orders.
fn mnemonics(listing: &str) -> String {
    let mnemonic = |text: &str| match text.split_once(' ') {
        Some((name, _)) if !["fence", "dmb", "lock"].contains(&name) => name.to_owned(),
        _ => text.split(' ').take(2).join(" "),
    };
    listing.split("; ").map(mnemonic).join("; ")
}
