//! What a search for a fix ends with, for JSON and for people.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use super::Settings;
use super::solver::{Halt, Problem, Solver, Status};
use crate::base::arch::{Arch, CModel};
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::base::text::{counted, one_line, printable};
use crate::engines::explore::Limit;
use crate::engines::standards::Reliance;
use crate::report::style::{BAD, GOOD, HEADING, WARN};
use crate::tools::search::Target;

/// The target that [`Settings::targets`] puts first.
const C11: usize = 0;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Repair {
    /// The name of the test or the backend.
    pub subject: String,
    pub arches: Vec<Arch>,
    pub c_model: CModel,
    /// What `cost` is in.
    pub unit: &'static str,
    /// Cheapest first. Each is minimal: weakening any one of its changes breaks it.
    pub fixes: Vec<Answer>,
    /// There is no other minimal fix.
    pub all_fixes: bool,
    /// A cheaper one that holds on the architectures and not in C11.
    pub fragile: Option<Answer>,
    /// What the first fix can do without, as a further change to it.
    pub unneeded: Option<Answer>,
    /// The tests, each with a target, that fail even with the strongest orders.
    pub beyond_repair: Vec<String>,
    /// Why there may be a fix, or a cheaper one, that was not found.
    pub inconclusive: Option<String>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Answer {
    pub changes: Vec<Change>,
    pub cost: f64,
    /// It does not hold in C11.
    pub fragile: bool,
    /// The whole of the backend's or the test's file.
    pub text: String,
    /// For a test, a unified diff.
    pub patch: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Change {
    /// An operation of the backend, or `line 12` of the test.
    pub place: String,
    pub what: String,
}

/// A problem whose answers can be shown.
pub(super) trait Subject: Problem {
    fn name(&self) -> &str;
    fn test_name(&self, test: usize) -> &str;
    fn answer(&self, picks: &[u8]) -> Answer;
}

/// Returns the picks of the first fix too.
pub(super) fn repair(
    subject: &impl Subject,
    settings: &Settings,
) -> Result<(Repair, Option<Vec<u8>>), Error> {
    let mut repair = Repair {
        subject: subject.name().to_owned(),
        arches: settings.arches.clone(),
        c_model: settings.options.c_model,
        unit: settings.costs.unit(),
        fixes: Vec::new(),
        all_fixes: false,
        fragile: None,
        unneeded: None,
        beyond_repair: Vec::new(),
        inconclusive: None,
        notes: Vec::new(),
    };
    let mut solver = Solver::new(subject, settings.targets(true), settings.options);
    let mut found = Vec::new();
    let halt = search(subject, &mut solver, settings, &mut found, &mut repair).err();
    let tests = (0..subject.tests().len()).collect_vec();
    // What could not be checked in C11 is not claimed to hold there.
    let is_fragile = |picks| {
        settings.allow_fragile && !solver.unmet(&tests, &[C11], picks).is_ok_and(|unmet| unmet.is_empty())
    };
    repair.fixes =
        found.iter().map(|picks| Answer { fragile: is_fragile(picks), ..subject.answer(picks) }).collect();
    if let Some(picks) = found.first().filter(|_| !repair.fixes[0].fragile) {
        for &test in &tests {
            let (program, name) = (subject.expand(test, picks)?, one_line(subject.test_name(test)));
            let reliances = Reliance::all(&program, &settings.options);
            repair.notes.extend(reliances.map(|reliance| format!("For {name}, this {reliance}.")));
        }
    }
    repair.inconclusive = match halt {
        Some(Halt::Error(error)) => return Err(error),
        Some(Halt::Limit(Limit::Interrupted)) => Some("the search was interrupted".to_owned()),
        Some(Halt::Limit(_)) => Some("the search ran out of time: raise --timeout".to_owned()),
        None if repair.beyond_repair.is_empty() && solver.met_unknown() => {
            Some("some checks were cut short and counted as failures: raise --unroll".to_owned())
        }
        None => None,
    };
    Ok((repair, found.into_iter().next()))
}

fn search<S: Subject>(
    subject: &S,
    solver: &mut Solver<S>,
    settings: &Settings,
    found: &mut Vec<Vec<u8>>,
    repair: &mut Repair,
) -> Result<(), Halt> {
    let all = (0..solver.targets.len()).collect_vec();
    let machines = &all[C11 + 1..];
    let required = if settings.allow_fragile { machines } else { &all };
    repair.all_fixes = solver.solve(required, settings.alternatives.saturating_add(1), found)?;
    if found.is_empty() {
        let unmet = solver.unmet(&(0..subject.tests().len()).collect_vec(), required, &solver.strongest())?;
        let failing = unmet.into_iter().filter(|(_, status)| *status == Status::Fails);
        repair.beyond_repair = failing
            .map(|((test, target), _)| format!("{} ({})", subject.test_name(test), solver.targets[target]))
            .collect();
    }
    if !settings.allow_fragile {
        let mut cheaper = Vec::new();
        solver.solve(machines, 1, &mut cheaper)?;
        let rank = |answer: &Answer| (answer.patch.as_ref().map(|_| answer.changes.len()), answer.cost);
        let best = found.first().map(|picks| rank(&subject.answer(picks)));
        let fragile = cheaper.first().map(|picks| Answer { fragile: true, ..subject.answer(picks) });
        repair.fragile = fragile.filter(|fragile| best.is_none_or(|best| rank(fragile) < best));
    }
    Ok(())
}

impl Repair {
    pub(crate) fn exit(&self) -> Exit {
        match (self.fixes.is_empty(), &self.inconclusive) {
            (false, _) => Exit::Success,
            (true, Some(_)) => Exit::Inconclusive,
            (true, None) => Exit::Broken,
        }
    }

    fn holds(&self, answer: &Answer) -> String {
        let arches = Target::mappings(&self.arches).iter().join(", ");
        let (model, language) = (self.c_model.model(), self.c_model.to_string().to_uppercase());
        if answer.fragile {
            format!("on {arches} but not in {language}")
        } else {
            format!("in {model} and on {arches}")
        }
    }

    fn size(&self, answer: &Answer) -> String {
        format!(
            "{}, {} {}",
            counted(answer.changes.len() as u64, "change"),
            (answer.cost * 10.0).round() / 10.0,
            self.unit
        )
    }

    /// A backend's other answers differ from the first in few operations, so only those are listed.
    fn list(&self, f: &mut fmt::Formatter<'_>, answer: &Answer, against: Option<&Answer>) -> fmt::Result {
        let against = against.filter(|other| other.patch.is_none()).map_or(&[][..], |other| &other.changes);
        let changed = answer.changes.iter().filter(|change| !against.contains(change)).cloned();
        let undone =
            against.iter().filter(|change| answer.changes.iter().all(|own| own.place != change.place));
        let undone = undone.map(|change| Change { what: "unchanged".to_owned(), ..change.clone() });
        changed
            .chain(undone)
            .try_for_each(|change| writeln!(f, "  {}: {}", change.place, one_line(&change.what)))
    }

    fn show(&self, f: &mut fmt::Formatter<'_>, answer: &Answer) -> fmt::Result {
        self.list(f, answer, None)?;
        write!(f, "\n{}", printable(answer.patch.as_ref().unwrap_or(&answer.text)))
    }
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (subject, best) = (one_line(&self.subject), self.fixes.first());
        match best {
            Some(best) if best.changes.is_empty() => {
                writeln!(f, "{GOOD}{subject} needs no fix{GOOD:#}: it holds {}.", self.holds(best))?
            }
            Some(best) => {
                let (style, kind) = if best.fragile { (WARN, "Fragile fix") } else { (GOOD, "Fix") };
                writeln!(
                    f,
                    "{style}{kind} for {subject}{style:#} ({}), which holds {}:",
                    self.size(best),
                    self.holds(best)
                )?;
                self.show(f, best)?;
            }
            None if self.inconclusive.is_some() => {
                writeln!(f, "{WARN}No fix was found for {subject}.{WARN:#}")?
            }
            None => writeln!(f, "{BAD}No orders or barriers fix {subject}.{BAD:#}")?,
        }
        if !self.beyond_repair.is_empty() {
            writeln!(
                f,
                "Even the strongest that may be chosen fail: {}.",
                one_line(&self.beyond_repair.join(", "))
            )?;
        }
        for other in self.fixes.iter().skip(1) {
            writeln!(
                f,
                "\n{HEADING}Also minimal{HEADING:#} ({}){}:",
                self.size(other),
                if other.fragile { ", fragile" } else { "" }
            )?;
            self.list(f, other, best)?;
        }
        if self.fixes.len() > 1 && !self.all_fixes {
            writeln!(f, "\nThere may be more: raise --alternatives.")?;
        }
        if let Some(fragile) = &self.fragile {
            let holds = self.holds(fragile);
            writeln!(
                f,
                "\n{WARN}Fragile{WARN:#} ({}): this holds {holds}. Take it with --allow-fragile.",
                self.size(fragile)
            )?;
            self.list(f, fragile, best)?;
        }
        if let Some(unneeded) = &self.unneeded {
            writeln!(
                f,
                "\n{HEADING}Not needed{HEADING:#} for this test, with this backend (--prune takes them out):"
            )?;
            self.show(f, unneeded)?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "\n{note}"))?;
        self.inconclusive.iter().try_for_each(|reason| writeln!(f, "\n{WARN}Not complete:{WARN:#} {reason}."))
    }
}
