//! Builds changed text without touching the user's files.
//!
//! A mirror is a scratch directory with a link to each file that the compilers read, at the same path beneath it.
//! A changed file takes the place of its link, and the compiler's paths are pointed there.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fs, path};

use itertools::Itertools;
use tempfile::TempDir;

use super::code::Version;
use crate::base::error::Error;
use crate::read::backend::Backend;
use crate::read::input::Source;
use crate::read::program::{Sources, Unit, with_paths};
use crate::translate::toolchain::{self, Cache, Family, Toolchain};

/// Where compilers look for libraries' headers without being told.
const SYSTEM: [&str; 2] = ["/usr/local/include", "/usr/include"];
/// Parts of the paths of a compiler's and a C library's own headers.
const COMPILER: [&str; 6] =
    ["/include/c++/", "/lib/gcc", "/lib/clang/", "/sysroot/", "-linux-gnu/", "/include/linux/"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    User,
    /// A library's header, which a patch may change and `--write` may not.
    Installed,
    Compiler,
}

impl Owner {
    pub(crate) fn of(path: &Path) -> Owner {
        let has = |parts: &[&str]| parts.iter().any(|part| path.to_string_lossy().contains(part));
        match in_system(path) {
            Some(_) if has(&COMPILER) => Owner::Compiler,
            Some(_) => Owner::Installed,
            None if toolchain::is_installed(path) || has(&COMPILER[..4]) => Owner::Compiler,
            None => Owner::User,
        }
    }
}

/// Its name for `#include <…>`.
fn in_system(path: &Path) -> Option<&Path> {
    SYSTEM.iter().find_map(|root| path.strip_prefix(root).ok())
}

/// None if its `..` would lead out of `root`.
fn beneath(root: &Path, path: &Path) -> Option<PathBuf> {
    let whole = path::absolute(path).ok()?;
    let relative = whole.strip_prefix("/").ok()?;
    let step =
        |depth: u32, part| if part == Component::ParentDir { depth.checked_sub(1) } else { Some(depth + 1) };
    relative.components().try_fold(0, step).map(|_| root.join(relative))
}

/// Puts a new file or link at a place. What was there is removed first, so no write goes through a link.
fn put(place: &Path, make: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    fs::create_dir_all(place.parent().unwrap_or(place))?;
    let _ = fs::remove_file(place);
    make()
}

fn put_file(place: &Path, original: &Path, version: &Version) -> io::Result<()> {
    put(place, || match version.texts.get(original) {
        Some(text) => fs::File::create_new(place)?.write_all(text),
        None => symlink(original, place),
    })
}

struct Mirror {
    root: PathBuf,
    /// The files that are no links now. None before its first use.
    changed: Option<BTreeSet<PathBuf>>,
}

/// One mirror for each build that is under way. A build finds in the cache what the last left unchanged.
pub(crate) struct Mirrors {
    scratch: TempDir,
    cache: Cache,
    /// Each as the compiler spelt it, and as it really is.
    inputs: Vec<(PathBuf, PathBuf)>,
    idle: Mutex<Vec<Mirror>>,
}

fn failed(cause: io::Error) -> Error {
    Error::tool(format!(
        "cannot make a scratch copy of the sources: {cause}; set TMPDIR to another directory"
    ))
}

impl Mirrors {
    pub(crate) fn new(inputs: &[PathBuf]) -> Result<Mirrors, Error> {
        let scratch = tempfile::Builder::new().prefix("litmus-fix-").tempdir().map_err(failed)?;
        // A file that is asked for and not read must be there too.
        let asks = |input: &&PathBuf| {
            let text = || String::from_utf8_lossy(&fs::read(input).unwrap_or_default()).into_owned();
            input.canonicalize().is_ok_and(|it| Owner::of(&it) == Owner::User)
                && text().contains("__has_include")
        };
        let folders =
            inputs.iter().filter_map(|input| Some(path::absolute(input).ok()?.parent()?.to_owned()));
        let has_asked = inputs.iter().any(|input| asks(&input));
        let folders = folders.filter(|it| has_asked && Owner::of(it) == Owner::User).unique();
        let beside =
            folders.flat_map(fs::read_dir).flatten().flatten().map(|it| it.path()).filter(|it| it.is_file());
        let inputs = inputs.iter().cloned().chain(beside).unique();
        let inputs = inputs.filter_map(|input| input.canonicalize().ok().map(|real| (input, real))).collect();
        Ok(Mirrors { cache: Cache::at(scratch.path())?, scratch, inputs, idle: Mutex::default() })
    }

    pub(crate) fn view<T>(
        &self,
        version: &Version,
        work: impl FnOnce(&View) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if version.texts.is_empty() {
            return work(&View { version, cache: &self.cache, root: None });
        }
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let found = idle().pop();
        let fresh = || Ok(Mirror { root: tempfile::tempdir_in(self.scratch.path())?.keep(), changed: None });
        let mut mirror = found.map_or_else(fresh, Ok).map_err(failed)?;
        self.show(&mut mirror, version).map_err(failed)?;
        let done = work(&View { version, cache: &self.cache, root: Some(&mirror.root) });
        idle().push(mirror);
        done
    }

    fn show(&self, mirror: &mut Mirror, version: &Version) -> io::Result<()> {
        let before = mirror.changed.replace(version.texts.keys().cloned().collect());
        let is_stale =
            |real| before.as_ref().is_none_or(|it| it.contains(real)) || version.texts.contains_key(real);
        for (spelt, real) in self.inputs.iter().filter(|(_, real)| is_stale(real)) {
            beneath(&mirror.root.join("all"), spelt)
                .map_or(Ok(()), |place| put_file(&place, real, version))?;
        }
        let system = mirror.root.join("system");
        let _ = fs::remove_dir_all(&system);
        for header in self.kin(version) {
            in_system(&header).map_or(Ok(()), |name| put_file(&system.join(name), &header, version))?;
        }
        Ok(())
    }

    /// The changed headers of the system, and all that are joined to them by an `#include "…"` of a neighbour.
    /// The system's others stay where they are, since they may be for another machine.
    fn kin(&self, version: &Version) -> BTreeSet<PathBuf> {
        let mut kin: BTreeSet<_> =
            version.texts.keys().filter(|it| in_system(it).is_some()).cloned().collect();
        let headers = self
            .inputs
            .iter()
            .map(|it| &it.1)
            .filter(|it| !kin.is_empty() && Owner::of(it) == Owner::Installed);
        let neighbours = |header: &PathBuf| {
            let text = String::from_utf8_lossy(&fs::read(header).unwrap_or_default()).into_owned();
            let names =
                text.lines().filter(|it| it.contains("include")).filter_map(|it| it.split('"').nth(1));
            let found = names.filter_map(|name| header.parent()?.join(name).canonicalize().ok());
            found.map(|other| [header.clone(), other]).collect_vec()
        };
        let links = headers.flat_map(neighbours).collect_vec();
        while let Some(link) = links.iter().find(|[a, b]| kin.contains(a) != kin.contains(b)) {
            kin.extend(link.iter().cloned());
        }
        kin
    }
}

/// One version of the files, as a compiler can read it.
pub(crate) struct View<'a> {
    version: &'a Version,
    cache: &'a Cache,
    /// None for the user's own files.
    root: Option<&'a Path>,
}

impl View<'_> {
    pub(super) fn is_changed(&self) -> bool {
        self.root.is_some()
    }

    pub(super) fn path(&self, path: &Path) -> PathBuf {
        let is_system = SYSTEM.iter().any(|root| path == Path::new(root));
        let mirrored = self.root.and_then(|root| beneath(&root.join("all"), path));
        mirrored.filter(|it| !is_system && it.exists()).unwrap_or_else(|| path.to_owned())
    }

    /// A mirror has no libraries.
    pub(crate) fn flags(&self, flags: &[String]) -> Vec<String> {
        let mirrored = with_paths(flags, |path| Some(self.path(path))).into_iter().enumerate();
        let is_library = |at: usize| flags[at].starts_with("-L") || (at > 0 && flags[at - 1] == "-L");
        mirrored.map(|(at, flag)| if is_library(at) { flags[at].clone() } else { flag }).collect()
    }

    pub(crate) fn sources(&self, sources: &Sources) -> Sources {
        let unit = |unit: &Unit| Unit {
            source: Source::new(self.path(unit.source.path()), unit.source.text()),
            ..*unit
        };
        Sources {
            units: sources.units.iter().map(unit).collect(),
            include_dirs: sources.include_dirs.iter().map(|it| self.path(it)).collect(),
            cflags: self.flags(&sources.cflags),
        }
    }

    /// With these, a build finds the changed headers of the system, and names the user's files.
    pub(crate) fn own_flags(&self) -> Vec<String> {
        let Some(root) = self.root else { return Vec::new() };
        let mut cflags = vec![format!("-ffile-prefix-map={}=", root.join("all").display())];
        if let Some(own) = SYSTEM.iter().find(|own| self.version.texts.keys().any(|it| it.starts_with(own))) {
            let system = root.join("system");
            cflags.push(format!("-isystem{}", system.display()));
            cflags.push(format!("-ffile-prefix-map={}={own}", system.display()));
        }
        cflags
    }

    /// Its builds name the user's files, and stay out of the user's cache.
    pub(super) fn toolchain(&self, toolchain: &Toolchain) -> Toolchain {
        if !self.is_changed() {
            return toolchain.clone();
        }
        let mut cflags = [self.flags(&toolchain.cflags), self.own_flags()].concat();
        // Otherwise gcc follows the link to a system header, and finds its neighbours beside the original.
        let is_gcc = toolchain.compiler.family == Family::Gcc;
        cflags.extend(is_gcc.then(|| "-fno-canonical-system-headers".to_owned()));
        Toolchain { cflags, cache: self.cache.clone(), ..toolchain.clone() }
    }

    pub(crate) fn backend(&self, backend: &Backend) -> Backend {
        backend.with_c(|c| {
            c.include_dirs.iter_mut().chain(&mut c.host_include_dirs).for_each(|it| *it = self.path(it));
            c.cflags = self.flags(&c.cflags);
        })
    }

    /// Fails if a build with these inputs read the user's text of a file that is changed.
    pub(crate) fn confirm(&self, inputs: &[PathBuf]) -> Result<(), Error> {
        match inputs.iter().flat_map(fs::canonicalize).find(|input| self.version.texts.contains_key(input)) {
            Some(missed) => Err(Error::input(format!(
                "cannot try a change to {}, since the compiler reads it by a path that cannot be pointed at a copy: \
                 include it by a relative path, through -I or `include_dirs`",
                missed.display()
            ))),
            None => Ok(()),
        }
    }
}
