//! herd7's log. It has no `Time` or `Hash` line, which say nothing about the answer.

use std::fmt::Write;

use super::answer::{Reply, State, Tally};
use super::print::{Printer, Radix};
use crate::program::findings::{Engine, EngineResult};
use crate::translate::herd::{HerdTest, Quantifier, one_word};

pub(super) struct Log<'a> {
    pub name: &'a str,
    pub quantifier: Quantifier,
    pub states: &'a [State],
    /// A loop was cut at its bound, which herd7 marks with `Loop`.
    pub looped: bool,
    /// There are more states than these.
    pub cut: bool,
    /// The states are those that a simulation reached.
    pub simulated: bool,
    pub reply: Reply,
}

/// The log of a test that is no herd file. Its condition is that no state which `satisfies` exists.
pub(crate) fn log_of(name: &str, observed: &[String], engine: &EngineResult, reply: Reply) -> String {
    let states =
        engine.outcomes.iter().map(|o| State { values: o.values, count: o.count, satisfies: o.forbidden });
    let states = &states.collect::<Vec<_>>();
    let (cut, simulated) = (engine.outcomes_cut, engine.engine == Engine::Simulate);
    let fields = |state: &State| {
        observed.iter().zip(state.values.clone()).map(|(name, value)| format!("{name}={value}"))
    };
    let name = one_word(name);
    let log =
        Log { name: &name, quantifier: Quantifier::NotExists, states, looped: false, cut, simulated, reply };
    let forbidden: Vec<String> = states
        .iter()
        .filter(|state| state.satisfies)
        .map(|state| fields(state).collect::<Vec<_>>().join(" /\\ "))
        .collect();
    log.render(
        |out, state| fields(state).for_each(|field| out.extend([&field, "; "])),
        |out| out.push_str(&if forbidden.is_empty() { "false".to_owned() } else { forbidden.join(" \\/ ") }),
    )
}

impl Log<'_> {
    pub(super) fn of_test(&self, test: &HerdTest, radix: Radix) -> String {
        let printer = Printer { test, radix };
        self.render(
            |out, state| printer.state(out, &state.values),
            |out| printer.proposition(out, &test.question.proposition, None),
        )
    }

    /// `push_state` ends every field with `"; "`.
    fn render(
        &self,
        push_state: impl Fn(&mut String, &State),
        push_proposition: impl Fn(&mut String),
    ) -> String {
        let Log { name, states, reply, .. } = *self;
        let tally @ Tally { positive, negative } = Tally::of(states);
        let (kind, quantifier, witnesses) = match self.quantifier {
            Quantifier::Exists => ("Allowed", "exists", [positive, negative]),
            Quantifier::NotExists => ("Forbidden", "~exists", [negative, positive]),
            Quantifier::ForAll => ("Required", "forall", [positive, negative]),
        };
        let frequency = tally.frequency(reply != Reply::Unknown && !self.cut);
        let mut out =
            String::with_capacity(256 + states.iter().map(|state| 10 * state.values.len()).sum::<usize>());
        let _ = writeln!(out, "Test {name} {kind}\nStates {}", states.len());
        for state in states {
            push_state(&mut out, state);
            out.truncate(out.trim_end_matches(' ').len());
            out.push('\n');
        }
        out.extend([if self.looped { "Loop " } else { "" }, reply.into()]);
        let _ = writeln!(out, "\nWitnesses\nPositive: {} Negative: {}", witnesses[0], witnesses[1]);
        out.extend([
            if reply == Reply::Undef { "Flag *undef*\n" } else { "" },
            if self.cut { "Flag states-cut\n" } else { "" },
            if self.simulated { "Flag simulated\n" } else { "" },
            "Condition ",
            quantifier,
            " (",
        ]);
        push_proposition(&mut out);
        let _ = writeln!(out, ")\nObservation {name} {frequency} {positive} {negative}\n");
        out
    }
}
