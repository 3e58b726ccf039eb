//! What can be measured: an operation or a workload, at a width, shared in some way by some threads.

use std::fmt;

use itertools::{Itertools, iproduct};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use crate::program::{Operation, Width};
use crate::read::lang::{self, Signature};

/// A small algorithm written in the portable operations.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray, Serialize, Deserialize,
)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub(crate) enum Workload {
    Spinlock,
    Lwlock,
    Seqcount,
    HashBuild,
    HashProbe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Subject {
    Operation(Operation),
    Workload(Workload),
}

impl Subject {
    /// Those that are measured by default. An optional one must be named.
    pub(crate) fn operations() -> impl Iterator<Item = Subject> {
        Operation::core().map(Subject::Operation)
    }

    pub(crate) fn all() -> impl Iterator<Item = Subject> {
        Operation::VARIANTS.iter().copied().map(Subject::Operation).chain(Subject::workloads())
    }

    pub(crate) fn workloads() -> impl Iterator<Item = Subject> {
        Workload::VARIANTS.iter().copied().map(Subject::Workload)
    }

    /// Whether it is legal, and says something, to run it so.
    fn can_be(self, sharing: Sharing) -> bool {
        match self {
            Subject::Workload(_) => sharing != Sharing::Separate,
            Subject::Operation(Operation::Init | Operation::InitFlag) => sharing != Sharing::Contended,
            Subject::Operation(_) => true,
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Subject::Operation(operation) => operation.fmt(f),
            Subject::Workload(workload) => workload.fmt(f),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "u32", try_from = "u32")]
pub(crate) enum Bits {
    U32 = 32,
    U64 = 64,
}

impl Bits {
    pub(super) fn width(self) -> Width {
        match self {
            Bits::U32 => Width::U32,
            Bits::U64 => Width::U64,
        }
    }
}

impl From<Bits> for u32 {
    fn from(bits: Bits) -> u32 {
        bits as u32
    }
}

impl TryFrom<u32> for Bits {
    type Error = &'static str;

    fn try_from(bits: u32) -> Result<Bits, &'static str> {
        [Bits::U32, Bits::U64].into_iter().find(|&known| known as u32 == bits).ok_or("a width is 32 or 64")
    }
}

/// One loop in the benchmark's program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Kernel {
    pub name: Subject,
    /// Null for flags, barriers and workloads.
    pub width: Option<Bits>,
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)?;
        self.width.map_or(Ok(()), |bits| write!(f, "_u{}", bits as u32))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, VariantArray, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub(crate) enum Sharing {
    /// One thread
    Uncontended,
    /// Several threads on one cache line, or in one workload
    Contended,
    /// Several threads, each on its own cache line
    Separate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Cell {
    #[serde(flatten)]
    pub kernel: Kernel,
    pub sharing: Sharing,
    pub threads: u32,
}

/// A name that is also safe for a file: `write_u32-contended-2`.
impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}-{}", self.kernel, self.sharing, self.threads)
    }
}

/// The cells that the user asked for. An empty list means all.
#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    pub subjects: Vec<Subject>,
    pub widths: Vec<Bits>,
    pub sharings: Vec<Sharing>,
    pub threads: Vec<u32>,
}

impl Selection {
    pub(super) fn kernels(&self) -> Vec<Kernel> {
        let all = Subject::operations().chain(Subject::workloads()).collect_vec();
        let widths = or_all(&self.widths, &[Bits::U32, Bits::U64]);
        let of = |name: Subject| match name {
            Subject::Operation(operation) if Signature::of(operation).subject == lang::Subject::Atomic => {
                widths.iter().map(|&bits| Kernel { name, width: Some(bits) }).collect()
            }
            _ => vec![Kernel { name, width: None }],
        };
        or_all(&self.subjects, &all).into_iter().flat_map(of).collect()
    }

    /// Unless told otherwise, the threads double from one up to the number of cores.
    pub(super) fn cells(&self, cores: u32) -> Vec<Cell> {
        let doubling = std::iter::successors(Some(1_u32), |count| count.checked_mul(2));
        let sweep = doubling.take_while(|&count| count < cores).chain([cores.max(1)]).collect_vec();
        let threads = or_all(&self.threads, &sweep).into_iter().sorted();
        iproduct!(self.kernels(), or_all(&self.sharings, Sharing::VARIANTS), threads)
            .map(|(kernel, sharing, threads)| Cell { kernel, sharing, threads })
            .filter(|cell| (cell.threads == 1) == (cell.sharing == Sharing::Uncontended))
            .filter(|cell| cell.kernel.name.can_be(cell.sharing))
            .collect()
    }
}

fn or_all<T: Copy + Eq + std::hash::Hash>(chosen: &[T], all: &[T]) -> Vec<T> {
    if chosen.is_empty() { all } else { chosen }.iter().copied().unique().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(subject: Subject, cores: u32) -> Vec<String> {
        let selection =
            Selection { subjects: vec![subject], widths: vec![Bits::U64], ..Selection::default() };
        selection.cells(cores).iter().map(Cell::to_string).collect()
    }

    #[test]
    fn threads_double_and_end_at_the_cores() {
        let cells = names(Subject::Workload(Workload::Spinlock), 6).join(" ");
        assert_eq!(
            cells,
            "spinlock-uncontended-1 spinlock-contended-2 spinlock-contended-4 spinlock-contended-6"
        );
        assert_eq!(names(Subject::Operation(Operation::Read), 1), ["read_u64-uncontended-1"]);
    }

    #[test]
    fn a_non_atomic_store_is_never_contended() {
        assert_eq!(
            names(Subject::Operation(Operation::Init), 2),
            ["init_u64-uncontended-1", "init_u64-separate-2"]
        );
    }
}
