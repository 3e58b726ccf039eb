//! The layout of machine code, in one column per thread: `|` separates cells, and `;` ends a row.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Reader;
use super::cursor::{Cursor, Read, is_word};
use crate::program::Thread;
use crate::read::input::{ErrorKind, InputError, limits};
use crate::translate::asm::integer;
use crate::translate::herd::symbols::{INSTRUCTION_BYTES, Spot};

#[derive(Default)]
pub(super) struct Table<'t> {
    /// The instructions, row by row.
    pub cells: Vec<Cell<'t>>,
    /// By thread, how many it has.
    pub lengths: Vec<usize>,
    /// By thread and name, the index of the instruction after a label.
    pub labels: FxHashMap<(usize, &'t str), usize>,
    /// Why the table ends early. An error in one of its instructions is more likely to be the cause.
    pub broken: Option<InputError>,
}

pub(super) struct Cell<'t> {
    pub spot: Spot,
    pub text: Cow<'t, str>,
    pub span: Range<usize>,
    pub line: u32,
}

impl Table<'_> {
    /// Where a label of the same thread is, or `.+8` with four bytes to an instruction.
    pub(super) fn target(&self, from: Spot, text: &str) -> Option<Spot> {
        let relative = || {
            let bytes = integer(
                text.strip_prefix(".+").or(text.strip_prefix('.').filter(|it| it.starts_with('-')))?,
            )?;
            let steps =
                (bytes % INSTRUCTION_BYTES == 0).then_some(bytes as i64 / INSTRUCTION_BYTES as i64)?;
            from.index.checked_add_signed(steps as isize).filter(|&index| index <= self.lengths[from.thread])
        };
        Some(Spot { index: self.labels.get(&(from.thread, text)).copied().or_else(relative)?, ..from })
    }
}

impl Reader<'_> {
    pub(super) fn table(&mut self) -> Read<()> {
        self.thread_names()?;
        self.code.table.lengths = vec![0; self.program.threads.len()];
        self.code.table.cells.reserve(16);
        self.code.table.broken = self.rows().err();
        Ok(())
    }

    fn rows(&mut self) -> Read<()> {
        let last = self.program.threads.len() - 1;
        while !self.at_question() {
            for thread in 0..=last {
                self.labels(thread)?;
                if !matches!(self.cursor.peek(), Some(b'|' | b';')) {
                    self.cell(thread)?;
                }
                if !self.cursor.eat(if thread == last { ";" } else { "|" }) {
                    let error = self.cursor.expected(if thread == last { "`;`" } else { "`|`" });
                    return Err(error
                        .help("a row has a cell for each thread, with `|` between them and `;` at the end"));
                }
            }
        }
        Ok(())
    }

    fn thread_names(&mut self) -> Read<()> {
        loop {
            let index = self.program.threads.len();
            let name = self.thread_name(index)?;
            self.program.threads.push(Thread { name, registers: 0, code: Vec::new() });
            if !self.cursor.eat("|") {
                return self.cursor.expect(";");
            }
        }
    }

    /// Threads come in order: `P0`, `P1` and so on.
    pub(super) fn thread_name(&mut self, index: usize) -> Read<String> {
        let word = self.cursor.peek_word();
        if index >= limits::THREADS {
            Err(self.cursor.past_limit("threads", limits::THREADS))
        } else if word.strip_prefix(['P', 'p']).is_some_and(|number| number.parse() == Ok(index)) {
            Ok(self.cursor.advance(word.len()).to_owned())
        } else {
            Err(self.cursor.expected(&format!("the thread `P{index}`")))
        }
    }

    fn labels(&mut self, thread: usize) -> Read<()> {
        let table = &mut self.code.table;
        while let Some((label, length)) = label(self.cursor.rest()) {
            if table.labels.insert((thread, label), table.lengths[thread]).is_some() {
                let message = format!("this thread already has a label `{label}`");
                return Err(self.cursor.error_here(ErrorKind::Duplicate, message).help("rename one of them"));
            }
            self.cursor.advance(length);
        }
        Ok(())
    }

    fn cell(&mut self, thread: usize) -> Read<()> {
        let table = &mut self.code.table;
        if table.cells.len() >= limits::ELEMENTS {
            return Err(self.cursor.past_limit("instructions", limits::ELEMENTS));
        }
        let (start, line) = (self.cursor.at(), self.cursor.line());
        let (spot, text) = (Spot { thread, index: table.lengths[thread] }, cell(&mut self.cursor));
        table.cells.push(Cell { spot, text, span: self.cursor.since(start), line });
        table.lengths[thread] += 1;
        Ok(())
    }
}

pub(super) fn in_label(byte: u8) -> bool {
    is_word(byte) || byte == b'.' || byte == b'$'
}

/// The label that `text` starts with, and its length with the colon.
pub(super) fn label(text: &str) -> Option<(&str, usize)> {
    let length = text.bytes().position(|byte| !in_label(byte))?;
    let colon = length + text.bytes().skip(length).position(|byte| byte != b' ')?;
    (length > 0 && text.as_bytes()[colon] == b':').then(|| (&text[..length], colon + 1))
}

/// The rest of a cell, without its comments. x86's `LOCK;` does not end one.
fn cell<'t>(cursor: &mut Cursor<'t>) -> Cow<'t, str> {
    let mut text = Cow::Borrowed(piece(cursor));
    loop {
        let locks = text.eq_ignore_ascii_case("lock") && cursor.eat(";");
        if !locks && matches!(cursor.peek(), None | Some(b'|' | b';')) {
            return text;
        }
        text.to_mut().extend([" ", piece(cursor)]);
    }
}

/// Up to a comment, or the end of the cell or of the line. An unclosed comment takes all the rest.
pub(super) fn piece<'t>(cursor: &mut Cursor<'t>) -> &'t str {
    let rest = cursor.rest();
    let ends = |(at, byte): (usize, u8)| match byte {
        b'|' | b';' | b'\n' => true,
        b'(' | b'/' => matches!(rest.get(at..at + 2), Some("(*" | "/*" | "//")),
        _ => false,
    };
    let unclosed = cursor.at_unclosed_comment();
    let length = rest.bytes().enumerate().position(ends).filter(|_| !unclosed).unwrap_or(rest.len());
    cursor.advance(rest[..length].trim_end_matches([' ', '\t']).len())
}
