//! The ways to break an operation, and the arguments that some of them break nothing.

use crate::operation::{Kind, Operation, Promise, Update};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Arch {
    #[strum(serialize = "x86_64")]
    X86,
    Aarch64,
    Riscv64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

/// An instruction, and the pairs of an earlier and a later access that it orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fence(pub &'static str, pub &'static str);

impl Arch {
    /// No fence, and each that lacks as little as a fence can. A weaker one allows all that one of these does.
    fn weaker_fences(self) -> &'static [Fence] {
        match self {
            Arch::X86 => &[Fence("", "")],
            Arch::Aarch64 => &[
                Fence("", ""),
                Fence("dmb ishld", "rr rw"),
                Fence("dmb ishst", "ww"),
                Fence("dmb ishld; dmb ishst", "rr rw ww"),
            ],
            Arch::Riscv64 => &[
                Fence("", ""),
                Fence("fence r,rw", "rr rw"),
                Fence("fence w,rw", "wr ww"),
                Fence("fence rw,r", "rr wr"),
                Fence("fence rw,w", "rw ww"),
                Fence("fence.tso", "rr rw ww"),
            ],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    WeakFence(Side, Fence),
    /// The right instructions, in assembly that does not tell the compiler to keep its accesses in place.
    NoClobber,
    /// No volatile on a load or a store.
    PlainAccess,
    /// An update that would change nothing only loads, with the fence on this side or on neither.
    ShortCut(Option<Side>),
    /// The same, for a compare-and-swap that fails.
    FailsEarly(Option<Side>),
    LoadThenStore,
    ResultFromAnotherLoad,
    /// An access in two halves.
    Torn,
    StoresZeroFirst,
    NoEffect,
    NoEffectWithConstant,
    NoEffectWithVariable,
    WrongResult,
    WrongArithmetic,
    OperandCut,
    OperandSignExtended,
    ResultCut,
    UpperHalfKept,
    RewritesLowerNeighbour,
    RewritesUpperNeighbour,
    ExpectedNotUpdated,
    FailsSpuriously,
    NeverReturns,
}

#[derive(Clone, Debug)]
pub struct Mutant {
    pub operation: Operation,
    /// A flag has 32, and so for convenience has a barrier.
    pub bits: u32,
    pub arch: Arch,
    pub fault: Fault,
}

impl std::fmt::Display for Mutant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {} u{} {:?}", self.arch, self.operation.name, self.bits, self.fault)
    }
}

pub fn mutants(operation: &Operation, arch: Arch) -> Vec<Mutant> {
    let widths: &[u32] = if operation.has_width() { &[8, 16, 32, 64] } else { &[32] };
    let at = |&bits: &u32| {
        let faults = [of_ordering(operation, bits, arch), of_values(operation, bits, arch)].concat();
        faults.into_iter().map(move |fault| Mutant { operation: operation.clone(), bits, arch, fault })
    };
    widths.iter().flat_map(at).collect()
}

/// Where the correct operation has a full fence.
pub fn sides(operation: &Operation) -> &'static [Side] {
    match (operation.kind, operation.promise) {
        (_, Promise::Nothing | Promise::Compiler) => &[],
        (Kind::Barrier, _) | (_, Promise::Release) => &[Side::Before],
        (_, Promise::Acquire) => &[Side::After],
        _ => &[Side::Before, Side::After],
    }
}

fn of_ordering(operation: &Operation, bits: u32, arch: Arch) -> Vec<Fault> {
    let weaker = itertools::iproduct!(sides(operation), arch.weaker_fences());
    let mut faults: Vec<Fault> = weaker.map(|(&side, &fence)| Fault::WeakFence(side, fence)).collect();
    if operation.promise == Promise::Nothing {
        return faults;
    }
    // RISC-V has no instruction for an update of less than a word.
    let has_instruction = arch != Arch::Riscv64 || bits >= 32 || operation.update().is_none();
    faults.extend(has_instruction.then_some(Fault::NoClobber));
    let is_full = operation.promise == Promise::Full;
    let kept: &[Option<Side>] =
        if is_full { &[None, Some(Side::Before), Some(Side::After)] } else { &[None] };
    if operation.update().is_some() {
        faults.extend(kept.iter().copied().map(Fault::ShortCut));
    }
    if operation.compares() {
        faults.extend(kept.iter().copied().map(Fault::FailsEarly));
    }
    faults
}

fn of_values(operation: &Operation, bits: u32, arch: Arch) -> Vec<Fault> {
    use Fault::*;
    const NEIGHBOURS: [Fault; 2] = [RewritesLowerNeighbour, RewritesUpperNeighbour];
    let is_fenced = operation.promise == Promise::Full;
    let is_whole_number = operation.update().is_some() && !operation.is_bit();
    let is_strong = operation.update() == Some(Update::Compare);
    let groups: &[(bool, &[Fault])] = match operation.kind {
        Kind::Load => &[
            (true, &[WrongResult, ResultCut]),
            (bits > 8, &[Torn]),
            (operation.promise == Promise::Nothing, &[PlainAccess]),
        ],
        Kind::Store => &[
            (true, &[NoEffect, OperandCut, WrongArithmetic, StoresZeroFirst]),
            (true, &NEIGHBOURS),
            (bits > 8, &[Torn]),
            (!is_fenced, &[PlainAccess]),
        ],
        Kind::Init => &[(true, &[NoEffect, OperandCut, WrongArithmetic]), (true, &NEIGHBOURS)],
        Kind::Update(update) => &[
            (
                true,
                &[LoadThenStore, NoEffectWithConstant, NoEffectWithVariable, WrongResult, WrongArithmetic],
            ),
            (true, &[OperandCut, UpperHalfKept]),
            (true, &NEIGHBOURS),
            (update != Update::Advance, &[ResultFromAnotherLoad]),
            (is_whole_number, &[OperandSignExtended, ResultCut]),
            (operation.compares(), &[ExpectedNotUpdated, NeverReturns]),
            // Only there does a compiler make a weak compare-and-swap that can fail.
            (is_strong && arch == Arch::Aarch64, &[FailsSpuriously]),
        ],
        Kind::TakeFlag => &[(true, &[LoadThenStore, NoEffect, WrongResult]), (true, &NEIGHBOURS)],
        Kind::TestFlag => &[(true, &[WrongResult, PlainAccess])],
        Kind::ClearFlag => &[(true, &[NoEffect]), (true, &NEIGHBOURS)],
        // One that touches a neighbour is refused before any test runs.
        Kind::InitFlag => &[(true, &[NoEffect])],
        Kind::Barrier => &[(true, &[NeverReturns])],
    };
    groups.iter().filter(|(applies, _)| *applies).flat_map(|(_, faults)| *faults).copied().collect()
}

impl Mutant {
    /// Why it still keeps the operation's promise, if it does.
    pub fn equivalence(&self) -> Option<&'static str> {
        let Operation { promise, .. } = self.operation;
        let is_full = promise == Promise::Full;
        let fails_unordered = self.operation.update() == Some(Update::CompareWeak) || !is_full;
        match self.fault {
            Fault::WeakFence(side, fence) => self.is_ordered(side, fence).then_some(match self.arch {
                Arch::X86 => "x86-64 keeps that order with no fence",
                _ => "the weaker fence still orders every pair that the promise is about",
            }),
            Fault::FailsEarly(_) if fails_unordered => Some("only `compare_exchange` orders when it fails"),
            Fault::ShortCut(_) if self.operation.is_bit() && !is_full => {
                Some("a one-way bit operation orders only when it changes the bit")
            }
            Fault::ShortCut(Some(Side::After)) if self.operation.update() == Some(Update::Advance) => {
                Some("that is how `monotonic_advance` is defined")
            }
            Fault::ShortCut(Some(Side::Before)) | Fault::FailsEarly(Some(Side::Before))
                if self.arch == Arch::X86 =>
            {
                Some("x86-64 keeps that order with no fence")
            }
            _ => None,
        }
    }

    /// Whether every access on that side is ordered with the operation's own, when the fence there is this.
    fn is_ordered(&self, side: Side, Fence(_, pairs): Fence) -> bool {
        let operation = &self.operation;
        let is_update = operation.update().is_some() || operation.kind == Kind::TakeFlag;
        let orders =
            |pair: &str| pairs.contains(pair) || (self.arch == Arch::X86 && (is_update || pair != "wr"));
        // On RISC-V a later store depends on the branch that ends an LR/SC loop, and so waits for all of it.
        // Any other update is an AMO for some operand.
        let in_loop = self.arch == Arch::Riscv64
            && (operation.compares() || operation.update() == Some(Update::Advance));
        let (with_load, with_store) = match side {
            Side::After if in_loop => ([orders("rr"), true], [orders("wr"), true]),
            Side::Before => (["rr", "wr"].map(orders), ["rw", "ww"].map(orders)),
            Side::After => (["rr", "rw"].map(orders), ["wr", "ww"].map(orders)),
        };
        let is_full = operation.promise == Promise::Full;
        let may_only_load = match operation.update() {
            Some(Update::Compare) => is_full,
            Some(Update::Advance) => side == Side::After,
            _ => false,
        };
        // An update's store comes after its load, and no other store comes between. So what is before its
        // store is before all of it, and an acquire may as well order its store.
        let either_will_do = side == Side::Before || !is_full || self.is_one_instruction();
        match (operation.kind, operation.promise) {
            (Kind::Barrier, Promise::Reads) => orders("rr"),
            (Kind::Barrier, Promise::Writes) => orders("ww"),
            (Kind::Barrier, _) => ["rr", "rw", "wr", "ww"].into_iter().all(orders),
            (Kind::Load, _) => with_load == [true; 2],
            (Kind::Store | Kind::ClearFlag, _) => with_store == [true; 2],
            _ if may_only_load && with_load != [true; 2] => false,
            _ => (0..2).all(|other| with_store[other] || (either_will_do && with_load[other])),
        }
    }

    /// Whether the update is one RISC-V AMO, which a fence orders as a load and as a store. clang does the
    /// bitwise ones of less than a word on the whole word.
    fn is_one_instruction(&self) -> bool {
        use Update::*;
        self.arch == Arch::Riscv64
            && match self.operation.update() {
                Some(Compare | CompareWeak | Advance) => false,
                Some(And | Or | Xor | SetBit | ClearBit) => true,
                _ => self.bits >= 32,
            }
    }

    /// gcc moves accesses past assembly with no clobber, and clang does not. But on RISC-V gcc 12 leaves
    /// the small updates to libatomic, whose own fences would hide a missing one.
    pub fn compiler(&self) -> &'static str {
        if self.arch == Arch::Riscv64 && self.fault != Fault::NoClobber { "clang-19" } else { "gcc" }
    }

    /// Words in the names of the tests that are tried first, which only saves time.
    pub fn likely_tests(&self) -> &'static [&'static str] {
        use Fault::*;
        let is_full = self.operation.promise == Promise::Full;
        match self.fault {
            WeakFence(Side::Before, _) if is_full => &["-before"],
            WeakFence(Side::After, _) if is_full => &["-after"],
            WeakFence(..) => &["-handover"],
            NoClobber => &["-keeps-"],
            PlainAccess => &["-spin"],
            ShortCut(Some(Side::Before)) | FailsEarly(Some(Side::Before)) => {
                &["handover.idle", "failed-handover"]
            }
            ShortCut(_) | FailsEarly(_) if is_full => &["before.idle", "failed-before"],
            ShortCut(_) | FailsEarly(_) => &[".idle"],
            RewritesLowerNeighbour | RewritesUpperNeighbour => &[".neighbours"],
            LoadThenStore | ResultFromAnotherLoad | NoEffectWithConstant | NeverReturns | FailsSpuriously => {
                &["-values$", "-values.same-bit"]
            }
            _ if self.operation.update().is_some() => &[".edges"],
            _ => &["-values$", ".read", ".write"],
        }
    }
}
