//! Whether a pass under RC11 needs something that a standard does not promise.

use itertools::Itertools;
use strum::{Display, VariantArray};

use super::explore::{Options, explore};
use crate::base::arch::{Arch, CModel, MemoryModel};
use crate::program::{Address, Fence, LocationId, Op, Order, Program, Thread};
use crate::translate::mapping;

/// The most steps of the search for load buffering.
const BUDGET: u64 = 1 << 15;

/// It displays as the end of a sentence about a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
pub(crate) enum Reliance {
    #[strum(to_string = "rests on a release sequence that C++20 and Rust do not have: see --c-model c++20")]
    ReleaseSequence,
    #[strum(to_string = "rests on RC11's ban on load buffering: ISO C still allows a failure")]
    BanOnLoadBuffering,
}

impl Reliance {
    /// Those of a `program` that passes under `options.c_model`.
    pub(crate) fn all(program: &Program, options: &Options) -> impl Iterator<Item = Reliance> {
        Reliance::VARIANTS.iter().copied().filter(move |reliance| reliance.of(program, options))
    }

    /// Whether such a program is known to fail without it.
    pub(crate) fn of(self, program: &Program, options: &Options) -> bool {
        match self {
            Reliance::ReleaseSequence => {
                options.c_model == CModel::C11
                    && program.threads.iter().any(writes_after_its_release)
                    && fails(program, MemoryModel::Cpp20, options)
            }
            Reliance::BanOnLoadBuffering => fails_by_load_buffering(program, options),
        }
    }
}

/// RISC-V has load buffering, and its mapping gives only what ISO C allows. That stays so without the orders
/// that have nothing to synchronise with, which mean nothing in C and order accesses on the machine.
fn fails_by_load_buffering(program: &Program, options: &Options) -> bool {
    let (program, options) =
        (without_unpaired_orders(program), Options { most_steps: Some(BUDGET), ..*options });
    program.threads.iter().any(store_may_pass_load)
        && mapping::standard(&program, Arch::Riscv64)
            .iter()
            .any(|code| fails(code, MemoryModel::Rvwmo, &options))
}

fn fails(program: &Program, model: MemoryModel, options: &Options) -> bool {
    !explore(program, model, &Options { first_failure: true, ..*options }).failures.is_empty()
}

/// An atomic access of a C11 program.
#[derive(Clone, Copy)]
struct Access {
    location: LocationId,
    reads: bool,
    writes: bool,
    acquires: bool,
    releases: bool,
}

fn atomic(op: Op) -> Option<Access> {
    let (order, failure) = match op {
        Op::Load { order, .. } | Op::Store { order, .. } | Op::Rmw { order, .. } => (order, Order::Relaxed),
        Op::Cas { order, failure, .. } => (order, failure),
        _ => return None,
    };
    let (Address::Element { location, .. }, _) = op.access()? else { return None };
    let (reads, writes) = (!matches!(op, Op::Store { .. }), op.may_write());
    let (acquires, releases) =
        (reads && (order.acquires() || failure.acquires()), writes && order.releases());
    (order != Order::Plain).then_some(Access { location, reads, writes, acquires, releases })
}

fn ops(thread: &Thread) -> impl Iterator<Item = Op> + Clone {
    thread.code.iter().map(|instruction| instruction.op)
}

fn atomics(thread: &Thread) -> impl Iterator<Item = Access> + Clone {
    ops(thread).filter_map(atomic)
}

fn has_loop(thread: &Thread) -> bool {
    ops(thread).zip(0..).any(|(op, pc)| op.successors(pc).any(|next| next <= pc))
}

/// Whether a write that releases nothing may follow one that does, to the same location.
fn writes_after_its_release(thread: &Thread) -> bool {
    let again = has_loop(thread).then(|| atomics(thread)).into_iter().flatten();
    let mut released = Vec::new();
    atomics(thread).chain(again).filter(|access| access.writes).any(|write| {
        released.extend(write.releases.then_some(write.location));
        !write.releases && released.contains(&write.location)
    })
}

/// Whether an atomic read may be followed by a write to memory with nothing to keep the two in order. It
/// does not follow jumps, so it can miss one.
fn store_may_pass_load(thread: &Thread) -> bool {
    let mut loose = false;
    ops(thread).any(|op| match (op, atomic(op)) {
        (Op::Fence(Fence::Thread(_)), _) => {
            loose = false;
            false
        }
        (_, Some(access)) => {
            let passes = loose && access.writes && !access.releases;
            loose |= access.reads && !access.acquires;
            passes
        }
        (_, None) => false,
    })
}

/// The locations that a thread may synchronise through.
struct Sides {
    acquired: Vec<LocationId>,
    released: Vec<LocationId>,
}

impl Sides {
    fn of(thread: &Thread) -> Sides {
        let fence = |does: fn(Order) -> bool| {
            ops(thread).any(|op| matches!(op, Op::Fence(Fence::Thread(order)) if does(order)))
        };
        let (acquires, releases) = (fence(Order::acquires), fence(Order::releases));
        let acquired = atomics(thread).filter(|access| access.acquires || (acquires && access.reads));
        let released = atomics(thread).filter(|access| access.releases || (releases && access.writes));
        Sides {
            acquired: acquired.map(|access| access.location).unique().collect(),
            released: released.map(|access| access.location).unique().collect(),
        }
    }
}

/// The same program in ISO C: an acquire of what no other thread releases is relaxed, and so is a release of
/// what no other acquires. What is seq_cst stays.
fn without_unpaired_orders(original: &Program) -> Program {
    let sides = original.threads.iter().map(Sides::of).collect_vec();
    let mut program = original.clone();
    for (index, thread) in program.threads.iter_mut().enumerate() {
        let others = || sides.iter().enumerate().filter(move |(other, _)| *other != index);
        let is_released =
            |location: &LocationId| others().any(|(_, other)| other.released.contains(location));
        let is_acquired =
            |location: &LocationId| others().any(|(_, other)| other.acquired.contains(location));
        let of_fences =
            (sides[index].acquired.iter().any(is_released), sides[index].released.iter().any(is_acquired));
        for instruction in &mut thread.code {
            let (acquire, release) = atomic(instruction.op)
                .map_or(of_fences, |access| (is_released(&access.location), is_acquired(&access.location)));
            let weaken = |order: &mut Order| {
                if !matches!(order, Order::Plain | Order::SeqCst) {
                    *order = Order::from_halves(acquire && order.acquires(), release && order.releases());
                }
            };
            match &mut instruction.op {
                Op::Load { order, .. } | Op::Store { order, .. } | Op::Rmw { order, .. } => weaken(order),
                Op::Cas { order, failure, .. } => [order, failure].into_iter().for_each(weaken),
                Op::Fence(fence @ Fence::Thread(_)) => {
                    if let Fence::Thread(order) = fence {
                        weaken(order);
                    }
                    if *fence == Fence::Thread(Order::Relaxed) {
                        *fence = Fence::Compiler;
                    }
                }
                _ => {}
            }
        }
    }
    program
}
