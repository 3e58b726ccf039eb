//! Reads saved results and adds them up.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::sum::add_engines;
use super::{Gate, Results, SCHEMA, TestResult, split};
use crate::base::error::{Blame, Blamed};
use crate::base::text::one_line;
use crate::program::findings::{Engine, Status};

/// Results, and the file that they came from.
#[derive(Debug)]
pub(crate) struct Saved {
    pub path: PathBuf,
    pub results: Results,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum MergeError {
    #[error("{}: {cause}\nSave results with `litmus run --format json`.", path.display())]
    Unreadable { path: PathBuf, cause: serde_json::Error },
    #[error("{} has schema {schema}, and this litmus reads schema {SCHEMA}", path.display())]
    Schema { path: PathBuf, schema: u32 },
    #[error("{}: the result of `{}` is damaged", path.display(), one_line(test))]
    Damaged { path: PathBuf, test: String },
    #[error(
        "{} and {} are of different versions of {what}. Run both from the same checkout.",
        first.display(), second.display()
    )]
    Versions { first: PathBuf, second: PathBuf, what: String },
    #[error(
        "{} shares only some of its runs with the other files, so it cannot be added. Merge the files \
         that it was made from.", .0.display()
    )]
    Overlap(PathBuf),
}

impl Blamed for MergeError {
    fn blame(&self) -> Blame {
        Blame::Input
    }
}

impl Saved {
    pub(crate) fn parse(path: &Path, json: &str) -> Result<Saved, MergeError> {
        #[derive(serde::Deserialize)]
        struct Header {
            schema: u32,
        }
        let path = path.to_owned();
        let unreadable = |cause| MergeError::Unreadable { path: path.clone(), cause };
        let Header { schema } = serde_json::from_str(json).map_err(unreadable)?;
        if schema != SCHEMA {
            return Err(MergeError::Schema { path, schema });
        }
        let mut results: Results = serde_json::from_str(json).map_err(unreadable)?;
        for result in &mut results.results {
            if restore(result).is_none() {
                return Err(MergeError::Damaged { path, test: result.test.clone() });
            }
        }
        Ok(Saved { path, results })
    }

    fn ids(&self) -> impl Iterator<Item = &String> {
        self.results.parts.iter().filter_map(|part| part.id.as_ref())
    }
}

/// Puts the outcomes' columns back in order, and checks what the types alone do not.
fn restore(result: &mut TestResult) -> Option<()> {
    for engine in &mut result.engines {
        engine.outcomes = Arc::new(engine.outcomes.ordered_as(&result.observed)?);
        let counted = engine.engine == Engine::Hardware && engine.status == Status::Ok;
        if counted && engine.hardware.is_none() {
            return None;
        }
        let is_simulated = engine.engine == Engine::Simulate;
        if engine.simulation.is_some() != is_simulated && (engine.status == Status::Ok || !is_simulated) {
            return None;
        }
    }
    Some(())
}

#[derive(Debug)]
pub(crate) struct Merged {
    pub results: Results,
    /// Files that the others already hold, and that were not counted again.
    pub repeated: Vec<PathBuf>,
}

pub(crate) fn merge(files: Vec<Saved>) -> Result<Merged, MergeError> {
    check_versions(&files)?;
    let (mut files, repeated) = without_repeats(files)?;
    if files.len() > 1 {
        files.iter_mut().for_each(|file| file.results.forget_baseline());
    }
    let all = || files.iter().map(|file| &file.results);
    let errors = all().flat_map(|saved| saved.errors.iter().cloned()).unique().collect();
    let stale = all().flat_map(|saved| saved.stale.iter().cloned()).unique().collect();
    let warnings = all().flat_map(|saved| saved.warnings.iter().cloned()).unique().collect();
    let ran: HashSet<&String> =
        all().flat_map(|saved| &saved.results).filter_map(|result| result.test_file.path.as_ref()).collect();
    let left_out = all().flat_map(|saved| &saved.left_out).filter(|path| !ran.contains(path));
    let left_out = left_out.unique().cloned().collect();
    let promises = super::Promises::merged(all().flat_map(|saved| &saved.promises));
    let gate = all().map(|saved| saved.gate).fold(Gate::default(), Gate::union);
    let baseline = all().find_map(|saved| saved.baseline.clone());
    let interrupted = all().any(|saved| saved.interrupted);
    let parts = all().flat_map(|saved| saved.parts.iter().cloned()).unique().collect();
    let results = add_up(files.into_iter().map(|file| file.results.results).collect());
    let results = Results {
        errors,
        stale,
        left_out,
        warnings,
        promises,
        gate,
        baseline,
        interrupted,
        parts,
        ..Results::new(results)
    };
    Ok(Merged { results, repeated })
}

fn check_versions(files: &[Saved]) -> Result<(), MergeError> {
    let mut first_seen: HashMap<String, (&Saved, BTreeSet<&str>)> = HashMap::new();
    for file in files {
        for (what, versions) in versions_in(&file.results) {
            let (first, expected) = first_seen.entry(what.clone()).or_insert((file, versions.clone()));
            if *expected != versions {
                return Err(MergeError::Versions {
                    first: first.path.clone(),
                    second: file.path.clone(),
                    what,
                });
            }
        }
    }
    Ok(())
}

/// Two files in one run may give their tests the same name, so a name has a set of versions.
fn versions_in(saved: &Results) -> Vec<(String, BTreeSet<&str>)> {
    let named = |kind, name: &str| format!("the {kind} `{}`", one_line(name));
    let tests = saved.results.iter().map(|result| {
        // Herd files are sharded by the file's name, so tests of one name may be in several shards.
        let herd_file =
            result.test_file.path.as_ref().filter(|_| result.backend.is_none() && !result.program);
        let name = herd_file.and_then(|path| path.rsplit('/').next()).unwrap_or(&result.test);
        (named("test", name), result.test_file.version.as_str())
    });
    let backends = saved.results.iter().filter_map(|result| {
        let (name, file) = result.backend.as_ref().zip(result.backend_file.as_ref())?;
        Some((named("backend", name), file.version.as_str()))
    });
    let sharded = saved.parts.iter().filter(|part| part.shard.is_some());
    let suites = sharded
        .map(|part| (format!("the sharded tests ({})", one_line(&part.selection)), part.version.as_str()));
    let versions = tests.chain(backends).chain(suites).into_grouping_map().collect::<BTreeSet<_>>();
    versions.into_iter().sorted().collect()
}

fn without_repeats(mut files: Vec<Saved>) -> Result<(Vec<Saved>, Vec<PathBuf>), MergeError> {
    // A merged file goes before those that it was made from.
    files.sort_by_key(|file| std::cmp::Reverse(file.ids().count()));
    let mut counted = HashSet::new();
    let (mut kept, mut repeated) = (Vec::<Saved>::new(), Vec::new());
    for file in files {
        let (old, new): (Vec<_>, Vec<_>) = file.ids().cloned().partition(|id| counted.contains(id));
        if !old.is_empty() && !new.is_empty() {
            return Err(MergeError::Overlap(file.path));
        }
        let holds_all_parts =
            |other: &Saved| file.results.parts.iter().all(|part| other.results.parts.contains(part));
        if !old.is_empty() && !kept.iter().any(holds_all_parts) {
            return Err(MergeError::Overlap(file.path));
        }
        if !old.is_empty() || kept.iter().any(|other| other.results == file.results) {
            repeated.push(file.path);
        } else {
            counted.extend(new);
            kept.push(file);
        }
    }
    Ok((kept, repeated))
}

fn add_up(mut files: Vec<Vec<TestResult>>) -> Vec<TestResult> {
    if files.len() == 1 {
        let mut results = files.remove(0);
        results.iter_mut().flat_map(|result| &mut result.engines).for_each(split::conclude);
        return results;
    }
    let key = |r: &TestResult| (r.test.clone(), r.test_file.version.clone(), r.backend.clone(), r.arch);
    let sorted = files.into_iter().flatten().sorted_by_cached_key(key);
    let tests = sorted.chunk_by(key);
    let added = tests.into_iter().filter_map(|(_, same)| same.reduce(add_result));
    added.map(|result| TestResult { engines: add_engines(result.engines), ..result }).collect()
}

fn add_result(mut total: TestResult, mut more: TestResult) -> TestResult {
    total.engines.append(&mut more.engines);
    if total.program {
        total.unite_observed();
    }
    if total.source.is_none() {
        (total.source, total.source_file) = (more.source, more.source_file);
    }
    if total.observed.is_empty() {
        total.observed = more.observed;
    }
    TestResult {
        notes: total.notes.into_iter().chain(more.notes).unique().collect(),
        own_c: total.own_c.into_iter().chain(more.own_c).unique().collect(),
        ..total
    }
}

#[cfg(test)]
mod tests {
    use super::super::examples::{engine, hardware, result};
    use super::super::{Part, Verdict};
    use super::*;
    use crate::program::findings::EngineResult;

    fn saved(id: &str, engines: impl IntoIterator<Item = EngineResult>) -> Saved {
        let parts = vec![Part { id: Some(id.into()), ..Part::default() }];
        reread(&Results { parts, ..Results::new(vec![result(engines)]) })
    }

    fn reread(results: &Results) -> Saved {
        Saved::parse(Path::new("saved.json"), &serde_json::to_string(results).unwrap()).unwrap()
    }

    fn counts(merged: &Merged) -> (u64, u64) {
        let run = merged.results.results[0].ran(Engine::Hardware).exactly_one().ok().unwrap();
        run.hardware.as_ref().map(|counts| (counts.broken_runs, counts.runs)).unwrap()
    }

    #[test]
    fn results_are_read_back_as_they_were_saved() {
        let results = Results::new(vec![result([engine(Engine::Isa, Status::Broken), hardware(2, 20)])]);
        let [before, after] = [&results, &reread(&results).results].map(|r| r.results[0].engines[1].clone());
        assert_eq!((before.outcomes, before.hardware), (after.outcomes, after.hardware));
    }

    #[test]
    fn hardware_counts_add_up_and_decide_the_verdict() {
        let isa = || engine(Engine::Isa, Status::Ok);
        let merged =
            merge(vec![saved("a", [isa(), hardware(0, 20)]), saved("b", [isa(), hardware(2, 20)])]).unwrap();
        assert_eq!(counts(&merged), (2, 40));
        let result = &merged.results.results[0];
        assert_eq!((result.verdict, result.engines.len()), (Verdict::Broken, 2));
        let outcomes = result.engines[1].outcomes.iter().map(|outcome| (outcome.values, outcome.count));
        assert_eq!(outcomes.collect_vec(), [(vec![0, 0], 1), (vec![0, 1], 2)]);
    }

    #[test]
    fn no_run_is_counted_twice_even_inside_a_merged_file() {
        let run = |id| saved(id, [hardware(1, 20)]);
        let both = |a, b| reread(&merge(vec![run(a), run(b)]).unwrap().results);
        let merged = merge(vec![run("a"), run("a"), both("a", "b"), run("c")]).unwrap();
        assert_eq!((counts(&merged), merged.repeated.len()), ((3, 60), 2));
        assert!(matches!(merge(vec![both("a", "b"), both("b", "c")]), Err(MergeError::Overlap(_))));
    }

    #[test]
    fn a_finished_search_replaces_one_that_was_cut_short() {
        for (a, b) in [(Status::Inconclusive, Status::Ok), (Status::Ok, Status::Inconclusive)] {
            let merged =
                merge(vec![saved("a", [engine(Engine::Isa, a)]), saved("b", [engine(Engine::Isa, b)])]);
            assert_eq!(merged.unwrap().results.results[0].verdict, Verdict::Ok);
        }
    }
}
