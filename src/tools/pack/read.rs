//! Makes results from the record that a bundle's script left.

use itertools::Itertools;

use super::{Case, Launched, MAGIC, Manifest, VERSION};
use crate::base::arch::Arch;
use crate::base::error::{Blame, Blamed, Error};
use crate::engines::hardware::{HarnessError, Launches, Transcript, result};
use crate::judge::results::{Part, Problem, Results, TestResult, fingerprint};
use crate::program::findings::{Compiler, Engine, EngineResult, Status};

#[derive(Debug, thiserror::Error)]
enum BadRecord {
    #[error("this record of a bundle has version {0}, and this litmus reads version {VERSION}")]
    Version(String),
    #[error("this record of a bundle is damaged in its first line ({0}): copy it from the machine again")]
    Manifest(serde_json::Error),
}

impl Blamed for BadRecord {
    fn blame(&self) -> Blame {
        Blame::Input
    }
}

/// None if `text` is no record. One that stops early keeps its finished runs, and has an error.
pub(crate) fn read(text: &str) -> Option<Result<Results, Error>> {
    let text = text.strip_prefix(MAGIC)?;
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let (version, json) = first.split_once(' ').unwrap_or((first, ""));
    let manifest = match version.parse() {
        Ok(VERSION) => serde_json::from_str(json).map_err(BadRecord::Manifest),
        _ => Err(BadRecord::Version(version.escape_debug().take(20).collect())),
    };
    Some(manifest.map(|manifest| results(manifest, rest)).map_err(Error::from))
}

fn results(manifest: Manifest, record: &str) -> Results {
    let lines = record.lines().collect_vec();
    let host = field(&lines, "litmus-host ").unwrap_or("a bundle");
    let mut sections = lines.split(|line| line.starts_with("litmus-program ")).skip(1);
    let (mut results, mut errors) = (manifest.skipped, Vec::new());
    for cases in manifest.programs {
        let section = sections.next().unwrap_or_default();
        let mut transcript = Transcript::new(host, cases.iter().map(|case| case.legend.observed.len()));
        section.iter().for_each(|line| transcript.read(line));
        errors.extend(transcript.lost(cases.iter().map(|case| case.result.test.as_str())));
        errors.extend(transcript.check().err());
        let compiler = own_compiler(section).or_else(|| manifest.compiler.clone());
        let finish = |(number, case)| finish(case, &transcript, number, compiler.clone());
        results.extend(cases.into_iter().enumerate().map(finish));
    }
    for Launched { mut result, compiler, known } in manifest.launched {
        let mut launches = Launches::new(host, result.arch.map(Arch::isa));
        sections.next().unwrap_or_default().iter().for_each(|line| launches.read(line));
        errors.extend(launches.refusal().or(launches.check().err()));
        let found = launches.result("the record ends");
        let found = found.unwrap_or_else(|| EngineResult::inconclusive(Engine::Hardware, "it did not run"));
        let known = known.filter(|_| found.status == Status::Broken);
        result.engines = vec![EngineResult { compiler, known, ..found }];
        result.unite_observed();
        results.push(result);
    }
    if sections.next().is_some() {
        errors.push(HarnessError::Joined);
    }
    results.sort_by_cached_key(|result| (result.test.clone(), result.test_file.version.clone()));
    // The same record has the same name, so that a merge counts it once.
    let part = Part { id: Some(fingerprint(lines.iter().take(12).copied())), ..Part::default() };
    let errors = errors.into_iter().map(|error| Problem::from(Error::from(error))).unique().collect();
    Results { errors, parts: vec![part], ..Results::new(results) }
}

fn finish(case: Case, transcript: &Transcript, number: usize, compiler: Option<Compiler>) -> TestResult {
    let mut found = result(transcript, number, &case.legend, "the record ends");
    found.compiler = compiler;
    found.known = case.known.filter(|_| found.status == Status::Broken);
    TestResult { engines: vec![found], observed: case.legend.observed, ..case.result }
}

/// The compiler of the machine, if that built the program.
fn own_compiler(section: &[&str]) -> Option<Compiler> {
    let (version, flags) = field(section, "litmus-compiler ").zip(field(section, "litmus-flags "))?;
    Some(Compiler {
        label: format!("{version} {flags}"),
        cc: version.split(' ').next().unwrap_or_default().to_owned(),
        version: version.to_owned(),
        flags: flags.split_whitespace().map(str::to_owned).collect(),
    })
}

fn field<'a>(lines: &[&'a str], key: &str) -> Option<&'a str> {
    lines.iter().find_map(|line| line.strip_prefix(key))
}
