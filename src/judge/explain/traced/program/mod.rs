//! A failure of a whole program, told in its own files, functions and variables.

mod ending;
mod graph;
mod names;
mod scene;
mod shrunk;
mod sources;
mod steps;
mod text;
mod timeline;

use super::examined::Examined;
use super::mend::{Mended, Mender};
use crate::engines::reference::ReplayError;
use crate::engines::unfold::{Job, Trace};
use crate::judge::explain::Detail;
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
    let (examined, chain) = match &in_order {
        Some(trace) => (Examined::bare(job, trace)?, Default::default()),
        None => (examined, chain),
    };
    let scene = Scene::new(job, &examined, sources);
    let account = text::Account::new(&scene, chain, remedy);
    let mut explanation = Explanation { short: account.short(), ..Explanation::default() };
    if detail == Detail::Full {
        (explanation.full, explanation.graph) = (account.full(), Some(graph::of(&account, title)));
    }
    Ok(Finding { explanation: Some(explanation.into()), ..ending::finding(&scene) })
}

/// `queue.c:12`, for an instruction and the calls that led to it.
pub(crate) fn place(executable: &Executable, calls: &[u64]) -> Option<String> {
    Sources::new(executable).exact(calls)
}
