//! Why a file cannot be checked as an executable.

use std::path::{Path, PathBuf};

use crate::base::error::{Blame, Blamed};
use crate::translate::toolchain;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub(crate) struct Error {
    path: PathBuf,
    pub(super) problem: Box<Problem>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("it cannot be read: {0}")]
    Unreadable(String),
    #[error("it is not an ELF executable: give a C or C++ file, or an executable that was built for Linux")]
    NotElf,
    #[error("it is truncated or damaged ({0}): build or copy it again")]
    Damaged(String),
    #[error("it is {0}: build it for 64-bit, little-endian x86-64, aarch64 or riscv64")]
    Foreign(String),
    #[error("it is an object file: link it into an executable, or give its source")]
    Object,
    #[error("it is a shared library: link its code statically into a client that has a `main`")]
    Library,
    #[error(
        "it is not an executable, but another kind of ELF file, such as a core dump: give the executable"
    )]
    OtherKind,
    #[error("it is stripped, so its `main` cannot be found: build it with -g, and without -s or `strip`")]
    Stripped,
    #[error("it has no `main`: add one that starts the threads")]
    NoMain,
    #[error("its {what} is larger than the limit of {} MiB: link a small client with only the code to check", limit >> 20)]
    TooLarge { what: &'static str, limit: u64 },
    #[error("it is linked at an address of 2^39 or above: link it at the usual address")]
    TooHigh,
    #[error("its thread-local variables are aligned to more than 4096 bytes: lower their alignment")]
    Overaligned,
    #[error(
        "it has a relocation of type {0}, which is not modelled: link it with the usual flags, or with -static"
    )]
    Relocation(u32),
    #[error(
        "it uses the variable `{0}` of a shared library, whose value is not known: link that library statically"
    )]
    SharedVariable(String),
    #[error(transparent)]
    Toolchain(#[from] toolchain::Error),
}

impl From<object::Error> for Problem {
    fn from(error: object::Error) -> Problem {
        Problem::Damaged(error.to_string())
    }
}

impl Problem {
    pub(super) fn damaged(how: &str) -> Problem {
        Problem::Damaged(how.to_owned())
    }
}

impl Error {
    pub(super) fn new(path: &Path, problem: Problem) -> Error {
        Error { path: path.to_owned(), problem: Box::new(problem) }
    }

    /// The failure of a tool, if the file is not at fault.
    pub(crate) fn of_a_tool(&self) -> Option<&toolchain::Error> {
        if let Problem::Toolchain(error) = &*self.problem { Some(error) } else { None }
    }
}

impl Blamed for Error {
    fn blame(&self) -> Blame {
        match &*self.problem {
            Problem::Toolchain(error) => error.blame(),
            _ => Blame::Input,
        }
    }
}
