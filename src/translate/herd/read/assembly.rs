//! Machine code, in one column per thread: `|` separates cells, and `;` ends a row.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Reader;
use super::cursor::{Cursor, Read, is_word};
use crate::program::{Instruction, Op, Origin, Thread};
use crate::read::input::{ErrorKind, InputError, limits};
use crate::translate::asm::{self, DecodeError, Flow, Site, Syntax, Target};

/// The labels of all threads, and the jumps that wait for them.
#[derive(Default)]
struct Labels<'t> {
    defined: FxHashMap<(usize, &'t str), u32>,
    jumps: Vec<Jump>,
}

struct Jump {
    thread: usize,
    pc: usize,
    label: String,
    span: Range<usize>,
}

impl<'t> Reader<'t> {
    pub(super) fn columns_of_code(&mut self, syntax: Syntax) -> Read<()> {
        self.thread_names()?;
        let (mut labels, mut ops) = (Labels::default(), Vec::with_capacity(16));
        let last = self.program.threads.len() - 1;
        while !self.at_question() {
            for thread in 0..=last {
                self.labels(thread, &mut labels)?;
                if !matches!(self.cursor.peek(), Some(b'|' | b';')) {
                    self.instruction(syntax, thread, &mut ops, &mut labels.jumps)?;
                }
                if !self.cursor.eat(if thread == last { ";" } else { "|" }) {
                    let error = self.cursor.expected(if thread == last { "`;`" } else { "`|`" });
                    return Err(error
                        .help("a row has a cell for each thread, with `|` between them and `;` at the end"));
                }
            }
        }
        self.resolve(&labels)
    }

    fn thread_names(&mut self) -> Read<()> {
        loop {
            let index = self.program.threads.len();
            let name = self.thread_name(index)?;
            self.program.threads.push(Thread { name, registers: 0, code: Vec::with_capacity(12) });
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

    fn labels(&mut self, thread: usize, labels: &mut Labels<'t>) -> Read<()> {
        while let Some((label, length)) = label(self.cursor.rest()) {
            let pc = self.program.threads[thread].code.len() as u32;
            if labels.defined.insert((thread, label), pc).is_some() {
                let message = format!("this thread already has a label `{label}`");
                return Err(self.cursor.error_here(ErrorKind::Duplicate, message).help("rename one of them"));
            }
            self.cursor.advance(length);
        }
        Ok(())
    }

    fn instruction(
        &mut self,
        syntax: Syntax,
        thread: usize,
        ops: &mut Vec<Op>,
        jumps: &mut Vec<Jump>,
    ) -> Read<()> {
        let (start, line) = (self.cursor.at(), self.cursor.line());
        let text = cell(&mut self.cursor);
        let span = self.cursor.since(start);
        let text = match text {
            text if syntax != Syntax::X86Att && text.contains('%') => {
                self.without_symbolic(syntax, &text, &span)?
            }
            text => text.into_owned(),
        };
        let site = Site::Source(&mut |name| self.memory.address_of(name));
        let flow = asm::decode(syntax, &text, site, ops)
            .map_err(|error| undecoded(&self.cursor, span.clone(), &error))?;
        let code = &mut self.program.threads[thread].code;
        let (jump, label) = match flow {
            Flow::Next => (None, ""),
            Flow::Jump(Target::Label(label)) => (Some(Op::Jump { target: 0 }), label),
            Flow::Branch { condition, target: Target::Label(label) } => {
                (Some(Op::Branch { condition, target: 0 }), label)
            }
            _ => {
                let message =
                    format!("`{}` leaves the thread's code, which is not modelled", text.escape_debug());
                return Err(self
                    .cursor
                    .error(ErrorKind::Unsupported, span, message)
                    .help("run this test with herd7"));
            }
        };
        let origin = Origin { line, operation: None, listing: Some(self.program.listing.len() as u32) };
        code.extend(ops.drain(..).chain(jump).map(|op| Instruction { op, origin }));
        if jump.is_some() {
            jumps.push(Jump { thread, pc: code.len() - 1, label: label.to_owned(), span });
        }
        self.program.listing.push(text);
        if code.len() > limits::EXPANDED_NODES || self.program.listing.len() > limits::ELEMENTS {
            return Err(self.cursor.past_limit("instructions", limits::ELEMENTS));
        }
        self.check_locations()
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

    fn resolve(&mut self, labels: &Labels) -> Read<()> {
        for Jump { thread, pc, label, span } in &labels.jumps {
            let Some(&found) = labels.defined.get(&(*thread, label.as_str())) else {
                let message = format!("this thread has no label `{label}`");
                let error = self.cursor.error(ErrorKind::UnknownName, span.clone(), message);
                return Err(error.help(format!("put `{label}:` in its column")));
            };
            if let Op::Jump { target } | Op::Branch { target, .. } =
                &mut self.program.threads[*thread].code[*pc].op
            {
                *target = found;
            }
        }
        Ok(())
    }
}

/// The label that `text` starts with, and its length with the colon.
fn label(text: &str) -> Option<(&str, usize)> {
    let length = text.bytes().position(|byte| !is_word(byte) && byte != b'.' && byte != b'$')?;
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
fn piece<'t>(cursor: &mut Cursor<'t>) -> &'t str {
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
        let decoded = asm::decode(syntax, text, Site::Source(&mut |_| 0), &mut Vec::new());
        if let Err(error @ DecodeError::System { .. }) = decoded {
            return Some(undecoded(&cursor, cursor.since(start), &error));
        }
        let _ = cursor.eat("|") || cursor.eat(";");
    }
    None
}
