//! What an instruction reads, writes and leads to.

use super::{Address, Observable, Op, Operand, Order, Program, Reg, Width};

impl Program {
    /// The registers of `thread` that are part of the outcome.
    pub(crate) fn observed_registers(&self, thread: usize) -> impl Iterator<Item = Reg> {
        self.observed.iter().filter_map(move |observed| match observed.what {
            Observable::Register { thread: owner, reg } if owner == thread => Some(reg),
            _ => None,
        })
    }

    /// Whether it has an access of 128 bits.
    pub(crate) fn is_wide(&self) -> bool {
        self.threads.iter().flat_map(|thread| &thread.code).any(|instruction| instruction.op.is_wide())
    }

    /// Whether two threads could swap places.
    pub(crate) fn are_twins(&self, a: usize, b: usize) -> bool {
        let ops = |thread: usize| self.threads[thread].code.iter().map(|instruction| instruction.op);
        ops(a).eq(ops(b)) && [a, b].iter().all(|thread| self.observed_registers(*thread).next().is_none())
    }
}

impl Op {
    /// The instructions that may run after this one, which is at `pc`.
    pub(crate) fn successors(&self, pc: u32) -> impl Iterator<Item = u32> + use<> {
        match *self {
            Op::Jump { target } => [Some(target), None],
            Op::Branch { target, .. } => [Some(pc + 1), Some(target)],
            _ => [Some(pc + 1), None],
        }
        .into_iter()
        .flatten()
    }

    /// Whether it is an access of 128 bits.
    #[inline]
    pub(crate) fn is_wide(&self) -> bool {
        matches!(self.access(), Some((_, Width::U128)))
    }

    /// Whether a machine makes it as two accesses of 64 bits, neither before the other, even where it is aligned.
    /// Any load or store of 128 bits does that at an address that is only a multiple of 8.
    ///
    /// A load-exclusive is atomic only if its store succeeds, since nothing then came between on either half.
    pub(crate) fn tears(&self) -> bool {
        matches!(
            self,
            Op::Load { width: Width::U128, order: Order::Plain, .. }
                | Op::Store { width: Width::U128, order: Order::Plain, .. }
                | Op::LoadExclusive { width: Width::U128, .. }
        )
    }

    /// Every register that it writes.
    pub(crate) fn destinations(&self) -> impl Iterator<Item = Reg> + use<> {
        let low = self.destination();
        low.into_iter().chain(low.filter(|_| self.is_wide() && self.may_read()).map(Reg::high))
    }

    /// The register that it writes, or the low one of a pair.
    pub(crate) fn destination(&self) -> Option<Reg> {
        let mut op = *self;
        op.destination_mut().copied()
    }

    pub(crate) fn destination_mut(&mut self) -> Option<&mut Reg> {
        match self {
            Op::Move { dst, .. }
            | Op::Binary { dst, .. }
            | Op::Ternary { dst, .. }
            | Op::Extend { dst, .. }
            | Op::Select { dst, .. }
            | Op::Load { dst, .. }
            | Op::LoadExclusive { dst, .. }
            | Op::Spurious { dst, .. }
            | Op::StoreExclusive { status: dst, .. } => Some(dst),
            Op::Rmw { dst, .. } | Op::Cas { dst, .. } => dst.as_mut(),
            _ => None,
        }
    }

    /// Where it accesses memory, and how much.
    pub(crate) fn access(&self) -> Option<(Address, Width)> {
        match *self {
            Op::Load { address, width, .. }
            | Op::Store { address, width, .. }
            | Op::Rmw { address, width, .. }
            | Op::Cas { address, width, .. }
            | Op::LoadExclusive { address, width, .. }
            | Op::StoreExclusive { address, width, .. } => Some((address, width)),
            _ => None,
        }
    }

    /// Whether all that it does is to set a register from others.
    pub(crate) fn only_computes(&self) -> bool {
        matches!(
            self,
            Op::Move { .. } | Op::Binary { .. } | Op::Ternary { .. } | Op::Extend { .. } | Op::Select { .. }
        )
    }

    pub(crate) fn may_read(&self) -> bool {
        matches!(self, Op::Load { .. } | Op::Rmw { .. } | Op::Cas { .. } | Op::LoadExclusive { .. })
    }

    pub(crate) fn may_write(&self) -> bool {
        matches!(self, Op::Store { .. } | Op::Rmw { .. } | Op::Cas { .. } | Op::StoreExclusive { .. })
    }

    /// What it reads, to be changed. Of a pair, that is only the low register.
    pub(crate) fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        fn base(address: &mut Address) -> Option<&mut Operand> {
            let (Address::Pointer { base: operand, .. } | Address::Element { index: operand, .. }) = address;
            Some(operand)
        }
        match self {
            Op::Move { src, .. }
            | Op::Extend { src, .. }
            | Op::Branch { condition: src, .. }
            | Op::Check { condition: src, .. } => [Some(src), None, None],
            Op::Binary { lhs, rhs, .. } => [Some(lhs), Some(rhs), None],
            Op::Ternary { operands, .. } => operands.each_mut().map(Some),
            Op::Select { condition, then, otherwise, .. } => [Some(condition), Some(then), Some(otherwise)],
            Op::Load { address, .. } | Op::LoadExclusive { address, .. } => [base(address), None, None],
            Op::Store { src, address, .. }
            | Op::StoreExclusive { src, address, .. }
            | Op::Rmw { operand: src, address, .. } => [base(address), Some(src), None],
            Op::Cas { expected, new, address, .. } => [base(address), Some(expected), Some(new)],
            Op::Spurious { .. } | Op::Jump { .. } | Op::Fence(_) | Op::ClearExclusive | Op::Unsupported => {
                [None, None, None]
            }
        }
        .into_iter()
        .flatten()
    }

    /// Every register that it reads.
    pub(crate) fn sources(&self) -> impl Iterator<Item = Reg> + use<> {
        let none = Operand::Const(0);
        let address = self.access().map_or(none, |(address, _)| address.operand());
        let operands = match *self {
            Op::Move { src, .. }
            | Op::Extend { src, .. }
            | Op::Branch { condition: src, .. }
            | Op::Check { condition: src, .. }
            | Op::Store { src, .. }
            | Op::Rmw { operand: src, .. }
            | Op::StoreExclusive { src, .. } => [address, src, none],
            Op::Binary { lhs, rhs, .. } | Op::Cas { expected: lhs, new: rhs, .. } => [address, lhs, rhs],
            Op::Ternary { operands, .. } => operands,
            Op::Select { condition, then, otherwise, .. } => [condition, then, otherwise],
            _ => [address, none, none],
        };
        let [first, second, third] = operands;
        let [fourth, fifth] = if self.is_wide() { [second.high(), third.high()] } else { [none; 2] };
        [first, second, third, fourth, fifth].into_iter().filter_map(|operand| match operand {
            Operand::Reg(reg) => Some(reg),
            Operand::Const(_) => None,
        })
    }
}

impl Address {
    /// Whether an access of `width` is at a multiple of its size, when the computed part is `value`.
    #[inline]
    pub(crate) fn is_aligned(self, value: u64, width: Width) -> bool {
        match self {
            Address::Element { .. } => true,
            Address::Pointer { offset, .. } => value.wrapping_add_signed(offset) & (width.bytes() - 1) == 0,
        }
    }

    /// The part that is computed.
    pub(crate) fn operand(self) -> Operand {
        match self {
            Address::Element { index: operand, .. } | Address::Pointer { base: operand, .. } => operand,
        }
    }
}
