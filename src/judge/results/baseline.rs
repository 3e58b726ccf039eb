//! Holds results against those of an earlier run, or of another backend.
//!
//! A baseline can excuse a failure and nothing else, and only one that it has itself: on the same target, by the
//! same engine, compiler and machine, and of the same kind in the same place.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{NoteKind, Results, Saved, TestResult, Verdict};
use crate::base::arch::Arch;
use crate::base::error::Error;
use crate::base::text::one_line;
use crate::program::findings::{Engine, EngineResult, Finding, FindingKind, Status};
use crate::read::suite;

/// What the results were compared with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Baseline {
    pub file: String,
    /// Its backend, if that stands in for backends of other names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub backend: Option<String>,
    /// Its results that this run does not have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gone: Vec<Gone>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Gone {
    pub test: String,
    pub backend: Option<String>,
    pub arch: Option<Arch>,
    pub was: Verdict,
}

/// How one result stands to the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Since {
    pub change: Change,
    /// The baseline's verdict. Null if it has no such result.
    pub was: Option<Verdict>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Change {
    /// It has a failure that the baseline does not.
    NewFailure,
    /// An engine or a compiler that gave an answer in the baseline gives none now.
    LessChecked,
    /// A herd file's condition has another answer.
    OtherAnswer,
    /// The verdict is a better one.
    Better,
    /// The baseline has no such result, and it does not fail.
    Added,
    /// The baseline has each of its failures too.
    OldFailure,
    Same,
}

impl TestResult {
    pub(crate) fn change(&self) -> Option<Change> {
        self.since.map(|since| since.change)
    }

    /// Whether it fails, and only as it did in the baseline.
    pub(crate) fn failed_before(&self) -> bool {
        self.fails() && self.change().is_some_and(|change| change != Change::NewFailure)
    }

    fn fails(&self) -> bool {
        matches!(self.verdict, Verdict::Broken | Verdict::Fragile)
    }
}

impl Results {
    /// Marks each result with its change. It fails if the two have no result in common.
    pub(crate) fn compare_with(&mut self, saved: &Saved) -> Result<(), Error> {
        let (earlier, file) = (&saved.results.results, saved.path.to_string_lossy().into_owned());
        let stand_in = stand_in(earlier, &self.results).cloned();
        let backends = self.results.iter().filter_map(|result| result.backend.clone()).unique().collect_vec();
        // A stand-in's results are those of each of this run's backends.
        let as_now = |old: &TestResult| match stand_in.as_ref().and(old.backend.as_ref()) {
            Some(_) => backends.iter().cloned().map(Some).collect(),
            None => vec![old.backend.clone()],
        };
        let earlier = earlier
            .iter()
            .flat_map(|old| as_now(old).into_iter().map(move |backend| (backend, old)))
            .collect_vec();
        let mut unpaired: HashMap<_, Vec<usize>> = earlier
            .iter()
            .enumerate()
            .map(|(at, (backend, old))| ((old.test.clone(), backend.clone(), old.arch), at))
            .into_group_map();
        let namesakes = self
            .results
            .iter()
            .map(|result| (result.test.clone(), result.backend.clone(), result.arch))
            .counts();
        let pairs = self.results.iter().map(|result| {
            let key = (result.test.clone(), result.backend.clone(), result.arch);
            let candidates = unpaired.get_mut(&key)?;
            // Two files may give their tests one name, and then only the path tells them apart.
            let is_alone = candidates.len() == 1 && namesakes[&key] == 1;
            let is_its = |&at: &usize| is_alone || earlier[at].1.test_file.path == result.test_file.path;
            Some(earlier[candidates.swap_remove(candidates.iter().position(is_its)?)].1)
        });
        let pairs = pairs.collect_vec();
        if !pairs.is_empty() && pairs.iter().all(Option::is_none) {
            return Err(Error::input(format!(
                "the baseline {} has none of these tests with this backend on this architecture. Save one with \
                 the same tests and --arch, and with the same backends or just one",
                one_line(&file)
            )));
        }
        for (result, old) in self.results.iter_mut().zip(pairs) {
            result.since = Some(Since { change: change(old, result), was: old.map(|old| old.verdict) });
        }
        let left = unpaired.into_values().flatten().sorted().map(|at| &earlier[at]);
        let gone = left.filter(|(_, old)| old.verdict != Verdict::Skipped && self.should_have(old)).map(
            |(backend, old)| Gone {
                test: old.test.clone(),
                backend: backend.clone(),
                arch: old.arch,
                was: old.verdict,
            },
        );
        self.baseline = Some(Baseline { file, backend: stand_in, gone: gone.collect() });
        Ok(())
    }

    /// Drops the comparison, which does not hold for results that others are added to.
    pub(crate) fn forget_baseline(&mut self) {
        self.baseline = None;
        self.gate.only_new = false;
        self.results.iter_mut().for_each(|result| result.since = None);
    }

    /// A shard lacks the other shards' tests. A herd file goes to a shard by its file's name, and a contract test
    /// at one width with the test that it stands in for, so only the merged shards can miss those.
    fn should_have(&self, old: &TestResult) -> bool {
        if self.missing_shards().is_empty() {
            return true;
        }
        let is_herd = old.backend.is_none() && !old.program;
        let stands_in = old.test_file.path.is_none() && suite::is_at_one_width(&old.test);
        let mut shards = self.parts.iter().filter_map(|part| part.shard);
        !is_herd && !stands_in && shards.any(|shard| shard.holds(&old.test))
    }
}

/// The baseline's only backend, if this run has backends and that is none of them.
fn stand_in<'a>(earlier: &'a [TestResult], now: &[TestResult]) -> Option<&'a String> {
    let only = earlier.iter().filter_map(|old| old.backend.as_ref()).unique().exactly_one().ok()?;
    let mut backends = now.iter().filter_map(|result| result.backend.as_ref()).peekable();
    (backends.peek().is_some() && backends.all(|backend| backend != only)).then_some(only)
}

fn change(old: Option<&TestResult>, now: &TestResult) -> Change {
    let Some(old) = old else { return if now.fails() { Change::NewFailure } else { Change::Added } };
    let reply =
        |result: &TestResult| result.answer.as_ref().map(|it| (it.reply.clone(), it.observation.clone()));
    // Of the verdicts that pass, a proof is the best.
    let rank = |verdict| match verdict {
        Verdict::Broken => 0,
        Verdict::Inconclusive | Verdict::Skipped => 1,
        Verdict::Fragile => 2,
        Verdict::Ok => 4,
        _ => 3,
    };
    if now.fails() && !has_failures_of(old, now) {
        Change::NewFailure
    } else if is_less_checked(old, now) {
        Change::LessChecked
    } else if reply(old).is_some() && reply(old) != reply(now) {
        Change::OtherAnswer
    } else if rank(now.verdict) > rank(old.verdict) {
        Change::Better
    } else if now.fails() {
        Change::OldFailure
    } else {
        Change::Same
    }
}

/// A user's test that has been edited may fail for any reason. A built-in one keeps its meaning.
fn has_failures_of(old: &TestResult, now: &TestResult) -> bool {
    let is_same_text = old.test_file.version == now.test_file.version;
    let is_built_in = old.test_file.path.is_none() && now.test_file.path.is_none();
    let is_same = |a: &Finding, b: &Finding| {
        a.kind == b.kind
            && match a.kind {
                _ if now.program => (&a.message, &a.file, a.line) == (&b.message, &b.file, b.line),
                // Outcomes are compared as sets, and the lines of another text say nothing.
                FindingKind::Forbidden => true,
                _ => !is_same_text || place(a) == place(b),
            }
    };
    let is_old = |failed: &EngineResult| {
        let mut before = old.ran(failed.engine).filter(|before| before.status == Status::Broken);
        before.any(|before| {
            is_same_setup(before, failed)
                && failed
                    .failures
                    .iter()
                    .all(|ours| before.failures.iter().any(|theirs| is_same(theirs, ours)))
                && !(is_same_text && has_new_outcome(before, failed))
        })
    };
    (is_same_text || is_built_in)
        && (old.verdict == Verdict::Broken || now.verdict != Verdict::Broken)
        && now.notes.iter().all(|note| note.kind != NoteKind::Contradiction)
        && now.deciding_failures().all(is_old)
}

/// What tells a test's failures apart in the words of any release: the first word, and every line that it names.
fn place(failure: &Finding) -> (Option<&str>, BTreeSet<u32>) {
    let named = failure.message.split("line ").skip(1);
    let named = named.filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok());
    (failure.message.split(' ').next(), named.chain(failure.line).collect())
}

fn is_same_setup(a: &EngineResult, b: &EngineResult) -> bool {
    let setup = |result: &EngineResult| {
        let compiler = result.compiler.as_ref().map(|compiler| compiler.label.clone());
        let machine = result.hardware.as_ref().map(|run| (run.machine.name.clone(), run.emulated));
        (compiler, machine, result.c_model.unwrap_or_default())
    };
    setup(a) == setup(b)
}

fn has_new_outcome(before: &EngineResult, now: &EngineResult) -> bool {
    let forbidden = |result: &EngineResult| -> HashSet<Vec<u64>> {
        result.outcomes.iter().filter(|outcome| outcome.forbidden).map(|outcome| outcome.values).collect()
    };
    before.is_exhaustive()
        && before.outcomes.names() == now.outcomes.names()
        && !forbidden(now).is_subset(&forbidden(before))
}

/// Answers are counted, and not paired, so that a newer compiler may take an older one's place. An incomplete
/// engine counts only if it had found a failure: whether it runs depends on the machine.
fn is_less_checked(old: &TestResult, now: &TestResult) -> bool {
    let has_no_answer = |verdict| matches!(verdict, Verdict::Inconclusive | Verdict::Skipped);
    let answers = |result: &TestResult, engine: Engine| {
        result.ran(engine).filter(|ran| ran.status != Status::Inconclusive).count()
    };
    let decided = old.deciding_failures().map(|failed| failed.engine).collect_vec();
    let mut counted =
        old.engines.iter().map(|ran| ran.engine).filter(|it| it.is_complete() || decided.contains(it));
    (has_no_answer(now.verdict) && !has_no_answer(old.verdict))
        || counted.any(|engine| answers(now, engine) < answers(old, engine))
}
