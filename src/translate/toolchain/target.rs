//! Compilers and flags that build for a system whose executables litmus can neither read nor run.

use itertools::Itertools;

use super::Error;

/// What a part of a target triple starts with, and the system that it means.
const FOREIGN: [(&str, &str); 10] = [
    ("windows", "Windows"),
    ("win32", "Windows"),
    ("mingw", "Windows"),
    ("cygwin", "Windows"),
    ("msys", "Windows"),
    ("msvc", "Windows"),
    ("darwin", "macOS"),
    ("macos", "macOS"),
    ("ios", "iOS"),
    ("apple", "macOS"),
];

/// A compiler for the system that litmus itself runs on is left to the `hardware` engine.
pub(super) fn check(triple: &str) -> Result<(), Error> {
    let has = |start: &str| triple.split('-').any(|part| part.starts_with(start));
    match FOREIGN.iter().find(|(start, _)| has(start)) {
        Some(&(_, system)) if !system.eq_ignore_ascii_case(std::env::consts::OS) => {
            Err(Error::OtherSystem { target: triple.to_owned(), system })
        }
        _ => Ok(()),
    }
}

/// The same for the last `--target` among these flags.
pub(super) fn check_flags(flags: &[String]) -> Result<(), Error> {
    let pairs = [""].into_iter().chain(flags.iter().map(String::as_str)).tuple_windows();
    let targets = pairs.filter_map(|(before, flag)| match before {
        "-target" | "--target" => Some(flag),
        _ => flag.strip_prefix("--target="),
    });
    targets.last().map_or(Ok(()), check)
}
