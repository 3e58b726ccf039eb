//! A64. `x0` to `x30` are registers 0 to 30, and `sp` is 31.

use super::Convention;
use crate::program::Reg;

pub(super) const CONVENTION: Convention = Convention {
    stack_pointer: Reg(31),
    link: Some(Reg(30)),
    arguments: &[Reg(0), Reg(1), Reg(2), Reg(3), Reg(4), Reg(5), Reg(6), Reg(7)],
    result: Reg(0),
};
