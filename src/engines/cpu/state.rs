//! One thread, between two instructions or part of the way through one.

use std::hash::BuildHasher;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::action::{Action, Calls, Choice, Datum, Step};
use super::call::Model;
use super::code::{At, Code};
use super::doubts::{Context, Hypothesis};
use super::layout::{self, ThreadId};
use super::ordering::Ordering;
use super::private::Private;
use super::sharing::{CellId, Identity};
use super::trail::Trail;
use super::value::Value;
use super::views::{Ordinal, View};
use super::world::World;
use crate::program::{Operand, Reg};
use crate::translate::asm::SCRATCH;

#[derive(Clone, Default)]
pub(super) struct Cpu {
    pub at: At,
    /// How many of the instruction's ops are done.
    pub op: u32,
    /// Those past the end are 0.
    pub registers: Vec<Value>,
    pub scratch: Vec<Value>,
    pub memory: Private,
    pub reservation: Option<Reservation>,
    /// The reservation might be any other.
    pub reservation_doubt: Option<Hypothesis>,
    pub ordering: Ordering,
    pub own: OwnAccesses,
    pub standing: Standing,
    /// The calls of modelled functions that are under way. All but the last have called back.
    pub models: Vec<Pending>,
    /// The results of what the current op or model has done, each with its depth of nesting.
    pub log: Vec<(u8, Value)>,
    /// While that is being run again: how far it has got, and how deep it is.
    pub logged: usize,
    pub depth: u8,
    /// The search's answers to the access or call that is under way, and how many have been used again.
    pub answers: SmallVec<[Datum; 2]>,
    pub answered: usize,
    /// Its reads before its last call of a model, whose results need not say what they depend on.
    pub obscured: Ordinal,
    /// What the sanitizer's hooks last told of: a read, and a write.
    pub announced: [Range<u64>; 2],
    /// It read what was never written here, which is right only if it is setting a bit-field.
    pub unwritten: Option<u64>,
    /// What the thread that it is creating starts with. A process starts with all of it.
    pub offspring: Option<[Value; 2]>,
    /// If it is a shadow: it took a branch that it might have, had this been otherwise.
    pub shadow_of: Option<Hypothesis>,
    pub trail: Option<Rc<Trail>>,
}

/// The part of a thread that is never in doubt.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Standing {
    pub identity: Identity,
    /// Whose stack it runs on: its own, or after a `fork` its parent's.
    pub area: ThreadId,
    pub blocks: u32,
    pub frees: u32,
    /// The address of each call that has not returned, and of the instruction after it.
    pub calls: Vec<(u64, u64)>,
    pub observed: Vec<(u64, u64)>,
    /// Its process has memory that is not all in its own.
    pub has_threads: bool,
    /// It has gone on from a check that failed.
    pub has_failed: bool,
    /// Arm's event register, and whether there has been a store since the last `dsb`.
    pub event: bool,
    pub undrained: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Reservation {
    pub address: u64,
    pub bytes: u64,
    pub value: u128,
    /// Its first read, if the memory is shared.
    pub read: Option<Ordinal>,
    pub view: View,
}

#[derive(Clone)]
pub(super) struct Pending {
    pub model: Model,
    pub suspended: Option<Rc<Suspended>>,
}

/// What a model needs back when the function that it called returns.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Suspended {
    pub at: At,
    pub registers: Vec<(Reg, Value)>,
    pub log: Vec<(u8, Value)>,
    pub depth: u8,
    pub calls: usize,
}

/// What a thread's earlier accesses to a cell mean for its next.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Own {
    /// What its last write passes on to a read, and to one that acquires.
    pub forwarded: View,
    pub acquired: View,
    /// What the value of that write was computed from in the same instruction. That does not hold a read back.
    pub computed: View,
    /// Its reads since then, and what they pass on to a write.
    pub reads: View,
    pub overwritten: View,
}

#[derive(Clone, Default)]
pub(super) struct OwnAccesses(Vec<Option<Rc<[Own; 16]>>>);

impl OwnAccesses {
    pub(super) fn get(&self, cell: CellId) -> Own {
        let group = self.0.get(cell as usize / 16).and_then(Option::as_ref);
        group.map_or(Own::default(), |group| group[cell as usize % 16])
    }

    pub(super) fn get_mut(&mut self, cell: CellId) -> &mut Own {
        let group = cell as usize / 16;
        self.0.resize(self.0.len().max(group + 1), None);
        &mut Rc::make_mut(self.0[group].get_or_insert_default())[cell as usize % 16]
    }
}

impl Cpu {
    /// A thread that starts by running `model`.
    pub(super) fn new(world: &World, thread: ThreadId, model: Model, arguments: &[Value]) -> Cpu {
        let identity = Identity { thread, ..Identity::default() };
        let standing = Standing { identity, area: thread, has_threads: thread != 0, ..Standing::default() };
        let mut cpu = Cpu { standing, models: vec![Pending { model, suspended: None }], ..Cpu::default() };
        let convention = world.convention;
        cpu.set(convention.stack_pointer, (layout::stack(thread).end - 256).into());
        cpu.set(convention.thread_pointer, layout::thread_pointer(thread).into());
        let globals = world.code.image.executable().and_then(|it| it.symbol("__global_pointer$"));
        if let Some((reg, globals)) = convention.global_pointer.zip(globals) {
            cpu.set(reg, globals.start.into());
        }
        convention.arguments.iter().zip(arguments).for_each(|(&reg, &value)| cpu.set(reg, value));
        cpu
    }

    #[inline]
    pub(super) fn thread(&self) -> ThreadId {
        self.standing.identity.thread
    }

    #[inline]
    pub(super) fn register(&self, reg: Reg) -> Value {
        let value = match reg.0.checked_sub(SCRATCH.start) {
            None => self.registers.get(reg.index()),
            Some(index) => self.scratch.get(index as usize),
        };
        value.copied().unwrap_or_default()
    }

    #[inline]
    pub(super) fn get(&self, operand: Operand) -> Value {
        match operand {
            Operand::Reg(reg) => self.register(reg),
            Operand::Const(bits) => bits.into(),
        }
    }

    #[inline]
    pub(super) fn set(&mut self, reg: Reg, value: Value) {
        let (file, index) = match reg.0.checked_sub(SCRATCH.start) {
            None => (&mut self.registers, reg.index()),
            Some(index) => (&mut self.scratch, index as usize),
        };
        if index < file.len() {
            file[index] = value;
        } else {
            file.resize(index, Value::default());
            file.push(value);
        }
    }

    /// The search's answer to `action`, if it has given one.
    pub(super) fn ask(&mut self, world: &mut World, action: Action) -> Step<Datum> {
        self.ordering.note_action(world);
        self.answered += 1;
        self.answers.get(self.answered - 1).copied().ok_or_else(|| world.stop(action))
    }

    /// What was asked for is done, and will not be asked for again.
    pub(super) fn done(&mut self) {
        self.answers.clear();
        self.answered = 0;
    }

    pub(super) fn choose(&mut self, world: &mut World, choice: Choice) -> Step<u64> {
        let answer = self.ask(world, Action::Choose(choice))?;
        self.done();
        Ok(answer.bits)
    }

    /// Does something unless it has been done, before this op or model last stopped.
    pub(super) fn once(&mut self, act: impl FnOnce(&mut Cpu) -> Step<Value>) -> Step<Value> {
        let start = self.logged;
        let value = match self.log.get(start) {
            Some(&(depth, value)) if depth == self.depth => value,
            _ => {
                self.depth += 1;
                let value = act(self)?;
                self.depth -= 1;
                self.log.truncate(start);
                self.log.push((self.depth, value));
                value
            }
        };
        self.logged = start + 1;
        Ok(value)
    }

    pub(super) fn forget(&mut self) {
        self.log.clear();
        self.logged = 0;
    }

    pub(super) fn calls(&self, code: &Code) -> Calls {
        let callers = self.standing.calls.iter().rev().map(|(call, _)| *call);
        let all = std::iter::once(code.instruction(self.at).address).chain(callers);
        all.filter(|&address| address != layout::BACK_TO_MODEL).collect()
    }

    /// The same for all that one call or instruction does.
    pub(super) fn call_site(&self, world: &World) -> Context {
        Context(FxBuildHasher.hash_one((world.code.instruction(self.at).address, &self.standing.calls)))
    }

    pub(super) fn context(&self, world: &World) -> Context {
        let depth =
            self.register(world.convention.stack_pointer).bits.wrapping_sub(layout::area(self.standing.area));
        Context(FxBuildHasher.hash_one((
            self.call_site(world),
            depth,
            self.op,
            self.log.len(),
            self.answers.len(),
        )))
    }
}
