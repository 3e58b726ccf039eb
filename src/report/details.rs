//! What is said under a result that needs attention: each failure, why, and the next command.

use itertools::Itertools;

use super::{sampled, words};
use crate::base::arch::CModel;
use crate::base::text::{one_line, printable, shell_word};
use crate::judge::results::{Definition, NoteKind, TestResult};
use crate::program::findings::{Engine, EngineResult, Finding, Status};

/// A labelled remark, safe to print.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Remark {
    pub label: String,
    pub text: String,
    pub kind: RemarkKind,
    /// Lines that go under it, as they are.
    pub block: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum RemarkKind {
    Prose,
    /// It is never wrapped, so that it can be pasted.
    Command,
    /// It must not be missed.
    Alert,
}

impl Remark {
    pub(super) fn new(label: impl ToString, text: &str) -> Remark {
        let label = one_line(&label.to_string()).into_owned();
        Remark {
            label,
            text: one_line(text.trim()).into_owned(),
            kind: RemarkKind::Prose,
            block: String::new(),
        }
    }

    pub(super) fn is_command(&self) -> bool {
        self.kind == RemarkKind::Command
    }

    pub(super) fn of_kind(self, kind: RemarkKind) -> Remark {
        Remark { kind, ..self }
    }
}

/// As lines of plain text.
pub(super) fn plain(remarks: &[Remark]) -> String {
    let lines = |remark: &Remark| {
        let block = remark.block.lines().map(|line| format!("\n  {line}"));
        format!("{}: {}{}", remark.label, remark.text, block.collect::<String>())
    };
    remarks.iter().map(lines).join("\n")
}

pub(super) fn of(result: &TestResult) -> Vec<Remark> {
    let mut remarks = failures(result);
    remarks.extend(
        result.ran(Engine::Hardware).filter_map(|run| Some(Remark::new("hardware", &counts(result, run)?))),
    );
    remarks.extend(sampled::remarks(result));
    remarks.extend(result.engines.iter().filter(|engine| !engine.steps.is_empty()).map(|engine| Remark {
        block: engine.steps.iter().map(|step| one_line(step)).join("\n"),
        ..Remark::new(engine.engine, "the schedule, step by step:")
    }));
    let cut_short = result.engines.iter().filter(|engine| {
        engine.engine.is_complete() || engine.hardware.is_some() || !engine.unsettled.is_empty()
    });
    remarks.extend(
        cut_short.filter(|engine| engine.status != Status::Skipped).filter_map(|engine| {
            Some(Remark::new(engine.engine, &with_setup(engine, engine.reason.as_ref()?)))
        }),
    );
    let causes = result.notes.iter().filter(|note| note.kind == NoteKind::Compiler);
    remarks.extend(causes.map(|note| Remark::new("cause", &note.message).of_kind(RemarkKind::Alert)));
    remarks.extend(beyond_the_mapping(result));
    remarks.extend(unjudged_c(result).map(|message| Remark::new("not run", message)));
    let reasons = result.deciding_failures().filter_map(|failure| failure.known.as_ref()).unique();
    remarks.extend(reasons.map(|why| Remark::new("known", &why.split_whitespace().join(" "))));
    remarks.extend(super::changes::of_result(result));
    remarks.extend(commands(result));
    remarks
}

/// The first failure, or else why there is no answer, in one line.
pub(super) fn headline(result: &TestResult) -> String {
    let failure = first_failure(result).map(|(engine, failure)| (engine, &failure.message));
    let unfinished = result.engines.iter().sorted_by_key(|engine| engine.status);
    let mut reasons = unfinished.filter_map(|engine| Some((engine, engine.reason.as_ref()?)));
    if let (None, Some(message)) = (failure, unjudged_c(result)) {
        return one_line(message).into_owned();
    }
    let contradiction = result.notes.iter().find(|note| note.kind == NoteKind::Contradiction);
    if let (None, Some(note)) = (failure, contradiction) {
        return one_line(&note.message).into_owned();
    }
    match failure.or_else(|| reasons.next()) {
        Some((engine, text)) => one_line(&format!("{}: {text}", words::engine(engine))).into_owned(),
        None => {
            super::changes::of_result(result).map_or_else(|| words::verdict(result), |change| change.text)
        }
    }
}

fn unjudged_c(result: &TestResult) -> Option<&str> {
    Some(&result.notes.iter().find(|note| note.kind == NoteKind::UnjudgedC)?.message)
}

pub(super) fn first_failure(result: &TestResult) -> Option<(&EngineResult, &Finding)> {
    result.deciding_failures().find_map(|engine| Some((engine, engine.failures.first()?)))
}

/// A failure that several engines found is told once.
fn failures(result: &TestResult) -> Vec<Remark> {
    let told = result.engines.iter().filter(|engine| {
        let explained = engine.failures.iter().any(|failure| failure.explanation.is_some());
        result.deciding_failures().any(|deciding| std::ptr::eq(deciding, *engine))
            || (explained && result.deciding_failures().next().is_none())
    });
    let found =
        told.flat_map(|engine| engine.failures.iter().map(move |failure| (engine, failure))).collect_vec();
    let short = |failure: &Finding| failure.explanation.as_ref().map(|explanation| explanation.short.clone());
    let told_before = |at: usize| {
        let (engine, failure) = found[at];
        let repeats = |(earlier, other): &(&EngineResult, &Finding)| {
            other.kind == failure.kind
                && earlier.engine != engine.engine
                && !engine.engine.judges_machine_code()
        };
        short(failure).is_none() && found[..at].iter().any(repeats)
    };
    let mut blocks_seen = Vec::new();
    let remark = |at: usize| {
        let (engine, failure) = found[at];
        let block = short(failure).filter(|block| !blocks_seen.contains(block)).unwrap_or_default();
        blocks_seen.push(block.clone());
        let remark = Remark::new(engine.engine, &with_setup(engine, &failure.message));
        Remark { block: printable(block.trim_end()).into_owned(), ..remark }
    };
    (0..found.len()).filter(|&at| !told_before(at)).map(remark).collect()
}

/// Hardware broke where the standard mapping passes, and no model of the real code says why.
fn beyond_the_mapping(result: &TestResult) -> Option<Remark> {
    let has = |engine, status| result.ran(engine).any(|ran| ran.status == status);
    let unexplained = has(Engine::Hardware, Status::Broken) && has(Engine::Isa, Status::Ok);
    let text = "the standard mapping passes, so the compiler, the CPU or the model is at fault: \
                add --engine compiled to tell which";
    (unexplained && result.ran(Engine::Compiled).next().is_none())
        .then(|| Remark::new("cause", text).of_kind(RemarkKind::Alert))
}

fn with_setup(engine: &EngineResult, text: &str) -> String {
    let setup = words::setup(engine);
    if setup.is_empty() { text.to_owned() } else { format!("{text} ({setup})") }
}

fn counts(result: &TestResult, run: &EngineResult) -> Option<String> {
    let text = words::hardware(run).filter(|_| run.status == Status::Broken)?;
    Some(if result.ran(Engine::Hardware).nth(1).is_some() { with_setup(run, &text) } else { text })
}

fn commands(result: &TestResult) -> Vec<Remark> {
    let Some(arch) = result.arch.filter(|_| result.backend.is_some() || result.program) else {
        return Vec::new();
    };
    let test = argument(&result.test, Some(&result.test_file));
    let backend = result
        .backend
        .iter()
        .map(|name| format!(" --backend {}", argument(name, result.backend_file.as_deref())));
    let subject = format!("{test}{} --arch {arch}", backend.format(""));
    let explain = result.deciding_failures().find(|engine| engine.engine.is_complete()).map(|engine| {
        let compiler = engine.compiler.iter().map(|compiler| {
            let flags = shell_word(&compiler.flags.iter().map(|flag| shell_word(flag)).join(" "));
            format!(" --engine {} --cc {} --cflags {flags}", engine.engine, shell_word(&compiler.cc))
        });
        let model = engine.c_model.filter(|model| *model != CModel::default());
        let flags: String = compiler.chain(model.map(|model| format!(" --c-model {model}"))).collect();
        Remark::new("explain", &format!("litmus explain {subject}{flags}"))
    });
    let tokens =
        result.ran(Engine::Shuttle).flat_map(|engine| &engine.failures).filter_map(|f| f.replay.as_ref());
    let replay = tokens.map(|token| {
        Remark::new(
            "replay",
            &format!("litmus run {subject} --engine shuttle --replay {}", shell_word(token)),
        )
    });
    let commands = explain.into_iter().chain(replay).map(|remark| remark.of_kind(RemarkKind::Command));
    commands.chain(sampled::replays(result, &subject)).collect()
}

/// What names a test or a backend on the command line.
fn argument(name: &str, definition: Option<&Definition>) -> String {
    match definition.and_then(|definition| definition.path.as_ref()) {
        Some(path) if path.starts_with('-') => shell_word(&format!("./{path}")),
        Some(path) => shell_word(path),
        None => shell_word(name),
    }
}
