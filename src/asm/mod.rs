//! One decoder per instruction set, for herd files and disassembly.
