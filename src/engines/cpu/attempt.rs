//! Compares a thread that has made two attempts with what it would be, had its first been made in the second's place.

use itertools::iproduct;

use super::action::{Action, Datum, Piece};
use super::runner::{Arrival, Likeness, Runner, before, unordered};
use super::state::Cpu;
use super::world::World;

impl Runner {
    /// Whether it can do only what it could without the first attempt, and with no less order.
    ///
    /// That attempt began with `start` stopped at the read `first`. The second began at `again`, and has had these
    /// `steps`, each with its answer. The thread has now stopped at `last`.
    pub(crate) fn likeness_without_attempt(
        &self,
        (start, first): (&Runner, &Action),
        again: &Runner,
        steps: &[(Action, Datum)],
        last: &Action,
        world: &mut World,
    ) -> Likeness {
        let (Some(first), Some(second)) = (first.piece(), steps[0].0.piece()) else {
            return Likeness::Different;
        };
        // What the attempt left behind may be in doubt, and may be just what keeps that loop from ending.
        if world.doubts.has_delay_loop {
            return Likeness::Different;
        }
        // No write overtakes a read of either attempt, so the search needs neither to find what to guess.
        let reads = world.views.run(start.cpu.ordering.reads..self.cpu.ordering.reads);
        let writes = steps.iter().filter(|(it, _)| matches!(it, Action::Write(_))).map(|(it, _)| before(it));
        let mut bounds = writes.chain(self.states().map(|cpu| cpu.ordering.before_writes));
        if !bounds.all(|view| world.views.includes(world.views.sure(view), reads))
            || !world.views.includes(second.before, first.before)
        {
            return Likeness::Different;
        }
        let dependencies = world.dependencies;
        let other = start.in_place_of(again, steps, last, world);
        world.dependencies = dependencies;
        let orders_all = |other: &Runner| {
            iproduct!(self.states(), other.states()).all(|(ours, its)| ours.orders_as(its, second, world))
        };
        match other.filter(orders_all) {
            Some(other) => self.likeness(&other, world, &[], world.options.back_off),
            None => Likeness::Different,
        }
    }

    /// Where it gets with the answers of `steps`, if it does the same with no more order. Its events are numbered as
    /// those of `again`, so that their views can be compared.
    fn in_place_of(
        &self,
        again: &Runner,
        steps: &[(Action, Datum)],
        last: &Action,
        world: &mut World,
    ) -> Option<Runner> {
        let (mut runner, counts) = (self.clone(), again.cpu.ordering);
        for cpu in runner.shadows.iter_mut().chain([&mut runner.cpu]) {
            (cpu.ordering.reads, cpu.ordering.writes) = (counts.reads, counts.writes);
        }
        let following = steps[1..].iter().map(|(action, _)| action).chain([last]);
        for (&(_, answer), wanted) in steps.iter().zip(following) {
            runner.answer(answer);
            let Arrival { action, weaker } = runner.advance(world);
            if weaker.is_some()
                || unordered(&action) != unordered(wanted)
                || !world.views.includes(before(wanted), before(&action))
            {
                return None;
            }
        }
        Some(runner)
    }
}

impl Cpu {
    /// Whether it keeps in order all that `other` does, now and in its later accesses to this cell.
    fn orders_as(&self, other: &Cpu, piece: &Piece, world: &mut World) -> bool {
        let passed_on = |cpu: &Cpu| {
            let own = cpu.own.get(piece.cell);
            [own.forwarded, own.acquired, own.computed, own.overwritten]
        };
        self.ordering.includes(&mut world.views, &other.ordering)
            && passed_on(self).into_iter().zip(passed_on(other)).all(|(a, b)| world.views.includes(a, b))
    }
}
