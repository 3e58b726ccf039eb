//! `litmus run --gate`: what a CI job checks when its flags and `litmus.yaml` leave that open.

use itertools::Itertools;

use crate::base::error::Error;
use crate::base::text::shell_word;
use crate::judge::config::{Arches, Config};
use crate::judge::run::{DEFAULT_BACKEND, host};
use crate::program::findings::Engine;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Job {
    /// c11 and isa, the project's other engines but hardware, and compiled for any C; by default on every
    /// architecture
    Models,
    /// compiled and hardware, with --require-hardware; by default on this machine's architecture
    Hardware,
}

impl Job {
    /// The project's settings, as this job has them before any flag is laid over them.
    pub(super) fn adapt(self, project: Config, names_arch: bool) -> Result<Config, Error> {
        Ok(match self {
            Job::Models => {
                let own = project.engine.iter().copied().filter(|&engine| engine != Engine::Hardware);
                let engine = [Engine::C11, Engine::Isa].into_iter().chain(own).unique().collect();
                let arch = if project.arch.is_empty() { vec![Arches::All] } else { project.arch };
                Config { engine, arch, ..project }
            }
            Job::Hardware => {
                let arch = if names_arch { Vec::new() } else { vec![Arches::One(host()?)] };
                Config { engine: vec![Engine::Compiled, Engine::Hardware], arch, ..project }
            }
        })
    }
}

/// Says so if the default backend is about to be checked because a project was missed.
pub(super) fn missed_project(config: &Config) -> Option<String> {
    if config.path.is_some() || !config.backend.is_empty() {
        return None;
    }
    let file = shell_word(&Config::below()?.to_string_lossy());
    Some(format!(
        "there is no litmus.yaml here, so the backend is the built-in `{DEFAULT_BACKEND}` and not that of {file}: \
         run from that directory, or pass --config {file}"
    ))
}

/// A job that checks nothing of a project's must not pass.
pub(super) fn require_project(config: &Config) -> Result<(), Error> {
    let names_nothing = config.path.is_none() && config.backend.is_empty() && config.tests.is_empty();
    let nothing = "there is no litmus.yaml here, and no test or backend is named, so the gate would check nothing of \
                   yours: run it from the project's directory, or pass --config or --backend";
    missed_project(config)
        .or(names_nothing.then(|| nothing.to_owned()))
        .map_or(Ok(()), |why| Err(Error::input(why)))
}
