//! Whether a machine has the operating system that an executable is for. `receive.sh` asks it.

use object::elf::{ELFMAG, ELFOSABI_FREEBSD};

use crate::base::process::{Ending, Output};
use crate::base::text::one_line;

/// Where an ELF file says which system it is for.
const OS_ABI: usize = 7;

/// What `uname -s` prints where this program runs. None if it is no ELF executable.
pub(super) fn needed_by(program: &[u8]) -> Option<&'static str> {
    let is_freebsd = program.get(OS_ABI) == Some(&ELFOSABI_FREEBSD.0);
    program.starts_with(&ELFMAG).then_some(if is_freebsd { "FreeBSD" } else { "Linux" })
}

/// The system of a machine that has turned a program down for being another, as people call it.
pub(super) fn refusing(output: &Output) -> Option<String> {
    let named = output.stderr.lines().find_map(|line| line.strip_prefix("litmus-system "));
    Some(match named.filter(|_| output.ending == Ending::Exited(123))?.trim() {
        "Darwin" => "macOS".to_owned(),
        name if name.contains("_NT") => "Windows".to_owned(),
        name => one_line(name).into_owned(),
    })
}
