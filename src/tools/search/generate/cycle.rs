//! Cycles of relations between accesses, in the notation of diy7.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use strum::{Display, VariantArray};

/// The most edges of a cycle. It is twice what the largest classic test has.
const MAX_EDGES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, VariantArray)]
pub(super) enum Role {
    #[strum(to_string = "W")]
    Write,
    #[strum(to_string = "R")]
    Read,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, VariantArray)]
pub(super) enum Link {
    /// Program order, to another location.
    Elsewhere,
    /// Program order, on the same location.
    Same,
    /// Reads-from, from-read or coherence, within a thread.
    Internal,
    /// The same, to the next thread.
    External,
}

/// It leads from one access to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Edge {
    pub from: Role,
    pub link: Link,
    pub to: Role,
}

impl Edge {
    fn all() -> impl Iterator<Item = Edge> {
        let edges = itertools::iproduct!(Role::VARIANTS, Link::VARIANTS, Role::VARIANTS);
        edges.map(|(&from, &link, &to)| Edge { from, link, to }).filter(|edge| edge.exists())
    }

    /// One read never communicates with another.
    fn exists(self) -> bool {
        self.is_program_order() || (self.from, self.to) != (Role::Read, Role::Read)
    }

    pub(super) fn is_program_order(self) -> bool {
        matches!(self.link, Link::Elsewhere | Link::Same)
    }
}

impl fmt::Display for Edge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let relation = match (self.from, self.to) {
            (Role::Write, Role::Read) => "Rf",
            (Role::Write, Role::Write) => "Co",
            (Role::Read, _) => "Fr",
        };
        match self.link {
            Link::Elsewhere => write!(f, "Pod{}{}", self.from, self.to),
            Link::Same => write!(f, "Pos{}{}", self.from, self.to),
            Link::Internal => write!(f, "{relation}i"),
            Link::External => write!(f, "{relation}e"),
        }
    }
}

/// It starts with the first access of a thread, at the least such rotation.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Cycle(pub(super) Vec<Edge>);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum CycleError {
    #[error("`{0}` is no relation: use {names}", names = Edge::all().sorted_by_key(Edge::to_string).join(", "))]
    Unknown(String),
    #[error("`{0}` ends at another kind of access than `{1}` starts from")]
    Mismatch(String, String),
    #[error("a cycle leaves a thread at least twice (Rfe, Fre or Coe)")]
    OneThread,
    #[error("a cycle has two or more Pod relations, or none and a Pos one")]
    Locations,
    #[error("a cycle has at most {MAX_EDGES} relations")]
    TooLong,
}

/// The rotations of a cycle's parts that start a thread, given the edge that leaves each part.
pub(super) fn least_rotation<T: Clone + Ord>(parts: &[T], edge: impl Fn(&T) -> Edge) -> Vec<T> {
    let starts = parts.iter().positions(|part| edge(part).link == Link::External).map(|last| last + 1);
    starts.map(|start| [&parts[start..], &parts[..start]].concat()).min().unwrap_or_default()
}

impl Cycle {
    fn new(edges: &[Edge]) -> Result<Cycle, CycleError> {
        let count = |link| edges.iter().filter(|edge| edge.link == link).count();
        if edges.len() > MAX_EDGES {
            return Err(CycleError::TooLong);
        }
        if let Some((a, b)) =
            edges.iter().circular_tuple_windows().find(|(a, b): &(&Edge, &Edge)| a.to != b.from)
        {
            return Err(CycleError::Mismatch(a.to_string(), b.to_string()));
        }
        if count(Link::External) < 2 {
            return Err(CycleError::OneThread);
        }
        if count(Link::Elsewhere) == 1 || count(Link::Elsewhere) + count(Link::Same) == 0 {
            return Err(CycleError::Locations);
        }
        Ok(Cycle(least_rotation(edges, |&edge| edge)))
    }

    /// The critical cycles of this many threads. Each thread makes two accesses to different
    /// locations, or only a write that the next thread reads.
    pub(crate) fn critical(threads: usize) -> Vec<Cycle> {
        let pairs = Edge::all().filter(|edge| edge.link == Link::Elsewhere).map(Some);
        let cycle = |threads: Vec<Option<Edge>>| {
            let mut edges = Vec::new();
            for (&thread, &next) in threads.iter().circular_tuple_windows() {
                let (from, to) =
                    (thread.map_or(Role::Write, |edge| edge.to), next.map_or(Role::Write, |edge| edge.from));
                let leaving = Edge { from, link: Link::External, to };
                if !leaving.exists() || (thread.is_none() && to != Role::Read) {
                    return None;
                }
                edges.extend(thread.into_iter().chain([leaving]));
            }
            Cycle::new(&edges).ok()
        };
        let choices = pairs.chain([None]).collect_vec();
        std::iter::repeat_n(choices, threads)
            .multi_cartesian_product()
            .filter_map(cycle)
            .sorted()
            .dedup()
            .collect()
    }

    /// The accesses of each thread: `ww-rr` is message passing.
    pub(super) fn family(&self) -> String {
        let threads = self.0.split_inclusive(|edge| edge.link == Link::External);
        threads.map(|edges| edges.iter().map(|edge| edge.from).join("")).join("-").to_lowercase()
    }
}

impl fmt::Display for Cycle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().format(" ").fmt(f)
    }
}

impl FromStr for Cycle {
    type Err = CycleError;

    fn from_str(text: &str) -> Result<Cycle, CycleError> {
        let edge = |word: &str| {
            // `Ws` is the older name of coherence.
            let name = word.to_lowercase().replace("ws", "co");
            let found = Edge::all().find(|edge| edge.to_string().eq_ignore_ascii_case(&name));
            found.ok_or_else(|| CycleError::Unknown(crate::base::text::one_line(word).into_owned()))
        };
        let words = text.split([' ', ',', '\t', '\n']).filter(|word| !word.is_empty());
        Cycle::new(&words.map(edge).collect::<Result<Vec<_>, _>>()?)
    }
}
