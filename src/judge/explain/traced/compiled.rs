//! A failure of a YAML test's compiled code, told in the test's own lines.

use super::examined::Examined;
use super::mend::{Mended, Mender};
use super::program::header;
use super::spot::Spot;
use super::{emitted, shortest};
use crate::engines::compiled::Compiled;
use crate::engines::explore::Options;
use crate::engines::reference::ReplayError;
use crate::engines::unfold::{Failure, Job, Trace};
use crate::judge::explain::analysis::Analysis;
use crate::judge::explain::chain::{Chain, Link};
use crate::judge::explain::change::{self, Remedy};
use crate::judge::explain::edit::{Edit, Site};
use crate::judge::explain::gloss::{Comparison, Gloss};
use crate::judge::explain::story::Story;
use crate::judge::explain::{Case, Detail, told};
use crate::judge::target::Code;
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

    fn gloss(&self, job: &Job, examined: &Examined) -> Gloss {
        header::gloss(job, examined, self.built.frame.locations.len())
    }

    /// An instruction that has lost its line gets that of the operation that it was emitted for.
    fn compare(&self, examined: &mut Examined, options: &Options) -> Comparison {
        let Some((c11, source)) = self.c11.zip(self.built.source) else { return Comparison::default() };
        let (comparison, origins) = emitted::compare(&examined.story(), examined.trace, c11, source, options);
        for (event, Origin { line, operation, .. }) in origins {
            let event = examined.witness.execution.events[event];
            let origin = &mut examined.program.threads[event.thread].code[event.pc as usize].origin;
            if origin.line == 0 {
                *origin = Origin { line, operation, ..*origin };
            }
        }
        comparison
    }

    fn describe(&self, job: &Job, examined: &Examined, edit: Edit<Spot>) -> (u32, String) {
        let (program, event, gloss) = (&examined.program, edit.site().event, &self.gloss(job, examined));
        let (story, code) =
            (Story { gloss, ..examined.story() }, Code::Compiled(job.executable.arch, program));
        let site = Site::of(&story, event);
        let words = match story.inside(event) {
            Some(_) => edit.describe_at(&format!("the {}", story.deed(event)), code),
            None => edit.at(site).describe(program, code),
        };
        (site.line(program), words)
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
    let gloss = terms.gloss(job, &examined);
    let story = Story { gloss: &gloss, ..examined.story() };
    let finding = Finding {
        line: story.failing_line(),
        witness: Some(examined.witness.clone().into()),
        ..Finding::new(story.failure.into(), story.headline())
    };
    let Some(detail) = detail else { return Ok(finding) };

    let describe = |examined: &Examined, _: &Link, edit: Edit<Spot>| terms.describe(job, examined, edit);
    let is_own = |address| terms.built.image.origin(address).line != 0;
    let mender = Mender { job, is_own: &is_own, describe: &describe, examine: &|it| terms.examine(job, it) };
    let Mended { chain, remedy, .. } = mender.nearest(&examined, detail);
    let is_by_the_way = remedy == Remedy::Interleaving && !examined.is_interleaving;
    let in_order = is_by_the_way.then(|| shortest::interleaving(job, &examined, detail)).flatten();
    let (gloss, mut examined, chain) = match &in_order {
        Some(trace) => {
            let examined = terms.examine(job, trace)?;
            (terms.gloss(job, &examined), examined, Chain::default())
        }
        None => (gloss, examined, chain),
    };
    let options = &change::limited(job.options, change::SHORT_BUDGET, detail);
    let comparison = terms.compare(&mut examined, options);
    let c11 = terms.c11.unwrap_or(&terms.built.frame);
    let code = Code::Compiled(job.executable.arch, &examined.program);
    let case = Case { title, source: terms.source, c11, code, options: *job.options };
    let remedy = match remedy {
        Remedy::Interleaving if terms.c11.is_none() => Remedy::Header,
        Remedy::Interleaving => change::without_reordering(&case, options),
        other => other,
    };
    let story = Story { gloss: &gloss, ..examined.story() };
    let is_another = in_order.is_some() && story.headline() != finding.message;
    let analysis = Analysis { comparison, is_another, ..Analysis::new(&case, story, chain, remedy) };
    Ok(Finding { explanation: Some(told(&analysis, detail).into()), ..finding })
}
