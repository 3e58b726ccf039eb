//! GitHub Actions workflow commands, which become annotations on the test's file.

use std::io::{self, Write};

use itertools::Itertools;

use super::{details, footnotes, words};
use crate::base::exit::Exit;
use crate::base::text::printable;
use crate::judge::results::Results;

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Level {
    Error,
    Warning,
    Notice,
}

pub(super) fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let mut annotate =
        |level: Level, title: &str, file: Option<&String>, line: Option<u32>, message: &str| {
            let line = line.filter(|_| file.is_some()).map(|line| format!("line={line}"));
            let file = file.map(|file| format!("file={}", property(file.trim_start_matches("./"))));
            let properties =
                file.into_iter().chain(line).chain([format!("title={}", property(title))]).join(",");
            writeln!(out, "::{level} {properties}::{}", data(message))
        };
    for problem in results.problems() {
        annotate(Level::Error, "litmus", problem.file.as_ref(), problem.line, &problem.message)?;
    }
    if let Some(why) = &results.incomplete() {
        annotate(Level::Error, "litmus", None, None, why)?;
    }
    for alert in footnotes::alerts(results) {
        annotate(Level::Warning, "litmus", None, None, &alert)?;
    }
    for result in &results.results {
        let level = match results.gate.exit(result) {
            Exit::Success if result.known => Level::Notice,
            Exit::Success if words::needs_attention(result) => Level::Warning,
            Exit::Success => continue,
            _ => Level::Error,
        };
        let title = format!("{} is {} ({})", result.test, words::verdict(result), words::target(result));
        let line = details::first_failure(result).and_then(|(_, failure)| failure.line);
        let message = format!("{title}\n{}", details::plain(&details::of(result)));
        annotate(level, &title, result.test_file.path.as_ref(), line, &message)?;
    }
    Ok(())
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
