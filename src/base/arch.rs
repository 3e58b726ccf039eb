//! The architectures that litmus judges, and their memory models.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

/// An instruction set, with the way it does read-modify-writes where there is a choice.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
#[strum(ascii_case_insensitive)]
#[non_exhaustive]
pub enum Arch {
    /// x86-64.
    #[strum(to_string = "x86_64", serialize = "x86-64", serialize = "amd64", serialize = "x64")]
    #[serde(rename = "x86_64", alias = "x86-64", alias = "amd64", alias = "x64")]
    X86_64,
    /// Armv8.0, with load-exclusive and store-exclusive loops.
    #[strum(to_string = "aarch64", serialize = "arm64")]
    #[serde(rename = "aarch64", alias = "arm64")]
    Aarch64,
    /// Armv8.1, with the Large System Extensions' single-instruction atomics.
    #[strum(to_string = "aarch64-lse", serialize = "arm64-lse")]
    #[serde(rename = "aarch64-lse", alias = "arm64-lse")]
    Aarch64Lse,
    /// Either of the two, chosen when the program starts.
    #[strum(to_string = "aarch64-outline", serialize = "arm64-outline")]
    #[serde(rename = "aarch64-outline", alias = "arm64-outline")]
    Aarch64Outline,
    /// 64-bit RISC-V.
    #[strum(to_string = "riscv64", serialize = "rv64", serialize = "riscv")]
    #[serde(rename = "riscv64", alias = "rv64", alias = "riscv")]
    Riscv64,
    /// The weakest code that Arm's atomics ABI allows with LSE: `ldapr` for an acquire load, and a release
    /// fence that lets a later load pass.
    #[strum(to_string = "aarch64-rcpc", serialize = "arm64-rcpc")]
    #[serde(rename = "aarch64-rcpc", alias = "arm64-rcpc")]
    Aarch64Rcpc,
    /// 64-bit RISC-V, with every read-modify-write as a load-reserved and store-conditional loop.
    #[strum(to_string = "riscv64-llsc", serialize = "rv64-llsc")]
    #[serde(rename = "riscv64-llsc", alias = "rv64-llsc")]
    Riscv64Llsc,
    /// 64-bit RISC-V under total store ordering.
    #[strum(to_string = "riscv64-ztso", serialize = "rv64-ztso")]
    #[serde(rename = "riscv64-ztso", alias = "rv64-ztso")]
    Riscv64Ztso,
}

impl Arch {
    /// What `all` stands for. Few machines have Ztso, and not every compiler can build for it.
    pub(crate) const ALL: &[Arch] = &[
        Arch::X86_64,
        Arch::Aarch64,
        Arch::Aarch64Lse,
        Arch::Aarch64Outline,
        Arch::Riscv64,
        Arch::Aarch64Rcpc,
        Arch::Riscv64Llsc,
    ];

    /// The architecture of this machine, if litmus knows it.
    pub fn host() -> Option<Arch> {
        std::env::consts::ARCH.parse().ok()
    }

    pub(crate) fn isa(self) -> Isa {
        match self {
            Arch::X86_64 => Isa::X86_64,
            Arch::Aarch64 | Arch::Aarch64Lse | Arch::Aarch64Outline | Arch::Aarch64Rcpc => Isa::Aarch64,
            Arch::Riscv64 | Arch::Riscv64Llsc | Arch::Riscv64Ztso => Isa::Riscv64,
        }
    }

    pub(crate) fn model(self) -> MemoryModel {
        if self == Arch::Riscv64Ztso { MemoryModel::Rvtso } else { self.isa().model() }
    }

    /// Itself, after the more general targets whose settings apply to it too.
    pub(crate) fn lineage(self) -> &'static [Arch] {
        match self {
            Arch::X86_64 => &[Arch::X86_64],
            Arch::Aarch64 => &[Arch::Aarch64],
            Arch::Aarch64Lse => &[Arch::Aarch64, Arch::Aarch64Lse],
            Arch::Aarch64Outline => &[Arch::Aarch64, Arch::Aarch64Outline],
            Arch::Aarch64Rcpc => &[Arch::Aarch64, Arch::Aarch64Lse, Arch::Aarch64Rcpc],
            Arch::Riscv64 => &[Arch::Riscv64],
            Arch::Riscv64Llsc => &[Arch::Riscv64, Arch::Riscv64Llsc],
            Arch::Riscv64Ztso => &[Arch::Riscv64, Arch::Riscv64Ztso],
        }
    }
}

/// An instruction set. It prints as the first part of a GNU target triple.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, VariantArray)]
pub(crate) enum Isa {
    #[strum(to_string = "x86_64")]
    X86_64,
    #[strum(to_string = "aarch64")]
    Aarch64,
    #[strum(to_string = "riscv64")]
    Riscv64,
}

impl Isa {
    /// Its most general target.
    pub(crate) fn arch(self) -> Arch {
        match self {
            Isa::X86_64 => Arch::X86_64,
            Isa::Aarch64 => Arch::Aarch64,
            Isa::Riscv64 => Arch::Riscv64,
        }
    }

    /// The weakest that it has. A target may have a stronger one: see [`Arch::model`].
    pub(crate) fn model(self) -> MemoryModel {
        match self {
            Isa::X86_64 => MemoryModel::Tso,
            Isa::Aarch64 => MemoryModel::Armv8,
            Isa::Riscv64 => MemoryModel::Rvwmo,
        }
    }
}

/// Which standard's rules [`Engine::C11`](crate::Engine::C11) follows. Both are RC11, and so forbid load buffering.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, Serialize, Deserialize, schemars::JsonSchema,
)]
#[non_exhaustive]
pub enum CModel {
    /// C11, in which a thread's later stores to a location continue its release sequence.
    #[default]
    #[strum(to_string = "c11")]
    #[serde(rename = "c11", alias = "rc11")]
    C11,
    /// C++20 and Rust, in which only read-modify-writes do.
    #[strum(to_string = "c++20")]
    #[serde(rename = "c++20", alias = "cpp20", alias = "rust")]
    Cpp20,
}

impl CModel {
    pub(crate) fn model(self) -> MemoryModel {
        match self {
            CModel::C11 => MemoryModel::Rc11,
            CModel::Cpp20 => MemoryModel::Cpp20,
        }
    }
}

/// The rules that say which executions of a program can happen.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    VariantArray,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum MemoryModel {
    /// Interleavings only, whatever the orders say. It knows no data races.
    #[strum(to_string = "sequential consistency")]
    Sc,
    #[strum(to_string = "RC11")]
    Rc11,
    /// RC11 as C++20 and Rust have it: only read-modify-writes continue a release sequence.
    #[strum(to_string = "RC11 with C++20's release sequences")]
    Cpp20,
    #[strum(to_string = "x86-TSO")]
    Tso,
    #[strum(to_string = "Armv8")]
    Armv8,
    #[strum(to_string = "RVWMO")]
    Rvwmo,
    /// RVWMO as Ztso strengthens it.
    #[strum(to_string = "RVTSO")]
    Rvtso,
}

impl MemoryModel {
    /// Whether it is a language's model, with happens-before and data races, and no machine's.
    pub(crate) fn is_language(self) -> bool {
        matches!(self, MemoryModel::Rc11 | MemoryModel::Cpp20)
    }

    pub(crate) fn is_riscv(self) -> bool {
        matches!(self, MemoryModel::Rvwmo | MemoryModel::Rvtso)
    }

    /// Whether dependencies order accesses. Under RVTSO that matters only after a store-conditional. Under the
    /// others, a write may take effect before an earlier read of its thread, unless it depends on that.
    pub(crate) fn has_dependencies(self) -> bool {
        self == MemoryModel::Armv8 || self.is_riscv()
    }
}
