//! A trace beside its program's source, and the words for one access.

use std::ops::Range;

use super::names::Names;
use super::sources::Sources;
use crate::engines::unfold::{Action, Event, Job, Trace, behind_kernel_word};
use crate::judge::explain::story::Wording;
use crate::judge::explain::timeline::is_one_call;
use crate::judge::explain::traced::examined::Examined;
use crate::program::execution::EventIndex;

pub(super) struct Scene<'a> {
    pub job: &'a Job<'a>,
    pub examined: &'a Examined<'a>,
    pub trace: &'a Trace,
    pub sources: &'a Sources<'a>,
    pub names: Names<'a>,
}

impl<'a> Scene<'a> {
    pub(super) fn new(job: &'a Job, examined: &'a Examined, sources: &'a Sources) -> Scene<'a> {
        let trace = examined.trace;
        Scene { job, examined, trace, sources, names: Names::new(trace, job.executable, sources) }
    }

    /// ` (queue.c:12)`, or nothing.
    pub(super) fn at(&self, calls: &[u64]) -> String {
        self.sources.place(calls).map_or_else(String::new, |place| format!(" ({place})"))
    }

    /// All the pieces of the access that an event is one of.
    pub(super) fn pieces(&self, event: EventIndex) -> Range<EventIndex> {
        let continues = |&it: &EventIndex| {
            self.trace.events.get(it).and_then(Event::access).is_some_and(|it| it.continues)
        };
        let start = (0..=event).rfind(|it| !continues(it)).unwrap_or(0);
        start..(event + 1..).find(|it| !continues(it)).unwrap_or(event + 1)
    }

    /// The address, size and value of an access. The value of one that is wider than a word is that of this piece.
    fn extent(&self, event: EventIndex) -> Option<(u64, u64, u64)> {
        let own = self.trace.events[event].access()?;
        let mut pieces = self.trace.events[self.pieces(event)].iter().filter_map(Event::access);
        let start = pieces.clone().next()?.address;
        let whole = pieces.try_fold((0, 0), |(bytes, value), it| {
            (it.address == start + bytes && bytes + it.width.bytes() <= 8)
                .then(|| (bytes + it.width.bytes(), value | it.value << (8 * bytes)))
        });
        Some(
            whole.map_or((own.address, own.width.bytes(), own.value), |(bytes, value)| (start, bytes, value)),
        )
    }

    pub(super) fn memory(&self, event: EventIndex) -> String {
        self.extent(event).map_or_else(String::new, |(address, bytes, _)| self.names.memory(address, bytes))
    }

    pub(super) fn value(&self, event: EventIndex) -> String {
        match self.trace.events[event].access() {
            Some(access) if access.freed => "freed memory".to_owned(),
            _ => self
                .extent(event)
                .map_or_else(String::new, |(at, bytes, value)| self.names.value(at, bytes, value)),
        }
    }

    /// The function of the C library that made an event, unless that is only how an atomic operation is spelt.
    pub(super) fn library(&self, event: EventIndex) -> Option<&'a str> {
        let name = self.trace.events[event].library.as_deref();
        name.filter(|name| !["__tsan_", "__atomic_", "atomic_"].iter().any(|hook| name.starts_with(hook)))
    }

    /// All the events of the call that made this one.
    pub(super) fn call(&self, event: EventIndex) -> impl Iterator<Item = EventIndex> + Clone {
        let events = &self.trace.events;
        let is_within = move |it: &EventIndex| *it == event || is_one_call(&events[*it], &events[event]);
        ((0..=event).rev().take_while(is_within).last().unwrap_or(event)..events.len()).take_while(is_within)
    }

    /// The name of that call. A futex's wake-up alone leaves the program's own word unread.
    pub(super) fn call_name(&self, event: EventIndex) -> Option<String> {
        let name = call_name(self.library(event)?);
        if name != "futex" {
            return Some(name);
        }
        let mut accesses = self.call(event).filter_map(|it| self.trace.events[it].access());
        let waits = accesses.any(|it| behind_kernel_word(it.address).is_none());
        Some(if waits { "futex wait" } else { "futex wake" }.to_owned())
    }

    /// `store to q.tail`, `pthread_mutex_lock of m`, `free of node`.
    pub(super) fn deed(&self, event: EventIndex) -> String {
        let Event { action, calls, .. } = &self.trace.events[event];
        match (action, self.call_name(event)) {
            (Action::Write { access, .. }, library) if access.freed => {
                let object =
                    self.names.whole(access.address).map_or_else(|| self.memory(event), str::to_owned);
                match library.filter(|_| self.names.is_on_heap(access.address)) {
                    Some(library) => format!("{library} of {object}"),
                    None => format!("exit (the end of {object})"),
                }
            }
            (Action::Write { access, .. }, Some(library))
                if let Some(block) = self.names.allocated_at(access.address, calls) =>
            {
                format!("{library} of {block}")
            }
            (_, Some(library)) => format!("{library} of {}", self.memory(event)),
            (Action::Write { .. }, None) => format!("store to {}", self.memory(event)),
            _ => format!("load of {}", self.memory(event)),
        }
    }

    /// What the C library keeps in a lock means nothing to its user.
    fn shows_values(&self, event: EventIndex) -> bool {
        self.library(event).is_none()
    }
}

/// As the source spells it. The one system call that is modelled with shared memory is `futex`.
pub(super) fn call_name(library: &str) -> String {
    if library == "syscall" { "futex".to_owned() } else { crate::translate::executable::demangle(library) }
}

impl Wording for Scene<'_> {
    fn thread_name(&self, event: EventIndex) -> &str {
        &self.names.threads[self.trace.events[event].thread]
    }

    fn access(&self, event: EventIndex) -> String {
        self.deed(event) + &self.at(&self.trace.events[event].calls)
    }

    fn sighting(&self, read: EventIndex) -> String {
        let (load, value) = (self.whose_access(read), self.value(read));
        let is_freed = self.trace.events[read].access().is_some_and(|it| it.freed);
        match self.trace.source(read) {
            Some(write) if is_freed || !self.shows_values(read) => {
                format!("{load} came after {}", self.whose_access(write))
            }
            Some(write) => format!("{load} saw {value} from {}", self.whose_access(write)),
            None if !self.shows_values(read) => format!("{load} saw no change to it"),
            None if value == "garbage" => format!("{load} saw what was never written"),
            None => format!("{load} saw the initial {value}"),
        }
    }
}
