//! Models of what programs call: the C library, the thread sanitizer's hooks and other checkers' hooks.
//!
//! Each call has the weakest ordering that its standard promises, and as few shared accesses as will do, since
//! each multiplies the search. Objects have glibc's sizes and static initialisers. Nothing here touches the real
//! machine. `docs/libc.md` lists the calls and where they depart from a real library.

mod arguments;
mod atomics;
mod barrier;
mod condition;
mod cxx;
mod data;
mod format;
mod futex;
mod heap;
mod held;
mod hooks;
mod keys;
mod life;
mod locale;
mod math;
mod memory;
mod mutex;
mod once;
mod output;
mod parse;
mod process;
mod random;
mod result;
mod rwlock;
mod sanitizer;
mod semaphore;
mod sort;
mod strings;
mod system;
mod threads;
mod time;
mod waiters;

pub(super) use system::hardware_capabilities;

use super::call::Model;

pub(super) const START_PROGRAM: Model = life::start_program;
pub(super) const START_THREAD: Model = life::start_thread;
pub(super) const CONSTRUCT: Model = life::construct;

const FAMILIES: &[fn(&str) -> Option<Model>] = &[
    atomics::model,
    barrier::model,
    condition::model,
    cxx::model,
    heap::model,
    hooks::model,
    keys::model,
    life::model,
    locale::model,
    math::model,
    memory::model,
    mutex::model,
    once::model,
    output::model,
    parse::model,
    process::model,
    random::model,
    rwlock::model,
    sanitizer::model,
    semaphore::model,
    sort::model,
    strings::model,
    system::model,
    threads::model,
    time::model,
];

/// The model of the function with this mangled, unversioned name.
pub(super) fn model(name: &str) -> Option<Model> {
    FAMILIES.iter().find_map(|family| family(name))
}

/// Whether the model stands in for this function even where the executable has code for it. Under a `language`'s
/// model that goes for the libraries' own atomics, which were built without the sanitizer's hooks.
pub(super) fn replaces(name: &str, language: bool) -> bool {
    cxx::gives_up(name).is_some()
        || language && (cxx::synchronises(name).is_some() || atomics::model(name).is_some())
}
