//! A failure of a YAML test's compiled code, told in the test's own lines.

use itertools::Itertools;

use super::examined::Examined;
use super::mend::{Mended, Mender};
use super::spot::Spot;
use crate::engines::reference::ReplayError;
use crate::engines::unfold::{Failure, Job, Trace};
use crate::judge::explain::analysis::Analysis;
use crate::judge::explain::chain::Link;
use crate::judge::explain::change::{self, Remedy};
use crate::judge::explain::edit::{Edit, Site};
use crate::judge::explain::{Case, Detail, told};
use crate::judge::target::Code;
use crate::program::findings::Finding;
use crate::program::{Origin, Program};

/// What the code was compiled from.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    /// The locations at their addresses in the executable, the threads without code, what is observed and forbidden.
    pub frame: &'a Program,
    /// The line and the operation of the instruction at an address. The line is 0 outside the test's own code.
    pub origin: &'a dyn Fn(u64) -> Origin,
    /// The whole of the test's file.
    pub source: &'a str,
    /// The test as its backend expands it. A backend that wraps a header has none.
    pub c11: Option<&'a Program>,
}

impl Terms<'_> {
    fn examine<'t>(&self, job: &Job, trace: &'t Trace) -> Result<Examined<'t>, ReplayError> {
        if let Failure::Forbidden { outcome } = &trace.failure
            && !self.frame.forbid.as_ref().is_some_and(|forbid| forbid.holds(outcome))
        {
            return Err(ReplayError::NoFailure);
        }
        let origin = |calls: &[u64]| {
            calls
                .iter()
                .map(|&address| (self.origin)(address))
                .find_or_first(|it| it.line != 0)
                .unwrap_or_default()
        };
        Examined::new(job, trace, self.frame.clone(), &origin)
    }
}

/// Fails unless the trace, which `job` found, replays. With a `detail`, the finding is explained.
pub(crate) fn finding(
    job: &Job,
    trace: &Trace,
    terms: &Terms,
    title: &str,
    detail: Option<Detail>,
) -> Result<Finding, ReplayError> {
    let examined = terms.examine(job, trace)?;
    let (story, isa) = (examined.story(), job.executable.isa);
    let finding =
        Finding { line: story.failing_line(), ..Finding::new(story.failure.into(), story.headline()) };
    let Some(detail) = detail else { return Ok(finding) };

    let describe = |examined: &Examined, _: &Link, edit: Edit<Spot>| {
        let (program, site) = (&examined.program, Site::of(&examined.story(), edit.site().event));
        (site.line(program), edit.at(site).describe(program, Code::Compiled(isa, program)))
    };
    let is_own = |address| (terms.origin)(address).line != 0;
    let mender = Mender { job, is_own: &is_own, describe: &describe, examine: &|it| terms.examine(job, it) };
    let Mended { chain, remedy, .. } = mender.nearest(&examined, detail);
    let (c11, code) = (terms.c11.unwrap_or(terms.frame), Code::Compiled(isa, &examined.program));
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
