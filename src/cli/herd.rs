//! What the command line does for herd files alone: herd7's spelling of a flag, and `litmus explain`.

use std::ffi::OsString;
use std::path::Path;

use super::{explain, terminal};
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::base::files;
use crate::base::text::one_line;
use crate::judge::herd::{self, Account};
use crate::judge::run::{self, Settings, Subject};
use crate::read::input::Source;
use crate::report::style::HEADING;
use crate::report::svg;
use crate::translate;

/// Puts `--hexa` for the `-hexa true` of `litmus run`, which would otherwise be `-h` and other letters.
pub(super) fn respelled(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments = arguments.peekable();
    let mut plain: Vec<OsString> = Vec::new();
    while let Some(argument) = arguments.next() {
        let has = |word: &str| plain.iter().any(|earlier| earlier == word);
        if argument != "-hexa" || !has("run") || has("--") {
            plain.push(argument);
        } else if arguments
            .next_if(|next| next == "true" || next == "false")
            .is_none_or(|next| next == "true")
        {
            plain.push("--hexa".into());
        }
    }
    plain
}

/// Tells the answer, and the execution that decides it or what stands in the way of one.
pub(super) fn explain(source: &Source, settings: &Settings, drawing: Option<&Path>) -> Result<Exit, Error> {
    let test = translate::herd::parse(source)?;
    let subjects = [Subject::Herd(source.clone())];
    let results = run::check(&subjects, &[], settings, &terminal::progress("Checking", 0))?;
    results.test_warnings().for_each(|(_, warning)| terminal::warning(warning));
    let Some((result, answer)) = results.results.iter().find_map(|it| Some((it, it.answer.as_ref()?))) else {
        return explain::print(&results);
    };
    let Account { model, executions, absence } = herd::explain(source, &test, &settings.options)?;
    let mut text = format!("{HEADING}{} under {model}: {}{HEADING:#}\n", test.name, answer.observation);
    let condition = answer.log.lines().filter(|line| line.starts_with("Condition "));
    text.extend(condition.map(|line| format!("{}: {}\n", one_line(line), answer.reply)));
    let reasons = result.engines.iter().filter_map(|engine| engine.reason.as_ref());
    text.extend(reasons.map(|reason| format!("note: {}\n", one_line(reason))));
    text.extend(absence.map(|absence| format!("\n{absence}\n")));
    for (headline, explanation) in &executions {
        text += &format!("\n{HEADING}{}{HEADING:#}\n\n{}\n", one_line(headline), explanation.full);
    }
    terminal::print(text)?;
    if let Some(path) = drawing {
        match executions.iter().find_map(|(_, explanation)| explanation.graph.as_ref()) {
            Some(graph) => files::write(path, svg::draw(graph))?,
            None => terminal::warning(format!(
                "{} was not written: there is no execution to draw",
                path.display()
            )),
        }
    }
    Ok(results.exit())
}
