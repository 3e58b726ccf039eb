//! GitHub Actions workflow commands, which become annotations on the test's file.

use std::io::{self, Write};

use itertools::Itertools;

use super::{changes, details, footnotes, words};
use crate::base::exit::Exit;
use crate::base::text::{printable, thousands};
use crate::judge::results::{Results, TestResult};

/// GitHub keeps this many annotations of each level from one step, and drops the rest without a word.
const MOST: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Level {
    Error,
    Warning,
    Notice,
}

struct Annotation {
    title: String,
    file: Option<String>,
    line: Option<u32>,
    message: String,
}

pub(super) fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let problems = results.problems().into_iter().map(|problem| Annotation {
        file: problem.file,
        line: problem.line,
        ..Annotation::of_run(problem.message)
    });
    let errors = results.incomplete().map(Annotation::of_run).into_iter().chain(problems).collect();
    let suspect = results.test_warnings().map(|(result, warning)| Annotation {
        file: result.test_file.path.clone(),
        ..Annotation::of_run(warning.to_owned())
    });
    let warnings = footnotes::alerts(results).into_iter().map(Annotation::of_run).chain(suspect).collect();
    let promises = super::promises::remarks(results);
    let promises = [changes::remarks(results, changes::NAMED), promises].concat();
    let promises = promises.iter().map(|remark| format!("{}: {}", remark.label, remark.text)).join("\n");
    let notices = Vec::from_iter((!promises.is_empty()).then(|| Annotation::of_run(promises)));
    for (level, general) in [(Level::Error, errors), (Level::Warning, warnings), (Level::Notice, notices)] {
        let of_level = results.results.iter().filter(|result| level_of(results, result) == Some(level));
        let worst_first =
            of_level.sorted_by_key(|result| (result.known, result.failed_before(), result.verdict));
        let count = general.len() + worst_first.len();
        let shown = if count > MOST { MOST - 1 } else { count };
        let rest = (count > shown).then(|| {
            let rest = thousands((count - shown) as u64);
            Annotation::of_run(format!("and {rest} more: the job's summary and the reports have them"))
        });
        let annotations = general.into_iter().chain(worst_first.map(Annotation::of_result));
        annotations.take(shown).chain(rest).try_for_each(|annotation| annotation.write(level, out))?;
    }
    Ok(())
}

fn level_of(results: &Results, result: &TestResult) -> Option<Level> {
    match results.gate.exit(result) {
        Exit::Success if result.known || result.failed_before() => Some(Level::Notice),
        Exit::Success => words::needs_attention(result).then_some(Level::Warning),
        _ => Some(Level::Error),
    }
}

impl Annotation {
    fn of_run(message: String) -> Annotation {
        Annotation { title: "litmus".to_owned(), file: None, line: None, message }
    }

    fn of_result(result: &TestResult) -> Annotation {
        let title = format!("{} is {} ({})", result.test, words::verdict(result), words::target(result));
        let why = Some(details::plain(&details::of(result))).filter(|why| !why.is_empty());
        let failure = details::first_failure(result).map(|(_, failure)| failure);
        Annotation {
            message: format!("{title}\n{}", why.unwrap_or_else(|| details::headline(result))),
            title,
            file: failure.and_then(|failure| failure.file.clone()).or_else(|| result.test_file.path.clone()),
            line: failure.and_then(|failure| failure.line),
        }
    }

    fn write(self, level: Level, out: &mut dyn Write) -> io::Result<()> {
        let line = self.line.filter(|_| self.file.is_some()).map(|line| format!("line={line}"));
        let file = self.file.map(|file| format!("file={}", property(file.trim_start_matches("./"))));
        let properties =
            file.into_iter().chain(line).chain([format!("title={}", property(&self.title))]).join(",");
        writeln!(out, "::{level} {properties}::{}", data(&self.message))
    }
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
