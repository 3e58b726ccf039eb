//! Why a tool could not be found or could not do its work.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::program::Complaint;
use super::search::{binutils_package, gcc_package};
use crate::base::arch::Isa;
use crate::base::error::{Blame, Blamed};
use crate::base::process;

/// It can be cloned, because one failed build fails every test in it.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("no C compiler for {0} was found: install {package}, or name one with --cc", package = gcc_package(*.0))]
    NoCompiler(Isa),
    #[error(
        "the compiler `{name}` was not found for {isa}: install it, or give its path \
         (`litmus doctor` lists the compilers here)"
    )]
    UnknownCompiler { name: String, isa: Isa },
    #[error("the compiler for {0} has no C++: install {package}", package = gcc_package(*.0).replacen("gcc", "g++", 1))]
    NoCpp(Isa),
    #[error("`{name}` compiles for {target}, not for {isa}: name a cross compiler with --cc")]
    WrongTarget { name: String, target: String, isa: Isa },
    #[error(
        "`{target}` is a target for {system}, and litmus reads and runs only Linux executables: leave it out, and \
         choose the processor with --arch. To run a test on {system}, compile the file from `litmus export --to c` there"
    )]
    OtherSystem { target: String, system: &'static str },
    #[error("`{command}` names neither gcc nor clang, so --cc cannot use it. It printed: {output:?}")]
    Unrecognised { command: String, output: String },
    #[error("the compiler flags {flags:?} have a quote that is not closed")]
    Quoting { flags: String },
    #[error("the include directory {} does not exist, so another header could be checked in place of yours", path.display())]
    NoDirectory { path: PathBuf },
    #[error("no GNU objdump for {0} was found: install {package}", package = binutils_package(*.0))]
    NoObjdump(Isa),
    #[error("LITMUS_LLVM_OBJDUMP names `{}`, which was not found: give the path of an llvm-objdump, or unset it", .0.display())]
    NoLlvmObjdump(PathBuf),
    #[error("qemu-{0} was not found: install qemu-user")]
    NoEmulator(Isa),
    #[error("cannot write to the build cache at {}: {reason}; set LITMUS_CACHE_DIR to another directory", path.display())]
    Cache { path: PathBuf, reason: Arc<io::Error> },
    #[error("`{command}` succeeded but wrote no file: check --cc and --cflags")]
    NoOutput { command: String },
    #[error("{0}")]
    Program(Box<Complaint>),
    #[error("the program uses the operations of <litmus.h>, which need a backend")]
    NeedsBackend,
    #[error("{0}{advice}", advice = advice(.0))]
    Process(Arc<process::Error>),
}

impl Error {
    /// The user's doing, by Ctrl-C or a time limit, and not a tool's.
    pub(crate) fn is_interrupted(&self) -> bool {
        use process::Error::{Interrupted, OutOfTime};
        matches!(self, Error::Process(error) if matches!(**error, Interrupted | OutOfTime))
    }

    /// What the tool printed, if it ran to its end and refused its input.
    pub(crate) fn rejection(&self) -> Option<&str> {
        let Error::Process(error) = self else { return None };
        match &**error {
            process::Error::Failed { ending: process::Ending::Exited(_), output, .. } => Some(output),
            _ => None,
        }
    }
}

impl From<process::Error> for Error {
    fn from(error: process::Error) -> Error {
        Error::Process(Arc::new(error))
    }
}

fn advice(error: &process::Error) -> &'static str {
    match error {
        process::Error::Failed { ending: process::Ending::TimedOut(_), .. } => {
            "\nIf it is only slow, allow more time with LITMUS_CC_TIMEOUT, as in LITMUS_CC_TIMEOUT=5min."
        }
        _ => "",
    }
}

impl Blamed for Error {
    fn blame(&self) -> Blame {
        if matches!(
            self,
            Error::Quoting { .. } | Error::NoDirectory { .. } | Error::OtherSystem { .. } | Error::Program(_)
        ) {
            Blame::Input
        } else {
            Blame::Tool
        }
    }
}
