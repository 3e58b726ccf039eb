//! Answering a test's question from the outcomes of a search.

use std::cmp::Ordering;

use super::log::Log;
use super::print::Radix;
use crate::engines::explore::{Exploration, Limit, Outcome};
use crate::program::execution::{Failure, Witness};
use crate::translate::herd::{HerdTest, Quantifier};

/// What a search says about a test's question.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Answer {
    /// The names of a state's values: `0:X0`, `[x]`.
    pub observed: Vec<String>,
    /// Those that pass the test's `filter`.
    pub states: Vec<State>,
    pub reply: Reply,
    pub frequency: Frequency,
    /// How a thread failed by itself, which leaves the question open.
    pub fault: Option<String>,
    /// This test's part of herd7's log, with the empty line that ends it.
    pub log: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct State {
    /// Those of a signed type are sign-extended.
    pub values: Vec<u64>,
    /// The executions that end in it.
    pub count: u64,
    /// Whether the proposition after `exists` or `forall` is true of it.
    pub satisfies: bool,
}

/// Whether the condition holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::IntoStaticStr)]
pub(crate) enum Reply {
    Ok,
    No,
    /// A C test has a data race.
    Undef,
    /// The search was cut short, or a thread faulted.
    Unknown,
}

/// In how many executions the proposition is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::IntoStaticStr)]
pub(crate) enum Frequency {
    Never,
    Sometimes,
    Always,
    /// The states that are known are all of one kind, and there may be others.
    Unknown,
}

/// The executions in which the proposition is true, and the others.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    pub positive: u64,
    pub negative: u64,
}

impl Tally {
    pub(super) fn of(states: &[State]) -> Tally {
        let sum = |satisfies| {
            states.iter().filter(|state| state.satisfies == satisfies).map(|state| state.count).sum()
        };
        Tally { positive: sum(true), negative: sum(false) }
    }

    /// `is_whole` says that no execution is missing from it.
    pub(super) fn frequency(self, is_whole: bool) -> Frequency {
        match self {
            Tally { positive: 0, .. } | Tally { negative: 0, .. } if !is_whole => Frequency::Unknown,
            Tally { positive: 0, .. } => Frequency::Never,
            Tally { negative: 0, .. } => Frequency::Always,
            _ => Frequency::Sometimes,
        }
    }

    fn reply(self, quantifier: Quantifier) -> Reply {
        let holds = match quantifier {
            Quantifier::Exists => self.positive > 0,
            Quantifier::NotExists => self.positive == 0,
            Quantifier::ForAll => self.negative == 0,
        };
        if holds { Reply::Ok } else { Reply::No }
    }
}

/// `exploration` must be of the test's program, without symmetry reduction. An execution that
/// waits for ever has no final state, and is left out.
pub(crate) fn answer(test: &HerdTest, exploration: &Exploration, radix: Radix) -> Answer {
    let question = &test.question;
    let passes = |outcome: &&Outcome| {
        question.filter.as_ref().is_none_or(|filter| filter.holds(&question.columns, &outcome.values))
    };
    let states = states(test, exploration.outcomes.iter().filter(passes));
    let tally = Tally::of(&states);
    let is_race = |witness: &Witness| matches!(witness.failure, Failure::Race { .. });
    let racy = match question.filter {
        Some(_) => exploration.outcomes.iter().filter(passes).any(|outcome| outcome.racy),
        None => exploration.failures.iter().any(is_race),
    };
    let so_far = if racy { Reply::Undef } else { tally.reply(question.quantifier) };
    let fault = first_fault(test, exploration);
    // Of a list that is cut, one state can settle the question, but no lack of one can.
    let has_witness =
        if question.quantifier == Quantifier::ForAll { tally.negative } else { tally.positive } > 0;
    let may_race = question.filter.is_some() && exploration.failures.iter().any(is_race);
    let is_open = exploration.outcomes_cut && !racy && (may_race || !has_witness);
    let (looped, printed) = match (exploration.cut_short, &fault) {
        _ if is_open => (false, Reply::Unknown),
        (None, None) => (false, so_far),
        (Some(Limit::Unroll { .. } | Limit::Wait { .. }), None) => (true, so_far),
        _ => (false, Reply::Unknown),
    };
    let log = Log {
        simulated: false,
        name: &test.name,
        quantifier: question.quantifier,
        states: &states,
        looped,
        cut: exploration.outcomes_cut,
        reply: printed,
    };
    let slots = question.shown.iter().flat_map(|&column| question.columns[column].slots.clone());
    Answer {
        observed: slots.map(|slot| test.program.observed[slot].name.clone()).collect(),
        reply: if looped { Reply::Unknown } else { printed },
        frequency: tally.frequency(printed != Reply::Unknown && !exploration.outcomes_cut),
        fault,
        log: log.of_test(test, radix),
        states,
    }
}

/// What is shown of these outcomes, each once and in order.
fn states<'o>(test: &HerdTest, outcomes: impl Iterator<Item = &'o Outcome>) -> Vec<State> {
    let question = &test.question;
    let state = |outcome: &Outcome| {
        let satisfies = question.proposition.holds(&question.columns, &outcome.values);
        State { values: question.shown_values(&outcome.values), count: outcome.count, satisfies }
    };
    let mut states: Vec<State> = outcomes.map(state).collect();
    // herd7 puts addresses after numbers, in the order of their names, and negative numbers first in C.
    let sign = if test.isa.is_none() { 1 << 63 } else { 0 };
    // The words of a state, the weightiest of each value first, each with the sign that it has.
    let (mut words, mut end) = (Vec::new(), 0);
    for column in question.shown.iter().map(|&column| &question.columns[column]) {
        for _ in column.slots.clone().step_by(column.ty.words()) {
            end += column.ty.words();
            words.push((end - 1, sign));
            words.extend(column.ty.wide.then(|| (end - 2, 0)));
        }
    }
    states.sort_unstable_by(|a, b| {
        let differing = words.iter().find(|&&(word, _)| a.values[word] != b.values[word]);
        differing.map_or(Ordering::Equal, |&(word, sign)| {
            let [a, b] = [a, b].map(|state| (test.symbol(state.values[word]), state.values[word] ^ sign));
            a.cmp(&b)
        })
    });
    states.dedup_by(|next, kept| {
        let same = next.values == kept.values;
        kept.count += if same { next.count } else { 0 };
        same
    });
    states
}

fn first_fault(test: &HerdTest, exploration: &Exploration) -> Option<String> {
    exploration.failures.iter().find_map(|witness| {
        let Failure::Fault { thread, pc, fault } = witness.failure else { return None };
        let thread = &test.program.threads[thread];
        Some(format!("{fault} in {}, at line {}", thread.name, thread.code[pc as usize].origin.line))
    })
}
