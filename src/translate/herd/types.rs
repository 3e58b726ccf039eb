//! The C types of a herd file. A value's type says how it is printed and compared.

use crate::program::Width;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Type {
    pub width: Width,
    pub signed: bool,
}

impl Type {
    /// The type of whatever is not declared, registers included.
    pub(crate) const INT: Type = Type { width: Width::U32, signed: true };

    pub(crate) fn unsigned(width: Width) -> Type {
        Type { width, signed: false }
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
            "int" | "signed" | "volatile" | "const" | "_Atomic" | "void" => Some(self),
            "unsigned" | "uint" => Some(Type::unsigned(self.width)),
            "bool" | "_Bool" => Some(Type::unsigned(Width::U8)),
            "size_t" => Some(Type::unsigned(Width::U64)),
            _ => match word.strip_prefix('u') {
                Some(word) => sized(word).map(Type::unsigned),
                None => sized(word).map(|width| Type { width, ..self }),
            },
        }
    }

    pub(crate) fn extend(self, value: u64) -> u64 {
        self.width.extend(value, self.signed)
    }
}
