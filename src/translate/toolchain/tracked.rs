//! Caches a build by the files that the compiler says it read, so that one process does all the work.
//!
//! The command names a list of those files. The command, their contents and the names that could hide
//! one of them name the output.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::build::values;
use super::{Error, Toolchain};
use crate::base::process::Command;

/// They change what a compiler finds.
const VARIABLES: [&str; 4] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"];
/// The options that name a directory of headers, and the one that is searched before the system's own.
const SEARCH_OPTIONS: [&str; 4] = ["-I", "-iquote", "-isystem", "-idirafter"];
const LOCAL_HEADERS: &str = "/usr/local/include";

/// An output in the cache.
#[derive(Clone, Debug)]
pub(crate) struct Made {
    pub path: PathBuf,
    /// The sources and headers, as the compiler spelt them.
    pub inputs: Vec<PathBuf>,
}

impl Toolchain {
    /// What `make` writes to the first path that it is given, with the compiler's `-MF` file at the
    /// second. `command` stands for all that it does in this version of litmus,
    /// and has `flags` among its words.
    pub(super) fn tracked(
        &self,
        command: &Command,
        flags: &[String],
        make: impl FnOnce(&Path, &Path) -> Result<(), Error>,
    ) -> Result<Made, Error> {
        let cache = &self.cache;
        let surroundings = (env!("CARGO_PKG_VERSION"), env::current_dir().ok(), VARIABLES.map(env::var_os));
        let recipe = format!("{}{command}{}{surroundings:?}", self.compiler.banner, self.stamps(flags));
        let list = cache.place(&[recipe.as_bytes()], "d");
        let place = |inputs: &[PathBuf], mark: &str| {
            cache.place(&[recipe.as_bytes(), &state(inputs, flags), mark.as_bytes()], "out")
        };
        if cache.holds(&list) {
            let inputs = listed(&list);
            let path = place(&inputs, "");
            if cache.holds(&path) {
                return Ok(Made { path, inputs });
            }
        }
        let scratch = cache.scratch()?;
        let (draft, draft_list) = (scratch.path().join("out"), scratch.path().join("list"));
        // The file system's clock, which is the one that dates a change.
        let started = changed(scratch.path());
        make(&draft, &draft_list)?;
        if !draft.is_file() {
            return Err(Error::NoOutput { command: command.to_string() });
        }
        let inputs = listed(&draft_list);
        let mut path = place(&inputs, "");
        // What was saved while the compiler ran may not be what it read, so no later run may find this.
        if inputs.is_empty() || inputs.iter().any(|input| changed(input) > started) {
            path = place(&inputs, &scratch.path().to_string_lossy());
        } else {
            cache.keep(&draft_list, &list)?;
        }
        cache.keep(&draft, &path)?;
        Ok(Made { path, inputs })
    }

    /// The headers that some C includes, as the compiler spells them.
    pub(crate) fn inputs(&self, source: &str, flags: &[String]) -> Result<Vec<PathBuf>, Error> {
        let command = self.compiler.command().deadline(self.deadline).args(self.flags()).args(flags);
        let listed = command.args(["-M", "-MT", "out", "-w", "-xc", "-"]).stdin(source.to_owned()).run()?;
        Ok(prerequisites(&listed.stdout))
    }
}

/// Makes a compiler list the files that it reads.
pub(super) fn tracking(command: Command, list: &Path) -> Command {
    command.args(["-MD", "-MT", "out", "-MF"]).arg(list)
}

pub(super) fn write(command: Command, output: &Path) -> Result<(), Error> {
    Ok(command.arg("-o").arg(output).run().map(drop)?)
}

fn changed(path: &Path) -> Option<SystemTime> {
    let metadata = fs::metadata(path).ok()?;
    let since = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(since)
}

/// The files in a compiler's `-MF` file.
pub(super) fn listed(list: &Path) -> Vec<PathBuf> {
    prerequisites(&String::from_utf8_lossy(&fs::read(list).unwrap_or_default()))
}

/// Those of the first rule, in make's syntax.
fn prerequisites(rules: &str) -> Vec<PathBuf> {
    let rules = rules.replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    let words = rules.lines().next().and_then(|rule| rule.split_once(": ")).unwrap_or_default().1.split(' ');
    words.filter(|word| !word.is_empty()).map(|word| word.replace('\0', " ").into()).unique().collect()
}

/// A hash of what the inputs hold, and of the files that an `#include` may find in place of one.
fn state(inputs: &[PathBuf], flags: &[String]) -> Vec<u8> {
    let mut hash = Sha256::new();
    for input in inputs {
        // A file that cannot be read again matches nothing.
        let contents = fs::read(input).unwrap_or_else(|_| fastrand::u64(..).to_le_bytes().into());
        hash.update(contents.len().to_le_bytes());
        hash.update(contents);
    }
    let names: BTreeSet<&OsStr> = inputs.iter().flat_map(|input| input.iter()).collect();
    let named = SEARCH_OPTIONS.iter().flat_map(|option| values(flags, option)).chain([LOCAL_HEADERS]);
    let variables =
        VARIABLES.iter().filter_map(env::var_os).flat_map(|list| env::split_paths(&list).collect_vec());
    let beside = inputs.iter().filter(|input| !is_installed(input)).filter_map(|input| input.parent());
    let directories = named.map(PathBuf::from).chain(variables).chain(beside.map(Path::to_owned));
    for directory in directories.unique() {
        for rival in rivals(&Path::new(".").join(directory), &names, 3) {
            hash.update(rival.as_os_str().as_encoded_bytes());
            hash.update([0]);
        }
    }
    hash.finalize().to_vec()
}

/// Whether a header belongs to the system or to the compiler.
pub(crate) fn is_installed(header: &Path) -> bool {
    ["/usr/include", "/usr/lib", "/usr/bin"].iter().any(|root| header.starts_with(root))
        || header.strip_prefix("/usr").is_ok_and(|rest| rest.to_string_lossy().contains("-linux-"))
}

/// The headers in a directory, which `__has_include` may ask for, and whatever has one of `names`.
fn rivals(directory: &Path, names: &BTreeSet<&OsStr>, depth: u32) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let (path, is_named) = (entry.path(), names.contains(&*entry.file_name()));
        if is_named && depth > 1 && path.is_dir() {
            found.extend(rivals(&path, names, depth - 1));
        } else if is_named || path.extension().is_some_and(|end| end == "h" || end == "hpp") {
            found.push(path);
        }
    }
    found.sort();
    found
}

#[cfg(test)]
#[test]
fn a_rule_is_read_with_its_escapes() {
    let rules = "out: a\\ b.c c:d.h \\\n \\#e$$.h c:d.h\nother.h:\n";
    assert_eq!(prerequisites(rules), ["a b.c", "c:d.h", "#e$.h"].map(PathBuf::from));
}
