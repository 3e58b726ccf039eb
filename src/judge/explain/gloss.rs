//! What is known of a test's compiled code beyond what a witness can say.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use super::layout::Call;
use crate::program::execution::{Cell, EventIndex};

/// For code that no compiler made.
pub(super) static NONE: LazyLock<Gloss> = LazyLock::new(Gloss::default);

#[derive(Default)]
pub(super) struct Gloss {
    /// By thread, how it fails or waits.
    pub endings: Vec<(usize, String)>,
    /// What the backend's own C calls some memory, and a pointer that is there.
    pub names: HashMap<Cell, String>,
    pub values: HashMap<(Cell, u64), String>,
    /// The words for the events that are no mere loads or stores: `free of node`, `pthread_mutex_lock of m`.
    pub deeds: HashMap<EventIndex, String>,
    /// The locations that are only the room between the test's own, which a wider access takes along.
    pub padding: HashSet<usize>,
    /// By thread and instruction, where in the backend's own C it is.
    pub inside: HashMap<(usize, u32), Inside>,
    /// Sentences that start with a name, and say what it stands for.
    pub legend: Vec<String>,
}

/// A place in a backend's own C.
pub(super) struct Inside {
    /// `ring.h:30 from line 9`.
    pub place: String,
    /// The file, the line and its text, unless the C is in the backend's YAML.
    pub line: Option<(String, u32, String)>,
    /// Innermost first. The last is the test's line.
    pub calls: Vec<Call>,
}

impl Gloss {
    /// The sentences on what `text` names.
    pub(super) fn legend_of(&self, text: &str) -> Vec<String> {
        let is_named = |it: &&String| it.split_once(" is ").is_some_and(|(name, _)| text.contains(name));
        self.legend.iter().filter(is_named).cloned().collect()
    }
}

/// The source's operations beside what was emitted for them, where the difference lets the test fail.
#[derive(Default)]
pub(super) struct Comparison {
    /// A sentence for each difference that matters.
    pub lapses: Vec<String>,
    /// The first of them, without the test's names.
    pub summary: Option<String>,
    /// Each operation of those threads: where it is, what it is, its standard mapping, and what was emitted.
    pub rows: Vec<[String; 4]>,
}
