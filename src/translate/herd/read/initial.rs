//! The initial state: `{ 0:X1=x; uint64_t y=1; int *p=&x; int t[2]={1,2}; }`.

use std::ops::Range;

use super::Reader;
use super::cursor::{Cursor, Read};
use super::memory::Variable;
use super::registers::{Declared, high_half};
use crate::program::Reg;
use crate::read::input::{ErrorKind, InputError, limits};
use crate::translate::herd::types::Type;

impl<'t> Reader<'t> {
    /// Reads it again from `start`, now that all the arrays and labels are known.
    pub(super) fn initial_state_again(&mut self, start: Cursor<'t>) -> Read<()> {
        let later = std::mem::replace(&mut self.cursor, start);
        self.registers.declared.clear();
        for variable in &mut self.memory.variables {
            (variable.assigned, variable.has_length) = (false, false);
        }
        self.initial_state()?;
        self.cursor = later;
        Ok(())
    }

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
        let unknown = if ty.is_none() { self.unknown_type() } else { None };
        let start = self.cursor.at();
        match self.thread_register()? {
            Some((thread, reg)) => {
                self.registers.unknown_types.extend(unknown.map(|span| (thread, reg, span)));
                self.declare_register(Some(thread), reg, ty, start)
            }
            None if self.syntax.is_some() && self.cursor.peek() == Some(b'%') => {
                let reg = self.register(0)?;
                self.declare_register(None, reg, ty, start)
            }
            None => self.declare_location(ty),
        }
    }

    /// Passes a word that stands where a machine register's type would. herd7 takes any, since the type only
    /// says how the register is shown.
    fn unknown_type(&mut self) -> Option<Range<usize>> {
        let (start, mut after) = (self.cursor.at(), self.cursor);
        if !after.peek()?.is_ascii_alphabetic() {
            return None;
        }
        after.advance(after.peek_word().len());
        self.syntax.and(super::registers::thread_number(after))?;
        self.cursor = after;
        Some(self.cursor.since(start))
    }

    fn declare_register(
        &mut self,
        thread: Option<usize>,
        reg: Reg,
        ty: Option<Type>,
        start: usize,
    ) -> Read<()> {
        let span = self.cursor.since(start);
        let ty = ty.map(|ty| Type { wide: ty.wide && self.syntax.is_none(), ..ty });
        let whole = if self.cursor.eat("=") { Some(self.literal(ty.unwrap_or(Type::INT))?) } else { None };
        let value = whole.map(|whole| whole as u64);
        let mut earlier = self.registers.declared.iter().filter(|it| (it.thread, it.reg) == (thread, reg));
        if value.is_some() && earlier.any(|it| it.value.is_some_and(|known| Some(known) != value)) {
            return Err(self.assigned_twice(span));
        }
        if self.registers.declared.len() >= limits::OBSERVED * 4 {
            return Err(self.cursor.past_limit("registers in the initial state", limits::OBSERVED * 4));
        }
        if let Some(whole) = whole.filter(|_| self.syntax.is_none()) {
            let (reg, value) = (high_half(reg), Some((whole >> 64) as u64));
            self.registers.declared.push(Declared { thread, reg, ty: None, value, span: span.clone() });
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
            return Err(self.no_type(span));
        }
        let variable = &mut self.memory.variables[index];
        variable.declared = ty.or(variable.declared);
        if self.cursor.eat("[") {
            self.array_length(index, ty)?;
        }
        let values = if self.cursor.eat("=") { Some(self.literals(index)?) } else { None };
        let variable = &mut self.memory.variables[index];
        let Some(values) = values else { return Ok(()) };
        if std::mem::replace(&mut variable.assigned, true) && variable.initial[..] != values[..] {
            return Err(self.assigned_twice(span));
        }
        variable.initial.copy_from_slice(&values);
        Ok(())
    }

    pub(super) fn no_type(&self, span: Range<usize>) -> InputError {
        if let name @ ("atomic_t" | "atomic64_t" | "atomic_long_t" | "spinlock_t") =
            &self.cursor.text()[span.clone()]
        {
            let message = format!("`{name}` is the Linux kernel's, and needs the kernel's memory model");
            let help = "use <stdatomic.h>, or run this test with herd7";
            return self.cursor.error(ErrorKind::Unsupported, span, message).help(help);
        }
        self.cursor
            .error(ErrorKind::Unsupported, span, "expected an integer type")
            .help("use `int`, `uint64_t` or the like, and end each declaration with `;`")
    }

    fn array_length(&mut self, index: usize, ty: Option<Type>) -> Read<()> {
        let before = self.cursor;
        let length = usize::try_from(self.cursor.number()?).unwrap_or(usize::MAX);
        let words = |variable: &Variable, length: usize| length.saturating_mul(variable.ty().words());
        let others = self.memory.variables.iter().enumerate().filter(|&(other, _)| other != index);
        let others: usize = others.map(|(_, variable)| words(variable, variable.initial.len())).sum();
        if words(&self.memory.variables[index], length).saturating_add(others) > limits::ELEMENTS {
            return Err(before.past_limit("elements", limits::ELEMENTS));
        }
        let variable = &mut self.memory.variables[index];
        if length == 0 || ty.is_none() || variable.has_length {
            return Err(before.expected("an array's one declaration, like `int t[2]={1,2}`"));
        }
        (variable.initial, variable.is_array, variable.has_length) = (vec![0; length], true, true);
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
        if self.memory.used == Some(index) {
            self.memory.used = Some(index + 1);
            let message = format!("only the question names `{name}`, so nothing ever writes it");
            let warning = self.cursor.error(ErrorKind::UnknownName, self.cursor.since(start), message);
            self.warnings
                .push(warning.help("check its spelling, or put it in the initial state").to_string());
        }
        self.check_locations().map(|()| index)
    }

    pub(super) fn check_locations(&self) -> Read<()> {
        let too_many = self.memory.variables.len() > limits::LOCATIONS;
        if too_many { Err(self.cursor.past_limit("locations", limits::LOCATIONS)) } else { Ok(()) }
    }
}
