//! Arm's `wfe` and RISC-V's `wrs.nto`, which need never end without cause.
//!
//! A change to what the thread's last load-exclusive read ends either. A `wfe` also ends by a `sevl`, or a `sev` of
//! any thread. A `sev` reaches the others only after a `dsb`: without one it may overtake the store that it
//! announces.

use super::access::{Access, Change, Origin};
use super::action::{Action, By, Choice, Form, Step};
use super::layout::SENT_EVENTS;
use super::state::Cpu;
use super::value::Value;
use super::views::View;
use super::world::World;
use crate::program::{Accesses, Chance, Fence, Order};
use crate::translate::asm::Signal;

impl Cpu {
    pub(super) fn signal(&mut self, world: &mut World, signal: Signal, fence: Fence) -> Step<()> {
        let others = !(1 << self.thread());
        if signal == Signal::Send && !std::mem::replace(&mut world.uses.sends_events, true) {
            world.sharing.learnt = true;
        }
        match signal {
            Signal::WaitWhileReserved => return self.sleep(world, signal),
            Signal::Drain => {
                self.standing.undrained &= matches!(fence, Fence::Barrier { before: Accesses::Reads, .. })
            }
            Signal::Wait if !self.standing.event => self.sleep(world, signal)?,
            Signal::Send if !self.standing.undrained => {
                self.change_events(world, Order::Relaxed, |sent| Some(sent | others))?;
                self.standing.undrained = false;
            }
            _ => {}
        }
        if signal != Signal::Drain {
            self.standing.event = signal != Signal::Wait;
        }
        Ok(())
    }

    fn sleep(&mut self, world: &mut World, signal: Signal) -> Step<()> {
        if signal == Signal::WaitWhileReserved
            && self.reservation.is_none()
            && self.reservation_doubt.is_none()
        {
            return Ok(());
        }
        if self.once(|cpu| cpu.choose(world, Choice::Spurious(Chance::Progress)).map(Value::from))?.bits != 0
        {
            return Ok(());
        }
        self.reservation_doubt.into_iter().for_each(|hypothesis| world.refute(hypothesis));
        let first = self.once(|cpu| Ok(u64::from(cpu.ordering.reads).into()))?.bits as u32;
        if let Some(armed) = self.reservation {
            for offset in (0..armed.bytes).step_by(8) {
                let (address, bytes) = ((armed.address + offset).into(), armed.bytes.min(8));
                let access = Access::new(address, bytes, Order::Acquire, Form::Ordinary, By::Library);
                if self.once(|cpu| cpu.load(world, &access))?.bits != (armed.value >> (8 * offset)) as u64 {
                    self.reservation = None;
                    return Ok(());
                }
            }
        }
        let own = 1 << self.thread();
        let take = |sent| (sent & own != 0).then_some(sent & !own);
        if signal == Signal::Wait && self.change_events(world, Order::Acquire, take)? {
            return Ok(());
        }
        Err(world.stop(Action::Blocked { reads: self.ordering.reads - first }))
    }

    /// Whether it wrote.
    fn change_events(
        &mut self,
        world: &mut World,
        order: Order,
        new: impl Fn(u64) -> Option<u64>,
    ) -> Step<bool> {
        let access = Access::new(SENT_EVENTS.into(), 8, order, Form::Amo, By::Library);
        let change = |old| {
            new(old as u64).map(|bits| Change {
                bits: bits.into(),
                view: View::EMPTY,
                origin: Origin::Unrelated,
            })
        };
        Ok(self.update(world, &access, change)?.write.is_some())
    }
}
