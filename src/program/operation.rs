//! The portable operations, which tests call and backends define.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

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
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub(crate) enum Operation {
    Init,
    Read,
    Write,
    UnlockedWrite,
    ReadAcquire,
    WriteRelease,
    ReadMembarrier,
    WriteMembarrier,
    Exchange,
    CompareExchange,
    FetchAdd,
    FetchSub,
    FetchAnd,
    FetchOr,
    AddFetch,
    SubFetch,
    MonotonicAdvance,
    InitFlag,
    TestSetFlag,
    UnlockedTestFlag,
    ClearFlag,
    CompilerBarrier,
    ReadBarrier,
    WriteBarrier,
    MemoryBarrier,
    SpinDelay,
}
