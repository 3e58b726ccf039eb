//! `litmus list`.

use serde::Serialize;

use super::terminal;
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::base::table::Table;
use crate::base::text::one_line;
use crate::read::backend::Backend;
use crate::read::input::{ErrorKind, InputError, suggestion};
use crate::read::lang::{Callee, Test};
use crate::read::suite;
use crate::report::style::HEADING;

const EXAMPLES: &str = "\
Examples:
  litmus list                       the built-in tests, scenarios and backends
  litmus list --tag contract        the tests with a tag
  litmus list operations            what a test can call
  litmus list tests --format names  one name on each line, for a script";

/// List the built-in tests, scenarios and backends
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// What to list [default: tests, scenarios and backends]
    #[arg(value_name = "WHAT")]
    what: Vec<What>,

    /// Only the tests with one of these tags
    #[arg(long = "tag", short = 't', value_name = "TAG", value_delimiter = ',')]
    tags: Vec<String>,

    /// How to print the list
    #[arg(long, short = 'f', default_value = "human")]
    format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, strum::Display)]
enum What {
    /// The suite, which runs when no test is named
    Tests,
    /// Real algorithms and bugs, with the broken forms that run only by name
    Scenarios,
    /// What --backend takes, beside files
    Backends,
    /// The operations and primitives that code can call
    Operations,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    Human,
    Names,
    Json,
}

#[derive(Serialize)]
struct Item {
    name: String,
    tags: Vec<String>,
    about: String,
}

pub(super) fn run(args: Args) -> Result<Exit, Error> {
    let mut tests = suite::all()?;
    let known_tags: std::collections::BTreeSet<&String> = tests.iter().flat_map(|test| &test.tags).collect();
    if let Some(tag) = args.tags.iter().find(|tag| !known_tags.contains(tag)) {
        let error = InputError::new(ErrorKind::UnknownName, format!("no built-in test has the tag `{tag}`"));
        return Err(error.help(suggestion(tag, known_tags)).into());
    }
    tests.retain(|test| args.tags.is_empty() || args.tags.iter().any(|tag| test.has_tag(tag)));
    let all = [What::Tests, What::Scenarios, What::Backends];
    let chosen =
        if args.what.is_empty() { &all[..if args.tags.is_empty() { 3 } else { 2 }] } else { &args.what };
    let mut lists = Vec::new();
    for what in chosen {
        lists.push((*what, items(*what, &tests, chosen.contains(&What::Scenarios))?));
    }
    terminal::print(match args.format {
        Format::Human => lists
            .iter()
            .filter(|(_, items)| !items.is_empty())
            .map(|(what, items)| table(*what, items))
            .collect::<Vec<_>>()
            .join("\n"),
        Format::Names => {
            lists.iter().flat_map(|(_, items)| items).map(|item| format!("{}\n", item.name)).collect()
        }
        Format::Json => {
            let mut json = serde_json::json!({ "schema": 1 });
            lists
                .iter()
                .for_each(|(what, items)| json[what.to_string().to_lowercase()] = serde_json::json!(items));
            format!("{json:#}\n")
        }
    })?;
    Ok(Exit::Success)
}

/// A scenario is part of the suite, but is listed only once.
fn items(what: What, tests: &[Test], scenarios_apart: bool) -> Result<Vec<Item>, Error> {
    let item =
        |test: &Test| Item { name: test.name.clone(), tags: test.tags.clone(), about: test.about.clone() };
    let listed = |test: &&Test| !(test.has_tag(suite::BROKEN) || scenarios_apart && suite::is_scenario(test));
    Ok(match what {
        What::Tests => tests.iter().filter(listed).map(item).collect(),
        What::Scenarios => tests.iter().filter(|test| suite::is_scenario(test)).map(item).collect(),
        What::Backends => Backend::all_built_in()?
            .into_iter()
            .map(|backend| Item {
                tags: Vec::from_iter(backend.wraps_header.then(|| "header".to_owned())),
                name: backend.name,
                about: backend.about,
            })
            .collect(),
        What::Operations => Callee::all()
            .map(|callee| Item { name: callee.usage(), tags: Vec::new(), about: callee.promise().to_owned() })
            .collect(),
    })
}

/// Each `about` is cut to its first sentence.
fn table(what: What, items: &[Item]) -> String {
    let has_tags = items.iter().any(|item| !item.tags.is_empty());
    let row = |item: &Item| {
        let about = one_line(&item.about);
        let sentence = about.split_inclusive(". ").next().unwrap_or_default().trim_end().to_owned();
        [Some(item.name.clone()), has_tags.then(|| item.tags.join(", ")), Some(sentence)]
            .into_iter()
            .flatten()
    };
    let table = Table::new(items.iter().map(row)).inset().first_whole().within(terminal::width());
    format!("{HEADING}{what}{HEADING:#}\n{table}")
}
