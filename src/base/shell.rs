//! Words of a POSIX shell.

use itertools::Itertools;

/// `word` as one word, exactly. A NUL, which no argument can hold, becomes U+FFFD.
pub(crate) fn quote(word: &str) -> String {
    let word = word.replace('\0', "\u{fffd}");
    shlex::try_quote(&word).expect("only a NUL cannot be quoted").into_owned()
}

/// A line that a shell splits into `words`.
pub(crate) fn join(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words.into_iter().map(|word| quote(word.as_ref())).join(" ")
}
