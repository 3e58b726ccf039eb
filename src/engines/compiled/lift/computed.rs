//! Accesses and jumps whose address is only known when the code runs: an element of one of the test's
//! arrays, or an entry of a table that the compiler made from a chain of `if`s.
//!
//! Which array or table it is, is a guess. A wrong one ends in [`Fault::BadAddress`], an index out of
//! range or [`Op::Unsupported`], and so is inconclusive.

use itertools::Itertools;

use super::block::{Action, Block};
use super::known::{Fact, Known};
use super::operands;
use crate::program::Operand::Const;
use crate::program::{Address, BinOp, Fault, Op, Operand, Order, Reg, Width};
use crate::translate::asm::SCRATCH;

/// The most entries of a table that are looked at.
const ENTRIES: u64 = 64;
/// Scratch registers above those that a decoder gets to.
const FIRST_SPARE: u32 = SCRATCH.end - 8 - ENTRIES as u32;
const OFFSET: Reg = Reg(SCRATCH.end - 4);
const PART: Reg = Reg(SCRATCH.end - 5);
const SUM: Reg = Reg(SCRATCH.end - 6);
const FOUND: Reg = Reg(SCRATCH.end - 7);

/// A load from a table, which a jump may follow.
pub(super) struct Lookup {
    dst: Reg,
    entries: Vec<u64>,
    /// How many steps the block had after it, and what was known then.
    steps: usize,
    known: Known,
}

impl Block<'_> {
    /// Lifts an access at `base + offset`, which is thought to be near `hint`.
    pub(super) fn access_near(&mut self, mut op: Op, base: Operand, offset: i64, hint: u64, width: Width) {
        let from = |start: u64| Op::Binary {
            dst: OFFSET,
            op: BinOp::Add,
            lhs: base,
            rhs: Const((offset as u64).wrapping_sub(start)),
        };
        if let Some((location, start)) = self.memory.array_at(hint, width) {
            self.emit(from(start));
            // A rotation, so that an address between two elements is out of range.
            let shift = u64::from(width.bytes().ilog2());
            if shift > 0 {
                self.emit(Op::Binary {
                    dst: PART,
                    op: BinOp::Shl,
                    lhs: OFFSET.into(),
                    rhs: Const(64 - shift),
                });
                self.update(OFFSET, BinOp::Shr, Const(shift));
                self.update(OFFSET, BinOp::Or, PART.into());
            }
            operands::set_address(&mut op, Address::Element { location, index: OFFSET.into() });
        } else if let Op::Load { dst, order: Order::Plain | Order::Relaxed, .. } = op
            && self.memory.image.constant(hint, width).is_some()
        {
            self.emit(from(hint));
            return self.look_up(dst, hint, width);
        }
        self.emit(op);
    }

    /// Picks the entry at [`OFFSET`] by arithmetic, which keeps the dependency and adds no branch.
    fn look_up(&mut self, dst: Reg, table: u64, width: Width) {
        let entry = |index| self.memory.image.constant(table + index * width.bytes(), width);
        let mut entries = (0..ENTRIES).map_while(entry).collect_vec();
        self.emit(Op::Move { dst: SUM, src: Const(0) });
        self.emit(Op::Move { dst: FOUND, src: Const(0) });
        for (index, &value) in (0..).zip(&entries) {
            self.emit(Op::Binary {
                dst: PART,
                op: BinOp::Eq,
                lhs: OFFSET.into(),
                rhs: Const(index * width.bytes()),
            });
            self.update(FOUND, BinOp::Or, PART.into());
            self.update(PART, BinOp::Mul, Const(value));
            self.update(SUM, BinOp::Or, PART.into());
        }
        self.emit(Op::Check { condition: FOUND.into(), fault: Fault::BadAddress });
        self.emit(Op::Move { dst, src: SUM.into() });
        entries.truncate(
            self.known.compared.map_or(ENTRIES, |bound| bound.saturating_add(1).min(ENTRIES)) as usize
        );
        self.lookup = Some(Lookup { dst, entries, steps: self.steps.len(), known: self.known.clone() });
    }

    /// Where a jump to `target` may go, if the block took it from a table, each with its condition.
    pub(super) fn cases(&mut self, target: Operand, is_case: impl Fn(u64) -> bool) -> Vec<(Operand, u64)> {
        let Some(Lookup { dst, entries, steps, known }) = self.lookup.take() else { return Vec::new() };
        let destination = |entry| {
            let mut trial = Block::new(self.memory, known.clone());
            trial.known.set(dst, Fact::Const(entry));
            for step in &self.steps[steps..] {
                match step.action {
                    Action::Op(op) => trial.run(op),
                    private => trial.push(private),
                }
            }
            trial.known.value(target).filter(|&address| is_case(address))
        };
        let addresses = entries.into_iter().map_while(destination).unique().collect_vec();
        let case = |(spare, address)| {
            self.emit(Op::Binary { dst: Reg(spare), op: BinOp::Eq, lhs: target, rhs: Const(address) });
            (Reg(spare).into(), address)
        };
        (FIRST_SPARE..).zip(addresses).map(case).collect()
    }

    fn emit(&mut self, op: Op) {
        self.push(Action::Op(op));
    }

    fn update(&mut self, dst: Reg, op: BinOp, rhs: Operand) {
        self.emit(Op::Binary { dst, op, lhs: dst.into(), rhs });
    }
}
