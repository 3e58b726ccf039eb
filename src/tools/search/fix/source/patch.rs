//! The difference between two versions, as a patch for `git apply` and `patch -p1`.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use similar::{Algorithm, DiffTag};

use super::code::{Code, Version};

const CONTEXT_LINES: usize = 3;

#[derive(Clone, Debug, Default)]
pub(crate) struct Patch {
    /// In the files' own encoding, and with their line ends.
    pub bytes: Vec<u8>,
    /// Where it applies, unless that is the current directory.
    pub directory: Option<PathBuf>,
}

pub(super) fn here() -> PathBuf {
    Path::new(".").canonicalize().unwrap_or_default()
}

impl Patch {
    pub(super) fn between(code: &Code, old: &Version, new: &Version) -> Patch {
        let text = |version: &Version, path: &Path| {
            version
                .texts
                .get(path)
                .or(code.original(path).map(|file| &file.text))
                .cloned()
                .unwrap_or_default()
        };
        let paths = old.texts.keys().merge(new.texts.keys()).dedup();
        let paths = paths.filter(|path| text(old, path) != text(new, path)).collect_vec();
        // Neither tool takes a path that leads out of its directory.
        let (here, holds_all) = (here(), |folder: &&Path| paths.iter().all(|path| path.starts_with(folder)));
        let around = paths.first().and_then(|first| first.ancestors().skip(1).find(holds_all));
        let directory = around.filter(|_| !holds_all(&&*here)).map(Path::to_owned);
        let mut bytes = Vec::new();
        for path in &paths {
            let name = path.strip_prefix(directory.as_ref().unwrap_or(&here)).unwrap_or(path);
            bytes.extend([&b"--- "[..], &label("a/", name), b"\n+++ ", &label("b/", name), b"\n"].concat());
            hunks(&text(old, path), &text(new, path), &mut bytes);
        }
        Patch { bytes, directory }
    }
}

/// A name with a space ends at a tab, and one with worse is quoted as in C.
fn label(side: &str, name: &Path) -> Vec<u8> {
    let name = [side.as_bytes(), name.as_os_str().as_bytes()].concat();
    let is_plain = |byte: &u8| !byte.is_ascii_control() && !matches!(byte, b'"' | b'\\');
    if name.iter().all(is_plain) {
        let ending: &[u8] = if name.contains(&b' ') { b"\t" } else { b"" };
        return [&name, ending].concat();
    }
    let escaped = name
        .iter()
        .flat_map(|byte| if is_plain(byte) { vec![*byte] } else { format!("\\{byte:03o}").into() });
    [b'"'].into_iter().chain(escaped).chain([b'"']).collect()
}

/// The crate's own writer takes only UTF-8, and ends a line at a lone carriage return.
fn hunks(old: &[u8], new: &[u8], out: &mut Vec<u8>) {
    let [old, new] = [old, new].map(|text| text.split_inclusive(|&byte| byte == b'\n').collect_vec());
    for hunk in
        similar::group_diff_ops(similar::capture_diff_slices(Algorithm::Myers, &old, &new), CONTEXT_LINES)
    {
        out.extend(format!("{}\n", similar::udiff::UnifiedHunkHeader::new(&hunk)).bytes());
        for (tag, before, after) in hunk.iter().map(similar::DiffOp::as_tag_tuple) {
            let (mark, added) = if tag == DiffTag::Equal { (b' ', &[][..]) } else { (b'-', &new[after]) };
            for (mark, line) in
                old[before].iter().map(|line| (mark, line)).chain(added.iter().map(|line| (b'+', line)))
            {
                let ending: &[u8] =
                    if line.ends_with(b"\n") { b"" } else { b"\n\\ No newline at end of file\n" };
                out.extend([&[mark], *line, ending].concat());
            }
        }
    }
}
