//! The initial state: `{ 0:X1=x; uint64_t y=1; int *p=&x; int t[2]={1,2}; }`.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::Reader;
use super::cursor::Read;
use super::memory::address;
use super::registers::Declared;
use crate::program::Reg;
use crate::read::input::{ErrorKind, InputError, limits};
use crate::translate::herd::types::Type;

impl Reader<'_> {
    pub(super) fn initial_state(&mut self) -> Read<()> {
        self.cursor.expect("{")?;
        while !self.cursor.eat("}") {
            if !self.cursor.eat(";") {
                self.declaration()?;
                if !matches!(self.cursor.peek(), Some(b';' | b'}')) {
                    return Err(self.cursor.expected("`;` or `}`"));
                }
            }
        }
        self.cursor.eat(";");
        Ok(())
    }

    fn declaration(&mut self) -> Read<()> {
        let ty = match self.declared_type() {
            None if self.cursor.eat("*") => Some(self.with_stars(Type::INT, 1)),
            declared => declared.map(|(base, stars)| self.with_stars(base, stars)),
        };
        let start = self.cursor.at();
        match self.thread_register()? {
            Some((thread, reg)) => self.declare_register(Some(thread), reg, ty, start),
            None if self.syntax.is_some() && self.cursor.peek() == Some(b'%') => {
                let reg = self.register(0)?;
                self.declare_register(None, reg, ty, start)
            }
            None => self.declare_location(ty),
        }
    }

    fn declare_register(
        &mut self,
        thread: Option<usize>,
        reg: Reg,
        ty: Option<Type>,
        start: usize,
    ) -> Read<()> {
        let span = self.cursor.since(start);
        let value = if self.cursor.eat("=") { Some(self.literal()?) } else { None };
        let mut earlier = self.registers.declared.iter().filter(|it| (it.thread, it.reg) == (thread, reg));
        if value.is_some() && earlier.any(|it| it.value.is_some_and(|known| Some(known) != value)) {
            return Err(self.assigned_twice(span));
        }
        if self.registers.declared.len() >= limits::OBSERVED * 4 {
            return Err(self.cursor.past_limit("registers in the initial state", limits::OBSERVED * 4));
        }
        self.registers.declared.push(Declared { thread, reg, ty, value, span });
        Ok(())
    }

    fn declare_location(&mut self, ty: Option<Type>) -> Read<()> {
        let start = self.cursor.at();
        let index = self.location()?;
        let span = self.cursor.since(start);
        if ty.is_none() && self.cursor.peek().is_some_and(|next| next.is_ascii_alphanumeric() || next == b'*')
        {
            let error = self.cursor.error(
                ErrorKind::Unsupported,
                span,
                "expected an integer type of at most 64 bits",
            );
            return Err(error.help("use `int`, `uint64_t` or the like, and end each declaration with `;`"));
        }
        if self.cursor.eat("[") {
            self.array_length(index, ty)?;
        }
        let values = if self.cursor.eat("=") { Some(self.literals(index)?) } else { None };
        let variable = &mut self.memory.variables[index];
        variable.declared = ty.or(variable.declared);
        let Some(values) = values else { return Ok(()) };
        if std::mem::replace(&mut variable.assigned, true) && variable.initial[..] != values[..] {
            return Err(self.assigned_twice(span));
        }
        variable.initial.copy_from_slice(&values);
        Ok(())
    }

    fn array_length(&mut self, index: usize, ty: Option<Type>) -> Read<()> {
        let before = self.cursor;
        let length = usize::try_from(self.cursor.number()?).unwrap_or(usize::MAX);
        let others: usize = self.memory.variables.iter().map(|variable| variable.initial.len()).sum();
        if length.saturating_add(others - 1) > limits::ELEMENTS {
            return Err(before.past_limit("elements", limits::ELEMENTS));
        }
        let variable = &mut self.memory.variables[index];
        if length == 0 || ty.is_none() || variable.is_array {
            return Err(before.expected("an array's one declaration, like `int t[2]={1,2}`"));
        }
        (variable.initial, variable.is_array) = (vec![0; length], true);
        self.cursor.expect("]")
    }

    fn assigned_twice(&self, span: Range<usize>) -> InputError {
        self.cursor
            .error(ErrorKind::Duplicate, span, "this already has another initial value")
            .help("remove one of them")
    }

    /// `x` or `[x]`, as an index into the locations.
    pub(super) fn location(&mut self) -> Read<usize> {
        let (start, bracketed) = (self.cursor.at(), self.cursor.eat("["));
        let name = self.cursor.name("a location or a register")?;
        if self.cursor.peek() == Some(b'(')
            && matches!(name, "PTE" | "TTD" | "PA" | "tag" | "TAG" | "fault" | "Fault")
        {
            return Err(self.system_level(self.cursor.since(start), &format!("`{name}`")));
        }
        if bracketed {
            self.cursor.expect("]")?;
        }
        let index = self.memory.find(name);
        self.check_locations().map(|()| index)
    }

    pub(super) fn check_locations(&self) -> Read<()> {
        let too_many = self.memory.variables.len() > limits::LOCATIONS;
        if too_many { Err(self.cursor.past_limit("locations", limits::LOCATIONS)) } else { Ok(()) }
    }

    /// A value for each element of a location.
    pub(super) fn literals(&mut self, location: usize) -> Read<SmallVec<[u64; 1]>> {
        if !self.memory.variables[location].is_array {
            return Ok(smallvec![self.literal()?]);
        }
        let mut literals = SmallVec::new();
        for index in 0..self.memory.variables[location].initial.len() {
            self.cursor.expect(if index == 0 { "{" } else { "," })?;
            literals.push(self.literal()?);
        }
        self.cursor.expect("}").map(|()| literals)
    }

    /// A number, or an address: `x`, `&x`, or `t[4]` for the fourth byte of `t`.
    pub(super) fn literal(&mut self) -> Read<u64> {
        let (start, word) = (self.cursor.at(), self.cursor.peek_word());
        match self.cursor.peek() {
            Some(b'(') if !self.cursor.at_unclosed_comment() => {
                Err(self.system_level(start..start + 1, "a page-table entry"))
            }
            _ if self.cursor.rest()[word.len()..].starts_with(':') => {
                Err(self
                    .system_level(start..start + word.len(), "a label, an instruction or a tag as a value"))
            }
            Some(b'-' | b'0'..=b'9') => self.cursor.number(),
            _ if self.cursor.eat("ATOMIC_INIT(") => {
                let value = self.cursor.number()?;
                self.cursor.expect(")").map(|()| value)
            }
            Some(b'&' | b'_' | b'a'..=b'z' | b'A'..=b'Z') => {
                self.cursor.eat("&");
                let mut value = address(self.location()?);
                if self.cursor.eat("[") {
                    value = value.wrapping_add(self.cursor.number()?);
                    self.cursor.expect("]")?;
                }
                Ok(value)
            }
            _ => Err(self.cursor.expected("a number or a location")),
        }
    }

    fn system_level(&self, span: Range<usize>, what: &str) -> InputError {
        let message = format!("{what} is for system-level tests, and only user-level code is modelled");
        self.cursor.error(ErrorKind::Unsupported, span, message).help("run this test with herd7")
    }
}
