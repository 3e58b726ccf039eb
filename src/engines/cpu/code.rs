//! The program's instructions, each decoded when it is first reached.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::action::Obstacle;
use super::call::Model;
use super::layout::BACK_TO_MODEL;
use super::libc;
use crate::base::arch::Isa;
use crate::program::{Op, Operand};
use crate::translate::asm::{self, Signal, Target};
use crate::translate::executable::{self, Executable, Segment};

/// Something that can be run.
pub(crate) trait Image: Sync {
    fn isa(&self) -> Isa;
    fn segments(&self) -> &[Segment];
    /// As [`Executable::decode`].
    fn decode(&self, address: u64, ops: &mut Vec<Op>) -> Option<Result<(asm::Flow<'_>, u64), String>>;
    fn executable(&self) -> Option<&Executable>;
}

impl Image for Executable {
    fn isa(&self) -> Isa {
        self.isa
    }

    fn segments(&self) -> &[Segment] {
        &self.segments
    }

    fn decode(&self, address: u64, ops: &mut Vec<Op>) -> Option<Result<(asm::Flow<'_>, u64), String>> {
        Executable::decode(self, address, ops)
    }

    fn executable(&self) -> Option<&Executable> {
        Some(self)
    }
}

/// The number of a decoded instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct At(u32);

pub(super) struct Instruction {
    pub address: u64,
    pub body: Body,
}

pub(super) enum Body {
    Machine(Machine),
    /// The entry of a function that is modelled.
    Library(Model, String),
    /// A function that a model called has returned.
    BackToModel,
    Unknown(Obstacle),
    Nothing,
}

impl Body {
    /// Whether it may act on a value without passing on what that depends on. Of the models, only the hooks
    /// that stand for one load or store do not.
    pub(super) fn obscures(&self) -> bool {
        let Body::Library(_, name) = self else { return matches!(self, Body::BackToModel) };
        let is_plain = |hook: &str| {
            ["read", "write", "func_", "_load", "_store", "_fence"].iter().any(|part| hook.contains(part))
        };
        !name.strip_prefix("__tsan_").is_some_and(is_plain)
    }
}

pub(super) struct Machine {
    pub ops: Box<[Op]>,
    pub flow: Flow,
    pub next: Link,
    pub signal: Option<Signal>,
    /// It is a store-exclusive that may fail for ever.
    pub unpromised: bool,
}

pub(super) enum Flow {
    Next,
    Jump(Destination),
    Branch(Operand, Link),
    Call(Destination),
    /// A jump to a function of the library, which returns to this function's caller.
    TailCall(Link),
    Trap,
}

pub(super) enum Destination {
    Fixed(Link),
    /// A return is one of these.
    Computed(Operand),
}

pub(super) struct Link {
    pub address: u64,
    at: OnceCell<At>,
}

impl Link {
    fn to(address: u64) -> Link {
        Link { address, at: OnceCell::new() }
    }
}

pub(super) struct Code<'a> {
    pub image: &'a dyn Image,
    is_language: bool,
    instructions: Vec<Rc<Instruction>>,
    numbers: FxHashMap<u64, At>,
}

impl<'a> Code<'a> {
    pub(super) fn new(image: &'a dyn Image, is_language: bool) -> Code<'a> {
        let mut code = Code { image, is_language, instructions: Vec::new(), numbers: FxHashMap::default() };
        // So that it is the default `At`, where every thread starts.
        code.at(BACK_TO_MODEL);
        code
    }

    #[inline]
    pub(super) fn instruction(&self, at: At) -> &Rc<Instruction> {
        &self.instructions[at.0 as usize]
    }

    #[inline]
    pub(super) fn follow(&mut self, link: &Link) -> At {
        *link.at.get_or_init(|| self.at(link.address))
    }

    pub(super) fn at(&mut self, address: u64) -> At {
        if let Some(&at) = self.numbers.get(&address) {
            return at;
        }
        let at = At(self.instructions.len() as u32);
        self.instructions.push(Rc::new(Instruction { address, body: self.body(address) }));
        self.numbers.insert(address, at);
        at
    }

    fn body(&self, address: u64) -> Body {
        if address == BACK_TO_MODEL {
            return Body::BackToModel;
        }
        let executable = self.image.executable();
        if let Some(body) = executable.and_then(|executable| self.library(executable, address)) {
            return body;
        }
        let mut ops = Vec::new();
        let (flow, next) = match self.image.decode(address, &mut ops) {
            None => return Body::Nothing,
            Some(Err(sentence)) => return Body::Unknown(Obstacle::Instruction(sentence)),
            Some(Ok(decoded)) => decoded,
        };
        let destination = |target| match target {
            Target::Address(address) => Destination::Fixed(Link::to(address)),
            Target::Indirect(operand) => Destination::Computed(operand),
            Target::Label(_) => unreachable!("only herd files have labels"),
        };
        let leaves = |to| executable.is_some_and(|it| it.is_stub(to) || self.library(it, to).is_some());
        let flow = match flow {
            asm::Flow::Jump(Target::Address(to)) if leaves(to) => Flow::TailCall(Link::to(to)),
            asm::Flow::Next => Flow::Next,
            asm::Flow::Jump(target) => Flow::Jump(destination(target)),
            asm::Flow::Return(to) => Flow::Jump(Destination::Computed(to)),
            asm::Flow::Call(target) => Flow::Call(destination(target)),
            asm::Flow::Trap => Flow::Trap,
            asm::Flow::Branch { condition, target } => match destination(target) {
                Destination::Fixed(link) => Flow::Branch(condition, link),
                Destination::Computed(_) => unreachable!("no conditional branch is indirect"),
            },
        };
        let having = |wanted: fn(&Op) -> bool| executable.filter(|_| ops.iter().any(wanted));
        let signal = having(|op| matches!(op, Op::Fence(_))).and_then(|it| it.signal(address));
        let unpromised =
            having(|op| matches!(op, Op::StoreExclusive { .. })).and_then(|it| it.unpromised(address));
        Body::Machine(Machine {
            ops: ops.into(),
            flow,
            next: Link::to(next),
            signal,
            unpromised: unpromised.is_some(),
        })
    }

    fn library(&self, executable: &Executable, address: u64) -> Option<Body> {
        let modelled = |name: &str| Some(Body::Library(libc::model(name)?, name.to_owned()));
        let missing = |name| {
            Body::Unknown(Obstacle::Unmodelled(format!("the call to `{}`", executable::demangle(name))))
        };
        if let Some(name) = executable.import(address) {
            return modelled(name).or_else(|| Some(missing(name)));
        }
        executable.functions_at(address).find_map(|name| {
            if ["__VERIFIER_", "__tsan_", "__litmus_"].iter().any(|prefix| name.starts_with(prefix)) {
                return modelled(name).or_else(|| Some(missing(name)));
            }
            (executable.is_static() || libc::replaces(name, self.is_language)).then(|| modelled(name))?
        })
    }
}
