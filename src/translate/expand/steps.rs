//! An expansion for people to read: the accesses and fences of each line, in C11 and on each architecture.

use std::fmt::Write;

use super::{ExpandError, expand};
use crate::base::arch::Arch;
use crate::program::{Address, Fence, Op, Operation, Program};
use crate::read::backend::Backend;
use crate::read::input::{InputError, Source};
use crate::read::lang::{Callee, Test};
use crate::translate::mapping;

/// In place of a step's index, for the load that stands for a spurious failure.
const NO_STEP: u32 = u32::MAX;

/// What one line of a test, or one operation on it, does to memory.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub line: u32,
    pub operation: Option<Operation>,
    pub c11: Vec<String>,
    /// The instructions for each architecture that was asked for.
    pub machine: Vec<Vec<String>>,
}

/// The steps of each thread.
pub(crate) fn steps(test: &Test, backend: &Backend, arches: &[Arch]) -> Result<Vec<Vec<Step>>, ExpandError> {
    let mut program = expand(test, backend)?;
    let mut threads = Vec::new();
    for thread in &mut program.threads {
        let mut steps: Vec<Step> = Vec::new();
        let weak = thread.weak_compares();
        for (pc, instruction) in thread.code.iter_mut().enumerate() {
            if weak.iter().any(|weak| weak.failure == pc) {
                instruction.origin.line = NO_STEP;
                continue;
            }
            let Some(mut c11) = describe(instruction.op, test) else { continue };
            if weak.iter().any(|weak| weak.attempt == pc) {
                c11.insert_str(0, "weak ");
            }
            let (line, operation) = (instruction.origin.line, instruction.origin.operation);
            match steps.last_mut() {
                Some(step) if (step.line, step.operation) == (line, operation) => step.c11.push(c11),
                _ => steps.push(Step {
                    line,
                    operation,
                    c11: vec![c11],
                    machine: vec![Vec::new(); arches.len()],
                }),
            }
            // A mapping keeps origins, so this leads from each instruction back to its step.
            instruction.origin.line = steps.len() as u32 - 1;
        }
        threads.push(steps);
    }
    for (column, arch) in arches.iter().enumerate() {
        for (variant, mapped) in mapping::standard(&program, *arch).iter().enumerate() {
            add_instructions(&mut threads, mapped, column, variant > 0);
        }
    }
    Ok(threads)
}

fn add_instructions(threads: &mut [Vec<Step>], mapped: &Program, column: usize, is_alternative: bool) {
    for (steps, thread) in threads.iter_mut().zip(&mapped.threads) {
        let mut cells = vec![Vec::new(); steps.len()];
        for origin in thread.code.iter().map(|instruction| instruction.origin) {
            let Some(listing) = origin.listing.filter(|_| origin.line != NO_STEP) else { continue };
            cells[origin.line as usize]
                .extend(mapped.listing[listing as usize].split("; ").map(str::to_owned));
        }
        for (step, mut cell) in steps.iter_mut().zip(cells) {
            if cell != step.machine[column] {
                step.machine[column].extend(is_alternative.then(|| "or".to_owned()));
                step.machine[column].append(&mut cell);
            }
        }
    }
}

fn describe(op: Op, test: &Test) -> Option<String> {
    let (action, address, order) = match op {
        Op::Load { address, order, .. } => ("load".to_owned(), address, order.to_string()),
        Op::Store { address, order, .. } => ("store".to_owned(), address, order.to_string()),
        Op::Rmw { op, address, order, .. } => (format!("{op:?}").to_lowercase(), address, order.to_string()),
        Op::Cas { address, order, failure, .. } => ("cas".to_owned(), address, format!("{order}/{failure}")),
        Op::Fence(Fence::Thread(order)) => return Some(format!("fence {order}")),
        Op::Fence(_) => return Some("compiler barrier".to_owned()),
        _ => return None,
    };
    let Address::Element { location, .. } = address else { return None };
    Some(format!("{action} {} {order}", test.shared[location.index()].name))
}

/// A test that calls each of these on a line of its own, or with none, each core one that the backend has.
pub(crate) fn calling(operations: &[Operation], backend: &Backend) -> Result<Test, InputError> {
    let mut text = "name: operations\nobserve: x\nshared: {x: atomic u32, f: flag}\nthreads:\n  all: |\n    v = 1; new = 1\n".to_owned();
    let all = Operation::core().filter(|operation| operations.is_empty() && has(backend, *operation));
    for operation in operations.iter().copied().chain(all) {
        let _ = writeln!(text, "    {}", Callee::Operation(operation).usage());
    }
    Test::parse(Source::new("operations", text))
}

fn has(backend: &Backend, operation: Operation) -> bool {
    backend.definition(operation).is_some_and(|definition| {
        let callees: std::collections::BTreeSet<Operation> = definition.body.operations().collect();
        callees.into_iter().all(|callee| has(backend, callee))
    })
}
