//! The portable operations, as this generator sees them: what each does, and what it promises.

use itertools::Itertools;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Update {
    Exchange,
    Compare,
    CompareWeak,
    Add,
    Sub,
    And,
    Or,
    Xor,
    AddFetch,
    SubFetch,
    SetBit,
    ClearBit,
    Advance,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Load,
    Store,
    /// A store that need not be atomic.
    Init,
    Update(Update),
    InitFlag,
    TakeFlag,
    TestFlag,
    ClearFlag,
    Barrier,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Promise {
    Nothing,
    Acquire,
    Release,
    Full,
    Compiler,
    Reads,
    Writes,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    pub name: String,
    pub kind: Kind,
    pub promise: Promise,
}

const UPDATES: [(&str, Update); 12] = [
    ("exchange", Update::Exchange),
    ("compare_exchange", Update::Compare),
    ("compare_exchange_weak", Update::CompareWeak),
    ("fetch_add", Update::Add),
    ("fetch_sub", Update::Sub),
    ("fetch_and", Update::And),
    ("fetch_or", Update::Or),
    ("fetch_xor", Update::Xor),
    ("add_fetch", Update::AddFetch),
    ("sub_fetch", Update::SubFetch),
    ("test_and_set_bit", Update::SetBit),
    ("test_and_clear_bit", Update::ClearBit),
];
const FORMS: [(&str, Promise); 4] = [
    ("", Promise::Full),
    ("_relaxed", Promise::Nothing),
    ("_acquire", Promise::Acquire),
    ("_release", Promise::Release),
];

pub fn all() -> Vec<Operation> {
    use {Kind::*, Promise::*};
    let others = [
        ("init", Init, Nothing),
        ("unlocked_write", Init, Nothing),
        ("read", Load, Nothing),
        ("read_acquire", Load, Acquire),
        ("read_membarrier", Load, Full),
        ("write", Store, Nothing),
        ("write_release", Store, Release),
        ("write_membarrier", Store, Full),
        ("monotonic_advance", Update(self::Update::Advance), Full),
        ("init_flag", InitFlag, Nothing),
        ("test_set_flag", TakeFlag, Acquire),
        ("unlocked_test_flag", TestFlag, Nothing),
        ("clear_flag", ClearFlag, Release),
        ("compiler_barrier", Barrier, Compiler),
        ("read_barrier", Barrier, Reads),
        ("write_barrier", Barrier, Writes),
        ("memory_barrier", Barrier, Full),
        ("spin_delay", Barrier, Nothing),
    ];
    let updates = UPDATES.into_iter().cartesian_product(FORMS);
    let updates =
        updates.map(|((name, update), (form, promise))| (format!("{name}{form}"), Update(update), promise));
    let all = others.into_iter().map(|(name, kind, promise)| (name.to_owned(), kind, promise)).chain(updates);
    all.map(|(name, kind, promise)| Operation { name, kind, promise }).collect()
}

impl Operation {
    pub fn update(&self) -> Option<Update> {
        if let Kind::Update(update) = self.kind { Some(update) } else { None }
    }

    pub fn compares(&self) -> bool {
        matches!(self.update(), Some(Update::Compare | Update::CompareWeak))
    }

    pub fn is_bit(&self) -> bool {
        matches!(self.update(), Some(Update::SetBit | Update::ClearBit))
    }

    pub fn is_flag(&self) -> bool {
        matches!(self.kind, Kind::InitFlag | Kind::TakeFlag | Kind::TestFlag | Kind::ClearFlag)
    }

    pub fn has_width(&self) -> bool {
        !self.is_flag() && self.kind != Kind::Barrier
    }

    pub fn parameters(&self) -> &'static str {
        match self.kind {
            _ if self.compares() => "x, expected, v",
            Kind::Store | Kind::Init | Kind::Update(_) => "x, v",
            Kind::Barrier => "",
            _ => "x",
        }
    }

    /// Whether a built-in contract test calls it. The flag operations share their tests.
    pub fn is_tested_by(&self, test: &str, tags: &[String]) -> bool {
        let name = self.name.replace('_', "-");
        let tagged = |tag: &str| tags.iter().any(|own| own == tag);
        let rest = test.strip_prefix(&format!("{name}-"));
        match self.kind {
            _ if self.is_flag() => tagged("flag"),
            Kind::Barrier => rest.is_some(),
            Kind::Update(_) => rest.is_some_and(|rest| {
                !["weak-", "relaxed-", "acquire-", "release-"].iter().any(|form| rest.starts_with(form))
            }),
            _ => tagged(&name),
        }
    }
}
