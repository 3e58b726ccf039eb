//! A failure of a whole program, told in its own files, functions and variables.

mod blocks;
mod ending;
mod graph;
pub(super) mod header;
mod moved;
mod names;
mod scene;
mod shrunk;
mod sources;
mod steps;
mod text;
mod threads;

use super::examined::Examined;
use super::mend::{Mended, Mender};
use super::shortest;
use crate::engines::reference::ReplayError;
use crate::engines::unfold::{Job, Trace};
use crate::judge::explain::Detail;
use crate::judge::explain::change::Remedy;
use crate::program::findings::{Explanation, Finding};
use crate::translate::executable::Executable;
use scene::Scene;
pub(crate) use shrunk::simulated;
use sources::Sources;

/// Fails unless the trace, which `job` found, replays. With a `detail`, the finding is explained.
pub(crate) fn finding(
    job: &Job,
    trace: &Trace,
    title: &str,
    detail: Option<Detail>,
) -> Result<Finding, ReplayError> {
    let (examined, sources) = (Examined::bare(job, trace)?, &Sources::new(job.executable));
    let Some(detail) = detail else { return Ok(ending::finding(&Scene::new(job, &examined, sources))) };
    let mender = Mender {
        job,
        is_own: &|address| sources.is_own(address),
        describe: &|examined, _, edit| text::change(&Scene::new(job, examined, sources), edit),
        examine: &|trace| Examined::bare(job, trace),
    };
    let Mended { chain, remedy, in_order } = mender.nearest(&examined, detail);
    let shortest = (remedy == Remedy::Interleaving).then(|| shortest::interleaving(job, &examined, detail));
    let in_order = shortest.flatten().or(in_order);
    let (examined, chain) = match &in_order {
        Some(trace) => (Examined::bare(job, trace)?, Default::default()),
        None => (examined, chain),
    };
    let scene = Scene::new(job, &examined, sources);
    let account = text::Account::new(&scene, chain, remedy);
    let mut explanation =
        Explanation { short: account.short(), cause: account.cause(), ..Explanation::default() };
    if detail == Detail::Full {
        (explanation.full, explanation.graph) = (account.full(), Some(graph::of(&account, title)));
    }
    Ok(Finding { explanation: Some(explanation.into()), ..ending::finding(&scene) })
}

/// `queue.c:12`, for an instruction and the calls that led to it.
pub(crate) fn place(executable: &Executable, calls: &[u64]) -> Option<String> {
    Sources::new(executable).exact(calls)
}
