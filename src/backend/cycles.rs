//! Operations may call one another, across `extends` too, but never themselves.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Backend;
use crate::input::{ErrorKind, InputError};
use crate::lang::Callee;
use crate::program::Operation;

pub(super) fn check(backend: &Backend) -> Result<(), InputError> {
    let mut finished = BTreeSet::new();
    backend
        .definitions
        .keys()
        .try_for_each(|operation| visit(backend, *operation, &mut Vec::new(), &mut finished))
}

fn visit(
    backend: &Backend,
    operation: Operation,
    callers: &mut Vec<Operation>,
    finished: &mut BTreeSet<Operation>,
) -> Result<(), InputError> {
    let Some(definition) = backend.definition(operation).filter(|_| !finished.contains(&operation)) else {
        return Ok(());
    };
    callers.push(operation);
    for (call, span) in definition.body.calls() {
        let Callee::Operation(callee) = call.callee else { continue };
        if let Some(first) = callers.iter().position(|caller| *caller == callee) {
            let cycle = callers[first..].iter().chain([&callee]).join(" -> ");
            return Err(definition
                .source
                .error(ErrorKind::Invalid, span, format!("`{callee}` is recursive: {cycle}"))
                .help("an operation means this backend's own, not its parent's: write it in primitives"));
        }
        visit(backend, callee, callers, finished)?;
    }
    callers.pop();
    finished.insert(operation);
    Ok(())
}
