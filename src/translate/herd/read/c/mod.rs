//! The threads of a C test: functions whose parameters point to the shared locations of the same name.
//!
//! As in herd7, `*x` is a plain access whatever the type of `x`, a local lives as long as its thread,
//! and adding to a pointer adds bytes.

mod atomics;
mod expression;
mod wide;

use rustc_hash::FxHashMap;

use super::Reader;
use super::cursor::Read;
use super::registers::Declared;
use crate::program::{Instruction, Op, Operand, Origin, Thread};
use crate::read::input::limits;
use crate::translate::herd::symbols::address;
use crate::translate::herd::types::Type;
use expression::{Place, Value};

/// The thread that is being read.
struct Function<'r, 't> {
    reader: &'r mut Reader<'t>,
    thread: usize,
    code: Vec<Instruction>,
    /// The parameters and the declared locals.
    names: FxHashMap<&'t str, Place>,
    /// The jumps that wait for the end of the function.
    returns: Vec<usize>,
    /// The loops that are open, innermost last.
    loops: Vec<Exits>,
    line: u32,
}

#[derive(Default)]
struct Exits {
    breaks: Vec<usize>,
    continues: Vec<usize>,
}

impl Reader<'_> {
    pub(super) fn functions(&mut self) -> Read<()> {
        while self.program.threads.is_empty() || !self.at_question() {
            // Scopes and regions are for models of GPUs.
            if matches!(self.cursor.peek_word(), "scopes" | "regions") {
                self.cursor.skip_line();
                continue;
            }
            self.declared_type();
            let thread = self.program.threads.len();
            let name = self.thread_name(thread)?;
            let (code, names, returns, loops) = Default::default();
            let code = Function { reader: self, thread, code, names, returns, loops, line: 0 }.read()?;
            self.program.threads.push(Thread { name, registers: 0, code });
        }
        Ok(())
    }
}

impl Function<'_, '_> {
    fn read(mut self) -> Read<Vec<Instruction>> {
        self.expect("(")?;
        self.parameters()?;
        self.reader.cursor.in_c = true;
        self.expect("{")?;
        while self.reader.cursor.peek() != Some(b'}') {
            self.statement()?;
        }
        self.reader.cursor.in_c = false;
        self.expect("}")?;
        let returns = std::mem::take(&mut self.returns);
        self.land(&returns);
        Ok(self.code)
    }

    fn parameters(&mut self) -> Read<()> {
        while !self.eat(")") {
            let (base, stars) = match self.reader.declared_type() {
                Some((_, 0)) if self.eat(")") => break,
                Some((base, stars @ 1..)) => (base, stars),
                _ => {
                    return Err(self.reader.cursor.expected("a pointer to an integer, like `atomic_int* x`"));
                }
            };
            let (name, pointee) = (self.reader.cursor.peek_word(), self.reader.with_stars(base, stars - 1));
            let location = self.reader.location()?;
            let ty = *self.reader.memory.variables[location].declared.get_or_insert(pointee);
            self.names.insert(name, Place::Value(Value::pointer(Operand::Const(address(location)), ty)));
            if !self.eat(",") {
                return self.expect(")");
            }
        }
        Ok(())
    }

    fn eat(&mut self, symbol: &str) -> bool {
        self.reader.cursor.eat(symbol)
    }

    fn expect(&mut self, symbol: &str) -> Read<()> {
        self.reader.cursor.expect(symbol)
    }

    fn push(&mut self, op: Op) -> usize {
        self.code.push(Instruction { op, origin: Origin { line: self.line, ..Origin::default() } });
        self.code.len() - 1
    }

    /// Makes these jumps go to the next instruction.
    fn land(&mut self, jumps: &[usize]) {
        self.aim(jumps, self.code.len());
    }

    fn aim(&mut self, jumps: &[usize], to: usize) {
        for &jump in jumps {
            if let Op::Jump { target } | Op::Branch { target, .. } = &mut self.code[jump].op {
                *target = to as u32;
            }
        }
    }

    fn jump(&mut self) -> usize {
        self.push(Op::Jump { target: 0 })
    }

    fn jump_if(&mut self, condition: Value) -> usize {
        let condition = self.truth(condition);
        self.push(Op::Branch { condition, target: 0 })
    }

    fn jump_unless(&mut self, condition: Value) -> usize {
        let fails = self.not(condition);
        self.jump_if(fails)
    }

    fn statement(&mut self) -> Read<()> {
        self.reader.cursor.enter()?;
        self.line = self.reader.cursor.line();
        let word = self.reader.cursor.peek_word();
        match word {
            "if" | "while" | "do" | "break" | "continue" | "return" => {
                self.eat(word);
                self.control(word)?;
            }
            _ if self.eat("{") => {
                while !self.eat("}") {
                    self.statement()?;
                }
            }
            _ if self.eat(";") => {}
            _ => {
                match self.reader.declared_type() {
                    Some((base, stars)) => self.declarations(base, stars)?,
                    None => _ = self.expression()?,
                }
                self.expect(";")?;
            }
        }
        self.reader.cursor.leave();
        Ok(())
    }

    fn control(&mut self, keyword: &str) -> Read<()> {
        match keyword {
            "if" => return self.conditional(),
            "while" | "do" => return self.repetition(keyword == "do"),
            _ => {}
        }
        let jump = self.jump();
        match (keyword, self.loops.last_mut()) {
            ("return", _) => self.returns.push(jump),
            ("break", Some(exits)) => exits.breaks.push(jump),
            (_, Some(exits)) => exits.continues.push(jump),
            (_, None) => return Err(self.reader.cursor.expected(&format!("a loop around `{keyword}`"))),
        }
        self.expect(";")
    }

    fn condition(&mut self) -> Read<Value> {
        self.expect("(")?;
        let value = self.expression()?;
        self.expect(")").map(|()| value)
    }

    fn conditional(&mut self) -> Read<()> {
        let condition = self.condition()?;
        let mut skip = self.jump_unless(condition);
        self.statement()?;
        if self.reader.cursor.eat_word("else") {
            let otherwise = std::mem::replace(&mut skip, self.jump());
            self.land(&[otherwise]);
            self.statement()?;
        }
        self.land(&[skip]);
        Ok(())
    }

    fn repetition(&mut self, body_first: bool) -> Read<()> {
        let (start, mut exits) = (self.code.len(), Exits::default());
        if !body_first {
            let condition = self.condition()?;
            exits.breaks.push(self.jump_unless(condition));
        }
        self.loops.push(exits);
        self.statement()?;
        let exits = self.loops.pop().unwrap_or_default();
        self.land(&exits.continues);
        let again = if body_first {
            self.expect("while")?;
            let condition = self.condition()?;
            self.expect(";")?;
            self.jump_if(condition)
        } else {
            self.jump()
        };
        self.aim(&[again], start);
        self.land(&exits.breaks);
        Ok(())
    }

    /// `r0 = 1, *r1`, after the type.
    fn declarations(&mut self, base: Type, mut stars: usize) -> Read<()> {
        loop {
            let start = self.reader.cursor.at();
            let name = self.reader.cursor.name("a local's name")?;
            let place = self.declare(name, base, stars, start)?;
            if self.eat("=") {
                let value = self.expression()?;
                self.assign(place, value)?;
            }
            if !self.eat(",") {
                return Ok(());
            }
            stars = std::iter::from_fn(|| self.eat("*").then_some(())).count();
        }
    }
}

impl<'t> Function<'_, 't> {
    fn declare(&mut self, name: &'t str, base: Type, stars: usize, start: usize) -> Read<Place> {
        if self.names.len() >= limits::OBSERVED {
            return Err(self.reader.cursor.past_limit("locals", limits::OBSERVED));
        }
        let reader = &mut *self.reader;
        let (reg, ty) = (reader.registers.local(self.thread, name), reader.with_stars(base, stars));
        let place = Place::Local { reg, ty, pointee: reader.with_stars(base, stars.saturating_sub(1)) };
        if self.names.insert(name, place).is_none() {
            let (thread, span) = (Some(self.thread), reader.cursor.since(start));
            reader.registers.declared.push(Declared { thread, reg, ty: Some(ty), value: None, span });
        }
        Ok(place)
    }
}
