//! `litmus merge`.

use std::io::Read;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{baseline, options, output, terminal};
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::base::files;
use crate::judge::results::{self, Results, Saved};
use crate::report::Format;

const EXAMPLES: &str = "\
Examples:
  litmus merge shard-*.json
  litmus merge board-1.json board-2.json --format json=all.json --format junit=junit.xml

Hardware counts add up, and a run is never counted twice. Results of different versions of a test,
or with a shard missing, are refused. The exit code is that of `litmus run` on the whole.";

/// Add up saved results, and judge them as one run
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Files saved by `litmus run --format json`, or left by a bundle of `litmus pack`
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Merge although shards are missing, and call the whole inconclusive
    #[arg(long)]
    partial: bool,

    #[command(flatten)]
    gate: options::Gate,
    #[command(flatten)]
    baseline: baseline::Flags,
    #[command(flatten)]
    output: output::Flags,
}

pub(super) fn run(args: Args) -> Result<Exit, Error> {
    let output = args.output.output(Format::Human)?;
    let saved = args.files.iter().map(|path| parse(path, &read(path)?));
    let mut results = merged(saved.try_collect()?)?;
    if results.partial && !args.partial {
        let missing = results.missing_shards().join("; ");
        return Err(Error::input(format!("missing: {missing}\nAdd the missing files, or pass --partial.")));
    }
    args.baseline.read()?.apply(&mut results)?;
    output.spare_inputs()?;
    args.gate.apply(&mut results);
    Ok(output.write(&results, None, &[]).max(results.exit()))
}

/// The text of a saved file. It has no size limit, but must be a file that ends.
pub(super) fn read(path: &Path) -> Result<String, Error> {
    let unreadable =
        |cause: &dyn std::fmt::Display| Error::input(format!("cannot read {}: {cause}", path.display()));
    if std::fs::metadata(path)
        .is_ok_and(|file| std::os::unix::fs::FileTypeExt::is_char_device(&file.file_type()))
    {
        return Err(unreadable(&"it is a device"));
    }
    let mut bytes = Vec::new();
    files::open_input(path)
        .and_then(|mut file| file.read_to_end(&mut bytes))
        .map_err(|cause| unreadable(&cause))?;
    // A shell on Windows saves redirected output as UTF-16, with a mark.
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

pub(super) fn parse(path: &Path, text: &str) -> Result<Saved, Error> {
    if let Some(results) = crate::tools::pack::read(text) {
        let results = results.map_err(|cause| Error::input(format!("{}: {cause}", path.display())))?;
        return Ok(Saved { path: path.to_owned(), results });
    }
    Ok(Saved::parse(path, text)?)
}

pub(super) fn merged(files: Vec<Saved>) -> Result<Results, Error> {
    let merged = results::merge(files)?;
    for path in merged.repeated {
        terminal::warning(format!(
            "{} repeats results that are already there: it is counted once",
            path.display()
        ));
    }
    let mut results = merged.results;
    results.partial = !results.missing_shards().is_empty();
    Ok(results)
}
