//! Markdown for a CI job's summary: what needs attention first, and the rest folded away.

use itertools::Itertools;

use super::details::Remark;
use super::table::Table;
use super::words::{self, Length};
use super::{changes, details, footnotes, standings};
use crate::base::exit::Exit;
use crate::base::text::{counted, one_line, printable};
use crate::judge::results::{Results, TestResult};

// GitHub drops a summary of more than 1 MiB, so long lists are cut.
const MOST_ROWS: usize = 1500;
const MOST_DETAILS: usize = 100;

pub(super) fn render(results: &Results) -> String {
    let outcome = if results.exit() == Exit::Success { "passed" } else { "did not pass" };
    let mut blocks = vec![format!("## litmus {outcome}"), escape(&words::summary(results, |_, text| text))];
    let problems = results.problems();
    blocks.extend(
        problems.iter().take(MOST_DETAILS).map(|problem| code(&format!("error: {}", problem.message))),
    );
    blocks.extend(left_out(problems.len(), MOST_DETAILS, "error"));
    let warnings = results.test_warnings().map(|(_, warning)| warning).collect_vec();
    blocks.extend(warnings.iter().take(MOST_DETAILS).map(|warning| code(&format!("warning: {warning}"))));
    blocks.extend(left_out(warnings.len(), MOST_DETAILS, "warning"));
    blocks.extend(list(&changes::remarks(results, changes::NAMED)));
    if !results.promises.is_empty() {
        for standing in standings::of(results, usize::MAX).iter().take(MOST_DETAILS) {
            let targets = standing.targets.iter().map(|results| words::target(results[0])).join(", ");
            blocks.push(format!("**{}**", escape(&targets)));
            blocks.extend(list(&standing.remarks));
        }
    }

    let fails = |result: &TestResult| results.gate.exit(result) != Exit::Success;
    let (mut notable, rest): (Vec<_>, Vec<_>) =
        results.results.iter().partition(|result| words::needs_attention(result) || fails(result));
    notable.sort_by_key(|result| (!fails(result), result.verdict));
    blocks.extend(table(results, &notable));
    for result in notable.iter().take(MOST_DETAILS) {
        let title = format!("{}: {} ({})", words::verdict(result), result.test, words::target(result));
        let about = Some(escape(result.test_file.about.trim())).filter(|about| !about.is_empty());
        let body = about.into_iter().chain([code(&details::plain(&details::of(result)))]).join("\n\n");
        blocks.push(folded(&title, fails(result), &body));
    }
    blocks.extend(left_out(notable.len(), MOST_DETAILS, "explanation"));
    if !rest.is_empty() {
        let title = words::tally(rest.iter().copied()).into_iter().map(|(_, count)| count).join(", ");
        blocks.push(folded(&title, false, &table(results, &rest).join("\n\n")));
    }
    let notes = [footnotes::urgent(results), footnotes::quiet(results)].concat();
    blocks.extend(list(&notes[..notes.len().min(MOST_DETAILS)]));
    blocks.extend(left_out(notes.len(), MOST_DETAILS, "note"));
    blocks.join("\n\n").trim_end().to_owned() + "\n"
}

fn list(remarks: &[Remark]) -> Option<String> {
    let mut items = remarks.iter().map(|remark| format!("- **{}**: {}", remark.label, escape(&remark.text)));
    (!remarks.is_empty()).then(|| items.join("\n"))
}

fn table(results: &Results, shown: &[&TestResult]) -> Vec<String> {
    if shown.is_empty() {
        return Vec::new();
    }
    let table = Table::of_results(&results.results, &shown[..shown.len().min(MOST_ROWS)], Length::Long);
    let header = table.header.iter().map(|heading| escape(heading)).join(" | ");
    let rule = table.header.iter().map(|_| "---").join(" | ");
    let rows = table.rows.iter().map(|row| row.iter().map(|cell| escape(&cell.text)).join(" | "));
    let table = [header, rule].into_iter().chain(rows).map(|row| format!("| {row} |")).join("\n");
    [table].into_iter().chain(left_out(shown.len(), MOST_ROWS, "row")).collect()
}

fn left_out(count: usize, most: usize, noun: &str) -> Option<String> {
    (count > most).then(|| {
        format!("{} left out: the HTML and JSON formats have all.", counted((count - most) as u64, noun))
    })
}

fn folded(title: &str, open: bool, body: &str) -> String {
    let (open, title) = (if open { " open" } else { "" }, crate::base::text::xml(&one_line(title)));
    format!("<details{open}><summary>{title}</summary>\n\n{body}\n\n</details>")
}

/// A fence longer than any run of backticks inside.
fn code(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{}\n{fence}", printable(text.trim_end()))
}

/// Text on one line, that starts no markup.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in one_line(&text.replace('\n', " ")).char_indices() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' | '!' | '@' => {
                escaped.extend(['\\', c])
            }
            '-' | '+' | '=' if at == 0 && text.len() > 1 => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}
