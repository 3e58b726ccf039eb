//! How two states of a thread differ.

use std::ops::ControlFlow;

use super::doubts::{Hypothesis, Location};
use super::layout::{self, Region};
use super::private::PAGE_BYTES;
use super::state::{Cpu, Pending};
use super::value::{Doubt, Value};
use super::views::View;
use super::world::World;
use crate::program::Reg;
use crate::translate::asm::SCRATCH;

/// x86-64 code may keep things this far below its stack pointer.
const RED_ZONE: u64 = 128;

impl Cpu {
    /// Whether they are at the same point, with the same of all that cannot be in doubt.
    pub(super) fn is_comparable(&self, other: &Cpu) -> bool {
        let covers = |ours: &[(u8, Value)], theirs: &[(u8, Value)]| {
            ours.len() == theirs.len()
                && ours.iter().zip(theirs).all(|(a, b)| a.0 == b.0 && !a.1.excludes(b.1))
        };
        let same_model = |(a, b): (&Pending, &Pending)| {
            // By value: a state that was made again from the thread's start has its own copy.
            std::ptr::fn_addr_eq(a.model, b.model) && a.suspended == b.suspended
        };
        (self.at, self.op, &self.answers, self.unwritten)
            == (other.at, other.op, &other.answers, other.unwritten)
            && self.standing == other.standing
            && covers(&self.log, &other.log)
            && self.models.len() == other.models.len()
            && self.models.iter().zip(&other.models).all(same_model)
    }

    /// Shows `each` every location where `other` may hold what this may not, or depends on less. `slack` adds to
    /// what a value of `other` depends on.
    pub(super) fn differences(
        &self,
        other: &Cpu,
        world: &mut World,
        slack: impl Fn(&mut World, View) -> View,
        mut each: impl FnMut(&World, Location) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let differs = |world: &mut World, ours: Value, theirs: Value, bytes: u8| {
            let depends =
                world.model.has_dependencies() && ours.view != theirs.view && ours.doubt.bytes != bytes;
            ours.excludes(theirs)
                || depends && {
                    let kept = slack(world, theirs.view);
                    !world.views.includes(kept, ours.view)
                }
        };
        let registers = 0..self.registers.len().max(other.registers.len()) as u32;
        let scratch = SCRATCH.start..SCRATCH.start + self.scratch.len().max(other.scratch.len()) as u32;
        for reg in registers.chain(scratch).map(Reg) {
            let (ours, theirs) = (self.register(reg), other.register(reg));
            if ours != theirs && differs(world, ours, theirs, u8::MAX) {
                each(world, Location::Register(reg.0))?;
            }
        }
        if self.reservation_doubt.is_none()
            && (self.reservation != other.reservation || other.reservation_doubt.is_some())
        {
            each(world, Location::Reservation)?;
        }
        let red_zone = if world.convention.link.is_none() { RED_ZONE } else { 0 };
        let dead = layout::area(self.standing.area)
            ..self.register(world.convention.stack_pointer).bits.wrapping_sub(red_zone);
        let dead = if layout::region(dead.end) == Region::Stack(self.standing.area) { dead } else { 0..0 };
        for page in self.memory.changed(&other.memory) {
            let pages = [self, other].map(|cpu| cpu.page(world, page));
            let [ours, theirs] = &pages;
            let lacks_values = world.model.is_language() && theirs.unwritten & !ours.unwritten != 0;
            if layout::region(page) == Region::Heap && (ours.freed != theirs.freed || lacks_values) {
                each(world, Location::Lives)?;
            }
            for address in (page..page + PAGE_BYTES).step_by(4).filter(|address| !dead.contains(address)) {
                let [ours, theirs] =
                    pages.each_ref().map(|it| it.load(&mut world.views, self.thread(), address, 4).0);
                if ours != theirs && differs(world, ours, theirs, 0xf) {
                    each(world, self.location(address))?;
                }
            }
        }
        ControlFlow::Continue(())
    }

    fn location(&self, address: u64) -> Location {
        match layout::region(address) {
            Region::Stack(thread) | Region::Local(thread) if thread == self.standing.area => {
                Location::Own(address - layout::area(thread))
            }
            _ => Location::Memory(self.thread(), address),
        }
    }

    pub(super) fn doubt(&mut self, world: &mut World, location: Location, hypothesis: Hypothesis) {
        let doubt = Doubt::whole(hypothesis);
        let address = match location {
            Location::Register(reg) => return self.set(Reg(reg), Value { doubt, ..self.register(Reg(reg)) }),
            Location::Reservation => return self.reservation_doubt = Some(hypothesis),
            Location::Lives => return world.refute(hypothesis),
            Location::Own(offset) => layout::area(self.standing.area) + offset,
            Location::Memory(thread, address) if thread == self.thread() => address,
            Location::Memory(..) => return,
        };
        if self.load_private(world, address, 4).0.doubt.bytes != 0xf {
            self.page_mut(world, address).doubt(address, 4, doubt);
        }
    }

    /// What a doubtful value depends on is in doubt too, so a branch on it must order nothing anew.
    #[cold]
    pub(super) fn branch_in_doubt(&self, world: &mut World, condition: Value) {
        if !world.model.has_dependencies() {
            return;
        }
        let (views, ordering) = (&mut world.views, &self.ordering);
        let added = views.firm(condition.view);
        let resolved = views.all([ordering.control, ordering.addresses, ordering.before_reads]);
        if !views.includes(ordering.before_writes, added) || !views.includes(resolved, added) {
            world.known(condition);
        }
    }

    /// Puts in doubt whatever a comparable state has otherwise. It says whether there was any such thing.
    pub(super) fn widen(&mut self, other: &Cpu, world: &mut World, hypothesis: Hypothesis) -> bool {
        let mut locations = Vec::new();
        let collect = |_: &World, location| {
            locations.push(location);
            ControlFlow::Continue(())
        };
        let _ = self.differences(other, world, |_, view| view, collect);
        locations.iter().for_each(|&location| self.doubt(world, location, hypothesis));
        !locations.is_empty()
    }

    /// Whether the two have the same values, doubtful ones included.
    pub(super) fn has_values_of(&self, other: &Cpu, world: &mut World) -> bool {
        let registers = |cpu: &Cpu| cpu.registers.iter().map(|value| value.bits).collect::<Vec<_>>();
        registers(self) == registers(other)
            && (self.memory.changed(&other.memory))
                .all(|page| self.page(world, page).bytes == other.page(world, page).bytes)
    }

    pub(super) fn covers(&self, other: &Cpu, world: &mut World) -> bool {
        self.is_comparable(other)
            && self.differences(other, world, |_, view| view, |_, _| ControlFlow::Break(())).is_continue()
    }
}
