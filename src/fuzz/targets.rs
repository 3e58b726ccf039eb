//! What is fuzzed. Whatever a parser accepts goes on through the steps that trust it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use strum::{Display, VariantArray};

use crate::base::arch::{Arch, Isa, MemoryModel};
use crate::base::process::Command;
use crate::engines::explore::{Options, explore};
use crate::engines::{compiled, hardware};
use crate::judge::lint;
use crate::program::Program;
use crate::read::backend::Backend;
use crate::read::input::{InputError, Source};
use crate::read::lang::Test;
use crate::read::suite;
use crate::translate::emit::Layer;
use crate::translate::executable;
use crate::translate::expand;
use crate::translate::herd;

#[derive(Clone, Copy, Debug, Display, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum Target {
    Test,
    Backend,
    Herd,
    Disassembly,
    Executable,
    RunnerOutput,
}

/// Coarse, so that many inputs share one, and a new one means that an input went somewhere new.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Answer {
    Accepted(u64),
    Refused(String),
}

static TRADITIONAL: LazyLock<Backend> = LazyLock::new(|| Backend::find("traditional").unwrap());

impl Target {
    pub(super) fn seeds(self, folders: &[PathBuf]) -> Vec<Vec<u8>> {
        let bytes = |text: &str| text.as_bytes().to_vec();
        match self {
            Target::Test => suite::all()
                .unwrap()
                .iter()
                .step_by(4)
                .map(|test| bytes(test.source.text()))
                .chain(files(folders, "yaml"))
                .collect(),
            Target::Backend => Backend::all_built_in()
                .unwrap()
                .iter()
                .map(|backend| bytes(backend.sources[0].text()))
                .collect(),
            Target::Herd => files(folders, "litmus"),
            Target::Disassembly => compiled::FUZZ_SEEDS
                .iter()
                .map(|(isa, listing)| bytes(&format!("{isa}\n{listing}")))
                .collect(),
            Target::Executable => executables(),
            Target::RunnerOutput => hardware::FUZZ_SEEDS.iter().map(|seed| bytes(seed)).collect(),
        }
    }

    pub(super) fn answer(self, input: &[u8]) -> Answer {
        let from_file = |parse: fn(Source) -> Result<u64, InputError>| {
            Source::decode(Path::new("/nowhere/input"), input.to_vec()).and_then(parse).map_err(|error| {
                assert!(!error.to_string().is_empty());
                error.message().to_owned()
            })
        };
        let text = || String::from_utf8_lossy(input);
        let result = match self {
            Target::Test => from_file(test),
            Target::Backend => from_file(backend),
            Target::Herd => from_file(herd_test),
            Target::Disassembly => disassembly(&text()),
            Target::Executable => executable::fuzz(input),
            Target::RunnerOutput => hardware::fuzz(&text()).map(|runs| runs.min(8) as u64),
        };
        result.map_or_else(|message| Answer::Refused(gist(&message)), Answer::Accepted)
    }
}

fn test(source: Source) -> Result<u64, InputError> {
    let test = Test::parse(source)?;
    lint::warnings(&test).iter().for_each(|warning| drop(warning.to_string()));
    let program = expand::expand(&test, &TRADITIONAL);
    Ok(program.map_or(0, |program| explore_briefly(&program, MemoryModel::Rc11)))
}

fn backend(source: Source) -> Result<u64, InputError> {
    let backend = Backend::parse(source)?;
    let header = Layer::new(&backend, Arch::X86_64).header();
    let steps = expand::steps(&expand::calling(&[], &backend)?, &backend, &[Arch::Riscv64]);
    Ok((header.lines().count() / 8 + steps.map_or(0, |steps| steps[0].len() << 32)) as u64)
}

fn herd_test(source: Source) -> Result<u64, InputError> {
    let test = herd::parse(&source)?;
    Ok(explore_briefly(&test.program, test.model()))
}

/// The first line names the instruction set.
fn disassembly(text: &str) -> Result<u64, String> {
    let (name, listing) = text.split_once('\n').unwrap_or_default();
    let isa = name.parse().unwrap_or(Arch::X86_64).isa();
    compiled::fuzz(listing, isa).map(|instructions| (instructions.min(500) as u64) << 2 | isa as u64)
}

/// One small program with debugging information, from each compiler that is installed.
fn executables() -> Vec<Vec<u8>> {
    let source = "extern char **environ; _Thread_local int own = 1; int puts(const char *);
        int main(void) { return puts(environ[own]); }";
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("seed");
    let build = |compiler: String| {
        let flags = ["-g", "-O1", "-Wl,-z,noseparate-code,-z,max-page-size=4096", "-xc", "-", "-o"];
        Command::new(compiler).args(flags).arg(&output).stdin(source).run().ok()?;
        fs::read(&output).ok()
    };
    Isa::VARIANTS
        .iter()
        .map(|isa| format!("{isa}-linux-gnu-gcc"))
        .chain(["cc".to_owned()])
        .filter_map(build)
        .collect()
}

/// Gives the kinds of instruction that the program has, which unlike the exploration do not depend on time.
fn explore_briefly(program: &Program, model: MemoryModel) -> u64 {
    use std::hash::BuildHasher;
    let deadline = Some(Instant::now() + Duration::from_millis(2));
    explore(program, model, &Options { unroll: 2, deadline, ..Options::default() });
    let code = program.threads.iter().flat_map(|thread| &thread.code);
    let kinds = code.map(|instruction| {
        1 << (rustc_hash::FxBuildHasher.hash_one(std::mem::discriminant(&instruction.op)) % 56)
    });
    kinds.fold((program.threads.len() as u64) << 56, |all, kind: u64| all | kind)
}

/// A message's first words, without those that it quotes from the input.
fn gist(message: &str) -> String {
    let unquoted = message.split(['`', '"', '\'']).step_by(2).flat_map(str::split_whitespace);
    unquoted.filter(|word| word.chars().all(char::is_alphabetic)).take(6).collect()
}

/// The files with this extension in `fuzz/seeds` and in the folders, in a fixed order.
fn files(folders: &[PathBuf], extension: &str) -> Vec<Vec<u8>> {
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/seeds");
    let folders = folders.iter().filter(|folder| !folder.as_os_str().is_empty()).chain([&own]);
    let mut paths: Vec<PathBuf> =
        folders.flat_map(|folder| fs::read_dir(folder).unwrap()).map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}
