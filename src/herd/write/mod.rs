//! Writing a program as a herd file.

/// `name`, with only the characters that herd7 allows in a test's name.
pub(super) fn test_name(name: &str) -> String {
    name.replace(|letter: char| !letter.is_ascii_alphanumeric() && !"_/.-+[]".contains(letter), "_")
}
