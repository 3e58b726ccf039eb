//! RV64. `x1` to `x31` are registers 1 to 31.

use super::Convention;
use crate::program::Reg;

pub(super) const CONVENTION: Convention = Convention {
    stack_pointer: Reg(2),
    link: Some(Reg(1)),
    arguments: &[Reg(10), Reg(11), Reg(12), Reg(13), Reg(14), Reg(15), Reg(16), Reg(17)],
    result: Reg(10),
};
