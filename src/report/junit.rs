//! JUnit XML: a suite per backend and architecture, whose cases fail exactly when they fail the run.

use std::io::{self, Write};

use itertools::Itertools;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::words::{self, Length};
use super::{View, details};
use crate::base::exit::Exit;
use crate::base::text::{one_line, printable};
use crate::judge::results::{Gate, Promises, Results, TestResult, Verdict};
use crate::program::findings::Status;

pub(super) fn write(results: &Results, view: &View, out: &mut dyn Write) -> io::Result<()> {
    let mut report = Report::new("litmus");
    if let Some(elapsed) = view.elapsed {
        report.set_time(elapsed);
    }
    let targets = results.results.iter().into_group_map_by(|result| words::target(result));
    for (target, members) in targets.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)) {
        let mut suite = TestSuite::new(one_line(&target));
        let is_about = |promises: &&Promises| {
            (members[0].backend.as_ref(), members[0].arch) == (Some(&promises.backend), Some(promises.arch))
        };
        for (label, text) in results.promises.iter().filter(is_about).flat_map(super::promises::sentences) {
            suite.add_property((label, &*one_line(&text)));
        }
        suite.add_test_cases(members.into_iter().map(|result| case(result, &target, results.gate)));
        report.add_test_suite(suite);
    }
    if !results.left_out.is_empty() {
        let mut suite = TestSuite::new("left out");
        suite.add_test_cases(results.left_out.iter().map(|path| {
            let mut status = TestCaseStatus::skipped();
            status.set_message("it is in a subdirectory: add --recursive");
            let mut case = TestCase::new(one_line(path), status);
            case.set_classname("left out");
            case
        }));
        report.add_test_suite(suite);
    }
    let problems = results.problems().into_iter().map(|problem| (problem.file, problem.message));
    let problems = problems.chain(results.incomplete().map(|why| (None, why))).collect_vec();
    if !problems.is_empty() {
        let mut suite = TestSuite::new("errors");
        suite.add_test_cases(problems.iter().enumerate().map(|(at, (file, message))| {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status
                .set_message(one_line(message.lines().next().unwrap_or_default()))
                .set_description(printable(message));
            let mut case =
                TestCase::new(one_line(&file.clone().unwrap_or(format!("error {}", at + 1))), status);
            case.set_classname("errors");
            case
        }));
        report.add_test_suite(suite);
    }
    out.write_all(report.to_string().map_err(io::Error::other)?.as_bytes())
}

fn case(result: &TestResult, target: &str, gate: Gate) -> TestCase {
    let mut status = match (gate.exit(result), result.verdict) {
        (Exit::Broken, _) => TestCaseStatus::non_success(NonSuccessKind::Failure),
        // A known failure is no pass, and JUnit has no other word for one.
        (Exit::Success, Verdict::Skipped | Verdict::Broken) => TestCaseStatus::skipped(),
        (Exit::Success, _) => TestCaseStatus::success(),
        _ => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let known = match (result.known, result.failed_before()) {
        (true, _) => "known failure: ",
        (false, true) => "as in the baseline: ",
        (false, false) => "",
    };
    let description = details::plain(&details::of(result));
    status
        .set_message(format!("{known}{}", details::headline(result)))
        .set_type(result.verdict.to_string())
        .set_description(&description);

    let ran = result.engines.iter().filter(|engine| engine.status != Status::Skipped);
    let engines = ran.map(|engine| {
        let caveats = engine.notes.iter().filter(|_| engine.simulation.is_some()).cloned();
        let caveats = caveats.chain(super::sampled::footnote(engine));
        let text = words::hardware(engine).unwrap_or_else(|| words::cell(engine, Length::Long));
        format!(
            "{}: {}",
            words::engine(engine),
            [text].into_iter().chain(words::cut_list(engine)).chain(caveats).join("; ")
        )
    });
    let about = Some(result.test_file.about.trim().to_owned());
    let passed = matches!(status, TestCaseStatus::Success { .. });
    let notes = result.notes.iter().map(|note| note.message.clone());
    let output = about.into_iter().chain(engines).chain(notes).chain(passed.then_some(description));

    let mut case = TestCase::new(printable(&result.test), status);
    case.set_classname(one_line(target))
        .add_property(("verdict", words::verdict(result).as_str()))
        .set_system_out(printable(&output.filter(|line| !line.is_empty()).join("\n")));
    case
}
