//! herd7's lists of tests: a file whose name starts with `@` has a path on each line.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::directory::EXTENSIONS;
use crate::read::input::{ErrorKind, InputError, Source, has_extension};
use crate::read::program::Language;

/// What some lists name.
#[derive(Default)]
pub(super) struct Listed {
    /// Files and directories, in order.
    pub paths: Vec<PathBuf>,
    /// The lines that name nothing. They do not stop the others.
    pub errors: Vec<InputError>,
}

/// The file of the list that `name` stands for: `dir/@all` itself, or else `tests.txt` for `@tests.txt`.
pub(super) fn file(name: &Path) -> Option<PathBuf> {
    if has_extension(name, &EXTENSIONS) || Language::of(name).is_some() || name.is_dir() {
        return None;
    }
    let bare = name.to_str().and_then(|name| name.strip_prefix('@')).map(Path::new);
    match bare.filter(|bare| !name.exists() && bare.exists()) {
        Some(bare) => Some(bare.to_owned()),
        None => name.file_name()?.as_encoded_bytes().starts_with(b"@").then(|| name.to_owned()),
    }
}

/// A path is relative to its list, and may be another list. Each list is read once, so circles do no harm.
pub(super) fn read(path: &Path) -> Result<Listed, InputError> {
    let mut listed = Listed::default();
    let mut seen: HashSet<PathBuf> = path.canonicalize().into_iter().collect();
    // The open lists, each with its next line and its last.
    let open = |source: Source| (1..=source.text().lines().count() as u32, source);
    let mut lists = vec![open(Source::read(path)?)];
    while let Some((lines, source)) = lists.last_mut() {
        let Some(line) = lines.next() else {
            lists.pop();
            continue;
        };
        let text = source.line_text(line).trim();
        if text.is_empty() || text.starts_with('#') {
            continue;
        }
        let entry = source.path().with_file_name(text);
        match (entry.canonicalize(), file(&entry)) {
            (Err(cause), _) => {
                let message = format!("cannot read the test that this line names: {cause}");
                let error = source.error(ErrorKind::Unreadable, source.line_span(line), message);
                listed
                    .errors
                    .push(error.help("a line is a path from the list's directory, or starts with `#`"));
            }
            (Ok(_), None) => listed.paths.push(entry),
            (Ok(real), Some(inner)) => match seen.insert(real).then(|| Source::read(&inner)) {
                Some(Ok(inner)) => lists.push(open(inner)),
                Some(Err(error)) => listed.errors.push(error),
                None => {}
            },
        }
    }
    if listed.paths.is_empty() && listed.errors.is_empty() {
        let error = InputError::new(ErrorKind::Invalid, "the list names no tests").in_file(path);
        return Err(error.help("put the path of a test on each line"));
    }
    Ok(listed)
}
