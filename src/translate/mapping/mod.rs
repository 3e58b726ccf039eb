//! The standard mappings from C11 to each architecture.
//!
//! Each architecture is one table from a primitive to its [`Lowering`]. Everything else in a
//! program, and so every dependency, stays as written.

mod aarch64;
mod riscv64;
mod weak;
mod wide;
mod x86_64;
mod ztso;

use crate::base::arch::{Arch, Isa};
use crate::program::{Fence, Instruction, Op, Order, Origin, Program, Reg, Thread};
use wide::Pairs;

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

    fn instructions(self) -> Lowered {
        let fence = |(fence, text)| (Op::Fence(fence), text);
        let all = [self.before.map(fence), self.op, self.after.map(fence)];
        all.into_iter().flatten().map(|(op, text)| (op, Some(text))).collect()
    }
}

/// The machine code that `program` becomes on `arch`, with the mnemonics of every access and fence in the
/// listing. Where there are two programs, either may run: LL/SC and then LSE for `aarch64-outline`, and on
/// `riscv64` the psABI's code and then clang's, if they differ. With 128 bits, x86-64 is without AVX and then with it.
pub(crate) fn standard(program: &Program, arch: Arch) -> Vec<Program> {
    use aarch64::Flavour;
    use riscv64::Amos;
    let arm = |flavour: Flavour| lower(program, flavour.pairs(), |op| aarch64::lower(op, flavour));
    let riscv = |amos| lower(program, Pairs::Amocas, |op| riscv64::lower(op, amos));
    let x86 = |pairs| lower(program, pairs, x86_64::lower);
    let mut ops = program.threads.iter().flat_map(|thread| &thread.code).map(|instruction| instruction.op);
    match arch {
        Arch::X86_64 if program.is_wide() => vec![x86(Pairs::Cmpxchg16b), x86(Pairs::Avx)],
        Arch::X86_64 => vec![x86(Pairs::Cmpxchg16b)],
        Arch::Riscv64 if ops.any(riscv64::can_be_widened) => vec![riscv(Amos::Words), riscv(Amos::Widened)],
        Arch::Riscv64 => vec![riscv(Amos::Words)],
        Arch::Riscv64Llsc => vec![riscv(Amos::None)],
        Arch::Riscv64Ztso => vec![lower(program, Pairs::Amocas, ztso::lower)],
        Arch::Aarch64 => vec![arm(Flavour::Exclusive)],
        Arch::Aarch64Lse => vec![arm(Flavour::Lse)],
        Arch::Aarch64Rcpc => vec![arm(Flavour::Rcpc)],
        Arch::Aarch64Outline => vec![arm(Flavour::Exclusive), arm(Flavour::Lse)],
    }
}

/// The instruction that a thread fence becomes on every CPU of `isa`, if it needs one, and its mnemonic.
pub(crate) fn fence(isa: Isa, order: Order) -> Option<(Fence, String)> {
    let op = Op::Fence(Fence::Thread(order));
    let lowering = match isa {
        Isa::X86_64 => x86_64::lower(op),
        Isa::Aarch64 => aarch64::lower(op, aarch64::Flavour::Exclusive),
        Isa::Riscv64 => riscv64::lower(op, riscv64::Amos::Words),
    };
    match lowering?.instructions().pop()? {
        (Op::Fence(fence), Some(text)) => Some((fence, text)),
        _ => None,
    }
}

/// Instructions of the machine, each with its mnemonics if it is to be listed.
type Lowered = Vec<(Op, Option<String>)>;

/// `table` answers for accesses of up to 64 bits and for thread fences, and with none for the rest.
fn lower(program: &Program, pairs: Pairs, table: impl Fn(Op) -> Option<Lowering>) -> Program {
    let mut listing = program.listing.clone();
    let mut lower_thread = |thread: &Thread| {
        let table = |op| wide::lower(op, pairs, Reg(thread.registers)).or_else(|| table(op));
        let mut weak = weak::lower(thread, table);
        let mut code = Vec::with_capacity(thread.code.len());
        let mut moved_to = Vec::with_capacity(thread.code.len() + 1);
        for (pc, &Instruction { op, origin }) in thread.code.iter().enumerate() {
            moved_to.push(code.len() as u32);
            let Some(lowered) = weak.remove(&pc).or_else(|| table(op).map(Lowering::instructions)) else {
                code.extend((op != Op::Fence(Fence::Compiler)).then_some(Instruction { op, origin }));
                continue;
            };
            for (op, text) in lowered {
                let index = text.is_some().then_some(listing.len() as u32);
                listing.extend(text);
                code.push(Instruction { op, origin: Origin { listing: index, ..origin } });
            }
        }
        moved_to.push(code.len() as u32);
        for instruction in &mut code {
            if let Op::Jump { target } | Op::Branch { target, .. } = &mut instruction.op {
                *target = moved_to[*target as usize];
            }
        }
        let spare = if code.iter().any(|instruction| instruction.op.is_wide()) { 2 } else { 0 };
        Thread { name: thread.name.clone(), registers: thread.registers + spare, code }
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
