//! Random small programs, rich in cycles, dependencies and read-modify-writes.

use proptest::prelude::*;
use proptest::sample::select;

use crate::base::arch::MemoryModel;
use crate::program::Accesses::{All, Reads, Writes};
use crate::program::{
    Address, BinOp, Chance, Fault, Fence, Instruction, Location, LocationId, Observable, Observed, Op,
    Operand, Order, Origin, Program, Reg, RmwForm, RmwOp, Thread, Width,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Straight,
    MixedSizes,
    Loops,
    /// The first thread is there twice, and only memory is observed.
    Twins,
    /// Every access has 128 bits.
    Wide,
    WideLoops,
    /// Some access one half, and some 128 bits that are not aligned.
    WideAndHalves,
}

impl Shape {
    pub(super) fn is_wide(self) -> bool {
        matches!(self, Shape::Wide | Shape::WideLoops | Shape::WideAndHalves)
    }

    pub(super) fn has_loops(self) -> bool {
        matches!(self, Shape::Loops | Shape::WideLoops)
    }

    /// The size of its smallest access.
    pub(super) fn grain(self) -> Width {
        match self {
            Shape::MixedSizes => Width::U16,
            _ if self.is_wide() => Width::U64,
            _ => Width::U32,
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Load,
    Store,
    Rmw(RmwOp, RmwForm),
    Cas(RmwForm),
    ExclusivePair,
    /// The same, with the reservation dropped in between.
    ClearedPair,
    Spurious,
}

/// How a statement uses the value that its thread read last.
#[derive(Clone, Copy, Debug)]
enum Link {
    None,
    Address,
    Data,
    Copy,
    Control,
    Skip,
    PickAddress,
    PickData,
    Expected,
    Assert,
}

#[derive(Clone, Copy, Debug)]
enum Repeat {
    Once,
    /// Until its read gives this value, or does not. With `body`, the statement before repeats too.
    Until {
        value: u64,
        equal: bool,
        body: bool,
    },
}

#[derive(Clone, Copy, Debug)]
struct Statement {
    fence: Option<Fence>,
    action: Action,
    link: Link,
    repeat: Repeat,
    /// How far along the locations from its thread's first. Threads then form a ring, as in most tests.
    hop: u32,
    /// The width and the offset of the access.
    part: (Width, i64),
    orders: (Order, Order),
    value: u64,
    returns: bool,
}

fn fences(model: MemoryModel) -> Vec<Fence> {
    let barrier = |before, after| Fence::Barrier { before, after };
    match model {
        MemoryModel::Rc11 | MemoryModel::Cpp20 | MemoryModel::Sc => {
            [Order::Acquire, Order::Release, Order::AcqRel, Order::SeqCst, Order::SeqCst]
                .map(Fence::Thread)
                .to_vec()
        }
        MemoryModel::Tso => vec![Fence::FULL],
        MemoryModel::Armv8 => vec![Fence::FULL, barrier(Reads, All), barrier(Writes, Writes), Fence::Isb],
        MemoryModel::Rvwmo | MemoryModel::Rvtso => {
            let classes = [Reads, Writes, All];
            itertools::iproduct!(classes, classes).map(|(a, b)| barrier(a, b)).chain([Fence::Tso]).collect()
        }
    }
}

fn statement(model: MemoryModel, shape: Shape) -> impl Strategy<Value = Statement> {
    use {Action::*, Order::*, RmwForm::*};
    let mut actions = [[Load, Store]; 5].concat();
    actions.extend([Rmw(RmwOp::Exchange, Single), Rmw(RmwOp::Add, Single), Cas(Single), Spurious]);
    let mut orders = vec![Relaxed, Relaxed, Relaxed, Acquire, Release, AcqRel];
    match model {
        MemoryModel::Rc11 | MemoryModel::Cpp20 => orders.extend([Plain, SeqCst, SeqCst, SeqCst, SeqCst]),
        MemoryModel::Armv8 | MemoryModel::Rvwmo | MemoryModel::Rvtso => {
            actions.extend([
                Rmw(RmwOp::Exchange, ExclusiveLoop),
                Cas(ExclusiveLoop),
                ExclusivePair,
                ClearedPair,
            ]);
            orders.extend([
                Relaxed,
                if model == MemoryModel::Armv8 { Relaxed } else { ReleasePc },
                AcquirePc,
            ]);
        }
        MemoryModel::Sc | MemoryModel::Tso => {}
    }
    if shape.is_wide() && model != MemoryModel::Armv8 {
        // Only Arm has exclusives of 128 bits.
        actions.retain(|action| !matches!(action, ExclusivePair | ClearedPair));
    }
    if shape.is_wide() && !model.is_language() {
        orders.push(Plain);
    }
    let links = {
        use Link::*;
        vec![
            None,
            None,
            None,
            None,
            Address,
            Data,
            Data,
            Copy,
            Control,
            Skip,
            PickAddress,
            PickData,
            Expected,
            Assert,
        ]
    };
    let parts = match shape {
        Shape::MixedSizes => vec![(Width::U32, 0), (Width::U16, 0), (Width::U16, 2)],
        Shape::Wide | Shape::WideLoops => vec![(Width::U128, 0)],
        Shape::WideAndHalves => {
            vec![(Width::U128, 0), (Width::U128, 0), (Width::U128, 8), (Width::U64, 0), (Width::U64, 8)]
        }
        _ => vec![(Width::U32, 0)],
    };
    let until = (0..3u64, any::<bool>(), any::<bool>()).prop_map(|(value, equal, body)| Repeat::Until {
        value,
        equal,
        body,
    });
    let repeat = (until, 0..3)
        .prop_map(move |(until, dice)| if shape.has_loops() && dice == 0 { until } else { Repeat::Once });
    let fence = proptest::option::weighted(0.3, select(fences(model)));
    let orders = (select(orders.clone()), select(orders));
    (fence, select(actions), select(links), repeat, 0..2u32, select(parts), orders, 0..3u64, 0..5).prop_map(
        move |(fence, action, link, repeat, hop, part, orders, value, dice)| {
            let returns = dice > 0 || model != MemoryModel::Armv8;
            let must_align = part.0 == Width::U128 && !matches!(action, Load | Store);
            let part = if must_align { (Width::U128, 0) } else { part };
            Statement { fence, action, link, repeat, hop, part, orders, value, returns }
        },
    )
}

pub(super) fn programs(model: MemoryModel, shape: Shape) -> impl Strategy<Value = Program> {
    let threads = |count, length| {
        proptest::collection::vec(proptest::collection::vec(statement(model, shape), length), count)
    };
    let threads = match shape {
        Shape::Straight => prop_oneof![threads(2..3, 2..5), threads(3..4, 1..4)].boxed(),
        Shape::MixedSizes | Shape::Loops => threads(2..3, 2..4).boxed(),
        Shape::Twins => threads(2..3, 1..3).boxed(),
        Shape::Wide | Shape::WideLoops | Shape::WideAndHalves => threads(2..3, 2..3).boxed(),
    };
    threads.prop_map(move |threads| assemble(&threads, shape))
}

const SPACING: u64 = 64;

fn assemble(statements: &[Vec<Statement>], shape: Shape) -> Program {
    let count = statements.len();
    let mut program = Program::default();
    for (index, own) in statements.iter().enumerate() {
        let location = LocationId(index as u32);
        let (name, address) = (format!("x{index}"), SPACING * (index as u64 + 1));
        let (width, elements) = if shape.is_wide() { (Width::U64, 3) } else { (Width::U32, 1) };
        let element = |index| Observed {
            name: format!("{name}[{index}]"),
            what: Observable::Memory { location, index },
        };
        program.observed.extend((0..elements).map(element));
        program.locations.push(Location {
            name,
            address,
            width,
            initial: vec![0; elements],
            read_only: false,
            paired: false,
        });

        let mut assembler = Assembler::default();
        for (step, statement) in own.iter().enumerate() {
            // The first statement is at the thread's own location and the last at the next one. A wide thread has
            // only two, which now and then share a location.
            let hop = if step == 0 && !(shape.is_wide() && statement.hop == 1 && statement.value == 2) {
                0
            } else if step + 1 == own.len() {
                1
            } else {
                statement.hop as usize
            };
            assembler.statement(statement, SPACING * ((index + hop) % count + 1) as u64);
        }
        let results = assembler.results.iter().filter(|_| shape != Shape::Twins);
        program.observed.extend(results.map(|&reg| Observed {
            name: format!("t{index}.r{}", reg.0),
            what: Observable::Register { thread: index, reg },
        }));
        program.threads.push(Thread {
            name: format!("t{index}"),
            registers: assembler.registers,
            code: assembler.code,
        });
    }
    if shape == Shape::Twins {
        program.threads.push(program.threads[0].clone());
    }
    program
}

#[derive(Default)]
struct Assembler {
    code: Vec<Instruction>,
    registers: u32,
    results: Vec<Reg>,
    previous_start: u32,
}

impl Assembler {
    fn push(&mut self, op: Op) {
        self.code.push(Instruction { op, origin: Origin::default() });
    }

    fn fresh(&mut self) -> Reg {
        self.registers += 1;
        Reg(self.registers - 1)
    }

    fn compute(&mut self, op: impl Fn(Reg) -> Op) -> Operand {
        let dst = self.fresh();
        self.push(op(dst));
        dst.into()
    }

    fn binary(&mut self, op: BinOp, lhs: Operand, rhs: Operand) -> Operand {
        self.compute(|dst| Op::Binary { dst, op, lhs, rhs })
    }

    /// `value`, with a dependency on `source`.
    fn depending(&mut self, value: Operand, source: Operand) -> Operand {
        let zero = self.binary(BinOp::Xor, source, source);
        self.binary(BinOp::Add, zero, value)
    }

    fn picked(&mut self, value: Operand, condition: Operand) -> Operand {
        self.compute(|dst| Op::Select { dst, condition, then: value, otherwise: value })
    }

    /// The operand of an access of `width`.
    fn data(&mut self, width: Width, halves: [Operand; 2]) -> Operand {
        if width == Width::U128 {
            halves.map(|src| self.compute(|dst| Op::Move { dst, src }))[0]
        } else {
            halves[0]
        }
    }

    fn statement(&mut self, statement: &Statement, address: u64) {
        let start = self.code.len() as u32;
        let last = self.results.last().map_or(Operand::Const(0), |reg| (*reg).into());
        let (mut base, mut value, mut expected) =
            (Operand::Const(address), Operand::Const(statement.value), Operand::Const(0));
        let mut skip = None;
        match statement.link {
            Link::None => {}
            Link::Address => base = self.depending(base, last),
            Link::Data => value = self.depending(value, last),
            Link::Copy => value = last,
            Link::Control => self.push(Op::Branch { condition: last, target: start + 1 }),
            Link::Skip => {
                skip = Some(self.code.len());
                self.push(Op::Unsupported);
            }
            Link::PickAddress => base = self.picked(base, last),
            Link::PickData => value = self.picked(value, last),
            Link::Expected => expected = self.depending(expected, last),
            Link::Assert => {
                let condition = self.binary(BinOp::Ne, last, Operand::Const(2));
                self.push(Op::Check { condition, fault: Fault::Assertion });
            }
        }
        statement.fence.into_iter().for_each(|fence| self.push(Op::Fence(fence)));
        let value = self.data(statement.part.0, [value, Operand::Const(statement.value)]);
        let expected = self.data(statement.part.0, [expected, Operand::Const(0)]);
        let result = self.access(
            statement,
            [Operand::Const(address), base].map(|base| Address::Pointer { base, offset: statement.part.1 }),
            value,
            expected,
        );
        if let (Repeat::Until { value, equal, body }, Some(result), None) = (statement.repeat, result, skip) {
            let condition =
                self.binary(if equal { BinOp::Ne } else { BinOp::Eq }, result.into(), Operand::Const(value));
            self.push(Op::Branch { condition, target: if body { self.previous_start } else { start } });
        }
        if let Some(branch) = skip {
            self.code[branch].op = Op::Branch { condition: last, target: self.code.len() as u32 };
        }
        self.results.extend(result);
        self.previous_start = start;
    }

    /// A load-exclusive takes the `fixed` address, so that only its store may have a dependency.
    fn access(
        &mut self,
        statement: &Statement,
        [fixed, address]: [Address; 2],
        value: Operand,
        expected: Operand,
    ) -> Option<Reg> {
        let (dst, width, (order, other)) = (self.fresh(), statement.part.0, statement.orders);
        let high = (width == Width::U128).then(|| self.fresh());
        let atomic = |order| if order == Order::Plain { Order::Relaxed } else { order };
        let reading =
            |order| if matches!(order, Order::Release | Order::ReleasePc) { Order::Relaxed } else { order };
        let result = |form| (statement.returns || form != RmwForm::Single).then_some(dst);
        let op = match statement.action {
            Action::Load => Op::Load { dst, address, width, order: reading(order) },
            Action::Store => Op::Store { src: value, address, width, order },
            Action::Rmw(op, form) => {
                Op::Rmw { dst: result(form), op, operand: value, address, width, order: atomic(order), form }
            }
            Action::Cas(form) => {
                let (order, failure) = (atomic(order), reading(atomic(other)));
                Op::Cas { dst: result(form), expected, new: value, address, width, order, failure, form }
            }
            Action::Spurious => Op::Spurious { dst, chance: Chance::Failure },
            Action::ExclusivePair | Action::ClearedPair => {
                let status = self.fresh();
                self.push(Op::LoadExclusive { dst, address: fixed, width, order: reading(order) });
                self.results.extend(high.into_iter().chain([dst]));
                if matches!(statement.action, Action::ClearedPair) {
                    self.push(Op::ClearExclusive);
                }
                Op::StoreExclusive { status, src: value, address, width, order: other }
            }
        };
        self.push(op);
        self.results.extend(op.destinations().skip(1));
        op.destination()
    }
}
