//! Straight-line programs over the portable operations, which `diff` and `gen` make by the thousand.

use std::fmt;

use strum::{Display, VariantArray};

use crate::program::{Operation, Width};
use crate::read::lang::{Returns, SharedKind, Signature, Subject};

/// What a compare-and-swap expects when it is meant to fail.
pub(super) const NEVER_WRITTEN: u64 = 999;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Act {
    Call(Operation),
    PlainLoad,
    PlainStore,
    /// A call with an operand that tempts a short cut.
    Special(Operation, Special),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, VariantArray)]
pub(super) enum Special {
    #[strum(to_string = "0")]
    Zero,
    #[strum(to_string = "the same value")]
    Same,
    #[strum(to_string = "a negative number")]
    Negative,
    /// Past 32 bits, or else the top bit.
    #[strum(to_string = "a large number")]
    Large,
}

impl Act {
    pub(super) fn operation(self) -> Option<Operation> {
        if let Act::Call(operation) | Act::Special(operation, _) = self { Some(operation) } else { None }
    }
}

impl fmt::Display for Act {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Act::Call(operation) => write!(f, "`{operation}`"),
            Act::Special(operation, operand) => write!(f, "`{operation}` of {operand}"),
            Act::PlainLoad => f.write_str("plain load"),
            Act::PlainStore => f.write_str("plain store"),
        }
    }
}

/// The kind of location that an act works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, VariantArray)]
pub(super) enum Medium {
    Word,
    Flag,
    Plain,
}

/// An act, in one of the ways that it can go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Letter {
    pub act: Act,
    /// Its arguments are such that it leaves the initial value alone: a compare-and-swap that
    /// expects another, or an advance to where the location already is.
    pub idle: bool,
}

impl Letter {
    pub(super) fn call(operation: Operation) -> Letter {
        Letter { act: Act::Call(operation), idle: false }
    }

    pub(super) fn all() -> Vec<Letter> {
        Letter::of(Operation::core())
    }

    /// The operation with each special operand, if it takes one.
    pub(super) fn special(operation: Operation) -> impl Iterator<Item = Letter> {
        let call = Letter::call(operation);
        let takes_one = Signature::of(operation).value && !call.initialises() && !call.numbers_a_bit();
        let operands = Special::VARIANTS.iter().filter(move |_| takes_one);
        operands.map(move |&operand| Letter { act: Act::Special(operation, operand), idle: false })
    }

    /// Those of the operations, and the plain accesses.
    pub(super) fn of(operations: impl Iterator<Item = Operation>) -> Vec<Letter> {
        let mut letters = Vec::new();
        for operation in operations {
            letters.push(Letter::call(operation));
            if Signature::of(operation).expected || operation == Operation::MonotonicAdvance {
                letters.push(Letter { idle: true, ..Letter::call(operation) });
            }
        }
        letters.extend([Act::PlainLoad, Act::PlainStore].map(|act| Letter { act, idle: false }));
        letters
    }

    /// None for a barrier.
    pub(super) fn medium(self) -> Option<Medium> {
        let Some(operation) = self.act.operation() else { return Some(Medium::Plain) };
        match Signature::of(operation).subject {
            Subject::None => None,
            Subject::Atomic => Some(Medium::Word),
            Subject::Flag => Some(Medium::Flag),
        }
    }

    pub(super) fn reads(self) -> bool {
        match self.act {
            Act::Call(operation) | Act::Special(operation, _) => {
                Signature::of(operation).returns != Returns::Nothing
            }
            act => act == Act::PlainLoad,
        }
    }

    pub(super) fn may_write(self) -> bool {
        use Operation::*;
        match self.act {
            Act::Call(Read | ReadAcquire | ReadMembarrier | UnlockedTestFlag) | Act::PlainLoad => false,
            Act::Call(MonotonicAdvance) => !self.idle,
            _ => self.medium().is_some(),
        }
    }

    /// Whether it is legal only before other threads know the location.
    pub(super) fn initialises(self) -> bool {
        matches!(self.act, Act::Call(Operation::Init | Operation::InitFlag))
    }

    pub(super) fn compares(self) -> bool {
        self.act.operation().is_some_and(|operation| Signature::of(operation).expected)
    }

    /// Whether its operand is the number of a bit.
    pub(super) fn numbers_a_bit(self) -> bool {
        matches!(self.update(), Some(Operation::TestAndSetBit | Operation::TestAndClearBit))
    }

    /// Its operation, whatever order that has in its name.
    fn update(self) -> Option<Operation> {
        self.act.operation().map(Operation::full)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Step {
    pub letter: Letter,
    /// An index into [`Sketch::variables`]. A barrier has none.
    pub variable: Option<usize>,
    /// It runs only if the thread's last observed read found another value than the initial one.
    pub guarded: bool,
    pub value: u64,
    pub expected: u64,
}

impl Step {
    pub(super) fn new(letter: Letter, variable: usize) -> Step {
        Step { letter, variable: letter.medium().map(|_| variable), guarded: false, value: 0, expected: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Variable {
    pub medium: Medium,
    pub initial: u64,
    /// One step uses it, only for the ordering that this gives, and nothing about it is observed.
    pub private: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Sketch {
    pub width: Width,
    pub variables: Vec<Variable>,
    pub threads: Vec<Vec<Step>>,
}

impl Sketch {
    /// Renumbers the variables by first use, and gives the writes to each values that tell them apart.
    /// Those that the steps number from `first_private` on are private.
    pub(super) fn new(width: Width, mut threads: Vec<Vec<Step>>, first_private: usize) -> Sketch {
        threads.retain(|steps| !steps.is_empty());
        let (mut numbers, mut variables) = (Vec::new(), Vec::new());
        for private in [false, true] {
            for step in threads.iter().flatten() {
                if let (Some(number), Some(medium)) = (step.variable, step.letter.medium())
                    && (number >= first_private) == private
                    && !numbers.contains(&number)
                {
                    numbers.push(number);
                    variables.push(Variable { medium, initial: 0, private });
                }
            }
        }
        for step in threads.iter_mut().flatten() {
            step.variable = numbers.iter().position(|&number| Some(number) == step.variable);
        }
        let mut sketch = Sketch { width, variables, threads };
        (0..sketch.variables.len()).for_each(|variable| sketch.give_values(variable));
        sketch
    }

    /// One thread that does only this.
    pub(super) fn alone(letter: Letter, width: Width) -> Sketch {
        Sketch::new(width, vec![vec![Step::new(letter, 0)]], 1)
    }

    fn give_values(&mut self, variable: usize) {
        let mut steps: Vec<&mut Step> =
            self.threads.iter_mut().flatten().filter(|step| step.variable == Some(variable)).collect();
        // An operation that clears bits gets some of its own to clear.
        let clears = steps.iter().any(|step| {
            matches!(step.letter.update(), Some(Operation::FetchAnd | Operation::TestAndClearBit))
                || matches!(step.letter.act, Act::Special(_, Special::Zero | Special::Same))
        });
        let initial = if clears { 0xf0 } else { 0 };
        self.variables[variable].initial = initial;
        steps.retain(|step| step.letter.may_write());
        for (index, step) in steps.iter_mut().enumerate() {
            step.value = match (step.letter.act, step.letter.update()) {
                (Act::Special(_, Special::Zero), _) => 0,
                (Act::Special(_, Special::Same), _) => initial,
                (Act::Special(_, Special::Negative), _) => self.width.cut(u64::MAX),
                (Act::Special(_, Special::Large), _) => 1 << (self.width.bits() - 1).min(32),
                (_, Some(Operation::FetchAnd)) => 0xff ^ (0x10 << (index % 4)),
                (_, Some(Operation::MonotonicAdvance)) => initial + (1 << (index % 31)),
                (_, Some(Operation::TestAndSetBit)) => index as u64 % 4,
                (_, Some(Operation::TestAndClearBit)) => 4 + index as u64 % 4,
                _ => 1 << (index % 31),
            };
        }
        let other = steps.iter().find(|step| !step.letter.idle).map_or(NEVER_WRITTEN, |step| step.value);
        for step in steps {
            step.expected = if step.letter.idle { other } else { initial };
        }
    }

    pub(super) fn steps(&self) -> impl Iterator<Item = &Step> {
        self.threads.iter().flatten()
    }

    pub(super) fn size(&self) -> usize {
        self.steps().count()
    }

    pub(super) fn first_private(&self) -> usize {
        self.variables.iter().take_while(|variable| !variable.private).count()
    }

    pub(super) fn kind(&self, variable: &Variable) -> SharedKind {
        match variable.medium {
            Medium::Word => SharedKind::Atomic(self.width),
            Medium::Plain => SharedKind::Plain(self.width),
            Medium::Flag => SharedKind::Flag,
        }
    }

    /// Whether what the step reads is part of the outcome.
    pub(super) fn observes(&self, step: &Step) -> bool {
        step.letter.reads() && step.variable.is_some_and(|variable| !self.variables[variable].private)
    }
}
