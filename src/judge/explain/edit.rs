//! Small changes to a program's ordering: a fence put in, or an access made stronger.

use super::Code;
use super::story::{Story, order_of};
use crate::base::arch::Isa;
use crate::program::execution::{Event, EventIndex};
use crate::program::{Address, Fence, Instruction, Op, Order, Origin, Program};
use crate::translate::mapping;

/// An instruction that accesses memory, by its place among those of its thread. New fences and the
/// standard mappings both leave that place as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Site {
    thread: usize,
    access: usize,
}

impl Site {
    pub(super) fn of(story: &Story, event: EventIndex) -> Site {
        let Event { thread, pc, .. } = story.events[event];
        Site::at(story.program, thread, pc as usize)
    }

    pub(super) fn at(program: &Program, thread: usize, pc: usize) -> Site {
        let earlier = &program.threads[thread].code[..pc];
        Site { thread, access: earlier.iter().filter(|instruction| is_access(instruction)).count() }
    }

    pub(super) fn line(self, program: &Program) -> u32 {
        self.instruction(program).map_or(0, |instruction| instruction.origin.line)
    }

    /// The instructions from here up to `later`. There are none if that is reached by a loop's next turn.
    pub(super) fn until(self, later: Site, program: &Program) -> &[Instruction] {
        let range = self.pc(program).zip(later.pc(program));
        range.and_then(|(from, to)| program.threads[self.thread].code.get(from..to)).unwrap_or_default()
    }

    fn pc(self, program: &Program) -> Option<usize> {
        let code = &program.threads[self.thread].code;
        (0..code.len()).filter(|&pc| is_access(&code[pc])).nth(self.access)
    }

    pub(super) fn instruction(self, program: &Program) -> Option<&Instruction> {
        Some(&program.threads[self.thread].code[self.pc(program)?])
    }

    /// `the read of x (line 9)`.
    fn describe(self, program: &Program) -> String {
        let Some(Instruction { op, origin }) = self.instruction(program) else { return String::new() };
        let (kind, address) = match op {
            Op::Load { address, .. } | Op::LoadExclusive { address, .. } => ("load of", Some(address)),
            Op::Store { address, .. } | Op::StoreExclusive { address, .. } => ("store to", Some(address)),
            Op::Rmw { address, .. } | Op::Cas { address, .. } => ("update of", Some(address)),
            _ => ("access to", None),
        };
        let what = match address {
            Some(Address::Element { location, .. }) => {
                format!("{kind} {}", program.locations[location.index()].name)
            }
            _ => {
                format!("{} in {}", kind.split(' ').next().unwrap_or(kind), program.threads[self.thread].name)
            }
        };
        match (origin.operation, origin.line) {
            (_, 0) => format!("the {what}"),
            (Some(operation), line) => format!("the {what} (`{operation}`, line {line})"),
            (None, line) => format!("the {what} (line {line})"),
        }
    }
}

fn is_access(instruction: &Instruction) -> bool {
    instruction.op.access().is_some()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Edit<S = Site> {
    Fence { before: S, order: Order },
    Strengthen { site: S, order: Order },
}

impl<S> Edit<S> {
    pub(super) fn site(self) -> S {
        let (Edit::Fence { before: site, .. } | Edit::Strengthen { site, .. }) = self;
        site
    }

    pub(super) fn order(self) -> Order {
        let (Edit::Fence { order, .. } | Edit::Strengthen { order, .. }) = self;
        order
    }

    /// The same change, at a site that is named in another way.
    pub(super) fn at<T>(self, site: T) -> Edit<T> {
        match self {
            Edit::Fence { order, .. } => Edit::Fence { before: site, order },
            Edit::Strengthen { order, .. } => Edit::Strengthen { site, order },
        }
    }
}

impl Edit {
    /// Adds `wanted` to an access's order. None if it has that already, or is not atomic.
    pub(super) fn strengthen(program: &Program, site: Site, wanted: Order) -> Option<Edit> {
        let op = site.instruction(program)?.op;
        let current = order_of(&op).filter(|&order| order != Order::Plain)?;
        let order = current.join(wanted);
        (with_order(op, order) != op).then_some(Edit::Strengthen { site, order })
    }

    pub(super) fn describe(self, program: &Program, code: Code) -> String {
        self.describe_at(&self.site().describe(program), code)
    }
}

impl<S> Edit<S> {
    /// `access` is the words for its site.
    pub(super) fn describe_at(self, access: &str, code: Code) -> String {
        match (self, code) {
            (Edit::Strengthen { order, .. }, _) => format!("make {access} {order}"),
            (Edit::Fence { order, .. }, Code::Compiled(arch, _) | Code::Written(arch)) => {
                format!("put `{}` before {access}", machine_fence(arch.isa(), order).1)
            }
            (Edit::Fence { order, .. }, _) => {
                let barrier = match order {
                    Order::Acquire => "an acquire fence (`read_barrier`)",
                    Order::Release => "a release fence (`write_barrier`)",
                    _ => "a seq_cst fence (`memory_barrier`)",
                };
                format!("put {barrier} before {access}")
            }
        }
    }
}

pub(super) fn with_order(mut op: Op, new: Order) -> Op {
    match &mut op {
        Op::Load { order, .. } | Op::Store { order, .. } | Op::Rmw { order, .. } => *order = order.join(new),
        Op::Cas { order, failure, .. } => {
            *order = order.join(new);
            let on_failure =
                if new == Order::SeqCst { new } else { Order::from_halves(new.acquires(), false) };
            *failure = failure.join(on_failure);
        }
        _ => {}
    }
    op
}

/// Where `order` needs no instruction, only a full fence can change anything.
pub(super) fn machine_fence(isa: Isa, order: Order) -> (Fence, String) {
    let fence = mapping::fence(isa, order).or_else(|| mapping::fence(isa, Order::SeqCst));
    fence.expect("a seq_cst fence is an instruction everywhere")
}

pub(super) fn apply(program: &Program, edits: &[Edit]) -> Program {
    let mut program = program.clone();
    for edit in edits {
        let Some(pc) = edit.site().pc(&program) else { continue };
        let instructions = &mut program.threads[edit.site().thread].code;
        match *edit {
            Edit::Strengthen { order, .. } => instructions[pc].op = with_order(instructions[pc].op, order),
            Edit::Fence { order, .. } => insert(instructions, pc, Op::Fence(Fence::Thread(order))),
        }
    }
    program
}

/// Puts fences into machine code, each before all the ops of its access's instruction.
pub(super) fn apply_to_machine(program: &Program, isa: Isa, fences: &[Edit]) -> Program {
    let mut program = program.clone();
    for edit in fences {
        let Some(pc) = edit.site().pc(&program) else { continue };
        let code = &mut program.threads[edit.site().thread].code;
        let earlier = code[..pc].iter().rev().take_while(|it| it.origin == code[pc].origin).count();
        insert(code, pc - earlier, Op::Fence(machine_fence(isa, edit.order()).0));
    }
    program
}

/// A jump to `pc` lands on the new instruction.
fn insert(code: &mut Vec<Instruction>, pc: usize, op: Op) {
    for instruction in code.iter_mut() {
        if let Op::Jump { target } | Op::Branch { target, .. } = &mut instruction.op {
            *target += u32::from(*target as usize > pc);
        }
    }
    code.insert(pc, Instruction { op, origin: Origin { line: code[pc].origin.line, ..Origin::default() } });
}
