//! A whole program through `c11`, `compiled` and `simulate`, and made ready for `hardware`.
//!
//! Everything is built first, and then searched. Targets that come to the same command or to the same
//! executable share that work.

mod build;
mod machines;
mod search;
mod stages;

use std::path::Path;
use std::sync::Arc;

use itertools::{Itertools, iproduct};

pub(crate) use build::{arches_of, launches};
pub(super) use machines::{Waiting, run as run_on_machines};

use super::plan::Unavailable;
use super::{Checked, Plan, Settings, definition};
use crate::base::arch::Arch;
use crate::engines::hardware::{Launch, Machine};
use crate::judge::results::{Definition, Problem, TestResult};
use crate::program::findings::{Engine, EngineResult};
use crate::read::backend::Backend;
use crate::read::input::{Source, limits};
use crate::read::program::{Body, ProgramTest};
use crate::translate::toolchain::{self, Built, Link, Purpose, Toolchain};

const ENGINES: [Engine; 4] = [Engine::C11, Engine::Compiled, Engine::Simulate, Engine::Hardware];
const GREEDY: &str =
    "the program may take threads or memory without end: add --engine hardware to run it anyway";
const NO_SOURCE: &str = "an executable has no source to judge by C11: name its sources instead";

/// One engine's look at one executable.
struct Task<'a> {
    /// The result that it is for.
    result: usize,
    engine: Engine,
    arch: Arch,
    backend: Option<&'a Backend>,
    /// An executable of the user's needs none, but for the launcher.
    toolchain: Option<Toolchain>,
    machine: Option<&'a Machine>,
}

impl Task<'_> {
    fn purpose(&self) -> Purpose {
        match self.engine {
            Engine::C11 => Purpose::Language,
            _ => Purpose::Machine(self.machine.map_or(Link::Dynamic, Machine::link)),
        }
    }
}

/// Gives a result for each architecture, and for each backend if the program uses one.
pub(super) fn check(test: &ProgramTest, plan: &Plan) -> Checked {
    let arches = match arches_of(test, plan.settings) {
        Ok(arches) => arches,
        Err(problem) => return Checked { problems: vec![problem], ..Checked::default() },
    };
    let attempt = |backends: &[Option<&Backend>]| {
        let (results, tasks) = tasks(test, backends, &arches, plan);
        let built = build::all(test, &tasks);
        let needs_backend = built.iter().any(|built| matches!(built, Err(toolchain::Error::NeedsBackend)));
        (!needs_backend).then(|| finish(test, results, &tasks, &built, plan.settings))
    };
    let backends = plan.backends.iter().map(|&(backend, _)| Some(backend)).collect_vec();
    attempt(&[None]).or_else(|| attempt(&backends)).unwrap_or_default()
}

/// The result of a program on an architecture, before any engine has run.
pub(crate) fn blank(test: &ProgramTest, backend: Option<&Backend>, arch: Arch) -> TestResult {
    let on_disk = test.sources().is_none_or(|sources| sources.units.iter().all(|unit| unit.on_disk));
    let file = definition(&test.files(), !on_disk);
    let file = Definition { about: test.about.clone(), tags: test.tags.clone(), ..file };
    TestResult {
        program: true,
        backend: backend.map(|backend| backend.name.clone()),
        backend_file: backend.map(|backend| Arc::new(definition(&backend.sources, backend.built_in))),
        arch: Some(arch),
        ..TestResult::new(test.name.clone(), Arc::new(file))
    }
}

/// Once every engine has run: gives their outcomes the same names, and keeps the text of what failed.
pub(super) fn settle(test: &ProgramTest, result: &mut TestResult) {
    result.unite_observed();
    for file in result.engines.iter_mut().flat_map(|it| &mut it.failures).filter_map(|it| it.file.as_mut()) {
        *file = from_here(Path::new(file));
    }
    let mut failures = result
        .engines
        .iter()
        .sorted_by_key(|engine| engine.engine == Engine::C11)
        .flat_map(|it| &it.failures);
    let Some(sources) = test.sources().filter(|_| failures.clone().next().is_some()) else { return };
    let named = failures.find_map(|failure| failure.file.clone());
    let (file, source) = match named.as_ref().and_then(|file| Source::read(Path::new(file)).ok()) {
        Some(source) => (named, source),
        None => (None, sources.units[0].source.clone()),
    };
    if source.text().len() <= limits::FILE_BYTES {
        result.source_file = file.or_else(|| Some(source.path().to_string_lossy().into_owned()));
        result.source = Some(source.text().into());
    }
}

/// Its name, and then its arguments.
fn words(test: &ProgramTest) -> Vec<String> {
    [&test.name].into_iter().chain(&test.args).map(|word| word.replace('\0', "")).collect()
}

/// The results hold what cannot run, and the tasks are the rest.
fn tasks<'a>(
    test: &ProgramTest,
    backends: &[Option<&'a Backend>],
    arches: &[Arch],
    plan: &'a Plan,
) -> (Vec<TestResult>, Vec<Task<'a>>) {
    let settings = plan.settings;
    let (mut results, mut tasks) = (Vec::new(), Vec::new());
    for (&backend, &arch) in iproduct!(backends, arches) {
        let mut result = blank(test, backend, arch);
        let has_machines = settings.shard.is_none_or(|shard| shard.holds(&test.name));
        let listed = ENGINES.into_iter().filter(|&engine| settings.lists_for_programs(engine));
        for engine in listed.filter(|&engine| engine != Engine::Hardware || has_machines) {
            match setups(test, engine, arch, plan) {
                Ok(setups) => tasks.extend(setups.into_iter().map(|(toolchain, machine)| Task {
                    result: results.len(),
                    engine,
                    arch,
                    backend,
                    toolchain,
                    machine,
                })),
                Err(unavailable) => result.engines.push(unavailable.result(engine)),
            }
        }
        let others =
            settings.engines.iter().filter(|engine| !ENGINES.contains(engine) && !settings.compile_own_c);
        let reason = |engine| format!("{engine} does not take programs: use --engine compiled or c11");
        result.engines.extend(others.map(|&engine| EngineResult::skipped(engine, reason(engine))));
        results.push(result);
    }
    (results, tasks)
}

type Setup<'a> = (Option<Toolchain>, Option<&'a Machine>);

fn setups<'a>(
    test: &ProgramTest,
    engine: Engine,
    arch: Arch,
    plan: &'a Plan,
) -> Result<Vec<Setup<'a>>, Unavailable> {
    let machines = match engine {
        Engine::Hardware => plan.machines(arch)?.iter().map(Some).collect(),
        _ => vec![None],
    };
    let toolchains = match (&test.body, engine) {
        (Body::Sources(sources), _) => plan
            .toolchains(arch)?
            .iter()
            .map(|toolchain| Some(toolchain.at_level_of(&sources.cflags)))
            .collect(),
        (Body::Executable(_), Engine::C11) => return Err(Unavailable::Absent(NO_SOURCE.to_owned())),
        (Body::Executable(_), Engine::Hardware) => vec![plan.toolchains(arch)?.first().cloned()],
        (Body::Executable(_), _) => vec![None],
    };
    Ok(iproduct!(machines, toolchains).map(|(machine, toolchain)| (toolchain, machine)).collect())
}

fn finish(
    test: &ProgramTest,
    results: Vec<TestResult>,
    tasks: &[Task],
    built: &[Result<Built, toolchain::Error>],
    settings: &Settings,
) -> Checked {
    let mut checked = Checked { results, problems: build::problems(tasks, built), ..Checked::default() };
    let is_mistake = |built: &Result<_, _>| matches!(built, Err(toolchain::Error::Program(_)));
    if !built.is_empty() && built.iter().all(is_mistake) {
        return Checked { results: Vec::new(), ..checked };
    }
    let searched = stages::all(test, tasks, built, settings);
    let is_spared =
        !settings.asks_for_hardware() && searched.iter().flatten().flatten().any(|it| it.is_greedy);
    for ((task, built), searched) in tasks.iter().zip(built).zip(searched) {
        let result = &mut checked.results[task.result];
        let compiler = task.toolchain.as_ref().filter(|_| test.sources().is_some()).map(Toolchain::describe);
        let found = match (built, searched, task.machine.zip(task.toolchain.clone())) {
            (Err(error), ..) => build::unbuilt(task.engine, error),
            (Ok(_), _, Some(_)) if is_spared => EngineResult::skipped(task.engine, GREEDY),
            (Ok(built), _, Some((machine, toolchain))) => {
                let launch = Launch { executable: built.executable.clone(), words: words(test), toolchain };
                checked.waiting.push(Waiting {
                    result: task.result,
                    launch,
                    machine: machine.clone(),
                    compiler,
                });
                continue;
            }
            (Ok(_), Some(Ok(searched)), None) => {
                let simulated =
                    searched.simulated.map(|it| EngineResult { compiler: compiler.clone(), ..it });
                result.engines.extend(simulated);
                searched.found
            }
            (Ok(_), Some(Err(problem)), None) => {
                checked.problems.push(problem);
                EngineResult::inconclusive(task.engine, "the executable cannot be read: see the error")
            }
            (Ok(_), None, None) => continue,
        };
        result.engines.push(EngineResult { compiler, ..found });
    }
    if test.sources().is_none() && !checked.problems.is_empty() {
        return Checked { problems: checked.problems, ..Checked::default() };
    }
    for (task, built) in tasks.iter().zip(built) {
        checked.results[task.result].inputs.extend(built.iter().flat_map(|built| &built.inputs).cloned());
    }
    checked
}

fn in_file(problem: impl Into<Problem>, test: &ProgramTest) -> Problem {
    Problem { file: Some(test.source.path().to_string_lossy().into_owned()), ..problem.into() }
}

/// As annotations need it: debugging information has whole paths.
fn from_here(file: &Path) -> String {
    let (here, file) =
        (std::env::current_dir().unwrap_or_default(), file.canonicalize().unwrap_or(file.to_owned()));
    file.strip_prefix(here).unwrap_or(&file).to_string_lossy().into_owned()
}
