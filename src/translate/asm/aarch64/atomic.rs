//! A64's exclusives, and the atomic instructions of the Large System Extensions.

use super::operand::{Gpr, Place, load_order};
use super::quadword;
use crate::program::{Address, Op, Operand, Order, Reg, RmwForm, RmwOp, Width};
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::text::Line;
use crate::translate::asm::{Decoded, Problem};

const OPERATIONS: [(&str, RmwOp); 8] = [
    ("add", RmwOp::Add),
    ("clr", RmwOp::AndNot),
    ("eor", RmwOp::Xor),
    ("set", RmwOp::Or),
    ("smax", RmwOp::SignedMax),
    ("smin", RmwOp::SignedMin),
    ("umax", RmwOp::Max),
    ("umin", RmwOp::Min),
];

/// False if `name` is none of these instructions.
pub(super) fn decode(e: &mut Emitter, name: &str, line: &Line) -> Decoded<bool> {
    let (name, size) = match name.as_bytes().last() {
        Some(b'b') => (&name[..name.len() - 1], Some(Width::U8)),
        Some(b'h') => (&name[..name.len() - 1], Some(Width::U16)),
        _ => (name, None),
    };
    if size.is_none() && quadword::decode(e, name, line)? {
        return Ok(true);
    }
    let pair = name.ends_with('p');
    match name {
        "ldxr" | "ldxp" => load_exclusive(e, line, size, pair, Order::Relaxed)?,
        "ldaxr" | "ldaxp" => load_exclusive(e, line, size, pair, Order::Acquire)?,
        "stxr" | "stxp" => store_exclusive(e, line, size, pair, Order::Relaxed)?,
        "stlxr" | "stlxp" => store_exclusive(e, line, size, pair, Order::Release)?,
        _ if let Some(order) = ordered(name, "cas") => compare_and_swap(e, line, size, false, order)?,
        _ if let Some(order) = ordered(name, "casp") => compare_and_swap(e, line, size, true, order)?,
        _ if let Some(order) = ordered(name, "swp") => operate(e, line, size, RmwOp::Exchange, order, true)?,
        _ => {
            let Some((kind @ ("ld" | "st"), rest)) = name.split_at_checked(2) else { return Ok(false) };
            let found = OPERATIONS.iter().find_map(|&(stem, op)| Some((op, ordered(rest, stem)?)));
            let Some((op, order)) = found else { return Ok(false) };
            operate(e, line, size, op, order, kind == "ld")?;
        }
    }
    Ok(true)
}

/// The order of `name`, if it is `stem` with `a`, `l`, both or neither.
pub(super) fn ordered(name: &str, stem: &str) -> Option<Order> {
    match name.strip_prefix(stem)? {
        "" => Some(Order::Relaxed),
        "a" => Some(Order::Acquire),
        "l" => Some(Order::Release),
        "al" => Some(Order::AcqRel),
        _ => None,
    }
}

/// The registers that one access moves: one, or two words as one doubleword.
struct Data {
    low: Gpr,
    high: Option<Gpr>,
    width: Width,
}

impl Data {
    /// Takes its registers from the front of `operands`.
    fn take(operands: &mut &[&str], size: Option<Width>, pair: bool) -> Decoded<Data> {
        let mut next = || Gpr::parse(operands.split_off_first().ok_or(Problem::Expected("more operands"))?);
        let low = next()?;
        match (pair, low.width) {
            (false, width) => Ok(Data { low, high: None, width: size.unwrap_or(width) }),
            (true, Width::U32) => Ok(Data { low, high: Some(next()?), width: Width::U64 }),
            (true, _) => Err(Problem::Expected("a pair of registers of one size")),
        }
    }

    fn value(&self, e: &mut Emitter) -> Operand {
        self.high.map_or(self.low.value(), |high| e.insert(self.low.value(), high.value(), 32, 32))
    }

    fn write(&self, e: &mut Emitter, value: Operand) {
        let Some(high) = self.high else { return self.low.write_fitting(e, value) };
        let upper = e.bits(value, 32, 32);
        high.write_fitting(e, upper);
        self.low.write(e, value);
    }

    /// Makes an atomic access that returns its old value here, or nowhere for the zero register.
    fn receive(&self, e: &mut Emitter, make: impl FnOnce(Option<Reg>) -> Op) {
        if self.low.is_zero() {
            e.push(make(None));
        } else {
            let old = e.result(|dst| make(Some(dst)));
            self.write(e, old);
        }
    }
}

pub(super) fn address(e: &mut Emitter, operands: &[&str]) -> Decoded<Address> {
    match operands {
        [text] if text.ends_with(']') => Place::parse(e, operands).map(|place| place.address),
        _ => Err(Problem::Expected("an address like `[x1]`")),
    }
}

fn load_exclusive(
    e: &mut Emitter,
    line: &Line,
    size: Option<Width>,
    pair: bool,
    order: Order,
) -> Decoded<()> {
    let operands = &mut &line.operands[..];
    let data = Data::take(operands, size, pair)?;
    let address = address(e, operands)?;
    let order = load_order(e, &line.operands, order);
    let value = e.result(|dst| Op::LoadExclusive { dst, address, width: data.width, order });
    data.write(e, value);
    Ok(())
}

fn store_exclusive(
    e: &mut Emitter,
    line: &Line,
    size: Option<Width>,
    pair: bool,
    order: Order,
) -> Decoded<()> {
    let ([status], mut operands) = line.at_least()?;
    let data = Data::take(&mut operands, size, pair)?;
    let (src, address) = (data.value(e), address(e, operands)?);
    let failed = e.result(|status| Op::StoreExclusive { status, src, address, width: data.width, order });
    Gpr::parse(status)?.write_fitting(e, failed);
    Ok(())
}

fn compare_and_swap(
    e: &mut Emitter,
    line: &Line,
    size: Option<Width>,
    pair: bool,
    order: Order,
) -> Decoded<()> {
    let operands = &mut &line.operands[..];
    let (old, new) = (Data::take(operands, size, pair)?, Data::take(operands, size, pair)?);
    let (expected, new, address) = (old.value(e), new.value(e), address(e, operands)?);
    let (width, failure) = (old.width, Order::from_halves(order.acquires(), false));
    old.receive(e, |dst| Op::Cas {
        dst,
        expected,
        new,
        address,
        width,
        order,
        failure,
        form: RmwForm::Single,
    });
    Ok(())
}

fn operate(
    e: &mut Emitter,
    line: &Line,
    size: Option<Width>,
    op: RmwOp,
    order: Order,
    returns: bool,
) -> Decoded<()> {
    let operands = &mut &line.operands[..];
    let source = Data::take(operands, size, false)?;
    let (operand, width) = (source.value(e), source.width);
    let old =
        if returns { Data::take(operands, size, false)? } else { Data { low: Gpr::zero(width), ..source } };
    let address = address(e, operands)?;
    old.receive(e, |dst| Op::Rmw { dst, op, operand, address, width, order, form: RmwForm::Single });
    Ok(())
}
