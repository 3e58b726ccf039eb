//! Writing a program as a herd file, in the part of the format that herd7 itself runs.

mod c;
mod condition;
mod machine;
mod prepare;

use std::fmt::Write;

use crate::base::arch::{Isa, MemoryModel};
use crate::engines::explore::Options;
use crate::program::{Condition, Flow, Location, Observable, Program, Reg};
use crate::translate::asm::{self, Syntax};
use crate::translate::herd::{Type, one_word};

/// In one thread.
const MAX_OPERATIONS: usize = 2000;

/// Words that herd7 does not take as the name of a location, in some part of a file.
const RESERVED: &str = "add and atomic attrs cases char cmp const dec else exists false fault filter final \
    forall if inc int je jmp jne js locations lock long mov nop not oa observed or regions ret rip cs scopes \
    shl short signed struct tag true unlock unsigned void volatile while with xchg xor bool at do";

/// A test, as a herd file will have it.
pub(crate) struct Export<'a> {
    pub name: &'a str,
    pub about: &'a str,
    /// Mapped to `isa`, or with none, in C11's primitives.
    pub program: &'a Program,
    pub isa: Option<Isa>,
    /// The question to ask if nothing is forbidden.
    pub allow: Option<&'a Condition>,
    /// For the search that finds the cases of a condition, where one is needed.
    pub options: Options,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum WriteError {
    #[error(
        "thread `{0}` needs more registers at once than the architecture has: export it as C, with `--engine c11`"
    )]
    Registers(String),
    #[error(
        "thread `{0}` has more than {MAX_OPERATIONS} operations, far more than herd7 can run: shorten it"
    )]
    Length(String),
    #[error("thread `{0}` has an operation that a herd file cannot spell")]
    Operation(String),
    #[error("a test with accesses of 128 bits cannot be written as a herd file: export it with `--to c`")]
    Wide,
    #[error("a herd condition only tests for equality, and this one has too many cases to list: simplify it")]
    Condition,
    #[error(
        "a herd condition only tests for equality, and the search for the values to list was cut short: raise \
         --timeout or --unroll, or write the condition with == and !="
    )]
    CutShort,
}

/// The threads of a file, and what they need from the rest of it.
struct Threads {
    text: String,
    /// Entries of the initial state.
    initial: Vec<String>,
    /// The name of each observed register, by its index among the observed values.
    registers: Vec<(usize, String)>,
}

impl Export<'_> {
    pub(crate) fn text(&self) -> Result<String, WriteError> {
        if let Some(long) = self.program.threads.iter().find(|thread| thread.code.len() > MAX_OPERATIONS) {
            return Err(WriteError::Length(long.name.clone()));
        }
        if self.program.is_wide() {
            return Err(WriteError::Wide);
        }
        let program = prepare::prepared(self.program);
        let (kind, threads) = match self.isa {
            None => ("C", c::threads(&program)?),
            Some(Isa::Aarch64) => ("AArch64", machine::threads::<machine::Aarch64>(&program)?),
            Some(Isa::Riscv64) => ("RISCV", machine::threads::<machine::Riscv64>(&program)?),
            Some(Isa::X86_64) => ("X86_64", machine::threads::<machine::X86>(&program)?),
        };
        let names = observed_names(&program, &threads);
        let mut out = format!("{kind} {}\n\"{}\"\n", test_name(self.name), description(self.about));
        if self.isa.is_none() {
            // Without it, herd7 has only 32 bits for a value in C.
            out.push_str("Variant=S128\n");
        }
        out.extend(remarks(&program, &names).map(|remark| format!("(* {remark} *)\n")));
        out.push_str("{\n");
        for entry in program.locations.iter().map(declaration).chain(threads.initial) {
            let _ = writeln!(out, "{entry};");
        }
        let _ = writeln!(out, "}}\n{}locations [{}]", threads.text, names.join("; "));
        let speller = condition::Speller::new(
            &program,
            &names,
            self.isa.map_or(MemoryModel::Rc11, Isa::model),
            self.options,
        );
        match (&program.forbid, self.allow) {
            (Some(forbid), _) => out.extend(["~exists (", &speller.spell(forbid)?, ")\n"]),
            (None, Some(allow)) => out.extend(["exists (", &speller.spell(allow)?, ")\n"]),
            (None, None) => out.push_str("forall (true)\n"),
        }
        Ok(out)
    }
}

/// `name`, with only the characters that herd7 allows in a test's name.
fn test_name(name: &str) -> String {
    one_word(name).replace(|letter: char| !letter.is_ascii(), "_")
}

/// `about` on one line, without what would end the quotation or start a comment or the initial state.
fn description(about: &str) -> String {
    let plain =
        about.replace('"', "'").replace(|letter: char| letter.is_control() || "{}*".contains(letter), " ");
    plain.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A location's name, with `_` after one that herd7 reads as something else. One that already ends
/// in `_` gets another, so that names stay distinct.
fn location_name(location: &Location) -> String {
    let name = &location.name;
    let lower = name.to_ascii_lowercase();
    let numbered = lower.strip_prefix(['p', 'r']).is_some_and(|rest| rest.parse::<u32>().is_ok());
    let taken = numbered
        || RESERVED.split_whitespace().any(|word| word == lower)
        || asm::register(Syntax::X86Att, name).is_some()
        || Type::INT.with_word(name).is_some()
        || name.ends_with('_');
    if taken { format!("{name}_") } else { name.clone() }
}

/// What a reader must know to compare herd7's answer with that of the original test.
fn remarks(program: &Program, names: &[String]) -> impl Iterator<Item = String> {
    let meanings = program.observed.iter().zip(names).filter_map(|(observed, name)| match observed.what {
        Observable::Changed { location, index } => {
            Some(format!("the flag {name} is free at {}", program.locations[location.index()].initial[index]))
        }
        _ => (observed.name != *name).then(|| format!("{name} is {}", observed.name)),
    });
    let loops = (0..program.threads.len()).any(|thread| !Flow::of(program, thread).loops.is_empty());
    meanings
        .chain(loops.then(|| "a hang has no final state, so the condition says nothing of hangs".to_owned()))
}

fn is_array(location: &Location) -> bool {
    location.initial.len() > 1
}

/// Large numbers are in hexadecimal, in which herd7 takes the top bit too.
fn number(value: u64) -> String {
    if i32::try_from(value).is_ok() { value.to_string() } else { format!("{value:#x}") }
}

fn declaration(location: &Location) -> String {
    let values: Vec<String> = location.initial.iter().map(|&value| number(value)).collect();
    let head = format!("uint{}_t {}", location.width.bits(), location_name(location));
    match is_array(location) {
        true => format!("{head}[{}]={{{}}}", values.len(), values.join(",")),
        false => format!("{head}={}", values[0]),
    }
}

fn observed_names(program: &Program, threads: &Threads) -> Vec<String> {
    let mut names = vec![String::new(); program.observed.len()];
    for (name, observed) in names.iter_mut().zip(&program.observed) {
        if let Observable::Memory { location, index } | Observable::Changed { location, index } =
            observed.what
        {
            let location = &program.locations[location.index()];
            *name = location_name(location)
                + &if is_array(location) { format!("[{index}]") } else { String::new() };
        }
    }
    for (index, name) in &threads.registers {
        names[*index].clone_from(name);
    }
    names
}

/// The observed registers of `thread`, each with its index among the observed values.
fn observed_registers(program: &Program, thread: usize) -> impl Iterator<Item = (usize, Reg)> {
    program.observed.iter().enumerate().filter_map(move |(index, observed)| match observed.what {
        Observable::Register { thread: owner, reg } if owner == thread => Some((index, reg)),
        _ => None,
    })
}
