//! The whole hash join: `join.c` over a backend's operations, once in each fresh process or simulated run.

use std::time::{Duration, Instant};

use itertools::Itertools;
use serde::Deserialize;

use crate::base::error::Error;
use crate::base::interrupt;
use crate::engines::hardware::{Budget, Machine, PLATFORM};
use crate::program::{Operation, Width};
use crate::read::backend::Backend;
use crate::read::input::Source;
use crate::read::program::{Body, Language, ProgramTest, Sources, Unit};
use crate::translate::emit::{Layer, Missing, function_name};
use crate::translate::toolchain::{Build, Toolchain};

/// The rows that a correct join returns.
pub(crate) const ROWS: u32 = 20_000;

/// As in `join.c`.
pub(crate) const MAX_WORKERS: u32 = 64;

/// A join takes milliseconds, and under an emulator on a busy machine some seconds.
const LONGEST_JOIN: Duration = Duration::from_secs(30);

/// How the workers meet. Each form is the whole of the test that its row names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Form {
    HandOff,
    #[serde(rename = "hand-off-64")]
    HandOff64,
    ConsumerBarrier,
    Membarrier,
    Fenced,
    Phases,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Workers {
    /// An even number. Without it, there is one for each core, from two to eight.
    pub count: Option<u32>,
    /// Processes over shared memory, in place of threads.
    pub processes: bool,
}

/// The joins that finished on one machine.
#[derive(Debug, Default)]
pub(super) struct Joins {
    /// How many rows each returned.
    pub rows: Vec<u32>,
    pub emulated: bool,
    /// Those that the machine let the workers use.
    pub cores: u32,
    /// Why there are fewer than were asked for, unless that was a deadline or Ctrl-C.
    pub error: Option<Error>,
}

pub(super) struct Join {
    /// All that follows the platform.
    body: String,
    flags: Vec<String>,
}

impl Workers {
    fn arguments(self, seed: u32) -> [String; 3] {
        [self.count.unwrap_or(0), u32::from(self.processes), seed].map(|n| n.to_string())
    }
}

impl Form {
    fn macro_name(self) -> &'static str {
        match self {
            Form::HandOff | Form::HandOff64 => "HAND_OFF",
            Form::ConsumerBarrier => "CONSUMER_BARRIER",
            Form::Membarrier => "MEMBARRIER",
            Form::Fenced => "FENCED",
            Form::Phases => "PHASES",
        }
    }

    fn width(self) -> Width {
        if matches!(self, Form::HandOff64 | Form::Phases) { Width::U64 } else { Width::U32 }
    }

    fn operations(self) -> Vec<Operation> {
        use Operation::{AddFetch, CompareExchange, Exchange, Init, MemoryBarrier, Read, Write};
        let own: &[Operation] = match self {
            Form::Membarrier => &[Operation::ReadMembarrier, Operation::WriteBarrier],
            Form::ConsumerBarrier => &[CompareExchange, Operation::ReadBarrier],
            _ => &[CompareExchange],
        };
        [&[Init, Read, Write, Exchange, AddFetch, MemoryBarrier], own].concat()
    }
}

impl Join {
    pub(super) fn new(form: Form, backend: &Backend, toolchain: &Toolchain) -> Result<Join, Missing> {
        let (layer, width) = (Layer::for_toolchain(backend, toolchain), form.width());
        let (name, bits) = (form.macro_name(), width.bits());
        let mut prelude = format!(
            "#define ROWS {ROWS}\n#define FORM {name}\n\
             typedef lit_atomic_u{bits} join_word;\ntypedef uint{bits}_t join_value;\n"
        );
        for operation in form.operations() {
            layer.require(operation, width)?;
            prelude += &format!("#define join_{operation} {}\n", function_name(operation, width));
        }
        let body = [&layer.header(), &prelude, include_str!("join.c")].join("\n");
        Ok(Join { body, flags: layer.cflags().into_iter().chain(["-pthread".to_owned()]).collect() })
    }

    /// As a program for `simulate`, whose one observed value is the count of rows.
    pub(super) fn program(&self, workers: Workers) -> ProgramTest {
        let source = Source::new("join.c", [include_str!("simulated.h"), &self.body].join("\n"));
        let unit = Unit { source: source.clone(), language: Language::C, on_disk: false };
        let sources = Sources { units: vec![unit], include_dirs: Vec::new(), cflags: self.flags.clone() };
        ProgramTest {
            args: workers.arguments(0).into(),
            ..ProgramTest::named_after(source, Body::Sources(sources))
        }
    }

    pub(super) fn run(
        &self,
        toolchain: &Toolchain,
        machine: &Machine,
        workers: Workers,
        budget: &Budget,
    ) -> Joins {
        let mut joins = Joins { emulated: machine.is_emulated(), ..Joins::default() };
        let mut run_all = || -> Result<(), Error> {
            let source = &[PLATFORM, &self.body].join("\n");
            let program = toolchain.build(&Build { source, flags: &self.flags, link: machine.link() })?;
            for run in 0..budget.runs {
                if interrupt::requested()
                    || budget.deadline.is_some_and(|deadline| Instant::now() >= deadline)
                {
                    break;
                }
                let arguments = workers.arguments((budget.seed as u32).wrapping_add(run));
                let mut lines = Vec::new();
                machine
                    .execute(&program, &arguments, LONGEST_JOIN, &mut |line| lines.push(line.to_owned()))?;
                joins.record(machine, &lines)?;
            }
            Ok(())
        };
        let error = run_all().err().filter(|_| !interrupt::stopping());
        Joins { error, ..joins }
    }
}

impl Joins {
    fn record(&mut self, machine: &Machine, lines: &[String]) -> Result<(), Error> {
        let description = lines.iter().find_map(|line| machine.description(line));
        let counts =
            lines.iter().filter_map(|line| line.strip_prefix("rows ")?.strip_suffix(" done")?.parse().ok());
        let (Some(description), Ok(rows)) = (description, counts.exactly_one()) else {
            let name = machine.name();
            return Err(Error::tool(format!("the join on {name} ended without printing its count of rows")));
        };
        self.emulated |= description.emulator.is_some();
        self.cores = description.cores;
        self.rows.push(rows);
        Ok(())
    }
}
