//! Rewrites the parts of an [`Op`].

use crate::program::{Address, Op, Operand, Reg};

/// The fields of an op, by their role.
type Parts<'a> = (Option<&'a mut Reg>, [Option<&'a mut Operand>; 3], Option<&'a mut Address>);

fn parts(op: &mut Op) -> Parts<'_> {
    match op {
        Op::Move { dst, src } | Op::Extend { dst, src, .. } => (Some(dst), [Some(src), None, None], None),
        Op::Binary { dst, lhs, rhs, .. } => (Some(dst), [Some(lhs), Some(rhs), None], None),
        Op::Ternary { dst, operands, .. } => (Some(dst), operands.each_mut().map(Some), None),
        Op::Select { dst, condition, then, otherwise } => {
            (Some(dst), [Some(condition), Some(then), Some(otherwise)], None)
        }
        Op::Branch { condition, .. } | Op::Check { condition, .. } => {
            (None, [Some(condition), None, None], None)
        }
        Op::Load { dst, address, .. } | Op::LoadExclusive { dst, address, .. } => {
            (Some(dst), [None, None, None], Some(address))
        }
        Op::Store { src, address, .. } => (None, [Some(src), None, None], Some(address)),
        Op::StoreExclusive { status, src, address, .. } => {
            (Some(status), [Some(src), None, None], Some(address))
        }
        Op::Rmw { dst, operand, address, .. } => (dst.as_mut(), [Some(operand), None, None], Some(address)),
        Op::Cas { dst, expected, new, address, .. } => {
            (dst.as_mut(), [Some(expected), Some(new), None], Some(address))
        }
        Op::Spurious { dst, .. } => (Some(dst), [None, None, None], None),
        Op::Jump { .. } | Op::Fence(_) | Op::ClearExclusive | Op::Unsupported => {
            (None, [None, None, None], None)
        }
    }
}

pub(super) fn set_address(op: &mut Op, new: Address) {
    parts(op).2.into_iter().for_each(|address| *address = new);
}

pub(super) fn rewrite(op: &mut Op, source: impl Fn(Operand) -> Operand, destination: impl Fn(Reg) -> Reg) {
    let (dst, values, address) = parts(op);
    let in_address = address.map(|address| match address {
        Address::Element { index, .. } => index,
        Address::Pointer { base, .. } => base,
    });
    values.into_iter().chain([in_address]).flatten().for_each(|operand| *operand = source(*operand));
    dst.into_iter().for_each(|reg| *reg = destination(*reg));
}
