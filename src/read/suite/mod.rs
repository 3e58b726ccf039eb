//! The tests that are embedded in the binary: every `.yaml` file under `litmus/` and `scenarios/`, and
//! those that `contract` makes.
//!
//! A file is called as its test is, so that finding one test parses no other.

mod contract;

use std::borrow::Cow;

use itertools::Itertools;
use rayon::prelude::*;
use rust_embed::Embed;

use crate::program::Width;
use crate::read::input::{ErrorKind, HERD_EXTENSION, InputError, Source, has_extension, nearest};
use crate::read::lang::{Role, Test};
use crate::read::program::{self, Language, ProgramTest};
use contract::Instance;

/// The tag of a scenario's deliberately broken form, which runs only by name.
pub(crate) const BROKEN: &str = "broken";
/// The tag of the tests that hold a compiler to a promise.
pub(crate) const COMPILER: &str = "compiler";
/// The tag of the tests that are only for an operation in a user's C, since a compiler's own builtin may fail them.
pub(crate) const OWN_C: &str = "own-c";
const OPTIONAL: &str = "optional";
const CONTRACT: &str = "contract";

/// Folders of `scenarios/` that hold other things.
const NOT_TESTS: [&str; 2] = ["backends/", "tables/"];

#[derive(Embed)]
#[folder = "litmus"]
struct Small;

#[derive(Embed)]
#[folder = "scenarios"]
struct Scenarios;

/// A test that has not been parsed yet.
enum Entry {
    File { path: String, contents: Cow<'static, [u8]> },
    Made(Instance),
}

impl Entry {
    fn name(&self) -> String {
        match self {
            Entry::File { path, .. } => path.rsplit('/').next().unwrap_or_default().replace(".yaml", ""),
            Entry::Made(instance) => instance.name(),
        }
    }

    /// By folder, and then by name with each variant after its test.
    fn place(&self) -> (String, String, String) {
        let name = self.name();
        let folder = match self {
            Entry::File { path, .. } => path.rsplit_once('/').unwrap_or_default().0,
            Entry::Made(_) => "litmus/contract",
        };
        (folder.to_owned(), family(&name).to_owned(), name)
    }

    fn parse(&self) -> Result<Test, InputError> {
        let source = match self {
            Entry::File { path, contents } => Source::new(path, String::from_utf8_lossy(contents)),
            Entry::Made(instance) => instance.source(),
        };
        Ok(Test { built_in: true, ..Test::parse(source)? })
    }
}

fn entries() -> Vec<Entry> {
    fn under<E: Embed>(folder: &str) -> impl Iterator<Item = Entry> {
        let file = move |path: Cow<str>| {
            Some(Entry::File { path: format!("{folder}/{path}"), contents: E::get(&path)?.data })
        };
        E::iter()
            .filter(|path| path.ends_with(".yaml") && !NOT_TESTS.iter().any(|other| path.starts_with(other)))
            .filter_map(file)
    }
    let files = under::<Small>("litmus").chain(under::<Scenarios>("scenarios"));
    files.chain(contract::instances().map(Entry::Made)).sorted_by_cached_key(Entry::place).collect()
}

/// The suite: what runs when no test is named. A test that calls nothing of a backend is no part of it.
pub(crate) fn tests() -> Result<Vec<Test>, InputError> {
    Ok(all()?.into_iter().filter(|test| !test.has_tag(BROKEN) && !test.operations().is_empty()).collect())
}

/// Every built-in test.
pub(crate) fn all() -> Result<Vec<Test>, InputError> {
    let with_role = |test: Test| match test.has_tag(CONTRACT) {
        true => Test { role: Role::Contract, ..test },
        false => test,
    };
    entries().par_iter().map(|entry| entry.parse().map(with_role)).collect()
}

/// The contract test of this name at one of its two widths, if it is made from the table.
pub(crate) fn stand_in(name: &str, width: Width) -> Option<Result<Test, InputError>> {
    let instance = contract::instances()
        .find(|instance| instance.is_called(name) && instance.widths().contains(&width))?;
    let other = instance.widths().into_iter().find(|&other| other != width)?;
    Some(Entry::Made(instance.only(width)).parse().map(|test| Test { role: Role::StandIn { other }, ..test }))
}

/// The name of the built-in test that this one is a variant of, or else its own.
pub(crate) fn family(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

/// Whether this is the name of a contract test at one of its two widths, such as `read-spin.u32`.
pub(crate) fn is_at_one_width(name: &str) -> bool {
    name.rsplit_once(".u").is_some_and(|(_, bits)| bits.parse::<u32>().is_ok())
}

/// Whether a contract test is a variant, or is about an optional operation or the compiler.
pub(crate) fn is_extra(test: &Test) -> bool {
    family(&test.name) != test.name || test.has_tag(OPTIONAL) || test.has_tag(COMPILER)
}

/// Whether it has data races on purpose, so that only machine code can judge it.
pub(crate) fn races(test: &Test) -> bool {
    test.built_in && test.has_tag(COMPILER)
}

/// A built-in test by its name, or else an error that suggests the nearest.
pub(crate) fn test(name: &str) -> Result<Test, InputError> {
    let entries = entries();
    let names = entries.iter().map(Entry::name).collect_vec();
    if let Some(at) = names.iter().position(|other| other == name) {
        return entries[at].parse();
    }
    let mut single = contract::instances().flat_map(|pair| pair.widths().map(|width| pair.only(width)));
    if let Some(instance) = single.find(|instance| instance.is_called(name)) {
        return Entry::Made(instance).parse();
    }
    let help = match nearest(name, names.iter().map(String::as_str)) {
        Some(near) => format!("did you mean `{near}`?"),
        None => "`litmus list` shows the built-in tests".to_owned(),
    };
    Err(InputError::new(ErrorKind::UnknownName, format!("there is no test or file called `{name}`"))
        .help(help))
}

/// What a command that takes one YAML test is given: a file, or else the name of a built-in test.
pub(crate) fn find(name: &str) -> Result<Test, InputError> {
    let path = std::path::Path::new(name);
    if has_extension(path, &[HERD_EXTENSION]) {
        let error = InputError::new(ErrorKind::Invalid, "this command takes a YAML test, not a herd file");
        return Err(error
            .in_file(path)
            .help("`litmus run` answers a herd file as it is, and `litmus explain` tells why"));
    }
    let is_file = path.exists() && !path.is_dir();
    let looks_like_path =
        name.contains('/') || has_extension(path, &["yaml", "yml"]) || Language::of(path).is_some();
    if !is_file && !looks_like_path {
        return test(name);
    }
    if ProgramTest::read(path).transpose()?.is_some() {
        return Err(program::refusal(path));
    }
    let source = Source::read(path)?;
    if ProgramTest::parse(&source).is_some() { Err(program::refusal(path)) } else { Test::parse(source) }
}

/// Whether a built-in test models a real algorithm or bug.
pub(crate) fn is_scenario(test: &Test) -> bool {
    test.source.path().starts_with("scenarios")
}
