//! `litmus fix`.

mod source;

use std::path::{Path, PathBuf};

use super::options::{Arches, Bounds, Compilers, Engines, Jobs, Tests};
use super::{merge, terminal};
use crate::base::arch::Arch;
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::base::files;
use crate::base::progress::Progress;
use crate::base::text::{one_line, shell_word};
use crate::judge::config::Config;
use crate::judge::run::Subject;
use crate::read::backend::Backend;
use crate::read::input::Source;
use crate::read::lang::Test;
use crate::tools::search::fix::{
    Costs, Keep, Repair, Saved, Settings, SourceRepair, fix_backend, fix_header, fix_program, fix_test,
};

const EXAMPLES: &str = "\
Examples:
  litmus fix lock.c
  litmus fix lock.c --arch riscv64 --cc gcc,clang --format bare | git apply
  litmus fix --backend my-header.yaml --write
  litmus fix ring-slot
  litmus fix queue.yaml --arch riscv64 --line 12,19 --write
  litmus fix --backend stdatomic --keep read=relaxed --out mine.yaml
  litmus fix --change backend queue.yaml --arch x86_64 --costs bench.json

Exit code: 0 if there is a fix or none is needed, 1 if there is none, 3 if the search was cut short.";

/// Find the cheapest orders and barriers that repair a program, a test or a backend
///
/// For a C or C++ program, a backend's header or a test, it prints the fewest changes as a unified diff,
/// and the orders and barriers that are not needed. For any other backend, it prints a backend file with the
/// weakest orders and fences that pass the tests. No file changes without --write or --out.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("arches", |arg| arg.help("Architectures on which the fix must hold, separated by commas [default: all]")))]
#[command(mut_arg("engines", |arg| arg.help("For a program, the engines under which the fix must hold [default: c11,compiled]")))]
pub(super) struct Args {
    #[command(flatten)]
    tests: Tests,

    /// The backend, by name or file
    #[arg(long, short = 'b', value_name = "BACKEND", default_value = "stdatomic")]
    backend: String,

    #[command(flatten)]
    arches: Arches,

    /// What to change [default: the programs; else the header, if the backend is one; else the tests, if any are
    /// named and there is no --keep or --out]
    #[arg(long, value_enum, value_name = "WHAT")]
    change: Option<Level>,

    /// Leave these operations as the backend has them, or as one access with an order: read=relaxed
    #[arg(long, value_name = "OP[=ORDER]", value_delimiter = ',', help_heading = "For a backend")]
    keep: Vec<Keep>,

    /// Write the backend to this file, and call it after the file. For C, write the patch
    #[arg(long, short = 'o', value_name = "FILE", value_hint = clap::ValueHint::FilePath, help_heading = "For a backend")]
    out: Option<PathBuf>,

    /// Change only these lines, separated by commas
    #[arg(long = "line", value_name = "N", value_delimiter = ',', help_heading = "For a test, or C")]
    lines: Vec<u32>,

    /// Also take out what is not needed
    #[arg(long, help_heading = "For a test, or C")]
    prune: bool,

    /// Apply the fix to the files
    #[arg(long, help_heading = "For a test, or C")]
    write: bool,

    /// For C, do not look for orders that are stronger than they need be
    #[arg(long, conflicts_with = "prune", help_heading = "For a test, or C")]
    only_repair: bool,

    #[command(flatten)]
    compilers: Compilers,

    #[command(flatten)]
    engines: Engines,

    /// Accept a fix that holds on the architectures and not in C11
    #[arg(long)]
    allow_fragile: bool,

    /// How many other minimal fixes of YAML to show
    #[arg(long, value_name = "N", default_value_t = 3)]
    alternatives: usize,

    /// Rank by the timings that `litmus bench --format json` saved [default: by stated prices]
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    costs: Option<PathBuf>,

    /// What to print
    #[arg(long, short = 'f', value_enum, default_value_t = Format::Human)]
    format: Format,

    #[command(flatten)]
    bounds: Bounds,

    #[command(flatten)]
    jobs: Jobs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Level {
    Test,
    Backend,
    Header,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Human,
    Json,
    /// Only the cheapest fix: a unified diff, or a backend's file
    Bare,
}

impl Args {
    fn level(&self, backend: &Backend, subjects: &[Subject]) -> Result<Level, Error> {
        let has_program = subjects.iter().any(|subject| subject.program().is_some());
        let is_one_program = has_program && subjects.len() == 1;
        let for_backend = !is_one_program && (!self.keep.is_empty() || self.out.is_some());
        let for_test = !self.lines.is_empty() || self.prune || self.write;
        let implied = if for_backend || self.tests.tests.is_empty() { Level::Backend } else { Level::Test };
        let level = match self.change {
            None | Some(Level::Backend) if backend.wraps_header && !has_program => Level::Header,
            change => change.unwrap_or(implied),
        };
        let for_c = !(self.compilers.cc.is_empty()
            && self.compilers.cflags.is_empty()
            && self.engines.engines.is_empty());
        let is_c = level == Level::Header || (level == Level::Test && has_program);
        Err(Error::input(match level {
            Level::Test if for_backend => "--keep and --out are for a backend: drop them, or --change test",
            Level::Backend if for_test => {
                "--line, --prune and --write are for a test: name one, or save a backend with --out"
            }
            Level::Backend | Level::Header if has_program => {
                "a program is repaired by itself, with the headers that it includes: leave out --change, and give \
                 --keep and --out only with one program"
            }
            Level::Header if !Arch::ALL.iter().any(|&arch| backend.has_own_c(arch)) => {
                "this backend has no header: leave out --change header"
            }
            _ if (for_c || self.only_repair) && !is_c => {
                "--cc, --cflags, --engine and --only-repair are for C: name a program, or a backend with a header"
            }
            level => return Ok(level),
        }))
    }

    fn settings(&self, backend: &Backend) -> Result<Settings, Error> {
        let arches =
            Some(self.arches.named()).filter(|named| !named.is_empty()).unwrap_or(Arch::ALL.to_vec());
        let costs = match &self.costs {
            Some(path) => Costs::measured(
                &crate::tools::bench::Report::from_json(&merge::read(path)?)?,
                backend,
                &arches,
            )?,
            None => Costs::Stated(arches.clone()),
        };
        let &Args { allow_fragile, alternatives, .. } = self;
        Ok(Settings { arches, allow_fragile, alternatives, costs, options: self.bounds.options() })
    }
}

/// The answer for one test, program or backend.
#[derive(serde::Serialize)]
#[serde(untagged)]
enum Repaired {
    Yaml(Repair),
    C(SourceRepair),
}

impl Repaired {
    fn exit(&self) -> Exit {
        match self {
            Repaired::Yaml(repair) => repair.exit(),
            Repaired::C(repair) => repair.exit(),
        }
    }
}

pub(super) fn run(args: Args) -> Result<Exit, Error> {
    args.jobs.install()?;
    let backend = Backend::find(&args.backend)?;
    let (subjects, mut exit) = select(&args.tests)?;
    let level = args.level(&backend, &subjects)?;
    let settings = args.settings(&backend)?;
    let tests: Vec<Test> = subjects.iter().filter_map(Subject::test).cloned().collect();
    let judges_ops = level != Level::Header && !tests.is_empty() && !backend.wraps_header;
    if judges_ops && settings.arches.iter().any(|&arch| backend.has_own_c(arch)) {
        terminal::warning(
            "`fix` judges the backend's `ops`, and not its own C: check that with `litmus run`, or repair its \
             headers with --change header",
        );
    }
    let is_c = level == Level::Header || tests.len() < subjects.len();
    let request = is_c.then(|| source::request(&args, level, settings.clone())).transpose()?;

    let mut repairs = Vec::new();
    match (level, &request) {
        (Level::Test, _) => {
            for subject in &subjects {
                let first = repairs.is_empty();
                let repair = match (subject.test(), subject.program().zip(request.as_ref())) {
                    (Some(test), _) => {
                        repair_test(&args, &backend, test, &settings, first).map(Repaired::Yaml)
                    }
                    (_, Some((test, request))) => {
                        repair_c(&args, first, |it| fix_program(test, &backend, request, it))
                    }
                    (None, None) => continue,
                };
                match repair {
                    Ok(repair) => repairs.push(repair),
                    Err(error) => {
                        terminal::error(&error);
                        exit = exit.max(error.exit());
                    }
                }
            }
        }
        // A backend that was fitted to only some of the tests that were asked for would mislead.
        _ if exit != Exit::Success => {}
        (_, Some(request)) => {
            repairs.push(repair_c(&args, true, |it| fix_header(&backend, &subjects, request, it))?)
        }
        (_, None) => repairs.push(Repaired::Yaml(repair_backend(&args, &backend, &tests, &settings)?)),
    }
    if args.format == Format::Json {
        terminal::print_raw(format!("{:#}\n", serde_json::json!({ "fix_schema": 1, "repairs": repairs })))?;
    }
    Ok(repairs.iter().map(Repaired::exit).fold(exit, Exit::max))
}

/// The YAML tests and the programs, and the exit code for what could not be read.
fn select(chosen: &Tests) -> Result<(Vec<Subject>, Exit), Error> {
    let selection = chosen.select(&Config::default())?;
    crate::report::left_out(&selection.left_out).into_iter().for_each(terminal::warning);
    selection.errors.iter().for_each(terminal::error);
    let (herd, subjects): (Vec<_>, Vec<_>) =
        selection.subjects.into_iter().partition(|subject| matches!(subject, Subject::Herd(_)));
    for subject in &herd {
        terminal::error(format!(
            "{} is a herd file, and `fix` takes YAML tests and programs",
            one_line(subject.name())
        ));
    }
    Ok((subjects, if selection.errors.is_empty() && herd.is_empty() { Exit::Success } else { Exit::Usage }))
}

fn repair_c(
    args: &Args,
    first: bool,
    search: impl FnOnce(&Progress) -> Result<SourceRepair, Error>,
) -> Result<Repaired, Error> {
    let repair = search(&terminal::progress("Searching", 0))?;
    source::deliver(args, &repair, first)?;
    Ok(Repaired::C(repair))
}

fn show(args: &Args, repair: &Repair, first: bool) -> Result<(), Error> {
    match (args.format, repair.fixes.first()) {
        (Format::Human, _) => terminal::print(format!("{}{repair}", if first { "" } else { "\n" })),
        (Format::Bare, Some(best)) => terminal::print_raw(best.patch.as_ref().unwrap_or(&best.text)),
        (Format::Bare, None) => {
            terminal::warning(repair);
            Ok(())
        }
        (Format::Json, _) => Ok(()),
    }
}

fn repair_backend(
    args: &Args,
    backend: &Backend,
    tests: &[Test],
    settings: &Settings,
) -> Result<Repair, Error> {
    let stem =
        args.out.as_ref().and_then(|path| path.file_stem()).map(|stem| stem.to_string_lossy().into_owned());
    let name = stem.unwrap_or_else(|| format!("{}-fixed", backend.name));
    // The tests that `run` will give the fixed backend, which is a child of this one.
    let child =
        backend.extended_by(crate::read::input::Source::new("child.yaml", "name: child\nextends: parent"))?;
    let offer = crate::judge::run::Offer::new(&child, settings.arches[0], &[]);
    let tests: Vec<Test> = tests.iter().filter(|test| offer.applies(test)).cloned().collect();

    let parent = parent(backend, args.out.as_deref())?;
    args.out.iter().try_for_each(|path| files::spare_inputs(path))?;
    let progress = terminal::progress("Searching", 0);
    let repair = fix_backend(backend, [&name, &parent], &tests, &args.keep, settings)?;
    drop(progress);

    show(args, &repair, true)?;
    if let (Some(path), Some(best)) = (&args.out, repair.fixes.first()) {
        files::write(path, &best.text)?;
        terminal::note(format!("wrote {}", shell_word(&path.to_string_lossy())));
    }
    Ok(repair)
}

/// How a file at `out`, or else in the current directory, names `backend` under `extends`.
fn parent(backend: &Backend, out: Option<&Path>) -> Result<String, Error> {
    let resolved =
        |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(Error::input);
    let (Some(own), false) = (backend.sources.first().map(Source::path), backend.built_in) else {
        return Ok(backend.name.clone());
    };
    let out = resolved(out.unwrap_or(Path::new("new-backend")))?;
    if backend.sources.iter().any(|source| source.path().canonicalize().is_ok_and(|path| path == out)) {
        return Err(Error::input("the fixed backend extends the one in that file: give --out another"));
    }
    let own = resolved(own)?;
    let relative = out.parent().and_then(|directory| own.strip_prefix(directory).ok());
    Ok(relative.map_or(own.clone(), |relative| Path::new(".").join(relative)).to_string_lossy().into_owned())
}

fn repair_test(
    args: &Args,
    backend: &Backend,
    test: &Test,
    settings: &Settings,
    first: bool,
) -> Result<Repair, Error> {
    let path = test.source.path();
    let bytes = (!test.built_in && path.is_file()).then(|| std::fs::read(path).ok()).flatten();
    let saved = bytes.and_then(|bytes| Saved::of(&test.source, &bytes));
    if args.write && saved.is_none() {
        let why = if test.built_in {
            "it is built in: save a copy of it"
        } else {
            "it is no UTF-8 file with one kind of line end: save it so"
        };
        return Err(Error::input(format!("--write cannot change {}, since {why}", one_line(&test.name))));
    }
    let search = || fix_test(test, saved.unwrap_or_default(), backend, (&args.lines, args.prune), settings);
    let repair = terminal::progress("Searching", 0).step(&test.name, search)?;
    show(args, &repair, first)?;
    if let Some(best) = repair.fixes.first().filter(|best| args.write && !best.changes.is_empty()) {
        files::rewrite(path, &best.text)?;
        terminal::note(format!("changed {}", shell_word(&path.to_string_lossy())));
    }
    Ok(repair)
}
