//! Judges each client with each form of the atomics, and audits the relaxed read.

use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::clients::Client;
use super::tree::{Atomics, Tree};
use crate::base::arch::{Arch, Isa};
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::base::progress::Progress;
use crate::base::text::shell_word;
use crate::judge::explain::Detail;
use crate::judge::results::{Problem, Results, TestResult, Verdict};
use crate::judge::run::{self, Settings};
use crate::program::findings::{Engine, EngineResult, Status};
use crate::read::backend::Backend;
use crate::tools::audit::{self, Audit, Examined, Failure};

/// The version of the JSON form.
const SCHEMA: u32 = 1;
/// The backend that stands for the tree's own atomics.
const OWN: &str = "postgres";
/// The one that is audited, and from which the controls are made.
const RELAXED: &str = "stdatomic-relaxed-read";
const BACKENDS: [&str; 7] = [
    OWN,
    "stdatomic",
    "stdatomic-acquire-read",
    "stdatomic-relaxed-read-barrier",
    RELAXED,
    "stdatomic-seq-cst",
    "stdatomic-fenced",
];
const READS: [&str; 2] = ["pg_atomic_read_u32", "pg_atomic_read_u64"];
const ASSUMPTIONS: [&str; 2] = [
    "s_lock.c never gives up on a spinlock as stuck. A lock that is never freed is still found, as a hang.",
    "Latches, semaphores and memory come from a small stand-in for the server, and not from the tree.",
];

/// Each list has a default.
pub(crate) struct Request<'a> {
    pub source: &'a Path,
    pub clients: &'a [String],
    pub backends: &'a [String],
    pub settings: Settings,
}

#[derive(Debug, Serialize)]
pub(crate) struct Survey {
    schema: u32,
    scenario: &'static str,
    pub(super) version: String,
    pub(super) clients: Vec<Part>,
    /// Of the relaxed read, if that is among the backends.
    pub(super) audit: Option<Audit>,
    /// The clients that it leaves out, since they fail whatever the read orders.
    pub(super) unaudited: Vec<String>,
    pub(super) assumptions: Vec<String>,
    pub errors: Vec<Problem>,
}

#[derive(Debug, Serialize)]
pub(super) struct Part {
    pub name: &'static str,
    pub about: &'static str,
    pub files: &'static [&'static str],
    pub rows: Vec<Row>,
    pub control: Row,
    /// Where the control must break and does not, so that an `ok` there shows nothing.
    pub blind: Vec<String>,
}

#[derive(Debug, Serialize)]
pub(super) struct Row {
    /// The backend, or what the control takes away.
    pub label: String,
    pub cells: Vec<Cell>,
    pub failure: Option<Failure>,
    /// The command that tells all of it.
    pub command: Option<String>,
    #[serde(skip)]
    errors: Vec<Problem>,
}

#[derive(Debug, Serialize)]
pub(super) struct Cell {
    pub arch: Arch,
    pub engine: Engine,
    pub compiler: Option<String>,
    pub verdict: Verdict,
    pub executions: Option<u64>,
    pub reason: Option<String>,
}

impl Survey {
    pub(crate) fn of(request: Request, progress: &Progress) -> Result<Survey, Error> {
        let (tree, clients) = (Tree::open(request.source)?, Client::chosen(request.clients)?);
        let names = or(request.backends.to_vec(), BACKENDS.map(str::to_owned));
        let backends: Vec<(String, Backend)> =
            names.into_iter().unique().map(|name| Backend::find(&name).map(|it| (name, it))).try_collect()?;
        let relaxed = (RELAXED.to_owned(), Backend::find(RELAXED)?);
        let settings = &Settings {
            arches: or(request.settings.arches.clone(), [Arch::Aarch64, Arch::Riscv64]),
            cc: or(request.settings.cc.clone(), ["gcc", "clang"].map(str::to_owned)),
            engines: or(request.settings.engines.clone(), [Engine::Compiled]),
            explain: Some(Detail::Short),
            ..request.settings
        };
        let is_audited =
            backends.iter().any(|(name, _)| name == RELAXED) && settings.engines == [Engine::Compiled];
        progress.set_length((clients.len() * (backends.len() + 1 + usize::from(is_audited))) as u64);

        // One client at a time, so that the next finds the tree's files built.
        let part = |client: &&Client| {
            let row = |atomics, backend| {
                progress.step(client.name, || Row::of(&tree, client, atomics, backend, settings))
            };
            let atomics = |name: &str| if name == OWN { Atomics::Own } else { Atomics::Backend };
            let rows = backends.par_iter().map(|it| row(atomics(&it.0), it)).collect::<Result<_, _>>()?;
            let control = row(Atomics::Control(client.control), &relaxed)?;
            Ok::<_, Error>(Part::new(client, rows, control))
        };
        let parts: Vec<Part> = clients.iter().map(part).try_collect()?;
        let rows = parts.iter().flat_map(|part| part.rows.iter().chain([&part.control]));
        let errors = rows.flat_map(|row| &row.errors).unique().cloned().collect_vec();

        let reads = READS.map(str::to_owned);
        let examine = |client: &&Client| {
            let request = audit::Request { names: &reads, backend: &relaxed.1, settings };
            progress.step(client.name, || audit::examine(&tree.program(client, Atomics::Backend)?, &request))
        };
        let audited = clients.iter().filter(|_| is_audited && errors.is_empty());
        let examined: Vec<Examined> = audited.map(examine).try_collect()?;
        let (hopeless, examined): (Vec<_>, Vec<_>) =
            examined.into_iter().filter(Examined::has_calls).partition(Examined::is_beyond_repair);
        let installed = tree
            .installed
            .iter()
            .map(|it| format!("The headers that a build makes are those of {}.", it.display()));
        Ok(Survey {
            schema: SCHEMA,
            scenario: super::NAME,
            clients: parts,
            audit: (!examined.is_empty())
                .then(|| Audit::new(&reads, examined, &tree.root.join("src/backend"))),
            unaudited: hopeless.into_iter().map(|it| it.program).collect(),
            assumptions: ASSUMPTIONS.map(str::to_owned).into_iter().chain(installed).collect(),
            version: tree.version,
            errors,
        })
    }

    /// As for any scenario, a broken row is a result. Only what could not be worked out fails.
    pub(crate) fn exit(&self) -> Exit {
        let is_open = |part: &Part| {
            let mut cells = part.rows.iter().chain([&part.control]).flat_map(|row| &row.cells);
            !part.blind.is_empty()
                || cells.any(|it| matches!(it.verdict, Verdict::Inconclusive | Verdict::Skipped))
        };
        let is_open =
            self.clients.iter().any(is_open) || self.audit.as_ref().is_some_and(|it| !it.is_complete());
        let errors = self.errors.iter().map(|problem| problem.blame.exit());
        errors.chain(is_open.then_some(Exit::Inconclusive)).max().unwrap_or_default()
    }
}

fn or<T>(named: Vec<T>, default: impl Into<Vec<T>>) -> Vec<T> {
    if named.is_empty() { default.into() } else { named }
}

impl Part {
    fn new(client: &Client, rows: Vec<Row>, control: Row) -> Part {
        let must_break = |cell: &&Cell| !client.control.needs_weak_order || cell.arch.isa() != Isa::X86_64;
        let blind = control.cells.iter().filter(must_break).filter(|cell| cell.verdict == Verdict::Ok);
        Part {
            name: client.name,
            about: client.about,
            files: client.files,
            blind: blind.map(|cell| cell.target().replace('\n', " with ")).collect(),
            rows,
            control: Row { label: client.control.about.to_owned(), ..control },
        }
    }
}

impl Row {
    fn of(
        tree: &Tree,
        client: &Client,
        atomics: Atomics,
        (name, backend): &(String, Backend),
        settings: &Settings,
    ) -> Result<Row, Error> {
        let program = tree.program(client, atomics)?;
        let path = shell_word(&program.source.path().to_string_lossy());
        // That a control breaks is all that is told of it.
        let explain = settings.explain.filter(|_| !matches!(atomics, Atomics::Control(_)));
        let Results { results, errors, .. } = run::check(
            &[program.into()],
            std::slice::from_ref(backend),
            &Settings { explain, ..settings.clone() },
            &Progress::default(),
        )?;
        let failure = results.iter().find_map(Failure::first_of);
        let command = failure.as_ref().and_then(|failure| {
            let backend =
                (!matches!(atomics, Atomics::Own)).then(|| format!(" --backend {}", shell_word(name)));
            let cflags =
                settings.cflags.iter().map(|flags| format!(" --cflags {}", shell_word(flags))).join("");
            let (arch, engine, cc) = (failure.arch?, failure.engine, shell_word(failure.cc.as_ref()?));
            let backend = backend.unwrap_or_default();
            Some(format!("litmus explain {path}{backend} --arch {arch} --engine {engine} --cc {cc}{cflags}"))
        });
        let cells =
            results.iter().flat_map(|result| result.engines.iter().filter_map(|it| Cell::of(result, it)));
        Ok(Row { label: backend.name.clone(), cells: cells.collect(), failure, command, errors })
    }
}

impl Cell {
    fn of(result: &TestResult, engine: &EngineResult) -> Option<Cell> {
        let verdict = match engine.status {
            Status::Broken => Verdict::Broken,
            Status::Inconclusive => Verdict::Inconclusive,
            Status::Skipped => Verdict::Skipped,
            Status::Ok if engine.is_finished() => Verdict::Ok,
            Status::Ok => Verdict::Unseen,
        };
        Some(Cell {
            arch: result.arch?,
            engine: engine.engine,
            compiler: engine.compiler.as_ref().map(|compiler| compiler.label.clone()),
            verdict,
            executions: engine.executions,
            reason: engine.reason.clone(),
        })
    }

    /// On two lines.
    pub(super) fn target(&self) -> String {
        let engine =
            if self.engine == Engine::Compiled { String::new() } else { format!(" ({})", self.engine) };
        format!("{}{engine}\n{}", self.arch, self.compiler.as_deref().unwrap_or("no compiler"))
    }
}
