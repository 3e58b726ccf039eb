//! An explanation as plain text: a few lines, or the whole execution.

use itertools::Itertools;

use super::analysis::Analysis;
use super::chain::{Chain, Link, Relation};
use super::change::Remedy;
use super::reason;
use super::story::{Story, Wording};
use crate::base::table::Table;
use crate::base::text::one_line;
use crate::engines::reference::Rule;
use crate::program::Fault;
use crate::program::execution::{Action, EventIndex, Failure};

/// How much of an interleaving the short form tells.
const SHORT_READS: usize = 4;
const SHORT_OVERWRITES: usize = 2;

pub(super) const CHECKED: &str = "nearest change, checked:";
pub(super) const UNCHECKED: &str = "likely change (a limit ended its check):";
pub(super) const IN_ORDER: &str =
    "no fence instruction helps: the compiled code fails even when the processor reorders nothing";
pub(super) const UNGUARDED: &str =
    "neither thread waits for the other's access: make the location atomic, or guard it with a lock";

pub(super) fn short(analysis: &Analysis) -> String {
    let Analysis { story, chain, .. } = analysis;
    let (mut reads, mut overwrites) = reads_and_overwrites(chain);
    if chain.links.is_empty() {
        reads.extend(analysis.shown().filter(|&event| story.is_contested_read(event)).tail(SHORT_READS));
        let lost = |to| Some(Link { from: story.unseen_victim(to)?, to, relation: Relation::Overwritten });
        overwrites.extend(analysis.shown().filter_map(lost).take(SHORT_OVERWRITES));
    }
    reads.extend(story.awaited());
    let mut lines = sightings(story, reads, &overwrites);
    let waits = story.endings.iter().filter(|_| matches!(story.failure, Failure::Hang { .. }));
    lines.extend(waits.map(|(thread, words)| format!("{} {words}", story.program.threads[*thread].name)));
    lines.extend(reorderings(story, story, chain, |link| reason::clauses(analysis.case, story, link)));
    let (verdict, changes) = remedy(analysis);
    lines.push(if changes.is_empty() { verdict } else { format!("{verdict} {}", changes.join("; ")) });
    finish(&lines)
}

fn reads_and_overwrites(chain: &Chain) -> (Vec<EventIndex>, Vec<Link>) {
    let read_of = |link: &Link| match link.relation {
        Relation::ReadFrom => Some(link.to),
        Relation::Missed => Some(link.from),
        _ => None,
    };
    let overwrites = chain.links.iter().filter(|link| link.relation == Relation::Overwritten);
    (chain.links.iter().filter_map(read_of).collect(), overwrites.cloned().collect())
}

fn sightings(words: &dyn Wording, reads: Vec<EventIndex>, overwrites: &[Link]) -> Vec<String> {
    let reads = reads.into_iter().sorted().map(|read| words.sighting(read)).unique();
    reads.chain(overwrites.iter().map(|link| step(words, link))).collect()
}

/// What the threads of a chain saw of each other.
pub(super) fn communication(words: &dyn Wording, chain: &Chain) -> Vec<String> {
    let (reads, overwrites) = reads_and_overwrites(chain);
    sightings(words, reads, &overwrites)
}

/// Each pair that nothing orders, and in brief why.
pub(super) fn reorderings(
    words: &dyn Wording,
    story: &Story,
    chain: &Chain,
    clauses: impl Fn(&Link) -> Vec<String>,
) -> Vec<String> {
    let why = |link: &&Link| {
        format!("  {}: {}", reason::became(story, link), clauses(link).iter().take(2).join("; "))
    };
    let mut lines = Vec::new();
    for (why, links) in &chain.loose_pairs().chunk_by(why) {
        lines.extend(
            links.map(|link| format!("{}: {}", words.thread_name(link.from), reordering(words, link))),
        );
        lines.push(why);
    }
    lines
}

pub(super) fn full(analysis: &Analysis) -> String {
    let Analysis { case, story, chain, .. } = analysis;
    let mut lines = vec![format!("The execution, replayed and consistent under {}:", case.model())];
    for thread in 0..story.program.threads.len() {
        lines.extend(thread_lines(analysis, thread));
    }
    if !chain.links.is_empty() {
        lines.extend([String::new(), chain_heading(chain).to_owned()]);
        let ends = |link: &Link| format!("{} -> {}", analysis.label(link.from), analysis.label(link.to));
        let table = Table::new(chain.links.iter().map(|link| [ends(link), step(story, link)]));
        lines.extend(table.lines().iter().map(|line| format!("  {line}")));
    }
    for link in chain.loose_pairs() {
        lines.push(String::new());
        lines.extend(reordering_in_full(story, story, link, &reason::clauses(case, story, link)));
    }
    let (verdict, changes) = remedy(analysis);
    lines.push(String::new());
    lines.extend(remedy_in_full(&verdict, changes));
    finish(&lines)
}

pub(super) fn chain_heading(chain: &Chain) -> &'static str {
    if chain.is_cycle {
        "No interleaving gives this, since each of these would have to come before the next:"
    } else {
        "This should order the two accesses:"
    }
}

pub(super) fn reordering_in_full(
    words: &dyn Wording,
    story: &Story,
    link: &Link,
    clauses: &[String],
) -> Vec<String> {
    let pair = [
        format!("In {}, {}.", words.thread_name(link.from), reordering(words, link)),
        format!("  They are {}.", reason::became(story, link)),
    ];
    pair.into_iter().chain(clauses.iter().map(|clause| format!("  {}.", capital(clause)))).collect()
}

pub(super) fn remedy_in_full(verdict: &str, changes: &[String]) -> Vec<String> {
    let verdict = capital(verdict) + if changes.is_empty() { "." } else { "" };
    std::iter::once(verdict).chain(changes.iter().map(|change| format!("  {change}"))).collect()
}

pub(super) fn finish(lines: &[String]) -> String {
    lines.iter().map(|line| one_line(line.trim_end())).join("\n")
}

fn capital(clause: &str) -> String {
    match clause.split_at_checked(1) {
        Some((first, rest)) if !clause.starts_with("x86") => first.to_uppercase() + rest,
        _ => clause.to_owned(),
    }
}

/// A thread's events, each under the line that made it.
fn thread_lines(analysis: &Analysis, thread: usize) -> Vec<String> {
    let story = &analysis.story;
    let events = analysis.shown().filter(|&event| story.events[event].thread == thread).collect_vec();
    let row = |(index, &event): (usize, &EventIndex)| {
        // The two halves of a read-modify-write share their instructions.
        let repeats = index > 0
            && story.is_write(event)
            && story.events[events[index - 1]].pc == story.events[event].pc;
        let how = if repeats { String::new() } else { story.how(event) };
        [event_text(analysis, event), how]
    };
    let told = Table::new(events.iter().enumerate().map(row)).gap(3).lines();
    let mut lines = vec![String::new(), format!("  thread {}", story.program.threads[thread].name)];
    let mut last_line = 0;
    let mut under = |line: u32, text: String| {
        if line != 0 && std::mem::replace(&mut last_line, line) != line {
            lines.push(format!("  {line:>4} | {}", analysis.source_line(line)));
        }
        lines.push(format!("       |     {text}"));
    };
    for (&event, text) in events.iter().zip(told) {
        under(story.instruction(event).origin.line, text);
    }
    if let Some((line, ending)) = story.ending(thread) {
        under(line.unwrap_or(0), ending);
    }
    lines
}

fn event_text(analysis: &Analysis, event: EventIndex) -> String {
    let story = &analysis.story;
    let source = match story.events[event].action {
        Action::Read { from: None, .. } => ", initial".to_owned(),
        Action::Read { from: Some(write), .. } => format!(", from {}", analysis.label(write)),
        _ => story
            .replaced(event)
            .map_or_else(String::new, |write| format!(", over {}", analysis.label(write))),
    };
    let race = if analysis.races(event) { " (races)" } else { "" };
    format!("{}  {}{source}{race}", analysis.label(event), story.action(event))
}

pub(super) fn step(words: &dyn Wording, link: &Link) -> String {
    let (from, to) = (words.whose_access(link.from), words.whose_access(link.to));
    match &link.relation {
        Relation::Kept(None | Some(Rule::ProgramOrder)) => "program order".to_owned(),
        Relation::Kept(Some(rule)) => format!("program order, kept by {rule}"),
        Relation::Loose { .. } => "program order, which nothing enforces".to_owned(),
        Relation::ReadFrom => words.sighting(link.to),
        Relation::Overwritten => format!("{from} was overwritten by {to}"),
        Relation::Missed => format!("{from} missed {to}"),
    }
}

fn reordering(words: &dyn Wording, link: &Link) -> String {
    let (earlier, later) = (words.access(link.from), words.access(link.to));
    if link.relation == (Relation::Loose { reversed: true }) {
        format!("the {later} took effect before the {earlier}")
    } else {
        format!("nothing keeps the {earlier} before the {later}")
    }
}

/// A verdict, and the changes that it introduces.
fn remedy<'a>(analysis: &'a Analysis) -> (String, &'a [String]) {
    let none: &[String] = &[];
    let failure = analysis.story.failure;
    let fails_spuriously = |event| analysis.story.fails_spuriously(event);
    let (verdict, changes) = match &analysis.remedy {
        _ if matches!(failure, Failure::Race { .. }) && analysis.chain.links.is_empty() => (UNGUARDED, none),
        _ if matches!(failure, Failure::Fault { fault: Fault::ReadOnly, .. })
            && analysis.chain.links.is_empty() =>
        {
            (
                "only a load may touch read-only memory: a compare-and-swap faults even if it changes nothing",
                none,
            )
        }
        Remedy::Interleaving if (0..analysis.story.events.len()).any(fails_spuriously) => (
            "no barrier helps: a weak compare-and-swap fails spuriously here. Retry it, or use the strong one",
            none,
        ),
        Remedy::Checked { changes, fragile: false } => (CHECKED, &changes[..]),
        Remedy::Checked { changes, .. } => {
            ("nearest change, checked here but not enough for C11:", &changes[..])
        }
        Remedy::Unchecked { changes } => (UNCHECKED, &changes[..]),
        Remedy::Interleaving => ("no barrier helps: the test fails even when nothing is reordered", none),
        Remedy::Compiler => (
            "no fence instruction helps: no interleaving of the source fails, but one of the compiled code does \
             (see `litmus show --compiled`)",
            none,
        ),
        Remedy::Header => (IN_ORDER, none),
        Remedy::NotFound if analysis.chain.links.is_empty() => {
            ("no two accesses took effect out of order", none)
        }
        Remedy::NotFound => ("no fence between these accesses removes every failure: try `litmus fix`", none),
    };
    (verdict.to_owned(), changes)
}
