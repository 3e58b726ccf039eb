//! The shapes of text that the explanations of tests and of programs share.

use itertools::Itertools;

use crate::base::table::Table;
use crate::base::text::{counted, one_line};

/// Of a line of source or of output.
const MOST_CHARACTERS: usize = 100;
/// How many calls the short form and the long form have room for.
const SHORT_CALLS: usize = 4;
const FULL_CALLS: usize = 8;

/// A function and its line, as `push (queue.c:12)`, and the text of that line.
pub(super) type Call = [String; 2];

/// What a thread does, or how it ends.
pub(super) struct Row {
    pub thread: String,
    pub place: String,
    pub action: String,
    /// Its instructions or its order, or nothing.
    pub how: String,
}

/// The steps, numbered, and then the endings.
pub(super) fn steps(steps: &[Row], endings: &[Row]) -> Vec<String> {
    let cell = |text: &String| one_line(text).into_owned();
    let numbers = (1..=steps.len()).map(|number| number.to_string()).chain(std::iter::repeat(String::new()));
    let head = |(number, row): (String, &Row)| [number, cell(&row.thread), cell(&row.place), "|".to_owned()];
    let heads = Table::new(numbers.zip(steps.iter().chain(endings)).map(head)).right_aligned(|it| it == 0);
    // An ending may be long, and must not push the last column away.
    let tails = Table::new(steps.iter().map(|row| [cell(&row.action), cell(&row.how)])).lines();
    let tails = tails.into_iter().take(steps.len()).chain(endings.iter().map(|row| row.action.clone()));
    heads.lines().into_iter().zip(tails).map(|(head, tail)| format!("{head} {tail}")).collect()
}

/// The calls that led to a place on one line, if there are any. The innermost comes first.
pub(super) fn path(who: &str, calls: &[Call]) -> Option<String> {
    let calls = calls.iter().map(|[call, _]| call.clone()).collect_vec();
    (calls.len() > 1).then(|| format!("{who}: in {}", abridged(calls, SHORT_CALLS).join(", from ")))
}

/// The same with a line for each call, and its text.
pub(super) fn calls(who: &str, calls: &[Call]) -> Vec<String> {
    let row = |(index, [call, text]): (usize, &Call)| {
        [format!("{} {}", if index == 0 { "in" } else { "from" }, one_line(call)), clipped(text)]
    };
    section(&format!("{who}:"), abridged(Table::new(calls.iter().enumerate().map(row)).lines(), FULL_CALLS))
}

/// Nothing without lines.
pub(super) fn section(heading: &str, lines: Vec<String>) -> Vec<String> {
    let lines = lines.iter().filter(|line| !line.is_empty()).map(|line| format!("  {line}")).collect_vec();
    if lines.is_empty() { lines } else { std::iter::once(heading.to_owned()).chain(lines).collect() }
}

/// The first and the last.
fn abridged(mut calls: Vec<String>, most: usize) -> Vec<String> {
    if calls.len() > most {
        let middle = most / 2..calls.len() - (most - 1) / 2;
        let count = counted(middle.len() as u64, "more call");
        calls.splice(middle, [count]);
    }
    calls
}

pub(super) fn clipped(text: &str) -> String {
    let end = if text.chars().count() > MOST_CHARACTERS { "..." } else { "" };
    one_line(&text.chars().take(MOST_CHARACTERS).collect::<String>()).into_owned() + end
}

pub(super) fn capital(clause: &str) -> String {
    match clause.split_at_checked(1) {
        Some((first, rest)) if !clause.starts_with("x86") => first.to_uppercase() + rest,
        _ => clause.to_owned(),
    }
}

/// Parts that have lines, with an empty one between them.
pub(super) fn paragraphs(parts: &[Vec<String>]) -> String {
    parts.iter().filter(|part| !part.is_empty()).map(|part| finish(part)).join("\n\n")
}

pub(super) fn finish(lines: &[String]) -> String {
    lines.iter().map(|line| one_line(line.trim_end())).join("\n")
}
