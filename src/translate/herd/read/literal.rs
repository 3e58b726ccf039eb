//! The values that the initial state and the question spell out: numbers, addresses and instructions.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::Reader;
use super::cursor::Read;
use super::registers::thread_number;
use super::table::in_label;
use crate::read::input::{ErrorKind, InputError};
use crate::translate::asm::Syntax;
use crate::translate::herd::symbols::address;
use crate::translate::herd::types::Type;

impl Reader<'_> {
    /// A value for each element of a location.
    pub(super) fn literals(&mut self, location: usize) -> Read<SmallVec<[u128; 1]>> {
        let variable = &self.memory.variables[location];
        let (ty, length) = (variable.ty(), variable.initial.len());
        if !variable.is_array {
            return Ok(smallvec![self.literal(ty)?]);
        }
        let mut literals = SmallVec::new();
        for index in 0..length {
            self.cursor.expect(if index == 0 { "{" } else { "," })?;
            literals.push(self.literal(ty)?);
        }
        self.cursor.expect("}").map(|()| literals)
    }

    pub(super) fn literal(&mut self, ty: Type) -> Read<u128> {
        let (start, word) = (self.cursor.at(), self.cursor.peek_word());
        let is_arm = self.syntax == Some(Syntax::Aarch64);
        let symbol = match self.cursor.peek() {
            Some(b'(') if !self.cursor.at_unclosed_comment() => {
                Err(self.system_level(start..start + 1, "a page-table entry"))
            }
            _ if self.cursor.rest()[word.len()..].starts_with(':') => match word {
                "instr" if is_arm => self.quoted_instruction(),
                "label" => {
                    self.cursor.expect("label:\"")?;
                    let address = self.label()?;
                    self.cursor.expect("\"").map(|()| address)
                }
                _ if thread_number(self.cursor).is_some() => self.label(),
                _ => Err(self.system_level(start..start + word.len(), "a tag or an instruction as a value")),
            },
            Some(b'-' | b'0'..=b'9') => return self.cursor.long_number(ty.wide),
            _ if self.cursor.eat("ATOMIC_INIT(") => {
                let value = self.cursor.long_number(ty.wide)?;
                return self.cursor.expect(")").map(|()| value);
            }
            _ if is_arm && self.cursor.eat_word("NOP") => Ok(self.code.instruction("NOP")),
            Some(b'&' | b'_' | b'a'..=b'z' | b'A'..=b'Z') => self.address(),
            _ => Err(self.cursor.expected("a number or a location")),
        };
        symbol.map(u128::from)
    }

    /// Whether a label as a value is next, and not a thread's register.
    pub(super) fn at_label(&self) -> bool {
        thread_number(self.cursor)
            .is_some_and(|(thread, after)| self.code.table.labels.contains_key(&(thread, after.peek_word())))
    }

    /// `x`, `&x`, or `t[2]` for that element of an array. As in herd7, the index of anything else counts bytes.
    fn address(&mut self) -> Read<u64> {
        let start = self.cursor.at();
        self.cursor.eat("&");
        let location = self.location()?;
        if !self.cursor.eat("[") {
            return Ok(address(location));
        }
        let index = self.cursor.number()?;
        self.cursor.expect("]")?;
        let variable = &self.memory.variables[location];
        let (length, size) = match variable.is_array {
            true => (variable.initial.len() as u64, variable.ty().bytes()),
            false => (variable.declared.map_or(8, Type::bytes), 1),
        };
        if !self.code.is_read {
            return Ok(self.placeholder());
        }
        if index > length {
            let error =
                self.cursor.error(ErrorKind::Invalid, self.cursor.since(start), "there is no such element");
            return Err(error.help(format!("the last one is {}", length - 1)));
        }
        Ok(address(location) + index * size)
    }

    /// `P1:L0`.
    fn label(&mut self) -> Read<u64> {
        let start = self.cursor.at();
        let (thread, after) =
            thread_number(self.cursor).ok_or_else(|| self.cursor.expected("a label like `P0:L0`"))?;
        self.cursor = after;
        let name = self.cursor.take_while(in_label);
        if !self.code.is_read {
            return Ok(self.placeholder());
        }
        self.code.take(thread, name).ok_or_else(|| {
            let message = format!("P{thread} has no label `{name}`");
            let error = self.cursor.error(ErrorKind::UnknownName, self.cursor.since(start), message);
            self.code.table.broken.take().unwrap_or(error.help(format!("put `{name}:` in its column")))
        })
    }

    /// `instr:"B .+4"`.
    fn quoted_instruction(&mut self) -> Read<u64> {
        self.cursor.expect("instr:\"")?;
        let text = self.cursor.take_while(|byte| byte != b'"' && !byte.is_ascii_control());
        self.cursor.expect("\"").map(|()| self.code.instruction(text))
    }

    /// Stands for a value until the initial state is read again.
    fn placeholder(&mut self) -> u64 {
        self.looks_ahead = true;
        0
    }

    pub(super) fn system_level(&self, span: Range<usize>, what: &str) -> InputError {
        let message = format!("{what} is for system-level tests, and only user-level code is modelled");
        self.cursor.error(ErrorKind::Unsupported, span, message).help("run this test with herd7")
    }
}
