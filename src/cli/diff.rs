//! `litmus diff`.

use std::path::PathBuf;

use super::generate::Operations;
use super::options::{Arches, Bounds, Compilers, Jobs};
use super::terminal;
use crate::base::arch::Arch;
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::base::text::{counted, shell_word};
use crate::read::backend::Backend;
use crate::tools::search::diff::{Comparison, MAX_SIZE, Neighbours, Settings, diff};
use crate::tools::search::{Judge, Target};
use crate::translate::toolchain::{Cache, Toolchain};

const EXAMPLES: &str = "\
Examples:
  litmus diff traditional stdatomic --arch aarch64
  litmus diff stdatomic mine.yaml --engine c11,isa --arch all --out found
  litmus diff traditional postgres --arch riscv64
  litmus diff stdatomic stdatomic --arch riscv64 --cc clang,riscv64-linux-gnu-gcc

Exit code: 0 if nothing was found, 1 if something was, 3 if the search is not complete.";

/// Search for a program that tells two backends apart
///
/// It looks for an outcome or a failure that NEW allows and OLD forbids: in all small programs, and
/// then in random larger ones. Give --cc or --cflags two values to compare two compilers: the first is
/// for OLD.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The backend that is to be replaced, by name or file
    old: String,

    /// Its replacement
    new: String,

    #[command(flatten)]
    arches: Arches,

    /// Engines, separated by commas [default: isa, or compiled with a backend's own C or a compiler]
    #[arg(long = "engine", short = 'e', value_name = "ENGINE", value_delimiter = ',')]
    engines: Vec<Engine>,

    #[command(flatten)]
    compilers: Compilers,

    #[command(flatten)]
    operations: Operations,

    /// The most operations in a small program [default: 6, or 5 with compiled]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=i64::from(MAX_SIZE)))]
    size: Option<u8>,

    /// How many larger programs to draw [default: 2000, or 300 with compiled]
    #[arg(long, value_name = "N")]
    random: Option<usize>,

    /// The seed of those draws
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Write each hit that is shown as a test in this directory
    #[arg(long, short = 'o', value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    out: Option<PathBuf>,

    #[arg(long, short = 'f', value_enum, default_value_t = Format::Human)]
    /// What to print
    format: Format,

    #[command(flatten)]
    bounds: Bounds,

    #[command(flatten)]
    jobs: Jobs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
enum Engine {
    C11,
    Isa,
    Compiled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Human,
    Json,
}

pub(super) fn run(args: Args) -> Result<Exit, Error> {
    args.jobs.install()?;
    let backends = [Backend::find(&args.old)?, Backend::find(&args.new)?];
    // Thousands of throwaway builds have no place in the user's cache.
    let scratch = tempfile::tempdir().map_err(Error::tool)?;
    let options = args.bounds.options();
    let mut comparisons = Vec::new();
    let mut neighbours = Neighbours::new(&backends);
    for targets in targets(&args, &backends, &scratch)? {
        let compiled = matches!(targets[0], Target::Compiled(_));
        let settings = Settings {
            size: args.size.unwrap_or(MAX_SIZE - u8::from(compiled)).into(),
            random: args.random.unwrap_or(if compiled { 300 } else { 2000 }),
            seed: args.seed,
            operations: args.operations.operations.clone(),
            compiles_too: args.engines.contains(&Engine::Compiled),
            options,
        };
        let [old, new] =
            [0, 1].map(|side| Judge { backend: backends[side].clone(), target: targets[side].clone() });
        let bar = terminal::progress("Comparing", 0);
        let progress = |done, planned| {
            bar.set_length(planned);
            bar.set_position(done);
        };
        let mut comparison = diff(&old, &new, &settings, &progress)?;
        neighbours.look(&mut comparison, &settings, &progress)?;
        drop(bar);
        if args.format == Format::Human {
            terminal::print(format!("{}{comparison}", if comparisons.is_empty() { "" } else { "\n" }))?;
        }
        comparisons.push(comparison);
    }
    if args.format == Format::Json {
        terminal::print_raw(format!(
            "{:#}\n",
            serde_json::json!({ "diff_schema": 1, "comparisons": comparisons })
        ))?;
    }
    save(&args, &comparisons)?;
    Ok(comparisons.iter().map(Comparison::exit).max().unwrap_or_default())
}

/// The old and the new target of each comparison.
fn targets(
    args: &Args,
    backends: &[Backend],
    scratch: &tempfile::TempDir,
) -> Result<Vec<[Target; 2]>, Error> {
    let Compilers { cc, cflags } = &args.compilers;
    let names_compiler = !cc.is_empty() || !cflags.is_empty();
    let has_own_c = |arch| backends.iter().any(|backend| backend.has_own_c(arch));
    let compiles =
        names_compiler || (args.engines.is_empty() && args.arches.or_host()?.into_iter().any(has_own_c));
    let default = [if compiles { Engine::Compiled } else { Engine::Isa }];
    let engines = if args.engines.is_empty() { &default[..] } else { &args.engines };
    if names_compiler && !engines.contains(&Engine::Compiled) {
        return Err(Error::input("--cc and --cflags are for the compiled engine: add it to --engine"));
    }
    if cc.len() > 2 || cflags.len() > 2 {
        return Err(Error::input("give --cc and --cflags one value for both backends, or one for each"));
    }
    let compiled = |arch: Arch, side: usize| -> Result<Target, Error> {
        let own = |values: &[String]| Vec::from_iter(values.get(side).or(values.first()).cloned());
        let toolchain = Toolchain::matrix(&[arch], &own(cc), &own(cflags))?.pop();
        let toolchain = toolchain.ok_or_else(|| Error::tool(format!("no compiler for {arch}")))?;
        Ok(Target::Compiled(Toolchain { cache: Cache::at(scratch.path())?, ..toolchain }))
    };
    let mut targets = Vec::new();
    for &engine in itertools::Itertools::unique(engines.iter()) {
        if engine == Engine::C11 {
            targets.push([Target::C11, Target::C11]);
            continue;
        }
        for arch in args.arches.or_host()? {
            targets.push(match engine {
                Engine::Compiled => [compiled(arch, 0)?, compiled(arch, 1)?],
                _ => [Target::Isa(arch), Target::Isa(arch)],
            });
        }
    }
    Ok(targets)
}

fn save(args: &Args, comparisons: &[Comparison]) -> Result<(), Error> {
    let examples: Vec<_> = comparisons.iter().flat_map(Comparison::examples).collect();
    let tests = counted(examples.len() as u64, "test");
    match &args.out {
        _ if examples.is_empty() => {}
        None if args.format == Format::Json => {}
        None => terminal::note(format!("--out DIR writes these as {tests}, ready for `litmus run`")),
        Some(directory) => {
            for example in examples {
                crate::base::files::write(&directory.join(format!("{}.yaml", example.name)), &example.test)?;
            }
            terminal::note(format!("wrote {tests} to {}", shell_word(&directory.to_string_lossy())));
        }
    }
    Ok(())
}
