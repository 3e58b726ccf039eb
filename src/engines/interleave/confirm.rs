//! Holds what loom found against RC11.
//!
//! loom takes seq_cst accesses for acq_rel ones and lets a store split a read-modify-write, so it
//! reports failures that C11 forbids. The explorer's word is not enough to dismiss one: the reference
//! also looks at the executions in which loom saw it.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::sighting::Sighting;
use super::tally::Symptom;
use super::{Found, Search};
use crate::base::arch::MemoryModel;
use crate::engines::explore::Exploration;
use crate::engines::reference::replay;
use crate::program::Program;

/// The most replays that one search spends on loom's executions, under each model.
const REPLAYS: usize = 256;

/// A finding of loom's that is no failure, or is not known to be one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Alarm {
    symptom: Symptom,
    pub standing: Standing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// RC11 rules it out.
    False,
    /// RC11 rules it out, by a release sequence that C++20 and Rust do not have.
    OnlyInCpp20,
    /// The search under RC11 was cut short without meeting it.
    Unsettled,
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
        match self.standing {
            Standing::False => format!("False alarm: loom reports {what}, which RC11 rules out."),
            Standing::OnlyInCpp20 => {
                format!("it reports {what}, which C11 rules out, and which is real in C++20 and Rust")
            }
            Standing::Unsettled => {
                format!("it reports {what}, and the search under C11 was cut short before it could tell")
            }
        }
    }
}

/// Sorts the symptoms into the failures and the alarms of `search`. `rc11` is the search under `model`.
pub(super) fn confirm(
    program: &Program,
    symptoms: BTreeMap<Symptom, Vec<Sighting>>,
    rc11: &Exploration,
    model: MemoryModel,
    search: &mut Search,
) {
    let share = (REPLAYS / symptoms.values().map(Vec::len).sum::<usize>().max(1)).max(1);
    for (symptom, sightings) in symptoms {
        let reachable = match &symptom {
            Symptom::Forbidden(values) => {
                rc11.outcomes_cut || rc11.outcomes.iter().any(|outcome| outcome.values == *values)
            }
            _ => true,
        };
        let replayed_under = |model| {
            let mut witnesses = sightings.iter().flat_map(|sighting| sighting.witnesses(program).take(share));
            witnesses.find(|witness| replay(program, model, witness).is_ok())
        };
        let explored = rc11.failures.iter().find(|witness| reachable && symptom.is_kind_of(&witness.failure));
        match explored.cloned().or_else(|| replayed_under(model)) {
            Some(_) if search.failures.iter().any(|found| symptom.is_kind_of(&found.witness.failure)) => {}
            Some(witness) => search.failures.push(Found { witness, token: None }),
            None => {
                let standing = match rc11.cut_short {
                    Some(_) => Standing::Unsettled,
                    None if replayed_under(MemoryModel::Cpp20).is_some() => Standing::OnlyInCpp20,
                    None => Standing::False,
                };
                search.alarms.push(Alarm { symptom, standing });
            }
        }
    }
}
