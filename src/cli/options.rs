//! Flags that several commands share, so that each means the same everywhere.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use crate::base::arch::{Arch, CModel};
use crate::base::error::Error;
use crate::base::interrupt;
use crate::engines::explore;
pub(super) use crate::judge::config::duration;
use crate::judge::config::{self, Config, Deny};
use crate::judge::results::Results;
pub(super) use crate::judge::run::host;
use crate::judge::run::{self, Depth, Selection};
use crate::program::findings::Engine;

#[derive(Clone, Debug, Default, clap::Args)]
pub(super) struct Tests {
    /// Built-in tests by name, test files, programs, directories of tests, or an @list of files [default: the built-in suite]
    #[arg(value_name = "TEST|FILE|DIR", value_hint = clap::ValueHint::AnyPath)]
    pub tests: Vec<String>,

    /// Only the tests with one of these tags
    #[arg(long = "tag", short = 't', value_name = "TAG", value_delimiter = ',')]
    pub tags: Vec<String>,

    /// Take the tests in a directory's subdirectories too
    #[arg(long, short = 'r')]
    pub recursive: bool,
}

impl Tests {
    /// Those named, or else the project's.
    pub(super) fn select(&self, config: &Config) -> Result<Selection, Error> {
        let names = if self.tests.is_empty() { &config.tests } else { &self.tests };
        Ok(run::select(names, &self.tags, Depth::of(self.recursive || config.recursive))?)
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
pub(super) struct Backends {
    /// Backends, by name or file, separated by commas [default: stdatomic]
    #[arg(long = "backend", short = 'b', value_name = "BACKEND", value_delimiter = ',')]
    pub backends: Vec<String>,
}

#[derive(Clone, Debug, Default, clap::Args)]
pub(super) struct Arches {
    /// x86_64, aarch64, aarch64-lse, aarch64-outline, aarch64-rcpc, riscv64, riscv64-llsc, riscv64-ztso or all, separated
    /// by commas [default: this machine's]
    #[arg(long = "arch", short = 'a', value_name = "ARCH", value_delimiter = ',')]
    #[arg(value_parser = |name: &str| config::Arches::try_from(name.to_owned()))]
    arches: Vec<config::Arches>,
}

impl Arches {
    /// Those named, each once. There may be none.
    pub(super) fn named(&self) -> Vec<Arch> {
        config::Arches::each(&self.arches)
    }

    /// Those named, or else the host's.
    pub(super) fn or_host(&self) -> Result<Vec<Arch>, Error> {
        if self.arches.is_empty() { Ok(vec![host()?]) } else { Ok(self.named()) }
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
pub(super) struct Engines {
    /// Engines, separated by commas
    #[arg(long = "engine", short = 'e', value_name = "ENGINE", value_delimiter = ',')]
    pub engines: Vec<Engine>,
}

#[derive(Clone, Debug, Default, clap::Args)]
pub(super) struct Compilers {
    /// C compilers, separated by commas [default: the first found for the architecture]
    #[arg(long, value_name = "CC", value_delimiter = ',')]
    pub cc: Vec<String>,

    /// Compiler flags, as one argument; repeat it to compare several sets [default: -O2]
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    pub cflags: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub(super) struct Jobs {
    /// How many threads do the work [default: one per core]
    #[arg(long, short = 'j', value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

impl Jobs {
    /// Sizes rayon's global pool, of which the calling thread becomes one. Call it once, first.
    pub(super) fn install(self) -> Result<(), Error> {
        run::pool(self.jobs).use_current_thread().build_global().map_err(Error::tool)
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
pub(super) struct Bounds {
    /// How many turns of a loop are explored, waits aside [default: 16]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub unroll: Option<u32>,

    /// The standard whose release sequences the c11 engine follows [default: c11]
    #[arg(long, value_name = "MODEL")]
    pub c_model: Option<CModel>,

    /// Stop after this long (30, 500ms, 5m), keep what is done and call the rest inconclusive
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,

    /// Search without these reductions, separated by commas
    #[arg(long, value_name = "REDUCTION", value_delimiter = ',')]
    pub without: Vec<Reduction>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Reduction {
    /// One execution stands for all that differ by swapping identical threads
    Symmetry,
    /// The idle turns of a wait are left out
    Waits,
    /// The code with which a spin counts its turns and backs off is left out
    BackOff,
    /// In machine code, a first attempt at an update is left out if it comes to nothing
    Retries,
    /// A read waits only for the writes that the search has seen
    Learning,
    /// In machine code, a branch ends once no write can justify a value that it has guessed
    GivingUp,
    /// In machine code, memory that only one thread uses has no events
    PrivateMemory,
}

impl Bounds {
    /// The time limit counts from now.
    pub(super) fn options(&self) -> explore::Options {
        let deadline = self.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        self.adopt(explore::Options {
            unroll: self.unroll.unwrap_or(explore::DEFAULT_UNROLL),
            deadline,
            c_model: self.c_model.unwrap_or_default(),
            ..explore::Options::default()
        })
    }

    /// Makes `options` the command's own: their deadline holds for its children, and its searches show.
    pub(super) fn adopt(&self, options: explore::Options) -> explore::Options {
        interrupt::set_deadline(options.deadline);
        let keeps = |reduction| !self.without.contains(&reduction);
        explore::Options {
            symmetry: keeps(Reduction::Symmetry),
            waits: keeps(Reduction::Waits),
            back_off: keeps(Reduction::BackOff),
            retries: keeps(Reduction::Retries),
            learning: keeps(Reduction::Learning),
            giving_up: keeps(Reduction::GivingUp),
            private_memory: keeps(Reduction::PrivateMemory),
            meter: Some(&super::progress::SEARCHES),
            ..options
        }
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
pub(super) struct Gate {
    /// Fail on known failures too
    #[arg(long, help_heading = "Gate")]
    strict: bool,

    /// Fail on these too, separated by commas
    #[arg(long, value_name = "WHAT", value_delimiter = ',', help_heading = "Gate")]
    deny: Vec<Deny>,

    /// Exit with 4 unless every test ran on a real machine
    #[arg(long, help_heading = "Gate")]
    pub require_hardware: bool,
}

impl Gate {
    /// Adds what these flags fail to what the results' own gate does.
    pub(super) fn apply(&self, results: &mut Results) {
        results.gate = results.gate.union(Deny::gate(self.strict, &self.deny));
        if self.require_hardware {
            results.require_hardware();
        }
    }
}
