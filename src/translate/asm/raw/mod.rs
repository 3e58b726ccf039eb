//! Instructions that objdump prints as numbers, because they are newer than it or were written so.
//!
//! Those of the atomics extensions, and RISC-V's common scalar ones, are spelt here, and so need no newer tool.

mod aarch64;
mod riscv64;

use super::text::{first_word, integer};
use crate::base::arch::Isa;

#[derive(Clone, Copy)]
pub(crate) struct Raw {
    word: u32,
    /// It was assembled as data, which may still be run.
    pub is_data: bool,
}

impl Raw {
    /// `.4byte 0x100000f`, `.insn 2, 0x9c61`, `.inst 0x19e18100 ; undefined`, or in old versions the number alone.
    pub(crate) fn parse(text: &str) -> Option<Raw> {
        if !text.starts_with(['.', '0']) {
            return None;
        }
        let (directive, operands) = first_word(text.split(';').next()?);
        let number = match directive {
            ".2byte" | ".4byte" | ".insn" | ".inst" | ".short" | ".word" => {
                operands.rsplit([',', ' ']).next()?
            }
            number => number,
        };
        Some(Raw {
            word: integer(number)?.try_into().ok()?,
            is_data: matches!(directive, ".short" | ".word"),
        })
    }

    /// Its text, as a newer objdump has it.
    pub(crate) fn spell(self, isa: Isa) -> Option<String> {
        match isa {
            Isa::Aarch64 => aarch64::spell(self),
            Isa::Riscv64 => riscv64::spell(self),
            Isa::X86_64 => None,
        }
    }

    fn field(self, lowest: u32, count: u32) -> usize {
        (self.word >> lowest & ((1 << count) - 1)) as usize
    }
}
