//! Values, conditions and read-modify-writes, as Rust spells them.

use crate::program::{BinOp, Condition, Operand, RmwOp};

pub(super) fn operand(operand: Operand) -> String {
    match operand {
        Operand::Reg(reg) => format!("r{}", reg.0),
        Operand::Const(value) => format!("{value}_u64"),
    }
}

pub(super) fn binary(op: BinOp, a: &str, b: &str) -> Option<String> {
    let compare = |symbol: &str| format!("u64::from({a} {symbol} {b})");
    Some(match op {
        BinOp::Add => format!("{a}.wrapping_add({b})"),
        BinOp::Sub => format!("{a}.wrapping_sub({b})"),
        BinOp::Mul => format!("{a}.wrapping_mul({b})"),
        BinOp::Div => format!("{a}.checked_div({b}).unwrap_or(0)"),
        BinOp::Rem => format!("{a}.checked_rem({b}).unwrap_or({a})"),
        BinOp::And => format!("({a} & {b})"),
        BinOp::Or => format!("({a} | {b})"),
        BinOp::Xor => format!("({a} ^ {b})"),
        BinOp::Shl => format!("{a}.wrapping_shl({b} as u32)"),
        BinOp::Shr => format!("{a}.wrapping_shr({b} as u32)"),
        BinOp::Eq => compare("=="),
        BinOp::Ne => compare("!="),
        BinOp::Lt => compare("<"),
        BinOp::Le => compare("<="),
        BinOp::Gt => compare(">"),
        BinOp::Ge => compare(">="),
        _ => return None,
    })
}

/// A Rust expression of type `bool`.
pub(super) fn holds(condition: &Condition) -> String {
    match condition {
        Condition::And(a, b) => format!("({} && {})", holds(a), holds(b)),
        Condition::Or(a, b) => format!("({} || {})", holds(a), holds(b)),
        Condition::Not(a) => format!("!{}", holds(a)),
        Condition::Binary(BinOp::Eq, a, b) => format!("({} == {})", value(a), value(b)),
        Condition::Binary(BinOp::Ne, a, b) => format!("({} != {})", value(a), value(b)),
        _ => format!("({} != 0)", value(condition)),
    }
}

fn value(condition: &Condition) -> String {
    match condition {
        Condition::Const(value) => operand(Operand::Const(*value)),
        Condition::Value(index) => format!("outcome[{index}]"),
        Condition::Binary(op, a, b) => binary(*op, &value(a), &value(b))
            .unwrap_or_else(|| format!("compile_error!(\"{op:?} has no spelling in Rust\")")),
        _ => format!("u64::from({})", holds(condition)),
    }
}

pub(super) fn method(op: RmwOp) -> Option<&'static str> {
    Some(match op {
        RmwOp::Exchange => "swap",
        RmwOp::Add => "fetch_add",
        RmwOp::Sub => "fetch_sub",
        RmwOp::And => "fetch_and",
        RmwOp::Or => "fetch_or",
        RmwOp::Xor => "fetch_xor",
        RmwOp::Min => "fetch_min",
        RmwOp::Max => "fetch_max",
        RmwOp::AndNot | RmwOp::SignedMin | RmwOp::SignedMax => return None,
    })
}
