//! Follows a function's control flow, through its calls, until the known constants settle.
//!
//! A basic block is lifted once for each chain of calls that leads to it, which inlines every call.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Entry;
use super::block::{Action, Block, Step};
use super::known::Known;
use super::memory::{Memory, STACK};
use crate::engines::compiled::Error;
use crate::program::{Op, Operand, Operation, Origin, Width};
use crate::translate::asm::{self, Flow, Site, Syntax, Target};

/// Deeper calls, and blocks past this many, are not modelled: it is recursion, or a library.
const CALL_DEPTH: usize = 32;
const BLOCKS: usize = 20_000;
/// Where the thread's function returns to.
const END: u64 = STACK.end;

/// The address of each instruction that control gets to, with its index in the program's listing.
pub(super) type Reached = BTreeMap<u64, u32>;

/// The start of a basic block.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Point {
    address: u64,
    /// The calls under way, the outermost first.
    calls: Vec<Call>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Call {
    returns_to: u64,
    line: u32,
    operation: Option<Operation>,
}

struct Node {
    point: Point,
    known: Known,
    steps: Vec<Step>,
    /// That of its last instruction.
    origin: Origin,
    /// Where the block goes: the first that has no condition, or one that is not 0. Going past the
    /// last is not modelled.
    exits: Vec<(Option<Operand>, usize)>,
}

/// The steps of the thread. A jump goes backwards only to close a loop.
pub(super) fn follow(memory: &Memory<'_>, entry: &Entry, reached: &mut Reached) -> Result<Vec<Step>, Error> {
    let start = Point { address: memory.image.symbol(&entry.function)?.start, calls: Vec::new() };
    let prologue = prologue(memory, entry);
    let mut graph = Graph {
        memory,
        reached,
        targets: FxHashSet::default(),
        nodes: Vec::new(),
        numbers: FxHashMap::default(),
        stale: BTreeSet::new(),
    };
    // A block must end where another starts, which is only known once every jump has been seen.
    loop {
        let targets = graph.targets.len();
        graph.settle(&start, &prologue.known);
        if graph.targets.len() == targets {
            return Ok(lay_out(&graph.nodes, prologue.steps));
        }
    }
}

/// What the caller and the start-up code have done.
fn prologue<'a>(memory: &'a Memory<'a>, entry: &Entry) -> Block<'a> {
    let convention = asm::convention(memory.image.isa);
    let mut block = Block::new(memory, Known::nothing());
    let mut top = STACK.end - 4096;
    if convention.link.is_none() {
        top -= 8;
        block.push(Action::Write { src: Operand::Const(END), address: top, width: Width::U64 });
    }
    let global_pointer = memory.image.symbol("__global_pointer$").ok();
    let registers = (convention.arguments.iter().copied().zip(entry.arguments.iter().copied()))
        .chain([(convention.stack_pointer, top)])
        .chain(convention.link.map(|link| (link, END)))
        .chain(convention.global_pointer.zip(global_pointer.map(|symbol| symbol.start)));
    registers.for_each(|(dst, value)| block.run(Op::Move { dst, src: Operand::Const(value) }));
    block
}

struct Graph<'a> {
    memory: &'a Memory<'a>,
    reached: &'a mut Reached,
    /// The addresses at which some block starts.
    targets: FxHashSet<u64>,
    /// The first is the end of the thread, and the second its start.
    nodes: Vec<Node>,
    numbers: FxHashMap<Point, usize>,
    stale: BTreeSet<usize>,
}

impl Graph<'_> {
    fn settle(&mut self, start: &Point, known: &Known) {
        self.nodes.clear();
        self.numbers.clear();
        self.reach(Point { address: END, calls: Vec::new() }, known);
        self.reach(start.clone(), known);
        while let Some(number) = self.stale.pop_first() {
            let Node { point, known, .. } = &self.nodes[number];
            let (point, mut block) = (point.clone(), Block::new(self.memory, known.clone()));
            let exits = self.lift_block(&point, &mut block);
            let exits = exits.into_iter().map(|(condition, to)| (condition, self.reach(to, &block.known)));
            self.nodes[number].exits = exits.collect();
            self.nodes[number].steps = block.steps;
            self.nodes[number].origin = block.origin;
        }
    }

    /// Control gets to `point` with these constants.
    fn reach(&mut self, point: Point, known: &Known) -> usize {
        if let Some(&number) = self.numbers.get(&point) {
            if number > 0 && self.nodes[number].known.meet(known) {
                self.stale.insert(number);
            }
            return number;
        }
        let number = self.nodes.len();
        self.stale.extend((number > 0).then_some(number));
        self.targets.insert(point.address);
        self.numbers.insert(point.clone(), number);
        let (steps, exits) = (Vec::new(), Vec::new());
        self.nodes.push(Node { point, known: known.clone(), steps, origin: Origin::default(), exits });
        number
    }

    fn lift_block(&mut self, point: &Point, block: &mut Block<'_>) -> Vec<(Option<Operand>, Point)> {
        let image = self.memory.image;
        let (mut address, mut ops) = (point.address, Vec::new());
        while let Some((line, next)) = image.listing.at(address).filter(|_| self.nodes.len() < BLOCKS) {
            let fresh = self.reached.len() as u32;
            let index = *self.reached.entry(address).or_insert(fresh);
            let caller = point.calls.last();
            block.origin = Origin {
                line: caller.map(|call| call.line).filter(|&line| line > 0).unwrap_or(line.line),
                operation: caller.and_then(|call| call.operation).or(line.operation),
                listing: Some(index),
            };
            let site = Site::Binary { address, next };
            let Ok(flow) = asm::decode(Syntax::of(image.isa), &line.text, site, &mut ops) else { break };
            ops.drain(..).for_each(|op| block.run(op));
            if flow != Flow::Next || self.targets.contains(&next) {
                let Some(exits) = self.exits(flow, point, next, block) else { break };
                return exits;
            }
            address = next;
        }
        Vec::new()
    }

    fn exits(
        &self,
        flow: Flow<'_>,
        from: &Point,
        next: u64,
        block: &mut Block<'_>,
    ) -> Option<Vec<(Option<Operand>, Point)>> {
        let here = |address| Point { address, calls: from.calls.clone() };
        if let Flow::Jump(Target::Indirect(target)) = flow
            && block.known.value(target).is_none()
        {
            let listing = &self.memory.image.listing;
            let is_case =
                |to| self.is_code(to) && listing.function_at(to) == listing.function_at(from.address);
            let cases = block.cases(target, is_case).into_iter().map(|(taken, to)| (Some(taken), here(to)));
            return Some(cases.collect());
        }
        let resolve = |target| match target {
            Target::Address(address) => Some(address),
            Target::Indirect(operand) => block.known.value(operand),
            Target::Label(_) => None,
        };
        let go = |target| {
            let address = resolve(target)?;
            match from.calls.split_last() {
                Some((call, outer)) if call.returns_to == address => {
                    Some(Point { address, calls: outer.to_vec() })
                }
                None if address == END => Some(here(END)),
                _ => self.is_code(address).then(|| here(address)),
            }
        };
        let only = match flow {
            Flow::Next => here(next),
            Flow::Jump(target) => go(target)?,
            Flow::Return(address) => go(Target::Indirect(address))?,
            Flow::Branch { condition, target } => match block.known.value(condition) {
                Some(0) => here(next),
                Some(_) => go(target)?,
                None => return Some(vec![(Some(condition), go(target)?), (None, here(next))]),
            },
            Flow::Call(target) => {
                let mut callee = here(resolve(target).filter(|&address| self.is_code(address))?);
                let Origin { line, operation, .. } = block.origin;
                callee.calls.push(Call { returns_to: next, line, operation });
                Some(callee).filter(|callee| callee.calls.len() <= CALL_DEPTH)?
            }
            Flow::Trap => return None,
        };
        Some(vec![(None, only)])
    }

    /// Whether it is an instruction, other than the way into a shared library.
    fn is_code(&self, address: u64) -> bool {
        let listing = &self.memory.image.listing;
        listing.at(address).is_some()
            && listing.function_at(address).is_some_and(|name| !name.contains("@plt"))
    }
}

/// Puts the blocks in reverse postorder, and joins them with jumps.
fn lay_out(nodes: &[Node], mut steps: Vec<Step>) -> Vec<Step> {
    let order = reverse_postorder(nodes);
    let (mut starts, mut jumps) = (vec![0; nodes.len()], Vec::new());
    for (position, &number) in order.iter().enumerate() {
        let node = &nodes[number];
        starts[number] = steps.len() as u32;
        steps.extend_from_slice(&node.steps);
        let unsupported = Step { action: Action::Op(Op::Unsupported), origin: node.origin };
        let stops = node.exits.iter().all(|(condition, _)| condition.is_some());
        for (index, &(condition, to)) in node.exits.iter().chain(stops.then_some(&(None, 0))).enumerate() {
            steps.extend((index == node.exits.len()).then_some(unsupported));
            if condition.is_some() || to != order.get(position + 1).copied().unwrap_or(0) {
                jumps.push((steps.len(), condition, to));
                steps.push(unsupported);
            }
        }
    }
    starts[0] = steps.len() as u32;
    for (at, condition, to) in jumps {
        let target = starts[to];
        let op = condition.map_or(Op::Jump { target }, |condition| Op::Branch { condition, target });
        steps[at].action = Action::Op(op);
    }
    steps
}

fn reverse_postorder(nodes: &[Node]) -> Vec<usize> {
    let (mut order, mut seen) = (Vec::new(), vec![false; nodes.len()]);
    seen[..2].fill(true);
    let mut path = vec![(1, nodes[1].exits.iter())];
    while let Some((number, exits)) = path.last_mut() {
        match exits.next() {
            Some(&(_, to)) if !std::mem::replace(&mut seen[to], true) => {
                path.push((to, nodes[to].exits.iter()))
            }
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
