//! Threads in herd7's C, which has `if` and `while` but no `goto` or `break`.
//!
//! Jumps that nest become `if` and `else`. A thread with any others keeps its place in a local, `at`.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;

use super::prepare::failure_register;
use super::{Threads, WriteError, location_name, observed_registers};
use crate::program::Operand::Const;
use crate::program::{Address, BinOp, Fence, Instruction, Op, Operand, Order, Program, Reg, RmwOp, Width};

pub(super) fn threads(program: &Program) -> Result<Threads, WriteError> {
    let mut threads = Threads { text: String::new(), initial: Vec::new(), registers: Vec::new() };
    for (index, thread) in program.threads.iter().enumerate() {
        let function = Function { program, index, code: &thread.code };
        let body = function.body().ok_or_else(|| WriteError::Operation(thread.name.clone()))?;
        let observed = observed_registers(program, index).collect_vec();
        let ops = || thread.code.iter().map(|instruction| instruction.op);
        let used =
            ops().flat_map(|op| op.sources().chain(op.destination())).chain(observed.iter().map(|it| it.1));
        let locals = used.sorted().dedup().map(|reg| format!("uint64_t {} = 0;", local(reg)));
        let lines = indented(locals.chain(body).collect()).join("\n");
        threads.text += &format!("P{index} ({}) {{\n{lines}\n}}\n", function.parameters().join(", "));
        threads
            .registers
            .extend(observed.iter().map(|&(slot, reg)| (slot, format!("{index}:{}", local(reg)))));
    }
    Ok(threads)
}

type Lines = Vec<String>;

fn indented(lines: Lines) -> Lines {
    let lines = if lines.is_empty() { vec!["0;".to_owned()] } else { lines };
    lines.into_iter().map(|line| format!("  {line}")).collect()
}

fn block(head: String, body: Lines) -> Lines {
    [vec![head + " {"], indented(body), vec!["}".to_owned()]].concat()
}

fn local(reg: Reg) -> String {
    format!("r{}", reg.0)
}

fn value(operand: Operand) -> String {
    match operand {
        Operand::Reg(reg) => local(reg),
        Const(value) => value.to_string(),
    }
}

fn order_name(order: Order) -> String {
    format!("memory_order_{order}")
}

struct Function<'p> {
    program: &'p Program,
    index: usize,
    code: &'p [Instruction],
}

impl Function<'_> {
    fn parameters(&self) -> Vec<String> {
        let pointer = |width: Width, name| format!("uint{}_t* {name}", width.bits());
        let shared =
            self.program.locations.iter().map(|location| pointer(location.width, location_name(location)));
        let widths = self
            .code
            .iter()
            .filter_map(|it| if let Op::Cas { width, .. } = it.op { Some(width) } else { None });
        shared.chain(widths.sorted().dedup().map(|width| pointer(width, self.expected(width)))).collect()
    }

    /// The location where the thread keeps the expected value of a compare-and-swap, as herd7 wants.
    fn expected(&self, width: Width) -> String {
        format!("expected{}_p{}_", width.bits(), self.index)
    }

    fn body(&self) -> Option<Lines> {
        self.nested(0..self.code.len(), 0).or_else(|| self.dispatched())
    }

    fn nested(&self, Range { start: mut pc, end }: Range<usize>, depth: usize) -> Option<Lines> {
        const DEEPEST: usize = 16;
        let ahead = |from: usize, target: u32| {
            Some(target as usize).filter(|&to| from < to && to <= end && depth < DEEPEST)
        };
        let mut lines = Lines::new();
        while pc < end {
            let Op::Branch { condition, target } = self.code[pc].op else {
                lines.extend(self.statement(pc)?);
                pc += 1;
                continue;
            };
            let (head, join) = (format!("if ({} == 0)", value(condition)), ahead(pc, target)?);
            pc = if let Op::Jump { target } = self.code[join - 1].op {
                let after = ahead(join - 1, target)?;
                lines.extend(block(head, self.nested(pc + 1..join - 1, depth + 1)?));
                lines.extend(block("else".into(), self.nested(join..after, depth + 1)?));
                after
            } else {
                lines.extend(block(head, self.nested(pc + 1..join, depth + 1)?));
                join
            };
        }
        Some(lines)
    }

    /// Every basic block under a test of `at`, and all in a loop if any jump goes back.
    fn dispatched(&self) -> Option<Lines> {
        let end = self.code.len() as u32;
        let (mut starts, mut loops) = (BTreeSet::from([0, end]), false);
        for (pc, instruction) in (0..).zip(self.code) {
            if let Op::Jump { target } | Op::Branch { target, .. } = instruction.op {
                starts.extend([pc + 1, target]);
                loops |= target <= pc;
            }
        }
        let mut lines = Lines::new();
        for (&start, &next) in starts.iter().tuple_windows() {
            let mut body = vec![format!("at = {next};")];
            for pc in start as usize..next as usize {
                body.extend(match self.code[pc].op {
                    Op::Jump { target } => vec![format!("at = {target};")],
                    Op::Branch { condition, target } => {
                        vec![format!("if ({} != 0) at = {target};", value(condition))]
                    }
                    _ => self.statement(pc)?,
                });
            }
            lines.extend(block(format!("if (at == {start})"), body));
        }
        let lines = if loops { block(format!("while (at != {end})"), lines) } else { lines };
        Some([vec!["int at = 0;".to_owned()], lines].concat())
    }

    fn pointer(&self, address: Address) -> Option<String> {
        let Address::Element { location, index } = address else { return None };
        let location = &self.program.locations[location.index()];
        let (name, size) = (location_name(location), location.width.bytes());
        Some(match index {
            Const(0) => name,
            Const(index) => format!("({name} + {})", index * size),
            Operand::Reg(index) => format!("({name} + {} * {size})", local(index)),
        })
    }

    fn statement(&self, pc: usize) -> Option<Lines> {
        let op = self.code[pc].op;
        let place = op.access().map_or(Some(String::new()), |(address, _)| self.pointer(address))?;
        let assigned = op.destination().map_or(String::new(), |dst| format!("{} = ", local(dst)));
        let text = match op {
            Op::Move { src, .. } => value(src),
            Op::Binary { op, lhs, rhs, .. } => expression(op, lhs, rhs)?,
            Op::Select { condition, then, otherwise, .. } => {
                let [condition, then, otherwise] = [condition, then, otherwise].map(value);
                return Some(vec![format!(
                    "if ({condition} != 0) {assigned}{then}; else {assigned}{otherwise};"
                )]);
            }
            Op::Load { order: Order::Plain, .. } => format!("*{place}"),
            Op::Load { order, .. } => format!("atomic_load_explicit({place}, {})", order_name(order)),
            Op::Store { src, order: Order::Plain, .. } => format!("*{place} = {}", value(src)),
            Op::Store { src, order, .. } => {
                format!("atomic_store_explicit({place}, {}, {})", value(src), order_name(order))
            }
            Op::Rmw { op, operand, order, .. } => {
                format!(
                    "atomic_{}_explicit({place}, {}, {})",
                    function_name(op)?,
                    value(operand),
                    order_name(order)
                )
            }
            Op::Cas { expected, new, width, order, failure, .. } => {
                let (cell, orders) = (self.expected(width), [order, failure].map(order_name).join(", "));
                let arguments = format!("{place}, {cell}, {}, {orders}", value(new));
                let call = match failure_register(self.code, pc).map(local) {
                    None => format!("atomic_compare_exchange_strong_explicit({arguments});"),
                    Some(failed) => format!(
                        "{failed} = atomic_compare_exchange_weak_explicit({arguments}); {failed} = {failed} == 0;"
                    ),
                };
                return Some(vec![
                    format!("*{cell} = {};", value(expected)),
                    call,
                    format!("{assigned}*{cell};"),
                ]);
            }
            Op::Spurious { .. } => return Some(Lines::new()),
            Op::Fence(Fence::Thread(order)) => format!("atomic_thread_fence({})", order_name(order)),
            _ => return None,
        };
        Some(vec![format!("{assigned}{text};")])
    }
}

fn function_name(op: RmwOp) -> Option<&'static str> {
    Some(match op {
        RmwOp::Exchange => "exchange",
        RmwOp::Add => "fetch_add",
        RmwOp::Sub => "fetch_sub",
        RmwOp::And => "fetch_and",
        RmwOp::Or => "fetch_or",
        RmwOp::Xor => "fetch_xor",
        _ => return None,
    })
}

/// herd7 has no `%`, and no shifts. Those by a constant are products and quotients.
fn expression(op: BinOp, lhs: Operand, rhs: Operand) -> Option<String> {
    let (a, b) = (value(lhs), value(rhs));
    let symbol = match (op, rhs) {
        (BinOp::Shl, Const(count)) => return expression(BinOp::Mul, lhs, Const(1 << (count % 64))),
        (BinOp::Shr, Const(count)) => return expression(BinOp::Div, lhs, Const(1 << (count % 64))),
        (BinOp::Rem, _) => return Some(format!("{a} - {a} / {b} * {b}")),
        (BinOp::Add, _) => "+",
        (BinOp::Sub, _) => "-",
        (BinOp::Mul, _) => "*",
        (BinOp::Div, _) => "/",
        (BinOp::And, _) => "&",
        (BinOp::Or, _) => "|",
        (BinOp::Xor, _) => "^",
        (BinOp::Shl, _) => "<<",
        (BinOp::Shr, _) => ">>",
        (BinOp::Eq, _) => "==",
        (BinOp::Ne, _) => "!=",
        (BinOp::Lt, _) => "<",
        (BinOp::Le, _) => "<=",
        (BinOp::Gt, _) => ">",
        (BinOp::Ge, _) => ">=",
        _ => return None,
    };
    Some(format!("{a} {symbol} {b}"))
}
