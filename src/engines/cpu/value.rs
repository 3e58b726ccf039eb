//! What a register or a byte of private memory holds.

use super::doubts::Hypothesis;
use super::views::View;
use crate::program::{BinOp, Width, split_halves};

/// 64 bits, the events that they depend on, and whether they are in doubt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Value {
    pub(super) bits: u64,
    pub(super) view: View,
    pub(super) doubt: Doubt,
}

/// What an atomic instruction moves: up to 128 bits, which are in no doubt and share their dependencies.
#[derive(Clone, Copy)]
pub(super) struct Wide {
    pub bits: u128,
    pub view: View,
}

impl Wide {
    pub(super) fn halves(self) -> [Value; 2] {
        split_halves(self.bits).map(|bits| Value { view: self.view, ..bits.into() })
    }
}

/// The bytes of a value that might be anything, had its thread spun for longer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Doubt {
    /// One of those that make them so.
    pub cause: Option<Hypothesis>,
    /// A bit for each byte. It is 0 exactly if there is no cause.
    pub bytes: u8,
}

impl Doubt {
    pub(super) const NONE: Doubt = Doubt { cause: None, bytes: 0 };

    pub(super) fn whole(cause: Hypothesis) -> Doubt {
        Doubt { cause: Some(cause), bytes: u8::MAX }
    }

    #[inline]
    pub(super) fn or(self, other: Doubt) -> Doubt {
        Doubt { cause: self.cause.max(other.cause), bytes: self.bytes | other.bytes }
    }

    /// After arithmetic that mixes the bytes.
    #[inline]
    pub(super) fn spread(self) -> Doubt {
        self.cause.map_or(Doubt::NONE, Doubt::whole)
    }

    #[inline]
    pub(super) fn within(self, bytes: u8) -> Doubt {
        if self.bytes & bytes == 0 { Doubt::NONE } else { Doubt { bytes: self.bytes & bytes, ..self } }
    }

    #[inline]
    pub(super) fn cut(self, width: Width) -> Doubt {
        self.within(u8::MAX >> (8 - width.bytes()))
    }

    /// That of `a op b`. A mask keeps the doubt about half of a register from the other half.
    pub(super) fn of(op: BinOp, a: Value, b: Value) -> Doubt {
        let kept = |value: Value| {
            let bytes = value.bits.to_le_bytes().into_iter().enumerate();
            bytes.fold(value.doubt.bytes, |all, (index, byte)| all | u8::from(byte != 0) << index)
        };
        match op {
            BinOp::And => a.doubt.or(b.doubt).within(kept(a) & kept(b)),
            BinOp::Or | BinOp::Xor => a.doubt.or(b.doubt),
            _ => a.doubt.or(b.doubt).spread(),
        }
    }
}

impl From<u64> for Value {
    #[inline]
    fn from(bits: u64) -> Value {
        Value { bits, ..Value::default() }
    }
}

impl Value {
    /// The bits, without deciding on them: only for what cannot affect the program.
    pub(super) fn peek(self) -> u64 {
        self.bits
    }

    pub(super) fn plus(self, bytes: u64) -> Value {
        self.map(|bits| bits.wrapping_add(bytes))
    }

    pub(super) fn map(self, change: impl FnOnce(u64) -> u64) -> Value {
        Value { bits: change(self.bits), doubt: self.doubt.spread(), ..self }
    }

    /// It keeps the dependencies of `self` alone, which can only allow more.
    pub(super) fn combine(self, other: Value, with: impl FnOnce(u64, u64) -> u64) -> Value {
        Value { bits: with(self.bits, other.bits), doubt: self.doubt.or(other.doubt).spread(), ..self }
    }

    /// Whether `other` may be something that this may not.
    pub(super) fn excludes(self, other: Value) -> bool {
        let differing = (self.bits ^ other.bits).to_le_bytes().into_iter().enumerate();
        let open = differing.fold(other.doubt.bytes, |all, (index, byte)| all | u8::from(byte != 0) << index);
        open & !self.doubt.bytes != 0
    }
}
