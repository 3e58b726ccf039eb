//! Whether a pass needs a dependency that a compiler is free to remove.

use crate::arch::Arch;
use crate::explore::{Dependencies, Options, explore};
use crate::program::Program;

/// For a C11 `program` whose standard mapping passes on `arch`: whether it may fail once the
/// dependencies that the source writes no longer order anything.
pub(crate) fn rests_on_dependency(program: &Program, arch: Arch, options: &Options) -> bool {
    let uses_a_register = program.threads.iter().flat_map(|thread| &thread.code).any(|instruction| {
        let op = instruction.op;
        (op.access().is_some() || op.successors(0).count() > 1) && op.sources().next().is_some()
    });
    let options = Options { dependencies: Dependencies::Removed, first_failure: true, ..*options };
    arch != Arch::X86_64
        && uses_a_register
        && super::standard(program, arch)
            .iter()
            .any(|machine| !explore(machine, arch.isa().model(), &options).failures.is_empty())
}
