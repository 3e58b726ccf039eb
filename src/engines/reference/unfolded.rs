//! Holds the search of machine code against the explorer, which the other tests here hold against the reference.

use std::sync::LazyLock;

use itertools::Itertools;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::loops::Findings;
use crate::base::arch::MemoryModel;
use crate::engines::explore::{Options, explore};
use crate::engines::unfold::{Failure, Report, as_image};
use crate::program::{Address, Op, Order, Program, RmwForm, Width};

/// Says whether both searches finished.
pub(super) fn check(program: &Program, model: MemoryModel, options: &Options) -> Result<bool, String> {
    let program = as_machine_code(program, model);
    let searched = (model != MemoryModel::Sc).then(|| as_image::search(&program, model, options));
    let Some(report) = searched.flatten() else { return Ok(false) };
    for trace in &report.failures {
        super::traced::replay(trace, model).map_err(|cause| format!("{cause}: {trace:#?}"))?;
    }
    let ours = findings(&report);
    if report.cut_short.is_none() {
        vary(&program, model, options, &report)?;
    }
    let explored = explore(&program, model, options);
    let (mut theirs, [we_finished, they_finished]) =
        (Findings::of(&explored), [report.cut_short.is_none(), explored.cut_short.is_none()]);
    // What else the other threads may get to after a fault is no more than a further failure.
    if ours.fault && theirs.fault {
        (theirs.race, theirs.hang) = (ours.race, ours.hang);
    }
    let complaint = match () {
        () if we_finished && !ours.covers(&theirs) => "misses something",
        () if they_finished && !theirs.covers(&ours) => "invents something",
        () => return Ok(we_finished && they_finished),
    };
    let code = program
        .threads
        .iter()
        .map(|it| it.code.iter().enumerate().map(|(pc, it)| format!("{pc} {:?}", it.op)).join("\n"));
    let outcomes = ours.outcomes.symmetric_difference(&theirs.outcomes).collect_vec();
    let kinds = [&ours, &theirs].map(|it| (it.fault, it.race, it.hang));
    Err(format!(
        "under {model}, the search of machine code {complaint}: {outcomes:?} {kinds:?}\n{}",
        code.format("\n\n")
    ))
}

/// No instruction is a whole loop, and a machine's acquires whether it writes or not.
///
/// The interpreter makes the halves of a load or a store that tears one after the other. That is the same as in no
/// order only where they are plain, and the model reorders those or either may go first. The others become atomic here.
pub(super) fn as_machine_code(program: &Program, model: MemoryModel) -> Program {
    let mut program = program.clone();
    for instruction in program.threads.iter_mut().flat_map(|thread| &mut thread.code) {
        if let Op::Rmw { form, .. } | Op::Cas { form, .. } = &mut instruction.op {
            *form = RmwForm::Single;
        }
        if let Op::Load { address, width: Width::U128, order, .. }
        | Op::Store { address, width: Width::U128, order, .. } = &mut instruction.op
            && !(*order == Order::Plain
                && matches!(model, MemoryModel::Armv8 | MemoryModel::Rvwmo | MemoryModel::Tso))
        {
            if *order == Order::Plain {
                *order = Order::Relaxed;
            }
            if let Address::Pointer { offset, .. } = address {
                *offset = 0;
            }
        }
        if let (Op::Cas { order, failure, .. }, false) = (&mut instruction.op, model.is_language()) {
            (*order, *failure) =
                [order.releases(), false].map(|it| Order::from_halves(order.acquires(), it)).into();
        }
    }
    program
}

pub(super) fn findings(report: &Report) -> Findings {
    let has = |kind: fn(&Failure) -> bool| report.failures.iter().any(|trace| kind(&trace.failure));
    Findings {
        outcomes: report.outcomes.iter().map(|outcome| outcome.values.clone()).collect(),
        fault: has(|failure| matches!(failure, Failure::Crash { .. })),
        race: has(|failure| matches!(failure, Failure::Race { .. })),
        hang: has(|failure| matches!(failure, Failure::Hang { .. })),
    }
}

/// Searches again, on several cores or with one saving switched off. That must change nothing.
fn vary(program: &Program, model: MemoryModel, options: &Options, whole: &Report) -> Result<(), String> {
    static CORES: LazyLock<ThreadPool> =
        LazyLock::new(|| ThreadPoolBuilder::new().num_threads(3).build().unwrap());
    let (name, options) = match whole.executions + whole.dead_branches {
        64.. => ("on several cores", Options { most_steps: None, ..*options }),
        leaves if leaves % 4 == 0 => ("without learning", Options { learning: false, ..*options }),
        leaves if leaves % 4 == 1 => {
            ("without private memory", Options { private_memory: false, ..*options })
        }
        _ => return Ok(()),
    };
    // From a thread of no pool, which takes on no other test's work while it waits.
    let search = || CORES.install(|| as_image::search(program, model, &options));
    let Some(other) = std::thread::scope(|scope| scope.spawn(search).join().unwrap()) else { return Ok(()) };
    let [ours, theirs] = [whole, &other].map(findings);
    let is_same = ours.covers(&theirs) && (other.cut_short.is_some() || theirs.covers(&ours));
    if is_same { Ok(()) } else { Err(format!("under {model} and {name}, it finds {theirs:?} for {ours:?}")) }
}
