//! Reading a herd file: its header, its initial state, its threads and its question.

mod assembly;
mod c;
mod code;
mod condition;
mod cursor;
mod header;
mod initial;
mod link;
mod literal;
mod memory;
mod registers;
mod table;

use super::HerdTest;
use super::types::{INSTRUCTION, Type};
use crate::program::{Program, Width};
use crate::read::input::{InputError, Source};
use crate::translate::asm::Syntax;
use code::Code;
use cursor::{Cursor, Read};
use header::Dialect;
use memory::Memory;
use registers::Registers;

/// What is known of a file so far. Each part of the file has a module that adds methods to this.
struct Reader<'t> {
    cursor: Cursor<'t>,
    /// None for C.
    syntax: Option<Syntax>,
    dialect: Dialect,
    /// The initial state names something that comes later in the file, and must be read again.
    looks_ahead: bool,
    code: Code<'t>,
    warnings: Vec<String>,
    memory: Memory,
    registers: Registers<'t>,
    program: Program,
}

pub(crate) fn parse(source: &Source) -> Result<HerdTest, InputError> {
    let mut cursor = Cursor::new(source);
    let header = header::read(&mut cursor)?;
    let (syntax, body) = (header.syntax, cursor);
    let mut reader = Reader {
        cursor,
        syntax,
        dialect: header.dialect,
        looks_ahead: false,
        code: Code::default(),
        warnings: Vec::new(),
        memory: Memory::default(),
        registers: Registers::default(),
        program: Program::default(),
    };
    // A system-level test has much that is not understood. Its instruction says best what it is.
    let question = header.variant.and_then(|()| reader.body()).map_err(|error| {
        syntax.and_then(|syntax| assembly::system_instruction(body, syntax)).unwrap_or(error)
    })?;
    let Reader { program, warnings, code, .. } = reader;
    Ok(HerdTest { name: header.name, isa: header.isa, program, question, warnings, code: code.names() })
}

impl Reader<'_> {
    fn body(&mut self) -> Read<super::Question> {
        let start = self.cursor;
        self.initial_state()?;
        if self.syntax.is_some() {
            self.table()?;
        }
        self.code.is_read = true;
        if self.looks_ahead {
            self.initial_state_again(start)?;
        }
        match self.syntax {
            Some(syntax) => self.columns_of_code(syntax)?,
            None => self.functions()?,
        }
        let question = self.question()?;
        self.registers.assign(&mut self.program, &self.cursor)?;
        self.program.locations = self.memory.locations(&self.program.threads, self.syntax.is_some());
        self.program.locations.extend(self.code.as_locations());
        Ok(question)
    }

    /// The words of a type, and how many stars follow, if a type is next.
    fn declared_type(&mut self) -> Option<(Type, usize)> {
        let mut base = Type::INT.with_word(self.cursor.peek_word())?;
        let (mut stars, mut open) = (0, false);
        loop {
            let word = self.cursor.peek_word();
            if let Some(longer) = base.with_word(word) {
                base = longer;
                self.code.is_data |= word == INSTRUCTION && self.syntax == Some(Syntax::Aarch64);
                self.cursor.advance(word.len());
                open |= word == "_Atomic" && self.cursor.eat("(");
            } else if self.cursor.eat("*") {
                stars += 1;
            } else if !(std::mem::take(&mut open) && self.cursor.eat(")")) {
                return Some((base, stars));
            }
        }
    }

    /// The type of a value declared with these stars. Addresses fit in an `int`, and C tests keep them in one.
    fn with_stars(&self, base: Type, stars: usize) -> Type {
        match self.syntax {
            _ if stars == 0 => base,
            None | Some(Syntax::X86Intel) => Type::unsigned(Width::U32),
            Some(_) => Type::unsigned(Width::U64),
        }
    }
}
