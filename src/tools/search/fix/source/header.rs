//! A backend's headers, judged by tests under `compiled`.

use std::path::PathBuf;

use itertools::Itertools;
use rayon::prelude::*;

use super::Request;
use super::failure::Outcome;
use super::mirror::View;
use super::subject::{Subject, Target, unbuilt};
use crate::base::arch::Isa;
use crate::base::error::Error;
use crate::engines::compiled::{self, Compiled};
use crate::engines::explore::Options;
use crate::engines::unfold;
use crate::judge::run::{self, Offer};
use crate::program::Operation;
use crate::program::findings::Engine;
use crate::read::backend::{Backend, Case};
use crate::read::lang::Test;
use crate::translate::emit::Layer;
use crate::translate::toolchain::{self, Toolchain};

pub(super) struct Header<'a> {
    backend: &'a Backend,
    tests: Vec<(Test, Vec<Operation>)>,
    targets: Vec<Target>,
    inputs: Vec<PathBuf>,
    options: Options,
    /// The names of the tests that some target leaves out, since a `known` entry accepts their failure.
    pub known: Vec<String>,
}

fn inputs(backend: &Backend, toolchain: &Toolchain) -> Result<Vec<PathBuf>, toolchain::Error> {
    let layer = Layer::new(backend, toolchain.arch);
    toolchain.inputs(&layer.header(), &layer.cflags())
}

/// Many compilers make a release fence a full barrier. No engine judges a header by C's model, so without these
/// flags a fence that is too weak for the next compiler would pass.
fn weakest_fences(isa: Isa) -> Vec<String> {
    let [acquire, release, both, full] = match isa {
        Isa::X86_64 => return Vec::new(),
        Isa::Aarch64 => ["dmb ishld", "dmb ishld; dmb ishst", "dmb ishld; dmb ishst", "dmb ish"],
        Isa::Riscv64 => ["fence r,rw", "fence rw,w", "fence.tso", "fence rw,rw"],
    };
    let by_number = ["", acquire, acquire, release, both, full].into_iter().enumerate();
    let cases = by_number
        .map(|(number, code)| {
            format!("case {number}: __asm__ __volatile__(\"{code}\" ::: \"memory\"); break;")
        })
        .join(" ");
    let define =
        |name| format!("-D{name}(order)=__extension__({{ switch ((int)(order)) {{ {cases} }} (void)0; }})");
    ["__atomic_thread_fence", "__c11_atomic_thread_fence"].map(define).into()
}

fn is_known(backend: &Backend, test: &Test, target: &Target) -> bool {
    let compiler = &target.toolchain.compiler;
    let cc = format!("{} {compiler}", compiler.name);
    target.arches.iter().all(|&arch| {
        let (built_in_test, engine) = (test.built_in, target.engine);
        let case =
            Case { test: &test.name, built_in_test, backend: &backend.name, arch, engine, cc: Some(&cc) };
        backend.known.iter().any(|entry| entry.matches(&case))
    })
}

impl<'a> Header<'a> {
    /// Each target gets the tests that `run` would give it.
    pub(super) fn new(
        backend: &'a Backend,
        subjects: &[run::Subject],
        request: &Request,
    ) -> Result<Header<'a>, Error> {
        let mut targets = Target::all(request, &[Engine::Compiled], Some(backend));
        let (mut tests, mut read, mut known) = (Vec::<(Test, _)>::new(), Vec::new(), Vec::new());
        for target in &mut targets {
            let toolchain = &target.toolchain;
            if let Some(path) = backend.c(toolchain.arch).absent_dir.clone() {
                return Err(toolchain::Error::NoDirectory { path }.into());
            }
            let layer = Layer::for_toolchain(backend, toolchain);
            let offered =
                Offer::new(backend, toolchain.arch, std::slice::from_ref(toolchain)).tests(subjects)?;
            let usable = offered.into_iter().filter(|test| layer.supports(test).is_ok()).collect_vec();
            match inputs(backend, toolchain) {
                Ok(inputs) => read.extend(inputs),
                // A build says what to do about it.
                Err(error) => {
                    let built = compiled::build(&usable.iter().take(1).collect_vec(), backend, toolchain);
                    return Err(built.into_iter().find_map(Result::err).map_or(error.into(), Error::from));
                }
            }
            for test in usable {
                if is_known(backend, &test, target) {
                    known.push(test.name);
                    continue;
                }
                let is_it = |(other, _): &(Test, _)| {
                    other.name == test.name && other.source.text() == test.source.text()
                };
                let case = tests.iter().position(is_it).unwrap_or(tests.len());
                if case == tests.len() {
                    let operations = Vec::from_iter(test.operations());
                    tests.push((test, operations));
                }
                target.cases.push(case);
            }
        }
        let fenced = targets
            .iter()
            .filter(|it| it.toolchain.arch.isa() != Isa::X86_64)
            .unique_by(|it| it.toolchain.arch.model());
        let fenced = fenced.map(|it| Target { has_weakest_fences: true, ..it.clone() }).collect_vec();
        targets.splice(..0, fenced);
        if tests.is_empty() {
            return Err(Error::input(format!(
                "none of these tests can judge backend `{}`: each needs an operation that it lacks, or is `known` to fail",
                backend.name
            )));
        }
        let options = Options { first_failure: true, ..request.settings.options };
        let (inputs, known) = (read.into_iter().unique().collect(), known.into_iter().unique().collect());
        Ok(Header { backend, tests, targets, inputs, options, known })
    }
}

impl Subject for Header<'_> {
    fn name(&self) -> &str {
        &self.backend.name
    }

    fn targets(&self) -> &[Target] {
        &self.targets
    }

    fn inputs(&self) -> &[PathBuf] {
        &self.inputs
    }

    fn backend(&self) -> Option<&Backend> {
        Some(self.backend)
    }

    fn has_cpp(&self) -> bool {
        false
    }

    fn test(&self, case: usize) -> Option<(&str, &[Operation])> {
        self.tests.get(case).map(|(test, operations)| (&*test.name, &operations[..]))
    }

    fn run(&self, view: &View, target: &Target, cases: &[usize]) -> Result<Vec<Outcome>, Error> {
        let (backend, mut toolchain) = (view.backend(self.backend), view.toolchain(&target.toolchain));
        if target.has_weakest_fences {
            toolchain.cflags.extend(weakest_fences(toolchain.arch.isa()));
        }
        match inputs(&backend, &toolchain) {
            Ok(inputs) => view.confirm(&inputs)?,
            Err(error) => return Ok(vec![unbuilt(view, error)?; cases.len()]),
        }
        let built = compiled::build(
            &cases.iter().map(|&case| &self.tests[case].0).collect_vec(),
            &backend,
            &toolchain,
        );
        let judge = |(built, &case): (Result<Compiled, _>, &usize)| match built {
            Ok(built) => {
                let job = built.job(built.model(), &self.options);
                Ok(Outcome::of(&job, &unfold::search(&job), &self.tests[case].1))
            }
            Err(compiled::Error::Toolchain(error)) => unbuilt(view, error),
            Err(compiled::Error::Backend { reason, .. }) if view.is_changed() => unbuilt(view, reason),
            Err(error) => Err(error.into()),
        };
        built.into_par_iter().zip(cases).map(judge).collect()
    }

    fn headline(&self, _: &View, _: &Target) -> Result<Option<String>, Error> {
        Ok(None)
    }
}
