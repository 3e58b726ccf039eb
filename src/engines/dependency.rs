//! Whether a pass needs a dependency that a compiler is free to remove.

use super::explore::{Dependencies, Options, explore};
use crate::base::arch::Arch;
use crate::program::{Address, Op, Operand, Program, Thread};
use crate::translate::mapping;

/// The steps that the search for a note may take: some milliseconds, whatever the test's size. A search
/// with guessed values can be far longer than the one for the verdict.
const NOTE_STEPS: u64 = 1 << 15;

/// The options for a search as if a compiler had removed every dependency. It is cut short when its
/// budget is spent.
pub(crate) fn without_dependencies(options: &Options) -> Options {
    Options { dependencies: Dependencies::Removed, most_steps: Some(NOTE_STEPS), ..*options }
}

/// For a C11 `program` whose standard mapping passes on `arch`: whether it may fail once the
/// dependencies that the source writes no longer order anything.
pub(crate) fn rests_on_dependency(program: &Program, arch: Arch, options: &Options) -> bool {
    let options = Options { first_failure: true, ..without_dependencies(options) };
    arch != Arch::X86_64
        && (0..program.threads.len()).any(|thread| may_order_shared_access(program, thread))
        && mapping::standard(program, arch)
            .iter()
            .any(|machine| !explore(machine, arch.model(), &options).failures.is_empty())
}

/// Whether `thread` may access what another does, once an access or a branch has used a register.
fn may_order_shared_access(program: &Program, thread: usize) -> bool {
    let code = &program.threads[thread].code;
    let loops =
        code.iter().zip(0..).any(|(instruction, pc)| instruction.op.successors(pc).any(|next| next <= pc));
    let can_depend =
        |op: &Op| (op.access().is_some() || matches!(op, Op::Branch { .. })) && op.sources().next().is_some();
    let is_shared = |address| {
        let mut others = program.threads.iter().enumerate().filter(|(other, _)| *other != thread);
        others.any(|(_, other)| addresses(other).any(|theirs| may_overlap(address, theirs)))
    };
    let ops = code.iter().map(|instruction| instruction.op);
    ops.skip_while(|op| !loops && !can_depend(op))
        .filter_map(|op| op.access())
        .any(|(address, _)| is_shared(address))
}

fn addresses(thread: &Thread) -> impl Iterator<Item = Address> {
    thread.code.iter().filter_map(|instruction| Some(instruction.op.access()?.0))
}

fn may_overlap(a: Address, b: Address) -> bool {
    let (Address::Element { location: a, index: i }, Address::Element { location: b, index: j }) = (a, b)
    else {
        return true;
    };
    a == b && !matches!((i, j), (Operand::Const(i), Operand::Const(j)) if i != j)
}
