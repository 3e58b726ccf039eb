//! Where tools are looked for on `PATH`, and which Debian package brings each.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use itertools::Itertools;

use super::{Compiler, Error};
use crate::base::arch::{Arch, Isa};

/// What cross tools have between the instruction set and their own name.
const SYSTEMS: [&str; 3] = ["linux-gnu", "unknown-linux-gnu", "linux-musl"];

const LLVM_OBJDUMP: &str = "llvm-objdump";

pub(crate) fn is_host(isa: Isa) -> bool {
    Arch::host().is_some_and(|host| host.isa() == isa)
}

/// The names that a GNU tool for `isa` goes by, the likeliest first.
pub(super) fn gnu_names(tool: &str, isa: Isa) -> impl Iterator<Item = String> {
    let native = is_host(isa).then(|| tool.to_owned());
    native.into_iter().chain(SYSTEMS.map(|system| format!("{isa}-{system}-{tool}")))
}

/// `name`, then each `name-N` from the newest down, where they are on `PATH`.
pub(super) fn versions_of(name: &str) -> Vec<String> {
    static TOOLS: LazyLock<Vec<String>> = LazyLock::new(|| {
        let path = env::var_os("PATH").unwrap_or_default();
        let entries = env::split_paths(&path).flat_map(fs::read_dir).flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        names
            .filter(|name| ["cc", "clang", LLVM_OBJDUMP].iter().any(|tool| name.contains(tool)))
            .unique()
            .collect()
    });
    let version = |found: &str| match found.strip_prefix(name)? {
        "" => Some(u32::MAX),
        suffix => suffix.strip_prefix('-')?.parse().ok(),
    };
    let found = TOOLS.iter().filter_map(|found| Some((Reverse(version(found)?), found.clone())));
    found.sorted().map(|(_, name)| name).collect()
}

/// GNU objdump for `isa`: the one installed beside a cross compiler, else any.
pub(crate) fn objdump(isa: Isa, compiler: Option<&Compiler>) -> Result<PathBuf, Error> {
    let beside =
        compiler.map(|compiler| compiler.path.with_file_name(format!("{}-objdump", compiler.target)));
    let mut candidates = beside.into_iter().chain(gnu_names("objdump", isa).map(PathBuf::from));
    candidates.find_map(|name| which::which(name).ok()).ok_or(Error::NoObjdump(isa))
}

/// The disassemblers to ask, in turn, about what GNU objdump cannot name: the one that the user names, or else the
/// one that came with the compiler, and those on `PATH`.
pub(crate) fn llvm_objdumps(compiler: Option<&Compiler>) -> Result<Vec<PathBuf>, Error> {
    if let Some(name) = env::var_os("LITMUS_LLVM_OBJDUMP").filter(|name| !name.is_empty()) {
        return which::which(&name).map(|path| vec![path]).or(Err(Error::NoLlvmObjdump(name.into())));
    }
    let beside =
        compiler.and_then(|it| it.path.canonicalize().ok()).map(|it| it.with_file_name(LLVM_OBJDUMP));
    // The one without a number is a distribution's default, and seldom its newest.
    let installed = versions_of(LLVM_OBJDUMP).into_iter().sorted_by_key(|name| name == LLVM_OBJDUMP);
    let found = beside.into_iter().chain(installed.map(PathBuf::from)).flat_map(which::which);
    Ok(found.unique_by(|path| path.canonicalize().ok()).collect())
}

/// The words that, put before a static executable for `arch`, run it under qemu-user.
pub(crate) fn emulator(arch: Arch) -> Result<Vec<String>, Error> {
    let isa = arch.isa();
    let names = [format!("qemu-{isa}"), format!("qemu-{isa}-static")];
    let name = names.into_iter().find(|name| which::which(name).is_ok());
    Ok(vec![name.ok_or(Error::NoEmulator(isa))?])
}

pub(crate) fn gcc_package(isa: Isa) -> String {
    package("gcc", isa)
}

pub(crate) fn binutils_package(isa: Isa) -> String {
    package("binutils", isa)
}

fn package(name: &str, isa: Isa) -> String {
    if is_host(isa) { name.to_owned() } else { format!("{name}-{isa}-linux-gnu").replace('_', "-") }
}
