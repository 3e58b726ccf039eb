//! An explanation as plain text: a few lines, or the whole execution.

use itertools::Itertools;

use super::analysis::Analysis;
use super::chain::{Chain, Link, Relation};
use super::change::Remedy;
use super::layout::{self, Call, capital, finish, section};
use super::reason;
use super::story::{Story, Wording};
use crate::base::table::Table;
use crate::base::text::one_line;
use crate::engines::reference::Rule;
use crate::program::Fault;
use crate::program::execution::{Action, EventIndex, Failure};

/// How many steps of an interleaving each form has room for. One thread alone needs fewer.
const SHORT_STEPS: usize = 16;
const SHORT_STEPS_ALONE: usize = 3;
pub(super) const FULL_STEPS: usize = 64;
/// For how many places in a backend's own C the short form has the calls, and for how many names the legend.
const SHORT_PLACES: usize = 2;
const SHORT_NAMES: usize = 3;

pub(super) const CHECKED: &str = "nearest change, checked:";
pub(super) const UNCHECKED: &str = "likely change (a limit ended its check):";
pub(super) const IN_ORDER: &str =
    "no fence instruction helps: the compiled code fails even when the processor reorders nothing";
pub(super) const UNGUARDED: &str =
    "neither thread waits for the other's access: make the location atomic, or guard it with a lock";

pub(super) fn short(analysis: &Analysis) -> String {
    let Analysis { story, chain, .. } = analysis;
    let mut lines = analysis.comparison.lapses.clone();
    lines.extend(another(analysis));
    lines.extend(analysis.tear().map(|tear| tear.sentence(story)));
    if let Some(interleaving) = &analysis.interleaving {
        let is_alone = story.events.iter().map(|event| event.thread).all_equal();
        lines.extend(interleaving.lines(story, if is_alone { SHORT_STEPS_ALONE } else { SHORT_STEPS }));
    } else {
        let (mut reads, overwrites) = reads_and_overwrites(chain);
        reads.extend(story.awaited());
        lines.extend(sightings(story, reads, &overwrites));
        let waits = story.gloss.endings.iter().filter(|_| matches!(story.failure, Failure::Hang { .. }));
        lines.extend(waits.map(|(thread, words)| format!("{} {words}", story.program.threads[*thread].name)));
        lines.extend(reorderings(story, story, chain, |link| reason::clauses(analysis.case, story, link)));
    }
    lines.extend(
        places(analysis).iter().filter_map(|(who, calls)| layout::path(who, calls)).take(SHORT_PLACES),
    );
    lines
        .extend(story.gloss.legend_of(&(story.headline() + &lines.join("\n"))).into_iter().take(SHORT_NAMES));
    let (verdict, changes) = remedy(analysis);
    lines.push(if changes.is_empty() { verdict } else { format!("{verdict} {}", changes.join("; ")) });
    finish(&lines)
}

fn another(analysis: &Analysis) -> Option<String> {
    analysis.is_another.then(|| format!("with nothing reordered, it ends in: {}", analysis.story.headline()))
}

/// Who is where in a backend's own C: the threads that fail there, and the accesses that are blamed.
fn places<'a>(analysis: &Analysis<'a>) -> Vec<(String, &'a [Call])> {
    let Analysis { story, .. } = analysis;
    let ending = |thread: usize| {
        let inside = story.gloss.inside.get(&(thread, story.ending(thread)?.0))?;
        Some((story.program.threads[thread].name.clone(), &inside.calls[..]))
    };
    let access = |event| {
        let verb = if story.is_write(event) { "store to" } else { "load of" };
        let who = format!("{}'s {verb} {}", story.thread_name(event), story.place(story.cell(event)?));
        Some((who, &story.inside(event)?.calls[..]))
    };
    let endings = (0..story.program.threads.len()).filter_map(ending);
    endings.chain(analysis.blamed().filter_map(access)).unique_by(|(_, calls)| *calls).collect()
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
    let Analysis { case, story, chain, comparison, .. } = analysis;
    let mut parts = vec![another(analysis).iter().map(|it| capital(it)).collect_vec()];
    parts.push(vec![format!("The execution, replayed and consistent under {}:", case.model())]);
    parts.extend((0..story.program.threads.len()).map(|thread| thread_lines(analysis, thread)));
    parts.push(story.gloss.legend.clone());
    parts.extend(places(analysis).iter().map(|(who, calls)| layout::calls(who, calls)));
    if let Some(interleaving) = &analysis.interleaving {
        parts.push(section("Nothing is reordered. In order:", interleaving.lines(story, FULL_STEPS)));
    }
    let ends = |link: &Link| format!("{} -> {}", analysis.label(link.from), analysis.label(link.to));
    let links = Table::new(chain.links.iter().map(|link| [ends(link), step(story, link)]));
    parts.push(section(chain_heading(chain), links.lines()));
    parts.extend(
        chain
            .loose_pairs()
            .map(|link| reordering_in_full(story, story, link, &reason::clauses(case, story, link))),
    );
    parts.extend(analysis.tear().map(|tear| vec![capital(&tear.sentence(story)) + "."]));
    if !comparison.rows.is_empty() {
        let heading = ["", "source", "standard mapping", "emitted"].map(str::to_owned);
        let rows = comparison.rows.iter().map(|row| row.each_ref().map(|cell| one_line(cell).into_owned()));
        let table = Table::new([heading].into_iter().chain(rows));
        parts.push(section("What was emitted for each operation:", table.lines()));
        parts.push(comparison.lapses.iter().map(|lapse| capital(lapse) + ".").collect());
    }
    let (verdict, changes) = remedy(analysis);
    parts.push(remedy_in_full(&verdict, changes));
    layout::paragraphs(&parts)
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
        let inside = story.inside(event).filter(|_| !repeats).and_then(|it| it.calls.first());
        [
            event_text(analysis, event),
            how,
            inside.map_or_else(String::new, |[call, _]| format!("in {}", one_line(call))),
        ]
    };
    let told = Table::new(events.iter().enumerate().map(row)).gap(3).lines();
    let mut lines = vec![format!("  thread {}", story.program.threads[thread].name)];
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
    if let Some((pc, ending)) = story.ending(thread) {
        under(story.line_at(thread, pc).unwrap_or(0), ending);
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
    let race = if story.races(event) { " (races)" } else { "" };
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

/// `at` is ` (line 9)`, or nothing.
pub(super) fn weak_failure(at: &str) -> String {
    format!("a weak compare-and-swap fails spuriously{at}. Retry it, or use the strong one")
}

/// A verdict, and the changes that it introduces.
fn remedy<'a>(analysis: &'a Analysis) -> (String, &'a [String]) {
    let none: &[String] = &[];
    let failure = analysis.story.failure;
    let spurious = analysis.story.by_chance().filter(|&event| analysis.story.fails_spuriously(event)).last();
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
        Remedy::Interleaving | Remedy::Header | Remedy::Compiler if let Some(event) = spurious => {
            return (format!("no barrier helps: {}", weak_failure(&analysis.story.at(event))), none);
        }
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
