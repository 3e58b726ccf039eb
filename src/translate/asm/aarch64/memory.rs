//! A64's loads and stores, of one register or a pair.

use super::operand::{Gpr, Place, load_order};
use super::vector::Scalar;
use crate::program::{Address, Operand, Order, Width};
use crate::translate::asm::emitter::{Emitter, after};
use crate::translate::asm::text::{Line, Lower};
use crate::translate::asm::{Decoded, Problem};

#[derive(Clone, Copy)]
struct Access {
    load: bool,
    order: Order,
    /// None for the size of the register.
    width: Option<Width>,
    signed: bool,
}

/// Stems, of which none is the start of a later one, with their order and how many registers they move.
const STEMS: [(&str, Order, usize); 20] = [
    ("ldr", Order::Relaxed, 1),
    ("str", Order::Relaxed, 1),
    ("ldar", Order::Acquire, 1),
    ("stlr", Order::Release, 1),
    ("ldapr", Order::AcquirePc, 1),
    ("ldur", Order::Relaxed, 1),
    ("stur", Order::Relaxed, 1),
    ("ldtr", Order::Relaxed, 1),
    ("sttr", Order::Relaxed, 1),
    ("ldapur", Order::AcquirePc, 1),
    ("stlur", Order::Release, 1),
    ("ldp", Order::Relaxed, 2),
    ("stp", Order::Relaxed, 2),
    ("ldnp", Order::Relaxed, 2),
    ("stnp", Order::Relaxed, 2),
    ("ldiapp", Order::AcquirePc, 2),
    ("stilp", Order::Release, 2),
    ("ldapp", Order::AcquirePc, 2),
    ("ldap", Order::Acquire, 2),
    ("stlp", Order::Release, 2),
];

/// False if `name` is none of these instructions.
pub(super) fn decode(e: &mut Emitter, name: &str, line: &Line, has_lse2: bool) -> Decoded<bool> {
    if matches!(name, "ldap1" | "stl1") {
        return lane(e, name == "ldap1", line).map(|()| true);
    }
    let Some((access, count)) = Access::named(name) else { return Ok(false) };
    let (registers, place) = match count {
        1 => (&line.operands[..1.min(line.operands.len())], line.at_least::<1>()?.1),
        _ => (&line.operands[..2.min(line.operands.len())], line.at_least::<2>()?.1),
    };
    let order = if access.load { load_order(e, registers, access.order) } else { access.order };
    let access = Access { order, ..access };
    let downwards = name == "stilp" && place.last().is_some_and(|text| text.ends_with('!'));
    // LSE2 says nothing of `stnp`.
    let is_whole = matches!(name, "ldap" | "ldapp" | "stlp")
        || (has_lse2 && matches!(name, "ldp" | "ldnp" | "stp" | "ldiapp" | "stilp") && !downwards);
    let place = Place::parse(e, place)?;
    match *registers {
        [only] if let Some(scalar) = Scalar::parse(only) => access.vector(e, scalar, place.address),
        [first, second]
            if let (Some(first), Some(second)) = (Scalar::parse(first), Scalar::parse(second)) =>
        {
            access.vector(e, first, place.address);
            access.vector(e, second, after(place.address, first.bytes));
        }
        [first, second] => match [Gpr::parse(first)?, Gpr::parse(second)?] {
            registers if is_whole && registers[0].width == Width::U64 => {
                access.whole(e, registers, place.address)
            }
            registers => access.pair(e, registers, place.address, downwards),
        },
        _ => {
            let register = Gpr::parse(registers[0])?;
            let loaded = access.transfer(e, register, place.address);
            access.keep(e, register, loaded);
        }
    }
    place.finish(e);
    Ok(true)
}

/// `ldap1` and `stl1`, which move one half of a vector register.
fn lane(e: &mut Emitter, load: bool, line: &Line) -> Decoded<()> {
    let ([lane], place) = line.at_least()?;
    let half = || {
        let lane = Lower::of(&lane.replace(' ', "").replace(['v', 'V'], "q"));
        let (register, index) = lane.as_str().strip_prefix('{')?.split_once(".d}")?;
        Some(Scalar::parse(register)?.halves[["[0]", "[1]"].iter().position(|known| *known == index)?])
    };
    let half = half().ok_or(Problem::Expected("a lane like `{v0.d}[1]`"))?;
    let address = super::atomic::address(e, place)?;
    if load {
        let value = e.load(address, Width::U64, Order::AcquirePc);
        e.set_last(half, value);
    } else {
        e.store(address, half.into(), Width::U64, Order::Release);
    }
    Ok(())
}

impl Access {
    fn named(name: &str) -> Option<(Access, usize)> {
        let load = name.starts_with("ld");
        if !load && !name.starts_with("st") {
            return None;
        }
        let (size, order, count) =
            STEMS.iter().find_map(|&(stem, order, count)| Some((name.strip_prefix(stem)?, order, count)))?;
        let (width, signed) = match size {
            "" => (None, false),
            "b" => (Some(Width::U8), false),
            "h" => (Some(Width::U16), false),
            "sb" if load => (Some(Width::U8), true),
            "sh" if load => (Some(Width::U16), true),
            "sw" if load => (Some(Width::U32), true),
            _ => return None,
        };
        Some((Access { load, order, width, signed }, count))
    }

    /// Makes the access. A load gives its value.
    fn transfer(self, e: &mut Emitter, register: Gpr, address: Address) -> Option<Operand> {
        let width = self.width.unwrap_or(register.width);
        if !self.load {
            e.store(address, register.value(), width, self.order);
        }
        self.load.then(|| e.load(address, width, self.order))
    }

    fn keep(self, e: &mut Emitter, register: Gpr, loaded: Option<Operand>) {
        match (loaded, self.width) {
            (Some(value), Some(width)) if self.signed => {
                let value = e.sign_extend(value, width);
                register.write(e, value);
            }
            (Some(value), _) => register.write_fitting(e, value),
            (None, _) => {}
        }
    }

    /// One access of 128 bits.
    fn whole(self, e: &mut Emitter, registers: [Gpr; 2], address: Address) {
        if !self.load {
            return e.store_wide(address, registers.map(Gpr::value), self.order);
        }
        let halves = e.load_wide(address, self.order);
        registers.into_iter().zip(halves).for_each(|(register, half)| register.write(e, half));
    }

    /// Two accesses, each single-copy atomic. Both come before either result, which may be the base.
    fn pair(self, e: &mut Emitter, registers: [Gpr; 2], address: Address, downwards: bool) {
        let size = self.width.unwrap_or(registers[0].width).bytes();
        let mut halves = [(registers[0], address), (registers[1], after(address, size))];
        if downwards {
            halves.reverse();
        }
        let loaded = halves.map(|(register, address)| (register, self.transfer(e, register, address)));
        for (register, value) in loaded {
            self.keep(e, register, value);
        }
    }

    /// A 128-bit access is two of 64 bits.
    fn vector(self, e: &mut Emitter, scalar: Scalar, address: Address) {
        let [low, high] = scalar.halves;
        let width = Width::from_bytes(scalar.bytes).unwrap_or(Width::U64);
        let upper = (scalar.bytes == 16).then(|| after(address, 8));
        if self.load {
            let value = e.load(address, width, self.order);
            e.set_last(low, value);
            let value = upper.map_or(Operand::Const(0), |upper| e.load(upper, width, self.order));
            e.set_last(high, value);
        } else {
            e.store(address, low.into(), width, self.order);
            if let Some(upper) = upper {
                e.store(upper, high.into(), width, self.order);
            }
        }
    }
}
