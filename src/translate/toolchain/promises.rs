//! What a build may take for granted of its machine, where ELF has no way to say so. Each such promise becomes a
//! symbol, so that the executable alone decides how it is judged.

use super::{Error, Toolchain};
use crate::base::arch::{Arch, Isa};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Promise {
    /// Arm's aligned `ldp` and `stp` are atomic.
    Lse2,
    /// RISC-V's total store ordering, even if `-march` does not name it.
    Ztso,
}

impl Promise {
    pub(crate) fn symbol(self) -> &'static str {
        match self {
            Promise::Lse2 => "__litmus_lse2",
            Promise::Ztso => "__litmus_ztso",
        }
    }
}

const WIDE_LOAD: &str = "__int128 f(__int128 *p) { return __atomic_load_n(p, __ATOMIC_RELAXED); }\n";

impl Toolchain {
    /// The linker's flag, if code that is compiled with `flags` has a promise.
    pub(super) fn promise(&self, flags: &[String]) -> Result<Option<String>, Error> {
        let promise = match self.arch {
            Arch::Riscv64Ztso => Some(Promise::Ztso),
            arch if arch.isa() == Isa::Aarch64 => self.has_lse2(flags)?.then_some(Promise::Lse2),
            _ => None,
        };
        Ok(promise.map(|promise| format!("-Wl,--defsym={}=1", promise.symbol())))
    }

    /// No macro tells, and a list of CPUs would go out of date, so it looks at what the compiler emits.
    fn has_lse2(&self, flags: &[String]) -> Result<bool, Error> {
        let names_cpu = |flag: &&String| flag.starts_with("-march=") || flag.starts_with("-mcpu=");
        if !flags.iter().chain(&self.compiler.arguments).any(|flag| names_cpu(&flag)) {
            return Ok(false);
        }
        let command = self.compiler.command().deadline(self.deadline).args(flags.iter().filter(names_cpu));
        let command = command.args(["-O2", "-w", "-S", "-o-", "-xc", "-"]);
        let key = command.to_string();
        // Flags that the compiler refuses are for the build itself to report.
        let ask = || Ok(command.stdin(WIDE_LOAD.to_owned()).output()?.stdout);
        Ok(shows_lse2(
            &self
                .cache
                .text(&[self.compiler.banner.as_bytes(), key.as_bytes(), WIDE_LOAD.as_bytes()], ask)?,
        ))
    }
}

/// clang makes [`WIDE_LOAD`] one `ldp`. gcc calls libatomic, and names the architecture: LSE2 is part of Armv8.4.
fn shows_lse2(assembly: &str) -> bool {
    let mut lines = assembly.lines().map(str::trim);
    lines.any(|line| match line.strip_prefix(".arch armv").and_then(|rest| rest.split_once('-')) {
        Some((version, _)) => version.parse().is_ok_and(|version: f64| version >= 8.4),
        None => line.starts_with("ldp") && line.ends_with("[x0]") && !assembly.contains("casp"),
    })
}
