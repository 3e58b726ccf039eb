//! How a test of ordering uses an operation: what it passes, and how it tells what the call found.

use crate::program::Operation::{self, *};
use crate::read::lang::{Returns, Signature, Subject};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    /// A load loads, and all else changes its location.
    Usual,
    /// Its operand leaves the location as it is, which tempts a short cut.
    Idle,
    /// A compare-and-swap that expects a value which is never there.
    Failing,
}

/// A barrier is taken together with a volatile access: the store after it, or the load before it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Call {
    pub operation: Operation,
    pub mode: Mode,
}

impl Call {
    /// What its location starts with.
    pub(super) fn initial(self) -> u64 {
        match (self.operation.full(), self.mode) {
            // These orders are promised only of a call that changes the bit, which another thread flips first.
            _ if self.operation == TestAndSetBitAcquire => 1,
            _ if self.operation == TestAndClearBitAcquire => 0,
            (FetchSub | SubFetch, _) => 3,
            // The foreign value is then 0, for which a compiler may choose another instruction.
            (Exchange, Mode::Idle) => 6,
            (FetchAnd | TestAndClearBit, Mode::Usual) | (TestAndSetBit | MonotonicAdvance, Mode::Idle) => 1,
            _ => 0,
        }
    }

    /// What a usual call leaves in place of that.
    pub(super) fn written(self) -> u64 {
        self.initial() ^ 1
    }

    /// A value for another thread to store, which the call can tell from both.
    pub(super) fn foreign(self) -> u64 {
        self.initial() ^ if matches!(self.operation.full(), TestAndSetBit | TestAndClearBit) { 7 } else { 6 }
    }

    /// A call on the initial value, whose result is not used.
    pub(super) fn act(self, place: &str) -> String {
        let (operation, initial) = (self.operation, self.initial());
        let (signature, operand) = (Signature::of(operation), self.operand(initial));
        match operation.full() {
            _ if signature.subject == Subject::None => format!("{operation}();\nvolatile_store({place}, 1);"),
            _ if self.mode == Mode::Failing => format!("expected = 9;\n{operation}({place}, expected, 5);"),
            CompareExchange => format!("expected = {initial};\n{operation}({place}, expected, {operand});"),
            CompareExchangeWeak => format!(
                "expected = {initial};\n\
                 while (!{operation}({place}, expected, {operand}) && expected == {initial}) {{}}"
            ),
            _ if signature.value => format!("{operation}({place}, {operand});"),
            _ => format!("{operation}({place});"),
        }
    }

    /// A call that assigns `local`, which is then [`Call::sign`] if the call found `value`.
    pub(super) fn look(self, place: &str, value: u64, local: &str) -> String {
        let (operation, operand) = (self.operation, self.operand(value));
        let signature = Signature::of(operation);
        if signature.subject == Subject::None {
            format!("{local} = volatile_load({place});\n{operation}();")
        } else if self.mode == Mode::Failing {
            format!("{local} = 9;\n{operation}({place}, {local}, 5);")
        } else if signature.expected {
            format!("expected = {value};\n{local} = {operation}({place}, expected, {operand});")
        } else if signature.value {
            format!("{local} = {operation}({place}, {operand});")
        } else {
            format!("{local} = {operation}({place});")
        }
    }

    pub(super) fn sign(self, value: u64) -> u64 {
        match self.operation.full() {
            CompareExchange | CompareExchangeWeak if self.mode != Mode::Failing => 1,
            TestAndSetBit | TestAndClearBit => value & 1,
            AddFetch => value + self.operand(value),
            SubFetch => value - self.operand(value),
            MonotonicAdvance => value.max(self.operand(value)),
            _ => value,
        }
    }

    /// Whether it is, or may be made as, only a load.
    pub(super) fn only_loads(self) -> bool {
        self.mode != Mode::Usual || !Signature::of(self.operation).value
    }

    pub(super) fn loads(self) -> bool {
        Signature::of(self.operation).returns != Returns::Nothing
    }

    /// For a call that is meant to find `value`.
    fn operand(self, value: u64) -> u64 {
        match (self.operation.full(), self.mode) {
            (TestAndSetBit | TestAndClearBit, _) | (FetchAnd, Mode::Usual) => 0,
            (MonotonicAdvance, _) => u64::from(value == self.initial()),
            (FetchAnd, _) => u64::MAX,
            (Exchange | CompareExchange | CompareExchangeWeak, Mode::Idle) => value,
            (CompareExchange | CompareExchangeWeak, _) => value + 1,
            (_, Mode::Idle) => 0,
            _ => 1,
        }
    }
}

/// The subject of a sentence.
impl std::fmt::Display for Call {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let operation = self.operation;
        match self.mode {
            Mode::Idle => write!(f, "A call of `{operation}` that changes nothing"),
            Mode::Failing => write!(f, "A `{operation}` that fails"),
            Mode::Usual if Signature::of(operation).expected => write!(f, "A `{operation}` that succeeds"),
            Mode::Usual => write!(f, "`{operation}`"),
        }
    }
}
