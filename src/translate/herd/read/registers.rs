//! A herd file's registers: their names, types and initial values, and their final numbers.
//!
//! Until [`Registers::assign`], machine code has its decoder's sparse numbers.

use std::ops::Range;

use itertools::Itertools;
use smallvec::SmallVec;

use super::Reader;
use super::cursor::{Cursor, Read, is_word};
use crate::program::{Instruction, Observable, Op, Operand, Origin, Program, Reg, Thread};
use crate::read::input::{ErrorKind, limits};
use crate::translate::asm::{self, Syntax};
use crate::translate::herd::types::Type;

/// More than the locals that a file has room for.
const FIRST_TEMPORARY: u32 = limits::FILE_BYTES as u32;

/// Registers that herd7 lets an x86 test set and observe, and that no instruction changes.
const INERT: [(&str, Reg); 2] = [("rip", Reg(asm::REGISTERS + 1)), ("cs", Reg(asm::REGISTERS + 2))];

/// Where the high half of a C local of 128 bits is.
pub(super) fn high_half(reg: Reg) -> Reg {
    Reg(reg.0 | 1 << 31)
}

/// As herd7 prints it.
pub(super) fn machine_name(syntax: Syntax, reg: Reg) -> String {
    let inert = INERT.iter().find(|&&(_, inert)| inert == reg);
    inert.map_or_else(|| asm::register_name(syntax, reg), |&(name, _)| name.to_owned())
}

/// The thread of a `0:` or `P0:` that is next, and the place after it.
pub(super) fn thread_number(mut cursor: Cursor<'_>) -> Option<(usize, Cursor<'_>)> {
    let word = cursor.peek_word();
    let thread = word.strip_prefix('P').unwrap_or(word).parse().ok()?;
    cursor.advance(word.len());
    cursor.eat(":").then_some((thread, cursor))
}

#[derive(Default)]
pub(super) struct Registers<'t> {
    pub declared: Vec<Declared>,
    /// The registers whose type is a word that litmus does not know, by thread, with that word.
    pub unknown_types: Vec<(usize, Reg, Range<usize>)>,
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

/// The registers of an access, but for that of its address.
fn data_registers(mut op: Op) -> impl Iterator<Item = Reg> {
    op.operands_mut().take(1).for_each(|address| *address = Operand::Const(0));
    op.sources().chain(op.destinations())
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
        let ops = || thread.code.iter().map(|instruction| instruction.op);
        for reg in ops().flat_map(|op| op.destinations()) {
            numbering.entry(reg).written = true;
        }
        // The halves of a pair must stay registers, and neighbours.
        for reg in ops().filter(Op::is_wide).flat_map(data_registers).sorted() {
            numbering.entry(reg).written = true;
            numbering.number(reg);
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
        let Some((thread, after)) = thread_number(self.cursor) else { return Ok(None) };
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
            Some(syntax) => asm::register(syntax, name).map(|(reg, _)| reg).or_else(|| {
                let inert = INERT.iter().find(|(inert, _)| inert.eq_ignore_ascii_case(name));
                inert.filter(|_| syntax == Syntax::X86Att).map(|&(_, reg)| reg)
            }),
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
