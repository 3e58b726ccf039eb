//! Files named by a hash of what made them.
//!
//! A file appears by a rename and never changes afterwards, so any number of runs can share the
//! directory without locks: at worst, two of them build the same thing. Beside each is its seal, a hash of
//! what it holds. One that does not match its seal has been damaged, and is made again.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};
use std::{env, os::unix::fs::DirBuilderExt, os::unix::fs::MetadataExt};

use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::Error;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// A file that no run has used for this long is removed.
const LIFETIME: Duration = DAY.saturating_mul(14);
/// Everything is under this folder, so that tidying cannot touch anyone else's files.
const FOLDER: &str = "builds-1";

#[derive(Clone, Debug)]
pub(crate) struct Cache {
    directory: PathBuf,
}

impl Cache {
    /// `LITMUS_CACHE_DIR`, else the user's cache directory, else a temporary one of the user's own.
    pub(crate) fn open() -> Result<Cache, Error> {
        static CACHE: OnceLock<Result<Cache, Error>> = OnceLock::new();
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let open = || {
            if let Some(root) = variable("LITMUS_CACHE_DIR") {
                return Cache::at(&root);
            }
            let usual = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
            usual.and_then(|root| Cache::at(&root.join("litmus")).ok()).map_or_else(Cache::temporary, Ok)
        };
        CACHE.get_or_init(open).clone()
    }

    pub(crate) fn at(root: &Path) -> Result<Cache, Error> {
        let directory = std::path::absolute(root.join(FOLDER)).map_err(failure(root))?;
        fs::create_dir_all(&directory).map_err(failure(root))?;
        let cache = Cache { directory };
        // Tidying is a courtesy, and another run may be at it too.
        let _ = cache.tidy();
        Ok(cache)
    }

    /// Executables are run from the cache, so no other user may be able to write to it.
    fn temporary() -> Result<Cache, Error> {
        let user = rustix::process::geteuid().as_raw();
        let root = env::temp_dir().join(format!("litmus-{user}"));
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&root).map_err(failure(&root))?;
        let metadata = fs::symlink_metadata(&root).map_err(failure(&root))?;
        if metadata.uid() != user || metadata.mode() & 0o022 != 0 {
            return Err(failure(&root)(io::Error::other("another user can change it")));
        }
        Cache::at(&root)
    }

    /// The file for these inputs. If there is none, `make` writes it to the path that it is given.
    pub(super) fn file(
        &self,
        inputs: &[&[u8]],
        extension: &str,
        make: impl FnOnce(&Path) -> Result<(), Error>,
    ) -> Result<PathBuf, Error> {
        let path = self.place(inputs, extension);
        if !self.holds(&path) {
            let scratch = self.scratch()?;
            let draft = scratch.path().join("out");
            make(&draft)?;
            self.keep(&draft, &path)?;
        }
        Ok(path)
    }

    /// The text for these inputs, from `make` if there is none.
    pub(crate) fn text(
        &self,
        inputs: &[&[u8]],
        make: impl FnOnce() -> Result<String, Error>,
    ) -> Result<String, Error> {
        let path = self.file(inputs, "txt", |path| self.write(path, &make()?))?;
        fs::read_to_string(path).map_err(failure(&self.directory))
    }

    /// Where the file for these inputs belongs.
    pub(super) fn place(&self, inputs: &[&[u8]], extension: &str) -> PathBuf {
        let mut hash = Sha256::new();
        for input in inputs {
            hash.update((input.len() as u64).to_le_bytes());
            hash.update(input);
        }
        self.directory.join(hex::encode(&hash.finalize()[..16])).with_extension(extension)
    }

    /// Whether a file is at its place, undamaged. That counts as a use.
    pub(super) fn holds(&self, path: &Path) -> bool {
        let seal_path = path.with_added_extension("seal");
        let intact =
            fs::read_to_string(&seal_path).is_ok_and(|kept| seal(path).is_ok_and(|found| found == kept));
        if intact {
            touch(path);
            touch(&seal_path);
        }
        intact
    }

    pub(super) fn contains(&self, path: &Path) -> bool {
        path.starts_with(&self.directory)
    }

    /// A directory for drafts.
    pub(super) fn scratch(&self) -> Result<TempDir, Error> {
        tempfile::tempdir_in(&self.directory).map_err(failure(&self.directory))
    }

    /// Moves a draft to its place.
    pub(super) fn keep(&self, draft: &Path, path: &Path) -> Result<(), Error> {
        let draft_seal = draft.with_added_extension("seal");
        self.write(&draft_seal, &seal(draft).map_err(failure(&self.directory))?)?;
        self.rename(draft, path)?;
        self.rename(&draft_seal, &path.with_added_extension("seal"))
    }

    /// A directory with files of these names and texts.
    pub(crate) fn folder(&self, files: &[(&str, &str)]) -> Result<PathBuf, Error> {
        let inputs: Vec<&[u8]> =
            files.iter().flat_map(|(name, text)| [name.as_bytes(), text.as_bytes()]).collect();
        let folder = self.place(&inputs, "files");
        let differs = |(name, text): &&(&str, &str)| {
            !fs::read(folder.join(name)).is_ok_and(|kept| kept == text.as_bytes())
        };
        let mut lacking = files.iter().filter(differs).peekable();
        if lacking.peek().is_some() {
            let scratch = self.scratch()?;
            for (name, text) in lacking {
                let (draft, path) = (scratch.path().join("out"), folder.join(name));
                fs::create_dir_all(path.parent().unwrap_or(&folder)).map_err(failure(&self.directory))?;
                self.write(&draft, text)?;
                self.rename(&draft, &path)?;
            }
        }
        touch(&folder);
        Ok(folder)
    }

    /// A file with these bytes, that can be run.
    pub(crate) fn executable(&self, bytes: &[u8]) -> Result<PathBuf, Error> {
        self.file(&[bytes], "exe", |path| {
            let file = fs::OpenOptions::new().write(true).create_new(true).mode(0o755).open(path);
            file.and_then(|mut file| file.write_all(bytes)).map_err(failure(&self.directory))
        })
    }

    fn rename(&self, draft: &Path, path: &Path) -> Result<(), Error> {
        if path.is_dir() {
            // If it stays, the rename says so.
            let _ = fs::remove_dir_all(path);
        }
        fs::rename(draft, path).map_err(failure(&self.directory))
    }

    pub(super) fn write(&self, path: &Path, text: &str) -> Result<(), Error> {
        fs::write(path, text).map_err(failure(&self.directory))
    }

    pub(crate) fn read(&self, path: &Path) -> Result<Vec<u8>, Error> {
        fs::read(path).map_err(failure(&self.directory))
    }

    /// Removes what has gone unused, at most once a day.
    fn tidy(&self) -> io::Result<()> {
        let age = |path: &Path| fs::symlink_metadata(path).ok()?.modified().ok()?.elapsed().ok();
        let stamp = self.directory.join("tidied");
        if age(&stamp).is_some_and(|age| age < DAY) {
            return Ok(());
        }
        fs::write(&stamp, "The last day on which unused files were removed.\n")?;
        for entry in fs::read_dir(&self.directory)? {
            let path = entry?.path();
            if age(&path).is_some_and(|age| age > LIFETIME) {
                fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path))?;
            }
        }
        Ok(())
    }
}

/// In a cache that cannot be written to, nothing is removed either.
fn touch(path: &Path) {
    let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
}

/// A cache that was restored from an archive may have lost the right to run its executables.
fn seal(path: &Path) -> io::Result<String> {
    let runs = fs::metadata(path)?.mode() & 0o100 != 0;
    Ok(format!("{} {runs}\n", hex::encode(Sha256::digest(fs::read(path)?))))
}

fn failure(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |reason| Error::Cache { path: path.to_owned(), reason: Arc::new(reason) }
}
