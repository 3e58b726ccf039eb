//! Files named by a hash of what made them.
//!
//! A file appears by a rename and never changes afterwards, so any number of runs can share the
//! directory without locks: at worst, two of them build the same thing. Beside each is its seal, a hash of
//! what it holds. One that does not match its seal has been damaged, and is made again.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};
use std::{env, os::unix::fs::DirBuilderExt, os::unix::fs::MetadataExt};

use sha2::{Digest, Sha256};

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
    pub(super) fn open() -> Result<Cache, Error> {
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
        let mut hash = Sha256::new();
        for input in inputs {
            hash.update((input.len() as u64).to_le_bytes());
            hash.update(input);
        }
        let path = self.directory.join(hex::encode(&hash.finalize()[..16])).with_extension(extension);
        let seal_path = path.with_added_extension("seal");
        if fs::read_to_string(&seal_path).is_ok_and(|kept| seal(&path).is_ok_and(|found| found == kept)) {
            for used in [&path, &seal_path] {
                // In a cache that cannot be written to, nothing is removed either.
                let _ = File::open(used).and_then(|file| file.set_modified(SystemTime::now()));
            }
            return Ok(path);
        }
        let scratch = tempfile::tempdir_in(&self.directory).map_err(failure(&self.directory))?;
        let draft = scratch.path().join("out");
        make(&draft)?;
        let draft_seal = scratch.path().join("seal");
        self.write(&draft_seal, &seal(&draft).map_err(failure(&self.directory))?)?;
        for (draft, path) in [(&draft, &path), (&draft_seal, &seal_path)] {
            if path.is_dir() {
                // If it stays, the rename says so.
                let _ = fs::remove_dir_all(path);
            }
            fs::rename(draft, path).map_err(failure(&self.directory))?;
        }
        Ok(path)
    }

    pub(super) fn write(&self, path: &Path, text: &str) -> Result<(), Error> {
        fs::write(path, text).map_err(failure(&self.directory))
    }

    pub(super) fn read(&self, path: &Path) -> Result<Vec<u8>, Error> {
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

/// A cache that was restored from an archive may have lost the right to run its executables.
fn seal(path: &Path) -> io::Result<String> {
    let runs = fs::metadata(path)?.mode() & 0o100 != 0;
    Ok(format!("{} {runs}\n", hex::encode(Sha256::digest(fs::read(path)?))))
}

fn failure(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |reason| Error::Cache { path: path.to_owned(), reason: Arc::new(reason) }
}
