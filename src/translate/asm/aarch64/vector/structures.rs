//! `ld1` to `ld4` and `st1` to `st4`, which move lists of registers. Whole registers move 8 bytes at a time.

use itertools::Itertools;

use super::register::{Shape, Vector};
use crate::program::Operand::Const;
use crate::program::{Address, Order, Width};
use crate::translate::asm::aarch64::operand::Place;
use crate::translate::asm::emitter::{Emitter, after};
use crate::translate::asm::lanes;
use crate::translate::asm::{Decoded, Problem};

pub(super) fn decode(e: &mut Emitter, name: &str, list: &str, place: &[&str]) -> Decoded<()> {
    let (load, fields, repeats) = match name.as_bytes() {
        [b'l', b'd', fields @ b'1'..=b'4', rest @ ..] if matches!(rest, [] | [b'r']) => {
            (true, fields - b'0', !rest.is_empty())
        }
        [b's', b't', fields @ b'1'..=b'4'] => (false, fields - b'0', false),
        _ => return Err(Problem::Unknown),
    };
    let registers = Vector::list(list).ok_or(Problem::Expected("a list of vector registers"))?;
    let place = Place::parse(e, place)?;
    if repeats || matches!(registers[0].shape, Shape::Lane(_)) {
        for (index, register) in (0..).zip(registers) {
            let (address, lane) = (after(place.address, index * register.lane.bytes()), register.lane);
            if load {
                let value = e.load(address, lane, Order::Relaxed);
                let value = if repeats { lanes::splat(e, value, lane) } else { [value, Const(0)] };
                register.write(e, value);
            } else {
                let value = register.element(e);
                e.store(address, value, lane, Order::Relaxed);
            }
        }
    } else {
        whole(e, load, fields > 1, &registers, place.address);
    }
    place.finish(e);
    Ok(())
}

/// If they are `interleaved`, memory has the first lane of every register, then the second, and so on.
fn whole(e: &mut Emitter, load: bool, interleaved: bool, registers: &[Vector], address: Address) {
    let (lane, count, fields) = (registers[0].lane, registers[0].count(), registers.len() as u32);
    let halves = registers.iter().flat_map(|register| register.halves()).collect_vec();
    let addresses = (0..halves.len() as u64).map(|piece| after(address, 8 * piece));
    if load {
        let memory = addresses.map(|address| e.load(address, Width::U64, Order::Relaxed)).collect_vec();
        for (field, register) in (0..).zip(registers) {
            let pick = |index| if interleaved { index * fields + field } else { field * count + index };
            let value = lanes::permute(e, &memory, lane, pick);
            register.write(e, value);
        }
        return;
    }
    for (piece, address) in (0..).zip(addresses) {
        let pick = |index| {
            let at = piece * lanes::count(lane) / 2 + index;
            match index < lanes::count(lane) / 2 {
                true if interleaved => at % fields * count + at / fields,
                true => at,
                false => lanes::NOTHING,
            }
        };
        let [value, _] = lanes::permute(e, &halves, lane, pick);
        e.store(address, value, Width::U64, Order::Relaxed);
    }
}
