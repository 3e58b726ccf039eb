//! `litmus bench compare`.

use std::path::PathBuf;

use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::base::text::one_line;
use crate::cli::terminal;
use crate::read::input::Source;
use crate::tools::bench::{Column, Compared, Decimal, Delimiter, Layout, Numbers, output};

/// Compare two files of numbers, such as pgbench results
///
/// Each is a list with a number on every line, a table such as a CSV file, or pgbench's output. `#` starts a
/// comment. If a file can be read in two ways, the error names the flag that settles it.
#[derive(Debug, clap::Args)]
pub(super) struct Compare {
    /// The base
    a: PathBuf,
    /// What is compared with it
    b: PathBuf,

    /// The column that has the numbers, by its number or its heading
    #[arg(long, short = 'C', value_name = "N|NAME", value_parser = column)]
    column: Option<Column>,

    /// What separates the columns
    #[arg(long, value_name = "WHAT")]
    delimiter: Option<Delimiter>,

    /// The mark before a fraction
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,

    /// What goes to standard output
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    format: Format,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    Human,
    Json,
}

fn column(text: &str) -> Result<Column, &'static str> {
    match text.parse::<usize>() {
        Ok(number) => number.try_into().map(Column::Number).or(Err("columns count from 1")),
        Err(_) => Ok(Column::Name(text.to_owned())),
    }
}

impl Compare {
    pub(super) fn run(&self) -> Result<Exit, Error> {
        let layout = Layout { column: self.column.clone(), delimiter: self.delimiter, decimal: self.decimal };
        let read = |path| Numbers::parse(&Source::read(path)?, &layout);
        let compared = Compared::new(read(&self.a)?, read(&self.b)?);
        for Numbers { file, reading, .. } in [&compared.a, &compared.b] {
            reading.iter().for_each(|reading| terminal::note(one_line(&format!("in {file}, {reading}"))));
        }
        match self.format {
            Format::Human => terminal::print(output::describe(&compared))?,
            Format::Json => terminal::print_raw(output::json(&compared))?,
        }
        Ok(Exit::Success)
    }
}
