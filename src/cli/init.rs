//! `litmus init`.

use std::path::{Path, PathBuf};

use super::schema::{self, Kind};
use super::terminal;
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::base::text::shell_word;
use crate::report::style::{GOOD, WARN};
use crate::tools::init::{self, Ci, GITLAB_JOBS, GITLAB_MAIN, Outcome, Schemas};

const EXAMPLES: &str = "\
Examples:
  litmus init                   Here, with a GitHub workflow
  litmus init demo --ci gitlab  In a new directory, with GitLab jobs";

/// Start a project with a test, a backend and a CI workflow
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The root of the project, which is made if need be
    #[arg(value_name = "DIR", default_value = ".", value_hint = clap::ValueHint::DirPath)]
    root: PathBuf,

    /// The CI service to write a workflow for
    #[arg(long, value_name = "SERVICE", default_value = "github")]
    ci: Ci,

    /// Replace files that are already there, except .gitlab-ci.yml
    #[arg(long)]
    force: bool,
}

pub(super) fn run(args: Args) -> Result<Exit, Error> {
    let [test, backend, config] = [Kind::Test, Kind::Backend, Kind::Config].map(schema::text);
    for file in init::project(args.ci, &Schemas { test, backend, config }) {
        let outcome = file.write(&args.root, args.force)?;
        let (style, hint) = match outcome {
            Outcome::Kept if file.path == GITLAB_MAIN => {
                (WARN, format!(" (add `local: {GITLAB_JOBS}` to its `include`)"))
            }
            Outcome::Kept => (WARN, " (--force replaces it)".to_owned()),
            _ => (GOOD, String::new()),
        };
        terminal::print(format!("{style}{outcome:>9}{style:#} {}{hint}\n", file.path))?;
    }
    let enter = if args.root == Path::new(".") {
        String::new()
    } else {
        format!("cd -- {} && ", shell_word(&args.root.to_string_lossy()))
    };
    terminal::print(format!("\nNext: {enter}litmus run\n"))?;
    Ok(Exit::Success)
}
