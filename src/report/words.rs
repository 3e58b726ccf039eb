//! The phrases that all formats share, as plain text.

use std::fmt::Display;

use itertools::Itertools;
use strum::VariantArray;

use crate::base::text::{counted, one_line, thousands};
use crate::judge::results::{Change, Results, TestResult, Verdict};
use crate::program::findings::{Engine, EngineResult, Hardware, Statistics, Status};

pub(super) const NO_EVIDENCE: &str = "no evidence on this machine";
/// A merge of many runs has as many seeds, which are all in the JSON.
const MOST_SEEDS: usize = 4;

/// `stdatomic on riscv64`.
pub(super) fn target(result: &TestResult) -> String {
    match &result.backend {
        Some(backend) => format!("{backend} on {}", arch(result)),
        None => arch(result),
    }
}

pub(super) fn arch(result: &TestResult) -> String {
    result.arch.map_or("C".to_owned(), |arch| arch.to_string())
}

pub(super) fn verdict(result: &TestResult) -> String {
    let since = match result.change() {
        Some(Change::NewFailure) => Some("new"),
        _ => result.failed_before().then_some("as before"),
    };
    let marks = result.known.then_some("known").into_iter().chain(since).join(", ");
    if marks.is_empty() { result.verdict.to_string() } else { format!("{} ({marks})", result.verdict) }
}

/// The first `most` of some names, and how many more there are.
pub(super) fn some_of(names: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut names = names.into_iter();
    let named = names.by_ref().take(most).join(", ");
    match names.next().map(|next| (next, names.count() as u64)) {
        None => named,
        Some((last, 0)) => format!("{named}, {last}"),
        Some((_, more)) => format!("{named} and {} more", thousands(more + 1)),
    }
}

/// `a, b and 7 more on aarch64, riscv64`. A built-in test goes before any variant, and `all` tells which of
/// backend and architecture need saying.
pub(super) fn tests_and_targets(some: &[&TestResult], all: &[TestResult], most: usize) -> String {
    let tests = some.iter().map(|result| &result.test).unique().sorted_by_key(|name| name.contains('.'));
    let mut text = some_of(tests, most);
    if !all.iter().map(|result| &result.backend).all_equal() {
        let backends = some.iter().filter_map(|result| result.backend.as_ref()).unique().join(", ");
        text.extend((!backends.is_empty()).then(|| format!(" of {backends}")));
    }
    let arches =
        some.iter().unique_by(|result| result.arch).sorted_by_cached_key(|result| arch(result)).collect_vec();
    match all.iter().map(|result| result.arch).unique().count() {
        1 => text,
        every if every > 2 && every == arches.len() => format!("{text} on all {every} architectures"),
        _ => format!("{text} on {}", arches.iter().map(|result| arch(result)).join(", ")),
    }
}

/// Whether there is more to say about it than its row does.
pub(super) fn needs_attention(result: &TestResult) -> bool {
    matches!(result.verdict, Verdict::Broken | Verdict::Inconclusive | Verdict::Fragile)
}

/// `isa`, or `compiled (gcc 12.2.0 -O2)`.
pub(super) fn engine(result: &EngineResult) -> String {
    let setup = setup(result);
    if setup.is_empty() { result.engine.to_string() } else { format!("{} ({setup})", result.engine) }
}

/// What tells one engine's results for one test apart: the machine and the compiler.
pub(super) fn setup(result: &EngineResult) -> String {
    let machine = result.hardware.as_ref().map(|hardware| &hardware.machine.name);
    let compiler = result.compiler.as_ref().map(|compiler| &compiler.label);
    machine.into_iter().chain(compiler).filter(|name| !name.is_empty()).join(", ")
}

/// How much room a table's cell may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub(super) enum Length {
    Long,
    Medium,
    Short,
}

pub(super) fn cell(result: &EngineResult, length: Length) -> String {
    if let Some(hardware) = result.hardware.as_ref().filter(|hardware| hardware.runs > 0) {
        return hardware_cell(result, hardware, length);
    }
    if let Some(cell) = super::sampled::cell(result, length) {
        return cell;
    }
    let short = length == Length::Short;
    match result.status {
        Status::Skipped => "-",
        Status::Broken => "broken",
        _ if !result.unsettled.is_empty() => "unsettled",
        _ if !result.false_alarms.is_empty() && short => "alarm",
        _ if !result.false_alarms.is_empty() => "false alarm",
        Status::Inconclusive if short => "cut",
        Status::Inconclusive if result.engine.is_complete() => "inconclusive",
        Status::Inconclusive => "cut short",
        Status::Ok => "ok",
    }
    .to_owned()
}

fn hardware_cell(result: &EngineResult, hardware: &Hardware, length: Length) -> String {
    let clean = result.statistics.filter(|_| hardware.broken_runs == 0);
    let doubt = match clean {
        _ if hardware.emulated => Some("emulated"),
        _ if result.status == Status::Inconclusive => Some("cut short"),
        Some(statistics) if !statistics.evidence => Some("no evidence"),
        _ => None,
    };
    let runs = format!("{}/{}", hardware.broken_runs, hardware.runs);
    let bound =
        clean.filter(|_| !hardware.emulated).map(|clean| format!("<{}", rate(clean.iteration_upper_bound)));
    match length {
        Length::Long => {
            let doubt = doubt.map(str::to_owned);
            let allowed =
                result.outcomes.iter().filter(|outcome| outcome.allowed).map(|outcome| outcome.count);
            let allowed = allowed
                .reduce(u64::saturating_add)
                .map(|count| format!("allowed {}", counted(count, "time")));
            [format!("{runs} broken")].into_iter().chain(allowed).chain(bound).chain(doubt).join(", ")
        }
        Length::Medium | Length::Short => format!("{runs} {}", doubt.unwrap_or("broken")),
    }
}

/// Two digits, rounded up, so that a bound stays one.
fn rate(bound: f64) -> String {
    let unit = 10_f64.powf(bound.log10().floor() - 1.0);
    format!("{:.1e}", (bound / unit).ceil() * unit)
}

pub(super) fn bounds(statistics: Statistics) -> String {
    format!(
        "the failure rate is below {} per iteration and {:.1}% per run (exact 95% interval)",
        rate(statistics.iteration_upper_bound),
        (statistics.run_upper_bound * 1000.0).ceil() / 10.0
    )
}

/// A hardware result in a sentence: its counts, and what they are worth.
pub(super) fn hardware(result: &EngineResult) -> Option<String> {
    let hardware = result.hardware.as_ref().filter(|hardware| hardware.runs > 0)?;
    let mut text = format!(
        "{}/{} broken, {} of {}",
        hardware.broken_runs,
        hardware.runs,
        thousands(hardware.broken_iterations),
        counted(hardware.iterations, "iteration")
    );
    if hardware.emulated {
        return Some(text + "; emulated, so no evidence about ordering");
    }
    if hardware.broken_runs > 0 {
        text.extend(hardware.provoked_by.iter().map(|settings| format!("; most with {settings}")));
        return Some(text);
    }
    let Some((statistics, control)) = result.statistics.zip(hardware.control) else { return Some(text) };
    text += &format!("; {}; ", bounds(statistics));
    text += &if statistics.evidence {
        let iterations = counted(control.iterations, "iteration");
        format!("its control failed {} of {iterations}", thousands(control.broken_iterations))
    } else {
        format!("{NO_EVIDENCE}: its control never failed")
    };
    Some(text)
}

/// What a search of machine code came to: `720 executions, 3 dead branches (gcc 12.2.0 -O2)`.
pub(super) fn search(result: &EngineResult) -> Option<String> {
    let (executions, dead) = result.executions.zip(result.dead_branches)?;
    let ending = if dead == 1 { "" } else { "es" };
    let compiler = result.compiler.iter().map(|compiler| format!(" ({})", compiler.label)).format("");
    Some(format!("{}, {} dead branch{ending}{compiler}", counted(executions, "execution"), thousands(dead)))
}

/// That the engine lists only some of its outcomes. The hardware's own note says more.
pub(super) fn cut_list(result: &EngineResult) -> Option<String> {
    (result.outcomes_cut && result.hardware.is_none()).then(|| {
        "the list of outcomes is cut, and the verdict allows for those that are not in it: observe fewer values to see them all"
            .to_owned()
    })
}

/// The machine and the compiler of a hardware result.
pub(super) fn machine(result: &EngineResult) -> Option<String> {
    let hardware = result.hardware.as_ref().filter(|hardware| hardware.runs > 0)?;
    let machine = &hardware.machine;
    let emulator = hardware
        .emulated
        .then(|| format!("emulated by {}", machine.emulator.as_deref().unwrap_or("software")));
    let facts = [machine.cpu.clone(), counted(machine.cores.into(), "core"), machine.kernel.clone()];
    let compiler = result.compiler.as_ref().map(|compiler| compiler.label.clone());
    let facts = emulator.into_iter().chain(facts).chain(compiler).filter(|fact| !fact.is_empty()).join(", ");
    let seeds = hardware.seeds.iter().unique().take(MOST_SEEDS).map(|seed| format!(", --seed {seed}"));
    Some(format!("{}: {facts}{}", machine.name, seeds.collect::<String>()))
}

/// Each verdict that occurs, the best first, as `2 broken (1 known)`.
pub(super) fn tally<'a>(results: impl IntoIterator<Item = &'a TestResult>) -> Vec<(Verdict, String)> {
    const ORDER: [Verdict; 6] = [
        Verdict::Ok,
        Verdict::Unseen,
        Verdict::Fragile,
        Verdict::Broken,
        Verdict::Inconclusive,
        Verdict::Skipped,
    ];
    let counts = results.into_iter().map(|result| (result.verdict, result.known)).counts();
    let count = |verdict, known| counts.get(&(verdict, known)).map_or(0, |&count| count as u64);
    let phrase = |verdict| {
        let (known, all) = (count(verdict, true), count(verdict, true) + count(verdict, false));
        let known = if known > 0 { format!(" ({} known)", thousands(known)) } else { String::new() };
        (all > 0).then(|| (verdict, format!("{} {verdict}{known}", thousands(all))))
    };
    ORDER.into_iter().filter_map(phrase).collect()
}

/// `120 tests, stdatomic on riscv64`, or `120 tests, 2 backends, 5 architectures`.
pub(super) fn scope(results: &Results) -> String {
    let all = &results.results;
    let tests =
        all.iter().map(|result| (&result.test, &result.test_file.version, &result.test_file.path)).unique();
    let mut scope = vec![counted(tests.count() as u64, "test")];
    let backends = all.iter().filter_map(|result| result.backend.as_ref()).unique().collect_vec();
    let arches = all.iter().map(|result| result.arch).unique().count();
    match (&backends[..], all.first()) {
        (_, None) => {}
        ([] | [_], Some(first)) if arches == 1 => scope.push(target(first)),
        (backends, Some(first)) => {
            scope.extend(match backends {
                [] => None,
                [only] => Some((*only).clone()),
                several => Some(counted(several.len() as u64, "backend")),
            });
            scope.push(if arches == 1 { arch(first) } else { counted(arches as u64, "architecture") });
        }
    }
    if let [part] = &results.parts[..] {
        scope.extend(part.shard.map(|shard| format!("shard {shard}")));
    }
    one_line(&scope.join(", ")).into_owned()
}

/// The one summary line. `paint` may colour each count.
pub(super) fn summary(results: &Results, paint: impl Fn(Verdict, String) -> String) -> String {
    let mut counts = tally(&results.results);
    let unfinished = results.results.iter().filter(|result| result.is_known_but_unfinished()).count();
    let changed = |change| results.results.iter().filter(|result| result.change() == Some(change)).count();
    if results.baseline.is_some() {
        let new = changed(Change::NewFailure) as u64;
        counts.push((if new > 0 { Verdict::Broken } else { Verdict::Ok }, counted(new, "new failure")));
    }
    let less = (changed(Change::LessChecked), "checked less");
    for (count, what) in [(unfinished, "known but unfinished"), (results.left_out.len(), "left out"), less] {
        counts.extend(
            (count > 0).then(|| (Verdict::Inconclusive, format!("{} {what}", thousands(count as u64)))),
        );
    }
    let errors = results.problems().len() as u64;
    counts.extend((errors > 0).then(|| (Verdict::Broken, counted(errors, "error"))));
    counts.extend(results.incomplete().map(|why| (Verdict::Inconclusive, why)));
    let counts = counts.into_iter().map(|(verdict, text)| paint(verdict, text)).join(", ");
    if counts.is_empty() { scope(results) } else { format!("{}: {counts}", scope(results)) }
}

/// The engines that ran for any of the results.
pub(super) fn engines_used(results: &[TestResult]) -> Vec<Engine> {
    let used = |&engine: &Engine| results.iter().any(|result| result.ran(engine).next().is_some());
    Engine::VARIANTS.iter().copied().filter(used).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_is_never_rounded_down() {
        assert_eq!([3.61e-6, 0.168, 9.99e-9, 1.0].map(rate), ["3.7e-6", "1.7e-1", "1.0e-8", "1.0e0"]);
    }
}
