//! The second step: a test and a backend become a program, instructions or C. So does a herd file.

pub(crate) mod asm;
pub(crate) mod emit;
pub(crate) mod executable;
pub(crate) mod expand;
pub(crate) mod herd;
pub(crate) mod mapping;
pub(crate) mod toolchain;
