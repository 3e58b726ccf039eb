//! What a repair of C ends with, for JSON and for people.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use super::answer::Answer;
use super::failure::Cause;
use crate::base::arch::{Arch, CModel};
use crate::base::exit::Exit;
use crate::base::text::{counted, one_line, printable, shell_word};
use crate::program::findings::Engine;
use crate::report::style::{BAD, GOOD, HEADING, WARN};

/// How many failures that are beyond repair are listed.
const MOST_LISTED: usize = 8;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct SourceRepair {
    /// The name of the program or the backend.
    pub subject: String,
    pub arches: Vec<Arch>,
    pub c_model: CModel,
    pub unit: &'static str,
    /// For a backend, how many tests an answer passes.
    pub tests: Option<usize>,
    /// At most one. It is minimal: undoing or weakening any one of its changes breaks it.
    pub fixes: Vec<Answer>,
    /// Where nothing holds in C11, what holds on the machines.
    pub fragile: Option<Answer>,
    /// The orders that can be weaker, as a further change to the fix.
    pub unneeded: Option<Answer>,
    /// The tests, each with a target, that fail even with the strongest orders.
    pub beyond_repair: Vec<String>,
    /// For each of those, how.
    pub causes: Vec<Why>,
    /// What was cut short.
    pub inconclusive: Option<String>,
    pub notes: Vec<String>,
    /// Only some sites could change, so another may repair what these do not.
    #[serde(skip)]
    pub(super) is_restricted: bool,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Why {
    pub(super) kind: Cause,
    pub failure: Option<String>,
}

impl SourceRepair {
    pub(crate) fn exit(&self) -> Exit {
        match (&self.beyond_repair[..], &self.fixes[..]) {
            ([_, ..], _) => Exit::Broken,
            ([], []) => Exit::Inconclusive,
            ([], _) => Exit::Success,
        }
    }

    fn holds(&self, f: &mut fmt::Formatter<'_>, answer: &Answer) -> fmt::Result {
        let built = if answer.changes.is_empty() { "Searched" } else { "Built with the patch, and searched" };
        let tests =
            self.tests.map(|count| format!(" in {}", counted(count as u64, "test"))).unwrap_or_default();
        writeln!(f, "{built} completely{tests}, it holds under:")?;
        let searches = answer.holds.iter().map(|held| (&held.compiler, held.engine)).unique().map(
            |(compiler, engine)| {
                let own =
                    answer.holds.iter().filter(|held| held.compiler == *compiler && held.engine == engine);
                ((compiler, own.map(|held| held.arch).join(", ")), engine)
            },
        );
        let searches = searches.collect_vec();
        for place @ (compiler, arches) in searches.iter().map(|it| &it.0).unique() {
            let engines = searches.iter().filter(|it| it.0 == *place).map(|it| it.1).join(" and ");
            writeln!(f, "  {engines}, with {}, for {arches}", one_line(compiler))?;
        }
        if answer.holds.iter().all(|held| held.engine != Engine::C11) && !answer.fragile {
            writeln!(
                f,
                "That is about this machine code. Another compiler may order less: add those you ship with to --cc."
            )?;
        }
        answer
            .unjudged
            .iter()
            .try_for_each(|why| writeln!(f, "c11 cannot judge every build: {}.", one_line(why)))
    }

    fn show(&self, f: &mut fmt::Formatter<'_>, answer: &Answer) -> fmt::Result {
        list(f, answer)?;
        let patch = String::from_utf8_lossy(&answer.patch.bytes).replace("\r\n", "\n");
        writeln!(f, "\n{}", printable(&patch))?;
        self.holds(f, answer)
    }

    fn how_to_apply(f: &mut fmt::Formatter<'_>, answer: &Answer) -> fmt::Result {
        let folder =
            answer.patch.directory.as_ref().map(|it| format!(" -d {}", shell_word(&it.to_string_lossy())));
        let by_patch = format!("--format bare prints it for `patch -p1{}`", folder.unwrap_or_default());
        if answer.files.iter().any(|file| file.is_installed) {
            writeln!(
                f,
                "No change to your own files is enough, so the patch is for an installed header. {by_patch}."
            )
        } else {
            writeln!(f, "--write applies it, and {by_patch}.")
        }
    }

    fn hopeless(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (subject, all) = (one_line(&self.subject), self.beyond_repair.iter().zip(&self.causes));
        let what = match (self.tests, &self.fragile) {
            (Some(_), _) => format!("{} of {subject}", counted(self.causes.len() as u64, "test")),
            (None, Some(_)) => format!("{subject} in C11"),
            (None, None) => subject.into_owned(),
        };
        let which = if self.is_restricted { " that may change" } else { "" };
        writeln!(f, "{BAD}No orders or barriers{which} fix {what}.{BAD:#}")?;
        writeln!(f, "However strong they are, this still fails:")?;
        for (check, Why { failure, .. }) in all.take(MOST_LISTED) {
            let failure = failure.as_ref().map(|it| format!(": {it}")).unwrap_or_default();
            writeln!(f, "  {}{}", one_line(check), one_line(&failure))?;
        }
        if self.causes.len() > MOST_LISTED {
            writeln!(f, "  and {} more, which --format json lists", self.causes.len() - MOST_LISTED)?;
        }
        let advice = match self.causes.iter().map(|why| why.kind).all_equal_value() {
            _ if self.is_restricted => "Leave out --line and --keep to try every place.",
            Ok(Cause::Logic) if self.tests.is_some() => {
                "Each fails with nothing reordered: a logic error in the header, or the compiler's. `litmus explain` shows how."
            }
            Ok(Cause::Logic) => {
                "It is a logic error: it fails with nothing reordered. `litmus explain` shows how."
            }
            Ok(Cause::Race) => {
                "Nothing orders the two accesses: make the variable atomic, or hold a lock around them."
            }
            Ok(Cause::Reordering) => {
                "What is reordered is inside one expression, in assembly or in code that `fix` does not change. \
                 `litmus explain` shows where."
            }
            Err(_) => "`litmus explain` shows how.",
        };
        writeln!(f, "{advice}")
    }
}

fn list(f: &mut fmt::Formatter<'_>, answer: &Answer) -> fmt::Result {
    answer.changes.iter().try_for_each(|change| {
        let within = change.within.as_ref().map(|name| format!(", in {name}")).unwrap_or_default();
        writeln!(f, "  {}", one_line(&format!("{}{within}: {}", change.place, change.what)))
    })
}

impl fmt::Display for SourceRepair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut subject = one_line(&self.subject).into_owned();
        if !self.beyond_repair.is_empty() {
            self.hopeless(f)?;
            subject.insert_str(0, "the rest of ");
            self.fixes.iter().try_for_each(|_| writeln!(f))?;
        } else if self.fixes.is_empty() {
            writeln!(f, "{WARN}No fix was found for {subject}.{WARN:#}")?;
        }
        for fix in &self.fixes {
            let (style, kind) = if fix.fragile { (WARN, "Fragile fix") } else { (GOOD, "Fix") };
            if fix.changes.is_empty() {
                writeln!(f, "{style}{subject} needs no fix{style:#}.")?;
                self.holds(f, fix)?;
            } else {
                writeln!(
                    f,
                    "{style}{kind} for {subject}{style:#} ({}):",
                    counted(fix.changes.len() as u64, "change")
                )?;
                self.show(f, fix)?;
                SourceRepair::how_to_apply(f, fix)?;
            }
            if fix.fragile {
                writeln!(f, "It does not hold in C11, so another compiler may break it.")?;
            }
        }
        if let Some(fragile) = &self.fragile {
            let changes = counted(fragile.changes.len() as u64, "change");
            writeln!(
                f,
                "\n{WARN}Fragile{WARN:#} ({changes}): this holds on the machines. Take it with --allow-fragile."
            )?;
            if fragile.changes.is_empty() { self.holds(f, fragile) } else { self.show(f, fragile) }?;
        }
        if let Some(unneeded) = &self.unneeded {
            let needs = if self.tests.is_some() { "these tests need" } else { "this program needs" };
            writeln!(
                f,
                "\n{HEADING}Stronger than {needs}{HEADING:#}, though other callers may (--prune weakens them):"
            )?;
            list(f, unneeded)?;
            if self.fixes.first().is_none_or(|fix| fix.holds.len() != unneeded.holds.len()) {
                self.holds(f, unneeded)?;
            } else {
                writeln!(f, "With all of these it was built and searched again, and holds as above.")?;
            }
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "\n{}", one_line(note)))?;
        let reason = self.inconclusive.as_deref().map(printable);
        reason.iter().try_for_each(|reason| writeln!(f, "\n{WARN}Not complete:{WARN:#} {reason}."))
    }
}
