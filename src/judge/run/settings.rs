//! How tests are checked, and which engines that asks for.

use std::num::NonZeroUsize;
use std::time::Instant;

use itertools::Itertools;
use rayon::ThreadPoolBuilder;

use crate::base::arch::Arch;
use crate::base::error::Error;
use crate::engines::{explore, hardware};
use crate::judge::config::{Arches, Config};
use crate::judge::explain::Detail;
use crate::judge::herd::Radix;
use crate::program::findings::{Engine, Shard};
use crate::read::backend::{Backend, Known};

const MAX_JOBS: usize = 1024;
/// A thread that waits for another's work runs other tests meanwhile, on the same stack.
const STACK_BYTES: usize = 64 << 20;

#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub arches: Vec<Arch>,
    /// Nothing named them, so an executable may be for another.
    pub arch_is_default: bool,
    /// With none, the default ones run where they can. One named here that cannot run is an error.
    pub engines: Vec<Engine>,
    /// `compiled` joins the named engines for a backend with C of its own, as it joins the default ones.
    pub compile_own_c: bool,
    /// `compiled` is among the engines only because a compiler was named.
    pub compiled_is_implied: bool,
    /// Its deadline holds for every engine.
    pub options: explore::Options,
    /// Each compiler is tried with each set of flags, which is split as a shell would.
    pub cc: Vec<String>,
    pub cflags: Vec<String>,
    pub machines: hardware::Choice,
    pub configured_machines: hardware::MachinesConfig,
    pub budget: hardware::Budget,
    /// Of each program's searches and simulated runs, only this part is done.
    pub shard: Option<Shard>,
    /// Accepted failures, besides each backend's own.
    pub known: Vec<Known>,
    /// Whether these are all of the project's tests, so that a `known` entry that names none can be stale.
    pub all_tests: bool,
    /// How much is said of each failure. With none, only its headline.
    pub explain: Option<Detail>,
    /// How the log of a herd file prints numbers.
    pub radix: Radix,
    /// shuttle takes this one schedule.
    #[cfg(feature = "loom-shuttle")]
    pub replay: Option<crate::engines::interleave::Token>,
}

impl Settings {
    /// Its time limit counts from now.
    pub(crate) fn of(config: &Config) -> Result<Settings, Error> {
        let options = explore::Options {
            unroll: config.unroll.map_or(explore::DEFAULT_UNROLL, u32::from),
            deadline: config.timeout.and_then(|timeout| Instant::now().checked_add(timeout.0)),
            c_model: config.c_model.unwrap_or_default(),
            ..explore::Options::default()
        };
        Ok(Settings {
            arches: if config.arch.is_empty() { vec![host()?] } else { Arches::each(&config.arch) },
            arch_is_default: config.arch.is_empty(),
            engines: config.engine.iter().copied().unique().collect(),
            options,
            cc: config.cc.clone(),
            cflags: config.cflags.clone(),
            configured_machines: config.machines.clone(),
            known: config.known.clone(),
            ..Settings::default()
        })
    }

    /// Naming a compiler asks for `compiled`, unless a named engine has a use for it.
    pub(crate) fn imply_compiled(&mut self) {
        self.compiled_is_implied =
            !self.lists(Engine::Hardware) && !self.names(Engine::Compiled) && !self.names(Engine::Simulate);
        self.engines.extend(self.compiled_is_implied.then_some(Engine::Compiled));
    }

    /// Fails if an engine is named that this build left out.
    pub(super) fn require_built_engines(&self) -> Result<(), Error> {
        match [Engine::Loom, Engine::Shuttle].into_iter().find(|&engine| self.names(engine)) {
            Some(engine) if !cfg!(feature = "loom-shuttle") => Err(Error::input(format!(
                "this build of litmus has no {engine} engine: turn on the feature `loom-shuttle` of litmus-harness"
            ))),
            _ => Ok(()),
        }
    }

    pub(super) fn names(&self, engine: Engine) -> bool {
        self.engines.contains(&engine)
    }

    /// Whether the engine has a place in the results, if only to say why it did not run.
    pub(super) fn lists(&self, engine: Engine) -> bool {
        self.engines.is_empty() || self.names(engine)
    }

    /// A program is C of the user's own, and `compiled` is the only model of its architecture.
    pub(super) fn lists_for_programs(&self, engine: Engine) -> bool {
        match engine {
            Engine::Compiled if self.compile_own_c => true,
            Engine::Compiled if self.compiled_is_implied => !self.names(Engine::C11),
            Engine::Simulate => self.names(engine),
            _ => self.lists(engine),
        }
    }

    pub(super) fn asks_for_hardware(&self) -> bool {
        self.names(Engine::Hardware) || (self.engines.is_empty() && self.machines.any())
    }

    pub(super) fn asks_for_compiled(&self) -> bool {
        self.names(Engine::Compiled)
            || (self.engines.is_empty() && !(self.cc.is_empty() && self.cflags.is_empty()))
    }

    /// Whether a test is built for `compiled` or for `simulate`.
    pub(super) fn builds(&self, backend: &Backend, arch: Arch) -> bool {
        self.compiles(backend, arch) || self.names(Engine::Simulate)
    }

    pub(super) fn compiles(&self, backend: &Backend, arch: Arch) -> bool {
        self.asks_for_compiled()
            || ((self.engines.is_empty() || self.compile_own_c) && backend.has_own_c(arch))
    }
}

pub(crate) fn host() -> Result<Arch, Error> {
    Arch::host().ok_or_else(|| Error::input("litmus has no model of this machine: choose one with --arch"))
}

/// The threads that check models. Without `jobs`, there is one per core.
pub(crate) fn pool(jobs: Option<NonZeroUsize>) -> ThreadPoolBuilder {
    ThreadPoolBuilder::new()
        .num_threads(jobs.map_or(0, |jobs| jobs.get().min(MAX_JOBS)))
        .stack_size(STACK_BYTES)
}
