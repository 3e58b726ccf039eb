//! Tests as C, in the form that the harness takes (`c/interface.h`).

use std::collections::HashMap;
use std::fmt::Write;

use itertools::Itertools;

use super::control;
use crate::base::text::one_line;
use crate::program::{BinOp, Condition, Fault};
use crate::read::lang::{Clause, FinalValue, SharedKind, Statement, StatementKind, Test, Visited};
use crate::translate::emit::{self, Layer, Missing, comment, location_type, string_literal};

const INTERFACE: &str = include_str!("c/interface.h");

/// The harness, which is the same for every test and backend.
pub(crate) const HARNESS: &str = concat!(
    include_str!("c/platform.h"),
    include_str!("c/describe.h"),
    include_str!("c/interface.h"),
    include_str!("c/base.h"),
    include_str!("c/state.h"),
    include_str!("c/tally.h"),
    include_str!("c/tuner.h"),
    include_str!("c/placement.h"),
    include_str!("c/arena.h"),
    include_str!("c/worker.h"),
    include_str!("c/planner.h"),
    include_str!("c/watchdog.h"),
    include_str!("c/run.h"),
    include_str!("c/print.h"),
    include_str!("c/main.h"),
);

const FAULT_HOOK: &str = "void lit_fail(unsigned fault);\n\
                          #define LIT_CHECK(holds, fault) ((holds) ? (void)0 : lit_fail(fault))\n";

/// One C file with tests of one backend. Linked with [`HARNESS`], or put after it, it is a program.
pub(super) struct Unit<'a> {
    layer: &'a Layer,
    unordered: Layer,
    text: String,
    /// The name of each function by its text. Many tests have equal threads, which are compiled once.
    functions: HashMap<String, String>,
    cases: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Role {
    Test,
    Control,
}

impl<'a> Unit<'a> {
    pub(super) fn new(layer: &'a Layer) -> Unit<'a> {
        let unordered = control::layer();
        let text = [FAULT_HOOK, &layer.header(), &control::header(&unordered), INTERFACE].concat();
        Unit { layer, unordered, text, functions: HashMap::new(), cases: Vec::new() }
    }

    /// Adds a test and its control as the next case.
    pub(super) fn add(&mut self, test: &Test) -> Result<(), Missing> {
        self.layer.supports(test)?;
        let _ = writeln!(self.text, "\n{}", comment(&test.name));
        let (number, name) = (self.cases.len(), string_literal(&one_line(&test.name)));
        self.program(test, Role::Test)?;
        let mut control = "NULL".to_owned();
        if can_fail(test) {
            self.program(test, Role::Control)?;
            control = format!("&lit_control_{number}");
        }
        self.cases.push(format!("    {{{name}, &lit_test_{number}, {control}}},\n"));
        Ok(())
    }

    pub(super) fn finish(self) -> String {
        let Unit { text, cases, .. } = self;
        format!(
            "{text}\nstatic const lit_case lit_cases[] = {{\n{}    {{NULL, NULL, NULL}}\n}};\n\n\
             int main(int argc, char **argv)\n{{\n    return lit_main(argc, argv, lit_cases, {});\n}}\n",
            cases.concat(),
            cases.len()
        )
    }

    /// Defines the `lit_program`.
    fn program(&mut self, test: &Test, role: Role) -> Result<(), Missing> {
        let (name, frame) = (format!("lit_{role}_{}", self.cases.len()), Frame { test, role });
        let mut threads = Vec::new();
        for thread in 0..test.threads.len() {
            let layer = if role == Role::Test { self.layer } else { &self.unordered };
            let body = emit::thread_body(test, thread, layer, &frame)?;
            // A needless store would take room in the store buffer from those of the test.
            let can_fault = body.contains("faults |=");
            let code = if can_fault {
                format!("    uint64_t faults = 0;\n{body}    out[0] = faults;\n")
            } else {
                body
            };
            threads.push(self.body("thread", &frame, &code));
        }
        let init = self.body("init", &frame, &frame.init());
        let last = frame.final_values();
        let last = if last.is_empty() { "NULL".to_owned() } else { self.body("final", &frame, &last) };
        let judge = self.function("unsigned", "judge", judge(test));
        let sought = if test.forbid.is_some() { "LIT_FORBIDDEN" } else { "LIT_ALLOWED" };
        let values = test.observed.iter().enumerate().map(|(index, watched)| {
            let (owner, slot) = slot(test, index);
            format!("{{{}, {owner}, {slot}}}, ", string_literal(&watched.name))
        });
        let slots = (0..test.observed.len()).map(|index| slot(test, index).1).max().unwrap_or(0) + 1;
        let counts = [test.threads.len(), test.shared.len(), test.observed.len(), slots];
        let _ = writeln!(
            self.text,
            "static lit_body *const {name}_threads[] = {{{}}};\n\
             static const lit_location {name}_locations[] = {{{}{{0, 0}}}};\n\
             static const lit_value {name}_values[] = {{{}{{NULL, 0, 0}}}};\n\
             static const lit_program {name} = {{{}, {}, {name}_threads, {name}_locations, {name}_values, \
             {init}, {last}, {judge}, {sought}}};",
            threads.join(", "),
            frame.locations(),
            values.format(""),
            counts.iter().format(", "),
            u8::from(has_statement(test, |kind| matches!(kind, StatementKind::Loop(_)))),
        );
        Ok(())
    }

    fn body(&mut self, kind: &str, frame: &Frame<'_>, code: &str) -> String {
        let code = frame.adapt(frame.pointers(code) + code);
        self.function("void", kind, format!("(void *const *locations, uint64_t *out)\n{{\n{code}}}\n"))
    }

    /// Defines a function, unless an equal one is there, and returns its name.
    fn function(&mut self, returns: &str, kind: &str, rest: String) -> String {
        let number = self.functions.len();
        let name = self.functions.entry(rest).or_insert_with_key(|rest| {
            let head = format!("{returns} lit_{kind}_{number}");
            let parameters = rest.lines().next().unwrap_or_default();
            let _ = write!(self.text, "{head}{parameters};\n{head}{rest}");
            format!("lit_{kind}_{number}")
        });
        name.clone()
    }
}

/// How the code of a test, or of its control, finds its locations and leaves its results.
struct Frame<'a> {
    test: &'a Test,
    role: Role,
}

impl emit::Harness for Frame<'_> {
    fn place(&self, location: usize, index: Option<&str>) -> String {
        format!("at_{location}[{}]", index.unwrap_or("0"))
    }

    fn check(&self, holds: &str, fault: Fault) -> String {
        format!("faults |= (lit_opaque({holds}) ^ 1) << {}; {}", fault as u8, comment(&fault.to_string()))
    }

    fn record(&self, observed: usize, value: &str) -> String {
        format!("out[{}] = {value};", slot(self.test, observed).1)
    }
}

impl Frame<'_> {
    fn adapt(&self, code: String) -> String {
        if self.role == Role::Control { control::weaken(&code) } else { code }
    }

    /// Declares the pointers that `code` uses, so that they are all loaded before it starts.
    fn pointers(&self, code: &str) -> String {
        let used = self.test.shared.iter().enumerate().filter(|(l, _)| code.contains(&format!("at_{l}[")));
        let declare = used.map(|(l, shared)| {
            let volatile = self.role == Role::Control && matches!(shared.kind, SharedKind::Plain(_));
            let c_type = format!("{}{} *", if volatile { "volatile " } else { "" }, location_type(shared));
            format!("    {c_type}const at_{l} = ({c_type})locations[{l}];\n")
        });
        declare.collect()
    }

    fn locations(&self) -> String {
        let entries = self.test.shared.iter().map(|shared| {
            let (length, read_only) = (shared.length(), u8::from(shared.read_only));
            format!("{{{length} * sizeof({}), {read_only}}}, ", location_type(shared))
        });
        self.adapt(entries.collect())
    }

    /// A pointer to an element, or to one half of a wide one.
    fn word(&self, location: usize, index: usize) -> String {
        match self.test.shared[location].is_wide() {
            true => format!("(uint64_t *)&at_{location}[0] + {index}"),
            false => format!("&at_{location}[{index}]"),
        }
    }

    /// The harness's memory starts as zeros.
    fn init(&self) -> String {
        let mut code = String::new();
        for (l, shared) in self.test.shared.iter().enumerate() {
            for (i, &value) in shared.initial.iter().enumerate() {
                let _ = match shared.kind {
                    SharedKind::Flag => writeln!(code, "    lit_flag_reset(&at_{l}[{i}]);"),
                    _ if value == 0 => Ok(()),
                    SharedKind::Atomic(width) | SharedKind::Plain(width) => {
                        writeln!(
                            code,
                            "    LIT_POKE_U{}({}, {value}ull);",
                            width.word().bits(),
                            self.word(l, i)
                        )
                    }
                };
            }
        }
        code
    }

    fn final_values(&self) -> String {
        let lines = self.test.observed.iter().enumerate().filter_map(|(observed, watched)| {
            let FinalValue::Element { location, index } = watched.what else { return None };
            let read = match self.test.shared[location.index()].kind {
                SharedKind::Flag => "lit_flag_taken".to_owned(),
                SharedKind::Atomic(width) | SharedKind::Plain(width) => {
                    format!("LIT_PEEK_U{}", width.word().bits())
                }
            };
            let slot = slot(self.test, observed).1;
            Some(format!("    out[{slot}] = {read}({});\n", self.word(location.index(), index)))
        });
        lines.collect()
    }
}

/// Whose `out` holds an observed value, and where. Final values go to one thread past the last.
pub(super) fn slot(test: &Test, observed: usize) -> (usize, usize) {
    let owner = |index: usize| match test.observed[index].what {
        FinalValue::Local { thread, .. } => thread,
        FinalValue::Element { .. } => test.threads.len(),
    };
    (owner(observed), 1 + (0..observed).filter(|&earlier| owner(earlier) == owner(observed)).count())
}

fn has_statement(test: &Test, wanted: impl Fn(&StatementKind) -> bool) -> bool {
    let mut found = false;
    for thread in &test.threads {
        thread.body.walk(&mut |visited| {
            found |= matches!(visited, Visited::Statement(Statement { kind, .. }) if wanted(kind));
        });
    }
    found
}

/// Whether the test sets out to catch anything, so that a control has something to show.
fn can_fail(test: &Test) -> bool {
    test.forbid.is_some()
        || has_statement(test, |kind| matches!(kind, StatementKind::Assert(_) | StatementKind::Loop(_)))
}

fn judge(test: &Test) -> String {
    let mark = |clause: &Option<Clause>, mark: &str| {
        clause
            .as_ref()
            .map_or("0".to_owned(), |clause| format!("({} ? {mark} : 0)", value(&clause.condition)))
    };
    let (forbid, allow) = (mark(&test.forbid, "LIT_FORBIDDEN"), mark(&test.allow, "LIT_ALLOWED"));
    format!("(const uint64_t *values)\n{{\n    return {forbid} | {allow};\n}}\n")
}

/// A `uint64_t` with the value that [`Condition::holds`] computes.
fn value(condition: &Condition) -> String {
    let infix = |a, symbol: &str, b| format!("(uint64_t)({} {symbol} {})", value(a), value(b));
    match condition {
        Condition::Const(value) => format!("{value}ull"),
        Condition::Value(index) => format!("values[{index}]"),
        Condition::Not(a) => format!("(uint64_t)({} == 0)", value(a)),
        Condition::And(a, b) => infix(a, "&&", b),
        Condition::Or(a, b) => infix(a, "||", b),
        Condition::Binary(BinOp::Div, a, b) => format!("lit_quotient({}, {})", value(a), value(b)),
        Condition::Binary(BinOp::Rem, a, b) => format!("lit_remainder({}, {})", value(a), value(b)),
        Condition::Binary(op @ (BinOp::Shl | BinOp::Shr), a, b) => {
            format!("({} {} ({} & 63))", value(a), symbol(*op), value(b))
        }
        Condition::Binary(op, a, b) => infix(a, symbol(*op), b),
    }
}

fn symbol(op: BinOp) -> &'static str {
    use BinOp::*;
    let operators = [Add, Sub, Mul, And, Or, Xor, Shl, Shr, Eq, Ne, Lt, Le, Gt, Ge];
    let position = operators.iter().position(|&known| known == op);
    let symbol = position.and_then(|position| "+ - * & | ^ << >> == != < <= > >=".split(' ').nth(position));
    symbol.expect("the language has only C's unsigned operators")
}
