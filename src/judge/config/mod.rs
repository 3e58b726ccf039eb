//! The user's `litmus.yaml`: a project's defaults, its accepted failures and its machines.

mod values;

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) use values::{Arches, Timeout, duration};

use crate::base::arch::CModel;
use crate::engines::hardware::MachinesConfig;
use crate::judge::results::Gate;
use crate::program::findings::Engine;
use crate::read::backend::Known;
use crate::read::input::yaml::{self, OneOrMore, one_or_more};
use crate::read::input::{InputError, Source};

pub(crate) const FILE_NAMES: [&str; 2] = ["litmus.yaml", "litmus.yml"];

/// A project's settings. A flag wins over its key here. Paths start from this file's directory.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(title = "litmus.yaml")]
pub(crate) struct Config {
    /// What runs when no test is named: built-in tests, files, directories, or `suite` for the built-in suite.
    #[serde(deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore<String>")]
    pub tests: Vec<String>,
    /// Whether a directory of tests takes in its subdirectories.
    pub recursive: bool,
    /// Backends, by name or file.
    #[serde(deserialize_with = "one_or_more", alias = "backends")]
    #[schemars(with = "OneOrMore<String>")]
    pub backend: Vec<String>,
    /// Architectures, or `all`.
    #[serde(deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore<Arches>")]
    pub arch: Vec<Arches>,
    /// The engines to run, in place of the default ones.
    #[serde(deserialize_with = "one_or_more", alias = "engines")]
    #[schemars(with = "OneOrMore<Engine>")]
    pub engine: Vec<Engine>,
    /// C compilers. Naming one adds the `compiled` engine to the default ones.
    #[serde(deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore<String>")]
    pub cc: Vec<String>,
    /// Compiler flags. Each item of a list is a set of flags to try.
    #[serde(deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore<String>")]
    pub cflags: Vec<String>,
    /// How many turns of a loop are explored, waits aside.
    pub unroll: Option<std::num::NonZeroU32>,
    /// The standard whose release sequences the `c11` engine follows.
    #[serde(alias = "c-model")]
    pub c_model: Option<CModel>,
    /// When a run stops and calls the rest inconclusive, such as `5m`.
    #[schemars(with = "Option<String>")]
    pub timeout: Option<Timeout>,
    /// Whether known failures fail the run.
    pub strict: bool,
    /// What else fails the run.
    #[serde(deserialize_with = "one_or_more")]
    #[schemars(with = "OneOrMore<Deny>")]
    pub deny: Vec<Deny>,
    /// Accepted failures.
    pub known: Vec<Known>,
    /// The machines that run each architecture's hardware tests.
    pub machines: MachinesConfig,
    /// The file that this was read from.
    #[serde(skip)]
    pub path: Option<PathBuf>,
}

/// What passes unless it is denied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Deny {
    Fragile,
    Skipped,
    Warnings,
}

impl Deny {
    pub(crate) fn gate(strict: bool, denied: &[Deny]) -> Gate {
        Gate {
            strict,
            deny_fragile: denied.contains(&Deny::Fragile),
            deny_skipped: denied.contains(&Deny::Skipped),
            deny_warnings: denied.contains(&Deny::Warnings),
            only_new: false,
        }
    }
}

impl Config {
    /// The `litmus.yaml` of the working directory, or of one above it in the same git repository. With
    /// none, the defaults.
    pub(crate) fn find() -> Result<Config, InputError> {
        let here = std::env::current_dir().unwrap_or_default();
        let depth = here.ancestors().position(|directory| directory.join(".git").exists()).unwrap_or(0);
        let directories = (0..=depth).map(|up| std::iter::repeat_n("..", up).collect::<PathBuf>());
        let mut files = directories.flat_map(|directory| FILE_NAMES.map(|name| directory.join(name)));
        files.find(|file| file.is_file()).map_or_else(|| Ok(Config::default()), |file| Config::read(&file))
    }

    /// A `litmus.yaml` a little way below the working directory, which [`Config::find`] does not see.
    pub(crate) fn below() -> Option<PathBuf> {
        const DEEPEST: usize = 4;
        /// The working directory may be a home directory, or the root.
        const MOST_ENTRIES: usize = 20_000;
        let within = |depth| {
            let walk = walkdir::WalkDir::new(".").max_depth(depth).into_iter();
            let visible =
                walk.filter_entry(|entry| entry.depth() == 0 || !crate::read::input::is_hidden(entry.path()));
            let mut entries = visible.take(MOST_ENTRIES).flatten();
            entries.find(|entry| FILE_NAMES.iter().any(|name| entry.file_name() == *name))
        };
        Some((2..=DEEPEST).find_map(within)?.path().strip_prefix(".").ok()?.to_owned())
    }

    pub(crate) fn read(path: &Path) -> Result<Config, InputError> {
        let source = Source::read(path)?;
        let says_nothing =
            |line: &str| matches!(line.trim(), "" | "---") || line.trim_start().starts_with('#');
        if source.text().lines().all(says_nothing) {
            return Ok(Config::default());
        }
        let document = yaml::tree(&source)?;
        let mut config = Config { path: Some(path.to_owned()), ..yaml::deserialize(&document)? };
        Known::check_list(&document)?;
        let directory = path.parent().unwrap_or(Path::new(""));
        for name in config.tests.iter_mut().chain(&mut config.backend) {
            let beside = directory.join(&name);
            if beside.exists() || name.contains(['/', '.']) {
                *name = beside.to_string_lossy().into_owned();
            }
        }
        Ok(config)
    }

    pub(crate) fn gate(&self) -> Gate {
        Deny::gate(self.strict, &self.deny)
    }
}

pub(crate) fn schema() -> schemars::Schema {
    schemars::schema_for!(Config)
}
