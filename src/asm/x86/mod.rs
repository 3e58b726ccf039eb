//! x86. Registers 0 to 15 are in the order of their encoding: `rax`, `rcx`, `rdx`, `rbx`, `rsp`, ….

use super::Convention;
use crate::program::Reg;

pub(super) const CONVENTION: Convention = Convention {
    stack_pointer: Reg(4),
    link: None,
    arguments: &[Reg(7), Reg(6), Reg(2), Reg(1), Reg(8), Reg(9)],
    result: Reg(0),
};
