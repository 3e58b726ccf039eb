//! The accesses, fences and branches of a function and its callees, on every path and without running it.
//!
//! It is for `show`, `doctor` and the classes of operations in `diff`. Constants are followed only to tell a
//! thread's stack from other memory, and to leave out the paths that cannot be taken.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Image;
use super::unit::{CANARY, CHECKS, RESULTS};
use crate::base::arch::Isa;
use crate::program::{Address, Fence, Op, Operand, Reg, Width};
use crate::translate::asm::{self, Flow, SCRATCH, Target};

/// The stack and the thread's own variables, far from any executable.
pub(super) const OWN: Range<u64> = 0x7f00_0000_0000..0x7f00_0200_0000;
const STACK_TOP: u64 = OWN.start + (8 << 20);
const THREAD_POINTER: u64 = OWN.start + (16 << 20);
/// Where x86 has the stack protector's secret.
const X86_CANARY: u64 = THREAD_POINTER + 0x28;
/// The flag that the start-up code sets for outline atomics.
const LSE_FLAG: &str = "__aarch64_have_lse_atomics";
/// Deeper calls, and instructions past this many, are not followed: it is recursion, or a library.
const CALL_DEPTH: usize = 32;
const INSTRUCTIONS: usize = 20_000;

/// Which way gcc's and clang's outline atomics go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub(crate) enum Cpu {
    #[strum(to_string = "LL/SC")]
    Exclusive,
    #[strum(to_string = "LSE")]
    Lse,
}

/// The code as one kind of CPU runs it.
pub(crate) struct Outline {
    /// None if the code is the same on every CPU.
    pub cpu: Option<Cpu>,
    /// A step comes before those that it leads to, but for loops.
    pub steps: Vec<Step>,
    /// The address of every instruction.
    pub reached: BTreeSet<u64>,
}

impl Outline {
    pub(crate) fn ops(&self) -> impl Iterator<Item = Op> {
        self.steps.iter().map(|step| step.op)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Step {
    /// The address of its instruction.
    pub at: u64,
    /// Only its kind and its orders mean anything. [`Op::Unsupported`] is where the code is not followed.
    pub op: Op,
    /// What it accesses, if that is a constant.
    pub address: Option<u64>,
}

/// One, or two if the code asks whether the CPU has LSE.
pub(super) fn of(image: &Image, function: u64, arguments: &[u64]) -> Vec<Outline> {
    let on = |cpu| Walk::new(image, cpu).outline(function, arguments);
    let first = on(Cpu::Exclusive);
    let second = first.cpu.map(|_| on(Cpu::Lse));
    [first].into_iter().chain(second).collect()
}

/// An instruction, and where the calls under way return to.
type Point = (u64, Vec<u64>);

/// The registers and the bytes of a thread's own memory that are constants.
#[derive(Clone, Default)]
struct Known {
    registers: FxHashMap<Reg, u64>,
    bytes: BTreeMap<u64, u8>,
}

struct Node {
    point: Point,
    known: Known,
    steps: Vec<Step>,
    next: Vec<usize>,
}

struct Walk<'a> {
    image: &'a Image,
    cpu: Cpu,
    asked_for_lse: bool,
    /// The test's own arrays, which are no accesses.
    marks: Vec<Range<u64>>,
    lse_flag: Option<u64>,
    canary: Option<u64>,
}

impl<'a> Walk<'a> {
    fn new(image: &'a Image, cpu: Cpu) -> Walk<'a> {
        let marks = [CHECKS, RESULTS].into_iter().filter_map(|name| image.executable.symbol(name)).collect();
        let [lse_flag, canary] = [LSE_FLAG, CANARY].map(|name| Some(image.executable.symbol(name)?.start));
        Walk { image, cpu, asked_for_lse: false, marks, lse_flag, canary }
    }

    fn outline(mut self, function: u64, arguments: &[u64]) -> Outline {
        let node = |point, known| Node { point, known, steps: Vec::new(), next: Vec::new() };
        let mut nodes = vec![node((function, Vec::new()), self.at_entry(arguments))];
        let mut numbers = FxHashMap::from_iter([(nodes[0].point.clone(), 0)]);
        let mut stale = BTreeSet::from([0]);
        while let Some(number) = stale.pop_first() {
            let (point, mut known) = (nodes[number].point.clone(), nodes[number].known.clone());
            let mut steps = Vec::new();
            let exits = self.follow(&point, &mut known, &mut steps).filter(|_| nodes.len() < INSTRUCTIONS);
            steps.extend(exits.is_none().then_some(Step { at: point.0, op: Op::Unsupported, address: None }));
            known.registers.retain(|reg, _| !SCRATCH.contains(&reg.0));
            let reach = |to: Point| {
                let next = *numbers.entry(to.clone()).or_insert(nodes.len());
                let is_new = next == nodes.len();
                nodes.extend(is_new.then(|| node(to, known.clone())));
                stale.extend((is_new || nodes[next].known.meet(&known)).then_some(next));
                next
            };
            let next = exits.into_iter().flatten().map(reach).collect();
            (nodes[number].steps, nodes[number].next) = (steps, next);
        }
        let order = reverse_postorder(&nodes);
        Outline {
            cpu: self.asked_for_lse.then_some(self.cpu),
            steps: order.iter().flat_map(|&number| nodes[number].steps.iter().copied()).collect(),
            reached: order.iter().map(|&number| nodes[number].point.0).collect(),
        }
    }

    fn at_entry(&self, arguments: &[u64]) -> Known {
        let convention = asm::convention(self.image.executable.isa);
        let globals = self.image.executable.symbol("__global_pointer$").map(|symbol| symbol.start);
        let registers = (convention.arguments.iter().copied().zip(arguments.iter().copied()))
            .chain([(convention.stack_pointer, STACK_TOP), (convention.thread_pointer, THREAD_POINTER)])
            .chain(convention.global_pointer.zip(globals));
        let mut known = Known { registers: registers.collect(), ..Known::default() };
        known.write(X86_CANARY, Width::U64, Some(0));
        known
    }

    /// Takes in one instruction, and gives those that may come next. None if they are not known.
    fn follow(
        &mut self,
        (at, calls): &Point,
        known: &mut Known,
        steps: &mut Vec<Step>,
    ) -> Option<Vec<Point>> {
        let (executable, mut ops) = (&self.image.executable, Vec::new());
        let (flow, next) = executable.decode(*at, &mut ops)?.ok()?;
        steps.extend(ops.into_iter().filter_map(|op| self.step(*at, op, known)));
        let resolve = |target| match target {
            _ if executable.text(*at)?.ends_with("@plt>") => None,
            Target::Address(address) => Some(address),
            Target::Indirect(operand) => known.value(operand).filter(|&to| executable.text(to).is_some()),
            Target::Label(_) => None,
        };
        let back = || calls.split_last().map(|(to, outer)| (*to, outer.to_vec())).into_iter().collect();
        let addresses = match flow {
            Flow::Next => vec![next],
            Flow::Return(_) => return Some(back()),
            Flow::Jump(target) => match (resolve(target), target) {
                (Some(to), _) if calls.last() == Some(&to) => return Some(back()),
                (Some(to), _) => vec![to],
                (None, Target::Indirect(_)) => {
                    steps.push(Step { at: *at, op: Op::Unsupported, address: None });
                    self.cases(*at)
                }
                (None, _) => return None,
            },
            Flow::Branch { condition, target } => match known.value(condition) {
                Some(0) => vec![next],
                Some(_) => vec![resolve(target)?],
                None => {
                    steps.push(Step { at: *at, op: Op::Branch { condition, target: 0 }, address: None });
                    vec![resolve(target)?, next]
                }
            },
            Flow::Call(target) if calls.len() < CALL_DEPTH => {
                return Some(vec![(resolve(target)?, [calls, &[next][..]].concat())]);
            }
            Flow::Call(_) => return None,
            Flow::Trap => Vec::new(),
        };
        Some(addresses.into_iter().map(|address| (address, calls.clone())).collect())
    }

    /// Where a `switch` may lead: to whatever follows a jump or a return in its function.
    fn cases(&self, jump: u64) -> Vec<u64> {
        let executable = &self.image.executable;
        let function = executable.function_at(jump);
        let after_end = |at| match executable.decode(at, &mut Vec::new())?.ok()? {
            (Flow::Jump(_) | Flow::Return(_), next) => Some(next),
            _ => None,
        };
        let starts = executable.instructions_around(jump).filter_map(after_end);
        starts.filter(|&start| executable.function_at(start) == function).collect()
    }

    /// [`Self::step`] for an access of 128 bits. A plain one of its `own` memory, such as a saved pair of registers, is two words.
    fn wide_step(&mut self, step: Step, own: Option<u64>, known: &mut Known) -> Option<Step> {
        let halves = [0, 8].map(|offset| own.map(|own| own + offset));
        let (values, is_plain) = match step.op {
            Op::Load { order, .. } => (halves.map(|it| known.read(it?, Width::U64)), !order.acquires()),
            Op::Store { src, order, .. } => ([src, src.high()].map(|it| known.value(it)), !order.releases()),
            _ => ([None; 2], false),
        };
        for (address, value) in halves.into_iter().flatten().zip(values).filter(|_| step.op.may_write()) {
            known.write(address, Width::U64, value);
        }
        step.op.destinations().zip(values).for_each(|(dst, value)| known.set(Some(dst), value));
        (own.is_none() || !is_plain).then_some(step)
    }

    /// Takes in one op, and gives it if it bears on memory that others can see.
    fn step(&mut self, at: u64, op: Op, known: &mut Known) -> Option<Step> {
        let Some((Address::Pointer { base, offset }, width)) = op.access() else {
            known.set(op.destination(), known.result(op));
            return matches!(op, Op::Fence(_)).then_some(Step { at, op, address: None });
        };
        let address = known.value(base).map(|base| base.wrapping_add_signed(offset));
        let own = address.filter(|it| OWN.contains(it) || self.marks.iter().any(|mark| mark.contains(it)));
        if op.is_wide() {
            return self.wide_step(Step { at, op, address }, own, known);
        }
        let value = match op {
            Op::Load { .. } if own.is_some() => own.and_then(|address| known.read(address, width)),
            Op::Load { .. } => address.and_then(|address| self.constant(address, width)),
            Op::Store { src, .. } => known.value(src),
            _ => None,
        };
        own.filter(|_| op.may_write()).into_iter().for_each(|address| known.write(address, width, value));
        known.set(op.destination(), value);
        match op {
            Op::Load { order, .. } if (own.is_some() || value.is_some()) && !order.acquires() => None,
            Op::Store { order, .. } if own.is_some() && !order.releases() => None,
            // A locked instruction on the stack is the usual full fence.
            Op::Rmw { .. } if own.is_some() && self.image.executable.isa == Isa::X86_64 => {
                Some(Step { at, op: Op::Fence(Fence::FULL), address: None })
            }
            _ => Some(Step { at, op, address }),
        }
    }

    fn constant(&mut self, address: u64, width: Width) -> Option<u64> {
        if self.lse_flag == Some(address) {
            self.asked_for_lse = true;
            return Some(u64::from(self.cpu == Cpu::Lse));
        }
        (self.canary == Some(address)).then_some(0).or_else(|| self.image.constant(address, width))
    }
}

impl Known {
    fn value(&self, operand: Operand) -> Option<u64> {
        match operand {
            Operand::Const(value) => Some(value),
            Operand::Reg(reg) => self.registers.get(&reg).copied(),
        }
    }

    fn set(&mut self, reg: Option<Reg>, value: Option<u64>) {
        match (reg, value) {
            (Some(reg), Some(value)) => _ = self.registers.insert(reg, value),
            (Some(reg), None) => _ = self.registers.remove(&reg),
            (None, _) => {}
        }
    }

    /// That of arithmetic on constants.
    fn result(&self, op: Op) -> Option<u64> {
        match op {
            Op::Move { src, .. } => self.value(src),
            Op::Binary { op, lhs, rhs, .. } => Some(op.apply(self.value(lhs)?, self.value(rhs)?)),
            Op::Ternary { op, operands: [a, b, c], .. } => {
                Some(op.apply([self.value(a)?, self.value(b)?, self.value(c)?]))
            }
            Op::Extend { src, width, signed, .. } => Some(width.extend(self.value(src)?, signed)),
            Op::Select { condition, then, otherwise, .. } => {
                self.value(if self.value(condition)? == 0 { otherwise } else { then })
            }
            _ => None,
        }
    }

    fn read(&self, address: u64, width: Width) -> Option<u64> {
        let byte = |index| Some(u64::from(*self.bytes.get(&(address + index))?) << (8 * index));
        (0..width.bytes()).map(byte).sum()
    }

    fn write(&mut self, address: u64, width: Width, value: Option<u64>) {
        for index in 0..width.bytes() {
            match value {
                Some(value) => self.bytes.insert(address + index, (value >> (8 * index)) as u8),
                None => self.bytes.remove(&(address + index)),
            };
        }
    }

    /// Keeps only what `other` knows too, and says whether anything was forgotten.
    fn meet(&mut self, other: &Known) -> bool {
        let before = self.registers.len() + self.bytes.len();
        self.registers.retain(|reg, value| other.registers.get(reg) == Some(value));
        self.bytes.retain(|address, byte| other.bytes.get(address) == Some(byte));
        self.registers.len() + self.bytes.len() < before
    }
}

fn reverse_postorder(nodes: &[Node]) -> Vec<usize> {
    let (mut order, mut seen) = (Vec::new(), vec![false; nodes.len()]);
    seen[0] = true;
    let mut path = vec![(0, nodes[0].next.iter())];
    while let Some((number, rest)) = path.last_mut() {
        match rest.next() {
            Some(&to) if !std::mem::replace(&mut seen[to], true) => path.push((to, nodes[to].next.iter())),
            Some(_) => {}
            None => {
                order.push(*number);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
