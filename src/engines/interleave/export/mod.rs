//! Writes a program as a Rust test for loom.

mod expression;
mod scopes;

use itertools::Itertools;

use super::Unsuited;
use super::atomics::ordering;
use super::machine::Code;
use super::on_loom::{Use, check_threads, uses};
use crate::program::{Address, Fence, Flow, LocationId, Observable, Op, Operand, Order, Program, Reg};
use expression::{binary, holds, method, operand};
use scopes::{Scope, Shape, scopes};

const PRELUDE: &str = "\
//
// Put it in tests/, with `loom = \"0.7\"` under [dev-dependencies]. loom takes seq_cst accesses for
// acq_rel ones and knows no load buffering, so its verdict may differ from that of `litmus run`.

#![allow(unused, non_snake_case)]

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use loom::cell::UnsafeCell;
use loom::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::*, fence};

/// loom never finishes a spin without a bound. An execution is given up once a thread has taken this
/// many turns that left its locals as they were, so a hang shows only if no execution finishes.
const SPINS: u32 = 3;
static FINISHED: AtomicBool = AtomicBool::new(false);
";

const SPIN: &str = "spins += 1;\nif spins > SPINS { return None; }\nloom::thread::yield_now();";

/// The text of a Rust file whose one test fails if loom finds a failure in `program`.
pub(crate) fn loom_test(program: &Program, test_name: &str) -> Result<String, Unsuited> {
    check_threads(program)?;
    Code::new(program, 0)?;
    let mut writer = Writer { program, uses: uses(program), text: String::new(), depth: 0 };
    writer.line(&format!("// The test {test_name:?}, written by `litmus export`."));
    writer.text += PRELUDE;
    writer.shared();
    for thread in 0..program.threads.len() {
        writer.thread(thread).ok_or(Unsuited::MachineCode)?;
    }
    writer.test(test_name);
    Ok(writer.text)
}

/// An identifier that is no keyword, and that differs for each `index`.
fn identifier(prefix: &str, index: usize, name: &str) -> String {
    format!("{prefix}{index}_{}", name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
}

fn live_registers(flow: &Flow, header: u32) -> Vec<String> {
    let live = flow.loop_at(header).into_iter().flat_map(|index| &flow.loops[index].live);
    live.map(|&reg| operand(reg.into())).collect()
}

struct Writer<'a> {
    program: &'a Program,
    uses: Vec<Use>,
    text: String,
    depth: usize,
}

impl Writer<'_> {
    /// Indents by the braces that open and close lines.
    fn line(&mut self, line: &str) {
        self.depth -= usize::from(line.starts_with('}'));
        if !line.is_empty() {
            self.text += &"    ".repeat(self.depth);
        }
        self.text += line;
        self.text.push('\n');
        self.depth += usize::from(line.ends_with('{'));
    }

    fn field(&self, location: usize) -> String {
        identifier("m", location, &self.program.locations[location].name)
    }

    fn cell_type(&self, location: usize) -> String {
        let bits = self.program.locations[location].width.bits();
        if self.uses[location].atomic { format!("AtomicU{bits}") } else { format!("UnsafeCell::<u{bits}>") }
    }

    fn shared(&mut self) {
        self.line("");
        self.line("struct Shared {");
        for (index, location) in self.program.locations.iter().enumerate() {
            self.line(&format!(
                "{}: [{}; {}],",
                self.field(index),
                self.cell_type(index),
                location.initial.len()
            ));
        }
        self.line("}");
    }

    fn observed_registers(&self, thread: usize) -> Vec<Reg> {
        self.program.observed_registers(thread).unique().collect()
    }

    fn thread(&mut self, index: usize) -> Option<()> {
        let thread = &self.program.threads[index];
        let (scopes, results) = (scopes(&thread.code)?, self.observed_registers(index));
        self.line("");
        self.line(&format!(
            "fn {}(s: &Shared) -> Option<[u64; {}]> {{",
            identifier("t", index, &thread.name),
            results.len()
        ));
        let registers = (0..thread.registers).map(|reg| format!("mut r{reg}")).join(", ");
        self.line(&format!("let [{registers}] = [0_u64; {}];", thread.registers));
        let (flow, mut source_line) = (Flow::of(self.program, index), 0);
        if !flow.loops.is_empty() {
            self.line("let mut spins = 0;");
        }
        for (pc, instruction) in thread.code.iter().enumerate() {
            for Scope { shape, start, end } in scopes.iter().filter(|scope| scope.start == pc) {
                self.line(&match shape {
                    Shape::Block => format!("'to_{end}: {{"),
                    Shape::Loop => format!("'from_{start}: loop {{"),
                });
                if *shape == Shape::Loop {
                    let live = live_registers(&flow, *start as u32);
                    self.line(&format!("let at_{start}: [u64; {}] = [{}];", live.len(), live.join(", ")));
                }
            }
            if std::mem::replace(&mut source_line, instruction.origin.line) != source_line {
                self.line(&format!("// line {source_line}"));
            }
            let statement = self.statement(pc, instruction.op, &flow)?;
            statement.lines().for_each(|line| self.line(line));
            for scope in scopes.iter().rev().filter(|scope| scope.end == pc + 1) {
                if scope.shape == Shape::Loop {
                    self.line("break;");
                }
                self.line("}");
            }
        }
        self.line(&format!("Some([{}])", results.into_iter().map(|reg| operand(reg.into())).join(", ")));
        self.line("}");
        Some(())
    }

    fn statement(&self, pc: usize, op: Op, flow: &Flow) -> Option<String> {
        let jump = |target: u32| match target as usize <= pc {
            true => format!(
                "if at_{target} == [{}] {{\n{SPIN}\n}}\ncontinue 'from_{target};",
                live_registers(flow, target).join(", ")
            ),
            false => format!("break 'to_{target};"),
        };
        Some(match op {
            Op::Move { dst, src } => format!("r{} = {};", dst.0, operand(src)),
            Op::Binary { dst, op, lhs, rhs } => {
                format!("r{} = {};", dst.0, binary(op, &operand(lhs), &operand(rhs))?)
            }
            Op::Extend { dst, src, width, signed } => {
                format!(
                    "r{} = {} as {}{} as u64;",
                    dst.0,
                    operand(src),
                    if signed { 'i' } else { 'u' },
                    width.bits()
                )
            }
            Op::Select { dst, condition, then, otherwise } => {
                let [condition, then, otherwise] = [condition, then, otherwise].map(operand);
                format!("r{} = if {condition} != 0 {{ {then} }} else {{ {otherwise} }};", dst.0)
            }
            Op::Spurious { dst, .. } => {
                format!("r{} = 0; // Under loom a weak compare-and-swap never fails spuriously.", dst.0)
            }
            Op::Jump { target } => jump(target),
            Op::Branch { condition, target } => {
                format!("if {} != 0 {{\n{}\n}}", operand(condition), jump(target))
            }
            Op::Check { condition, fault } => format!("assert!({} != 0, \"{fault}\");", operand(condition)),
            Op::Fence(Fence::Thread(order)) if order.acquires() || order.releases() => {
                format!("fence({:?});", ordering(order))
            }
            Op::Fence(_) => "// A compiler barrier orders nothing here.".to_owned(),
            _ => self.access(op)?,
        })
    }

    fn place(&self, location: LocationId, index: Operand) -> String {
        format!("s.{}[{} as usize]", self.field(location.index()), operand(index))
    }

    fn load(&self, location: LocationId, index: Operand, order: Order) -> String {
        let place = self.place(location, index);
        match self.uses[location.index()].atomic {
            true => format!("{place}.load({:?}) as u64", ordering(order)),
            false => format!("{place}.with(|value| unsafe {{ *value }}) as u64"),
        }
    }

    fn access(&self, op: Op) -> Option<String> {
        let (Op::Load { address, width, order, .. }
        | Op::Store { address, width, order, .. }
        | Op::Rmw { address, width, order, .. }
        | Op::Cas { address, width, order, .. }) = op
        else {
            return None;
        };
        let Address::Element { location, index } = address else { return None };
        let (place, rust_order) = (self.place(location, index), ordering(order));
        let narrow = |value| format!("{} as u{}", operand(value), width.bits());
        let assign = |dst: Option<Reg>| dst.map_or("_".to_owned(), |dst| operand(dst.into()));
        let declared = &self.program.locations[location.index()];
        Some(match op {
            // rustc refuses a constant index that is out of range.
            _ if matches!(index, Operand::Const(index) if index >= declared.initial.len() as u64) => {
                "panic!(\"index out of range\");".to_owned()
            }
            Op::Load { dst, .. } => format!("r{} = {};", dst.0, self.load(location, index, order)),
            _ if declared.read_only => "panic!(\"write to read-only memory\");".to_owned(),
            Op::Store { src, .. } if self.uses[location.index()].atomic => {
                format!("{place}.store({}, {rust_order:?});", narrow(src))
            }
            Op::Store { src, .. } => {
                format!("{place}.with_mut(|value| unsafe {{ *value = {} }});", narrow(src))
            }
            Op::Rmw { dst, op, operand, .. } => {
                format!(
                    "{} = {place}.{}({}, {rust_order:?}) as u64;",
                    assign(dst),
                    method(op)?,
                    narrow(operand)
                )
            }
            Op::Cas { dst, expected, new, failure, .. } => format!(
                "{} = {place}.compare_exchange({}, {}, {rust_order:?}, {:?}).unwrap_or_else(|old| old) as u64;",
                assign(dst),
                narrow(expected),
                narrow(new),
                ordering(failure)
            ),
            _ => return None,
        })
    }

    fn final_value(&self, what: Observable) -> String {
        let load = |location, index| self.load(location, Operand::Const(index as u64), Order::Relaxed);
        match what {
            Observable::Register { thread, reg } => {
                let position = self.observed_registers(thread).iter().position(|&other| other == reg);
                format!("t{thread}[{}]", position.unwrap_or_default())
            }
            Observable::Memory { location, index } => load(location, index),
            Observable::Changed { location, index } => {
                let initial = self.program.locations[location.index()].initial[index];
                format!("u64::from({} != {initial})", load(location, index))
            }
        }
    }

    fn test(&mut self, name: &str) {
        let program = self.program;
        for line in ["", "#[test]", &format!("fn {}() {{", identifier("litmus", 0, name)), "loom::model(|| {"]
        {
            self.line(&line.replacen("litmus0", "litmus", 1));
        }
        self.line("let s = Arc::new(Shared {");
        for (index, location) in program.locations.iter().enumerate() {
            let values = location.initial.iter().join(", ");
            self.line(&format!("{}: [{values}].map({}::new),", self.field(index), self.cell_type(index)));
        }
        self.line("});");
        for (index, thread) in program.threads.iter().enumerate() {
            let function = identifier("t", index, &thread.name);
            self.line(&format!(
                "let t{index} = loom::thread::spawn({{ let s = s.clone(); move || {function}(&s) }});"
            ));
        }
        for index in 0..program.threads.len() {
            self.line(&format!("let Some(t{index}) = t{index}.join().unwrap() else {{ return }};"));
        }
        self.line("FINISHED.store(true, Relaxed);");
        if let Some(forbid) = &program.forbid {
            let values = program.observed.iter().map(|observed| self.final_value(observed.what)).join(", ");
            let names = program.observed.iter().map(|observed| &observed.name).join(", ");
            self.line(&format!("let outcome: [u64; {}] = [{values}];", program.observed.len()));
            self.line(&format!("let forbidden = {};", holds(forbid)));
            self.line(&format!(
                "assert!(!forbidden, \"forbidden outcome: [{{}}] = {{outcome:?}}\", {names:?});"
            ));
        }
        self.line("});");
        self.line("assert!(FINISHED.load(Relaxed), \"no execution finished: a hang\");");
        self.line("}");
    }
}
