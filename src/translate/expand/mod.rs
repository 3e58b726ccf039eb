//! Puts a backend's operations into a test, which gives a [`Program`] with C11's orders and fences.

mod builder;
mod call;
mod expression;
mod statement;
mod steps;
mod wide;

use builder::{Builder, Stop};
pub(crate) use steps::{Step, calling, steps};

use crate::base::error::{Blame, Blamed};
use crate::program::{Location, Observable, Observed, Operation, Program, Reg};
use crate::read::backend::Backend;
use crate::read::input::{ErrorKind, InputError, limits};
use crate::read::lang::{FinalValue, Shared, SharedKind, Test, Watched};

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum ExpandError {
    #[error("backend `{backend}` has no `{operation}`{}", if *wide { " for u128" } else { "" })]
    Lacks { backend: String, operation: Operation, wide: bool },
    #[error("backend `{backend}` wraps a header, so only `compiled` and `hardware` can judge it")]
    WrapsHeader { backend: String },
    /// Unlike the others, which skip the test, this is bad input.
    #[error(transparent)]
    TooLarge(InputError),
}

impl Blamed for ExpandError {
    fn blame(&self) -> Blame {
        Blame::Input
    }
}

/// Locations, threads and observed values keep their indices. A thread's locals are its first registers, in order.
pub(crate) fn expand(test: &Test, backend: &Backend) -> Result<Program, ExpandError> {
    if backend.wraps_header {
        return Err(ExpandError::WrapsHeader { backend: backend.name.clone() });
    }
    let locations: Vec<Location> = test.shared.iter().map(|shared| location(shared, backend)).collect();
    let mut builder = Builder::new(&test.source, backend, &locations);
    let threads = test.threads.iter().map(|thread| builder.thread(thread)).collect::<Result<_, _>>();
    Ok(Program {
        threads: threads.map_err(|stop| explain(stop, test, backend))?,
        observed: test.observed.iter().map(|watched| observed(watched, test)).collect(),
        forbid: test.forbid.as_ref().map(|forbid| forbid.condition.clone()),
        locations,
        ..Program::default()
    })
}

fn location(shared: &Shared, backend: &Backend) -> Location {
    let (width, initial) = match shared.kind {
        SharedKind::Atomic(width) | SharedKind::Plain(width) => (width.word(), shared.initial.clone()),
        SharedKind::Flag => (backend.flag.width, vec![backend.flag.free; shared.initial.len()]),
    };
    Location {
        name: shared.name.clone(),
        address: 0,
        width,
        initial,
        read_only: shared.read_only,
        paired: shared.is_wide(),
    }
}

fn observed(watched: &Watched, test: &Test) -> Observed {
    let what = match watched.what {
        FinalValue::Local { thread, local, half } => {
            let wide_before =
                test.threads[thread].body.locals[..local.index()].iter().filter(|it| it.wide).count();
            Observable::Register { thread, reg: Reg(local.0 + wide_before as u32 + half as u32) }
        }
        FinalValue::Element { location, index } => match test.shared[location.index()].kind {
            SharedKind::Flag => Observable::Changed { location, index },
            SharedKind::Atomic(_) | SharedKind::Plain(_) => Observable::Memory { location, index },
        },
    };
    Observed { name: watched.name.clone(), what }
}

fn explain(stop: Stop, test: &Test, backend: &Backend) -> ExpandError {
    match stop {
        Stop::Lacks { operation, wide } => {
            ExpandError::Lacks { backend: backend.name.clone(), operation, wide }
        }
        Stop::TooLarge { line } => {
            let (name, nodes, levels) = (&backend.name, limits::EXPANDED_NODES, limits::EXPANDED_NESTING);
            let message = format!(
                "with the operations of `{name}` inlined, the test is past the limit of {nodes} statements and expressions, or {levels} levels"
            );
            let error = test.source.error(ErrorKind::Limit, test.source.line_span(line), message);
            ExpandError::TooLarge(error.help("use a loop in place of repeated calls"))
        }
    }
}
