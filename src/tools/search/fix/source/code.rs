//! The files that may change, their sites, and which of those bear on a failure.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use super::failure::{Breadth, Failure};
use super::mirror::Owner;
use super::operations::Spellings;
use super::sites::{self, Dialect, Edit, Layout, Site, Unit};
use super::syntax::{ScopeKind, scopes};
use crate::base::error::Error;
use crate::base::files;
use crate::program::{Operation, Order};
use crate::read::program::Language;

/// The sites that change, by their numbers, each with its new order.
pub(super) type Picks = BTreeMap<usize, Order>;

pub(super) struct File {
    /// It is canonical. The C in a backend's own file has none, and never changes.
    pub path: Option<PathBuf>,
    pub text: Vec<u8>,
    pub owner: Owner,
}

/// The files that differ from the user's, with their texts.
pub(crate) struct Version {
    pub texts: BTreeMap<PathBuf, Vec<u8>>,
    pub digest: [u8; 32],
}

impl Version {
    pub(crate) fn of(texts: BTreeMap<PathBuf, Vec<u8>>) -> Version {
        let parts = texts.iter().flat_map(|(path, text)| [path.as_os_str().as_encoded_bytes(), text]);
        let digest = parts.fold(Sha256::new(), |all, part| all.chain_update(Sha256::digest(part)));
        Version { digest: digest.finalize().into(), texts }
    }
}

pub(super) struct Code {
    pub files: Vec<File>,
    pub sites: Vec<Site>,
    /// A compare-and-swap's sites for success and for failure.
    pub pairs: Vec<(usize, usize)>,
    units: Vec<Unit>,
    dialects: Vec<Dialect>,
    by_name: FxHashMap<String, Vec<usize>>,
    /// The units that each of a backend's operations comes to.
    operations: BTreeMap<Operation, BTreeSet<usize>>,
}

fn read(path: PathBuf) -> Result<File, Error> {
    let mut text = Vec::new();
    let read = files::open_input(&path).and_then(|mut file| file.read_to_end(&mut text));
    read.map_err(|cause| Error::input(format!("cannot read {}: {cause}", path.display())))?;
    Ok(File { owner: Owner::of(&path), path: Some(path), text })
}

fn overlap(a: &RangeInclusive<u32>, b: &RangeInclusive<u32>) -> bool {
    a.start() <= b.end() && b.start() <= a.end()
}

impl Code {
    /// `inputs` are all that the compilers read.
    pub(super) fn read(inputs: &[PathBuf], spellings: &Spellings, has_cpp: bool) -> Result<Code, Error> {
        let paths = inputs.iter().filter_map(|input| input.canonicalize().ok()).unique();
        let mut files: Vec<File> =
            paths.filter(|path| Owner::of(path) != Owner::Compiler).map(read).try_collect()?;
        files.push(File { path: None, text: spellings.code.clone().into(), owner: Owner::Compiler });
        Ok(Code::new(files, spellings, has_cpp))
    }

    pub(super) fn new(files: Vec<File>, spellings: &Spellings, has_cpp: bool) -> Code {
        let is_cpp =
            |file: &File| has_cpp && file.path.as_deref().and_then(Language::of) != Some(Language::C);
        let (mut units, mut dialects) = (Vec::new(), Vec::new());
        for (index, file) in files.iter().enumerate() {
            let scopes = scopes(&file.text);
            dialects.push(Dialect::of(&file.text, &scopes, is_cpp(file)));
            units.extend(scopes.into_iter().map(|scope| Unit { file: index, scope }));
        }
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        units
            .iter()
            .enumerate()
            .for_each(|(index, unit)| by_name.entry(unit.scope.name.clone()).or_default().push(index));
        let (mut sites, pairs) = sites::orders(&units, &by_name, &dialects);
        for (index, Unit { file, scope }) in units.iter().enumerate() {
            sites.extend(sites::barriers(index, scope, &files[*file].text, is_cpp(&files[*file])));
        }
        let code = Code { files, sites, pairs, units, dialects, by_name, operations: BTreeMap::new() };
        let reached =
            |words: &Vec<String>| code.reached(words.iter().map(String::as_str), |_| true, Breadth::Near);
        let operations =
            spellings.words.iter().map(|(&operation, words)| (operation, reached(words))).collect();
        Code { operations, ..code }
    }

    pub(super) fn file(&self, site: usize) -> &File {
        &self.files[self.units[self.sites[site].unit].file]
    }

    /// The name of the function or macro that it is in, which is empty outside them.
    pub(super) fn holder(&self, site: usize) -> &str {
        &self.units[self.sites[site].unit].scope.name
    }

    pub(super) fn is_in_macro(&self, site: usize) -> bool {
        self.units[self.sites[site].unit].scope.is_macro()
    }

    pub(super) fn order(&self, picks: &Picks, site: usize) -> Order {
        picks.get(&site).copied().unwrap_or(self.sites[site].current)
    }

    pub(super) fn with(&self, picks: &Picks, site: usize, order: Order) -> Picks {
        let mut picks = picks.clone();
        picks.insert(site, order);
        picks.retain(|&site, order| *order != self.sites[site].current);
        picks
    }

    pub(super) fn version(&self, picks: &Picks, layout: Layout) -> Version {
        self.trapping(picks, &[], layout)
    }

    /// One that also traps when it comes to any of the orders `traps`.
    pub(super) fn trapping(&self, picks: &Picks, traps: &[usize], layout: Layout) -> Version {
        let mut edits = BTreeMap::<usize, Vec<Edit>>::new();
        let changes = picks.iter().map(|(&site, &order)| (site, Some(order)));
        for (site, order) in changes.chain(traps.iter().map(|&site| (site, None))) {
            let site = &self.sites[site];
            let file = self.units[site.unit].file;
            edits.entry(file).or_default().extend(match order {
                Some(order) => site.edits(order, &self.files[file].text, self.dialects[file], layout),
                None => site.trap(self.dialects[file]),
            });
        }
        let (mut texts, mut digest) = (BTreeMap::new(), Sha256::new());
        for (index, edits) in edits {
            let text = sites::apply(&self.files[index].text, edits);
            digest.update([index, text.len()].map(usize::to_le_bytes).concat());
            digest.update(&text);
            texts.extend(self.files[index].path.clone().map(|path| (path, text)));
        }
        Version { texts, digest: digest.finalize().into() }
    }

    pub(super) fn original(&self, path: &Path) -> Option<&File> {
        self.files.iter().find(|file| file.path.as_deref() == Some(path))
    }

    /// Whether a backend's operation comes to a site.
    pub(super) fn serves(&self, site: usize, operation: Operation) -> bool {
        let units = self.operations.get(&operation);
        units.is_some_and(|units| self.sites[site].anchors.iter().any(|(unit, _)| units.contains(unit)))
    }

    /// The units of a kind that these names stand for, and those that they name in turn.
    fn reached<'a>(
        &'a self,
        names: impl Iterator<Item = &'a str>,
        follows: impl Fn(&Unit) -> bool,
        breadth: Breadth,
    ) -> BTreeSet<usize> {
        let (mut reached, mut pending) = (BTreeSet::new(), names.collect_vec());
        while let Some(name) = pending.pop() {
            for &unit in self.by_name.get(name).into_iter().flatten() {
                if !follows(&self.units[unit]) || !reached.insert(unit) {
                    continue;
                }
                let scope = &self.units[unit].scope;
                pending.extend(scope.words());
                // What a macro pastes together may be any name that starts so.
                let pasted = scope.tokens.iter().tuple_windows().filter(|(_, next)| next.text == "##");
                for (start, _) in pasted
                    .filter(|(start, _)| breadth == Breadth::All && !scope.parameters.contains(&start.text))
                {
                    pending.extend(
                        self.by_name.keys().map(String::as_str).filter(|it| it.starts_with(&start.text)),
                    );
                }
            }
        }
        reached
    }

    /// The sites that may keep this execution from happening, or from failing.
    pub(super) fn bearing_on(&self, failure: &Failure, breadth: Breadth) -> Vec<usize> {
        let touched =
            failure.lines(breadth).filter_map(|(path, line)| Some((self.unit_at(path, *line)?, *line)));
        let touched = touched.into_group_map();
        // An order between two accesses of a function may be a relaxed fence, which has no event.
        let span = |lines: &[u32]| *lines.iter().min().unwrap_or(&0)..=*lines.iter().max().unwrap_or(&0);
        let words = touched.iter().flat_map(|(&unit, lines)| {
            let (scope, span) = (&self.units[unit].scope, span(lines));
            let is_near = move |&at: &usize| match scope.kind {
                // A macro that defines a function there may be put down to its last line.
                ScopeKind::Outside => {
                    lines.iter().any(|line| (line.saturating_sub(2)..=*line).contains(&scope.tokens[at].line))
                }
                _ => overlap(&scope.lines_around(at), &span),
            };
            (0..scope.tokens.len())
                .filter(|&at| scope.tokens[at].is_word())
                .filter(is_near)
                .map(|at| scope.text(at))
        });
        let mut whole = self.reached(words, |unit| unit.scope.is_macro(), breadth);
        whole.extend(
            failure.operations.iter().filter_map(|operation| self.operations.get(operation)).flatten(),
        );
        let bears = |site: &Site| {
            site.anchors.iter().any(|(unit, around)| match touched.get(unit) {
                _ if whole.contains(unit) => true,
                Some(lines) if site.is_gap() => lines.iter().any(|line| around.contains(line)),
                Some(lines) => overlap(around, &span(lines)),
                None => false,
            })
        };
        self.sites.iter().positions(bears).collect()
    }

    /// The function that has a line, or else the rest of its file.
    fn unit_at(&self, path: &Path, line: u32) -> Option<usize> {
        let file = self.files.iter().position(|file| file.path.as_deref() == Some(path))?;
        self.units.iter().position(|Unit { file: its, scope }| {
            *its == file
                && match scope.kind {
                    ScopeKind::Function(_) => scope.lines(&(0..scope.tokens.len())).contains(&line),
                    ScopeKind::Macro { .. } => false,
                    ScopeKind::Outside => true,
                }
        })
    }
}
