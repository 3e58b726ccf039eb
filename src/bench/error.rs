//! Why a benchmark could not be run or read.

use crate::error::{Blame, Blamed};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("this is not what `litmus bench --format json` writes: {0}")]
    NotAReport(serde_json::Error),
    #[error("this benchmark was saved in format {0}, which this litmus cannot read: run it again")]
    OtherSchema(u32),
}

impl Blamed for Error {
    fn blame(&self) -> Blame {
        match self {
            Error::NotAReport(_) | Error::OtherSchema(_) => Blame::Input,
        }
    }
}
