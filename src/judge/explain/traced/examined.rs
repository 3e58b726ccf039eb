//! A trace that has been replayed, with the chains of events that show why it fails.

use itertools::Itertools;

use crate::engines::reference::{self, ReplayError};
use crate::engines::unfold::{Job, Trace};
use crate::judge::explain::chain::Chain;
use crate::judge::explain::story::Story;
use crate::program::execution::{EventIndex, Witness};
use crate::program::{Origin, Program, Thread};

/// The most accesses among which a cycle is looked for. That takes time with the cube of it.
pub(super) const MOST_ACCESSES: usize = 400;
/// How many of the cycles of one execution are looked at, from its end.
const MOST_CHAINS: usize = 4;

pub(super) struct Examined<'a> {
    pub trace: &'a Trace,
    pub program: Program,
    pub witness: Witness,
    /// For a race, the way from one access to the other. Then cycles, the latest first.
    pub chains: Vec<Chain>,
    /// Some chain may be missing, for [`MOST_ACCESSES`].
    pub is_too_long: bool,
    /// Nothing in it is reordered.
    pub is_interleaving: bool,
}

impl<'a> Examined<'a> {
    /// `frame` and `origin` are as for [`Trace::witness`].
    pub(super) fn new(
        job: &Job,
        trace: &'a Trace,
        frame: Program,
        origin: &dyn Fn(&[u64]) -> Origin,
    ) -> Result<Examined<'a>, ReplayError> {
        let replayed = reference::traced::replay(trace, job.model)?;
        let quoted = Some(job.executable).filter(|_| !job.model.is_language());
        let (program, witness) = trace.witness(frame, quoted, origin);
        let story = Story::new(&program, &witness);
        let parts = replayed.racing().into_iter().chain(replayed.knots().rev()).collect_vec();
        let is_short = |part: &&[EventIndex]| {
            part.iter().filter(|&&it| story.cell(it).is_some()).count() <= MOST_ACCESSES
        };
        let chain = |part| Chain::among(&story, job.model, &|a, b| replayed.ordered(a, b), part);
        let chains = parts.iter().copied().filter(is_short).map(chain).filter(|it| !it.links.is_empty());
        let chains = chains.take(MOST_CHAINS).collect();
        let (is_too_long, is_interleaving) = (!parts.iter().all(is_short), replayed.knots().next().is_none());
        Ok(Examined { trace, chains, is_too_long, is_interleaving, program, witness })
    }

    /// With no names and no lines.
    pub(super) fn bare(job: &Job, trace: &'a Trace) -> Result<Examined<'a>, ReplayError> {
        let frame = Program { threads: vec![Thread::default(); trace.threads.len()], ..Program::default() };
        Examined::new(job, trace, frame, &|_| Origin::default())
    }

    pub(super) fn story(&self) -> Story<'_> {
        Story::new(&self.program, &self.witness)
    }
}
