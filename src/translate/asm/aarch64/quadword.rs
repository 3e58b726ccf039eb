//! A64's atomic instructions on 128 bits: the exclusives and `casp` with `x` registers, and LSE128.

use super::atomic::{address, ordered};
use super::operand::{Gpr, load_order};
use crate::program::Width::{U64, U128};
use crate::program::{Op, Order, RmwForm, RmwOp};
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::text::Line;
use crate::translate::asm::{Decoded, Problem};

const UPDATES: [(&str, RmwOp); 3] =
    [("swpp", RmwOp::Exchange), ("ldsetp", RmwOp::Or), ("ldclrp", RmwOp::AndNot)];

/// False if it is none of these instructions.
pub(super) fn decode(e: &mut Emitter, name: &str, line: &Line) -> Decoded<bool> {
    let update = UPDATES.iter().find_map(|&(stem, op)| Some((op, ordered(name, stem)?)));
    let (registers, old) = match (name, &line.operands[..]) {
        ("stxp" | "stlxp", &[status, low, high, place]) if let Some(new) = pair(low, high) => {
            let (src, address) = (e.pair(new.map(Gpr::value)), address(e, &[place])?);
            let order = Order::from_halves(false, name == "stlxp");
            let failed = e.result(|status| Op::StoreExclusive { status, src, address, width: U128, order });
            Gpr::parse(status)?.write_fitting(e, failed);
            return Ok(true);
        }
        ("ldxp" | "ldaxp", &[low, high, place]) if let Some(registers) = pair(low, high) => {
            let (address, order) = (address(e, &[place])?, Order::from_halves(name == "ldaxp", false));
            let order = load_order(e, &[low, high], order);
            (registers, e.wide_result(|dst| Op::LoadExclusive { dst, address, width: U128, order }))
        }
        (_, &[a, b, c, d, place])
            if let (Some(order), Some(old), Some(new)) = (ordered(name, "casp"), pair(a, b), pair(c, d)) =>
        {
            let address = address(e, &[place])?;
            (old, e.compare_and_swap_wide(address, [old, new].map(|it| it.map(Gpr::value)), order))
        }
        _ if let Some((op, order)) = update => {
            let [low, high, place] = line.exactly()?;
            let registers = pair(low, high).filter(|it| !it.iter().any(|half| half.is_zero()));
            let registers = registers.ok_or(Problem::Expected("two `x` registers, other than `xzr`"))?;
            let (operand, address, form) =
                (e.pair(registers.map(Gpr::value)), address(e, &[place])?, RmwForm::Single);
            (
                registers,
                e.wide_result(|dst| Op::Rmw {
                    dst: Some(dst),
                    op,
                    operand,
                    address,
                    width: U128,
                    order,
                    form,
                }),
            )
        }
        _ => return Ok(false),
    };
    registers.into_iter().zip(old).for_each(|(register, half)| register.write(e, half));
    Ok(true)
}

fn pair(low: &str, high: &str) -> Option<[Gpr; 2]> {
    let parse = |text| Gpr::parse(text).ok().filter(|register| register.width == U64);
    Some([parse(low)?, parse(high)?])
}
