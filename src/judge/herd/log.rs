//! herd7's log. It has no `Time` or `Hash` line, which say nothing about the answer.

use std::fmt::Write;

use super::answer::{Reply, State, Tally};
use crate::translate::herd::{Column, HerdTest, Proposition, Quantifier, location_at, one_word};

pub(super) struct Log<'a> {
    pub name: &'a str,
    pub quantifier: Quantifier,
    pub states: &'a [State],
    /// A loop was cut at its bound, which herd7 marks with `Loop`.
    pub looped: bool,
    /// There are more states than these.
    pub cut: bool,
    pub reply: Reply,
}

/// The log of a test that is no herd file. Its condition is that no state which `satisfies` exists.
pub(crate) fn log_of(name: &str, observed: &[String], states: &[State], cut: bool, reply: Reply) -> String {
    let fields = |state: &State| {
        observed.iter().zip(state.values.clone()).map(|(name, value)| format!("{name}={value}"))
    };
    let name = one_word(name);
    let log = Log { name: &name, quantifier: Quantifier::NotExists, states, looped: false, cut, reply };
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
    pub(super) fn of_test(&self, test: &HerdTest) -> String {
        self.render(
            |out, state| push_state(test, out, state),
            |out| push_proposition(test, out, &test.question.proposition, None),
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
            "Condition ",
            quantifier,
            " (",
        ]);
        push_proposition(&mut out);
        let _ = writeln!(out, ")\nObservation {name} {frequency} {positive} {negative}\n");
        out
    }
}

fn push_state(test: &HerdTest, out: &mut String, state: &State) {
    let mut values = &state.values[..];
    for column in test.question.shown.iter().map(|&column| &test.question.columns[column]) {
        let own = values.split_off(..column.slots.len()).unwrap_or_default();
        push_field(test, out, column, own, column.ty.signed);
        out.push_str("; ");
    }
}

fn column_name<'a>(test: &'a HerdTest, column: &'a Column) -> &'a str {
    column.array.as_deref().unwrap_or_else(|| &test.program.observed[column.slots.start].name)
}

/// `[x]=1` or `t={1,2}`.
fn push_field(test: &HerdTest, out: &mut String, column: &Column, values: &[u64], signed: bool) {
    out.push_str(column_name(test, column));
    out.push_str(if column.array.is_some() { "={" } else { "=" });
    for (index, &value) in values.iter().enumerate() {
        out.extend((index > 0).then_some(','));
        push_value(test, out, value, signed);
    }
    out.extend(column.array.is_some().then_some('}'));
}

fn push_value(test: &HerdTest, out: &mut String, value: u64, signed: bool) {
    if value < 10 {
        return out.push(char::from(b'0' + value as u8));
    }
    let _ = match location_at(&test.program.locations, value) {
        Some((location, 0)) => write!(out, "{}", location.name),
        Some((location, offset)) => write!(out, "{}+{offset}", location.name),
        None if signed => write!(out, "{}", value as i64),
        None => write!(out, "{value}"),
    };
}

/// With the parentheses that herd7 puts around a part of `whole`.
fn push_proposition(
    test: &HerdTest,
    out: &mut String,
    proposition: &Proposition,
    whole: Option<&Proposition>,
) {
    use Proposition::{All, Any, Implies, Is, Not, Same};
    let columns = &test.question.columns;
    let (parts, separator) = match proposition {
        Is(column, literals) => {
            return push_field(test, out, &columns[*column], literals, true);
        }
        Same(a, b) => {
            return out.extend([column_name(test, &columns[*a]), "=", column_name(test, &columns[*b])]);
        }
        Not(part) => {
            out.push_str("not (");
            push_proposition(test, out, part, None);
            return out.push(')');
        }
        All(parts) if parts.is_empty() => return out.push_str("true"),
        Any(parts) if parts.is_empty() => return out.push_str("false"),
        All(parts) => (&parts[..], " /\\ "),
        Any(parts) => (&parts[..], " \\/ "),
        Implies(parts) => (&parts[..], " => "),
    };
    let bracketed = matches!(
        (whole, proposition),
        (Some(Implies(_)), All(_) | Any(_))
            | (Some(All(_)), Any(_) | Implies(_))
            | (Some(Any(_)), Implies(_))
    );
    out.extend(bracketed.then_some('('));
    for (index, part) in parts.iter().enumerate() {
        out.push_str(if index > 0 { separator } else { "" });
        push_proposition(test, out, part, Some(proposition));
    }
    out.extend(bracketed.then_some(')'));
}
