//! `litmus report`.

use std::path::PathBuf;

use super::{baseline, merge, output};
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::report::{Benchmark, Format};
use crate::tools::bench;

const EXAMPLES: &str = "\
Examples:
  litmus report results.json -o report.html
  litmus report results.json --baseline last-week.json
  litmus report results.json bench.json --format html=report.html
  litmus report results.json --format markdown >> \"$GITHUB_STEP_SUMMARY\"

It exits 0 whatever the results say: `litmus merge` is the command that judges them.";

/// Show saved results in any format, such as one HTML page
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Files saved by `litmus run --format json` or `litmus bench --format json`
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    #[command(flatten)]
    baseline: baseline::Flags,
    #[command(flatten)]
    output: output::Flags,
}

pub(super) fn run(args: Args) -> Result<Exit, Error> {
    let output = args.output.output(Format::Human)?;
    let (mut saved, mut benchmarks) = (Vec::new(), Vec::new());
    for path in &args.files {
        let text = merge::read(path)?;
        if is_benchmark(&text) {
            let report = bench::Report::from_json(&text);
            benchmarks
                .push(shown(&report.map_err(|error| Error::input(format!("{}: {error}", path.display())))?));
        } else {
            saved.push(merge::parse(path, &text)?);
        }
    }
    if !benchmarks.is_empty()
        && !output.formats().any(|format| matches!(format, Format::Html | Format::Human))
    {
        return Err(Error::input("only the html and human formats show benchmarks"));
    }
    let mut results = merge::merged(saved)?;
    args.baseline.read()?.apply(&mut results)?;
    output.spare_inputs()?;
    Ok(output.write(&results, None, &benchmarks))
}

fn is_benchmark(json: &str) -> bool {
    #[derive(serde::Deserialize)]
    struct Header {
        bench_schema: Option<u32>,
    }
    serde_json::from_str(json).is_ok_and(|header: Header| header.bench_schema.is_some())
}

fn shown(report: &bench::Report) -> Benchmark {
    let mut table = report.render(bench::output::Format::Human, None);
    table.extend(report.warnings.iter().map(|warning| format!("\nwarning: {warning}")));
    Benchmark {
        table: anstream::adapter::strip_str(&table).to_string(),
        plots: report.plots().into_iter().map(|plot| plot.svg).collect(),
    }
}
