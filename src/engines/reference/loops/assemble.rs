//! A generated case, as a program.

use super::generate::{CELLS, Case, DATA, LOCALS, Place, Read, Statement, Term, Test};
use crate::program::Operand::Const;
use crate::program::{
    Address, BinOp, Chance, Fault, Instruction, Location, LocationId, Observable, Observed, Op, Operand,
    Order, Origin, Program, Reg, RmwForm, Thread, Width,
};

const ARRAY: LocationId = LocationId(0);
const WIDTH: Width = Width::U8;
const SPINS: Reg = Reg(LOCALS);
/// Each is set back to 0 after use, so that the states of a plain interleaving are few.
const TEMPORARIES: [Reg; 3] = [Reg(LOCALS + 1), Reg(LOCALS + 2), Reg(LOCALS + 3)];

pub(super) fn assemble(case: &Case) -> Program {
    let initial = vec![0; CELLS as usize];
    let array =
        Location { name: "m".into(), address: 0, width: WIDTH, initial, read_only: false, paired: false };
    let cells = (0..CELLS as usize).map(|index| Observable::Memory { location: ARRAY, index });
    let locals = case.observed.iter().enumerate().flat_map(|(thread, locals)| {
        locals.iter().map(move |local| Observable::Register { thread, reg: Reg(*local) })
    });
    let thread = |statements: &Vec<Statement>| {
        let mut code = Code(Vec::new());
        code.block(statements);
        let code = code.0.into_iter().map(|op| Instruction { op, origin: Origin::default() }).collect();
        Thread { name: String::new(), registers: LOCALS + 1 + TEMPORARIES.len() as u32, code }
    };
    Program {
        locations: vec![array],
        threads: case.threads.iter().map(thread).collect(),
        observed: cells.chain(locals).map(|what| Observed { name: String::new(), what }).collect(),
        ..Program::default()
    }
}

struct Code(Vec<Op>);

impl Code {
    fn here(&self) -> u32 {
        self.0.len() as u32
    }

    fn binary(&mut self, dst: Reg, op: BinOp, lhs: impl Into<Operand>, rhs: Operand) -> Operand {
        self.0.push(Op::Binary { dst, op, lhs: lhs.into(), rhs });
        dst.into()
    }

    /// Makes `body` be skipped if `condition` holds.
    fn unless(&mut self, condition: Operand, body: impl FnOnce(&mut Code)) {
        let branch = self.0.len();
        self.0.push(Op::Unsupported);
        body(self);
        self.0[branch] = Op::Branch { condition, target: self.here() };
    }

    fn test(&mut self, Test { local, equal, value }: Test, holds: bool) -> Operand {
        self.binary(
            TEMPORARIES[0],
            if equal == holds { BinOp::Eq } else { BinOp::Ne },
            Reg(local),
            Const(value),
        )
    }

    fn term(&mut self, term: Term) -> Operand {
        match term {
            Term::Number(number) => Const(number),
            Term::Local(local) => Reg(local).into(),
            Term::After(number, local) => {
                let zero = self.binary(TEMPORARIES[0], BinOp::Xor, Reg(local), Reg(local).into());
                self.binary(TEMPORARIES[0], BinOp::Add, zero, Const(number))
            }
        }
    }

    fn address(&mut self, place: Place) -> Address {
        let index = match place {
            Place::Cell(cell) => Const(cell),
            Place::Data(local) => self.binary(TEMPORARIES[1], BinOp::Add, Reg(local), Const(DATA)),
        };
        Address::Element { location: ARRAY, index }
    }

    fn block(&mut self, statements: &[Statement]) {
        for statement in statements {
            self.statement(statement);
            self.0.extend(TEMPORARIES.map(|dst| Op::Move { dst, src: Const(0) }));
        }
    }

    fn statement(&mut self, statement: &Statement) {
        let start = self.here();
        match *statement {
            Statement::Store(place, term, order) => {
                let (address, src) = (self.address(place), self.term(term));
                self.0.push(Op::Store { src, address, width: WIDTH, order });
            }
            Statement::Read(local, place, read, order) => {
                let address = self.address(place);
                self.read(Reg(local), address, read, order);
            }
            Statement::Set(local, term) => {
                let src = self.term(term);
                self.0.push(Op::Move { dst: Reg(local), src });
            }
            Statement::Fence(fence) => self.0.push(Op::Fence(fence)),
            Statement::Assert(local, value) => {
                let condition = self.test(Test { local, equal: false, value }, true);
                self.0.push(Op::Check { condition, fault: Fault::Assertion });
            }
            Statement::If(test, ref body) => {
                let fails = self.test(test, false);
                self.unless(fails, |code| code.block(body));
            }
            Statement::Loop(ref first, test, ref second) => {
                self.block(first);
                let holds = self.test(test, true);
                self.unless(holds, |code| {
                    code.block(second);
                    code.0.push(Op::Jump { target: start });
                });
            }
            Statement::BackOff(fence) => {
                self.binary(SPINS, BinOp::Add, SPINS, Const(1));
                let is_early = self.binary(TEMPORARIES[0], BinOp::Lt, SPINS, Const(2));
                self.unless(is_early, |code| {
                    let target = code.here();
                    code.0.extend(fence.map(Op::Fence));
                    let condition = code.binary(SPINS, BinOp::Sub, SPINS, Const(1));
                    code.0.push(Op::Branch { condition, target });
                });
            }
            Statement::Count(local) => {
                let has_room = self.binary(TEMPORARIES[0], BinOp::Lt, Reg(local), Const(2));
                self.binary(Reg(local), BinOp::Add, Reg(local), has_room);
            }
        }
    }

    fn read(&mut self, dst: Reg, address: Address, read: Read, order: Order) {
        let (width, status) = (WIDTH, TEMPORARIES[2]);
        let loading =
            if order == Order::SeqCst { order } else { Order::from_halves(order.acquires(), false) };
        match read {
            Read::Load => self.0.push(Op::Load { dst, address, width, order }),
            Read::Rmw(op, term, form) => {
                let operand = self.term(term);
                self.0.push(Op::Rmw { dst: Some(dst), op, operand, address, width, order, form });
            }
            Read::Cas { expected, new, weak } => {
                let (expected, new, form) = (self.term(expected), Const(new), RmwForm::Single);
                if weak {
                    let start = self.here();
                    self.0.extend([
                        Op::Spurious { dst: status, chance: Chance::Failure },
                        Op::Branch { condition: status.into(), target: start + 3 },
                        Op::Jump { target: start + 5 },
                        Op::Load { dst, address, width, order: loading },
                        Op::Jump { target: start + 6 },
                    ]);
                }
                self.0.push(Op::Cas {
                    dst: Some(dst),
                    expected,
                    new,
                    address,
                    width,
                    order,
                    failure: loading,
                    form,
                });
            }
            Read::Exclusives { new, rotated } => {
                let (start, storing) = (self.here(), Order::from_halves(false, order.releases()));
                let load = Op::LoadExclusive { dst, address, width, order: loading };
                let store = Op::StoreExclusive { status, src: Const(new), address, width, order: storing };
                let retry = |target| Op::Branch { condition: status.into(), target };
                if rotated {
                    let (done, again) = (Op::Jump { target: start + 5 }, Op::Jump { target: start });
                    self.0.extend([store, retry(start + 3), done, load, again]);
                } else {
                    self.0.extend([load, store, retry(start)]);
                }
            }
        }
    }
}
