//! RV64, in herd7's spelling. herd7 has no unsigned comparison, so those are made of signed ones.

use super::code::{Code, Label, read, written};
use super::{Exclusive, Place, Target, operation, small};
use crate::program::Operand::Const;
use crate::program::{Accesses, BinOp, Fence, Op, Operand, Order, Reg, RmwForm, RmwOp, Width};

pub(in crate::tools::herd) struct Riscv64;

impl Target for Riscv64 {
    fn registers(_: &Code) -> Vec<Reg> {
        (5..32).map(Reg).collect()
    }

    fn name(reg: Reg, _: Width) -> String {
        format!("x{}", reg.0)
    }

    fn load_small(code: &mut Code, dst: Reg, value: u64) {
        code.emit(&format!("li ?,{value}"), &[written(dst)]);
    }

    fn copy(code: &mut Code, dst: Reg, src: Reg) {
        code.emit("addi ?,?,0", &[written(dst), read(src)]);
    }

    fn binary(code: &mut Code, op: BinOp, dst: Reg, a: Operand, b: Operand) -> Option<()> {
        let (name, has_immediate) = match op {
            BinOp::Eq | BinOp::Ne | BinOp::Lt | BinOp::Le | BinOp::Gt | BinOp::Ge => {
                return comparison(code, op, dst, a, b);
            }
            BinOp::Add => ("add", true),
            BinOp::Sub => ("sub", false),
            BinOp::Mul => ("mul", false),
            BinOp::Div => ("divu", false),
            BinOp::Rem => ("remu", false),
            BinOp::And => ("and", true),
            BinOp::Or => ("or", true),
            BinOp::Xor => ("xor", true),
            BinOp::Shl => ("sll", true),
            BinOp::Shr => ("srl", true),
            BinOp::SignedLt => ("slt", true),
            _ => return None,
        };
        let a = Self::held(code, a);
        match small(b).filter(|_| has_immediate) {
            Some(b) => code.emit(&format!("{name}i ?,?,{b}"), &[written(dst), read(a)]),
            None => {
                let b = Self::held(code, b);
                code.emit(&format!("{name} ?,?,?"), &[written(dst), read(a), read(b)]);
            }
        }
        Some(())
    }

    fn jump(code: &mut Code, target: Label) {
        code.jump("j ", target);
    }

    fn branch(code: &mut Code, comparison: BinOp, a: Operand, b: Operand, target: Label) -> Option<()> {
        let name = match comparison {
            BinOp::Eq => "beq",
            BinOp::Ne => "bne",
            _ => {
                return Self::computed(code, comparison, a, b)
                    .and_then(|holds| Self::branch(code, BinOp::Ne, holds, Const(0), target));
            }
        };
        let a = Self::held(code, a);
        if b == Const(0) {
            code.branch(&format!("{name} ?,x0,"), &[read(a)], target);
        } else {
            let b = Self::held(code, b);
            code.branch(&format!("{name} ?,?,"), &[read(a), read(b)], target);
        }
        Some(())
    }

    fn fence(code: &mut Code, fence: Fence) -> Option<()> {
        let set = |accesses| match accesses {
            Accesses::Reads => "r",
            Accesses::Writes => "w",
            Accesses::All => "rw",
        };
        match fence {
            Fence::Barrier { before, after } => {
                code.emit(&format!("fence {},{}", set(before), set(after)), &[])
            }
            Fence::Tso => code.emit("fence.tso", &[]),
            _ => return None,
        }
        Some(())
    }

    fn access(code: &mut Code, op: Op, place: Place, result: Option<Reg>) -> Option<()> {
        let (width, address) = (op.access()?.1, read(Self::address(code, place)?));
        let (size, old) = (["b", "h", "w", "d"][width as usize], result.unwrap_or_else(|| code.fresh()));
        // `between` gives the value to store, and may leave by the label.
        let exclusive =
            |code: &mut Code, order, between: &mut dyn FnMut(&mut Code, Label) -> Option<Operand>| {
                let (load, store) = RmwForm::ExclusiveLoop.halves(order);
                let Exclusive { status, retry, done } = Exclusive::begin::<Self>(code, place.failed);
                code.emit(&format!("lr.{size}{} ?,0(?)", annotation(load)), &[written(old), address]);
                cut(code, old, width)?;
                let new = between(code, done).map(|new| Self::held(code, new))?;
                code.emit(
                    &format!("sc.{size}{} ?,?,0(?)", annotation(store)),
                    &[written(status), read(new), address],
                );
                Self::branch(code, BinOp::Ne, status.into(), Const(0), retry)?;
                code.place(done);
                Some(())
            };
        match op {
            Op::Load { .. } => {
                code.emit(
                    &format!("l{size}{} ?,0(?)", if width == Width::U64 { "" } else { "u" }),
                    &[written(old), address],
                );
            }
            Op::Store { src, .. } => {
                let src = Self::held(code, src);
                code.emit(&format!("s{size} ?,0(?)"), &[read(src), address]);
            }
            Op::Rmw { op, operand, order, form: RmwForm::Single, .. } => {
                let (name, operand) = amo(code, op, operand)?;
                code.emit(
                    &format!("amo{name}.{size}{} ?,?,(?)", annotation(order)),
                    &[written(old), read(operand), address],
                );
                result.map_or(Some(()), |_| cut(code, old, width))?;
            }
            Op::Rmw { op, operand, order, .. } => exclusive(code, order, &mut |code, _| match op {
                RmwOp::Exchange => Some(operand),
                _ => Self::computed(code, operation(op)?, old.into(), operand),
            })?,
            Op::Cas { expected, new, order, .. } => {
                let expected = Self::computed(code, BinOp::And, expected, Const(width.cut(u64::MAX)))?;
                exclusive(code, order, &mut |code, done| {
                    Self::branch(code, BinOp::Ne, old.into(), expected, done).map(|()| new)
                })?;
            }
            _ => return None,
        }
        Some(())
    }
}

fn amo(code: &mut Code, op: RmwOp, operand: Operand) -> Option<(&'static str, Reg)> {
    let (name, operand) = match op {
        RmwOp::Exchange => ("swap", operand),
        RmwOp::Add => ("add", operand),
        RmwOp::Sub => ("add", Riscv64::computed(code, BinOp::Sub, Const(0), operand)?),
        RmwOp::And => ("and", operand),
        RmwOp::Or => ("or", operand),
        RmwOp::Xor => ("xor", operand),
        _ => return None,
    };
    Some((name, Riscv64::held(code, operand)))
}

fn annotation(order: Order) -> String {
    [if order.acquires() { ".aq" } else { "" }, if order.releases() { ".rl" } else { "" }].concat()
}

/// Undoes the sign extension of an atomic instruction's result.
fn cut(code: &mut Code, reg: Reg, width: Width) -> Option<()> {
    if width == Width::U64 {
        Some(())
    } else {
        Riscv64::binary(code, BinOp::And, reg, reg.into(), Const(width.cut(u64::MAX)))
    }
}

fn comparison(code: &mut Code, op: BinOp, dst: Reg, a: Operand, b: Operand) -> Option<()> {
    let (a, b) = if matches!(op, BinOp::Gt | BinOp::Le) { (b, a) } else { (a, b) };
    let mut compute = |op, a, b| Riscv64::computed(code, op, a, b);
    let less = compute(BinOp::SignedLt, a, b)?;
    // Unequal is less or greater. The unsigned order is the signed one, unless the signs differ.
    let other = match op {
        BinOp::Eq | BinOp::Ne => compute(BinOp::SignedLt, b, a)?,
        _ => compute(BinOp::Xor, a, b).and_then(|differing| compute(BinOp::SignedLt, differing, Const(0)))?,
    };
    let other = if matches!(op, BinOp::Eq | BinOp::Le | BinOp::Ge) {
        compute(BinOp::Xor, other, Const(1))?
    } else {
        other
    };
    Riscv64::binary(code, BinOp::Xor, dst, less, other)
}
