//! The frames of a thread's calls, by which its local variables are named. They are kept only while notes are taken.

use std::rc::Rc;

use super::layout::BACK_TO_MODEL;
use super::state::Cpu;
use super::world::World;
use crate::base::arch::Isa;
use crate::program::Reg;
use crate::translate::executable::Frame;

#[derive(Clone, Default)]
pub(super) struct Trail {
    /// Outermost first. Each has the registers of its latest call.
    frames: Vec<Frame>,
    pub calls_made: u64,
}

impl Cpu {
    /// The instruction at `address` has made a call, which is not yet among its `calls`.
    #[cold]
    pub(super) fn note_call(&mut self, world: &World, address: u64) {
        let (depth, pushed) = (self.standing.calls.len(), pushed(world));
        let mut caller = self.frame(world, address);
        caller.stack_pointer = caller.stack_pointer.wrapping_add(pushed);
        let trail = Rc::make_mut(self.trail.get_or_insert_default());
        trail.frames.resize(depth, Frame::default());
        trail.frames.extend([caller, Frame { top: caller.stack_pointer, ..Frame::default() }]);
        trail.calls_made += 1;
    }

    /// A model has called the program's code, which takes the model's own frame.
    #[cold]
    pub(super) fn note_callback(&mut self, world: &World) {
        let top = self.register(world.convention.stack_pointer).bits.wrapping_add(pushed(world));
        let trail = Rc::make_mut(self.trail.get_or_insert_default());
        trail.frames.resize(self.standing.calls.len(), Frame::default());
        trail.frames.push(Frame { top, ..Frame::default() });
    }

    /// Innermost first.
    pub(super) fn frames(&self, world: &World) -> Vec<Frame> {
        let callers = self.trail.iter().flat_map(|it| it.frames.iter().take(self.standing.calls.len()).rev());
        let own = self.frame(world, world.code.instruction(self.at).address);
        std::iter::once(own).chain(callers.copied()).filter(|frame| frame.at != BACK_TO_MODEL).collect()
    }

    fn frame(&self, world: &World, at: u64) -> Frame {
        let frame_pointer = Reg(match world.code.image.isa() {
            Isa::X86_64 => 5,
            Isa::Aarch64 => 29,
            Isa::Riscv64 => 8,
        });
        let known = self.trail.as_ref().and_then(|trail| trail.frames.get(self.standing.calls.len()));
        Frame {
            at,
            top: known.map_or(0, |frame| frame.top),
            stack_pointer: self.register(world.convention.stack_pointer).bits,
            frame_pointer: self.register(frame_pointer).bits,
        }
    }
}

/// What a call puts on the stack.
fn pushed(world: &World) -> u64 {
    if world.convention.link.is_some() { 0 } else { 8 }
}
