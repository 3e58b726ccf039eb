//! A64, in herd7's spelling.

use super::code::{Code, Label, read, updated, written};
use super::{Exclusive, Place, Target, is_comparison, operation, small};
use crate::program::Operand::Const;
use crate::program::{Accesses, BinOp, Fence, Op, Operand, Order, Reg, RmwForm, RmwOp, Width};

pub(in crate::tools::herd) struct Aarch64;

impl Target for Aarch64 {
    fn registers(_: &Code) -> Vec<Reg> {
        (0..30).map(Reg).collect()
    }

    fn name(reg: Reg, width: Width) -> String {
        format!("{}{}", if width == Width::U64 { 'X' } else { 'W' }, reg.0)
    }

    fn load_small(code: &mut Code, dst: Reg, value: u64) {
        code.emit(&format!("MOV ?,#{value}"), &[written(dst)]);
    }

    fn copy(code: &mut Code, dst: Reg, src: Reg) {
        code.emit("MOV ?,?", &[written(dst), read(src)]);
    }

    fn binary(code: &mut Code, op: BinOp, dst: Reg, a: Operand, b: Operand) -> Option<()> {
        let name = match op {
            _ if is_comparison(op) => return comparison(code, op, dst, a, b),
            BinOp::Rem => {
                let quotient = Self::computed(code, BinOp::Div, a, b)?;
                let product = Self::computed(code, BinOp::Mul, quotient, b)?;
                return Self::binary(code, BinOp::Sub, dst, a, product);
            }
            BinOp::Add => "ADD",
            BinOp::Sub => "SUB",
            BinOp::Mul => "MUL",
            BinOp::Div => "UDIV",
            BinOp::And => "AND",
            BinOp::Or => "ORR",
            BinOp::Xor => "EOR",
            BinOp::Shl => "LSL",
            BinOp::Shr => "LSR",
            _ => return None,
        };
        let a = Self::held(code, a);
        match small(b).filter(|_| matches!(op, BinOp::Add | BinOp::Sub | BinOp::Shl | BinOp::Shr)) {
            Some(b) => code.emit(&format!("{name} ?,?,#{b}"), &[written(dst), read(a)]),
            None => {
                let b = Self::held(code, b);
                code.emit(&format!("{name} ?,?,?"), &[written(dst), read(a), read(b)]);
            }
        }
        Some(())
    }

    fn select(
        code: &mut Code,
        dst: Reg,
        condition: Operand,
        then: Operand,
        otherwise: Operand,
    ) -> Option<()> {
        let (then, otherwise) = (Self::held(code, then), Self::held(code, otherwise));
        compare(code, condition, Const(0), Width::U64);
        code.emit("CSEL ?,?,?,NE", &[written(dst), read(then), read(otherwise)]);
        Some(())
    }

    fn jump(code: &mut Code, target: Label) {
        code.jump("B ", target);
    }

    fn branch(code: &mut Code, comparison: BinOp, a: Operand, b: Operand, target: Label) -> Option<()> {
        match (comparison, a, b) {
            (BinOp::Eq, Operand::Reg(a), Const(0)) => code.branch("CBZ ?,", &[read(a)], target),
            (BinOp::Ne, Operand::Reg(a), Const(0)) => code.branch("CBNZ ?,", &[read(a)], target),
            _ => {
                compare(code, a, b, Width::U64);
                code.branch(&format!("B.{} ", condition(comparison)?), &[], target);
            }
        }
        Some(())
    }

    fn fence(code: &mut Code, fence: Fence) -> Option<()> {
        let text = match fence {
            Fence::FULL => "DMB ISH",
            Fence::Barrier { before: Accesses::Reads, after: Accesses::All } => "DMB ISHLD",
            Fence::Barrier { before: Accesses::Writes, after: Accesses::Writes } => "DMB ISHST",
            _ => return None,
        };
        code.emit(text, &[]);
        Some(())
    }

    fn access(code: &mut Code, op: Op, place: Place, result: Option<Reg>) -> Option<()> {
        let (width, address) = (op.access()?.1, Self::address(code, place)?);
        let access =
            Access { address, width, old: result.unwrap_or_else(|| code.fresh()), failed: place.failed };
        match op {
            Op::Load { order: Order::AcquirePc, .. } => access.load(code, "LDAPR"),
            Op::Load { order, .. } => access.load(code, if order.acquires() { "LDAR" } else { "LDR" }),
            Op::Store { src, order, .. } => {
                let (name, src) = (if order.releases() { "STLR" } else { "STR" }, Self::held(code, src));
                code.emit(
                    &format!("{name}{} ?,[?]", access.size()),
                    &[read(src).sized(width), read(address)],
                );
            }
            Op::Rmw { op, operand, order, form: RmwForm::Single, .. } => {
                access.atomic(code, op, operand, order)?
            }
            Op::Rmw { op, operand, order, .. } => access.exclusive(code, order, |code, _| match op {
                RmwOp::Exchange => Some(operand),
                _ => Self::computed(code, operation(op)?, access.old.into(), operand),
            })?,
            Op::Cas { expected, new, order, form: RmwForm::Single, .. } => {
                let new = Self::held(code, new);
                Self::set(code, access.old, expected);
                let args = [updated(access.old).sized(width), read(new).sized(width), read(address)];
                code.emit(&format!("CAS{}{} ?,?,[?]", suffix(order), access.size()), &args);
            }
            Op::Cas { expected, new, order, .. } => access.exclusive(code, order, |code, done| {
                let narrow = width < Width::U32;
                let expected = if narrow {
                    Self::computed(code, BinOp::And, expected, Const(width.cut(u64::MAX)))?
                } else {
                    expected
                };
                compare(code, access.old.into(), expected, width);
                code.branch("B.NE ", &[], done);
                Some(new)
            })?,
            _ => return None,
        }
        Some(())
    }
}

fn condition(comparison: BinOp) -> Option<&'static str> {
    Some(match comparison {
        BinOp::Eq => "EQ",
        BinOp::Ne => "NE",
        BinOp::Lt => "CC",
        BinOp::Le => "LS",
        BinOp::Gt => "HI",
        BinOp::Ge => "CS",
        _ => return None,
    })
}

fn compare(code: &mut Code, a: Operand, b: Operand, width: Width) {
    let a = read(Aarch64::held(code, a)).sized(width);
    match small(b) {
        Some(b) => code.emit(&format!("CMP ?,#{b}"), &[a]),
        None => {
            let b = read(Aarch64::held(code, b)).sized(width);
            code.emit("CMP ?,?", &[a, b]);
        }
    }
}

/// `CSET` depends on the flags only weakly, so a zero that depends on both operands is added to it.
fn comparison(code: &mut Code, op: BinOp, dst: Reg, a: Operand, b: Operand) -> Option<()> {
    compare(code, a, b, Width::U64);
    code.emit(&format!("CSET ?,{}", condition(op)?), &[written(dst)]);
    for source in [a, b].into_iter().filter(|source| matches!(source, Operand::Reg(_))) {
        let zero = Aarch64::computed(code, BinOp::Xor, source, source)?;
        Aarch64::binary(code, BinOp::Add, dst, dst.into(), zero)?;
    }
    Some(())
}

fn suffix(order: Order) -> String {
    [if order.acquires() { "A" } else { "" }, if order.releases() { "L" } else { "" }].concat()
}

#[derive(Clone, Copy)]
struct Access {
    address: Reg,
    width: Width,
    /// Gets the value that is read.
    old: Reg,
    failed: Option<Reg>,
}

impl Access {
    fn size(self) -> &'static str {
        ["B", "H", "", ""][self.width as usize]
    }

    fn load(self, code: &mut Code, name: &str) {
        code.emit(
            &format!("{name}{} ?,[?]", self.size()),
            &[written(self.old).sized(self.width), read(self.address)],
        );
    }

    fn atomic(self, code: &mut Code, op: RmwOp, operand: Operand, order: Order) -> Option<()> {
        let all = Const(self.width.cut(u64::MAX));
        let (name, operand) = match op {
            RmwOp::Exchange => ("SWP", operand),
            RmwOp::Add => ("LDADD", operand),
            RmwOp::Sub => ("LDADD", Aarch64::computed(code, BinOp::Sub, Const(0), operand)?),
            RmwOp::And => ("LDCLR", Aarch64::computed(code, BinOp::Xor, operand, all)?),
            RmwOp::Or => ("LDSET", operand),
            RmwOp::Xor => ("LDEOR", operand),
            _ => return None,
        };
        let operand = read(Aarch64::held(code, operand)).sized(self.width);
        let args = [operand, written(self.old).sized(self.width), read(self.address)];
        code.emit(&format!("{name}{}{} ?,?,[?]", suffix(order), self.size()), &args);
        Some(())
    }

    /// A retry loop. `between` gives the value to store, and may leave by the label.
    fn exclusive(
        self,
        code: &mut Code,
        order: Order,
        between: impl FnOnce(&mut Code, Label) -> Option<Operand>,
    ) -> Option<()> {
        let Exclusive { status, retry, done } = Exclusive::begin::<Aarch64>(code, self.failed);
        self.load(code, if order.acquires() { "LDAXR" } else { "LDXR" });
        let new = between(code, done).map(|new| Aarch64::held(code, new))?;
        let args = [written(status).sized(Width::U32), read(new).sized(self.width), read(self.address)];
        code.emit(
            &format!("{}{} ?,?,[?]", if order.releases() { "STLXR" } else { "STXR" }, self.size()),
            &args,
        );
        code.branch("CBNZ ?,", &[read(status).sized(Width::U32)], retry);
        code.place(done);
        Some(())
    }
}
