//! Operations may call one another, across `extends` too, but never themselves.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Backend;
use crate::program::{Operation, Width};
use crate::read::input::{ErrorKind, InputError};
use crate::read::lang::{Callee, Definition};

/// The parent had no cycle, so any goes through a new definition, which is where the error points.
pub(super) fn check(backend: &Backend, new: &Definition) -> Result<(), InputError> {
    let (operation, mut visited) = (new.operation, BTreeSet::new());
    let width = if new.wide { Width::U128 } else { Width::U64 };
    for (call, span) in new.body.calls() {
        let Callee::Operation(callee) = call.callee else { continue };
        if let Some(way_back) = route(backend, width, callee, operation, &mut visited) {
            let cycle = [operation].iter().chain(way_back.iter().rev()).join(" -> ");
            return Err(new
                .source
                .error(ErrorKind::Invalid, span, format!("`{operation}` is recursive: {cycle}"))
                .help("an operation means this backend's own, not its parent's: write it in primitives"));
        }
    }
    Ok(())
}

/// The calls that lead from one operation to another, last first.
fn route(
    backend: &Backend,
    width: Width,
    from: Operation,
    to: Operation,
    visited: &mut BTreeSet<Operation>,
) -> Option<Vec<Operation>> {
    if from == to {
        return Some(vec![to]);
    }
    let definition = backend.definition_at(from, width).filter(|_| visited.insert(from))?;
    let mut found =
        definition.body.operations().find_map(|callee| route(backend, width, callee, to, visited))?;
    found.push(from);
    Some(found)
}
