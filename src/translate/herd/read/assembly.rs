//! The instructions of a table, decoded.

use std::ops::Range;

use super::Reader;
use super::code::Code;
use super::cursor::{Cursor, Read, is_word};
use super::link::{Column, Exit, Linker, Step};
use super::memory::Memory;
use super::registers::Declared;
use super::table::{Cell, label, piece};
use crate::base::arch::Isa;
use crate::program::{Op, Order, Origin, Reg, Width};
use crate::read::input::{ErrorKind, InputError, limits};
use crate::translate::asm::{self, Context, DecodeError, Flow, Names, Site, Syntax, Target};
use crate::translate::herd::symbols::{Spot, address};
use crate::translate::herd::types::Type;

/// The words in the stack of an x86 thread that calls, and has not been given one.
const STACK_WORDS: usize = 32;

/// What the names in one instruction mean.
struct Scope<'r, 't> {
    memory: &'r mut Memory,
    code: &'r mut Code<'t>,
    spot: Spot,
}

impl Names for Scope<'_, '_> {
    fn address_of(&mut self, name: &str) -> u64 {
        let label = if self.memory.known(name).is_none() { self.label(name) } else { None };
        label.unwrap_or_else(|| self.memory.address_of(name))
    }

    fn label(&mut self, name: &str) -> Option<u64> {
        self.code.take(self.spot.thread, name)
    }

    fn next(&mut self) -> u64 {
        let next = Spot { index: self.spot.index + 1, ..self.spot };
        self.code.returns.insert(next);
        next.address()
    }
}

impl Reader<'_> {
    pub(super) fn columns_of_code(&mut self, syntax: Syntax) -> Read<()> {
        let mut columns = vec![Column::default(); self.program.threads.len()];
        let cells = std::mem::take(&mut self.code.table.cells);
        self.program.listing.reserve(cells.len());
        for cell in &cells {
            self.instruction(syntax, cell, &mut columns[cell.spot.thread])?;
        }
        self.code.table.cells = cells;
        self.code.table.broken.take().map_or(Ok(()), Err)?;
        let linker = Linker { columns: &columns, taken: &self.code.taken, returns: &self.code.returns };
        for (index, thread) in self.program.threads.iter_mut().enumerate() {
            thread.code =
                linker.code(index).ok_or_else(|| self.cursor.past_limit("instructions", limits::ELEMENTS))?;
        }
        if let Some((reg, value)) = asm::clear_flags(syntax) {
            self.preset(None, reg, value);
        }
        if matches!(syntax, Syntax::X86Att | Syntax::X86Intel) && !self.code.returns.is_empty() {
            self.stacks();
        }
        self.check_locations()
    }

    fn instruction(&mut self, syntax: Syntax, cell: &Cell, column: &mut Column) -> Read<()> {
        let text = match &cell.text {
            text if syntax != Syntax::X86Att && text.contains('%') => {
                self.without_symbolic(syntax, text, &cell.span)?
            }
            text => String::from(&**text),
        };
        let first = column.ops.len();
        let mut scope = Scope { memory: &mut self.memory, code: &mut self.code, spot: cell.spot };
        let context = Context { has_lse2: self.dialect.has_lse2, ..Context::default() };
        let flow = asm::decode_in(context, syntax, &text, Site::Source(&mut scope), &mut column.ops)
            .map_err(|error| undecoded(&self.cursor, cell.span.clone(), &error))?;
        let exit = match flow {
            Flow::Next => Exit::Next,
            Flow::Return(_) if self.dialect.returns_end && !text.contains(' ') => {
                column.ops.truncate(first);
                Exit::Jump(Spot { index: self.code.table.lengths[cell.spot.thread], ..cell.spot })
            }
            Flow::Jump(Target::Label(label)) | Flow::Call(Target::Label(label)) => {
                Exit::Jump(self.target(syntax, cell, label)?)
            }
            Flow::Branch { condition, target: Target::Label(label) } => {
                Exit::Branch(condition, self.target(syntax, cell, label)?)
            }
            Flow::Jump(Target::Indirect(to)) | Flow::Call(Target::Indirect(to)) | Flow::Return(to) => {
                Exit::Indirect(to)
            }
            _ => {
                let message =
                    format!("`{}` leaves the test's code, which is not modelled", text.escape_debug());
                let error = self.cursor.error(ErrorKind::Unsupported, cell.span.clone(), message);
                return Err(error.help("run this test with herd7"));
            }
        };
        if syntax == Syntax::Riscv64 && self.dialect.is_rcpc() {
            column.ops[first..].iter_mut().for_each(make_rcpc);
        }
        let origin =
            Origin { line: cell.line, operation: None, listing: Some(self.program.listing.len() as u32) };
        column.steps.push(Step { ops: column.ops.len() - first, exit, origin });
        self.program.listing.push(text);
        if column.ops.len() > limits::EXPANDED_NODES {
            return Err(self.cursor.past_limit("instructions", limits::ELEMENTS));
        }
        self.check_locations()
    }

    fn target(&mut self, syntax: Syntax, cell: &Cell, label: &str) -> Read<Spot> {
        // Only Arm's instructions are all of one size.
        let is_relative = label.starts_with(".+") || label.starts_with(".-");
        let found =
            self.code.table.target(cell.spot, label).filter(|_| !is_relative || syntax == Syntax::Aarch64);
        found.ok_or_else(|| {
            let label = label.escape_debug();
            let (message, help) = match is_relative {
                true => (
                    format!("no instruction of this thread is known to be at `{label}`"),
                    "use a label".to_owned(),
                ),
                false => {
                    (format!("this thread has no label `{label}`"), format!("put `{label}:` in its column"))
                }
            };
            let error = self.cursor.error(ErrorKind::UnknownName, cell.span.clone(), message).help(help);
            self.code.table.broken.take().unwrap_or(error)
        })
    }

    /// Gives a register a value that the file does not.
    fn preset(&mut self, thread: Option<usize>, reg: Reg, value: u64) {
        self.registers.declared.push(Declared { thread, reg, ty: None, value: Some(value), span: 0..0 });
    }

    fn stacks(&mut self) {
        let pointer = asm::convention(Isa::X86_64).stack_pointer;
        for thread in 0..self.program.threads.len() {
            let is_given =
                |it: &Declared| (it.thread, it.reg) == (Some(thread), pointer) && it.value.is_some();
            if !self.registers.declared.iter().any(is_given) {
                let (location, ty) =
                    (self.memory.find(&format!("P{thread}.stack")), Type::unsigned(Width::U64));
                let stack = &mut self.memory.variables[location];
                (stack.declared, stack.initial) = (Some(ty), vec![0; STACK_WORDS]);
                self.preset(Some(thread), pointer, address(location) + STACK_WORDS as u64 * ty.bytes());
            }
        }
    }

    /// Puts machine registers for `%p`, and for Arm's `W%p` and `X%p`.
    fn without_symbolic(&mut self, syntax: Syntax, text: &str, span: &Range<usize>) -> Read<String> {
        let mut pieces = text.split('%');
        let mut plain = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (name, rest) = piece.split_at(piece.bytes().take_while(|&byte| is_word(byte)).count());
            let reg = self.registers.symbolic(syntax, name, self.cursor.text()).ok_or_else(|| {
                let message = "no register is free to stand for this symbolic one";
                self.cursor
                    .error(ErrorKind::Limit, span.clone(), message)
                    .help("name machine registers instead")
            })?;
            let sized = syntax == Syntax::Aarch64 && plain.ends_with(['W', 'w', 'X', 'x']);
            plain.extend([&asm::register_name(syntax, reg)[usize::from(sized)..], rest]);
        }
        Ok(plain)
    }
}

/// With both annotations it makes no difference.
fn make_rcpc(op: &mut Op) {
    match op {
        Op::Load { order, .. } | Op::Store { order, .. } if *order == Order::Acquire => {
            *order = Order::AcquirePc
        }
        Op::Load { order, .. } | Op::Store { order, .. } if *order == Order::Release => {
            *order = Order::ReleasePc
        }
        _ => {}
    }
}

fn undecoded(cursor: &Cursor, span: Range<usize>, error: &DecodeError) -> InputError {
    let (kind, help) = match error {
        DecodeError::Unknown { .. } => {
            (ErrorKind::Unsupported, "docs/herd.md lists the instructions that litmus knows")
        }
        DecodeError::Operand { .. } => {
            (ErrorKind::Syntax, "check its operands, and that the row ends with `;`")
        }
        DecodeError::System { .. } | DecodeError::NotModelled { .. } => {
            (ErrorKind::Unsupported, "run this test with herd7")
        }
    };
    cursor.error(kind, span, crate::base::text::printable(&error.to_string())).help(help)
}

/// The error for the first system-level instruction after `cursor`, whatever else is wrong.
#[cold]
pub(super) fn system_instruction(mut cursor: Cursor, syntax: Syntax) -> Option<InputError> {
    while cursor.peek().is_some() {
        if let Some((_, length)) = label(cursor.rest()) {
            cursor.advance(length);
        }
        let start = cursor.at();
        let text = piece(&mut cursor);
        let (memory, code) = (&mut Memory::default(), &mut Code::default());
        let mut scope = Scope { memory, code, spot: Spot { thread: 0, index: 0 } };
        let decoded = asm::decode(syntax, text, Site::Source(&mut scope), &mut Vec::new());
        if let Err(error @ DecodeError::System { .. }) = decoded {
            return Some(undecoded(&cursor, cursor.since(start), &error));
        }
        let _ = cursor.eat("|") || cursor.eat(";");
    }
    None
}
