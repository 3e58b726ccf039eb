//! The standard mappings from C11 to each architecture.
//!
//! Each architecture is one table from a primitive to its [`Lowering`]. Everything else in a
//! program, and so every dependency, stays as written.

mod aarch64;
mod dependency;
mod riscv64;
mod x86_64;

pub(crate) use dependency::rests_on_dependency;

use crate::base::arch::Arch;
use crate::program::{Fence, Instruction, Op, Order, Origin, Program, RmwForm, Thread};

/// What one primitive becomes: at most one access or fence, between optional fences.
struct Lowering {
    before: Option<Spelt<Fence>>,
    op: Option<Spelt<Op>>,
    after: Option<Spelt<Fence>>,
}

/// An instruction and its mnemonics.
type Spelt<T> = (T, String);

impl Lowering {
    const NOTHING: Lowering = Lowering { before: None, op: None, after: None };

    fn single(op: Op, text: impl Into<String>) -> Lowering {
        Lowering { op: Some((op, text.into())), ..Lowering::NOTHING }
    }

    fn instructions(self) -> impl Iterator<Item = Spelt<Op>> {
        let fence = |(fence, text)| (Op::Fence(fence), text);
        [self.before.map(fence), self.op, self.after.map(fence)].into_iter().flatten()
    }
}

/// The machine code that `program` becomes on `arch`. Every access and fence has its mnemonics in the
/// listing. There is one program, but for `aarch64-outline`: LL/SC and then LSE, of which either may run.
pub(crate) fn standard(program: &Program, arch: Arch) -> Vec<Program> {
    let arm = |form| lower(program, |op| aarch64::lower(op, form));
    match arch {
        Arch::X86_64 => vec![lower(program, x86_64::lower)],
        Arch::Riscv64 => vec![lower(program, riscv64::lower)],
        Arch::Aarch64 => vec![arm(RmwForm::ExclusiveLoop)],
        Arch::Aarch64Lse => vec![arm(RmwForm::Single)],
        Arch::Aarch64Outline => vec![arm(RmwForm::ExclusiveLoop), arm(RmwForm::Single)],
    }
}

/// `table` answers for accesses and thread fences, and with none for the rest.
fn lower(program: &Program, table: impl Fn(Op) -> Option<Lowering>) -> Program {
    let mut listing = program.listing.clone();
    let mut lower_thread = |thread: &Thread| {
        let mut code = Vec::with_capacity(thread.code.len());
        let mut moved_to = Vec::with_capacity(thread.code.len() + 1);
        for instruction in &thread.code {
            moved_to.push(code.len() as u32);
            match table(instruction.op) {
                Some(lowering) => code.extend(lowering.instructions().map(|(op, text)| {
                    listing.push(text);
                    let origin = Origin { listing: Some(listing.len() as u32 - 1), ..instruction.origin };
                    Instruction { op, origin }
                })),
                None if instruction.op == Op::Fence(Fence::Compiler) => {}
                None => code.push(*instruction),
            }
        }
        moved_to.push(code.len() as u32);
        for instruction in &mut code {
            if let Op::Jump { target } | Op::Branch { target, .. } = &mut instruction.op {
                *target = moved_to[*target as usize];
            }
        }
        Thread { name: thread.name.clone(), registers: thread.registers, code }
    };
    let threads = program.threads.iter().map(&mut lower_thread).collect();
    Program {
        locations: program.locations.clone(),
        threads,
        observed: program.observed.clone(),
        forbid: program.forbid.clone(),
        listing,
    }
}

/// One instruction serves both results of a compare-and-swap, so it takes the stronger of the orders.
fn either_order(success: Order, failure: Order) -> Order {
    if success == Order::SeqCst || failure == Order::SeqCst {
        Order::SeqCst
    } else {
        Order::from_halves(success.acquires() || failure.acquires(), success.releases())
    }
}
