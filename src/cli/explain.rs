//! `litmus explain`.

use std::path::PathBuf;

use itertools::Itertools;

use super::options::{Arches, Bounds, Compilers, Engines, Jobs};
use super::{herd, machines, terminal};
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::base::files;
use crate::base::text::one_line;
use crate::judge::config::{self, Config};
use crate::judge::explain::Detail;
use crate::judge::results::{NoteKind, Results, TestResult, Verdict};
use crate::judge::run::{self, Settings, Subject};
use crate::program::findings::{Engine, EngineResult, Finding, Status};
use crate::read::backend::Backend;
use crate::read::input::{HERD_EXTENSION, has_extension};
use crate::report::style::{self, HEADING};
use crate::report::svg;
use crate::tools::repro::SavedFailure;

const EXAMPLES: &str = "\
Examples:
  litmus explain lost-tuple --backend stdatomic-relaxed-read --arch riscv64
  litmus explain my-test.yaml --arch aarch64 --svg failure.svg
  litmus explain stack-push-fixed --arch riscv64 --cc gcc
  litmus explain my-test.yaml --arch riscv64 --save failure.json
  litmus explain MP.litmus

c11 and isa look for the failure, or compiled with --cc; in a program, c11 and compiled.
It exits 1 if the test is broken, known or not. A herd file asks a question, and any answer exits 0.";

/// Show the smallest failing execution of a test, and what would prevent it
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// A built-in test by name, a test file, a program, or a herd file
    #[arg(value_name = "TEST|FILE", value_hint = clap::ValueHint::FilePath)]
    test: String,

    /// The backend, by name or file [default: stdatomic]
    #[arg(long, short, value_name = "BACKEND")]
    backend: Option<String>,

    #[command(flatten)]
    arches: Arches,
    #[command(flatten)]
    engines: Engines,
    #[command(flatten)]
    compilers: Compilers,

    /// Draw the first failure's execution graph in this file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,

    /// Save the first failure as one file that `litmus repro` replays
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,

    #[command(flatten)]
    bounds: Bounds,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    machines: machines::Machines,
    #[command(flatten)]
    budget: machines::Budget,
}

pub(super) fn run(args: Args) -> Result<Exit, Error> {
    let config = Config::find()?;
    let is_herd = has_extension(args.test.as_ref(), &[HERD_EXTENSION]);
    if is_herd && args.save.is_some() {
        return Err(Error::input("a herd file has no failure to save: leave out --save"));
    }
    let subject = if is_herd { Subject::read(args.test.as_ref())? } else { Subject::find(&args.test)? };
    let name = args.backend.as_ref().or(config.backend.first());
    let backend = Backend::find(name.map_or(run::DEFAULT_BACKEND, String::as_str))?;
    let settings = args.settings(&subject, &backend, config)?;
    args.svg.iter().chain(&args.save).try_for_each(|path| files::spare_inputs(path))?;
    args.jobs.install()?;
    if let Subject::Herd(source) = &subject {
        return herd::explain(source, &settings, args.svg.as_deref());
    }

    let (subjects, backends) = (std::slice::from_ref(&subject), std::slice::from_ref(&backend));
    let mut results = run::check(subjects, backends, &settings, &terminal::progress("Checking", 0))?;
    results.gate.strict = true;
    let exit = print(&results)?;

    let worst = results
        .results
        .iter()
        .filter(|result| told(result).next().is_some())
        .min_by_key(|result| result.verdict);
    if let Some(path) = &args.svg {
        match worst
            .into_iter()
            .flat_map(told)
            .find_map(|(_, failure)| failure.explanation.as_ref()?.graph.as_ref())
        {
            Some(graph) => files::write(path, svg::draw(graph))?,
            None => terminal::warning(format!(
                "{} was not written: there is no execution to draw",
                path.display()
            )),
        }
    }
    if let Some(path) = &args.save {
        let used = |result: &TestResult| result.backend.as_ref().map(|_| &backend);
        match worst.and_then(|result| SavedFailure::of(&subject, used(result), result, &settings.options)) {
            Some(saved) => saved.write(path)?,
            None => {
                terminal::warning(format!("{} was not written: there is no failure to save", path.display()))
            }
        }
    }
    Ok(exit)
}

impl Args {
    fn settings(&self, subject: &Subject, backend: &Backend, config: Config) -> Result<Settings, Error> {
        let (Compilers { cc, cflags }, machines) = (self.compilers.clone(), self.machines.choice());
        let mut engines = match &self.engines.engines[..] {
            [] if matches!(subject, Subject::Herd(_)) => vec![Engine::C11, Engine::Isa],
            [] if subject.program().is_some() => vec![Engine::C11, Engine::Compiled],
            [] if backend.wraps_header || !cc.is_empty() || !cflags.is_empty() => vec![Engine::Compiled],
            [] => vec![Engine::C11, Engine::Isa],
            named => named.to_vec(),
        };
        engines.extend(machines.any().then_some(Engine::Hardware));
        let arches = [self.arches.named(), config::Arches::each(&config.arch)]
            .into_iter()
            .find(|named| !named.is_empty());
        let bounds = Bounds {
            unroll: self.bounds.unroll.or(config.unroll.map(u32::from)),
            timeout: self.bounds.timeout.or(config.timeout.map(|timeout| timeout.0)),
            c_model: self.bounds.c_model.or(config.c_model),
            ..self.bounds.clone()
        };
        Ok(Settings {
            arch_is_default: arches.is_none(),
            arches: arches.map_or_else(|| self.arches.or_host(), Ok)?,
            engines: engines.into_iter().unique().collect(),
            compile_own_c: self.engines.engines.is_empty(),
            options: bounds.options(),
            cc: if cc.is_empty() { config.cc } else { cc },
            cflags: if cflags.is_empty() { config.cflags } else { cflags },
            machines,
            configured_machines: config.machines,
            budget: self.budget.budget(),
            known: config.known,
            explain: Some(Detail::Full),
            ..Settings::default()
        })
    }
}

/// Tells each result in full, and says what the exit code is.
pub(super) fn print(results: &Results) -> Result<Exit, Error> {
    terminal::print(results.results.iter().map(tell).join("\n"))?;
    results.problems().iter().for_each(|problem| terminal::error(&problem.message));
    Ok(results.exit())
}

/// The failures behind the verdict.
fn told(result: &TestResult) -> impl Iterator<Item = (&EngineResult, &Finding)> {
    result.deciding_failures().flat_map(|engine| engine.failures.iter().map(move |failure| (engine, failure)))
}

fn engine_name(engine: &EngineResult) -> String {
    let emulated = if engine.is_emulated() { ", emulated" } else { "" };
    match &engine.compiler {
        Some(compiler) => format!("{} ({}{emulated})", engine.engine, compiler.label),
        None => engine.engine.to_string(),
    }
}

fn tell(result: &TestResult) -> String {
    let (verdict, colour) = (result.verdict, style::of_verdict(result.verdict));
    let backend = result.backend.as_ref().map(|backend| format!(": {backend}")).unwrap_or_default();
    let title =
        one_line(&format!("{}{backend} on {}", result.test, result.arch.iter().join(""))).into_owned();
    let mut text = format!("{HEADING}{title}{HEADING:#} is {colour}{verdict}{colour:#}\n");
    let mut remark = |label: &str, remark: &str| {
        text += &format!("{label}: {}\n", one_line(&remark.split_whitespace().join(" ")))
    };
    if verdict == Verdict::Fragile {
        remark(
            "note",
            "C11 allows this failure and this architecture's code does not, so another compiler or CPU may",
        );
    }
    for note in &result.notes {
        remark(if note.kind == NoteKind::Warning { "warning" } else { "note" }, &note.message);
    }
    result
        .deciding_failures()
        .filter_map(|engine| engine.known.as_ref())
        .unique()
        .for_each(|why| remark("known", why));
    for engine in &result.engines {
        match (&engine.reason, &engine.hardware) {
            (Some(reason), _) => remark(&engine_name(engine), reason),
            (None, Some(ran)) => {
                remark(&engine_name(engine), &format!("{}/{} broken", ran.broken_runs, ran.runs))
            }
            (None, None) if let Some(ran) = &engine.simulation => {
                let (broken, runs) = (ran.counts.broken_runs, ran.counts.runs);
                remark(&engine_name(engine), &format!("{broken}/{runs} broken, simulated"));
                engine.notes.iter().for_each(|note| remark("note", note));
            }
            (None, None) if engine.status == Status::Ok => remark(&engine_name(engine), "no failure"),
            (None, None) => {}
        }
    }
    for (engine, failure) in told(result) {
        let full = failure.explanation.as_ref().map(|explanation| explanation.full.as_str());
        let unexplained = "A real machine does not show its execution: add --engine compiled to find it.";
        let full = full.or((engine.engine == Engine::Hardware).then_some(unexplained)).unwrap_or_default();
        text += &failure_text(&engine_name(engine), &failure.message, full);
    }
    text
}

pub(super) fn failure_text(finder: &str, failure: &str, full: &str) -> String {
    let heading = format!("\n{HEADING}{}: {}{HEADING:#}\n", one_line(finder), one_line(failure));
    if full.is_empty() { heading } else { format!("{heading}\n{full}\n") }
}
