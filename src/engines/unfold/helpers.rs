//! The workers that join a long round as cores become free, and what they hand in.

use std::sync::{Arc, mpsc};

use super::crew::{Crew, Path};
use super::plan::Guide;
use super::prologue::{Task, prologue};
use super::search::Search;
use super::sites::Sites;
use super::tally::Tally;
use super::tree::Tree;
use crate::engines::cpu::Knowledge;

/// The search recurses for each event. Only what it uses of this is ever mapped.
const STACK_BYTES: usize = 1 << 30;

pub(super) fn with_deep_stack<T: Send>(run: impl Fn() -> T + Sync) -> T {
    std::thread::scope(|scope| {
        match std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, &run) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => run(),
        }
    })
}

#[derive(Clone, Copy)]
pub(super) struct Hiring<'h, 's, 'a> {
    pub scope: &'s rayon::Scope<'a>,
    pub cores: usize,
    pub task: Task<'a>,
    /// Those of this search's prologue.
    pub choices: &'h [(u64, u64)],
}

/// What a helper starts from. Only those that have begun hold on to it.
struct Brief<'a> {
    task: Task<'a>,
    choices: Vec<(u64, u64)>,
    knowledge: Knowledge,
    sites: Sites,
    crew: Arc<Crew>,
    guide: Option<Guide>,
    parts: mpsc::Sender<Part<'a>>,
}

/// One helper's part of a round.
struct Part<'a> {
    tally: Tally<'a>,
    knowledge: Knowledge,
    sites: Sites,
    is_void: bool,
}

pub(super) struct Helpers<'a> {
    brief: Arc<Brief<'a>>,
    parts: mpsc::Receiver<Part<'a>>,
}

impl<'a> Hiring<'_, '_, 'a> {
    pub(super) fn hire(self, tree: &Tree, path: &mut Path) -> Option<Helpers<'a>> {
        (self.cores > 1).then(|| {
            let (sender, parts) = mpsc::channel();
            let brief = Arc::new(Brief {
                task: self.task,
                choices: self.choices.to_vec(),
                knowledge: tree.world.knowledge(),
                sites: tree.sites.clone(),
                crew: path.found_crew(),
                guide: path.guide.as_ref().map(Guide::for_helper),
                parts: sender,
            });
            for brief in std::iter::repeat_n(Arc::downgrade(&brief), self.cores - 1) {
                self.scope.spawn(move |_| {
                    brief.upgrade().into_iter().for_each(|brief| with_deep_stack(|| brief.help()));
                });
            }
            Helpers { brief, parts }
        })
    }
}

impl Brief<'_> {
    fn help(&self) {
        let mut tree = Tree::new(self.task.world());
        tree.world.adopt(self.knowledge.clone());
        (tree.sites, tree.is_long) = (self.sites.clone(), true);
        let runners = prologue(&mut tree.world, self.task.start, &mut self.choices.clone());
        let roots: Vec<_> = runners.into_iter().map(|runner| tree.root(runner)).collect();
        let mut tally = Tally::new(self.task.options, self.task.threads(), None);
        let mut search = Search::new(&mut tree, &mut tally, &roots);
        search.path = Path::joining(Arc::clone(&self.crew), self.guide.as_ref().map(Guide::for_helper));
        while !search.halted && search.path.wait_for_more() {
            search.run();
        }
        let is_void = search.is_void();
        drop(search);
        _ = self.parts.send(Part { tally, knowledge: tree.world.knowledge(), sites: tree.sites, is_void });
    }
}

impl Helpers<'_> {
    /// Adds their parts to the round, and says whether it is void. The first worker to have learnt something
    /// teaches the next round.
    pub(super) fn collect(self, tree: &mut Tree, tally: &mut Tally, mut is_void: bool) -> bool {
        let (known_names, mut lesson) = (self.brief.knowledge.names.len(), None);
        drop(self.brief);
        for part in self.parts {
            // Each worker numbers new names as it meets them, so their outcomes could not be added up.
            let has_new_names = part.knowledge.names.len() > known_names;
            if !has_new_names {
                tally.absorb(part.tally);
            }
            if (part.is_void || has_new_names) && !std::mem::replace(&mut is_void, true) {
                lesson = Some(part.knowledge);
            }
            tree.sites.absorb(&part.sites);
        }
        if let Some(lesson) = lesson.filter(|_| !tally.is_out_of_time()) {
            tree.world.adopt(lesson);
        }
        is_void || tree.sites.learnt
    }
}
