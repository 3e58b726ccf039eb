//! What the interpreter does otherwise for a simulation, and what it offers one.

use std::ops::Range;

use super::action::{Life, Obstacle, Step};
use super::layout::{self, MOST_PRIVATE_BYTES, Region, ThreadId};
use super::runner::Runner;
use super::shapes::{Shapes, WordId};
use super::sharing::{CellId, HEADER_BYTES, Home, Sharing};
use super::state::{Cpu, Own};
use super::views::Views;
use super::world::{MOST_STEPS, Uses, World};
use crate::program::Order;

impl World<'_> {
    /// Forgets all but the decoded code, so that a run depends on nothing before it.
    pub(crate) fn begin_simulation(&mut self, views: Views) {
        (self.views, self.sharing, self.shapes) = (views, Sharing::default(), Some(Shapes::default()));
        (self.steps, self.executed) = (MOST_STEPS, 0);
        // A run cannot start again, and a child may end before its parent asks.
        self.uses = Uses { sends_events: false, polls_children: true };
        self.names.clear();
        self.add_thread();
    }

    #[inline]
    pub(super) fn is_simulated(&self) -> bool {
        self.shapes.is_some()
    }

    #[inline]
    pub(crate) fn word_of(&self, cell: CellId) -> WordId {
        self.shapes.as_ref().map_or(0, |shapes| shapes.word(cell))
    }

    /// The word at `address`, if a thread has been about to use it.
    pub(crate) fn word_at(&self, address: u64) -> Option<WordId> {
        self.shapes.as_ref()?.any(address).map(|cell| self.word_of(cell))
    }

    /// The block whose end is written at `header`.
    pub(crate) fn block_after(&self, header: u64) -> Range<u64> {
        self.sharing.block(header + HEADER_BYTES).map_or(0..0, |(start, it)| start..start + it.request.bytes)
    }

    /// The cell or the two cells of an aligned access, in a simulation.
    #[inline]
    pub(super) fn shape(&mut self, address: u64, bytes: u64) -> Option<Step<Home>> {
        let (shapes, cells) = (self.shapes.as_mut()?, &mut self.sharing.cells);
        let cells = if bytes > 8 { shapes.pair(cells, address) } else { shapes.cell(cells, address, bytes) };
        let is_full = u64::from(shapes.words) > MOST_PRIVATE_BYTES / 8;
        Some(if is_full { Err(self.obstacle(Obstacle::Memory)) } else { Ok(Home::Cells(cells)) })
    }
}

/// The thread whose stack or thread-local variables are at `address`.
#[inline]
pub(crate) fn owner(address: u64) -> Option<ThreadId> {
    if let Region::Stack(thread) | Region::Local(thread) = layout::region(address) {
        Some(thread)
    } else {
        None
    }
}

impl Cpu {
    /// What its earlier accesses to the bytes of a cell mean for the next.
    #[inline]
    pub(super) fn own_of(&self, world: &mut World, cell: CellId) -> Own {
        let own = self.own.get(cell);
        let Some(shapes) = &world.shapes else { return own };
        let bytes = |cell: CellId| world.sharing.cells[cell as usize].bytes();
        let overlapping = shapes.siblings(cell).filter(|&it| bytes(it) & bytes(cell) != 0);
        overlapping.map(|it| self.own.get(it)).fold(own, |a, b| Own {
            forwarded: world.views.union(a.forwarded, b.forwarded),
            acquired: world.views.union(a.acquired, b.acquired),
            computed: world.views.union(a.computed, b.computed),
            reads: world.views.union(a.reads, b.reads),
            overwritten: world.views.union(a.overwritten, b.overwritten),
        })
    }

    /// It has written a cell.
    #[inline]
    pub(super) fn set_own(&mut self, world: &World, cell: CellId, own: Own) {
        *self.own.get_mut(cell) = own;
        let bytes = |cell: CellId| world.cells()[cell as usize].bytes();
        for sibling in world.shapes.iter().flat_map(|shapes| shapes.siblings(cell)) {
            if bytes(sibling) & !bytes(cell) == 0 {
                *self.own.get_mut(sibling) = Own { overwritten: own.overwritten, ..Own::default() };
            }
        }
    }

    /// Frees a block for every thread of the process. The one action is a write to its header.
    pub(super) fn release(&mut self, world: &mut World, start: u64) -> Step<()> {
        if let Some(Home::Cells(header)) = world.shape(start - HEADER_BYTES, HEADER_BYTES).transpose()? {
            self.tell_cells(world, header, Order::Plain, Life::Freed)?;
        }
        world.sharing.release(start);
        Ok(())
    }
}

impl Runner {
    /// Takes back the answers to the update whose write it has stopped at, and says how many they were. For a
    /// store-exclusive, that is the one that let it succeed.
    pub(crate) fn retract(&mut self, is_exclusive: bool) -> usize {
        let answers = self.cpu.answers.len() + usize::from(is_exclusive);
        self.cpu.done();
        self.cpu.log.truncate(self.cpu.log.len().saturating_sub(usize::from(is_exclusive)));
        answers
    }

    /// What the word at `address` held when the process got its second thread.
    pub(crate) fn first_word(&self, world: &mut World, address: u64) -> u64 {
        match self.cpu.memory.page(address) {
            Some(page) => page.word(address),
            None => world.first_word(address),
        }
    }

    /// A copy that serves only for [`Runner::has_state_of`]. It lacks what grows with every cell that the thread uses.
    pub(crate) fn mark(&mut self) -> Runner {
        let own = std::mem::take(&mut self.cpu.own);
        let mark = self.clone();
        self.cpu.own = own;
        mark
    }

    /// Whether it would do what `earlier` did, given the same answers.
    pub(crate) fn has_state_of(&self, earlier: &Runner, world: &mut World) -> bool {
        let reserved = |cpu: &Cpu| cpu.reservation.map(|it| (it.address, it.bytes, it.value));
        self.cpu.is_comparable(&earlier.cpu)
            && reserved(&self.cpu) == reserved(&earlier.cpu)
            && self.cpu.has_values_of(&earlier.cpu, world)
    }
}
