//! A compiler's or a linker's refusal of a program, as the user's error.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::base::process::excerpt;
use crate::base::text::one_line;
use crate::read::program::Sources;

/// How the linkers say that the program itself is at fault.
const UNLINKABLE: [&str; 4] =
    ["undefined reference to", "undefined symbol", "multiple definition of", "duplicate symbol"];
const NO_MAIN: [&str; 3] =
    ["undefined reference to `main'", "undefined reference to 'main'", "undefined symbol: main\n"];

#[derive(Clone, Debug)]
pub(crate) struct Complaint {
    pub file: PathBuf,
    pub line: Option<u32>,
    message: String,
}

impl Complaint {
    /// None if the fault is not the program's: a library or a part of the compiler is missing, say.
    pub(super) fn of(output: &str, sources: &Sources, compiler: &str) -> Option<Complaint> {
        let first = sources.units[0].source.path();
        let name = one_line(&first.to_string_lossy()).into_owned();
        if NO_MAIN.iter().any(|words| output.contains(words)) {
            let message = format!(
                "{name} has no `main`: write a small client that starts the threads, and list both files \
                 under `program:` in a YAML test"
            );
            return Some(Complaint { file: first.to_owned(), line: None, message });
        }
        let errors = output.lines().filter(|line| line.contains(" error: ") || line.contains(" Error: "));
        let unlinkable = |line: &&str| UNLINKABLE.iter().any(|words| line.contains(words));
        let (verb, place) = match (output.lines().find(unlinkable), errors.filter_map(place).next()) {
            (Some(line), _) => ("link", place(line)),
            (None, Some(place)) => ("compile", Some(place)),
            (None, None) => return None,
        };
        let message = format!("{name} does not {verb} with {}{}", one_line(compiler), excerpt(output));
        let (file, line) = place.map_or((first, None), |(file, line)| (file, Some(line)));
        Some(Complaint { file: file.to_owned(), line, message })
    }
}

/// The start of `lock.c:12:5: error: …`, which may follow the linker's name.
fn place(line: &str) -> Option<(&Path, u32)> {
    line.split(": ").take(2).find_map(|part| {
        let (file, rest) = part.split_once(':')?;
        Some((Path::new(file), rest.split(':').next()?.parse().ok()?))
    })
}

pub(super) fn lacks_integers(output: &str) -> bool {
    let is_integer = |name: &str| name.trim_start_matches('u').starts_with("int") && name.ends_with("_t");
    output.lines().filter(|line| line.contains(" error: ")).flat_map(|line| line.split('\'')).any(is_integer)
}

pub(super) fn lacks_cpp(output: &str) -> bool {
    ["cannot execute 'cc1plus'", "cannot find -l:libstdc++.a"].iter().any(|words| output.contains(words))
}

pub(super) fn lacks_libatomic(output: &str) -> bool {
    output
        .lines()
        .any(|line| line.contains("find") && (line.contains("-latomic") || line.contains("libatomic.a")))
}

impl fmt::Display for Complaint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
