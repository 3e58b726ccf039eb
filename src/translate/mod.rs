//! The second step: a test and a backend become a program, instructions or C.

pub(crate) mod asm;
pub(crate) mod emit;
pub(crate) mod expand;
pub(crate) mod mapping;
pub(crate) mod toolchain;
