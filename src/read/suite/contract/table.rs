//! Which operation is held to which shape, and under what name.
//!
//! What follows a dot in a name makes the test a variant: another way to break the same promise.

use strum::VariantArray;

use super::call::{Call, Mode};
use super::{Row, Shape, compiler, order, paths, values};
use crate::program::Operation::{self, *};
use crate::program::Order;
use crate::read::suite::{COMPILER, OWN_C};

pub(super) const VALUES: &str = "values";
pub(super) const FULL: &str = "full-barrier";
pub(super) const ONE_WAY: &str = "one-way";

/// A name in which `*` stands for the operation's, a tag, how the operation is called, and the shape.
type Line = (&'static str, &'static str, Mode, Shape);

const UPDATE: &[Line] = &[
    ("*-values", VALUES, Mode::Usual, values::is_atomic),
    ("*-values.edges", VALUES, Mode::Usual, values::edges),
    NEIGHBOURS,
    ("*-values.flags", COMPILER, Mode::Usual, paths::keeps_flags),
];
const CUT: Line = ("*-values.cut", OWN_C, Mode::Usual, values::cuts_expected);
const REREAD: Line = ("*-values.reread", COMPILER, Mode::Failing, paths::reports_loss);
const RETRIES: Line = ("*-values.retries", COMPILER, Mode::Usual, paths::retries);
const NEIGHBOURS: Line = ("*-values.neighbours", VALUES, Mode::Usual, values::neighbours);
const BIT: &[Line] = &[("*-values.same-bit", VALUES, Mode::Usual, values::same_bit)];

const KEEPS_STORES: Line = ("*-keeps-stores", COMPILER, Mode::Usual, compiler::keeps_stores);
const KEEPS_LOADS: Line = ("*-keeps-loads", COMPILER, Mode::Usual, compiler::keeps_loads);
const ACROSS: Line = ("*-across", FULL, Mode::Usual, order::across);
const AFTER: Line = ("*-after", FULL, Mode::Usual, order::after);
const AS_FENCE: Line = ("*-as-fence", FULL, Mode::Usual, order::as_fence);

const FULL_STORE: &[Line] = &[
    ("*-before", FULL, Mode::Usual, order::before),
    AFTER,
    ("*-after.store", FULL, Mode::Usual, order::after_store),
    ("*-after.contended", COMPILER, Mode::Usual, paths::is_full),
    ACROSS,
    KEEPS_STORES,
];
const FULL_UPDATE: &[Line] = &[("*-handover", FULL, Mode::Usual, order::handover), KEEPS_LOADS];
const FULL_WHEN_IDLE: &[Line] = &[
    ("*-before.idle", FULL, Mode::Idle, order::before),
    ("*-across.idle", FULL, Mode::Idle, order::across),
    ("*-handover.idle", FULL, Mode::Idle, order::acquires),
];
const FULL_BIT_WHEN_IDLE: &[Line] = &[
    FULL_WHEN_IDLE[0],
    FULL_WHEN_IDLE[1],
    // The other thread's store leaves the usual call with nothing to do.
    ("*-handover.idle", FULL, Mode::Usual, order::acquires),
];
const FULL_WHEN_FAILING: &[Line] = &[
    ("*-failed-before", FULL, Mode::Failing, order::before),
    ("*-failed-before.load", FULL, Mode::Failing, order::before_load),
    ("*-failed-after", FULL, Mode::Failing, order::after),
    ("*-failed-across", FULL, Mode::Failing, order::across),
    ("*-failed-as-fence", FULL, Mode::Failing, order::as_fence),
    ("*-failed-handover", FULL, Mode::Failing, order::acquires),
    ("*-failed-keeps-loads", COMPILER, Mode::Failing, compiler::keeps_loads),
];
const ACQUIRE_UPDATE: &[Line] = &[
    ("*-handover", ONE_WAY, Mode::Usual, order::acquires),
    ("*-handover.contended", COMPILER, Mode::Usual, paths::acquires),
    KEEPS_LOADS,
];
const ACQUIRE_WHEN_IDLE: &[Line] = &[
    ("*-handover.idle", ONE_WAY, Mode::Idle, order::acquires),
    ("*-keeps-loads.idle", COMPILER, Mode::Idle, compiler::keeps_loads),
];
const RELEASE_UPDATE: &[Line] = &[
    ("*-handover", ONE_WAY, Mode::Usual, order::releases),
    ("*-handover.contended", COMPILER, Mode::Usual, paths::releases),
    KEEPS_STORES,
];
const RELEASE_WHEN_IDLE: &[Line] = &[("*-handover.idle", ONE_WAY, Mode::Idle, order::releases_idly)];

/// The tests of flags, and of what a barrier does to the processor, are files: they have no widths.
fn lines(operation: Operation) -> Vec<Line> {
    let usual = |name, tag, shape: Shape| (name, tag, Mode::Usual, shape);
    let store = |name| usual(name, COMPILER, compiler::is_not_dropped);
    match operation {
        Init | UnlockedWrite => vec![usual("*-values", VALUES, values::is_published), NEIGHBOURS],
        Read => vec![
            usual("read-write-values.read", VALUES, values::is_whole),
            usual("read-write-values.init", COMPILER, values::finds_init),
            usual("*-spin", VALUES, compiler::spins),
        ],
        Write => vec![
            usual("read-write-values.write", VALUES, values::is_whole),
            usual("read-write-values.neighbours", VALUES, values::neighbours),
            store("*-spin"),
        ],
        ReadAcquire => vec![
            usual("acquire-release-values.read", VALUES, values::is_whole),
            usual("acquire-release-handover.read", ONE_WAY, order::acquires),
            KEEPS_LOADS,
        ],
        WriteRelease => vec![
            usual("acquire-release-values.write", VALUES, values::is_whole),
            usual("acquire-release-values.neighbours", VALUES, values::neighbours),
            usual("acquire-release-handover.write", ONE_WAY, order::releases),
            usual("acquire-release-handover.contended", COMPILER, paths::releases),
            KEEPS_STORES,
            store("*-spin"),
        ],
        ReadMembarrier => vec![
            usual("membarrier-values.read", VALUES, values::is_whole),
            usual("*-before-relaxed", FULL, order::before),
            usual("*-before-relaxed.load", FULL, order::before_load),
            usual("*-handover", FULL, order::acquires),
            AFTER,
            ACROSS,
            AS_FENCE,
            KEEPS_LOADS,
        ],
        WriteMembarrier => {
            let own = [
                usual("membarrier-values.write", VALUES, values::is_whole),
                usual("membarrier-values.neighbours", VALUES, values::neighbours),
                usual("*-handover", FULL, order::releases),
                ("*-across.idle", COMPILER, Mode::Idle, order::across),
                AS_FENCE,
            ];
            [&own, FULL_STORE].concat()
        }
        MonotonicAdvance => {
            let own = [
                RETRIES,
                usual("*-handover.overtaken", COMPILER, paths::is_overtaken),
                ("*-idle-across", FULL, Mode::Idle, order::across),
            ];
            [UPDATE, FULL_STORE, FULL_UPDATE, &own].concat()
        }
        ReadBarrier => vec![KEEPS_LOADS],
        WriteBarrier => vec![KEEPS_STORES],
        MemoryBarrier => vec![KEEPS_LOADS, KEEPS_STORES],
        _ if operation.is_update() => of_update(operation),
        _ => Vec::new(),
    }
}

fn of_update(operation: Operation) -> Vec<Line> {
    let (ordering, when_idle) = match operation.weakened() {
        None => ([FULL_STORE, FULL_UPDATE].concat(), FULL_WHEN_IDLE),
        Some(Order::Acquire) => (ACQUIRE_UPDATE.to_vec(), ACQUIRE_WHEN_IDLE),
        Some(Order::Release) => (RELEASE_UPDATE.to_vec(), RELEASE_WHEN_IDLE),
        // It alone has no memory clobber to say what it reads.
        Some(_) => (vec![("*-values.init", COMPILER, Mode::Usual, values::finds_init as Shape)], &[][..]),
    };
    let is_bit = matches!(operation.full(), TestAndSetBit | TestAndClearBit);
    let mut lines = [UPDATE, &ordering].concat();
    lines.extend(match operation.full() {
        CompareExchange => &[CUT, REREAD][..],
        CompareExchangeWeak => &[CUT],
        _ => &[RETRIES],
    });
    lines.extend(if is_bit { BIT } else { &[] });
    lines.extend(match operation.weakened() {
        None if is_bit => FULL_BIT_WHEN_IDLE,
        // With nothing to do it orders nothing, like a try for a flag that is taken.
        Some(_) if is_bit => &[],
        _ => when_idle,
    });
    if operation == CompareExchange {
        lines.extend(FULL_WHEN_FAILING);
    }
    lines
}

pub(super) fn rows() -> Vec<Row> {
    let of = |&operation: &Operation| {
        lines(operation).into_iter().map(move |(name, tag, mode, shape)| Row {
            name: name.replace('*', &dashed(operation)),
            tag,
            call: Call { operation, mode },
            shape,
        })
    };
    Operation::VARIANTS.iter().flat_map(of).collect()
}

pub(super) fn dashed(operation: Operation) -> String {
    operation.to_string().replace('_', "-")
}
