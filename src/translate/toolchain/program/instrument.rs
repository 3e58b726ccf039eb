//! Makes a compiler announce each of C's accesses, as it does for the thread sanitizer.
//!
//! The sanitizer's runtime is never linked. Its hooks are stubs, which the interpreter knows by name.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use itertools::{Itertools, iproduct};

use crate::base::process::Command;
use crate::read::program::Language;
use crate::translate::toolchain::tracked::{listed, tracking, write};
use crate::translate::toolchain::{Error, Family};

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

/// How one source becomes an instrumented object or executable.
pub(super) struct Steps<'a> {
    /// The compiler with its flags, for a file.
    pub from: &'a dyn Fn(&Path) -> Command,
    /// What says whether to stop at the object, or what to link it with.
    pub ending: &'a [String],
    pub language: Language,
    pub family: Family,
    pub headers: &'a Path,
}

impl Steps<'_> {
    /// What comes between goes beside `output`, and the files that were read are listed in `list`.
    pub(super) fn run(&self, source: &Path, output: &Path, list: &Path) -> Result<(), Error> {
        let from = self.from;
        let code = if self.family == Family::Clang { &output.with_extension("ll") } else { output };
        // The C++ library always asks.
        let mut asks = self.language == Language::Cpp;
        if !asks {
            write(tracking(self.instrumenting(source), list), code)?;
            asks = listed(list).iter().any(|input| asks_for_sanitizer(input));
        }
        if asks {
            let preprocessed = output.with_extension(if self.language == Language::C { "i" } else { "ii" });
            write(tracking(from(source).arg("-E"), list), &preprocessed)?;
            write(self.instrumenting(&preprocessed), code)?;
        }
        if self.family == Family::Gcc {
            return Ok(());
        }
        let edited =
            fs::read(code).and_then(|it| fs::write(code, without_dead_loads(&String::from_utf8_lossy(&it))));
        edited.map_err(|reason| Error::Cache { path: code.to_owned(), reason: reason.into() })?;
        write(from(code).args(self.ending), output)
    }

    /// The flags go past the driver, which would link the runtime, and in clang refuses some targets.
    fn instrumenting(&self, source: &Path) -> Command {
        let command = (self.from)(source);
        match self.family {
            Family::Gcc => {
                command.arg(format!("-specs={}", self.headers.join(GCC_SPECS.0).display())).args(self.ending)
            }
            Family::Clang => command.args(CLANG_FLAGS.split(' ')).args(["-S", "-emit-llvm"]),
        }
    }
}

/// clang leaves each atomic load in place, unused, after the call that stands for it and perhaps a cast. Its
/// instructions would look like inline assembly.
fn without_dead_loads(code: &str) -> String {
    let lines = ["", ""].into_iter().chain(code.lines()).tuple_windows();
    let is_hook =
        |line: &str| line.contains(" = call ") && line.contains("@__tsan_atomic") && line.contains("_load(");
    let edit = |(far, near, line): (&str, &str, &str)| match line.split_once(" = load atomic ") {
        // Values are numbered, and no number may be left out.
        Some((value, _)) if is_hook(far) || is_hook(near) => format!("{value} = add i8 0, 0\n"),
        _ => format!("{line}\n"),
    };
    lines.map(edit).collect()
}

/// Code that does would take another form than the user's, unless it is preprocessed without the sanitizer.
fn asks_for_sanitizer(file: &Path) -> bool {
    let text = String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned();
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
