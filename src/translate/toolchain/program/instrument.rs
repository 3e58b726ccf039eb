//! Makes a compiler announce each of C's accesses, as it does for the thread sanitizer.
//!
//! The sanitizer's runtime is never linked. Its hooks are stubs, which the interpreter knows by name.

use std::fmt::Write;
use std::path::Path;

use itertools::iproduct;

use crate::translate::toolchain::Family;

/// The header that goes before each source.
pub(super) const PRELUDE: &str = "litmus-c11.h";
/// The name and the text of a file that gives gcc's compiler proper its flags.
pub(super) const GCC_SPECS: (&str, &str) =
    ("litmus-c11.specs", "*cc1:\n+ -fsanitize=thread --param=tsan-instrument-func-entry-exit=0\n\n");
/// Left to itself, clang does not announce a read that a write follows.
const CLANG_FLAGS: &str = "-Xclang -fsanitize=thread -mllvm -tsan-instrument-func-entry-exit=0 -mllvm -tsan-instrument-read-before-write";

const UPDATES: [&str; 12] = [
    "load",
    "store",
    "exchange",
    "fetch_add",
    "fetch_sub",
    "fetch_and",
    "fetch_or",
    "fetch_xor",
    "fetch_nand",
    "compare_exchange_strong",
    "compare_exchange_weak",
    "compare_exchange_val",
];
const OTHER_HOOKS: [&str; 14] = [
    "init",
    "func_entry",
    "func_exit",
    "read_range",
    "write_range",
    "vptr_read",
    "vptr_update",
    "memcpy",
    "memmove",
    "memset",
    "atomic_thread_fence",
    "atomic_signal_fence",
    "ignore_thread_begin",
    "ignore_thread_end",
];

/// These follow the user's flags.
pub(super) fn preparation(optimised: bool) -> impl Iterator<Item = String> {
    // Without a record of the flags, targets that differ only in their atomics give the same file.
    let fixed = ["-w", "-fno-lto", "-gno-record-gcc-switches"];
    (!optimised).then_some("-O0").into_iter().chain(fixed).map(str::to_owned)
}

/// They go past the driver, which would link the runtime, and in clang refuses some targets.
pub(super) fn flags(family: Family, headers: &Path) -> Vec<String> {
    match family {
        Family::Gcc => vec![format!("-specs={}", headers.join(GCC_SPECS.0).display())],
        Family::Clang => CLANG_FLAGS.split(' ').map(str::to_owned).collect(),
    }
}

/// Code that does would take another form than the user's, unless it is preprocessed without the sanitizer.
pub(super) fn asks_for_sanitizer(file: &Path) -> bool {
    let text = String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default()).into_owned();
    text.contains("thread_sanitizer") || text.contains("__SANITIZE_THREAD__")
}

/// The text of [`PRELUDE`]. It defines every hook, since another file would take another process.
pub(super) fn prelude() -> String {
    let plain = iproduct!(["", "unaligned_"], ["read", "write"], [1, 2, 4, 8, 16])
        .map(|(alignment, access, bytes)| format!("{alignment}{access}{bytes}"));
    let atomic =
        iproduct!([8, 16, 32, 64, 128], UPDATES).map(|(bits, update)| format!("atomic{bits}_{update}"));
    let hooks =
        plain.chain(atomic).chain(OTHER_HOOKS.map(str::to_owned)).map(|hook| format!("__tsan_{hook}"));
    let mut text = include_str!("include/litmus-c11.h").to_owned();
    text += "__asm__(\".pushsection .text.__tsan, \\\"ax\\\", %progbits\\n.p2align 2\\n\"\n";
    for name in hooks.chain(["__litmus_weak_compare_exchange_of_odd_size".to_owned()]) {
        let _ = writeln!(
            text,
            "\".weak {name}\\n.type {name}, %function\\n{name}: ret\\n.size {name}, . - {name}\\n\""
        );
    }
    text + "\".popsection\");\n"
}
