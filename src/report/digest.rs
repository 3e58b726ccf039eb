//! Many results on one screen: the promises on each target, each cause once, the footnotes and the summary.
//!
//! Every part has shorter forms, and the longest that fit are printed. Whatever is cut is counted.

use itertools::Itertools;
use strum::VariantArray;

use super::causes::{self, Group, Member};
use super::details::{self, Remark};
use super::page::{Page, SCREEN};
use super::style::{self, HEADING};
use super::{Verbosity, View, changes, footnotes, promises, standings, table, words};
use crate::base::exit::Exit;
use crate::base::text::{counted, thousands};
use crate::judge::results::{Results, TestResult, Verdict};
use crate::program::findings::Status;

/// How many tests of a cause are named.
const NAMED: usize = 3;
/// How many causes that do not fail the run are named.
const MOST_ACCEPTED: usize = 12;
/// The lines that the promises and the footnotes leave for the causes, if they can.
const FOR_CAUSES: usize = 36;
/// How many names a list may have and how many remarks a label, from the most generous.
const ALLOWANCES: [(usize, usize); 4] = [(16, 6), (8, 4), (3, 2), (1, 1)];

/// How much is said of a cause.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, VariantArray)]
enum Depth {
    /// One line.
    Named,
    /// With its tests and targets, and the command that explains one.
    Listed,
    /// With the gist of that explanation.
    Sketched,
    Explained,
}

pub(super) fn render(results: &Results, shown: &[&TestResult], view: &View) -> String {
    let groups = causes::groups(shown, results.gate);
    let all_listed =
        groups.iter().take(SCREEN).map(|group| cause(group, Depth::Listed, results, view).height());
    let wanted = all_listed.sum::<usize>().min(FOR_CAUSES);
    let frames = ALLOWANCES
        .iter()
        .map(|&(names, remarks)| (head(results, names, remarks, view), foot(results, names, remarks, view)));
    let fitting = frames.find_or_last(|(head, foot)| head.height() + foot.height() + wanted <= SCREEN);
    let Some((head, foot)) = fitting else { return String::new() };
    // Very many targets overflow the screen, and must not push the causes out too.
    let room = SCREEN.saturating_sub(head.height() + foot.height()).max(wanted.min(FOR_CAUSES / 3));
    head.text + &causes_within(room, &groups, results, view) + &foot.text
}

fn head(results: &Results, most_names: usize, most_remarks: usize, view: &View) -> Page {
    let mut page = Page::new(view);
    if view.verbosity == Verbosity::Quiet {
        return page;
    }
    let standings = standings::of(results, most_names);
    let remarks = standings.iter().flat_map(|standing| &standing.remarks);
    let widest = remarks.map(|remark| remark.label.len()).max().unwrap_or(0);
    for standing in standings {
        for target in &standing.targets {
            let tally = words::tally(target.iter().copied());
            let counts =
                tally.iter().map(|(verdict, text)| page.paint(style::of_verdict(*verdict), text)).join(", ");
            let name = page.paint(HEADING, &format!("{}:", words::target(target[0])));
            page.wrapped("", 4, &format!("{name} {counts}"));
        }
        let padded = |remark: Remark| Remark { label: format!("{:widest$}", remark.label), ..remark };
        page.remarks("  ", &standing.remarks.into_iter().map(padded).collect_vec());
    }
    page.remarks("", &at_most(most_remarks, promises::in_brief(results)));
    page.paragraph();
    page
}

fn foot(results: &Results, most_names: usize, most_remarks: usize, view: &View) -> Page {
    let mut page = Page::new(view);
    let is_quiet = view.verbosity == Verbosity::Quiet;
    let mut notes = if is_quiet { Vec::new() } else { footnotes::in_brief(results, most_names) };
    notes.extend(footnotes::urgent(results));
    let mut notes = at_most(most_remarks, notes);
    notes.push(Remark::new("folded", "-v lists every result, and explains every failure"));
    page.remarks("", &notes);
    page.paragraph();
    page.remarks("", &changes::remarks(results, most_names.min(changes::NAMED)));
    page.paragraph();
    page.summary(results, view);
    page
}

/// Keeps the first remarks of each label, and counts the rest.
fn at_most(most: usize, remarks: Vec<Remark>) -> Vec<Remark> {
    let labels = remarks.iter().map(|remark| &remark.label).unique();
    let of_label = |label: &String| {
        let mut kept = remarks.iter().filter(|remark| remark.label == *label).cloned().collect_vec();
        if kept.len() > most + 1 {
            let more = counted((kept.len() - most) as u64, "more note");
            let rest = Remark::new(label, &format!("and {more}")).of_kind(kept[0].kind);
            kept.truncate(most);
            kept.push(rest);
        }
        kept
    };
    labels.flat_map(of_label).collect()
}

/// Names as many causes as fit, and then says more of each for as long as there is room.
fn causes_within(room: usize, groups: &[Group], results: &Results, view: &View) -> String {
    let failing = groups.iter().filter(|group| group.exit != Exit::Success).count();
    let least = |(at, group)| cause(group, if at == 0 { Depth::Listed } else { Depth::Named }, results, view);
    let mut pages =
        groups.iter().take(SCREEN.min(failing + MOST_ACCEPTED)).enumerate().map(least).collect_vec();
    let whole = |pages: &[Page]| {
        let mut whole = Page::new(view);
        whole.remarks("", &Vec::from_iter(left_out(&groups[pages.len()..])));
        // What fails the run comes last, where the eye is when the output ends.
        let (failing, passing): (Vec<_>, Vec<_>) =
            pages.iter().zip(groups).partition(|(_, it)| it.exit != Exit::Success);
        for (page, _) in passing.into_iter().chain(failing) {
            if page.text.ends_with("\n\n") {
                whole.paragraph();
            }
            whole.text += &page.text;
        }
        whole.paragraph();
        whole
    };
    while !pages.is_empty() && whole(&pages).height() > room {
        pages.pop();
    }
    let fails = |at: usize| groups[at].exit != Exit::Success;
    let deepest = |at: usize| match groups[at].members[0].result.verdict {
        Verdict::Fragile if !fails(at) => Depth::Listed,
        _ => Depth::Explained,
    };
    // The first cause is a step ahead, and an accepted failure gets only the room that the others leave.
    let steps = Depth::VARIANTS[1..].iter().copied().cartesian_product(0..pages.len());
    let steps = steps.filter(|&(depth, at)| depth <= deepest(at));
    for (depth, at) in
        steps.sorted_by_key(|&(depth, at)| (!fails(at), depth as usize + usize::from(at > 0), at))
    {
        let shorter = std::mem::replace(&mut pages[at], cause(&groups[at], depth, results, view));
        if whole(&pages).height() > room {
            pages[at] = shorter;
        }
    }
    whole(&pages).text
}

fn left_out(groups: &[Group]) -> Option<Remark> {
    let results = distinct(groups.iter().flat_map(|group| &group.members));
    let tally = words::tally(results).into_iter().map(|(_, count)| count).join(", ");
    let causes = counted(groups.len() as u64, "more cause");
    (!groups.is_empty()).then(|| Remark::new("no room", &format!("{causes}, of {tally}")))
}

fn distinct<'a: 'm, 'm>(members: impl Iterator<Item = &'m Member<'a>>) -> Vec<&'a TestResult> {
    members.map(|member| member.result).unique_by(|&result| std::ptr::from_ref(result)).collect()
}

fn cause(group: &Group, depth: Depth, results: &Results, view: &View) -> Page {
    let mut page = Page::new(view);
    let example = group.members[0];
    let verdict = format!("{}:", words::verdict(example.result));
    let verdict = page.paint(table::verdict_style(example.result).bold(), &verdict);
    let cause = group.heading();
    let heading = format!("{verdict} {}", page.paint(HEADING, &cause));
    let by_verdict = group.members.chunk_by(|a, b| a.result.verdict == b.result.verdict);
    let mut remarks = by_verdict.map(|members| {
        let some = distinct(members.iter());
        let count = format!("{} {}", thousands(some.len() as u64), some[0].verdict);
        let tests =
            words::tests_and_targets(&some, &results.results, if depth == Depth::Named { 1 } else { NAMED });
        Remark::new(count, &(tests + &compilers(members)))
    });
    if depth == Depth::Named {
        let lists = remarks.map(|remark| format!("{}: {}", remark.label, remark.text)).join("; ");
        page.wrapped("", 2, &format!("{heading} [{lists}]"));
        return page;
    }
    page.wrapped("", 2, &heading);
    page.remarks("  ", &remarks.by_ref().chain(of_example(example, depth, &cause)).collect_vec());
    page.paragraph();
    page
}

/// If nothing fails without one, the compilers with which they fail.
fn compilers(members: &[Member]) -> String {
    let labels = members.iter().map(|member| Some(&member.failed?.compiler.as_ref()?.label));
    let labels: Option<Vec<&String>> = labels.collect();
    labels.map_or_else(String::new, |labels| {
        format!(" with {}", labels.into_iter().unique().sorted().join(", "))
    })
}

fn of_example(Member { result, failed }: Member, depth: Depth, cause: &str) -> Vec<Remark> {
    // Another search that failed may have another cause. A machine's counts only confirm this one.
    let others = result.engines.iter().filter(|ran| {
        failed.is_none_or(|failed| {
            ran.engine != failed.engine && !(ran.engine.is_complete() && ran.status == Status::Broken)
        })
    });
    let engines = failed.into_iter().chain(others);
    let narrowed = TestResult { engines: engines.cloned().collect(), ..result.clone() };
    let (commands, mut told): (Vec<_>, Vec<_>) =
        details::of(&narrowed).into_iter().partition(Remark::is_command);
    told.retain(|remark| remark.text != cause);
    match depth {
        Depth::Named | Depth::Listed => told.clear(),
        Depth::Sketched => {
            told.truncate(1);
            told.iter_mut().for_each(|first| first.block = causes::gist(&first.block));
        }
        Depth::Explained => {}
    }
    if let Some(first) = told.first_mut() {
        let text = format!("{} on {}, {}: {}", result.test, words::arch(result), first.label, first.text);
        *first = Remark { block: std::mem::take(&mut first.block), ..Remark::new("example", &text) };
    }
    let commands = commands.into_iter().take(if depth == Depth::Explained { usize::MAX } else { 1 });
    told.into_iter().chain(commands).collect()
}
