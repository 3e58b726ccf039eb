//! The portable operations, which tests call and backends define.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::Order;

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
    // The rest are optional.
    CompareExchangeWeak,
    FetchXor,
    TestAndSetBit,
    TestAndClearBit,
    ExchangeRelaxed,
    ExchangeAcquire,
    ExchangeRelease,
    CompareExchangeRelaxed,
    CompareExchangeAcquire,
    CompareExchangeRelease,
    CompareExchangeWeakRelaxed,
    CompareExchangeWeakAcquire,
    CompareExchangeWeakRelease,
    FetchAddRelaxed,
    FetchAddAcquire,
    FetchAddRelease,
    FetchSubRelaxed,
    FetchSubAcquire,
    FetchSubRelease,
    FetchAndRelaxed,
    FetchAndAcquire,
    FetchAndRelease,
    FetchOrRelaxed,
    FetchOrAcquire,
    FetchOrRelease,
    FetchXorRelaxed,
    FetchXorAcquire,
    FetchXorRelease,
    AddFetchRelaxed,
    AddFetchAcquire,
    AddFetchRelease,
    SubFetchRelaxed,
    SubFetchAcquire,
    SubFetchRelease,
    TestAndSetBitRelaxed,
    TestAndSetBitAcquire,
    TestAndSetBitRelease,
    TestAndClearBitRelaxed,
    TestAndClearBitAcquire,
    TestAndClearBitRelease,
}

/// Each update as a full barrier, and then with each of [`WEAKER`].
const FORMS: [[Operation; 4]; 12] = {
    use Operation::*;
    [
        [Exchange, ExchangeRelaxed, ExchangeAcquire, ExchangeRelease],
        [CompareExchange, CompareExchangeRelaxed, CompareExchangeAcquire, CompareExchangeRelease],
        [
            CompareExchangeWeak,
            CompareExchangeWeakRelaxed,
            CompareExchangeWeakAcquire,
            CompareExchangeWeakRelease,
        ],
        [FetchAdd, FetchAddRelaxed, FetchAddAcquire, FetchAddRelease],
        [FetchSub, FetchSubRelaxed, FetchSubAcquire, FetchSubRelease],
        [FetchAnd, FetchAndRelaxed, FetchAndAcquire, FetchAndRelease],
        [FetchOr, FetchOrRelaxed, FetchOrAcquire, FetchOrRelease],
        [FetchXor, FetchXorRelaxed, FetchXorAcquire, FetchXorRelease],
        [AddFetch, AddFetchRelaxed, AddFetchAcquire, AddFetchRelease],
        [SubFetch, SubFetchRelaxed, SubFetchAcquire, SubFetchRelease],
        [TestAndSetBit, TestAndSetBitRelaxed, TestAndSetBitAcquire, TestAndSetBitRelease],
        [TestAndClearBit, TestAndClearBitRelaxed, TestAndClearBitAcquire, TestAndClearBitRelease],
    ]
};
const WEAKER: [Order; 3] = [Order::Relaxed, Order::Acquire, Order::Release];

impl Operation {
    /// Those that every backend is expected to have.
    pub(crate) fn core() -> impl Iterator<Item = Operation> + Clone {
        Operation::VARIANTS.iter().copied().filter(|operation| !operation.is_optional())
    }

    /// A backend that does not have it is still complete.
    pub(crate) fn is_optional(self) -> bool {
        self > Operation::SpinDelay
    }

    /// `fetch_add` for `fetch_add_acquire`. What is no weaker form of an update stays as it is.
    pub(crate) fn full(self) -> Operation {
        FORMS.iter().find(|forms| forms.contains(&self)).map_or(self, |forms| forms[0])
    }

    /// The order in the name of a weaker form of an update.
    pub(crate) fn weakened(self) -> Option<Order> {
        FORMS.iter().find_map(|forms| Some(WEAKER[forms[1..].iter().position(|form| *form == self)?]))
    }

    /// Whether a backend can define it for 128 bits.
    pub(crate) fn has_wide_form(self) -> bool {
        use Operation::*;
        matches!(self.full(), Exchange | CompareExchange | CompareExchangeWeak)
            || matches!(
                self,
                Init | Read | Write | ReadAcquire | WriteRelease | ReadMembarrier | WriteMembarrier
            )
            || matches!(self, FetchAdd | FetchSub | FetchAnd | FetchOr | FetchXor)
    }

    /// Whether it is a read-modify-write that comes in weaker forms, or one of those forms.
    pub(crate) fn is_update(self) -> bool {
        FORMS.as_flattened().contains(&self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_weaker_form_is_called_after_its_update_and_its_order() {
        for &operation in Operation::VARIANTS {
            let ending = operation.weakened().map(|order| format!("_{order}")).unwrap_or_default();
            assert_eq!(operation.to_string(), format!("{}{ending}", operation.full()));
            assert!(operation.is_optional() || ending.is_empty());
        }
    }
}
