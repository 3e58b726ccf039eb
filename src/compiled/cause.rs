//! Whether a failure of compiled code is the compiler's doing.

use crate::arch::MemoryModel;
use crate::backend::Backend;
use crate::emit::Layer;
use crate::expand::expand;
use crate::explore::{Options, explore};
use crate::lang::Test;
use crate::mapping;
use crate::program::Program;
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
    Some(if Layer::new(backend, arch).spells_any(test) {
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
