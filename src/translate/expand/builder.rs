//! The code of a thread as it grows: its registers, its labels, and what the present body's names mean.

use smallvec::SmallVec;

use crate::program::{Address, Instruction, Location, Op, Operand, Operation, Origin, Reg, Thread, Width};
use crate::read::backend::Backend;
use crate::read::input::{Source, Span, limits};
use crate::read::lang::{self, Local, LocalId, Returns};

#[derive(Clone, Copy, Debug)]
pub(super) enum Stop {
    Lacks { operation: Operation, wide: bool },
    TooLarge { line: u32 },
}

pub(super) type Built<T = ()> = Result<T, Stop>;

/// A place in the code, which may be jumped to before it is known.
#[derive(Clone, Copy)]
pub(super) struct Label(u32);

/// The body that is being expanded: a thread's, or one call of a backend's operation.
#[derive(Default)]
pub(super) struct Frame<'a> {
    pub locals: &'a [Local],
    /// Where each local is: for a wide one, its low half. Only one that is never assigned can be a constant.
    pub slots: SmallVec<[Operand; 8]>,
    /// The location of an operation.
    pub own: Option<(Address, Width)>,
    /// The parameters of an operation, which are cut to the width only where that shows.
    pub uncut: [Option<LocalId>; 2],
}

/// Where `return` goes.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    pub label: Label,
    /// There is none if nothing uses the value.
    pub result: Option<Reg>,
    /// What the value has to be turned into.
    pub promise: Option<Returns>,
    /// Whether `result` is a pair.
    pub wide: bool,
}

/// Where `break` and `continue` go.
#[derive(Clone, Copy)]
pub(super) struct LoopLabels {
    pub end: Label,
    pub step: Label,
}

pub(super) struct Builder<'a> {
    source: &'a Source,
    pub backend: &'a Backend,
    pub locations: &'a [Location],
    pub frame: Frame<'a>,
    pub exits: Vec<Exit>,
    pub loops: Vec<LoopLabels>,
    pub origin: Origin,
    /// Registers from here up are free. Each statement gives back those that it took.
    pub first_free: u32,
    registers: u32,
    code: Vec<Instruction>,
    labels: Vec<u32>,
    depth: usize,
    nodes: usize,
}

impl<'a> Builder<'a> {
    pub(super) fn new(source: &'a Source, backend: &'a Backend, locations: &'a [Location]) -> Builder<'a> {
        Builder {
            source,
            backend,
            locations,
            frame: Frame::default(),
            exits: Vec::new(),
            loops: Vec::new(),
            origin: Origin::default(),
            first_free: 0,
            registers: 0,
            code: Vec::new(),
            labels: Vec::new(),
            depth: 0,
            nodes: 0,
        }
    }

    pub(super) fn thread(&mut self, thread: &'a lang::Thread) -> Built<Thread> {
        let locals = &thread.body.locals;
        (self.first_free, self.registers) = (0, 0);
        let slots = locals.iter().map(|local| self.room(local.wide).into()).collect();
        self.frame = Frame { locals, slots, ..Frame::default() };
        self.run(&thread.body.statements, super::expression::Want::Nothing, None)?;
        let mut code = std::mem::take(&mut self.code);
        for instruction in &mut code {
            if let Op::Jump { target } | Op::Branch { target, .. } = &mut instruction.op {
                *target = self.labels[*target as usize];
            }
        }
        Ok(Thread { name: thread.name.clone(), registers: self.registers, code })
    }

    pub(super) fn emit(&mut self, op: Op) {
        self.code.push(Instruction { op, origin: self.origin });
    }

    /// What follows comes from here, unless it is inside an operation, whose spans are in another file.
    pub(super) fn at(&mut self, span: Span) {
        if self.origin.operation.is_none() {
            self.origin.line = self.source.line(span);
        }
    }

    pub(super) fn temporary(&mut self) -> Reg {
        self.first_free += 1;
        self.registers = self.registers.max(self.first_free);
        Reg(self.first_free - 1)
    }

    /// The register of a local that is assigned.
    pub(super) fn register(&self, local: LocalId) -> Reg {
        match self.frame.slots[local.index()] {
            Operand::Reg(register) => register,
            Operand::Const(_) => unreachable!("a parameter that is assigned is given a register"),
        }
    }

    pub(super) fn copy(&mut self, dst: Reg, src: Operand) {
        if src != Operand::Reg(dst) {
            self.emit(Op::Move { dst, src });
        }
    }

    pub(super) fn copied(&mut self, src: Operand) -> Operand {
        let dst = self.temporary();
        self.copy(dst, src);
        dst.into()
    }

    pub(super) fn label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() as u32 - 1)
    }

    pub(super) fn place(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.code.len() as u32;
    }

    pub(super) fn jump(&mut self, label: Label) {
        self.emit(Op::Jump { target: label.0 });
    }

    pub(super) fn jump_if(&mut self, condition: Operand, label: Label) {
        match condition {
            Operand::Const(0) => {}
            Operand::Const(_) => self.jump(label),
            Operand::Reg(_) => self.emit(Op::Branch { condition, target: label.0 }),
        }
    }

    /// Takes work out of what the test may cost.
    pub(super) fn spend(&mut self, nodes: usize) -> Built {
        self.nodes += nodes;
        match self.nodes > limits::EXPANDED_NODES || self.depth > limits::EXPANDED_NESTING {
            true => Err(Stop::TooLarge { line: self.origin.line }),
            false => Ok(()),
        }
    }

    /// Every recursion goes through here, so that a backend can exhaust neither stack nor memory.
    pub(super) fn nested<T>(&mut self, build: impl FnOnce(&mut Self) -> Built<T>) -> Built<T> {
        self.spend(1)?;
        self.depth += 1;
        let built = build(self);
        self.depth -= 1;
        built
    }
}
