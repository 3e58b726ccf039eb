//! Holds what loom found against RC11.
//!
//! loom takes seq_cst accesses for acq_rel ones and lets a store split a read-modify-write, so it
//! reports failures that C11 forbids.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::tally::Symptom;
use super::{Found, Search};
use crate::engines::explore::Exploration;
use crate::program::Program;

/// A finding of loom's that does not count.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Alarm {
    symptom: Symptom,
    /// RC11 rules it out. Otherwise the search under RC11 was cut short without meeting it.
    pub refuted: bool,
}

impl Alarm {
    pub(crate) fn describe(&self, program: &Program) -> String {
        let what = match &self.symptom {
            Symptom::Forbidden(values) => {
                let pairs = program.observed.iter().zip(values);
                format!(
                    "the outcome {}",
                    pairs.map(|(seen, value)| format!("{}={value}", seen.name)).join(" ")
                )
            }
            Symptom::Fault(fault) => format!("a failure ({fault})"),
            Symptom::Race(name) => format!("a data race on {name}"),
            Symptom::Hang => "a hang".to_owned(),
        };
        if self.refuted {
            format!("False alarm: loom reports {what}, which C11 rules out.")
        } else {
            format!(
                "loom reports {what}, which does not count: the search under C11 was cut short without it."
            )
        }
    }
}

/// Sorts `symptoms` into the failures and the alarms of `search`.
pub(super) fn confirm(symptoms: BTreeSet<Symptom>, rc11: &Exploration, search: &mut Search) {
    for symptom in symptoms {
        let reachable = match &symptom {
            Symptom::Forbidden(values) => rc11.outcomes.iter().any(|outcome| outcome.values == *values),
            _ => true,
        };
        match rc11.failures.iter().find(|witness| reachable && symptom.is_kind_of(&witness.failure)) {
            Some(witness) if search.failures.iter().any(|found| found.witness == *witness) => {}
            Some(witness) => search.failures.push(Found { witness: witness.clone(), token: None }),
            None => search.alarms.push(Alarm { symptom, refuted: rc11.cut_short.is_none() }),
        }
    }
}
