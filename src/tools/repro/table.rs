//! Works out a scenario's table. Every verdict comes from the engines, as it does in `litmus run`.

use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::client::Library;
use super::join::Workers;
use super::machines::{self, Counts};
use super::scenario::{Row, Scenario, Section};
use super::simulated::{self, Simulated};
use crate::base::arch::Arch;
use crate::base::error::{Blame, Error};
use crate::base::exit::Exit;
use crate::base::interrupt;
use crate::base::progress::Progress;
use crate::base::shell;
use crate::base::text::shell_word;
use crate::judge::explain::Detail;
use crate::judge::results::{Problem, Results, TestResult, Verdict};
use crate::judge::run::{self, Settings, Subject};
use crate::program::findings::{Engine, Status};
use crate::read::backend::Backend;
use crate::read::lang::Test;
use crate::read::program::ProgramTest;
use crate::read::suite;
use crate::translate::toolchain::Toolchain;

/// The version of the JSON form.
const SCHEMA: u32 = 1;

#[derive(Debug, Serialize)]
pub(crate) struct Table {
    schema: u32,
    pub(super) scenario: String,
    pub(super) about: String,
    pub(super) arches: Vec<Arch>,
    pub(super) sections: Vec<Part>,
    /// Why the first broken row is broken.
    pub(super) reason: Option<Reason>,
    pub(super) note: Option<String>,
    /// What did not run, and how to get it.
    pub(super) remarks: Vec<String>,
    pub errors: Vec<Problem>,
}

#[derive(Debug, Serialize)]
pub(super) struct Part {
    pub heading: String,
    /// Where the rows' `reported` figures come from.
    pub reported: Option<String>,
    pub rows: Vec<Line>,
}

#[derive(Debug, Serialize)]
pub(super) struct Line {
    pub label: String,
    pub test: String,
    /// A client has none.
    pub backend: Option<String>,
    /// Other people's figure, which litmus did not measure.
    pub reported: Option<String>,
    /// The models' verdicts. Neither hardware nor simulation changes them.
    pub verdicts: BTreeMap<Arch, Verdict>,
    /// The compilers whose code was judged.
    pub compilers: Vec<String>,
    pub simulated: Vec<Simulated>,
    pub hardware: Vec<Counts>,
}

#[derive(Debug, Serialize)]
pub(super) struct Reason {
    pub label: String,
    pub arch: Arch,
    pub failure: String,
    pub explanation: String,
    /// The command that tells all of it.
    pub command: String,
}

/// A row with what it judges loaded.
pub(super) struct Variant<'a> {
    section: &'a Section,
    pub row: &'a Row,
    pub case: Case<'a>,
}

pub(super) enum Case<'a> {
    Test(Box<Test>, Box<Backend>),
    Client(Box<ProgramTest>, &'a Library),
}

impl Table {
    /// `settings.engines` may narrow what runs. Hardware runs wherever there is a machine.
    pub(crate) fn of(
        scenario: &Scenario,
        settings: &Settings,
        workers: Workers,
        progress: &Progress,
    ) -> Result<Table, Error> {
        let rows =
            scenario.sections.iter().flat_map(|section| section.rows.iter().map(move |row| (section, row)));
        let load = |(section, row)| Variant::load(scenario, section, row);
        let variants: Vec<Variant> = rows.map(load).try_collect()?;
        let judged: Vec<Results> =
            variants.par_iter().map(|variant| variant.judge(settings)).collect::<Result<_, _>>()?;
        let mut table = Table {
            schema: SCHEMA,
            scenario: scenario.name.clone(),
            about: scenario.about.clone(),
            arches: settings.arches.clone(),
            sections: Vec::new(),
            reason: variants
                .iter()
                .zip(&judged)
                .find_map(|(variant, results)| variant.reason(results, settings)),
            note: scenario.note.clone(),
            remarks: Vec::new(),
            errors: Vec::new(),
        };
        let lines =
            variants.iter().zip(judged).map(|(variant, results)| table.line(variant, results, settings));
        let mut lines = lines.collect_vec();
        if settings.engines.is_empty() || settings.engines.contains(&Engine::Simulate) {
            simulated::simulate(&variants, &mut lines, &mut table, settings, workers, progress);
        }
        if settings.engines.is_empty() || settings.engines.contains(&Engine::Hardware) {
            machines::measure(&variants, &mut lines, &mut table, settings, workers, progress);
        }
        let mut lines = lines.into_iter();
        let part = |section: &Section| Part {
            heading: section.heading.clone(),
            reported: section.reported.clone(),
            rows: lines.by_ref().take(section.rows.len()).collect(),
        };
        table.sections = scenario.sections.iter().map(part).collect();
        table.remarks = table.remarks.into_iter().unique().collect();
        table.errors = table.errors.into_iter().unique().collect();
        Ok(table)
    }

    /// A broken row is what a scenario is there to show, so only what could not be worked out fails.
    pub(crate) fn exit(&self) -> Exit {
        let lines = || self.sections.iter().flat_map(|part| &part.rows);
        let unfinished = interrupt::requested()
            || lines().flat_map(|line| line.verdicts.values()).contains(&Verdict::Inconclusive)
            || lines().flat_map(|line| &line.hardware).any(|counts| counts.cut_short)
            || lines().flat_map(|line| &line.simulated).any(|counts| counts.cut_short);
        let errors = self.errors.iter().map(|problem| problem.blame.exit());
        errors.chain(unfinished.then_some(Exit::Inconclusive)).max().unwrap_or_default()
    }

    /// A compiler or a header that only the scenario asks for may be absent: its row is then skipped.
    fn line(&mut self, variant: &Variant, mut results: Results, settings: &Settings) -> Line {
        let Variant { section, row, case } = variant;
        if let Case::Client(_, library) = case
            && results.errors.iter().any(|problem| library.is_missed_by(problem))
        {
            self.remarks.push(format!("skipped: {}", library.remedy()));
            results = variant.not_judged(settings);
        }
        let optional = section.engine.is_some() && settings.cc.is_empty() && settings.engines.is_empty();
        let lacks_tool = optional && results.errors.iter().any(|problem| problem.blame == Blame::Tool);
        let verdict = |result: &TestResult| match result.verdict {
            Verdict::Inconclusive if lacks_tool => Verdict::Skipped,
            verdict => verdict,
        };
        let engines = || results.results.iter().flat_map(|result| &result.engines);
        if lacks_tool {
            self.remarks
                .extend(results.errors.iter().map(|problem| format!("skipped: {}", gist(&problem.message))));
        } else {
            let unfinished =
                engines().filter(|engine| matches!(engine.status, Status::Skipped | Status::Inconclusive));
            self.remarks.extend(
                unfinished
                    .filter_map(|engine| Some(format!("{}: {}", engine.engine, engine.reason.as_ref()?))),
            );
            self.errors.extend(results.errors.iter().cloned());
        }
        Line {
            label: row.label.clone(),
            test: row.test.clone(),
            backend: variant.backend().map(|backend| backend.name.clone()),
            reported: row.reported.clone(),
            verdicts: results
                .results
                .iter()
                .filter_map(|result| Some((result.arch?, verdict(result))))
                .collect(),
            compilers: engines()
                .filter_map(|engine| Some(engine.compiler.as_ref()?.label.clone()))
                .unique()
                .collect(),
            simulated: Vec::new(),
            hardware: Vec::new(),
        }
    }
}

/// A tool's error starts with what went wrong and ends with what to do. Its output lies between.
fn gist(message: &str) -> String {
    let mut lines = message.lines().map(str::trim);
    match (lines.next(), lines.next_back()) {
        (Some(first), Some(last)) => format!("{}. {last}", first.split(':').next().unwrap_or(first)),
        _ => message.to_owned(),
    }
}

impl<'a> Variant<'a> {
    fn load(scenario: &'a Scenario, section: &'a Section, row: &'a Row) -> Result<Variant<'a>, Error> {
        let case = match &scenario.library {
            Some(library) => Case::Client(library.client(&row.test, &row.cflags)?.into(), library),
            None => Case::Test(suite::test(&row.test)?.into(), Backend::find(&row.backend)?.into()),
        };
        Ok(Variant { section, row, case })
    }

    fn backend(&self) -> Option<&Backend> {
        match &self.case {
            Case::Test(_, backend) => Some(backend),
            Case::Client(..) => None,
        }
    }

    /// The row's own compiler comes before the user's.
    pub(super) fn compilers(&self, settings: &Settings) -> Vec<String> {
        self.row.cc.clone().map_or_else(|| settings.cc.clone(), |cc| vec![cc])
    }

    /// The one that builds its join.
    pub(super) fn toolchain(&self, settings: &Settings, arch: Arch) -> Result<Toolchain, Error> {
        let flags = settings.cflags.first().map_or(Some(Vec::new()), |flags| shlex::split(flags));
        let flags = flags.ok_or_else(|| Error::input("--cflags has a quote that is never closed"))?;
        Ok(Toolchain::new(arch, self.compilers(settings).first().map(String::as_str), &flags)?)
    }

    fn judge(&self, settings: &Settings) -> Result<Results, Error> {
        let named = settings
            .engines
            .iter()
            .copied()
            .filter(|engine| ![Engine::Simulate, Engine::Hardware].contains(engine))
            .collect_vec();
        let wraps_header = self.backend().is_none_or(|backend| backend.wraps_header);
        let only = self.section.engine.or(wraps_header.then_some(Engine::Compiled));
        let compile_own_c = only.is_none() && named.is_empty();
        let engines = match only {
            Some(engine) if !named.is_empty() && !named.contains(&engine) => {
                return Ok(self.not_judged(settings));
            }
            Some(engine) => vec![engine],
            None if named.is_empty() => vec![Engine::C11, Engine::Isa],
            None => named,
        };
        let settings = Settings {
            engines,
            compile_own_c,
            cc: self.compilers(settings),
            explain: Some(Detail::Short),
            ..settings.clone()
        };
        let (subject, backends) = match &self.case {
            Case::Test(test, backend) => (Subject::Yaml(test.clone()), std::slice::from_ref(&**backend)),
            Case::Client(client, _) => (Subject::Program(client.clone()), &[][..]),
        };
        run::check(&[subject], backends, &settings, &Progress::default())
    }

    fn not_judged(&self, settings: &Settings) -> Results {
        let blank = TestResult::new(self.row.test.clone(), Default::default());
        Results::new(
            settings.arches.iter().map(|&arch| TestResult { arch: Some(arch), ..blank.clone() }).collect(),
        )
    }

    fn reason(&self, results: &Results, settings: &Settings) -> Option<Reason> {
        let result = results.results.iter().find(|result| result.verdict == Verdict::Broken)?;
        let (engine, arch) = (result.deciding_failures().next()?, result.arch?);
        let failure = engine.failures.first()?;
        let compiled = match &engine.compiler {
            Some(compiler) => format!(" --cc {}", shell_word(&compiler.cc)),
            None => String::new(),
        };
        let subject = match &self.case {
            Case::Test(..) => format!("{} --backend {}", self.row.test, shell_word(&self.row.backend)),
            Case::Client(client, _) => {
                let own = shell::join(client.sources().map_or(&[][..], |sources| &sources.cflags));
                let cflags = [&own].into_iter().chain(settings.cflags.first()).join(" ");
                let path = client.source.path().to_string_lossy();
                format!("{} --cflags {}", shell_word(&path), shell_word(&cflags))
            }
        };
        Some(Reason {
            label: self.row.label.clone(),
            arch,
            failure: failure.message.clone(),
            explanation: failure.explanation.as_ref()?.short.clone(),
            command: format!("litmus explain {subject} --arch {arch}{compiled}"),
        })
    }
}
