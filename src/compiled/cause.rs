//! Whether a failure of compiled code is the compiler's doing.

use strum::VariantArray;

use crate::arch::MemoryModel;
use crate::backend::Backend;
use crate::expand::expand;
use crate::explore::{Options, explore};
use crate::lang::{Callee, Test};
use crate::mapping;
use crate::program::{Program, Width};
use crate::toolchain::Toolchain;

/// For a test that is broken when compiled: a sentence on the cause, if the same backend passes under
/// the standard mapping. Otherwise the backend or the test is at fault, and there is nothing to add.
pub(crate) fn cause(
    test: &Test,
    backend: &Backend,
    toolchain: &Toolchain,
    options: &Options,
) -> Option<String> {
    let program = expand(test, backend).ok()?;
    let options = Options { first_failure: true, ..*options };
    let passes = |program: &Program, model| {
        let found = explore(program, model, &options);
        found.failures.is_empty() && found.cut_short.is_none()
    };
    let (arch, compiler) = (toolchain.arch, toolchain.label());
    if !mapping::standard(&program, arch).iter().all(|standard| passes(standard, arch.isa().model())) {
        return None;
    }
    let start = format!("the test passes under the standard mapping for {arch}");
    Some(if is_spelt(test, backend, toolchain) {
        format!("the cause is the backend's `c:` spelling, or what {compiler} made of it: {start}")
    } else if passes(&program, MemoryModel::Rc11) {
        format!(
            "the compiler is the cause: {start} and under C11, and {compiler} emitted weaker code than \
             C11 asks for. Try another compiler or version with --cc"
        )
    } else {
        format!(
            "the compiler is the cause: {start}, and {compiler} emitted something weaker. C11 does not \
             promise what the test relies on, so the compiler may do that"
        )
    })
}

/// Whether an operation that the test calls is, or is made from, one that the backend spells in C.
fn is_spelt(test: &Test, backend: &Backend, toolchain: &Toolchain) -> bool {
    let c = backend.c(toolchain.arch);
    let mut operations = Vec::from_iter(test.operations());
    while let Some(operation) = operations.pop() {
        if Width::VARIANTS.iter().any(|&width| c.spelling(operation, Some(width)).is_some()) {
            return true;
        }
        let calls = backend.definition(operation).into_iter().flat_map(|definition| definition.body.calls());
        operations.extend(calls.filter_map(|(call, _)| match call.callee {
            Callee::Operation(part) => Some(part),
            Callee::Primitive(_) => None,
        }));
    }
    false
}
