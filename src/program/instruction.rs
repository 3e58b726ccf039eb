//! The instructions of the register machine.
//!
//! Dependencies are syntactic, as on the machines: a result depends on every register that its
//! instruction names, even in `r ^ r`.

use serde::{Deserialize, Serialize};
use strum::Display;

use super::{BinOp, LocationId, Operand, Operation, Reg, TernOp, Width};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Instruction {
    pub op: Op,
    pub origin: Origin,
}

/// Where an instruction came from, for explanations. It never changes what the instruction does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Origin {
    /// The line of the test's file, from 1. It is 0 when not known.
    pub line: u32,
    /// The portable operation that the test called there.
    pub operation: Option<Operation>,
    /// An index into `Program::listing`.
    pub listing: Option<u32>,
}

/// Values are cut to `width` on the way to memory, and zero-extended on the way back.
///
/// An access of [`Width::U128`] moves pairs: each of its data registers stands for itself and the next
/// ([`Reg::high`]), and a constant is zero-extended. It is one single-copy atomic access, whose halves share
/// their dependencies, unless it [tears](Op::tears).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    Move {
        dst: Reg,
        src: Operand,
    },
    Binary {
        dst: Reg,
        op: BinOp,
        lhs: Operand,
        rhs: Operand,
    },
    /// Only machine code has it.
    Ternary {
        dst: Reg,
        op: TernOp,
        operands: [Operand; 3],
    },
    /// The low `width` of `src`, extended.
    Extend {
        dst: Reg,
        src: Operand,
        width: Width,
        signed: bool,
    },
    /// `csel` or `cmov`. It depends on the chosen operand, and more weakly (Arm's pick) on `condition`.
    Select {
        dst: Reg,
        condition: Operand,
        then: Operand,
        otherwise: Operand,
    },
    Jump {
        target: u32,
    },
    /// Jumps if `condition` is not 0. Either way, what follows has a control dependency on it.
    Branch {
        condition: Operand,
        target: u32,
    },
    /// Fails if `condition` is 0. It carries no dependency: watching a value must not order it.
    Check {
        condition: Operand,
        fault: Fault,
    },
    Load {
        dst: Reg,
        address: Address,
        width: Width,
        order: Order,
    },
    Store {
        src: Operand,
        address: Address,
        width: Width,
        order: Order,
    },
    /// Puts the old value in `dst`. With none, it is Arm's form that returns nothing (`stadd`, or
    /// `wzr` as destination), whose read neither acquires nor is ordered by `dmb ishld`.
    Rmw {
        dst: Option<Reg>,
        op: RmwOp,
        operand: Operand,
        address: Address,
        width: Width,
        order: Order,
        form: RmwForm,
    },
    /// A strong compare-and-swap. `dst` is as for `Rmw`: compare it with `expected` to tell success.
    /// When it fails, it is a read with the order `failure`.
    Cas {
        dst: Option<Reg>,
        expected: Operand,
        new: Operand,
        address: Address,
        width: Width,
        order: Order,
        failure: Order,
        form: RmwForm,
    },
    /// `ldxr` or `lr`.
    LoadExclusive {
        dst: Reg,
        address: Address,
        width: Width,
        order: Order,
    },
    /// `stxr` or `sc`. It may fail at any time. `status` becomes 0 on success, else 1.
    StoreExclusive {
        status: Reg,
        src: Operand,
        address: Address,
        width: Width,
        order: Order,
    },
    /// `clrex`: drops the thread's reservation, so that its next store-exclusive fails.
    ClearExclusive,
    /// `dst` becomes 0 or 1, either at any time, and depends on nothing. 1 stands for a spurious event.
    /// It neither goes on happening for ever nor is sure to happen at all, so a hang is judged without it.
    Spurious {
        dst: Reg,
        chance: Chance,
    },
    Fence(Fence),
    /// Something that is not modelled, named by `Origin::listing`. Reaching it is inconclusive.
    Unsupported,
}

/// What a spurious event stands for. Only explanations tell them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Chance {
    /// A weak compare-and-swap fails.
    Failure,
    /// A store-exclusive succeeds, or a `wfe` ends, where the architecture does not promise that.
    Progress,
    /// A condition variable or a futex wakes a thread that nobody woke.
    Wake,
    /// A timed wait gives up. Unlike the others, that is sure to happen in the end.
    Timeout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Address {
    /// An index past the end fails with [`Fault::IndexOutOfRange`]. That of a 128-bit access counts pairs.
    Element { location: LocationId, index: Operand },
    /// Any bytes of one location, or of adjacent ones. Others fail with [`Fault::BadAddress`].
    Pointer { base: Operand, offset: i64 },
}

/// The ordering of an access or of a C11 fence.
///
/// Machine models read `Acquire`, `Release` and `AcqRel` as the instruction's annotations (`ldar`,
/// `stlr`, `ldaddal`; `.aq`, `.rl`, `.aqrl`), and `Plain` as `Relaxed`, but for
/// [tearing](Op::tears). x86-TSO ignores orders, and takes every read-modify-write as locked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, Serialize, Deserialize, schemars::JsonSchema)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub(crate) enum Order {
    /// Not atomic.
    Plain,
    Relaxed,
    /// An acquire that does not wait for an earlier release: Arm's `ldapr`.
    AcquirePc,
    /// A release that a later acquire does not wait for: RISC-V's `sw.rl` as diy7 means it.
    ReleasePc,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

impl Order {
    pub(crate) fn acquires(self) -> bool {
        matches!(self, Order::AcquirePc | Order::Acquire | Order::AcqRel | Order::SeqCst)
    }

    pub(crate) fn releases(self) -> bool {
        matches!(self, Order::ReleasePc | Order::Release | Order::AcqRel | Order::SeqCst)
    }

    /// Whether it is annotated so that a release stays before a later acquire.
    pub(crate) fn is_rcsc(self) -> bool {
        matches!(self, Order::Acquire | Order::Release | Order::AcqRel | Order::SeqCst)
    }

    /// The weakest atomic order that gives all that either does.
    pub(crate) fn join(self, other: Order) -> Order {
        if self == Order::SeqCst || other == Order::SeqCst {
            return Order::SeqCst;
        }
        Order::from_halves(self.acquires() || other.acquires(), self.releases() || other.releases())
    }

    /// The annotation with these two halves.
    pub(crate) fn from_halves(acquire: bool, release: bool) -> Order {
        match (acquire, release) {
            (false, false) => Order::Relaxed,
            (true, false) => Order::Acquire,
            (false, true) => Order::Release,
            (true, true) => Order::AcqRel,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum RmwOp {
    Exchange,
    Add,
    Sub,
    And,
    /// Clears the operand's bits (`ldclr`).
    AndNot,
    Or,
    Xor,
    Min,
    Max,
    SignedMin,
    SignedMax,
}

impl RmwOp {
    /// The value that an update writes.
    pub(crate) fn apply_wide(self, old: u128, operand: u128, width: Width) -> u128 {
        // In the top bits, every width carries and compares as the widest does.
        let spare = u128::BITS - width.bits();
        let (old, operand) = (old << spare, operand << spare);
        let new = match self {
            RmwOp::Exchange => operand,
            RmwOp::Add => old.wrapping_add(operand),
            RmwOp::Sub => old.wrapping_sub(operand),
            RmwOp::And => old & operand,
            RmwOp::AndNot => old & !operand,
            RmwOp::Or => old | operand,
            RmwOp::Xor => old ^ operand,
            RmwOp::Min => old.min(operand),
            RmwOp::Max => old.max(operand),
            RmwOp::SignedMin => (old as i128).min(operand as i128) as u128,
            RmwOp::SignedMax => (old as i128).max(operand as i128) as u128,
        };
        new >> spare
    }

    /// The same, for at most 64 bits.
    pub(crate) fn apply(self, old: u64, operand: u64, width: Width) -> u64 {
        self.apply_wide(old.into(), operand.into(), width) as u64
    }
}

/// How a read-modify-write is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum RmwForm {
    /// One instruction, or one C11 operation.
    Single,
    /// The last, successful turn of a load-exclusive and store-exclusive loop, with its branches. Its
    /// load acquires and its store releases as `order` says; `SeqCst` is RISC-V's `lr.aqrl`, `sc.rl`.
    ExclusiveLoop,
}

impl RmwForm {
    /// The orders of the read and of the write of a successful read-modify-write.
    pub(crate) fn halves(self, order: Order) -> (Order, Order) {
        match self {
            RmwForm::Single => (order, order),
            RmwForm::ExclusiveLoop => (
                Order::from_halves(order.acquires(), order == Order::SeqCst),
                Order::from_halves(false, order.releases()),
            ),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fence {
    /// C11's `atomic_thread_fence`. The mapping to a machine replaces it.
    Thread(Order),
    /// A memory clobber or a signal fence. It orders nothing in any model.
    Compiler,
    /// `fence`, `dmb`, `dsb` or `mfence`: orders the accesses `before` it with the accesses `after` it.
    Barrier { before: Accesses, after: Accesses },
    /// RISC-V's `fence.tso`.
    Tso,
    /// Arm's `isb`.
    Isb,
}

impl Fence {
    pub(crate) const FULL: Fence = Fence::Barrier { before: Accesses::All, after: Accesses::All };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Accesses {
    Reads,
    Writes,
    All,
}

/// A way in which one thread fails by itself.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Fault {
    #[strum(to_string = "false assertion")]
    Assertion,
    #[strum(to_string = "index out of range")]
    IndexOutOfRange,
    #[strum(to_string = "division by zero")]
    DivisionByZero,
    #[strum(to_string = "shift by 64 or more")]
    ShiftTooFar,
    #[strum(to_string = "write to read-only memory")]
    ReadOnly,
    #[strum(to_string = "access outside every location")]
    BadAddress,
}
