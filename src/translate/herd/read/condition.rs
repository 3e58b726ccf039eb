//! The end of a herd file: `locations`, `filter`, and the condition.

use super::Reader;
use super::cursor::Read;
use super::registers::{high_half, machine_name, no_such_thread};
use crate::program::{LocationId, Observable, Observed, Reg};
use crate::read::input::{ErrorKind, limits};
use crate::translate::asm::{self, Syntax};
use crate::translate::herd::question::{Column, Proposition, Quantifier, Question};
use crate::translate::herd::types::Type;

/// herd7 lists x86's registers by name, and not by encoding.
const X86_ORDER: [u32; 8] = [0, 2, 3, 1, 7, 6, 4, 5];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    Register(usize, Reg),
    /// All of a location.
    Location(usize),
    Element(usize, usize),
}

/// The columns so far, with what each is about and whether a state shows it.
struct Columns {
    columns: Vec<Column>,
    subjects: Vec<(Subject, bool)>,
    /// False within `filter`.
    showing: bool,
}

impl Reader<'_> {
    pub(super) fn at_question(&self) -> bool {
        match self.cursor.peek() {
            None | Some(b'~' | b'<') => true,
            Some(b'(') => !self.cursor.at_unclosed_comment(),
            Some(b'e' | b'f' | b'l') => {
                matches!(self.cursor.peek_word(), "exists" | "forall" | "final" | "filter" | "locations")
            }
            _ => false,
        }
    }

    pub(super) fn question(&mut self) -> Read<Question> {
        let mut columns =
            Columns { columns: Vec::with_capacity(8), subjects: Vec::with_capacity(8), showing: true };
        self.memory.used = Some(self.memory.variables.len());
        if self.cursor.eat_word("locations") {
            self.locations(&mut columns)?;
        }
        columns.showing = false;
        let filter =
            if self.cursor.eat_word("filter") { Some(self.disjunction(&mut columns)?) } else { None };
        columns.showing = true;
        let (quantifier, proposition) = match self.quantifier()? {
            Some(quantifier) => (quantifier, self.disjunction(&mut columns)?),
            None => (Quantifier::ForAll, Proposition::All(Vec::new())),
        };
        self.cursor.eat(";");
        // Old files go on with what other models would answer, and with options for drawings.
        if !(self.cursor.peek().is_none() || self.cursor.eat_word("with") || self.cursor.eat("<<")) {
            return Err(self.cursor.expected("`/\\`, `\\/` or the end of the file"));
        }
        let Columns { columns, subjects, .. } = columns;
        let mut shown: Vec<usize> = (0..columns.len()).filter(|&column| subjects[column].1).collect();
        shown.sort_unstable_by_key(|&column| self.rank(subjects[column].0));
        Ok(Question { columns, shown, filter, quantifier, proposition })
    }

    fn locations(&mut self, columns: &mut Columns) -> Read<()> {
        self.cursor.expect("[")?;
        while !self.cursor.eat("]") {
            let column = self.column(columns)?;
            if let Some((base, stars)) =
                self.declared_type().or_else(|| self.cursor.eat("*").then_some((Type::INT, 1)))
            {
                let (shown, ty) = (&mut columns.columns[column].ty, self.with_stars(base, stars));
                if ty.wide != shown.wide {
                    let error =
                        self.cursor.error_here(ErrorKind::Invalid, "only one of its two types has 128 bits");
                    return Err(error.help("give its type in the initial state alone"));
                }
                *shown = ty;
            }
            if !self.cursor.eat(";") {
                return self.cursor.expect("]");
            }
        }
        Ok(())
    }

    fn quantifier(&mut self) -> Read<Option<Quantifier>> {
        let cursor = &mut self.cursor;
        if cursor.eat_word("exists") || cursor.eat_word("final") || cursor.peek() == Some(b'(') {
            Ok(Some(Quantifier::Exists))
        } else if cursor.eat_word("forall") {
            Ok(Some(Quantifier::ForAll))
        } else if cursor.eat("~") {
            cursor.expect("exists").map(|()| Some(Quantifier::NotExists))
        } else if matches!(cursor.peek(), None | Some(b'<' | b';')) {
            Ok(None)
        } else {
            Err(cursor.expected("`exists`, `~exists` or `forall`"))
        }
    }

    fn disjunction(&mut self, columns: &mut Columns) -> Read<Proposition> {
        let conjunction = |reader: &mut Self, columns: &mut Columns| {
            reader.joined("/\\", Proposition::All, columns, Self::implication)
        };
        self.joined("\\/", Proposition::Any, columns, conjunction)
    }

    fn joined(
        &mut self,
        operator: &str,
        join: fn(Vec<Proposition>) -> Proposition,
        columns: &mut Columns,
        part: fn(&mut Self, &mut Columns) -> Read<Proposition>,
    ) -> Read<Proposition> {
        let first = part(self, columns)?;
        if !self.cursor.rest().starts_with(operator) {
            return Ok(first);
        }
        let mut parts = Vec::with_capacity(4);
        parts.push(first);
        while self.cursor.eat(operator) {
            parts.push(part(self, columns)?);
        }
        Ok(join(parts))
    }

    /// In herd7, `=>` binds more tightly than `/\`.
    fn implication(&mut self, columns: &mut Columns) -> Read<Proposition> {
        self.cursor.enter()?;
        let mut proposition = self.negation(columns)?;
        if self.cursor.eat("=>") {
            proposition = Proposition::Implies(Box::new([proposition, self.implication(columns)?]));
        }
        self.cursor.leave();
        Ok(proposition)
    }

    fn negation(&mut self, columns: &mut Columns) -> Read<Proposition> {
        if self.cursor.eat("~") || self.cursor.eat_word("not") {
            self.cursor.enter()?;
            let negated = self.negation(columns)?;
            self.cursor.leave();
            Ok(Proposition::Not(Box::new(negated)))
        } else if !self.cursor.at_unclosed_comment() && self.cursor.eat("(") {
            let inside = self.disjunction(columns)?;
            self.cursor.expect(")").map(|()| inside)
        } else if self.cursor.eat_word("true") {
            Ok(Proposition::All(Vec::new()))
        } else if self.cursor.eat_word("false") {
            Ok(Proposition::Any(Vec::new()))
        } else {
            self.comparison(columns)
        }
    }

    fn comparison(&mut self, columns: &mut Columns) -> Read<Proposition> {
        let column = self.column(columns)?;
        let differs = self.cursor.eat("!=") || self.cursor.eat("<>");
        if !differs && !self.cursor.eat("==") {
            self.cursor.expect("=")?;
        }
        let (word, ty) = (self.cursor.peek_word(), columns.columns[column].ty);
        let names_register = self.cursor.rest()[word.len()..].starts_with(':')
            && !matches!(word, "label" | "instr")
            && !self.at_label();
        let equal = if names_register || self.cursor.eat("*") || self.cursor.peek() == Some(b'[') {
            let (start, other) = (self.cursor.at(), self.column(columns)?);
            if columns.columns[other].ty.wide != ty.wide {
                let message = "a value of 128 bits is compared with a smaller one";
                let error = self.cursor.error(ErrorKind::Invalid, self.cursor.since(start), message);
                return Err(error.help("give the two the same type"));
            }
            Proposition::Same(column, other)
        } else {
            let literals = match columns.subjects[column].0 {
                Subject::Location(location) => self.literals(location)?,
                _ => [self.literal(ty)?].into(),
            };
            Proposition::Is(column, literals.into_iter().flat_map(|literal| ty.split(literal)).collect())
        };
        Ok(if differs { Proposition::Not(Box::new(equal)) } else { equal })
    }

    /// Reads a register or a location, and observes it.
    fn column(&mut self, columns: &mut Columns) -> Read<usize> {
        let subject = self.subject()?;
        if let Some(known) = columns.subjects.iter().position(|&(known, _)| known == subject) {
            columns.subjects[known].1 |= columns.showing;
            return Ok(known);
        }
        columns.subjects.push((subject, columns.showing));
        columns.columns.push(self.observe(subject));
        if self.program.observed.len() > limits::OBSERVED {
            return Err(self.cursor.past_limit("observed values", limits::OBSERVED));
        }
        Ok(columns.columns.len() - 1)
    }

    fn subject(&mut self) -> Read<Subject> {
        let (start, threads) = (self.cursor.at(), self.program.threads.len());
        match self.thread_register()? {
            Some((thread, reg)) if thread < threads => {
                let unknown = self.registers.unknown_types.iter().find(|it| (it.0, it.1) == (thread, reg));
                return unknown
                    .map_or(Ok(Subject::Register(thread, reg)), |it| Err(self.no_type(it.2.clone())));
            }
            Some(_) => return Err(no_such_thread(&self.cursor, self.cursor.since(start), threads)),
            None => {}
        }
        let location = self.location()?;
        if !self.cursor.eat("[") {
            return Ok(Subject::Location(location));
        }
        let (index, length) = (self.cursor.number()?, self.memory.variables[location].initial.len());
        self.cursor.expect("]")?;
        if index >= length as u64 {
            let error =
                self.cursor.error(ErrorKind::Invalid, self.cursor.since(start), "there is no such element");
            return Err(error.help(format!("the last one is {}", length - 1)));
        }
        Ok(Subject::Element(location, index as usize))
    }

    fn observe(&mut self, subject: Subject) -> Column {
        let first = self.program.observed.len();
        let (ty, name, is_array) = match subject {
            Subject::Register(thread, reg) => {
                let number = &self.program.threads[thread].name[1..];
                let name = match self.syntax {
                    Some(syntax) => [number, ":", &machine_name(syntax, reg)].concat(),
                    None => [number, ":", self.registers.local_name(thread, reg)].concat(),
                };
                let ty = self.registers.type_of(thread, reg).unwrap_or(Type::INT);
                let halves = [reg, high_half(reg)].map(|reg| Observable::Register { thread, reg });
                (ty, watch(&mut self.program.observed, name, ty, halves), false)
            }
            Subject::Location(location) | Subject::Element(location, _) => {
                let variable = &self.memory.variables[location];
                let (ty, location) = (variable.ty(), LocationId(location as u32));
                let mut element = |index: usize, name| {
                    let halves =
                        [0, 1].map(|half| Observable::Memory { location, index: index * ty.words() + half });
                    watch(&mut self.program.observed, name, ty, halves)
                };
                let indexed = |index| format!("{}[{index}]", variable.name);
                match subject {
                    Subject::Element(_, index) => (ty, element(index, indexed(index)), false),
                    _ if variable.is_array => {
                        (0..variable.initial.len()).for_each(|index| _ = element(index, indexed(index)));
                        (ty, Some(variable.name.clone()), true)
                    }
                    _ => (ty, element(0, ["[", &variable.name, "]"].concat()), false),
                }
            }
        };
        Column { slots: first..self.program.observed.len(), ty, name, is_array }
    }

    /// herd7 shows registers by thread, then locations by name, and then elements.
    fn rank(&self, subject: Subject) -> (u8, usize, &str, usize) {
        match (subject, self.syntax) {
            (Subject::Register(thread, reg), None) => (0, thread, self.registers.local_name(thread, reg), 0),
            (Subject::Register(thread, reg), Some(Syntax::X86Att | Syntax::X86Intel)) => {
                let general =
                    asm::REGISTERS as usize + 16 + *X86_ORDER.get(reg.index()).unwrap_or(&reg.0) as usize;
                (0, thread, "", if reg.0 < asm::REGISTERS { general } else { reg.index() })
            }
            // Arm's zero register has the number after `sp`, and comes first.
            (Subject::Register(thread, reg), _) => (0, thread, "", (reg.index() + 1) % 33),
            (Subject::Location(location), _) => (1, 0, &self.memory.variables[location].name, 0),
            (Subject::Element(location, index), _) => (2, 0, &self.memory.variables[location].name, index),
        }
    }
}

/// Observes one value. If that takes both `halves`, they get names of their own, and `name` is given back.
fn watch(observed: &mut Vec<Observed>, name: String, ty: Type, halves: [Observable; 2]) -> Option<String> {
    if !ty.wide {
        observed.push(Observed { name, what: halves[0] });
        return None;
    }
    let named = halves.into_iter().zip(["low", "high"]);
    observed.extend(named.map(|(what, half)| Observed { name: format!("{name}.{half}"), what }));
    Some(name)
}
