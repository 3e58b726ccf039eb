//! Compiles tests, many to a program.

use std::path::PathBuf;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::source::{HARNESS, Unit};
use super::state;
use crate::read::lang::Test;
use crate::translate::emit::Layer;
use crate::translate::toolchain::{self, Build, Link, Toolchain};

/// Enough tests that starting the compiler and reading the headers is a small part of its work.
const TESTS_PER_PROGRAM: usize = 40;

/// Some of the tests, which are its cases in this order.
#[derive(Debug)]
pub(super) struct Program {
    pub tests: Vec<usize>,
    pub executable: Result<PathBuf, toolchain::Error>,
}

pub(crate) struct Builder<'a> {
    layer: &'a Layer,
    toolchain: &'a Toolchain,
    link: Link,
    harness: OnceLock<Result<PathBuf, toolchain::Error>>,
}

impl<'a> Builder<'a> {
    pub(crate) fn new(layer: &'a Layer, toolchain: &'a Toolchain, link: Link) -> Builder<'a> {
        Builder { layer, toolchain, link, harness: OnceLock::new() }
    }

    /// The layer must support every test.
    pub(super) fn programs(&self, tests: &[&Test]) -> Vec<Program> {
        let all: Vec<usize> = (0..tests.len()).collect();
        let length = tests.len().div_ceil(tests.len().div_ceil(TESTS_PER_PROGRAM).max(1)).max(1);
        all.par_chunks(length).flat_map_iter(|some| self.sparing_the_rest(tests, some)).collect()
    }

    /// One program, or if only some of its tests are at fault, one for each.
    fn sparing_the_rest(&self, tests: &[&Test], some: &[usize]) -> Vec<Program> {
        let build = |some: &[usize]| Program {
            tests: some.to_vec(),
            executable: self.executable(&source(self.layer, some.iter().map(|&index| tests[index]))),
        };
        let whole = build(some);
        let rejected = whole.executable.as_ref().is_err_and(|error| error.rejection().is_some());
        if !rejected || some.len() == 1 {
            return vec![whole];
        }
        match build(&[]).executable {
            Ok(_) => some.par_chunks(1).map(build).collect(),
            executable => vec![Program { executable, ..whole }],
        }
    }

    pub(crate) fn executable(&self, source: &str) -> Result<PathBuf, toolchain::Error> {
        let flags = [self.layer.cflags(), vec!["-pthread".to_owned()]].concat();
        let (toolchain, build) = (self.toolchain, Build { source, flags: &flags, link: self.link });
        if !self.layer.backend().has_own_c(toolchain.arch) {
            return toolchain.build_with(&build, &[self.harness()?]);
        }
        let object = toolchain.object(source, &flags)?;
        let executable = toolchain.link(&[object.clone(), self.harness()?], &flags, self.link)?;
        let listed = state::listed(&toolchain.cache.read(&object)?, &toolchain.cache.read(&executable)?);
        listed.map_or(Ok(executable), |bytes| toolchain.cache.executable(&bytes))
    }

    /// The user's flags choose its target, but not its speed, its dialect or its warnings.
    fn harness(&self) -> Result<PathBuf, toolchain::Error> {
        let flags = ["-O2", "-std=gnu11", "-w", "-pthread"].map(str::to_owned);
        self.harness.get_or_init(|| self.toolchain.object(HARNESS, &flags)).clone()
    }
}

/// The C file of these tests, all of which the layer supports.
pub(crate) fn source<'a>(layer: &Layer, tests: impl IntoIterator<Item = &'a Test>) -> String {
    let mut unit = Unit::new(layer);
    for test in tests {
        unit.add(test).expect("the layer supports the test");
    }
    unit.finish()
}
