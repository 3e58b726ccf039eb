//! A trace that has been replayed, with the chains of events that show why it fails.

use itertools::Itertools;

use crate::engines::reference::{self, ReplayError};
use crate::engines::unfold::{Job, Trace};
use crate::judge::explain::chain::{Chain, Link};
use crate::judge::explain::story::Story;
use crate::program::execution::{EventIndex, Witness};
use crate::program::{Op, Origin, Program, Thread};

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
        Story { trace: Some(self.trace), ..Story::new(&self.program, &self.witness) }
    }

    /// A chain with a pair that nothing orders, one end of which is at or under one of these instructions.
    pub(super) fn chain_at(&self, job: &Job, addresses: &[u64]) -> Option<Chain> {
        let (story, replayed) = (self.story(), reference::traced::replay(self.trace, job.model).ok()?);
        let is_at =
            |event: EventIndex| self.trace.events[event].calls.iter().any(|it| addresses.contains(it));
        // A change to an exclusive pair is at its load.
        let is_exclusive = |event| matches!(story.instruction(event).op, Op::StoreExclusive { .. });
        let load = |store: EventIndex| (0..store).rfind(|&it| story.cell(it) == story.cell(store));
        let is_favoured = |link: &Link| {
            is_at(link.from) || is_at(link.to) || (is_exclusive(link.to) && load(link.to).is_some_and(is_at))
        };
        let parts = replayed.racing().into_iter().chain(replayed.knots().rev());
        let chain =
            |part| Chain::favouring(&story, job.model, &|a, b| replayed.ordered(a, b), part, &is_favoured);
        let mut chains = parts.filter(|part| part.len() <= MOST_ACCESSES).take(MOST_CHAINS).map(chain);
        chains.find(|chain| chain.loose().any(is_favoured))
    }
}
