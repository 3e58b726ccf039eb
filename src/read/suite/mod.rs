//! The tests that are embedded in the binary: every `.yaml` file under `litmus/` and `scenarios/`.
//!
//! A file is called as its test is, so that finding one test parses no other.

use std::borrow::Cow;

use rust_embed::Embed;

use crate::read::input::{ErrorKind, HERD_EXTENSION, InputError, Source, has_extension, nearest};
use crate::read::lang::Test;

/// The tag of a scenario's deliberately broken form, which runs only by name.
pub(crate) const BROKEN: &str = "broken";

/// Folders of `scenarios/` that hold other things.
const NOT_TESTS: [&str; 2] = ["backends/", "tables/"];

#[derive(Embed)]
#[folder = "litmus"]
struct Small;

#[derive(Embed)]
#[folder = "scenarios"]
struct Scenarios;

struct File {
    path: String,
    contents: Cow<'static, [u8]>,
}

impl File {
    fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default().trim_end_matches(".yaml")
    }

    fn parse(&self) -> Result<Test, InputError> {
        let source = Source::new(&self.path, String::from_utf8_lossy(&self.contents));
        Ok(Test { built_in: true, ..Test::parse(source)? })
    }
}

fn files() -> Vec<File> {
    fn under<E: Embed>(folder: &str) -> impl Iterator<Item = File> {
        let file = move |path: Cow<str>| {
            Some(File { path: format!("{folder}/{path}"), contents: E::get(&path)?.data })
        };
        E::iter()
            .filter(|path| path.ends_with(".yaml") && !NOT_TESTS.iter().any(|other| path.starts_with(other)))
            .filter_map(file)
    }
    let mut files: Vec<File> = under::<Small>("litmus").chain(under::<Scenarios>("scenarios")).collect();
    files.sort_by(|a, b| a.path.trim_end_matches(".yaml").cmp(b.path.trim_end_matches(".yaml")));
    files
}

/// The suite: what runs when no test is named.
pub(crate) fn tests() -> Result<Vec<Test>, InputError> {
    Ok(all()?.into_iter().filter(|test| !test.has_tag(BROKEN)).collect())
}

/// The suite and the broken forms, in the order of their paths.
pub(crate) fn all() -> Result<Vec<Test>, InputError> {
    files().iter().map(File::parse).collect()
}

/// A built-in test by its name, or else an error that suggests the nearest.
pub(crate) fn test(name: &str) -> Result<Test, InputError> {
    let files = files();
    if let Some(file) = files.iter().find(|file| file.name() == name) {
        return file.parse();
    }
    let help = match nearest(name, files.iter().map(File::name)) {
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
        return Err(error.in_file(path).help("`litmus run` answers a herd file as it is"));
    }
    let is_file = path.exists() && !path.is_dir();
    let looks_like_path = name.contains('/') || name.ends_with(".yaml") || name.ends_with(".yml");
    if is_file || looks_like_path { Test::read(path) } else { test(name) }
}

/// Whether a built-in test models a real algorithm or bug.
pub(crate) fn is_scenario(test: &Test) -> bool {
    test.source.path().starts_with("scenarios")
}
