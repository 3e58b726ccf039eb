//! Keeps a user's text as text inside C.

use std::fmt::Write;

/// A comment of one line.
pub(crate) fn comment(text: &str) -> String {
    let mut inside = String::new();
    for c in text.chars() {
        // These pairs would end the comment, nest another, or start a trigraph.
        if matches!((inside.chars().next_back(), c), (Some('*'), '/') | (Some('/'), '*') | (Some('?'), '?')) {
            inside.push(' ');
        }
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        inside.push(if c.is_control() || reorders { ' ' } else { c });
    }
    format!("/* {} */", inside.trim())
}

/// A string literal with exactly these bytes. It is no format string: `%` stays as it is.
pub(crate) fn string_literal(text: &str) -> String {
    let mut literal = String::from('"');
    for byte in text.bytes() {
        let _ = match byte {
            b'"' | b'\\' | b'?' => write!(literal, "\\{}", char::from(byte)),
            b' '..=b'~' => write!(literal, "{}", char::from(byte)),
            _ => write!(literal, "\\{byte:03o}"),
        };
    }
    literal + "\""
}
