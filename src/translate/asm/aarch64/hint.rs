//! A64's hints. objdump prints them by number, and a CPU runs one that it does not know as `nop`.

use super::operand::immediate;
use crate::program::{Fence, Op};
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::text::Line;
use crate::translate::asm::{Decoded, Problem, Signal};

/// The name of a hint that does something, whichever way it is spelt.
fn name<'l>(line: &'l Line) -> Decoded<&'l str> {
    Ok(match line.mnemonic.as_str() {
        "hint" => match immediate(line.exactly::<1>()?[0])? {
            2 => "wfe",
            3 => "wfi",
            4 => "sev",
            5 => "sevl",
            _ => "nop",
        },
        name => name,
    })
}

pub(in crate::translate::asm) fn signal(line: &Line) -> Option<Signal> {
    match name(line).ok()? {
        "wfe" => Some(Signal::Wait),
        "sev" => Some(Signal::Send),
        "sevl" => Some(Signal::SendLocal),
        "dsb" => Some(Signal::Drain),
        _ => None,
    }
}

/// False if it is no hint.
pub(super) fn decode(e: &mut Emitter, line: &Line) -> Decoded<bool> {
    match name(line)? {
        // They order nothing, and a `wfe` may end at any time. That it need not is `compiled/stall`'s concern.
        "wfe" | "sev" | "sevl" => e.push(Op::Fence(Fence::Compiler)),
        "wfi" => return Err(Problem::System),
        // They bear on speed or on speculation alone.
        "nop" | "yield" | "prfm" | "prfum" | "rprfm" | "csdb" | "sb" | "bti" => {}
        // A return address is signed and checked in pairs, which leaves it as it was.
        "paciasp" | "autiasp" | "pacibsp" | "autibsp" => {}
        _ => return Ok(false),
    }
    Ok(true)
}
