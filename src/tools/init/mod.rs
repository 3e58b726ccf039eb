//! The files of a new project: a test, a backend, `litmus.yaml`, schemas for editors, and CI.

use std::path::Path;

use crate::base::files::{self, WriteError};

pub(crate) const GITLAB_JOBS: &str = ".litmus/gitlab.yml";
pub(crate) const GITLAB_MAIN: &str = ".gitlab-ci.yml";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ci {
    Github,
    Gitlab,
    None,
}

/// JSON Schemas, as text.
#[derive(Clone, Debug)]
pub(crate) struct Schemas {
    pub test: String,
    pub backend: String,
    pub config: String,
}

#[derive(Clone, Debug)]
pub(crate) struct File {
    /// From the project's root.
    pub path: &'static str,
    contents: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Outcome {
    Created,
    Unchanged,
    Replaced,
    /// Something else was there already.
    Kept,
}

pub(crate) fn project(ci: Ci, schemas: &Schemas) -> Vec<File> {
    let always = [
        ("litmus.yaml", include_str!("files/litmus.yaml")),
        ("litmus/backend.yaml", include_str!("files/backend.yaml")),
        ("litmus/tests/publish.yaml", include_str!("files/publish.yaml")),
        (".litmus/schemas/test.json", &schemas.test),
        (".litmus/schemas/backend.json", &schemas.backend),
        (".litmus/schemas/config.json", &schemas.config),
    ];
    let gate = (".litmus/gate", include_str!("../../../ci/gate"));
    let for_ci: &[(_, &str)] = match ci {
        Ci::Github => &[gate, (".github/workflows/litmus.yml", include_str!("../../../ci/github.yml"))],
        Ci::Gitlab => &[
            gate,
            (GITLAB_JOBS, include_str!("../../../ci/gitlab.yml")),
            (GITLAB_MAIN, &format!("include:\n  - local: {GITLAB_JOBS}\n")),
        ],
        Ci::None => &[],
    };
    always
        .iter()
        .chain(for_ci)
        .map(|&(path, contents)| File { path, contents: contents.to_owned() })
        .collect()
}

impl File {
    /// What is already there stays, unless `force` is set. A project's own pipeline always stays.
    pub(crate) fn write(&self, root: &Path, force: bool) -> Result<Outcome, WriteError> {
        let path = root.join(self.path);
        let outcome = if path.symlink_metadata().is_err() {
            Outcome::Created
        } else if path.is_file() && std::fs::read(&path).is_ok_and(|old| old == self.contents.as_bytes()) {
            return Ok(Outcome::Unchanged);
        } else if force && self.path != GITLAB_MAIN {
            Outcome::Replaced
        } else {
            return Ok(Outcome::Kept);
        };
        files::write(&path, &self.contents).map(|()| outcome)
    }
}
