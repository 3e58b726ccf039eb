//! Which of the suite's contract tests apply to a backend, and what they then cover.
//!
//! A test of an optional operation or a width that the backend does not offer is no test of that backend, so
//! it has no result. A core operation that is lacking altogether is another matter: its tests are skipped.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};

use strum::VariantArray;

use super::Subject;
use crate::base::arch::Arch;
use crate::judge::results::{Promise, Promises, TestResult, Verdict};
use crate::program::{Operation, Width};
use crate::read::backend::Backend;
use crate::read::input::InputError;
use crate::read::lang::{self, Role, Signature, Test};
use crate::read::suite;
use crate::translate::emit::{self, Layer};
use crate::translate::toolchain::Toolchain;

const WIDE_SWAP: (Operation, Width) = (Operation::CompareExchange, Width::U128);

/// What one backend offers on one architecture.
pub(crate) struct Offer {
    backend: String,
    arch: Arch,
    offered: BTreeSet<(Operation, Width)>,
    /// Those of them that are spelt in a user's C.
    own: BTreeSet<(Operation, Width)>,
    /// Whether its code will be compiled.
    compiled: bool,
}

impl Offer {
    /// `toolchains` are those that will build it. It offers what it has with any one of them.
    pub(crate) fn new(backend: &Backend, arch: Arch, toolchains: &[Toolchain]) -> Offer {
        let mut layers: Vec<Layer> =
            toolchains.iter().map(|toolchain| Layer::for_toolchain(backend, toolchain)).collect();
        layers.extend(toolchains.is_empty().then(|| Layer::new(backend, arch)));
        let all = itertools::iproduct!(Operation::VARIANTS.iter().copied(), Width::ALL.iter().copied());
        let own = all
            .clone()
            .filter(|&(operation, width)| layers.iter().any(|layer| layer.is_own(operation, width)));
        let offered =
            all.filter(|&(operation, width)| layers.iter().any(|layer| layer.offers(operation, width)));
        Offer {
            backend: backend.name.clone(),
            arch,
            offered: offered.collect(),
            own: own.collect(),
            compiled: !toolchains.is_empty(),
        }
    }

    pub(crate) fn applies(&self, test: &Test) -> bool {
        if test.role == Role::Asked {
            return true;
        }
        if test.has_tag(suite::COMPILER) && !self.compiled {
            return false;
        }
        let calls_own = || emit::operations(test, Width::U32).any(|call| self.own.contains(&call));
        if test.has_tag(suite::OWN_C) && !(self.compiled && calls_own()) {
            return false;
        }
        let mut calls = emit::operations(test, Width::U32);
        match test.role {
            Role::StandIn { other } => {
                calls.all(|(operation, width)| self.has(operation, width) && !self.has(operation, other))
            }
            _ => {
                let says_so = suite::family(&test.name) == test.name;
                // At 128 bits it is only the other side of a test of something else, which must not go unmentioned.
                let is_partner = |call| {
                    call == WIDE_SWAP
                        && emit::operations(test, Width::U32)
                            .any(|other| other.1 == Width::U128 && other != call)
                };
                calls.all(|(operation, width)| {
                    self.has(operation, width)
                        || (says_so && self.misses(operation))
                        || is_partner((operation, width))
                })
            }
        }
    }

    /// Tests at one width, for a test at two of which the backend has one.
    fn stand_ins(&self, test: &Test) -> Vec<Width> {
        let calls: BTreeSet<_> =
            emit::operations(test, Width::U32).filter(|_| test.role == Role::Contract).collect();
        let (offered, lacking): (Vec<_>, Vec<_>) =
            calls.into_iter().partition(|&(operation, width)| self.has(operation, width));
        offered.into_iter().filter(|_| !lacking.is_empty()).map(|(_, width)| width).collect()
    }

    fn has(&self, operation: Operation, width: Width) -> bool {
        self.offered.contains(&(operation, width))
    }

    fn misses(&self, operation: Operation) -> bool {
        !operation.is_optional() && !Width::WORDS.iter().any(|&width| self.has(operation, width))
    }

    /// None unless some contract test came with the suite.
    pub(super) fn promises(&self, subjects: &[Subject], results: &[TestResult]) -> Option<Promises> {
        let is_judged = |result: &&TestResult| {
            (result.backend.as_ref(), result.arch) == (Some(&self.backend), Some(self.arch))
                && result.test_file.path.is_none()
                && !matches!(result.verdict, Verdict::Skipped | Verdict::Inconclusive)
        };
        let judged: HashSet<&str> = results.iter().filter(is_judged).map(|result| &*result.test).collect();
        let tests = || subjects.iter().filter_map(Subject::test).filter(|test| test.role != Role::Asked);
        let checked = || tests().filter(|test| judged.contains(&*test.name));
        let calls = |test| emit::operations(test, Width::U32);
        let sized = |(operation, width)| {
            (operation, (Signature::of(operation).subject == lang::Subject::Atomic).then_some(width))
        };
        let lacking = tests().flat_map(calls).filter(|&(operation, width)| !self.has(operation, width));
        tests().next().map(|_| Promises {
            backend: self.backend.clone(),
            arch: self.arch,
            checked: Promise::gather(
                checked().flat_map(calls).filter(|&(operation, width)| self.has(operation, width)).map(sized),
            ),
            not_offered: Promise::gather(lacking.map(sized)),
            compiler: checked().any(|test| test.has_tag(suite::COMPILER)),
        })
    }
}

/// The subjects, each followed by the stand-ins for it that any of the offers needs.
pub(crate) fn with_stand_ins<'a, 'o>(
    subjects: &'a [Subject],
    offers: impl Iterator<Item = &'o Offer> + Clone,
) -> Result<Cow<'a, [Subject]>, InputError> {
    let wanted = |subject: &Subject| -> BTreeSet<Width> {
        subject
            .test()
            .into_iter()
            .flat_map(|test| offers.clone().flat_map(|offer| offer.stand_ins(test)))
            .collect()
    };
    if subjects.iter().all(|subject| wanted(subject).is_empty()) {
        return Ok(Cow::Borrowed(subjects));
    }
    let mut all = Vec::new();
    for subject in subjects {
        all.push(subject.clone());
        for width in wanted(subject) {
            let stand_in = suite::stand_in(subject.name(), width).transpose()?;
            let is_new = |test: &Test| subjects.iter().all(|other| other.name() != test.name);
            all.extend(stand_in.filter(is_new).map(Subject::from));
        }
    }
    Ok(Cow::Owned(all))
}

impl Offer {
    /// For a command that takes one backend at a time: those of the subjects' tests that apply to it.
    pub(crate) fn tests(&self, subjects: &[Subject]) -> Result<Vec<Test>, InputError> {
        let subjects = with_stand_ins(subjects, std::iter::once(self))?;
        Ok(subjects.iter().filter_map(Subject::test).filter(|test| self.applies(test)).cloned().collect())
    }
}
