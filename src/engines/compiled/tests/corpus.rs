//! The generated corpus, under each architecture's own model.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{build_all, for_each_toolchain, of_code, values};
use crate::base::arch::{Arch, MemoryModel};
use crate::engines::explore::{Options, explore};
use crate::program::Program;
use crate::read::backend::Backend;
use crate::read::input::Source;
use crate::read::lang::Test;
use crate::translate::expand::expand;
use crate::translate::mapping;
use crate::translate::toolchain::Toolchain;

const ARCHES: [Arch; 4] = [Arch::X86_64, Arch::Aarch64, Arch::Aarch64Lse, Arch::Riscv64];

/// It is at `$LITMUS_CORPUS`, or else beside the repository.
fn corpus() -> Vec<Test> {
    let beside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus");
    let folder = std::env::var_os("LITMUS_CORPUS").map_or(beside, PathBuf::from).join("generated/yaml");
    let entries = folder.read_dir().expect("set LITMUS_CORPUS to the corpus");
    let paths = entries.map(|entry| entry.unwrap().path()).sorted();
    paths
        .filter(|path| path.extension().is_some_and(|end| end == "yaml"))
        .map(|path| Test::parse(Source::read(&path).unwrap()).unwrap())
        .collect()
}

fn problems(tests: &[Test], backend: &str, toolchain: &Toolchain) -> Vec<String> {
    let backend = Backend::find(backend).unwrap();
    let (model, options) = (toolchain.arch.model(), Options::default());
    let under = |program: &Program, model| values(&explore(program, model, &options).outcomes);
    let mut problems = Vec::new();
    for (test, compiled) in tests.iter().zip(build_all(tests, &backend, toolchain)) {
        let c11 = expand(test, &backend).unwrap();
        let standard = mapping::standard(&c11, toolchain.arch);
        let isa = standard.iter().flat_map(|program| under(program, model));
        let allowed: BTreeSet<_> = isa.chain(under(&c11, MemoryModel::Rc11)).collect();
        let (name, (found, _, limit)) =
            (format!("{} {}", backend.name, test.name), of_code(&compiled, model));
        if let Some(limit) = limit {
            problems.push(format!("{name} is inconclusive: {limit}"));
        } else if !under(&c11, MemoryModel::Sc).is_subset(&found) {
            problems.push(format!("{name} lacks a sequentially consistent outcome"));
        } else if !found.is_subset(&allowed) {
            problems.push(format!("{name} has {:?}", found.difference(&allowed).collect_vec()));
        }
    }
    problems
}

#[test]
#[ignore = "it needs the corpus, and compiles its 120 tests 32 times"]
fn the_corpus_is_judged_with_every_outcome_accounted_for() {
    let tests = corpus();
    let check =
        |cc: &Toolchain| ["traditional", "stdatomic"].map(|backend| problems(&tests, backend, cc)).concat();
    for_each_toolchain(&ARCHES, &["gcc", "clang"], &["-O0", "-O2"], check);
}
