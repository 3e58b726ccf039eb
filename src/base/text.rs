//! Small helpers for text that people read, and for keeping a user's text as text.

use std::borrow::Cow;

/// `text` on one line, with control characters spelt out, so that it cannot drive a terminal.
pub(crate) fn one_line(text: &str) -> Cow<'_, str> {
    spell_out(text, char::is_control)
}

/// As [`one_line`], but line ends and tabs stay.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    spell_out(text, |c| (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{fffe}' | '\u{ffff}'))
}

fn spell_out(text: &str, unsafe_char: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&unsafe_char) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if unsafe_char(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    Cow::Owned(safe)
}

/// `text` with a backslash in whatever a CI runner would take for a command: `::` at the start of a line,
/// and `##[` anywhere.
pub(crate) fn inert_in_logs(text: &str) -> Cow<'_, str> {
    if !text.contains("::") && !text.contains("##[") {
        return Cow::Borrowed(text);
    }
    let inert = |line: &str| {
        let shown = anstream::adapter::strip_str(line).to_string();
        let line = line.replace("##[", r"##\[");
        if shown.trim_start().starts_with("::") { line.replacen("::", r"\::", 1) } else { line }
    };
    Cow::Owned(text.split_inclusive('\n').map(inert).collect())
}

/// `text` as the content or a quoted attribute of an XML, SVG or HTML element.
pub(crate) fn xml(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in printable(text).chars() {
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\'' => escaped.push_str("&#39;"),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// `text` as one word of a shell command that is shown to the user.
pub(crate) fn shell_word(text: &str) -> String {
    super::shell::quote(&one_line(text))
}

/// `1,234,567`.
pub(crate) fn thousands(number: u64) -> String {
    let digits = number.to_string();
    let mut grouped = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// `1 test`, `2,000 tests`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", thousands(count), if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_text_stays_text() {
        assert_eq!(one_line("a\n\x1b[2Jb"), r"a\n\u{1b}[2Jb");
        assert_eq!(xml("</script>\"'&\0\n"), "&lt;/script&gt;&quot;&#39;&amp;\\u{0}\n");
        assert_eq!(shlex::split(&shell_word("it's $(x) `y`")).unwrap(), ["it's $(x) `y`"]);
        assert_eq!(shell_word("tests/2+2w.yaml"), "tests/2+2w.yaml");
    }

    #[test]
    fn no_line_is_a_workflow_command() {
        let inert = inert_in_logs("::error::a\n  ::stop-commands::b\nstd::c ##[error]d\n");
        assert_eq!(inert, "\\::error::a\n  \\::stop-commands::b\nstd::c ##\\[error]d\n");
        assert_eq!(inert_in_logs(&inert), inert);
    }

    #[test]
    fn numbers_are_grouped() {
        assert_eq!([0, 999, 1000, 1_234_567].map(thousands), ["0", "999", "1,000", "1,234,567"]);
        assert_eq!([counted(1, "run"), counted(20, "run")], ["1 run", "20 runs"]);
    }
}
