//! Whether an address may be used, and whether what is there is private.

use std::rc::Rc;

use super::action::{Crash, Life, Obstacle, Step};
use super::layout::{self, MOST_PRIVATE_BYTES, Region};
use super::private::Page;
use super::sharing::{Block, HEADER_BYTES, Home};
use super::state::Cpu;
use super::value::Value;
use super::world::{Note, World};
use crate::program::Fault;

impl Cpu {
    /// For an aligned access of up to 8 bytes. Only its first `bounded` bytes must lie in an object, since a
    /// narrow atomic may be made from a wider one.
    #[inline]
    pub(super) fn locate(&self, world: &mut World, span: Span, bounded: u64) -> Step<Home> {
        let Span { address, bytes, writes, atomic } = span;
        match layout::region(address) {
            Region::Stack(thread) | Region::Local(thread) if thread < world.births().len() => {}
            Region::Zeros => {}
            Region::Guard => return Err(world.crash(Crash::StackOverflow)),
            Region::Executable => {
                let segments = world.code.image.segments();
                let Some(segment) = segments.iter().find(|segment| segment.addresses.contains(&address))
                else {
                    return Err(world.crash(Crash::Wild { address }));
                };
                let marked =
                    || world.marks.read_only.iter().any(|it| it.start < address + bytes && address < it.end);
                if writes && (!segment.writable || marked()) {
                    return Err(world.crash(Crash::Check(Fault::ReadOnly)));
                }
                if !segment.writable {
                    return Ok(Home::Private);
                }
            }
            Region::Heap => match world.sharing.block(address) {
                Some((start, block)) if address + bounded <= start + block.request.bytes => {
                    if self.has_freed(world, start, block) {
                        world.note(|_| Note::Dangling(address));
                        return Err(world.crash(Crash::UseAfterFree));
                    }
                }
                _ => return Err(world.crash(Crash::Wild { address })),
            },
            _ => return Err(world.crash(Crash::Wild { address })),
        }
        if self.is_alone(world, address) {
            return Ok(Home::Private);
        }
        if let Some(home) = world.shape(address, bytes) {
            return home;
        }
        let is_own_stack = layout::region(address) == Region::Stack(self.standing.area);
        if !world.options.private_memory && !is_own_stack {
            world.sharing.share(address, bytes);
        }
        Ok(world.sharing.touch(self.standing.identity, address, bytes, writes, atomic))
    }

    /// Whether no other thread could touch `address`.
    #[inline]
    pub(super) fn is_alone(&self, world: &World, address: u64) -> bool {
        let is_single =
            self.standing.area != self.thread() || (world.is_simulated() && !self.standing.has_threads);
        world.solo || (is_single && !layout::survives_fork(address))
    }

    /// Whether this thread has, or one before it that it inherits from.
    pub(super) fn has_freed(&self, world: &mut World, start: u64, block: Block) -> bool {
        (block.is_released && !self.is_alone(world, start))
            || (block.ever_freed && self.page(world, start - HEADER_BYTES).freed)
    }

    pub(super) fn page(&self, world: &mut World, address: u64) -> Rc<Page> {
        Rc::clone(self.memory.page(address).unwrap_or_else(|| world.original(address)))
    }

    #[inline]
    pub(super) fn page_mut(&mut self, world: &mut World, address: u64) -> &mut Page {
        self.memory.page_mut(address, || Rc::clone(world.original(address)))
    }

    #[inline]
    pub(super) fn load_private(&self, world: &mut World, address: u64, bytes: u64) -> (Value, Life) {
        match self.memory.page(address) {
            Some(page) => page.load(&mut world.views, self.thread(), address, bytes as usize),
            None => self.page(world, address).load(&mut world.views, self.thread(), address, bytes as usize),
        }
    }

    #[inline]
    pub(super) fn store_private(
        &mut self,
        world: &mut World,
        address: u64,
        bytes: u64,
        value: Value,
    ) -> Step<()> {
        let thread = self.thread();
        self.page_mut(world, address).store(thread, address, bytes as usize, value);
        if self.memory.bytes() > MOST_PRIVATE_BYTES { Err(world.obstacle(Obstacle::Memory)) } else { Ok(()) }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Span {
    pub address: u64,
    pub bytes: u64,
    pub writes: bool,
    /// It must be made in one piece.
    pub atomic: bool,
}
