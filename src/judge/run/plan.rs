//! Decides once, before any test runs, which engines run and with which compilers and machines.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::{Checked, Offer, Settings, Subject, definition, program, stop};
use crate::base::arch::Arch;
use crate::base::error::{Blame, Blamed, Error};
use crate::engines::hardware::Machine;
use crate::judge::results::{Definition, Problem, TestResult};
use crate::program::Program;
use crate::program::findings::{Engine, EngineResult};
use crate::read::backend::Backend;
use crate::read::lang::Test;
use crate::translate::toolchain::{self, Toolchain};

pub(super) struct Plan<'a> {
    pub settings: &'a Settings,
    pub backends: Vec<(&'a Backend, Arc<Definition>)>,
    /// For each architecture where an engine needs them.
    toolchains: BTreeMap<Arch, Result<Vec<Toolchain>, Unavailable>>,
    machines: BTreeMap<Arch, Vec<Machine>>,
    /// For each backend, on each architecture.
    pub offers: Vec<(&'a Backend, Arch, Offer)>,
    /// What was asked for by name, and cannot run.
    pub problems: Vec<Problem>,
}

/// Why an engine lacks what it needs.
#[derive(Clone, Debug)]
pub(super) enum Unavailable {
    Absent(String),
    /// The run was stopped while it was being looked for.
    CutShort(String),
}

impl Unavailable {
    pub(super) fn result(self, engine: Engine) -> EngineResult {
        match self {
            Unavailable::Absent(reason) => EngineResult::skipped(engine, reason),
            Unavailable::CutShort(reason) => EngineResult::inconclusive(engine, reason),
        }
    }
}

#[derive(Debug, thiserror::Error)]
enum PlanError {
    #[error(
        "the {engine} engine cannot judge `{backend}`, which wraps a header: use --engine compiled or hardware"
    )]
    OnlyHeaders { engine: Engine, backend: String },
    #[error("the hardware engine cannot run: {}", no_machine(*.0))]
    NoMachine(Arch),
}

impl Blamed for PlanError {
    fn blame(&self) -> Blame {
        match self {
            PlanError::OnlyHeaders { .. } => Blame::Input,
            PlanError::NoMachine(_) => Blame::Tool,
        }
    }
}

fn no_machine(arch: Arch) -> String {
    format!("no {} machine; name one with --host or in litmus.yaml, or try --emulate", arch.isa())
}

impl<'a> Plan<'a> {
    pub(super) fn new(
        subjects: &[Subject],
        backends: &'a [Backend],
        settings: &'a Settings,
    ) -> Result<Plan<'a>, Error> {
        let backends = if subjects.iter().any(Subject::may_use_backend) { backends } else { &[] };
        let described =
            |backend: &'a Backend| (backend, Arc::new(definition(&backend.sources, backend.built_in)));
        let mut plan = Plan {
            settings,
            backends: backends.iter().map(described).collect(),
            toolchains: BTreeMap::new(),
            machines: BTreeMap::new(),
            offers: Vec::new(),
            problems: Vec::new(),
        };
        let backends = if subjects.iter().any(|subject| subject.test().is_some()) { backends } else { &[] };
        let runs_c = settings.compile_own_c
            || [Engine::Compiled, Engine::Simulate, Engine::Hardware]
                .into_iter()
                .any(|engine| settings.names(engine));
        if let Some((&engine, first)) = settings.engines.first().filter(|_| !runs_c).zip(backends.first())
            && backends.iter().all(|backend| backend.wraps_header)
        {
            return Err(PlanError::OnlyHeaders { engine, backend: first.name.clone() }.into());
        }
        let programs = || subjects.iter().filter_map(Subject::program);
        let of_programs = programs().flat_map(|test| program::arches_of(test, settings).unwrap_or_default());
        let of_tests = settings.arches.iter().copied().filter(|_| !backends.is_empty());
        let arches = of_tests.chain(of_programs).unique().collect_vec();
        if settings.lists(Engine::Hardware) && !arches.is_empty() {
            plan.machines = settings.machines.choose(&arches, &settings.configured_machines);
        }
        let has_sources = programs().any(|test| test.sources().is_some());
        for arch in arches {
            let has_machine = plan.machines.contains_key(&arch);
            let built =
                backends.iter().filter(|backend| has_machine || settings.builds(backend, arch)).collect_vec();
            if let Some(path) = built.iter().find_map(|backend| backend.c(arch).absent_dir.clone()) {
                return Err(toolchain::Error::NoDirectory { path }.into());
            }
            let builds_program = has_sources && settings.arches.contains(&arch);
            if !built.is_empty() || has_machine || builds_program {
                plan.find_toolchains(arch, builds_program)?;
            }
            if settings.asks_for_hardware() && !has_machine {
                plan.problems.push(Error::from(PlanError::NoMachine(arch)).into());
            }
        }
        let offer = |(backend, &arch): (&'a Backend, &Arch)| {
            let is_built = settings.asks_for_hardware() || settings.builds(backend, arch);
            let toolchains = plan.toolchains(arch).ok().filter(|_| is_built).unwrap_or_default();
            (backend, arch, Offer::new(backend, arch, toolchains))
        };
        plan.offers = backends.iter().cartesian_product(&settings.arches).map(offer).collect();
        Ok(plan)
    }

    /// Each backend and architecture that the test applies to, in the order of its results.
    pub(super) fn targets(&self, test: &Test) -> impl Iterator<Item = (&'a Backend, Arch)> {
        let applying = self.offers.iter().filter(|(_, _, offer)| offer.applies(test));
        applying.map(|&(backend, arch, _)| (backend, arch))
    }

    fn find_toolchains(&mut self, arch: Arch, builds_program: bool) -> Result<(), Error> {
        let settings = self.settings;
        let mut found = Toolchain::matrix(&[arch], &settings.cc, &settings.cflags);
        found.iter_mut().flatten().for_each(|toolchain| toolchain.deadline = settings.options.deadline);
        let stopped = stop::requested(&settings.options)
            .map(|limit| Unavailable::CutShort(stop::reason(limit, &Program::default(), &settings.options)));
        let unavailable =
            |error: toolchain::Error| stopped.clone().unwrap_or(Unavailable::Absent(error.to_string()));
        self.toolchains.insert(arch, found.clone().map_err(unavailable));
        let elsewhere =
            self.machines.get(&arch).is_some_and(|machines| !machines.iter().all(Machine::is_here));
        let required = builds_program
            || settings.names(Engine::Simulate)
            || settings.asks_for_compiled()
            || settings.asks_for_hardware()
            || elsewhere;
        match found {
            Err(error) if error.blame() == Blame::Input => return Err(error.into()),
            Err(error) if required && stopped.is_none() => self.problems.push(Error::from(error).into()),
            _ => {}
        }
        Ok(())
    }

    /// Each YAML test's results, with what they are about. `checked` is in the order of `subjects`.
    pub(super) fn cases<'c>(
        &self,
        subjects: &'a [Subject],
        checked: &'c mut [Checked],
    ) -> impl Iterator<Item = (&'a Test, &'a Backend, Arch, &'c mut TestResult)> {
        let tests =
            subjects.iter().zip(checked).filter_map(|(subject, checked)| Some((subject.test()?, checked)));
        tests.flat_map(|(test, checked)| {
            let results = self.targets(test).zip(&mut checked.results);
            results.map(move |((backend, arch), result)| (test, backend, arch, result))
        })
    }

    /// Or why there are none.
    pub(super) fn toolchains(&self, arch: Arch) -> Result<&[Toolchain], Unavailable> {
        self.toolchains.get(&arch).map_or(Ok(&[]), |found| found.as_deref().map_err(Unavailable::clone))
    }

    /// Or why there are none.
    pub(super) fn machines(&self, arch: Arch) -> Result<&[Machine], Unavailable> {
        self.machines.get(&arch).map(Vec::as_slice).ok_or_else(|| Unavailable::Absent(no_machine(arch)))
    }
}
