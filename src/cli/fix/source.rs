//! `litmus fix` for C: programs, or a backend's header.

use itertools::Itertools;

use super::{Args, Format, Level};
use crate::base::error::Error;
use crate::base::files;
use crate::base::text::shell_word;
use crate::cli::terminal;
use crate::program::findings::Engine;
use crate::tools::search::fix::{Keep, Request, Settings, SourceRepair, Surplus};
use crate::translate::toolchain::{self, Toolchain};

pub(super) fn request(args: &Args, level: Level, settings: Settings) -> Result<Request, Error> {
    if args.keep.iter().any(Keep::has_order) {
        return Err(Error::input("for C, --keep takes only an operation's name: leave out the order"));
    }
    args.out.iter().try_for_each(|path| files::spare_inputs(path))?;
    let usable =
        if level == Level::Header { &[Engine::Compiled][..] } else { &[Engine::C11, Engine::Compiled] };
    if let Some(engine) = args.engines.engines.iter().find(|engine| !usable.contains(engine)) {
        let usable = usable.iter().join(" or ");
        return Err(Error::input(format!("{engine} cannot verify this fix: use --engine {usable}")));
    }
    let is_asked = |engine: &Engine| args.engines.engines.is_empty() || args.engines.engines.contains(engine);
    let surplus = match args.format {
        _ if args.prune => Surplus::Pruned,
        _ if args.only_repair => Surplus::Ignored,
        Format::Bare => Surplus::Ignored,
        Format::Human | Format::Json => Surplus::Listed,
    };
    Ok(Request {
        toolchains: toolchains(args, &settings)?,
        engines: usable.iter().copied().filter(is_asked).collect(),
        lines: args.lines.clone(),
        keep: args.keep.clone(),
        surplus,
        settings,
    })
}

/// An architecture that was not named is left out if nothing here compiles for it.
fn toolchains(args: &Args, settings: &Settings) -> Result<Vec<Toolchain>, Error> {
    use toolchain::Error::{NoCompiler, UnknownCompiler, WrongTarget};
    let (mut found, mut lacking) = (Vec::new(), Vec::new());
    for &arch in &settings.arches {
        match Toolchain::matrix(&[arch], &args.compilers.cc, &args.compilers.cflags) {
            Ok(toolchains) => found.extend(toolchains),
            Err(error @ (NoCompiler(_) | UnknownCompiler { .. } | WrongTarget { .. }))
                if args.arches.named().is_empty() =>
            {
                lacking.push((arch.isa(), error));
            }
            Err(error) => return Err(error.into()),
        }
    }
    for (isa, error) in lacking.into_iter().unique_by(|(isa, _)| *isa) {
        if found.is_empty() {
            return Err(error.into());
        }
        terminal::warning(format!("the answer says nothing of {isa}, since {error}"));
    }
    found.iter_mut().for_each(|toolchain| toolchain.deadline = settings.options.deadline);
    Ok(found)
}

/// Prints the repair, and writes what the flags ask for.
pub(super) fn deliver(args: &Args, repair: &SourceRepair, first: bool) -> Result<(), Error> {
    let fix = repair.fixes.first();
    match args.format {
        Format::Human => terminal::print(format!("{}{repair}", if first { "" } else { "\n" }))?,
        Format::Bare => {
            if fix.is_none() || !repair.beyond_repair.is_empty() || repair.inconclusive.is_some() {
                terminal::warning(repair);
            }
            fix.iter().try_for_each(|fix| terminal::print_raw(&fix.patch.bytes))?;
        }
        Format::Json => {}
    }
    let Some(fix) = fix else { return Ok(()) };
    if let Some(directory) = fix.patch.directory.as_ref().filter(|_| args.format == Format::Bare) {
        terminal::note(format!("the patch applies in {}", shell_word(&directory.to_string_lossy())));
    }
    if let Some(path) = &args.out {
        files::write(path, &fix.patch.bytes)?;
        terminal::note(format!("wrote {}", shell_word(&path.to_string_lossy())));
    }
    if args.write {
        for path in fix.write()? {
            terminal::note(format!("changed {}", shell_word(&path.to_string_lossy())));
        }
    }
    Ok(())
}
