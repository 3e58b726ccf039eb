//! Why a machine cannot be used.

use std::io;
use std::path::PathBuf;

use crate::base::error::{Blame, Blamed};
use crate::base::process::{self, Ending};

#[derive(Debug, thiserror::Error)]
pub(crate) enum MachineError {
    #[error("{machine}: {error}{}", advice(error))]
    Failed { machine: String, error: process::Error },
    #[error(
        "{machine} runs {system}, which cannot start the Linux executables that litmus builds\n  \
         name a Linux virtual machine on it with --host, or make a bundle with `litmus pack --source-only`, \
         whose run.sh compiles the tests there"
    )]
    OtherSystem { machine: String, system: String },
    #[error("cannot read {}: {reason}", program.display())]
    Unreadable { program: PathBuf, reason: io::Error },
    #[error("interrupted")]
    Interrupted,
    #[error("out of time")]
    OutOfTime,
}

impl Blamed for MachineError {
    fn blame(&self) -> Blame {
        Blame::Tool
    }
}

fn advice(error: &process::Error) -> &'static str {
    match error {
        process::Error::NotFound { program } if program.starts_with("qemu-") => {
            " (on Debian and Ubuntu: apt install qemu-user)"
        }
        process::Error::Failed { ending: Ending::Silent(_), .. } => {
            "\n  if it is only slow or queued, raise --machine-timeout"
        }
        process::Error::Failed { ending: Ending::Exited(255), .. } => {
            "\n  check that the machine is up, and that ssh reaches it without asking for anything"
        }
        process::Error::Failed { ending: Ending::Exited(125 | 126), .. } => {
            "\n  it needs Linux, the architecture that --arch names, and room for a program in its $TMPDIR"
        }
        _ => "",
    }
}
