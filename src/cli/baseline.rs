//! `--baseline` and `--only-new`, which `run`, `merge` and `report` share.

use std::path::PathBuf;

use super::merge;
use crate::base::error::Error;
use crate::judge::results::{Results, Saved};

#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "comparison")]
pub(super) struct Flags {
    /// Show what changed since these saved results, of an earlier run or of another backend
    #[arg(long, value_name = "FILE", help_heading = "Gate")]
    baseline: Option<PathBuf>,

    /// Accept the failures that the baseline has too, and exit with 3 if less is checked than there
    #[arg(long, requires = "baseline", help_heading = "Gate")]
    only_new: bool,
}

/// The baseline, if there is one.
pub(super) struct Comparison {
    saved: Option<Saved>,
    only_new: bool,
}

impl Flags {
    /// Call it before any work is done, and before the outputs are checked against the inputs.
    pub(super) fn read(&self) -> Result<Comparison, Error> {
        let saved = self.baseline.as_ref().map(|path| merge::parse(path, &merge::read(path)?));
        Ok(Comparison { saved: saved.transpose()?, only_new: self.only_new })
    }
}

impl Comparison {
    pub(super) fn apply(&self, results: &mut Results) -> Result<(), Error> {
        let Some(saved) = &self.saved else { return Ok(()) };
        results.compare_with(saved)?;
        results.gate.only_new = self.only_new;
        Ok(())
    }
}
