//! From names, paths and tags to the tests and backends that they select.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::directory::{self, EXTENSIONS};
use super::{DEFAULT_BACKEND, list};
use crate::read::backend::Backend;
use crate::read::input::{ErrorKind, HERD_EXTENSION, InputError, Source, has_extension, nearest};
use crate::read::lang::Test;
use crate::read::program::{Language, ProgramTest};
use crate::read::suite;

/// Stands for the whole built-in suite, among other tests.
const SUITE: &str = "suite";

/// Something that can be checked.
#[derive(Clone, Debug)]
pub(crate) enum Subject {
    Yaml(Box<Test>),
    /// It is parsed only when its turn comes, since suites of these have thousands.
    Herd(Source),
    Program(Box<ProgramTest>),
}

impl From<Test> for Subject {
    fn from(test: Test) -> Subject {
        Subject::Yaml(Box::new(test))
    }
}

impl From<ProgramTest> for Subject {
    fn from(test: ProgramTest) -> Subject {
        Subject::Program(Box::new(test))
    }
}

impl Subject {
    pub(crate) fn read(path: &Path) -> Result<Subject, InputError> {
        match ProgramTest::read(path) {
            Some(program) => program.map(Subject::from),
            None => Subject::parse(Source::read(path)?),
        }
    }

    /// For a command that takes one test or program, by name or file.
    pub(crate) fn find(name: &str) -> Result<Subject, InputError> {
        let path = Path::new(name);
        let is_file = (path.exists() && !path.is_dir()) || Language::of(path).is_some();
        if is_file && !has_extension(path, &[HERD_EXTENSION]) {
            return Subject::read(path);
        }
        suite::find(name).map(Subject::from)
    }

    /// A herd file and a program's source go by the extension of the path, and all else is YAML.
    pub(crate) fn parse(source: Source) -> Result<Subject, InputError> {
        if has_extension(source.path(), &[HERD_EXTENSION]) {
            return Ok(Subject::Herd(source));
        }
        match ProgramTest::parse(&source) {
            Some(program) => program.map(Subject::from),
            None => Test::parse(source).map(Subject::from),
        }
    }

    /// A herd file goes by the name of the file.
    pub(crate) fn name(&self) -> &str {
        match self {
            Subject::Yaml(test) => &test.name,
            Subject::Program(test) => &test.name,
            Subject::Herd(source) => {
                source.path().file_name().and_then(|name| name.to_str()).unwrap_or_default()
            }
        }
    }

    pub(crate) fn source(&self) -> &Source {
        match self {
            Subject::Yaml(test) => &test.source,
            Subject::Program(test) => &test.source,
            Subject::Herd(source) => source,
        }
    }

    pub(crate) fn test(&self) -> Option<&Test> {
        match self {
            Subject::Yaml(test) => Some(test),
            Subject::Herd(_) | Subject::Program(_) => None,
        }
    }

    pub(crate) fn program(&self) -> Option<&ProgramTest> {
        match self {
            Subject::Program(test) => Some(test),
            Subject::Yaml(_) | Subject::Herd(_) => None,
        }
    }

    /// A program does only if it uses the operations of `<litmus.h>`.
    pub(crate) fn may_use_backend(&self) -> bool {
        self.test().is_some() || self.program().is_some_and(|test| test.sources().is_some())
    }

    fn tags(&self) -> &[String] {
        match self {
            Subject::Yaml(test) => &test.tags,
            Subject::Program(test) => &test.tags,
            Subject::Herd(_) => &[],
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Selection {
    /// In the order asked for, each once.
    pub subjects: Vec<Subject>,
    /// The files that could not be read. They do not stop the others.
    pub errors: Vec<InputError>,
    /// The tests in subdirectories that nothing selects.
    pub left_out: Vec<String>,
}

/// What a directory stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Depth {
    /// The tests directly in it.
    Flat,
    Recursive,
}

impl Depth {
    pub(crate) fn of(recursive: bool) -> Depth {
        if recursive { Depth::Recursive } else { Depth::Flat }
    }
}

#[derive(Debug)]
enum Wanted {
    File(PathBuf),
    BuiltIn(Box<Test>),
}

/// With no `names`, it selects from the built-in suite. It fails on a name or a tag that selects nothing.
pub(crate) fn select(
    names: &[impl AsRef<Path>],
    tags: &[String],
    depth: Depth,
) -> Result<Selection, InputError> {
    let mut wanted = if names.is_empty() { built_in_suite(tags)? } else { Vec::new() };
    let (mut left_out, mut paths, mut unlisted) = (Vec::new(), Vec::new(), Vec::new());
    for name in names.iter().map(AsRef::as_ref) {
        match list::file(name) {
            Some(file) => {
                let listed = list::read(&file)?;
                paths.extend(listed.paths);
                unlisted.extend(listed.errors);
            }
            None => paths.push(name.to_owned()),
        }
    }
    for name in &paths {
        if name.is_dir() {
            let listing = directory::list(name, depth)?;
            wanted.extend(listing.tests.into_iter().map(Wanted::File));
            left_out.extend(listing.left_out);
        } else {
            wanted.extend(resolve(name, tags)?);
        }
    }
    if paths.len() > 1 {
        let identity = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
        let mut seen = HashSet::new();
        wanted.retain(|wanted| match wanted {
            Wanted::File(path) => seen.insert(identity(path)),
            Wanted::BuiltIn(test) => seen.insert(PathBuf::from(&test.name)),
        });
        left_out.retain(|path| seen.insert(identity(path)));
    }
    let load = |wanted| match wanted {
        Wanted::File(path) => Subject::read(&path),
        Wanted::BuiltIn(test) => Ok(Subject::Yaml(test)),
    };
    let loaded: Vec<_> = wanted.into_par_iter().map(load).collect();
    let (mut subjects, mut errors): (Vec<_>, Vec<_>) = loaded.into_iter().partition_result();
    errors.append(&mut unlisted);
    if errors.is_empty() {
        check_tags(&subjects, tags)?;
    }
    subjects.retain(|subject| tags.is_empty() || subject.tags().iter().any(|tag| tags.contains(tag)));
    let left_out = left_out.iter().map(|path| path.to_string_lossy().into_owned()).collect();
    Ok(Selection { subjects, errors, left_out })
}

/// The broken forms of scenarios join it only when their tag is asked for.
fn built_in_suite(tags: &[String]) -> Result<Vec<Wanted>, InputError> {
    let mut tests = if tags.is_empty() { suite::tests()? } else { suite::all()? };
    tests.retain(|test| !test.has_tag(suite::BROKEN) || tags.iter().any(|tag| tag == suite::BROKEN));
    Ok(tests.into_iter().map(|test| Wanted::BuiltIn(Box::new(test))).collect())
}

fn resolve(name: &Path, tags: &[String]) -> Result<Vec<Wanted>, InputError> {
    let text = name.to_string_lossy();
    if name.exists() || text.contains('/') || has_extension(name, &EXTENSIONS) || Language::of(name).is_some()
    {
        Ok(vec![Wanted::File(name.to_owned())])
    } else if text == SUITE {
        built_in_suite(tags)
    } else {
        Ok(vec![Wanted::BuiltIn(Box::new(suite::test(&text)?))])
    }
}

fn check_tags(subjects: &[Subject], tags: &[String]) -> Result<(), InputError> {
    let present = || subjects.iter().flat_map(Subject::tags).map(String::as_str);
    let Some(tag) = tags.iter().find(|&tag| !present().contains(tag.as_str())) else { return Ok(()) };
    let help = match nearest(tag, present().unique()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if present().next().is_none() => "these tests have no tags".to_owned(),
        None => format!("the tags are {}", present().unique().sorted().join(", ")),
    };
    Err(InputError::new(ErrorKind::UnknownName, format!("no test has the tag `{tag}`")).help(help))
}

/// Backends by name or file, each once. With no `names`, the default one.
pub(crate) fn backends(names: &[String]) -> Result<Vec<Backend>, InputError> {
    let names = names.iter().map(String::as_str).pad_using(1, |_| DEFAULT_BACKEND);
    let found: Vec<Backend> = names.map(Backend::find).try_collect()?;
    let texts =
        |backend: &Backend| backend.sources.iter().map(|source| source.text().to_owned()).collect_vec();
    let found = found.into_iter().unique_by(texts).collect_vec();
    match found.iter().duplicates_by(|backend| &backend.name).next() {
        None => Ok(found),
        Some(twin) => {
            let message = format!("two of the backends are called `{}`", twin.name);
            Err(InputError::new(ErrorKind::Duplicate, message)
                .help("give each its own `name`, so that results tell them apart"))
        }
    }
}
