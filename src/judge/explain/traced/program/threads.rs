//! Names for the threads of a trace.

use std::collections::HashSet;

use itertools::Itertools;

use super::sources::{Owner, Sources};
use crate::engines::unfold::{Strand, Trace};

/// Among how many of a thread's events its function is looked for.
const MOST_LOOKUPS: usize = 256;

/// After the function that each runs, with its number if another runs the same.
pub(super) fn names(trace: &Trace, sources: &Sources) -> Vec<String> {
    let function = |(thread, strand): (usize, &_)| {
        let Strand { function, is_process, .. } = *strand;
        let first = trace.events.iter().filter(|event| event.thread == thread).take(MOST_LOOKUPS);
        let entry = sources.lines(&[function]).pop();
        // `std::thread` starts in the library.
        let mut outermost =
            entry.clone().into_iter().chain(first.filter_map(|it| sources.lines(&it.calls).pop()));
        let name =
            outermost.find(|line| line.owner > Owner::Implementation).or(entry).and_then(|it| it.function);
        match name.filter(|name| !name.contains(['(', '{', '$']) && !name.starts_with("execute_native")) {
            _ if thread == 0 => "main".to_owned(),
            _ if is_process => "process".to_owned(),
            name => name.unwrap_or_else(|| "thread".to_owned()),
        }
    };
    let names = trace.threads.iter().enumerate().map(function).collect_vec();
    let repeated: HashSet<_> = names.iter().duplicates().collect();
    let numbered = |(thread, name)| {
        if thread > 0 && repeated.contains(name) { format!("{name}#{thread}") } else { String::clone(name) }
    };
    names.iter().enumerate().map(numbered).collect()
}
