//! Lifts the ops of one basic block, given the constants known at its start.

use super::computed::Lookup;
use super::known::{Fact, Known, fold};
use super::memory::{Memory, Place};
use super::operands;
use crate::base::arch::Isa;
use crate::program::{Address, BinOp, Fault, Fence, Op, Operand, Order, Origin, Reg, RmwOp, Width};
use crate::translate::asm::SCRATCH;

/// An op, or an access to private memory, which has yet to become registers.
#[derive(Clone, Copy, Debug)]
pub(super) enum Action {
    Op(Op),
    Read { dst: Reg, address: u64, width: Width },
    Write { src: Operand, address: u64, width: Width },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub action: Action,
    pub origin: Origin,
}

pub(super) struct Block<'a> {
    pub memory: &'a Memory<'a>,
    pub known: Known,
    pub steps: Vec<Step>,
    /// Where the next steps come from.
    pub origin: Origin,
    pub lookup: Option<Lookup>,
}

impl<'a> Block<'a> {
    pub(super) fn new(memory: &'a Memory<'a>, known: Known) -> Block<'a> {
        Block { memory, known, steps: Vec::new(), origin: Origin::default(), lookup: None }
    }

    pub(super) fn run(&mut self, mut op: Op) {
        operands::rewrite(&mut op, |operand| self.known.simplify(operand), |reg| reg);
        match op.access() {
            Some((Address::Pointer { base: Operand::Const(base), offset }, width)) => {
                self.access(op, base.wrapping_add_signed(offset), width);
            }
            Some((Address::Pointer { base, offset }, width))
                if let Fact::Near(hint) = self.known.fact(base) =>
            {
                self.access_near(op, base, offset, hint.wrapping_add_signed(offset), width);
            }
            _ => self.push(Action::Op(fold(op))),
        }
    }

    pub(super) fn push(&mut self, mut action: Action) {
        if let Action::Read { dst, address, width } = action
            && let Fact::Const(value) = self.known.read(address, width)
        {
            action = Action::Op(Op::Move { dst, src: Operand::Const(value) });
        }
        // It starts a read-modify-write, which is a fault there even if it then stores nothing.
        if let Action::Op(Op::LoadExclusive { address, .. }) = action
            && self.memory.is_read_only(address)
        {
            action = Action::Op(Op::Check { condition: Operand::Const(0), fault: Fault::ReadOnly });
        }
        match action {
            Action::Op(op) => self.known.apply(op),
            Action::Read { dst, address, width } => self.known.set(dst, self.known.read(address, width)),
            Action::Write { src, address, width } => self.known.write(address, width, self.known.fact(src)),
        }
        self.steps.push(Step { action, origin: self.origin });
    }

    fn access(&mut self, mut op: Op, address: u64, width: Width) {
        let misaligned = !address.is_multiple_of(width.bytes());
        let action = match (self.memory.place(address, width), op) {
            (Place::Shared(_), Op::Load { dst, order: Order::Plain | Order::Relaxed, .. }) if misaligned => {
                return self.load_bytes(dst, address, width);
            }
            (Place::Shared(_), Op::Store { src, order: Order::Plain | Order::Relaxed, .. }) if misaligned => {
                return self.store_bytes(src, address, width);
            }
            (Place::Shared(resolved), _) => {
                operands::set_address(&mut op, resolved);
                Action::Op(op)
            }
            (Place::Private, Op::Load { dst, order: Order::Plain | Order::Relaxed, .. }) => {
                Action::Read { dst, address, width }
            }
            (Place::Private, Op::Store { src, order: Order::Plain | Order::Relaxed, .. }) => {
                Action::Write { src, address, width }
            }
            (Place::Private, Op::Rmw { dst, op, operand, .. }) if self.memory.image.isa == Isa::X86_64 => {
                return self.locked(dst, op, operand, address, width);
            }
            (Place::Constant(value), Op::Load { dst, order: Order::Plain | Order::Relaxed, .. }) => {
                Action::Op(Op::Move { dst, src: Operand::Const(value) })
            }
            (Place::Check(fault), Op::Store { src, .. }) => Action::Op(Op::Check { condition: src, fault }),
            _ => Action::Op(Op::Unsupported),
        };
        self.push(action);
    }

    /// A locked instruction on the stack, which is the usual full fence on x86.
    fn locked(&mut self, dst: Option<Reg>, op: RmwOp, operand: Operand, address: u64, width: Width) {
        let (old, new) = (Reg(SCRATCH.end - 1), Reg(SCRATCH.end - 2));
        let binary = |op| Op::Binary { dst: new, op, lhs: old.into(), rhs: operand };
        let update = match op {
            RmwOp::Exchange => Op::Move { dst: new, src: operand },
            RmwOp::Add => binary(BinOp::Add),
            RmwOp::Sub => binary(BinOp::Sub),
            RmwOp::And => binary(BinOp::And),
            RmwOp::Or => binary(BinOp::Or),
            RmwOp::Xor => binary(BinOp::Xor),
            _ => Op::Unsupported,
        };
        self.run(Op::Fence(Fence::FULL));
        self.push(Action::Read { dst: old, address, width });
        self.run(update);
        self.push(Action::Write { src: new.into(), address, width });
        dst.into_iter().for_each(|dst| self.run(Op::Move { dst, src: old.into() }));
    }
}
