//! Builds and searches one program, with barriers around some of its calls.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use itertools::Itertools;

use super::calls::Calls;
use super::findings::Failure;
use super::repair::{PRELUDE, Repair};
use crate::base::error::Error;
use crate::base::progress::Progress;
use crate::base::shell;
use crate::judge::results::Results;
use crate::judge::run::{self, Settings};
use crate::program::findings::{EngineResult, Status};
use crate::read::backend::Backend;
use crate::read::input::{ErrorKind, InputError, Source};
use crate::read::program::{Body, Language, ProgramTest, Sources, Unit};
use crate::tools::search::fix::{Mirrors, Version, View};
use crate::translate::toolchain::Cache;

/// With a call's number, the name under which an execution tells that it has made that call.
const MARK: &str = "litmus-audit-";
/// The search knows it by name. The program has its own if it includes `<litmus.h>`.
const OBSERVER: &str = "__attribute__((weak, used)) void __litmus_observe(\
     __attribute__((unused)) const char *name, __attribute__((unused)) __UINT64_TYPE__ value) {}\n";

#[derive(Clone, Debug)]
pub(super) enum Answer {
    /// A complete search of every target found no failure.
    Passes,
    Fails(Box<Failure>),
    Unknown(String),
}

/// The calls that some execution makes.
#[derive(Default)]
pub(super) struct Reach {
    pub calls: BTreeSet<usize>,
    /// Why there may be more.
    pub doubt: Option<String>,
    /// The build that marks them is the same program, so its failure counts.
    pub failure: Option<Box<Failure>>,
}

pub(super) struct Trials<'a> {
    test: &'a ProgramTest,
    sources: &'a Sources,
    backend: &'a Backend,
    settings: &'a Settings,
    pub calls: Calls,
    /// The engines, architectures and compilers that judge it.
    pub targets: Vec<String>,
    /// The program calls the operations of the backend.
    pub uses_backend: bool,
    /// What the last version that passed rests on.
    pub notes: Vec<String>,
    mirrors: Mirrors,
    answers: HashMap<Vec<Repair>, Answer>,
}

fn check(test: &ProgramTest, backend: &Backend, settings: &Settings) -> Result<Results, Error> {
    run::check(&[test.clone().into()], std::slice::from_ref(backend), settings, &Progress::default())
}

fn searches(results: &Results) -> impl Iterator<Item = &EngineResult> {
    results.results.iter().flat_map(|result| &result.engines).filter(|it| it.status != Status::Skipped)
}

fn notes(results: &Results) -> Vec<String> {
    results.results.iter().flat_map(|it| &it.notes).map(|note| note.message.clone()).unique().collect()
}

fn answer(results: &Results) -> Answer {
    if let Some(failure) = results.results.iter().find_map(Failure::first_of) {
        return Answer::Fails(Box::new(failure));
    }
    let unbuilt = results.errors.first().map(|it| format!("it does not build with barriers: {}", it.message));
    let open = results.results.iter().find_map(|result| {
        let is_unjudged = result.engines.iter().all(|it| it.status == Status::Skipped);
        let mut open = result.engines.iter().filter(|it| is_unjudged || it.status != Status::Skipped);
        let engine = open.find(|it| it.status != Status::Ok || !it.is_finished())?;
        Some(format!("{}: {}", engine.engine, engine.reason.as_deref().unwrap_or("it did not finish")))
    });
    let idle = searches(results).next().is_none().then(|| "no search ran".to_owned());
    unbuilt.or(open).or(idle).map_or(Answer::Passes, Answer::Unknown)
}

impl<'a> Trials<'a> {
    /// Judges the program as it is, and finds the calls of these names in what its builds read.
    pub(super) fn new(
        test: &'a ProgramTest,
        names: &[String],
        backend: &'a Backend,
        settings: &'a Settings,
    ) -> Result<Trials<'a>, Error> {
        let Some(sources) = test.sources() else {
            let error = InputError::new(ErrorKind::Invalid, "an executable has no source to audit");
            return Err(error.in_file(test.source.path()).help("name its sources instead").into());
        };
        let results = check(test, backend, settings)?;
        if let Some(problem) = results.errors.first() {
            return Err(Error::new(problem.blame, problem.message.clone()));
        }
        let inputs: Vec<PathBuf> =
            results.results.iter().flat_map(|it| &it.inputs).unique().cloned().collect();
        let calls = Calls::read(&inputs, names)?;
        let targets = results.results.iter().flat_map(|result| {
            let ran = result.engines.iter().filter(|engine| engine.status != Status::Skipped);
            ran.map(|engine| Failure::target(result, engine))
        });
        Ok(Trials {
            test,
            sources,
            backend,
            settings,
            targets: targets.unique().collect(),
            uses_backend: results.results.iter().any(|result| result.backend.is_some()),
            notes: notes(&results),
            mirrors: Mirrors::new(&inputs)?,
            answers: HashMap::from([(vec![Repair::NONE; calls.all.len()], answer(&results))]),
            calls,
        })
    }

    /// `repairs` has one for each call.
    pub(super) fn with(&mut self, repairs: &[Repair]) -> Result<Answer, Error> {
        if !self.answers.contains_key(repairs) {
            let opening =
                |call: usize| Some(repairs[call]).filter(|&it| it != Repair::NONE).map(Repair::opening);
            let results = self.check(&self.calls.wrapped(opening), self.settings)?;
            let answer = answer(&results);
            if matches!(answer, Answer::Passes) {
                self.notes = notes(&results);
            }
            self.answers.insert(repairs.to_vec(), answer);
        }
        Ok(self.answers[repairs].clone())
    }

    /// It takes a build of its own, since to mark a call changes what a compiler may do around it.
    pub(super) fn reach(&self, repairs: &[Repair]) -> Result<Reach, Error> {
        let opening =
            |call: usize| Some(format!("{}__litmus_observe(\"{MARK}{call}\", 1); ", repairs[call].opening()));
        let results = self.check(&self.calls.wrapped(opening), self.settings)?;
        let mut calls = BTreeSet::new();
        for outcomes in searches(&results).map(|search| &search.outcomes) {
            let call = |name: &String| name.strip_prefix(MARK)?.parse::<usize>().ok();
            let numbers = outcomes.names().iter().map(call).collect_vec();
            for outcome in outcomes.iter() {
                calls.extend(
                    numbers.iter().zip(outcome.values).filter_map(|(it, seen)| it.filter(|_| seen != 0)),
                );
            }
        }
        let is_cut = searches(&results).any(|it| it.outcomes_cut);
        let (doubt, failure) = match answer(&results) {
            Answer::Passes => (is_cut.then(|| "it has too many outcomes".to_owned()), None),
            Answer::Fails(failure) => (None, Some(failure)),
            Answer::Unknown(why) => (Some(why), None),
        };
        Ok(Reach { calls, doubt, failure })
    }

    fn check(&self, version: &Version, settings: &Settings) -> Result<Results, Error> {
        self.mirrors.view(version, |view| {
            let mirrored = |flags: &String| shell::join(view.flags(&shlex::split(flags).unwrap_or_default()));
            let settings =
                Settings { cflags: settings.cflags.iter().map(mirrored).collect(), ..settings.clone() };
            let test = ProgramTest { body: Body::Sources(self.sources_in(view)?), ..self.test.clone() };
            let results = check(&test, &view.backend(self.backend), &settings)?;
            view.confirm(&results.results.iter().flat_map(|it| &it.inputs).cloned().collect_vec())?;
            Ok(results)
        })
    }

    fn sources_in(&self, view: &View) -> Result<Sources, Error> {
        let prelude = Cache::open()?.folder(&[("litmus-audit.h", PRELUDE)])?.join("litmus-audit.h");
        let mut sources = view.sources(self.sources);
        sources.cflags.splice(..0, ["-include".to_owned(), prelude.display().to_string()]);
        sources.cflags.extend(view.own_flags());
        let language = sources.units[0].language;
        let name = if language == Language::C { "litmus-audit.c" } else { "litmus-audit.cc" };
        sources.units.push(Unit { source: Source::new(name, OBSERVER), language, on_disk: false });
        Ok(sources)
    }
}
