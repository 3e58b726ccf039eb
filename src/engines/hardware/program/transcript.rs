//! Reads what the launcher prints, and says what it means. A run counts only when all of it has come.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use signal_hook::consts::SIGILL;

use crate::base::arch::Isa;
use crate::base::process::Ending;
use crate::base::text::{one_line, printable, thousands};
use crate::engines::hardware::error::Error;
use crate::engines::hardware::machine::parse_description;
use crate::engines::hardware::protocol::MAX_OUTCOMES;
use crate::program::findings::{
    self, Engine, EngineResult, Explanation, Finding, FindingKind, Hardware, Outcomes, Status,
};
use crate::read::input::limits;

/// How a loader or an emulator says that the program never started.
const REFUSALS: [&str; 4] = [
    "error while loading shared libraries",
    "' not found (required by",
    ": Could not open '",
    "Invalid ELF image",
];
/// How many different endings are told, and how many of the last lines of output with each.
const MOST_FAILURES: usize = 4;
const LINES_SHOWN: usize = 10;

type Observed = BTreeMap<String, u64>;

/// All that the launcher has reported.
#[derive(Debug)]
pub(crate) struct Launches {
    pub(super) machine: Option<findings::Machine>,
    name: String,
    isa: Option<Isa>,
    asked: u64,
    /// The runs that have finished, those that count for nothing included.
    finished: u64,
    done: bool,
    counts: Hardware,
    discarded: u64,
    outcomes: BTreeMap<Observed, u64>,
    unlisted: bool,
    /// With what the first such execution printed.
    failures: Vec<(Ending, String)>,
    /// The run that is under way, and its execution that is.
    run: Run,
    observed: Observed,
    garbled: Option<String>,
}

#[derive(Debug, Default)]
struct Run {
    passed: BTreeMap<Observed, u64>,
    iterations: u64,
    broken: u64,
    discarded: u64,
    failures: Vec<(Ending, String)>,
}

impl Launches {
    /// For the machine `name`.
    pub(crate) fn new(name: &str, isa: Option<Isa>) -> Launches {
        Launches {
            machine: None,
            name: name.to_owned(),
            isa,
            asked: 0,
            finished: 0,
            done: false,
            counts: Hardware::default(),
            discarded: 0,
            outcomes: BTreeMap::new(),
            unlisted: false,
            failures: Vec::new(),
            run: Run::default(),
            observed: Observed::new(),
            garbled: None,
        }
    }

    /// Lines that are not the launcher's, such as a login's greeting, are passed over.
    pub(crate) fn read(&mut self, line: &str) {
        if self.garbled.is_none() && self.understand(line).is_none() {
            self.garbled = Some(line.chars().take(100).collect());
        }
    }

    /// Whether it is all there, now that no more will come.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let machine = self.name.clone();
        match self.garbled.clone() {
            Some(line) => Err(Error::Garbled { machine, line }),
            None if !self.done => Err(Error::Truncated { machine }),
            None => Ok(()),
        }
    }

    /// That the machine cannot run the program, which is no failure of the program's.
    pub(crate) fn refusal(&self) -> Option<Error> {
        let why = self.failures.iter().find_map(|(ending, output)| match ending {
            // On the other architectures, that is how a compiler traps.
            Ending::Signalled(SIGILL) if self.isa == Some(Isa::Aarch64) => {
                Some("it has an instruction that this CPU lacks; check --arch and --cflags")
            }
            Ending::Exited(_) => {
                output.lines().find(|line| REFUSALS.iter().any(|words| line.contains(words)))
            }
            _ => None,
        })?;
        Some(Error::Refused { machine: self.name.clone(), why: one_line(why).into_owned() })
    }

    fn understand(&mut self, line: &str) -> Option<()> {
        let (kind, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
        let fields = || Some(rest.strip_suffix('.')?.split(' ').collect_vec()).filter(|_| !self.done);
        let text = |hex: &str| Some(String::from_utf8_lossy(&hex::decode(hex).ok()?).into_owned());
        match (kind, fields().as_deref()) {
            ("litmus-machine", _) if self.machine.is_none() => {
                self.machine = Some(parse_description(&self.name, line)?);
            }
            ("litmus-runs", Some([runs, ""])) => self.asked = runs.parse().ok()?,
            ("litmus-observed", Some([pair, ""])) => self.observe(&text(pair)?),
            ("litmus-ended", Some([how, code, output, ""])) => {
                self.end(how, code.parse().ok()?, text(output)?)?
            }
            ("litmus-run", Some([nanoseconds, ""])) => self.finish_run(nanoseconds.parse().ok()?)?,
            ("litmus-done", Some([""])) => {
                let hung = self.failures.iter().any(|(ending, _)| matches!(ending, Ending::TimedOut(_)));
                self.done =
                    (self.machine.is_some() && (hung || self.finished == self.asked)).then_some(true)?;
            }
            (
                "litmus-machine" | "litmus-runs" | "litmus-observed" | "litmus-ended" | "litmus-run"
                | "litmus-done",
                _,
            ) => {
                return None;
            }
            _ => {}
        }
        Some(())
    }

    /// The program prints it, so it may be anything.
    fn observe(&mut self, pair: &str) {
        let Some((name, Ok(value))) = pair.rsplit_once('=').map(|(name, value)| (name, value.parse())) else {
            return;
        };
        if self.observed.len() < limits::OBSERVED || self.observed.contains_key(name) {
            self.observed.insert(name.to_owned(), value);
        }
    }

    fn end(&mut self, how: &str, code: i32, output: String) -> Option<()> {
        let observed = std::mem::take(&mut self.observed);
        let ending = match how {
            "discarded" => {
                self.run.discarded += 1;
                return Some(());
            }
            "passed" => None,
            "exited" => Some(Ending::Exited(code)),
            "killed" => Some(Ending::Signalled(code)),
            "hung" => Some(Ending::TimedOut(Duration::from_millis(code.try_into().ok()?))),
            _ => return None,
        };
        self.run.iterations += 1;
        match ending {
            None => self.unlisted |= !count(&mut self.run.passed, observed, 1),
            Some(ending) => {
                self.run.broken += 1;
                note(&mut self.run.failures, ending, output);
            }
        }
        Some(())
    }

    fn finish_run(&mut self, nanoseconds: u64) -> Option<()> {
        let Run { passed, iterations, broken, discarded, failures } = std::mem::take(&mut self.run);
        (iterations + discarded > 0).then_some(())?;
        self.discarded += discarded;
        self.finished += 1;
        self.counts.add(&Hardware {
            runs: u64::from(iterations > 0),
            broken_runs: u64::from(broken > 0),
            iterations,
            broken_iterations: broken,
            seconds: nanoseconds as f64 / 1e9,
            ..Hardware::default()
        });
        for (observed, times) in passed {
            self.unlisted |= !count(&mut self.outcomes, observed, times);
        }
        failures.into_iter().for_each(|(ending, output)| note(&mut self.failures, ending, output));
        Some(())
    }

    /// None if the program never ran. `stopped` says why the launcher ended, in case that was too soon.
    pub(crate) fn result(&self, stopped: &str) -> Option<EngineResult> {
        let machine = self.machine.clone().filter(|_| self.refusal().is_none())?;
        if self.counts.runs == 0 {
            let why = "an assumption was false in every execution";
            return self.done.then(|| EngineResult::skipped(Engine::Hardware, why));
        }
        let status = match self.done {
            _ if self.counts.broken_runs > 0 => Status::Broken,
            true => Status::Ok,
            false => Status::Inconclusive,
        };
        let discarded = (self.discarded > 0).then(|| {
            format!(
                "an assumption was false in {} more executions, which do not count",
                thousands(self.discarded)
            )
        });
        Some(EngineResult {
            reason: (!self.done)
                .then(|| format!("after {} of {} runs, {stopped}", self.finished, self.asked)),
            failures: self.failures.iter().take(MOST_FAILURES).map(finding).collect(),
            outcomes: Arc::new(self.outcomes()),
            outcomes_cut: self.unlisted,
            notes: discarded.into_iter().collect(),
            hardware: Some(Box::new(Hardware {
                emulated: machine.emulator.is_some(),
                machine,
                ..self.counts.clone()
            })),
            ..EngineResult::new(Engine::Hardware, status)
        })
    }

    fn outcomes(&self) -> Outcomes {
        let names: Arc<[String]> =
            self.outcomes.keys().flat_map(Observed::keys).sorted().dedup().cloned().collect();
        let values =
            |observed: &Observed| names.iter().map(|name| observed.get(name).map_or(0, |&it| it)).collect();
        let rows = self.outcomes.iter().map(|(observed, &times)| (values(observed), times));
        Outcomes::observed(Arc::clone(&names), rows)
    }
}

/// False if there is no room for another outcome.
fn count(outcomes: &mut BTreeMap<Observed, u64>, observed: Observed, times: u64) -> bool {
    let fits = outcomes.len() < MAX_OUTCOMES || outcomes.contains_key(&observed);
    if fits {
        *outcomes.entry(observed).or_default() += times;
    }
    fits
}

fn note(failures: &mut Vec<(Ending, String)>, ending: Ending, output: String) {
    if failures.iter().all(|(known, _)| *known != ending) {
        failures.push((ending, output));
    }
}

fn finding((ending, output): &(Ending, String)) -> Finding {
    let finding = match ending {
        Ending::TimedOut(_) => Finding::new(
            FindingKind::Hang,
            format!("hang: the program {ending}; if it is only slow, raise --hang-time"),
        ),
        _ => Finding::new(FindingKind::Fault, format!("the program {ending}")),
    };
    let output = printable(output.trim());
    let short = output.lines().tail(LINES_SHOWN).join("\n");
    let explanation = Explanation { short, full: output.into_owned(), ..Explanation::default() };
    Finding { explanation: (!explanation.full.is_empty()).then(|| Arc::new(explanation)), ..finding }
}
