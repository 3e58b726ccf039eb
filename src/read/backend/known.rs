//! Accepted failures: the entries under `known:`, in a backend or in `litmus.yaml`.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::arch::Arch;
use crate::program::findings::Engine;
use crate::read::input::yaml::{Entry, Node, OneOrMore, one_or_more};
use crate::read::input::{ErrorKind, InputError};

/// An accepted failure. Each field but `why` takes one value or a list, and if left out matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Known {
    /// The name of the test. That of a built-in test stands for its variants too.
    #[serde(deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore<String>")]
    pub test: Vec<String>,
    /// The name of the backend.
    #[serde(deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore<String>")]
    pub backend: Vec<String>,
    /// The architecture. `aarch64` does not stand for `aarch64-lse`.
    #[serde(deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore<Arch>")]
    pub arch: Vec<Arch>,
    /// The engine that finds the failure.
    #[serde(deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore<Engine>")]
    pub engine: Vec<Engine>,
    /// Words of the compiler's command and version, such as `gcc` or `gcc-12`.
    #[serde(deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore<String>")]
    pub cc: Vec<String>,
    /// Why the failure is accepted.
    pub why: String,
    /// The entry is a built-in backend's, so it is about built-in tests only.
    #[serde(skip)]
    pub built_in: bool,
}

/// One engine's look at one test.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Case<'a> {
    pub test: &'a str,
    pub built_in_test: bool,
    pub backend: &'a str,
    pub arch: Arch,
    pub engine: Engine,
    /// The compiler's command and version, if the engine used one.
    pub cc: Option<&'a str>,
}

impl Case<'_> {
    fn is_variant_of(&self, test: &str) -> bool {
        self.built_in_test && self.test.strip_prefix(test).is_some_and(|rest| rest.starts_with('.'))
    }
}

impl Known {
    /// Refuses a document's `known` list if a dash too many has split an entry, since each half would
    /// match more than the whole.
    pub(crate) fn check_list(document: &Node) -> Result<(), InputError> {
        let list = document.entries("settings")?.iter().find(|entry| entry.name() == "known");
        let items = list.map_or(&[][..], |list| list.value.items());
        let keys = |item: &Node| -> Vec<String> {
            item.entries("").unwrap_or_default().iter().map(Entry::name).map(str::to_owned).collect()
        };
        let has = |item: &Node, key: &str| keys(item).iter().any(|its| its == key);
        let is_blank = |item: &&Node| {
            keys(item).is_empty() || (items.len() > 1 && keys(item).iter().all(|key| key == "why"))
        };
        if let Some(blank) = items.iter().find(is_blank) {
            return Err(blank
                .error(
                    ErrorKind::Invalid,
                    "this `known` entry names nothing, so it would accept every failure",
                )
                .help("remove the dash if it is part of another entry, or else give it a `test`"));
        }
        let are_halves = |&(first, second): &(&Node, &Node)| !keys(first).iter().any(|key| has(second, key));
        match items.iter().tuple_windows().find(are_halves) {
            None => Ok(()),
            Some((_, second)) => Err(second
                .error(
                    ErrorKind::Invalid,
                    "this dash starts a new `known` entry, which reads like the rest of the one above",
                )
                .help("remove the dash to make them one entry, or give each its own `why`")),
        }
    }

    pub(crate) fn matches_everything(&self) -> bool {
        Known { why: self.why.clone(), ..Known::default() } == *self
    }

    pub(crate) fn matches(&self, case: &Case) -> bool {
        (case.built_in_test || !self.built_in)
            && admits(&self.test, |test| test == case.test || case.is_variant_of(test))
            && admits(&self.backend, |backend| backend == case.backend)
            && admits(&self.arch, |arch| *arch == case.arch)
            && admits(&self.engine, |engine| *engine == case.engine)
            && admits(&self.cc, |wanted| case.cc.is_some_and(|cc| describes(wanted, cc)))
    }
}

fn admits<T>(values: &[T], matches: impl Fn(&T) -> bool) -> bool {
    values.is_empty() || values.iter().any(matches)
}

/// Each word must be one of the compiler's, or the start of its version: `12` is in `12.2.0`, and `2` is not.
fn describes(wanted: &str, compiler: &str) -> bool {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split(|letter: char| !letter.is_alphanumeric() && letter != '.').filter(|word| !word.is_empty())
    }
    let starts = |word: &str, start| {
        word.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    words(wanted).next().is_some()
        && words(wanted).all(|start| words(compiler).any(|word| starts(word, start)))
}
