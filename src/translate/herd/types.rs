//! The C types of a herd file. A value's type says how it is printed and compared.

use crate::program::{Width, split_halves};

/// The type of an instruction as a value.
pub(super) const INSTRUCTION: &str = "ins_t";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Type {
    /// Of each of its words.
    pub width: Width,
    pub signed: bool,
    /// It has 128 bits, in two words with the low one first.
    pub wide: bool,
}

impl Type {
    /// The type of whatever is not declared, registers included.
    pub(crate) const INT: Type = Type { width: Width::U32, signed: true, wide: false };

    pub(crate) fn unsigned(width: Width) -> Type {
        Type { width, signed: false, wide: false }
    }

    /// This type, after one more word of its name: `unsigned`, `long`, `uint8_t`, `atomic_int`.
    pub(crate) fn with_word(self, word: &str) -> Option<Type> {
        let word = word.strip_prefix("atomic_").unwrap_or(word);
        let sized = |name: &str| match name {
            "char" | "int8_t" => Some(Width::U8),
            "short" | "int16_t" => Some(Width::U16),
            "int32_t" => Some(Width::U32),
            "long" | "llong" | "int64_t" | "intptr_t" => Some(Width::U64),
            _ => None,
        };
        match word {
            "__int128" | "__int128_t" | "int128_t" => Some(Type { width: Width::U64, wide: true, ..self }),
            "__uint128_t" | "uint128_t" => Some(Type { width: Width::U64, signed: false, wide: true }),
            INSTRUCTION => Some(Type::unsigned(Width::U32)),
            "int" | "signed" | "volatile" | "const" | "_Atomic" | "void" => Some(self),
            "unsigned" | "uint" => Some(Type { signed: false, ..self }),
            "bool" | "_Bool" => Some(Type::unsigned(Width::U8)),
            "size_t" => Some(Type::unsigned(Width::U64)),
            _ => match word.strip_prefix('u') {
                Some(word) => sized(word).map(Type::unsigned),
                None => sized(word).map(|width| Type { width, ..self }),
            },
        }
    }

    pub(crate) fn words(self) -> usize {
        1 + usize::from(self.wide)
    }

    /// The width of an access to all of it.
    pub(crate) fn whole(self) -> Width {
        if self.wide { Width::U128 } else { self.width }
    }

    pub(crate) fn bytes(self) -> u64 {
        self.whole().bytes()
    }

    /// The words that hold `value`, not yet cut to their width.
    pub(crate) fn split(self, value: u128) -> impl Iterator<Item = u64> {
        split_halves(value).into_iter().take(self.words())
    }

    pub(crate) fn extend(self, value: u64) -> u64 {
        self.width.extend(value, self.signed)
    }
}
