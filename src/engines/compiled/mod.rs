//! The `compiled` engine for a test: it becomes C, the C an executable, and `unfold` searches its threads.
//!
//! [`build`] gives each test's code, [`Compiled::search`] judges it, and [`cause`] says whether a failure
//! is the compiler's doing. An [`Outline`] only describes code, and no outcome comes from one.

mod batch;
mod cause;
mod compare;
mod effects;
mod error;
mod image;
mod inspect;
mod outline;
#[cfg(test)]
mod tests;
mod unit;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use batch::build;
pub(crate) use cause::{cause, surplus};
pub(crate) use compare::{Subject, side_by_side};
pub(crate) use effects::Locking;
pub(crate) use error::Error;
pub(crate) use image::{Image, without_thread_numbers};
pub(crate) use inspect::{Survey, survey};
pub(crate) use outline::Outline;
#[cfg(test)]
pub(crate) use tests::listings::{FUZZ_SEEDS, fuzz};
pub(crate) use unit::MEMORY;

use crate::base::arch::{Arch, MemoryModel};
use crate::engines::explore::Options;
use crate::engines::reference::{self, ReplayError};
use crate::engines::unfold::{self, Job, Report, Start, Threads};
use crate::program::{Condition, Program};
use crate::translate::emit::Layer;
use crate::translate::toolchain::Toolchain;

/// What a compiler made of a test.
#[derive(Clone)]
pub(crate) struct Compiled {
    pub image: Arc<Image>,
    /// The test's locations at their addresses, its threads without code, and what it observes and forbids.
    pub frame: Program,
    /// The addresses of each thread's function.
    functions: Vec<Range<u64>>,
    start: Start,
    /// None unless it was built from a test.
    pub source: Option<Source>,
}

/// What a test's code should be compared with.
#[derive(Clone, Copy)]
pub(crate) struct Source {
    pub arch: Arch,
    /// The test reaches an operation that the backend spells in C, so a difference need not be the compiler's.
    pub is_spelt: bool,
}

/// A search whose failures have been replayed.
pub(crate) struct Searched {
    pub report: Report,
    /// Why a failure was left out of the report, which is then no pass.
    pub unreplayed: Option<ReplayError>,
}

impl Searched {
    pub(crate) fn is_cut_short(&self) -> bool {
        self.report.cut_short.is_some() || self.unreplayed.is_some()
    }
}

impl Compiled {
    /// `marked` says what is observed, and where the results and the checks are. The rest comes from `frame`.
    pub(crate) fn new(
        image: Arc<Image>,
        frame: Program,
        functions: Vec<Range<u64>>,
        marked: Threads,
    ) -> Compiled {
        let elements = frame.locations.iter().flat_map(|location| {
            let addresses = (location.address..).step_by(location.width.bytes() as usize);
            addresses.zip(&location.initial).map(|(address, &value)| (address, location.width, value))
        });
        let read_only = frame.locations.iter().filter(|location| location.read_only);
        let start = Start::Threads(Threads {
            functions: functions.iter().map(|function| function.start).collect(),
            initial: elements.collect(),
            read_only: read_only.map(|it| it.address..it.address + it.bytes()).collect(),
            forbid: frame.forbid.clone(),
            ..marked
        });
        Compiled { image, frame, functions, start, source: None }
    }

    /// The same code, with another outcome forbidden.
    pub(crate) fn forbidding(mut self, condition: Condition) -> Compiled {
        self.frame.forbid = Some(condition);
        if let Start::Threads(threads) = &mut self.start {
            threads.forbid.clone_from(&self.frame.forbid);
        }
        self
    }

    /// That of its architecture.
    pub(crate) fn model(&self) -> MemoryModel {
        self.image.executable.arch.model()
    }

    pub(crate) fn job<'a>(&'a self, model: MemoryModel, options: &'a Options) -> Job<'a> {
        Job { executable: &self.image.executable, start: &self.start, model, options }
    }

    /// With outline atomics, it searches a CPU with LSE and one without.
    pub(crate) fn search(&self, model: MemoryModel, options: &Options) -> Searched {
        let (mut report, mut unreplayed) = (unfold::search(&self.job(model, options)), None);
        report.failures.retain(|trace| {
            let refusal = reference::traced::replay(trace, model).err();
            unreplayed = unreplayed.or(refusal);
            refusal.is_none()
        });
        Searched { report, unreplayed }
    }

    /// `thread a, line 5`, for an instruction and the calls that led to it, as far as that is known.
    pub(crate) fn place(&self, calls: &[u64]) -> Option<String> {
        let thread = self.functions.iter().position(|own| calls.iter().any(|call| own.contains(call)))?;
        let line = calls.iter().map(|&address| self.image.origin(address).line).find(|&line| line != 0);
        let line = line.map(|line| format!(", line {line}")).unwrap_or_default();
        Some(format!("thread {}{line}", self.frame.threads[thread].name))
    }

    /// One, or with outline atomics two.
    pub(crate) fn outlines(&self, thread: usize) -> Vec<Outline> {
        outline::of(&self.image, self.functions[thread].start, &[])
    }
}

/// The file that the backend's first include turns out to be, if it has one and the compiler finds it.
pub(crate) fn header_path(layer: &Layer, toolchain: &Toolchain) -> Option<PathBuf> {
    let name = layer.section().includes.first()?.trim_matches(['<', '>', '"']);
    toolchain.locate(name, &layer.cflags())
}
