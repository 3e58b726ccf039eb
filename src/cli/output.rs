//! The flags that say which reports are written and where, and the writing of them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueEnum;
use itertools::Itertools;

use super::terminal;
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::base::files;
use crate::judge::results::Results;
use crate::report::{self, Benchmark, Format, Verbosity, View};

#[derive(Clone, Debug, Default, clap::Args)]
pub(super) struct Flags {
    /// human, json, junit, markdown, github, html or herd; FORMAT=FILE writes a file. Repeat it for several
    #[arg(long = "format", short = 'f', value_name = "FORMAT[=FILE]", value_parser = requests)]
    #[arg(help_heading = HEADING)]
    formats: Vec<Requests>,

    /// Write to this file, in the format given or else the one that its extension stands for
    #[arg(long = "output", short = 'o', value_name = "FILE", help_heading = HEADING)]
    outputs: Vec<PathBuf>,

    /// Show only what fails the run
    #[arg(long, short, conflicts_with = "verbose", help_heading = HEADING)]
    quiet: bool,

    /// Fold nothing: show every result, with its outcomes and counts
    #[arg(long, short, help_heading = HEADING)]
    verbose: bool,
}

const HEADING: &str = "Output";

#[derive(Clone, Debug)]
struct Request {
    format: Format,
    /// With none, it goes to stdout.
    file: Option<PathBuf>,
}

#[derive(Clone, Debug)]
struct Requests(Vec<Request>);

/// A comma starts another request only before a format's name, so a file's name may hold one.
fn requests(text: &str) -> Result<Requests, String> {
    let format = |piece: &str| Format::from_str(piece.split('=').next().unwrap_or_default(), true);
    let joined = text.split(',').map(str::to_owned).coalesce(|before, piece| {
        if before.contains('=') && format(&piece).is_err() {
            Ok(format!("{before},{piece}"))
        } else {
            Err((before, piece))
        }
    });
    let request = |piece: String| {
        let format =
            format(&piece).map_err(|_| format!("use {}", Format::value_variants().iter().join(", ")))?;
        match piece.split_once('=').map(|(_, file)| file) {
            Some("") => Err(format!("name a file after `{format}=`")),
            file => Ok(Request { format, file: file.filter(|&file| file != "-").map(PathBuf::from) }),
        }
    };
    joined.map(request).try_collect().map(Requests)
}

/// The reports to write.
#[derive(Debug)]
pub(super) struct Output {
    requests: Vec<Request>,
    verbosity: Verbosity,
}

impl Flags {
    /// Checks the flags before any work is done. `default` goes to stdout if nothing else does.
    pub(super) fn output(&self, default: Format) -> Result<Output, Error> {
        let mut requests = self.formats.iter().flat_map(|requests| requests.0.clone()).collect_vec();
        for file in self.outputs.iter().filter(|file| file.as_os_str() != "-") {
            match requests
                .iter_mut()
                .find(|request| request.file.is_none() && request.format != Format::Github)
            {
                Some(request) => request.file = Some(file.clone()),
                None => requests.push(Request { format: format_of(file)?, file: Some(file.clone()) }),
            }
        }
        let printed = requests.iter().filter(|request| request.file.is_none()).map(|request| request.format);
        let (annotations, documents): (Vec<_>, Vec<_>) =
            printed.partition(|&format| format == Format::Github);
        match (&documents[..], &annotations[..]) {
            ([], _) => requests.push(Request {
                format: if requests.is_empty() { default } else { Format::Human },
                file: None,
            }),
            ([_], []) | ([Format::Human], _) => {}
            ([first, ..], _) => {
                let message =
                    format!("only one format can go to standard output: write --format {first}=FILE");
                return Err(Error::input(message));
            }
        }
        let files = || requests.iter().filter_map(|request| request.file.as_ref());
        if let Some(file) = files().duplicates().next() {
            return Err(Error::input(format!("two formats would be written to {}", file.display())));
        }
        if let Some(directory) = files().find(|file| file.is_dir()) {
            return Err(Error::input(format!(
                "{} is a directory: name a file to write",
                directory.display()
            )));
        }
        let verbosity = match (self.quiet, self.verbose) {
            (true, _) => Verbosity::Quiet,
            (_, true) => Verbosity::Verbose,
            _ => Verbosity::Normal,
        };
        Ok(Output { requests, verbosity })
    }
}

fn format_of(file: &Path) -> Result<Format, Error> {
    Format::of_path(file).ok_or_else(|| {
        Error::input(format!("the name {} does not tell its format: add --format", file.display()))
    })
}

impl Output {
    pub(super) fn formats(&self) -> impl Iterator<Item = Format> {
        self.requests.iter().map(|request| request.format)
    }

    /// Fails if a report would replace a file that has been read.
    pub(super) fn spare_inputs(&self) -> Result<(), Error> {
        Ok(self
            .requests
            .iter()
            .flat_map(|request| &request.file)
            .try_for_each(|file| files::spare_inputs(file))?)
    }

    /// Writes every report that can be written, and tells on stderr what must not be missed. It returns
    /// how the writing went, and not the verdict.
    pub(super) fn write(
        &self,
        results: &Results,
        elapsed: Option<Duration>,
        benchmarks: &[Benchmark],
    ) -> Exit {
        results.test_warnings().for_each(|(_, warning)| terminal::warning(warning));

        let view = View { verbosity: self.verbosity, elapsed, benchmarks, ..View::default() };
        let write = |request: &Request| match &request.file {
            Some(file) => {
                Ok(files::write_with(file, |out| report::write(request.format, results, &view, out))?)
            }
            None => {
                let view = View { width: terminal::width(), colour: terminal::has_colour(), ..view };
                terminal::stream(|out| report::write(request.format, results, &view, out))
            }
        };
        // Files go first: a pager may hold stdout for as long as it likes.
        let in_order = self
            .requests
            .iter()
            .sorted_by_key(|request| (request.file.is_none(), request.format == Format::Human));
        let failures = in_order.filter_map(|request| write(request).err()).collect_vec();

        if !self.requests.iter().any(|request| request.format == Format::Human && request.file.is_none()) {
            report::alerts(results).into_iter().for_each(terminal::warning);
        }
        results
            .problems()
            .iter()
            .for_each(|problem| terminal::error(crate::base::text::printable(&problem.message)));
        failures.iter().for_each(terminal::error);
        failures.iter().map(Error::exit).max().unwrap_or_default()
    }
}
