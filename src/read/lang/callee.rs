//! What code can call without defining it, and what each takes and gives.

use std::fmt;

use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::program::{Operation, Order, RmwOp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Callee {
    Operation(Operation),
    Primitive(Primitive),
}

/// What backends are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Primitive {
    AtomicLoad,
    AtomicStore,
    AtomicExchange,
    AtomicFetchAdd,
    AtomicFetchSub,
    AtomicFetchAnd,
    AtomicFetchOr,
    AtomicFetchXor,
    AtomicCompareExchange,
    AtomicCompareExchangeWeak,
    AtomicThreadFence,
    AtomicSignalFence,
    VolatileLoad,
    VolatileStore,
    MemoryClobber,
}

/// The arguments come in the order of these fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Signature {
    pub subject: Subject,
    pub expected: bool,
    pub value: bool,
    /// For each order that it takes, those that C allows there, weakest first.
    pub orders: &'static [&'static [Order]],
    pub returns: Returns,
}

/// The location that a call works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    None,
    Atomic,
    Flag,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Returns {
    Nothing,
    /// A value of the location's width.
    Value,
    /// 0 or 1.
    Truth,
}

const LOAD_ORDERS: &[Order] = &[Order::Relaxed, Order::Acquire, Order::SeqCst];
const STORE_ORDERS: &[Order] = &[Order::Relaxed, Order::Release, Order::SeqCst];
pub(super) const ORDERS: &[Order] =
    &[Order::Relaxed, Order::Acquire, Order::Release, Order::AcqRel, Order::SeqCst];

const BARRIER: Signature = Signature {
    subject: Subject::None,
    expected: false,
    value: false,
    orders: &[],
    returns: Returns::Nothing,
};
const LOAD: Signature = Signature { subject: Subject::Atomic, returns: Returns::Value, ..BARRIER };
const STORE: Signature = Signature { subject: Subject::Atomic, value: true, ..BARRIER };
const UPDATE: Signature = Signature { value: true, ..LOAD };
const COMPARE: Signature = Signature { expected: true, returns: Returns::Truth, ..UPDATE };
const FLAG: Signature = Signature { subject: Subject::Flag, ..BARRIER };

impl Callee {
    pub(crate) fn all() -> impl Iterator<Item = Callee> {
        let operations = Operation::VARIANTS.iter().copied().map(Callee::Operation);
        operations.chain(Primitive::VARIANTS.iter().copied().map(Callee::Primitive))
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Callee::Operation(operation) => operation.into(),
            Callee::Primitive(primitive) => primitive.into(),
        }
    }

    pub(crate) fn signature(self) -> Signature {
        match self {
            Callee::Operation(operation) => Signature::of(operation),
            Callee::Primitive(primitive) => primitive.signature(),
        }
    }

    /// A file's own function may take the name of an optional operation, and of nothing else.
    pub(super) fn is_reserved(self) -> bool {
        !matches!(self, Callee::Operation(operation) if operation.is_optional())
    }

    /// What a test may count on, in a few words.
    pub(crate) fn promise(self) -> &'static str {
        use Operation::*;
        match self {
            Callee::Operation(operation) if let Some(order) = operation.weakened() => match order {
                Order::Acquire => "acquire",
                Order::Release => "release",
                _ => "no ordering",
            },
            Callee::Primitive(Primitive::VolatileLoad | Primitive::VolatileStore) => {
                "primitive: modelled as relaxed"
            }
            Callee::Primitive(Primitive::MemoryClobber) => "primitive: holds back only the compiler",
            Callee::Primitive(_) => "primitive: as in C11",
            Callee::Operation(Init | InitFlag) => "not atomic: only before publication",
            Callee::Operation(Read | Write | UnlockedWrite | UnlockedTestFlag | SpinDelay) => "no ordering",
            Callee::Operation(ReadAcquire | TestSetFlag) => "acquire",
            Callee::Operation(WriteRelease | ClearFlag) => "release",
            Callee::Operation(CompilerBarrier) => "holds back only the compiler",
            Callee::Operation(ReadBarrier) => "orders reads",
            Callee::Operation(WriteBarrier) => "orders writes",
            Callee::Operation(_) => "full barrier",
        }
    }

    /// A call with a name for each argument: `compare_exchange(x, expected, new)`.
    pub(crate) fn usage(self) -> String {
        format!("{self}({})", self.signature().parameters().join(", "))
    }
}

impl fmt::Display for Callee {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Signature {
    pub(crate) fn of(operation: Operation) -> Signature {
        use Operation::*;
        match operation.full() {
            Read | ReadAcquire | ReadMembarrier => LOAD,
            Init | Write | UnlockedWrite | WriteRelease | WriteMembarrier => STORE,
            CompareExchange | CompareExchangeWeak => COMPARE,
            TestAndSetBit | TestAndClearBit => Signature { returns: Returns::Truth, ..UPDATE },
            InitFlag | ClearFlag => FLAG,
            TestSetFlag | UnlockedTestFlag => Signature { returns: Returns::Truth, ..FLAG },
            CompilerBarrier | ReadBarrier | WriteBarrier | MemoryBarrier | SpinDelay => BARRIER,
            _ => UPDATE,
        }
    }

    /// The usual name of each argument.
    pub(crate) fn parameters(self) -> Vec<&'static str> {
        let parameters = [
            (self.subject == Subject::Atomic, "x"),
            (self.subject == Subject::Flag, "f"),
            (self.expected, "expected"),
            (self.value, if self.expected { "new" } else { "v" }),
            (self.orders.len() == 1, "order"),
            (self.orders.len() == 2, "success"),
            (self.orders.len() == 2, "failure"),
        ];
        parameters.into_iter().filter_map(|(taken, name)| taken.then_some(name)).collect()
    }

    pub(crate) fn arity(self) -> usize {
        let taken = [self.subject != Subject::None, self.expected, self.value];
        taken.into_iter().filter(|taken| *taken).count() + self.orders.len()
    }
}

impl Primitive {
    pub(crate) fn signature(self) -> Signature {
        use Primitive::*;
        match self {
            AtomicLoad => Signature { orders: &[LOAD_ORDERS], ..LOAD },
            AtomicStore => Signature { orders: &[STORE_ORDERS], ..STORE },
            AtomicExchange | AtomicFetchAdd | AtomicFetchSub | AtomicFetchAnd | AtomicFetchOr
            | AtomicFetchXor => Signature { orders: &[ORDERS], ..UPDATE },
            AtomicCompareExchange | AtomicCompareExchangeWeak => {
                Signature { orders: &[ORDERS, LOAD_ORDERS], ..COMPARE }
            }
            AtomicThreadFence | AtomicSignalFence => Signature { orders: &[ORDERS], ..BARRIER },
            VolatileLoad => LOAD,
            VolatileStore => STORE,
            MemoryClobber => BARRIER,
        }
    }

    /// What it computes, if it is a read-modify-write that always writes.
    pub(crate) fn rmw(self) -> Option<RmwOp> {
        match self {
            Primitive::AtomicExchange => Some(RmwOp::Exchange),
            Primitive::AtomicFetchAdd => Some(RmwOp::Add),
            Primitive::AtomicFetchSub => Some(RmwOp::Sub),
            Primitive::AtomicFetchAnd => Some(RmwOp::And),
            Primitive::AtomicFetchOr => Some(RmwOp::Or),
            Primitive::AtomicFetchXor => Some(RmwOp::Xor),
            _ => None,
        }
    }
}
