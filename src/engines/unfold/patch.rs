//! An executable with ops put in, to try a repair without a compiler.

use crate::base::arch::Isa;
use crate::engines::cpu::Image;
use crate::program::Op;
use crate::translate::asm::Flow;
use crate::translate::executable::{Executable, Segment};

pub(super) struct Patched<'a> {
    pub executable: &'a Executable,
    /// Each goes before the instruction at its address.
    pub patches: &'a [(u64, Op)],
}

impl Image for Patched<'_> {
    fn isa(&self) -> Isa {
        self.executable.isa
    }

    fn segments(&self) -> &[Segment] {
        &self.executable.segments
    }

    fn decode(&self, address: u64, ops: &mut Vec<Op>) -> Option<Result<(Flow<'_>, u64), String>> {
        let (start, decoded) = (ops.len(), self.executable.decode(address, ops));
        ops.splice(start..start, self.patches.iter().filter(|(at, _)| *at == address).map(|(_, op)| *op));
        decoded
    }

    fn executable(&self) -> Option<&Executable> {
        Some(self.executable)
    }
}
