//! A simulated failure, with what shrinking has left of its run.

use std::time::Instant;

use super::scene::Scene;
use super::sources::Sources;
use super::steps;
use crate::base::text::{counted, one_line, thousands};
use crate::engines::explore::Options;
use crate::engines::reference::ReplayError;
use crate::engines::simulate::{Reordering, Shrunk};
use crate::engines::unfold::{Job, Trace};
use crate::judge::explain::Detail;
use crate::judge::explain::story::Wording;
use crate::judge::explain::traced::examined::Examined;
use crate::program::findings::{Explanation, Finding};

/// How many reorderings the short form names.
const MOST_NAMED: usize = 3;
const EXCERPT: &str =
    "The run is long, so this has only the steps around its reorderings, and its last ones.";

/// As [`super::finding`]. Its remedy is not checked, since the program may be far too large to search.
pub(crate) fn simulated(
    job: &Job,
    trace: &Trace,
    shrunk: &Shrunk,
    title: &str,
    detail: Option<Detail>,
) -> Result<Finding, ReplayError> {
    let options = &Options { deadline: Some(Instant::now()), ..*job.options };
    let finding = super::finding(&Job { options, ..*job }, trace, title, detail)?;
    let Some(explanation) = finding.explanation.as_deref() else { return Ok(finding) };
    let (examined, sources) = (Examined::bare(job, trace)?, Sources::new(job.executable));
    let scene = &Scene::new(job, &examined, &sources);
    let told = |most: usize| {
        let named =
            shrunk.needed.iter().take(most).map(|it| format!("  {}\n", one_line(&sentence(scene, it))));
        let more = shrunk.needed.len().saturating_sub(most) + shrunk.unexamined;
        let more = (more > 0).then(|| format!("  and {} more\n", thousands(more as u64)));
        heading(shrunk).into_iter().chain(named).chain(more).collect::<String>()
    };
    let excerpt = if shrunk.is_excerpt { format!("{EXCERPT}\n") } else { String::new() };
    let short = told(MOST_NAMED) + &explanation.short;
    let full = match told(usize::MAX) + &excerpt {
        start if start.is_empty() || explanation.full.is_empty() => explanation.full.clone(),
        start => format!("{start}\n{}", explanation.full),
    };
    Ok(Finding { explanation: Some(Explanation { short, full, ..explanation.clone() }.into()), ..finding })
}

fn heading(shrunk: &Shrunk) -> Option<String> {
    let had = counted(shrunk.had as u64, "reordering");
    match shrunk.needed.len() + shrunk.unexamined {
        _ if shrunk.had == 0 => None,
        0 => Some(format!("shrunk from {had} to none\n")),
        left => Some(format!("shrunk from {had} to {}:\n", thousands(left as u64))),
    }
}

fn sentence(scene: &Scene, &Reordering { event, overtaken }: &Reordering) -> String {
    let place = scene.at(&scene.trace.events[event].calls);
    match (overtaken, steps::chance(scene, event)) {
        (Some(write), _) => format!("{} overtook {}", scene.whose_access(event), scene.whose_access(write)),
        (None, Some(chance)) => format!("in {}{place}, {chance}", scene.thread_name(event)),
        (None, None) => format!("{} took effect early", scene.whose_access(event)),
    }
}
