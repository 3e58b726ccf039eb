//! Accepted failures: the entries under `known:`, in a backend or in `litmus.yaml`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::arch::Arch;
use crate::judge::results::Engine;
use crate::read::input::yaml::{OneOrMore, one_or_more};

/// An accepted failure. Each field but `why` takes one value or a list, and if left out matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Known {
    /// The name of the test.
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

impl Known {
    pub(crate) fn matches(&self, case: &Case) -> bool {
        (case.built_in_test || !self.built_in)
            && admits(&self.test, |test| test == case.test)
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
