//! Building an instruction's ops as expressions over scratch registers.
//!
//! Constants are folded, but a register is never dropped from an expression: `r & 0` depends on `r`.

use super::text::is_name;
use super::{Decoded, Problem, SCRATCH, Site, Target};
use crate::base::arch::Isa;
use crate::program::Operand::Const;
use crate::program::{
    Address, BinOp, FloatOp, LaneOp, Op, Operand, Order, Reg, RmwForm, RmwOp, TernOp, Width,
};

/// How far a thread's cycle counter moves each time that it is read.
const TICK: u64 = 1 << 16;

pub(super) struct Emitter<'o, 's> {
    ops: &'o mut Vec<Op>,
    isa: Isa,
    site: Site<'s>,
    next_scratch: u32,
}

impl<'o, 's> Emitter<'o, 's> {
    pub(super) fn new(ops: &'o mut Vec<Op>, isa: Isa, site: Site<'s>) -> Emitter<'o, 's> {
        Emitter { ops, isa, site, next_scratch: SCRATCH.start }
    }

    pub(super) fn push(&mut self, op: Op) {
        self.ops.push(op);
    }

    pub(super) fn scratch(&mut self) -> Reg {
        assert!(SCRATCH.contains(&self.next_scratch), "an instruction needs more scratch registers");
        self.next_scratch += 1;
        Reg(self.next_scratch - 1)
    }

    /// The result of the op that `make` builds around a fresh register.
    pub(super) fn result(&mut self, make: impl FnOnce(Reg) -> Op) -> Operand {
        let dst = self.scratch();
        self.push(make(dst));
        dst.into()
    }

    pub(super) fn set(&mut self, dst: Reg, src: Operand) {
        if src != dst.into() {
            self.push(Op::Move { dst, src });
        }
    }

    /// Like `set`, for a `value` that is not used again: the op that has just made it writes `dst`.
    pub(super) fn set_last(&mut self, dst: Reg, value: Operand) {
        match self.ops.last_mut().filter(|op| !op.is_wide()).and_then(Op::destination_mut) {
            Some(made) if value == (*made).into() && SCRATCH.contains(&made.0) => *made = dst,
            _ => self.set(dst, value),
        }
    }

    /// `value` as it is now, whatever is written later in the instruction.
    pub(super) fn snapshot(&mut self, value: Operand) -> Operand {
        match value {
            Operand::Reg(reg) if !SCRATCH.contains(&reg.0) => self.result(|dst| Op::Move { dst, src: value }),
            _ => value,
        }
    }

    pub(super) fn binary(&mut self, op: BinOp, lhs: Operand, rhs: Operand) -> Operand {
        use BinOp::{Add, And, Or, Shl, Shr, SignedShr, Sub, Xor};
        match (op, lhs, rhs) {
            (_, Const(a), Const(b)) => Const(op.apply(a, b)),
            (Add | Sub | Or | Xor | Shl | Shr | SignedShr, same, Const(0))
            | (Add | Or | Xor, Const(0), same)
            | (And, same, Const(u64::MAX)) => same,
            _ => self.result(|dst| Op::Binary { dst, op, lhs, rhs }),
        }
    }

    /// `binary`, with a constant on the right.
    pub(super) fn with(&mut self, op: BinOp, lhs: Operand, rhs: u64) -> Operand {
        self.binary(op, lhs, Const(rhs))
    }

    pub(super) fn ternary(&mut self, op: TernOp, operands: [Operand; 3]) -> Operand {
        match operands {
            [Const(a), Const(b), Const(c)] => Const(op.apply([a, b, c])),
            _ => self.result(|dst| Op::Ternary { dst, op, operands }),
        }
    }

    pub(super) fn float(&mut self, op: FloatOp, width: Width, a: Operand, b: Operand) -> Operand {
        self.binary(BinOp::Float(op, width, self.isa), a, b)
    }

    /// `a * b + c`, rounded once, with either term negated.
    pub(super) fn mul_add(
        &mut self,
        width: Width,
        [a, b, c]: [Operand; 3],
        minus_product: bool,
        minus_addend: bool,
    ) -> Operand {
        let [a, c] = [(a, minus_product), (c, minus_addend)]
            .map(|(term, minus)| self.with(BinOp::Xor, term, u64::from(minus) << (width.bits() - 1)));
        self.ternary(TernOp::MulAdd(width, self.isa), [a, b, c])
    }

    /// A unary operation on each `lane` of `value`.
    pub(super) fn each(&mut self, op: LaneOp, value: Operand, lane: Width) -> Operand {
        self.with(BinOp::Lanes { op, lane, signed: false }, value, 0)
    }

    /// A unary operation on the low `width` of `value`.
    pub(super) fn unary(&mut self, op: LaneOp, value: Operand, width: Width) -> Operand {
        let lanes = self.each(op, value, width);
        self.cut(lanes, width)
    }

    /// Reads the cycle counter.
    pub(super) fn tick(&mut self) -> Operand {
        // RISC-V has no other number to spare than that of `x0`.
        let clock = Reg(if self.isa == Isa::Riscv64 { 0 } else { 34 });
        self.push(Op::Binary { dst: clock, op: BinOp::Add, lhs: clock.into(), rhs: Const(TICK) });
        clock.into()
    }

    pub(super) fn extend(&mut self, src: Operand, width: Width, signed: bool) -> Operand {
        match src {
            _ if width == Width::U64 => src,
            Const(value) => Const(if signed { width.sign_extend(value) } else { width.cut(value) }),
            Operand::Reg(_) => self.result(|dst| Op::Extend { dst, src, width, signed }),
        }
    }

    pub(super) fn cut(&mut self, value: Operand, width: Width) -> Operand {
        self.extend(value, width, false)
    }

    pub(super) fn sign_extend(&mut self, value: Operand, width: Width) -> Operand {
        self.extend(value, width, true)
    }

    pub(super) fn select(&mut self, condition: Operand, then: Operand, otherwise: Operand) -> Operand {
        match condition {
            Const(0) => otherwise,
            Const(_) => then,
            Operand::Reg(_) => self.result(|dst| Op::Select { dst, condition, then, otherwise }),
        }
    }

    pub(super) fn invert(&mut self, value: Operand) -> Operand {
        self.with(BinOp::Xor, value, u64::MAX)
    }

    /// 1 if `value` is 0, else 0.
    pub(super) fn is_zero(&mut self, value: Operand) -> Operand {
        self.with(BinOp::Eq, value, 0)
    }

    /// The `count` bits of `value` from bit `lowest` up.
    pub(super) fn bits(&mut self, value: Operand, lowest: u32, count: u32) -> Operand {
        let shifted = self.with(BinOp::Shr, value, lowest.into());
        if lowest + count == 64 { shifted } else { self.with(BinOp::And, shifted, ones(count)) }
    }

    /// `into`, with the low `count` bits of `field` put at bit `lowest`.
    pub(super) fn insert(&mut self, into: Operand, field: Operand, lowest: u32, count: u32) -> Operand {
        let kept = self.with(BinOp::And, into, !(ones(count) << lowest));
        let field = self.with(BinOp::And, field, ones(count));
        let field = self.with(BinOp::Shl, field, lowest.into());
        self.binary(BinOp::Or, kept, field)
    }

    /// Shifts the low `width` of `value`. The result is right in its low `width`.
    pub(super) fn shift(&mut self, op: BinOp, value: Operand, count: Operand, width: Width) -> Operand {
        let value = match op {
            BinOp::Shl => value,
            _ => self.extend(value, width, op == BinOp::SignedShr),
        };
        self.binary(op, value, count)
    }

    /// Rotates the low `width` of `value`. The result is right in its low `width`.
    pub(super) fn rotate_right(&mut self, value: Operand, count: Operand, width: Width) -> Operand {
        let value = self.cut(value, width);
        let count = self.with(BinOp::And, count, u64::from(width.bits() - 1));
        let back = self.binary(BinOp::Sub, Const(width.bits().into()), count);
        let low = self.binary(BinOp::Shr, value, count);
        let high = self.binary(BinOp::Shl, value, back);
        self.binary(BinOp::Or, low, high)
    }

    pub(super) fn load(&mut self, address: Address, width: Width, order: Order) -> Operand {
        self.result(|dst| Op::Load { dst, address, width, order })
    }

    pub(super) fn store(&mut self, address: Address, src: Operand, width: Width, order: Order) {
        self.push(Op::Store { src, address, width, order });
    }

    /// One atomic instruction. It gives the old value.
    pub(super) fn rmw(
        &mut self,
        op: RmwOp,
        address: Address,
        operand: Operand,
        width: Width,
        order: Order,
    ) -> Operand {
        self.result(|dst| Op::Rmw {
            dst: Some(dst),
            op,
            operand,
            address,
            width,
            order,
            form: RmwForm::Single,
        })
    }

    /// The halves as one operand of 128 bits.
    pub(super) fn pair(&mut self, halves: [Operand; 2]) -> Operand {
        halves.map(|src| self.result(|dst| Op::Move { dst, src }))[0]
    }

    /// The halves of the result of the 128-bit op that `make` builds around a fresh pair of registers.
    pub(super) fn wide_result(&mut self, make: impl FnOnce(Reg) -> Op) -> [Operand; 2] {
        [self.result(make), self.scratch().into()]
    }

    /// One load of 128 bits, which is atomic if it is aligned.
    pub(super) fn load_wide(&mut self, address: Address, order: Order) -> [Operand; 2] {
        self.wide_result(|dst| Op::Load { dst, address, width: Width::U128, order })
    }

    pub(super) fn store_wide(&mut self, address: Address, halves: [Operand; 2], order: Order) {
        let src = self.pair(halves);
        self.store(address, src, Width::U128, order);
    }

    /// One atomic instruction, which gives the old value. Where it fails, it does not release, but on x86.
    pub(super) fn compare_and_swap(
        &mut self,
        address: Address,
        [expected, new]: [Operand; 2],
        width: Width,
        order: Order,
    ) -> Operand {
        let failure =
            if self.isa == Isa::X86_64 { order } else { Order::from_halves(order.acquires(), false) };
        let form = RmwForm::Single;
        self.result(|dst| Op::Cas { dst: Some(dst), expected, new, address, width, order, failure, form })
    }

    /// The same on 128 bits.
    pub(super) fn compare_and_swap_wide(
        &mut self,
        address: Address,
        [expected, new]: [[Operand; 2]; 2],
        order: Order,
    ) -> [Operand; 2] {
        let values = [self.pair(expected), self.pair(new)];
        [self.compare_and_swap(address, values, Width::U128, order), self.scratch().into()]
    }

    /// The address of this instruction, and of the next.
    pub(super) fn position(&self) -> Decoded<(u64, u64)> {
        match self.site {
            Site::Binary { address, next } => Ok((address, next)),
            Site::Source(_) => {
                Err(Problem::NotModelled("code in a herd file has no addresses but its labels"))
            }
        }
    }

    /// The address that a call leaves for its return.
    pub(super) fn return_address(&mut self) -> u64 {
        match &mut self.site {
            Site::Binary { next, .. } => *next,
            Site::Source(names) => names.next(),
        }
    }

    /// The address that `text` stands for in an instruction that computes one from its own.
    pub(super) fn relative(&mut self, text: &str) -> Decoded<u64> {
        match &mut self.site {
            Site::Binary { .. } => self.absolute(text),
            Site::Source(names) => names.label(text).ok_or(Problem::Expected("a label of its thread")),
        }
    }

    /// The address of a location that a herd file names.
    pub(super) fn symbol(&mut self, name: &str) -> Option<u64> {
        match &mut self.site {
            Site::Source(names) if is_name(name) => Some(names.address_of(name)),
            _ => None,
        }
    }

    pub(super) fn target<'t>(&self, text: &'t str) -> Decoded<Target<'t>> {
        match self.site {
            Site::Source(_) if is_name(text) || text.starts_with('.') => Ok(Target::Label(text)),
            Site::Source(_) => Err(Problem::Expected("a label")),
            Site::Binary { .. } => self.absolute(text).map(Target::Address),
        }
    }

    /// An address that objdump has worked out from the instruction's own.
    pub(super) fn absolute(&self, text: &str) -> Decoded<u64> {
        self.position()?;
        u64::from_str_radix(text.trim_start_matches("0x"), 16).map_err(|_| Problem::Expected("an address"))
    }
}

/// A mask of the low `count` bits.
pub(super) fn ones(count: u32) -> u64 {
    1_u64.checked_shl(count).map_or(u64::MAX, |bit| bit - 1)
}

/// The place `bytes` after `address`.
pub(super) fn after(address: Address, bytes: u64) -> Address {
    match address {
        Address::Pointer { base, offset } => {
            Address::Pointer { base, offset: offset.wrapping_add_unsigned(bytes) }
        }
        Address::Element { .. } => unreachable!("decoders make only pointers"),
    }
}
