//! Why a benchmark could not be run or read.

use crate::base::arch::Arch;
use crate::base::error::{Blame, Blamed};
use crate::base::text::one_line;
use crate::engines::hardware::MachineError;
use crate::translate::toolchain;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("this is not what `litmus bench --format json` writes: {0}")]
    NotAReport(serde_json::Error),
    #[error("this benchmark was saved in format {0}, which this litmus cannot read: run it again")]
    OtherSchema(u32),
    #[error("costs compare only on one machine: give one --host, and architectures of one instruction set")]
    SeveralMachines,
    #[error(
        "no cell fits --op, --sharing and --threads together: `uncontended` is one thread, the others more"
    )]
    NoCells,
    #[error(
        "this machine is not {0}: name one that is with --host or --runner, or under `machines` in litmus.yaml"
    )]
    NoMachine(Arch),
    #[error("backend `{}` has none of these operations: choose others with --op", one_line(.0))]
    LacksAll(String),
    #[error("--fail-slower has nothing to compare: give two backends, compilers or sets of flags")]
    NothingToCompare,
    #[error("--fail-slower could never fail with so few runs: use --runs {0} or more")]
    TooFewRuns(u32),
    #[error(
        "this runs on an emulator ({0}), whose timings say nothing about the architecture: \
         use a real machine with --host or --runner, or pass --force to see them anyway"
    )]
    Emulated(String),
    #[error("{}: the benchmark's output was cut short or garbled: check that --runner passes it on", one_line(.0))]
    Garbled(String),
    #[error("{}: the runs landed on different machines: make --runner keep to one", one_line(.0))]
    MachineChanged(String),
    #[error(transparent)]
    Toolchain(#[from] toolchain::Error),
    #[error(transparent)]
    Machine(#[from] MachineError),
}

impl Blamed for Error {
    fn blame(&self) -> Blame {
        use Error::*;
        match self {
            NotAReport(_) | OtherSchema(_) | SeveralMachines | NoCells | LacksAll(_) | NothingToCompare
            | TooFewRuns(_) => Blame::Input,
            NoMachine(_) | Emulated(_) | Garbled(_) | MachineChanged(_) | Toolchain(_) | Machine(_) => {
                Blame::Tool
            }
        }
    }
}
