//! Decides once, before any test runs, which engines run and with which compilers and machines.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::{Checked, Settings, Subject, definition};
use crate::arch::Arch;
use crate::backend::Backend;
use crate::error::{Blame, Blamed, Error};
use crate::hardware::Machine;
use crate::lang::Test;
use crate::results::{Definition, Engine, Problem, TestResult};
use crate::toolchain::{self, Toolchain};

pub(super) struct Plan<'a> {
    pub settings: &'a Settings,
    pub backends: Vec<(&'a Backend, Arc<Definition>)>,
    /// For each architecture where an engine needs them.
    toolchains: BTreeMap<Arch, Result<Vec<Toolchain>, String>>,
    machines: BTreeMap<Arch, Vec<Machine>>,
    /// What was asked for by name, and cannot run.
    pub problems: Vec<Problem>,
}

#[derive(Debug, thiserror::Error)]
enum PlanError {
    #[error(
        "the {engine} engine cannot judge `{backend}`, which wraps a header: use --engine compiled or hardware"
    )]
    OnlyHeaders { engine: Engine, backend: String },
    #[error("the compiler flags `{0}` have a quote that is never closed")]
    OpenQuote(String),
    #[error("the hardware engine cannot run: {}", no_machine(*.0))]
    NoMachine(Arch),
}

impl Blamed for PlanError {
    fn blame(&self) -> Blame {
        match self {
            PlanError::OnlyHeaders { .. } | PlanError::OpenQuote(_) => Blame::Input,
            PlanError::NoMachine(_) => Blame::Tool,
        }
    }
}

fn no_machine(arch: Arch) -> String {
    format!("no {} machine; name one with --host or in litmus.yaml, or try --emulate", arch.isa())
}

impl Settings {
    fn names(&self, engine: Engine) -> bool {
        self.engines.contains(&engine)
    }

    /// Whether the engine has a place in the results, if only to say why it did not run.
    pub(super) fn lists(&self, engine: Engine) -> bool {
        self.engines.is_empty() || self.names(engine)
    }

    fn asks_for_hardware(&self) -> bool {
        self.names(Engine::Hardware) || (self.engines.is_empty() && self.machines.any())
    }

    fn asks_for_compiled(&self) -> bool {
        self.names(Engine::Compiled)
            || (self.engines.is_empty() && !(self.cc.is_empty() && self.cflags.is_empty()))
    }

    pub(super) fn compiles(&self, backend: &Backend) -> bool {
        self.asks_for_compiled() || (self.engines.is_empty() && backend.wraps_header)
    }
}

impl<'a> Plan<'a> {
    pub(super) fn new(backends: &'a [Backend], settings: &'a Settings) -> Result<Plan<'a>, Error> {
        let described =
            |backend: &'a Backend| (backend, Arc::new(definition(&backend.sources, backend.built_in)));
        let mut plan = Plan {
            settings,
            backends: backends.iter().map(described).collect(),
            toolchains: BTreeMap::new(),
            machines: BTreeMap::new(),
            problems: Vec::new(),
        };
        let Some(first) = backends.first() else { return Ok(plan) };
        let needs_operations = |engine: &&Engine| !matches!(engine, Engine::Compiled | Engine::Hardware);
        if let Some(&engine) = settings.engines.iter().find(needs_operations)
            && backends.iter().all(|backend| backend.wraps_header)
        {
            return Err(PlanError::OnlyHeaders { engine, backend: first.name.clone() }.into());
        }
        if settings.lists(Engine::Hardware) {
            plan.machines = settings.machines.choose(&settings.arches, &settings.configured_machines);
        }
        let split = |flags: &String| shlex::split(flags).ok_or_else(|| PlanError::OpenQuote(flags.clone()));
        let flag_sets: Vec<Vec<String>> = settings.cflags.iter().map(split).try_collect()?;
        let compiles = backends.iter().any(|backend| settings.compiles(backend));
        for &arch in &settings.arches {
            if compiles || plan.machines.contains_key(&arch) {
                plan.find_toolchains(arch, &flag_sets);
            }
            if settings.asks_for_hardware() && !plan.machines.contains_key(&arch) {
                plan.problems.push(Error::from(PlanError::NoMachine(arch)).into());
            }
        }
        Ok(plan)
    }

    fn find_toolchains(&mut self, arch: Arch, flag_sets: &[Vec<String>]) {
        let settings = self.settings;
        let compilers = settings.cc.iter().map(|cc| Some(cc.as_str())).pad_using(1, |_| None);
        let flag_sets = flag_sets.iter().map(Vec::as_slice).pad_using(1, |_| &[]);
        let (found, mut errors): (Vec<_>, Vec<_>) = compilers
            .cartesian_product(flag_sets)
            .map(|(cc, flags)| Toolchain::new(arch, cc, flags).map_err(|error| (cc, error)))
            .partition_result();
        // In a list of cross compilers, each is meant for its own architecture.
        let fits_elsewhere = |cc| settings.arches.iter().any(|&other| Toolchain::new(other, cc, &[]).is_ok());
        errors.retain(|(cc, error)| {
            found.is_empty() || !matches!(error, toolchain::Error::WrongTarget { .. }) || !fits_elsewhere(*cc)
        });
        let toolchains = match errors.first() {
            Some((_, error)) if found.is_empty() => Err(error.to_string()),
            _ => Ok(found
                .into_iter()
                .unique_by(|toolchain| (Arc::as_ptr(&toolchain.compiler), toolchain.cflags.clone()))
                .collect()),
        };
        self.toolchains.insert(arch, toolchains);
        let elsewhere =
            self.machines.get(&arch).is_some_and(|machines| !machines.iter().all(Machine::is_here));
        let required = settings.asks_for_compiled() || settings.asks_for_hardware() || elsewhere;
        let errors =
            errors.into_iter().map(|(_, error)| error).filter(|error| required && !error.is_interrupted());
        self.problems.extend(errors.map(|error| Problem::from(Error::tool(error))));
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
            let targets = self.backends.iter().cartesian_product(&self.settings.arches);
            let results = targets.zip(&mut checked.results);
            results.map(move |((&(backend, _), &arch), result)| (test, backend, arch, result))
        })
    }

    /// Or why there are none.
    pub(super) fn toolchains(&self, arch: Arch) -> Result<&[Toolchain], String> {
        self.toolchains.get(&arch).map_or(Ok(&[]), |found| found.as_deref().map_err(String::clone))
    }

    /// Or why there are none.
    pub(super) fn machines(&self, arch: Arch) -> Result<&[Machine], String> {
        self.machines.get(&arch).map(Vec::as_slice).ok_or_else(|| no_machine(arch))
    }
}
