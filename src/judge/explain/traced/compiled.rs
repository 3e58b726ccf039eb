//! A failure of a YAML test's compiled code, told in the test's own lines.

use itertools::Itertools;

use super::examined::Examined;
use super::mend::{Mended, Mender};
use super::spot::Spot;
use crate::engines::compiled::Compiled;
use crate::engines::explore::Options;
use crate::engines::reference::ReplayError;
use crate::engines::unfold::{Access, Awaited, Crash, Failure, Job, Trace, Waiter};
use crate::judge::explain::analysis::Analysis;
use crate::judge::explain::chain::Link;
use crate::judge::explain::change::{self, Remedy};
use crate::judge::explain::edit::{Edit, Site};
use crate::judge::explain::story::Story;
use crate::judge::explain::{Case, Detail, told};
use crate::judge::target::Code;
use crate::program::execution::Cell;
use crate::program::findings::Finding;
use crate::program::{Origin, Program};

/// The code, and what it was compiled from.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    pub built: &'a Compiled,
    /// The whole of the test's file.
    pub source: &'a str,
    /// The test as its backend expands it. A backend that wraps a header has none.
    pub c11: Option<&'a Program>,
}

impl Terms<'_> {
    fn examine<'t>(&self, job: &Job, trace: &'t Trace) -> Result<Examined<'t>, ReplayError> {
        if let Failure::Forbidden { outcome } = &trace.failure
            && !self.built.frame.forbid.as_ref().is_some_and(|forbid| forbid.holds(outcome))
        {
            return Err(ReplayError::NoFailure);
        }
        let origin = |calls: &[u64]| {
            let outermost_first = calls.iter().rev().map(|&address| self.built.image.origin(address));
            outermost_first.fold(Origin::default(), |outer, inner| Origin {
                line: if outer.line == 0 { inner.line } else { outer.line },
                operation: outer.operation.or(inner.operation),
                listing: None,
            })
        };
        Examined::new(job, trace, self.built.frame.clone(), &origin)
    }
}

/// Fails unless the trace, found under the architecture's model, replays. With a `detail`, the finding is explained.
pub(crate) fn finding(
    trace: &Trace,
    terms: &Terms,
    title: &str,
    options: &Options,
    detail: Option<Detail>,
) -> Result<Finding, ReplayError> {
    let job = &terms.built.job(terms.built.model(), options);
    let examined = terms.examine(job, trace)?;
    let endings = &endings(&examined);
    let story = Story { endings, ..examined.story() };
    let finding = Finding {
        line: story.failing_line(),
        witness: Some(examined.witness.clone().into()),
        ..Finding::new(story.failure.into(), story.headline())
    };
    let Some(detail) = detail else { return Ok(finding) };

    let describe = |examined: &Examined, _: &Link, edit: Edit<Spot>| {
        let (program, site) = (&examined.program, Site::of(&examined.story(), edit.site().event));
        (site.line(program), edit.at(site).describe(program, Code::Compiled(job.executable.arch, program)))
    };
    let is_own = |address| terms.built.image.origin(address).line != 0;
    let mender = Mender { job, is_own: &is_own, describe: &describe, examine: &|it| terms.examine(job, it) };
    let Mended { chain, remedy, .. } = mender.nearest(&examined, detail);
    let (c11, code) =
        (terms.c11.unwrap_or(&terms.built.frame), Code::Compiled(job.executable.arch, &examined.program));
    let case = Case { title, source: terms.source, c11, code, options: *job.options };
    let remedy = match remedy {
        Remedy::Interleaving if terms.c11.is_none() => Remedy::Header,
        Remedy::Interleaving => {
            change::without_reordering(&case, &change::limited(job.options, change::SHORT_BUDGET, detail))
        }
        other => other,
    };
    let explanation = told(&Analysis { case: &case, story, chain, remedy }, detail);
    Ok(Finding { explanation: Some(explanation.into()), ..finding })
}

/// A crash in the backend's own C, and the values that a wait is left with.
fn endings(examined: &Examined) -> Vec<(usize, String)> {
    let stays = |&Access { address, width, value, .. }: &Access| {
        let mut locations = examined.program.locations.iter().enumerate();
        let (location, whole) =
            locations.find(|(_, it)| (it.address..it.address + it.bytes()).contains(&address))?;
        let place = examined.story().place(Cell { location, offset: address - whole.address, width });
        Some(format!("{place} stays {value}"))
    };
    let wait = |waiter: &Waiter| {
        let Awaited::Cells(cells) = &waiter.awaited else { return None };
        let values = cells.iter().filter_map(stays).join(", ");
        (!values.is_empty()).then(|| (waiter.thread, format!("waits for ever: {values}")))
    };
    match &examined.trace.failure {
        Failure::Crash { crash: Crash::Check(_) | Crash::Wild { .. }, .. } => Vec::new(),
        Failure::Crash { thread, crash, .. } => vec![(*thread, crash.to_string())],
        Failure::Hang { waiting } => waiting.iter().filter_map(wait).collect(),
        Failure::Race { .. } | Failure::Forbidden { .. } => Vec::new(),
    }
}
