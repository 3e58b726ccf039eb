//! Operands of 128 bits, which are two registers, and the loads and stores that may tear.

use super::access::Access;
use super::action::{By, Choice, Crash, Step};
use super::locate::Span;
use super::sharing::Home;
use super::state::{Cpu, Reservation};
use super::value::{Value, Wide};
use super::world::World;
use crate::base::arch::MemoryModel;
use crate::program::{Operand, Order, Reg, Width, join_halves};

const HALF: u64 = 8;

impl Cpu {
    /// The low `width` of an operand, on which an action depends.
    pub(super) fn decided(&self, world: &mut World, operand: Operand, width: Width) -> Wide {
        let low = self.get(operand);
        if width != Width::U128 {
            world.mask_doubt(low);
            let bits = width.cut(world.known(Value { doubt: low.doubt.cut(width), ..low }));
            return Wide { bits: bits.into(), view: low.view };
        }
        let high = self.get(operand.high());
        let bits = join_halves([low, high].map(|half| world.known(half)));
        Wide { bits, view: world.views.union(low.view, high.view) }
    }

    /// Only a result of 128 bits has a high half.
    pub(super) fn set_halves(&mut self, dst: Reg, width: Width, [low, high]: [Value; 2]) {
        self.set(dst, low);
        if width == Width::U128 {
            self.set(dst.high(), high);
        }
    }

    pub(super) fn load_pair(&mut self, world: &mut World, access: &Access) -> Step<[Value; 2]> {
        if self.is_whole(world, access, false)? {
            let updated = self.update(world, access, |_| None)?;
            return Ok(Wide { bits: updated.old, view: updated.read }.halves());
        }
        let [first, second] = self.offsets(world, access, false)?;
        let earlier = self.once(|cpu| cpu.load(world, &access.part(first, HALF)))?;
        let later = self.load(world, &access.part(second, HALF))?;
        Ok(if first == 0 { [earlier, later] } else { [later, earlier] })
    }

    pub(super) fn store_pair(&mut self, world: &mut World, access: &Access, src: Operand) -> Step<()> {
        if self.is_whole(world, access, true)? {
            let Wide { bits, view } = self.decided(world, src, Width::U128);
            return self.store_wide(world, access, bits, view);
        }
        for offset in self.offsets(world, access, true)? {
            let (access, value) =
                (access.part(offset, HALF), self.get(if offset == 0 { src } else { src.high() }));
            self.once(|cpu| {
                if !cpu.store_mark(world, access.address.bits, value)? {
                    cpu.store(world, &access, value)?;
                }
                Ok(Value::default())
            })?;
        }
        Ok(())
    }

    /// Whether to make it as one access. If no other thread uses one of its halves, none could see it tear. Most
    /// pairs are such, on the stack, and as two accesses each half keeps its own dependencies and doubts.
    fn is_whole(&self, world: &mut World, access: &Access, writes: bool) -> Step<bool> {
        let address = world.known(access.address);
        if access.order == Order::Plain || !address.is_multiple_of(access.bytes) {
            return Ok(false);
        }
        if !access.is_bare() || world.model.is_language() {
            return Ok(!access.is_bare() || access.by != By::Machine);
        }
        self.has_shared_halves(world, address, writes)
    }

    /// Those of the halves, in the order of their accesses. x86 keeps accesses in order, and does not say which
    /// half is first.
    fn offsets(&mut self, world: &mut World, access: &Access, writes: bool) -> Step<[u64; 2]> {
        let address = world.known(access.address);
        let is_open = world.model == MemoryModel::Tso
            && address.is_multiple_of(HALF)
            && self.has_shared_halves(world, address, writes)?;
        Ok(if is_open && self.toss(world)? { [HALF, 0] } else { [0, HALF] })
    }

    fn toss(&mut self, world: &mut World) -> Step<bool> {
        Ok(self.once(|cpu| cpu.choose(world, Choice::Among(2)).map(Value::from))?.bits != 0)
    }

    fn has_shared_halves(&self, world: &mut World, address: u64, writes: bool) -> Step<bool> {
        for address in [address, address + HALF] {
            let marks = &world.marks;
            let is_mark =
                marks.results.contains(&address) || marks.checks.iter().any(|(check, _)| *check == address);
            let span = Span { address, bytes: HALF, writes, atomic: true };
            if is_mark || !matches!(self.locate(world, span, HALF)?, Home::Cells(_)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// `ldxp`: two reads, neither before the other, and one reservation. Only a store-exclusive that succeeds
    /// shows that they saw one write.
    pub(super) fn reserve_pair(&mut self, world: &mut World, access: &Access) -> Step<[Value; 2]> {
        let address = world.known(access.address);
        if !address.is_multiple_of(access.bytes) {
            return Err(world.crash(Crash::Misaligned));
        }
        self.wide_cells(world, address, false)?;
        let low = self.once(|cpu| {
            let standing = cpu.ordering.before_reads;
            let low = cpu.reserve(world, &access.part(0, HALF))?;
            cpu.ordering.before_reads = standing;
            Ok(low)
        })?;
        let first = self.reservation;
        let high = self.load(world, &access.part(HALF, HALF))?;
        if let Some((first, second)) = first.zip(self.reservation) {
            if access.order.acquires() {
                self.ordering.before_reads = world.views.union(self.ordering.before_reads, first.view);
            }
            let (value, view) =
                (first.value | second.value << 64, world.views.union(first.view, second.view));
            self.reservation = Some(Reservation { bytes: access.bytes, value, view, ..first });
        }
        Ok([low, high])
    }
}
