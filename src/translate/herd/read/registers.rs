//! A herd file's registers: their names, types and initial values, and their final numbers.
//!
//! Until [`Registers::assign`], machine code has its decoder's sparse numbers.

use std::ops::Range;

use smallvec::SmallVec;

use super::Reader;
use super::cursor::{Cursor, Read, is_word};
use crate::program::{Instruction, Observable, Op, Operand, Origin, Program, Reg, Thread};
use crate::read::input::{ErrorKind, limits};
use crate::translate::asm::{self, Syntax};
use crate::translate::herd::types::Type;

/// More than the locals that a file has room for.
const FIRST_TEMPORARY: u32 = limits::FILE_BYTES as u32;

#[derive(Default)]
pub(super) struct Registers<'t> {
    pub declared: Vec<Declared>,
    /// The locals of each C thread, by register.
    locals: Vec<Vec<&'t str>>,
    temporaries: u32,
    /// The machine registers that stand for symbolic ones, like `%p`.
    symbolic: Vec<(String, Reg)>,
}

pub(super) struct Declared {
    /// None for a symbolic register, which every thread has.
    pub thread: Option<usize>,
    pub reg: Reg,
    pub ty: Option<Type>,
    pub value: Option<u64>,
    pub span: Range<usize>,
}

impl<'t> Registers<'t> {
    pub(super) fn type_of(&self, thread: usize, reg: Reg) -> Option<Type> {
        let mut own =
            self.declared.iter().filter(|it| it.reg == reg && it.thread.is_none_or(|only| only == thread));
        own.find_map(|declared| declared.ty)
    }

    pub(super) fn find_local(&self, thread: usize, name: &str) -> Option<Reg> {
        self.locals.get(thread)?.iter().position(|&local| local == name).map(|index| Reg(index as u32))
    }

    /// The register of a C thread's local, which may be new.
    pub(super) fn local(&mut self, thread: usize, name: &'t str) -> Reg {
        self.find_local(thread, name).unwrap_or_else(|| {
            self.locals.resize_with(self.locals.len().max(thread + 1), Vec::new);
            self.locals[thread].push(name);
            Reg(self.locals[thread].len() as u32 - 1)
        })
    }

    /// A new register, which is no local's.
    pub(super) fn temporary(&mut self) -> Reg {
        self.temporaries += 1;
        Reg(FIRST_TEMPORARY + self.temporaries)
    }

    pub(super) fn local_name(&self, thread: usize, reg: Reg) -> &'t str {
        self.locals[thread][reg.index()]
    }

    /// A register that `text` never names, for the symbolic register `name`.
    pub(super) fn symbolic(&mut self, syntax: Syntax, name: &str, text: &str) -> Option<Reg> {
        if let Some(&(_, reg)) = self.symbolic.iter().find(|(known, _)| known == name) {
            return Some(reg);
        }
        let words = text.split(|letter: char| !letter.is_ascii() || !is_word(letter as u8));
        let named: Vec<Reg> = words.filter_map(|word| Some(asm::register(syntax, word)?.0)).collect();
        let mut candidates = if syntax == Syntax::X86Intel { 1..8 } else { 1..29 }.rev().map(Reg);
        let reg = candidates
            .find(|reg| !named.contains(reg) && self.symbolic.iter().all(|(_, taken)| taken != reg))?;
        self.symbolic.push((name.to_owned(), reg));
        Some(reg)
    }

    /// Numbers each thread's registers from 0, and gives them their initial values.
    pub(super) fn assign(&self, program: &mut Program, cursor: &Cursor) -> Read<()> {
        if let Some(stray) = self.declared.iter().find(|it| it.thread >= Some(program.threads.len())) {
            return Err(no_such_thread(cursor, stray.span.clone(), program.threads.len()));
        }
        for (index, thread) in program.threads.iter_mut().enumerate() {
            let own = self.declared.iter().filter(|it| it.thread.is_none_or(|only| only == index));
            let mut numbering = Numbering::new(thread, own.filter_map(|it| Some((it.reg, it.value?))));
            thread.code.iter_mut().for_each(|instruction| numbering.rewrite(&mut instruction.op));
            for observed in &mut program.observed {
                match &mut observed.what {
                    Observable::Register { thread, reg } if *thread == index => *reg = numbering.number(*reg),
                    _ => {}
                }
            }
            numbering.finish(thread);
        }
        Ok(())
    }
}

pub(super) fn no_such_thread(
    cursor: &Cursor,
    span: Range<usize>,
    threads: usize,
) -> crate::read::input::InputError {
    cursor
        .error(ErrorKind::UnknownName, span, "the test has no such thread")
        .help(format!("its threads are 0 to {}", threads - 1))
}

#[derive(Clone, Copy, Default)]
struct Use {
    initial: u64,
    written: bool,
    number: Option<Reg>,
}

/// A register that is never written becomes its value, so that most addresses are constants.
struct Numbering {
    uses: SmallVec<[(Reg, Use); 16]>,
    count: u32,
}

impl Numbering {
    fn new(thread: &Thread, initial: impl Iterator<Item = (Reg, u64)>) -> Numbering {
        let mut numbering = Numbering { uses: SmallVec::new(), count: 0 };
        for (reg, value) in initial {
            numbering.entry(reg).initial = value;
        }
        for reg in thread.code.iter().filter_map(|instruction| instruction.op.destination()) {
            numbering.entry(reg).written = true;
        }
        numbering
    }

    fn entry(&mut self, reg: Reg) -> &mut Use {
        let index = self.uses.binary_search_by_key(&reg, |&(reg, _)| reg).unwrap_or_else(|index| {
            self.uses.insert(index, (reg, Use::default()));
            index
        });
        &mut self.uses[index].1
    }

    fn number(&mut self, reg: Reg) -> Reg {
        let next = Reg(self.count);
        let number = *self.entry(reg).number.get_or_insert(next);
        self.count += u32::from(number == next);
        number
    }

    fn operand(&mut self, operand: &mut Operand) {
        if let Operand::Reg(reg) = *operand {
            let Use { initial, written, .. } = *self.entry(reg);
            *operand = if written { self.number(reg).into() } else { Operand::Const(initial) };
        }
    }

    fn rewrite(&mut self, op: &mut Op) {
        op.operands_mut().for_each(|operand| self.operand(operand));
        if let Some(dst) = op.destination_mut() {
            *dst = self.number(*dst);
        }
    }

    fn finish(self, thread: &mut Thread) {
        thread.registers = self.count;
        let before = thread.code.len();
        let moves = self.uses.iter().filter(|(_, it)| it.initial != 0).filter_map(|(_, it)| {
            Some(Instruction {
                op: Op::Move { dst: it.number?, src: Operand::Const(it.initial) },
                origin: Origin::default(),
            })
        });
        thread.code.splice(..0, moves);
        let added = (thread.code.len() - before) as u32;
        for instruction in &mut thread.code {
            if let Op::Jump { target } | Op::Branch { target, .. } = &mut instruction.op {
                *target += added;
            }
        }
    }
}

impl Reader<'_> {
    /// `0:X1` or `P0:r1`, if one is next.
    pub(super) fn thread_register(&mut self) -> Read<Option<(usize, Reg)>> {
        let word = self.cursor.peek_word();
        let Ok(thread) = word.strip_prefix('P').unwrap_or(word).parse::<usize>() else { return Ok(None) };
        let mut after = self.cursor;
        after.advance(word.len());
        if !after.eat(":") {
            return Ok(None);
        }
        if thread >= limits::THREADS {
            return Err(self.cursor.past_limit("threads", limits::THREADS));
        }
        self.cursor = after;
        self.register(thread).map(|reg| Some((thread, reg)))
    }

    /// A register's name, without its thread.
    pub(super) fn register(&mut self, thread: usize) -> Read<Reg> {
        let start = self.cursor.at();
        let marked = self.cursor.eat("%");
        let name = self.cursor.name("a register")?;
        let reg = match self.syntax {
            None => Some(self.registers.local(thread, name)),
            Some(syntax) if marked && syntax != Syntax::X86Att => {
                self.registers.symbolic(syntax, name, self.cursor.text())
            }
            Some(syntax) => asm::register(syntax, name).map(|(reg, _)| reg),
        };
        reg.ok_or_else(|| {
            self.cursor
                .error(
                    ErrorKind::UnknownName,
                    self.cursor.since(start),
                    format!("`{name}` is not a general register"),
                )
                .help("only the integer registers can be set and observed")
        })
    }
}
