//! A version that has been built and searched as it is printed, and what it then holds for.

use std::path::PathBuf;

use itertools::Itertools;
use serde::{Serialize, Serializer};

use super::choices::Choices;
use super::code::Picks;
use super::failure::Outcome;
use super::mirror::Owner;
use super::patch::{Patch, here};
use super::sites::Layout;
use super::trials::{Check, Trials};
use crate::base::arch::Arch;
use crate::base::error::Error;
use crate::base::files;
use crate::program::findings::Engine;
use crate::tools::search::fix::solver::Halt;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Answer {
    pub changes: Vec<Change>,
    /// What the changes add. It is negative for what they save.
    pub cost: f64,
    /// It does not hold in C11.
    pub fragile: bool,
    #[serde(flatten, serialize_with = "as_text")]
    pub patch: Patch,
    /// Each search of it that was complete, and found no failure.
    pub holds: Vec<Held>,
    /// Why C's model says nothing of it.
    #[serde(skip)]
    pub(super) unjudged: Option<String>,
    #[serde(skip)]
    pub(super) files: Vec<Rewrite>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Change {
    /// `lock.c:12`, by the lines before any change.
    pub place: String,
    pub what: String,
    pub file: String,
    pub line: u32,
    /// The function or macro that has the line.
    pub within: Option<String>,
    /// None for a new barrier.
    pub from: Option<String>,
    pub to: String,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Held {
    pub engine: Engine,
    pub arch: Arch,
    pub compiler: String,
}

#[derive(Clone, Debug)]
pub(super) struct Rewrite {
    pub path: PathBuf,
    pub is_installed: bool,
    old: Vec<u8>,
    new: Vec<u8>,
}

fn as_text<S: Serializer>(patch: &Patch, serializer: S) -> Result<S::Ok, S::Error> {
    let directory = patch.directory.as_ref().map_or(".".into(), |it| it.to_string_lossy());
    serializer.collect_map([("patch", String::from_utf8_lossy(&patch.bytes)), ("directory", directory)])
}

impl Answer {
    /// The way from one version to another, or else why that is not known to pass every required check.
    pub(super) fn verified(
        choices: &Choices,
        trials: &Trials,
        from: &Picks,
        picks: &Picks,
    ) -> Result<Result<Answer, String>, Halt> {
        let code = choices.code;
        let version = code.version(picks, Layout::Tidy);
        // A case that is required anywhere is tried everywhere, to say where else it holds.
        let cases = trials.required.iter().map(|check| check.case).sorted().dedup().collect_vec();
        let mut checks =
            trials.all().into_iter().filter(|check| cases.binary_search(&check.case).is_ok()).collect_vec();
        // No change removes some races, so where they are excused there is nothing to learn.
        let mut is_racy = false;
        let excused = checks.iter().copied().filter(|check| !trials.required.contains(check)).collect_vec();
        for (check, before) in
            excused.iter().zip(trials.outcomes(&code.version(&Picks::new(), Layout::Numbered), &excused)?)
        {
            if matches!(before, Outcome::Fails(failure) if failure.is_beyond_order) {
                checks.retain(|other| other != check);
                is_racy = true;
            }
        }
        let results: Vec<(Check, Outcome)> =
            checks.iter().copied().zip(trials.outcomes(&version, &checks)?).collect();
        if let Some((check, outcome)) =
            results.iter().find(|it| it.1.objects() && trials.required.contains(&it.0))
        {
            let why =
                if let Outcome::Unknown(why) | Outcome::Unbuilt(why) = outcome { why } else { "it fails" };
            return Ok(Err(format!("{}: {why}", trials.label(*check))));
        }
        let passed = results.chunk_by(|a, b| a.0.target == b.0.target);
        let passed = passed.filter(|all| all.iter().all(|(_, outcome)| matches!(outcome, Outcome::Passes)));
        let holds = passed.map(|all| trials.target(all[0].0)).flat_map(|target| {
            target.arches.iter().map(|&arch| Held {
                engine: target.engine,
                arch,
                compiler: target.compiler(),
            })
        });
        let holds = holds.sorted_by_key(|held| (held.engine, held.arch)).collect_vec();
        let unjudged = results
            .iter()
            .find_map(|(_, it)| if let Outcome::Unjudged(why) = it { Some(why.clone()) } else { None });
        if holds.is_empty() {
            return Ok(Err(unjudged.unwrap_or_else(|| "nothing could be checked".to_owned())));
        }
        let changed = picks.iter().filter(|(site, order)| from.get(site) != Some(order));
        let changes = changed.map(|(&site, &order)| {
            let (own, path) = (&code.sites[site], code.file(site).path.clone().unwrap_or_default());
            let file = path.strip_prefix(here()).unwrap_or(&path).to_string_lossy().into_owned();
            Change {
                place: format!("{file}:{}", own.line),
                what: own.change(order),
                file,
                line: own.line,
                within: Some(code.holder(site).to_owned()).filter(|name| !name.is_empty()),
                from: (!own.is_gap()).then(|| own.current.to_string()),
                to: order.to_string(),
            }
        });
        let rewrite = |(path, new): (&PathBuf, &Vec<u8>)| {
            let file = code.original(path)?;
            let is_installed = file.owner != Owner::User;
            Some(Rewrite { path: path.clone(), is_installed, old: file.text.clone(), new: new.clone() })
        };
        Ok(Ok(Answer {
            changes: changes.sorted_by_key(|change| (change.file.clone(), change.line)).collect(),
            cost: choices.cost(from, picks),
            fragile: is_racy || results.iter().any(|(_, outcome)| outcome.objects()),
            patch: Patch::between(code, &code.version(from, Layout::Tidy), &version),
            files: version.texts.iter().filter_map(rewrite).collect(),
            holds,
            unjudged,
        }))
    }

    /// Changes the user's files, and gives their paths. It changes none unless it may change all.
    pub(crate) fn write(&self) -> Result<Vec<PathBuf>, Error> {
        for Rewrite { path, is_installed, old, .. } in &self.files {
            let why = match std::fs::read(path) {
                _ if *is_installed => "it is installed: apply the patch to a copy of it",
                Ok(now) if now == *old => continue,
                _ => "it has changed meanwhile: run this again",
            };
            return Err(Error::input(format!("--write cannot change {}, since {why}", path.display())));
        }
        self.files.iter().try_for_each(|file| files::rewrite(&file.path, &file.new))?;
        Ok(self
            .files
            .iter()
            .map(|file| file.path.strip_prefix(here()).unwrap_or(&file.path).to_owned())
            .collect())
    }
}
