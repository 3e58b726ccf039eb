//! Shares one round of a search among cores.
//!
//! Every worker runs the same depth-first search, with a tree of its own. The top of that search is *open*:
//! there a worker takes a branch only if it is the first to claim it. A worker that runs out of branches has
//! the others open more of their paths, and starts from the top again. Whoever learns below an open read
//! that it must be postponed, or guessed, claims that branch on the way back, so no worker waits for a result.

use std::collections::hash_map::Entry;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::graph::{EventId, Graph, Kind};
use super::plan::Guide;
use super::way::{Branch, Way};
use crate::engines::cpu::Datum;

/// An open action, as an index into [`Board::signalled`]. The first has the whole search as its only branch.
type Fork = usize;

#[derive(Clone, Copy)]
enum Claim {
    Taken,
    Open(Fork),
}

struct Board {
    claims: FxHashMap<(Fork, Branch), Claim>,
    /// Whether each fork's read must be postponed.
    signalled: Vec<bool>,
    /// How many workers are not waiting, and how often one has opened more.
    busy: usize,
    openings: u64,
}

pub(super) struct Crew {
    board: Mutex<Board>,
    changed: Condvar,
    is_hungry: AtomicBool,
    is_over: AtomicBool,
    /// Those of the helpers so far, for the meter.
    pub executions: AtomicU64,
}

impl Crew {
    fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn is_over(&self) -> bool {
        self.is_over.load(Relaxed)
    }
}

#[derive(Clone, Copy)]
struct Level {
    /// How the search got here, and the first event that the action here adds.
    branch: Branch,
    event: EventId,
    /// The `Next` ways that have been begun.
    ways: u32,
    /// Its action is a read, and there is a write that it might have waited for.
    signalled: bool,
}

const TOP: Level = Level { branch: (Way::Next, 0), event: 0, ways: 0, signalled: false };

/// The branches that one worker is in. Dropping it ends the round for its whole crew.
pub(super) struct Path {
    levels: Vec<Level>,
    /// The first levels are open.
    open: Vec<Fork>,
    /// The fewest levels that it has had since it last looked at its crew. Those below hold too little to share.
    fewest: usize,
    pub crew: Option<Arc<Crew>>,
    /// It keeps the worker to one shard's branches. The crew shares out only those.
    pub guide: Option<Guide>,
}

impl Path {
    pub(super) fn alone() -> Path {
        Path { levels: vec![TOP], open: Vec::new(), fewest: 0, crew: None, guide: None }
    }

    pub(super) fn joining(crew: Arc<Crew>, guide: Option<Guide>) -> Path {
        crew.board().busy += 1;
        Path { levels: vec![TOP], open: vec![0], fewest: 0, crew: Some(crew), guide }
    }

    /// A crew that leaves all to this worker, until it opens some.
    pub(super) fn found_crew(&mut self) -> Arc<Crew> {
        let claims = FxHashMap::from_iter([((0, self.levels[1].branch), Claim::Taken)]);
        let crew = Arc::new(Crew {
            board: Mutex::new(Board { claims, signalled: vec![false], busy: 1, openings: 0 }),
            changed: Condvar::new(),
            is_hungry: AtomicBool::new(false),
            is_over: AtomicBool::new(false),
            executions: AtomicU64::new(0),
        });
        (self.open, self.crew) = (vec![0], Some(Arc::clone(&crew)));
        crew
    }

    /// Gets ready for the whole search.
    pub(super) fn rewind(&mut self) {
        self.levels[0] = TOP;
    }

    /// Goes down a way, unless it is another worker's. `event` is the next to be added.
    #[inline]
    pub(super) fn enter(&mut self, way: Way, event: EventId) -> bool {
        let depth = self.levels.len();
        let ways = &mut self.levels[depth - 1].ways;
        let mut level = Level { branch: (way, *ways), event, ways: 0, signalled: false };
        *ways += u32::from(matches!(way, Way::Next));
        if let Some(guide) = &mut self.guide {
            if !guide.enter(depth, level.branch) {
                return false;
            }
            level.signalled = guide.branches(depth + 1).any(|(way, _)| way == Way::Postponed);
        }
        let is_ours = self.open.len() < depth || self.claim(&mut level);
        if is_ours {
            self.levels.push(level);
        } else if let Some(guide) = &mut self.guide {
            guide.leave(depth);
        }
        is_ours
    }

    #[cold]
    fn claim(&mut self, level: &mut Level) -> bool {
        let (Some(crew), Some(&fork)) = (&self.crew, self.open.last()) else { return true };
        let board = &mut *crew.board();
        match board.claims.entry((fork, level.branch)) {
            Entry::Vacant(free) => _ = free.insert(Claim::Taken),
            Entry::Occupied(claim) => {
                let Claim::Open(fork) = *claim.get() else { return false };
                level.signalled |= board.signalled[fork];
                self.open.push(fork);
            }
        }
        true
    }

    #[inline]
    pub(super) fn leave(&mut self) {
        self.levels.pop();
        self.open.truncate(self.levels.len());
        self.fewest = self.fewest.min(self.levels.len());
        if let Some(guide) = &mut self.guide {
            guide.leave(self.levels.len());
        }
    }

    /// Whether other workers or shards may take branches of the current action.
    pub(super) fn is_open(&self) -> bool {
        let depth = self.levels.len();
        self.open.len() == depth || self.guide.as_ref().is_some_and(|guide| guide.is_open(depth))
    }

    /// The values that all shards guess for the current action.
    #[inline]
    pub(super) fn planned_guesses(&self) -> impl Iterator<Item = (Datum, u64)> {
        let branches = self.guide.iter().flat_map(|guide| guide.branches(self.levels.len()));
        branches
            .filter_map(|(way, _)| if let Way::Guess(datum, from) = way { Some((datum, from)) } else { None })
    }

    /// Whether the current action is a read that must be postponed.
    #[inline]
    pub(super) fn signalled(&mut self) -> &mut bool {
        let last = self.levels.len() - 1;
        &mut self.levels[last].signalled
    }

    /// Opens its upper levels, if another worker has nothing to do.
    pub(super) fn share(&mut self, graph: &Graph) {
        let fewest = std::mem::replace(&mut self.fewest, self.levels.len());
        let Some(crew) = self.crew.as_ref().filter(|crew| crew.is_hungry.load(Relaxed)) else { return };
        let mut board = crew.board();
        for depth in 1..fewest.min(self.levels.len() - 1) {
            let (level, below) = (self.levels[depth], self.levels[depth + 1]);
            if depth == self.open.len() {
                // Only this worker knows the values that it has guessed.
                if [level, below].iter().any(|it| matches!(it.branch.0, Way::Guess(..))) {
                    break;
                }
                let fork = board.signalled.len();
                board.signalled.push(false);
                board.claims.insert((self.open[depth - 1], level.branch), Claim::Open(fork));
                let begun = (0..level.ways).map(|number| (Way::Next, number)).chain([below.branch]);
                board.claims.extend(begun.map(|branch| ((fork, branch), Claim::Taken)));
                self.open.push(fork);
            }
            let read = (below.event > level.event).then(|| &graph[level.event]);
            board.signalled[self.open[depth]] |=
                level.signalled || read.is_some_and(|read| read.kind == Kind::Read && read.signalled);
        }
        board.openings += 1;
        crew.is_hungry.store(false, Relaxed);
        crew.changed.notify_all();
    }

    /// Waits until there may be a branch to claim. There is none once every worker waits.
    pub(super) fn wait_for_more(&mut self) -> bool {
        let Some(crew) = &self.crew else { return false };
        let mut board = crew.board();
        let openings = board.openings;
        board.busy -= 1;
        if board.busy == 0 {
            return false;
        }
        crew.is_hungry.store(true, Relaxed);
        let waited = crew.changed.wait_while(board, |board| board.openings == openings && !crew.is_over());
        waited.unwrap_or_else(PoisonError::into_inner).busy += 1;
        !crew.is_over()
    }
}

impl Drop for Path {
    fn drop(&mut self) {
        if let Some(crew) = &self.crew {
            let _board = crew.board();
            crew.is_over.store(true, Relaxed);
            crew.changed.notify_all();
        }
    }
}
