//! Which files of a directory are tests.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::Depth;
use crate::judge::config;
use crate::read::input::{ErrorKind, HERD_EXTENSION, InputError, Source, has_extension, is_hidden};

pub(super) const EXTENSIONS: [&str; 3] = ["yaml", "yml", HERD_EXTENSION];

#[derive(Debug, Default)]
pub(super) struct Listing {
    pub tests: Vec<PathBuf>,
    /// What [`Depth::Recursive`] would add.
    pub left_out: Vec<PathBuf>,
}

/// In the order of their paths. It fails if there is no test to run.
pub(super) fn list(directory: &Path, depth: Depth) -> Result<Listing, InputError> {
    let error = |path: &Path, message: String| InputError::new(ErrorKind::Unreadable, message).in_file(path);
    let mut listing = Listing::default();
    let walk = WalkDir::new(directory)
        .follow_links(true)
        .sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()));
    for found in walk.into_iter().filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path())) {
        let (path, level) = match found {
            Ok(entry) if is_test(&entry) => (entry.path().to_owned(), entry.depth()),
            Ok(_) => continue,
            Err(cause) => {
                // With no cause, it is a link back to a directory that is being listed.
                let (Some(path), Some(reason)) = (cause.path(), cause.io_error()) else { continue };
                match path.is_dir() {
                    true if cause.depth() == 0 || depth == Depth::Recursive => {
                        return Err(error(path, format!("cannot read the directory: {reason}")));
                    }
                    true => listing.left_out.push(path.to_owned()),
                    false => {}
                }
                // A broken link is reported when its turn comes to be read.
                if path.is_dir() || !is_named_as_test(path) {
                    continue;
                }
                (path.to_owned(), cause.depth())
            }
        };
        if level == 1 || depth == Depth::Recursive { &mut listing.tests } else { &mut listing.left_out }
            .push(path);
    }
    if listing.tests.is_empty() {
        let help = match listing.left_out[..] {
            [] => "a directory means the .yaml, .yml and .litmus files in it; name a program's file itself",
            _ => "its subdirectories have some: add --recursive",
        };
        return Err(error(directory, "the directory has no tests".to_owned()).help(help));
    }
    Ok(listing)
}

fn is_named_as_test(path: &Path) -> bool {
    has_extension(path, &EXTENSIONS)
        && !is_hidden(path)
        && !config::FILE_NAMES.iter().any(|name| path.ends_with(name))
}

/// A subdirectory may be where the backends are kept.
fn is_test(entry: &DirEntry) -> bool {
    entry.file_type().is_file()
        && is_named_as_test(entry.path())
        && (entry.depth() == 1 || !is_backend(entry.path()))
}

/// It has a key that only backends have, and not the one that every test has. Any other file is taken for a
/// test, so that one with a mistake in it is reported.
fn is_backend(path: &Path) -> bool {
    let is_backend = |source: Source| {
        let has = |key: &str| source.text().lines().any(|line| line.starts_with(key));
        ["extends:", "ops:", "c:"].into_iter().any(has) && !has("threads:")
    };
    !has_extension(path, &[HERD_EXTENSION]) && Source::read(path).is_ok_and(is_backend)
}
