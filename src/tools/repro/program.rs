//! A program inside a saved failure.
//!
//! The program is the code under test, so a replay takes its files as they are now. Their copies serve
//! where the files are gone, as on another machine.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::saved::File;
use crate::base::error::Error;
use crate::judge::run::Subject;
use crate::read::input::{Source, limits};
use crate::read::program::{Body, Language, ProgramTest, Sources, Unit, with_paths};
use crate::translate::toolchain::{Cache, is_installed};

/// Escaped as JSON, the copies must leave the saved file within what litmus reads.
const MOST_BYTES: usize = limits::FILE_BYTES / 4;

/// Every path is absolute.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedProgram {
    name: String,
    args: Vec<String>,
    sources: Vec<PathBuf>,
    include_dirs: Vec<PathBuf>,
    cflags: Vec<String>,
    /// The sources, and the headers that are not the system's. There are none if they are too large.
    copies: Vec<File>,
    /// In hexadecimal, unless it is too large.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    executable: Option<String>,
}

/// A program to check again, and the compiler's flags for it.
pub(super) struct Restored {
    pub subject: Subject,
    pub cflags: Vec<String>,
}

fn absolute(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Flags that mean the same from any directory.
pub(super) fn anchored(flags: &[String]) -> Vec<String> {
    with_paths(flags, |path| path.canonicalize().ok())
}

impl SavedProgram {
    /// `inputs` are the files that the compiler read.
    pub(super) fn of(test: &ProgramTest, inputs: &BTreeSet<PathBuf>) -> SavedProgram {
        let sources = test.sources().cloned().unwrap_or_default();
        let own = inputs.iter().map(|input| absolute(input)).filter(|input| !is_installed(input)).unique();
        let copy =
            |path: PathBuf| Some(File { text: String::from_utf8_lossy(&fs::read(&path).ok()?).into(), path });
        let copies = own.filter_map(copy).collect_vec();
        let fit = serde_json::to_string(&copies).is_ok_and(|json| json.len() <= 2 * MOST_BYTES);
        let executable = fs::read(test.source.path()).ok().filter(|_| test.sources().is_none());
        SavedProgram {
            name: test.name.clone(),
            args: test.args.clone(),
            sources: sources.units.iter().map(|unit| absolute(unit.source.path())).collect(),
            include_dirs: sources.include_dirs.iter().map(|directory| absolute(directory)).collect(),
            cflags: anchored(&sources.cflags),
            copies: if fit { copies } else { Vec::new() },
            executable: executable.filter(|bytes| bytes.len() <= MOST_BYTES).map(hex::encode),
        }
    }

    /// `named` is the file that was given to litmus, and `cflags` are the user's.
    pub(super) fn restore(&self, named: &File, cflags: &[String]) -> Result<Restored, Error> {
        if named.path.is_file() {
            return Ok(Restored { subject: Subject::read(&named.path)?, cflags: cflags.to_vec() });
        }
        let gone = || {
            Error::input(format!(
                "{} is gone, and the saved failure has no whole copy of it",
                named.path.display()
            ))
        };
        let cache = Cache::open()?;
        let (source, body, cflags) = match &self.executable {
            Some(bytes) => {
                let path = cache.executable(&hex::decode(bytes).map_err(|_| gone())?)?;
                (Source::new(&path, &named.text), Body::Executable(path), Vec::new())
            }
            None => {
                let root = self.unpack(&cache).ok_or_else(gone)??;
                let copy_of = |path: &Path| Some(root.join(inner(path)?)).filter(|copy| copy.exists());
                let unit = |path: &PathBuf| Unit::read(&copy_of(path)?, Language::of(path)?).ok();
                let sources = Sources {
                    units: self.sources.iter().map(unit).collect::<Option<_>>().ok_or_else(gone)?,
                    include_dirs: self
                        .include_dirs
                        .iter()
                        .map(|it| copy_of(it).unwrap_or(it.clone()))
                        .collect(),
                    cflags: with_paths(&self.cflags, copy_of),
                };
                // A directory from which nothing was included has no copy, and may be gone too.
                let cflags =
                    with_paths(cflags, |path| copy_of(path).or((!path.exists()).then(|| root.clone())));
                (Source::new(&named.path, &named.text), Body::Sources(sources), cflags)
            }
        };
        let test = ProgramTest {
            name: self.name.clone(),
            args: self.args.clone(),
            ..ProgramTest::named_after(source, body)
        };
        Ok(Restored { subject: test.into(), cflags })
    }

    /// A directory that stands for the root. None if there is nothing to put in it, or a path would leave it.
    fn unpack(&self, cache: &Cache) -> Option<Result<PathBuf, Error>> {
        let files = self.copies.iter().map(|file| Some((inner(&file.path)?.to_str()?, file.text.as_str())));
        let files: Vec<_> = files.collect::<Option<_>>().filter(|_| !self.sources.is_empty())?;
        Some(cache.folder(&files).map_err(Error::from))
    }
}

fn inner(path: &Path) -> Option<&Path> {
    let inner = path.strip_prefix("/").ok().filter(|inner| inner.file_name().is_some())?;
    inner.components().all(|part| matches!(part, Component::Normal(_))).then_some(inner)
}
