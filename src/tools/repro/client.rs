//! The small programs in `scenarios/clients/`, which use a library's installed headers.

use rust_embed::Embed;
use serde::Deserialize;

use crate::base::error::Error;
use crate::judge::results::Problem;
use crate::read::program::{Body, Language, ProgramTest, Sources, Unit};
use crate::translate::toolchain::Cache;

#[derive(Embed)]
#[folder = "scenarios/clients"]
struct Files;

/// What a scenario's clients include.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Library {
    /// Debian's name for it.
    pub package: String,
    /// The first of its headers that a client includes.
    pub header: String,
    /// They are searched after the target's own, and after those of `--cflags`.
    pub host_include_dirs: Vec<String>,
}

pub(super) fn text(name: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&Files::get(&format!("{name}.c"))?.data).into_owned())
}

impl Library {
    /// Its source is a file in the cache, so that other commands can be given it.
    pub(super) fn client(&self, name: &str, cflags: &[String]) -> Result<ProgramTest, Error> {
        let text = text(name).ok_or_else(|| Error::input(format!("there is no client called `{name}`")))?;
        let file = format!("{name}.c");
        let unit = Unit::read(&Cache::open()?.folder(&[(&file, &text)])?.join(&file), Language::C)?;
        let searched = self.host_include_dirs.iter().map(|directory| format!("-idirafter{directory}"));
        let (source, cflags) = (unit.source.clone(), cflags.iter().cloned().chain(searched).collect());
        let sources = Sources { units: vec![unit], include_dirs: Vec::new(), cflags };
        Ok(ProgramTest::named_after(source, Body::Sources(sources)))
    }

    /// Whether gcc or clang says that the library is not installed.
    pub(super) fn is_missed_by(&self, problem: &Problem) -> bool {
        let header = &self.header;
        [format!("{header}: No such file"), format!("'{header}' file not found")]
            .iter()
            .any(|words| problem.message.contains(words))
    }

    pub(super) fn remedy(&self) -> String {
        let Library { package, header, .. } = self;
        format!("there is no <{header}>. Install {package}, or name its directory with --cflags -I/its/path.")
    }
}
