//! Writes a file so that a reader sees the old one or the whole new one, and never a part; and never
//! over a file that the command has read.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::base::error::{Blame, Blamed};

#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", path.display())]
pub(crate) struct WriteError {
    pub path: PathBuf,
    pub cause: io::Error,
}

impl Blamed for WriteError {
    fn blame(&self) -> Blame {
        use io::ErrorKind::{
            InvalidFilename, InvalidInput, IsADirectory, NotADirectory, NotFound, PermissionDenied,
        };
        match self.cause.kind() {
            InvalidFilename | InvalidInput | IsADirectory | NotADirectory | NotFound | PermissionDenied => {
                Blame::Input
            }
            _ => Blame::Tool,
        }
    }
}

/// The files that have been read, by device and inode.
static INPUTS: Mutex<BTreeMap<(u64, u64), PathBuf>> = Mutex::new(BTreeMap::new());

fn identity(file: &Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}

/// Opens a file to read, which [`write`] from then on refuses to replace, under any name.
pub(crate) fn open_input(path: &Path) -> io::Result<File> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_file() {
        INPUTS.lock().unwrap_or_else(PoisonError::into_inner).insert(identity(&metadata), path.to_owned());
    }
    Ok(file)
}

/// Fails as [`write`] would if `output` is an input, so that a command can tell before it does its work.
pub(crate) fn spare_inputs(output: &Path) -> Result<(), WriteError> {
    let identity_of = |path: &Path| fs::metadata(path).ok().as_ref().map(identity);
    let Some(target) = identity_of(output) else { return Ok(()) };
    let inputs = INPUTS.lock().unwrap_or_else(PoisonError::into_inner);
    // The inode of an input that has since been removed may be another file's by now.
    if inputs.get(&target).is_none_or(|input| identity_of(input) != Some(target)) {
        return Ok(());
    }
    let cause =
        io::Error::new(io::ErrorKind::InvalidInput, "it is an input of this command, so name another file");
    Err(WriteError { path: output.to_owned(), cause })
}

/// Replaces an input, for a user who has asked for just that.
pub(crate) fn rewrite(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), WriteError> {
    replace(path, |out| out.write_all(contents.as_ref()))
        .map_err(|cause| WriteError { path: path.to_owned(), cause })
}

/// Makes the missing directories too.
pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), WriteError> {
    write_with(path, |out| out.write_all(contents.as_ref()))
}

/// As [`write`], for contents that are streamed.
pub(crate) fn write_with(
    path: &Path,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), WriteError> {
    spare_inputs(path)?;
    replace(path, contents).map_err(|cause| WriteError { path: path.to_owned(), cause })
}

fn replace(path: &Path, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let fill = |file: &File| {
        let mut out = BufWriter::new(file);
        contents(&mut out)?;
        out.flush()
    };
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        // A device or a pipe is written to, never replaced.
        return fill(&File::create(path)?);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let directory = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(directory)?;
    let file = tempfile::Builder::new()
        .prefix(".litmus-")
        .permissions(existing.map_or(Permissions::from_mode(0o666), |metadata| metadata.permissions()))
        .tempfile_in(directory)?;
    fill(file.as_file())?;
    file.persist(&path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_keeps_the_old_file_and_leaves_no_other() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("new/results.json");
        write(&path, "old").unwrap();
        let failed = write_with(&path, |out| {
            out.write_all(b"half")?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert_eq!(failed.unwrap_err().blame(), Blame::Tool);
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    }

    #[test]
    fn a_link_is_followed() {
        let directory = tempfile::tempdir().unwrap();
        let (file, link) = (directory.path().join("file"), directory.path().join("link"));
        write(&file, "old").unwrap();
        std::os::unix::fs::symlink(&file, &link).unwrap();
        write(&link, "new").unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), "new");
    }
}
