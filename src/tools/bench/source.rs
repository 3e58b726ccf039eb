//! The C of the benchmark's programs: the pieces in `c/`, joined to a backend's layer.

use itertools::Itertools;

use super::cell::{Kernel, Subject, Workload};
use crate::engines::hardware::PLATFORM;
use crate::program::{Operation, Width};
use crate::read::lang::{self, Signature};
use crate::translate::emit::Layer;

/// The most threads in one cell.
pub(crate) const MAX_THREADS: u32 = 1024;

pub(super) fn probe() -> String {
    [PLATFORM, include_str!("c/probe.c")].join("\n")
}

/// A program that knows each of `kernels` by its index.
pub(super) fn program(layer: &Layer, kernels: &[Kernel]) -> String {
    let pieces = kernels.iter().flat_map(|&kernel| pieces(kernel)).unique().join("\n");
    let table = kernels.iter().map(|kernel| format!("&bench_{kernel}")).join(", ");
    [
        &layer.header(),
        PLATFORM,
        include_str!("c/kernel.h"),
        &pieces,
        &format!("#define BENCH_MAX_THREADS {MAX_THREADS}"),
        &format!("static const struct bench_kernel *const bench_kernels[] = {{{table}}};"),
        include_str!("c/driver.c"),
    ]
    .join("\n")
}

/// Whether the layer has every operation that the kernel calls.
pub(super) fn supports(layer: &Layer, kernel: Kernel) -> bool {
    use Operation::*;
    let (operations, width): (&[Operation], _) = match kernel.name {
        Subject::Operation(operation) => (&[operation], kernel.width.map_or(Width::U32, |bits| bits.width())),
        Subject::Workload(Workload::Spinlock) => {
            (&[TestSetFlag, UnlockedTestFlag, ClearFlag, SpinDelay], Width::U32)
        }
        Subject::Workload(Workload::Lwlock) => (&[Read, CompareExchange, SubFetch, SpinDelay], Width::U32),
        Subject::Workload(Workload::Seqcount) => {
            (&[Read, Write, ReadAcquire, WriteRelease, ReadBarrier, WriteBarrier, SpinDelay], Width::U32)
        }
        Subject::Workload(Workload::HashBuild) => (&[Read, CompareExchange], Width::U64),
        Subject::Workload(Workload::HashProbe) => (&[Read], Width::U64),
    };
    operations.iter().all(|&operation| layer.require(operation, width).is_ok())
}

/// The C that defines `bench_<kernel>`, after the pieces that it shares with other kernels.
fn pieces(kernel: Kernel) -> Vec<String> {
    let join = include_str!("c/hash_join.h");
    let pieces: &[&str] = match kernel.name {
        Subject::Operation(operation) => &[include_str!("c/operations.h"), &instance(kernel, operation)],
        Subject::Workload(Workload::Spinlock) => &[include_str!("c/spinlock.h")],
        Subject::Workload(Workload::Lwlock) => &[include_str!("c/lwlock.h")],
        Subject::Workload(Workload::Seqcount) => &[include_str!("c/seqcount.h")],
        Subject::Workload(Workload::HashBuild) => &[join, include_str!("c/hash_build.h")],
        Subject::Workload(Workload::HashProbe) => &[join, include_str!("c/hash_probe.h")],
    };
    pieces.iter().map(|&piece| piece.to_owned()).collect()
}

fn instance(kernel: Kernel, operation: Operation) -> String {
    use Operation::*;
    let usage = match operation.full() {
        Read | ReadAcquire | ReadMembarrier | TestSetFlag | UnlockedTestFlag => "READS",
        Init | Write | UnlockedWrite | WriteRelease | WriteMembarrier => "WRITES",
        CompareExchange | CompareExchangeWeak => "SWAPS",
        MonotonicAdvance => "ADVANCES",
        InitFlag | ClearFlag => "CALLS",
        CompilerBarrier | ReadBarrier | WriteBarrier | MemoryBarrier | SpinDelay => "FENCES",
        _ => "UPDATES",
    };
    let arguments = format!("bench_{kernel}, BENCH_{usage}, lit_{kernel}");
    match kernel.width {
        Some(bits) => format!("BENCH_WORD({arguments}, {})", u32::from(bits)),
        None if Signature::of(operation).subject == lang::Subject::Flag => format!("BENCH_FLAG({arguments})"),
        None => format!("BENCH_BARRIER({arguments})"),
    }
}
