//! The scenarios' tables, as `scenarios/tables/` describes them.

use itertools::Itertools;
use rust_embed::Embed;
use serde::Deserialize;

use super::client::Library;
use super::join::Form;
use crate::base::arch::Arch;
use crate::program::findings::Engine;
use crate::read::input::{ErrorKind, InputError, Source, suggestion, yaml};
use crate::read::suite;

#[derive(Embed)]
#[folder = "scenarios/tables"]
struct Files;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Scenario {
    pub name: String,
    pub about: String,
    /// The columns, unless the user names others.
    #[serde(default = "usual_arches")]
    pub arches: Vec<Arch>,
    /// With one, each row's `test` is a client of it.
    pub library: Option<Library>,
    pub sections: Vec<Section>,
    /// What the table does and does not show.
    pub note: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Section {
    /// It heads the rows' labels.
    pub heading: String,
    /// It heads the figures that other people reported, and says so.
    pub reported: Option<String>,
    /// The one engine that judges these rows, in place of `c11` and `isa`.
    pub engine: Option<Engine>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Row {
    pub label: String,
    pub test: String,
    #[serde(default = "usual_backend")]
    pub backend: String,
    /// The compiler that the row is about.
    pub cc: Option<String>,
    /// They choose the form of a client.
    #[serde(default)]
    pub cflags: Vec<String>,
    /// The whole join that hardware runs, in place of the test.
    pub join: Option<Form>,
    pub reported: Option<String>,
}

fn usual_arches() -> Vec<Arch> {
    vec![Arch::Riscv64, Arch::Aarch64, Arch::Aarch64Lse, Arch::X86_64]
}

fn usual_backend() -> String {
    "stdatomic".to_owned()
}

impl Scenario {
    pub(crate) fn all() -> Result<Vec<Scenario>, InputError> {
        let parse = |path: &str, bytes: &[u8]| {
            yaml::parse(&Source::new(format!("scenarios/tables/{path}"), String::from_utf8_lossy(bytes)))
        };
        Files::iter().sorted().filter_map(|path| Some(parse(&path, &Files::get(&path)?.data))).collect()
    }

    /// A scenario by its name. The name of one of its tests gives the rows of that test and its repair.
    pub(crate) fn find(name: &str) -> Result<Scenario, InputError> {
        let all = Scenario::all()?;
        if let Some(scenario) = all.iter().find(|scenario| scenario.name == name) {
            return Ok(scenario.clone());
        }
        let is_about = |row: &Row| row.test == name || row.test.strip_suffix("-fixed") == Some(name);
        let Some(mut scenario) =
            all.iter().find(|scenario| scenario.rows().any(|row| row.test == name)).cloned()
        else {
            let help = match suite::test(name) {
                Ok(_) => format!("that is a test: try `litmus explain {name}`"),
                Err(_) => suggestion(name, all.iter().map(|scenario| &scenario.name)),
            };
            let message = format!("there is no scenario or saved failure called `{name}`");
            return Err(InputError::new(ErrorKind::UnknownName, message).help(help));
        };
        scenario.sections.iter_mut().for_each(|section| section.rows.retain(is_about));
        scenario.sections.retain(|section| !section.rows.is_empty());
        Ok(Scenario { name: name.to_owned(), about: suite::test(name)?.about, ..scenario })
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = &Row> {
        self.sections.iter().flat_map(|section| &section.rows)
    }

    /// The same tests with the user's backends as the variants. Nobody has reported figures for those.
    pub(crate) fn with_backends(self, backends: &[String]) -> Result<Scenario, InputError> {
        if let Some(Library { package, .. }) = &self.library {
            let message = format!("`{}` checks the headers of {package}, and takes no backend", self.name);
            return Err(InputError::new(ErrorKind::Invalid, message)
                .help("to check another copy of them, pass --cflags -I/its/path"));
        }
        let variants = |section: &Section, row: &Row| Section {
            heading: format!("{} with", row.test),
            reported: None,
            engine: section.engine.filter(|_| row.cc.is_some()),
            rows: backends
                .iter()
                .map(|backend| Row {
                    label: backend.clone(),
                    backend: backend.clone(),
                    cc: None,
                    reported: None,
                    ..row.clone()
                })
                .collect(),
        };
        let rows =
            self.sections.iter().flat_map(|section| section.rows.iter().map(move |row| (section, row)));
        let sections =
            rows.unique_by(|(_, row)| &row.test).map(|(section, row)| variants(section, row)).collect();
        Ok(Scenario { sections, ..self })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::backend::Backend;

    #[test]
    fn every_row_exists_and_every_broken_form_has_one() {
        let scenarios = Scenario::all().unwrap();
        let (of_clients, of_tests): (Vec<_>, Vec<_>) = scenarios.iter().partition(|it| it.library.is_some());
        for scenario in of_clients {
            let text = crate::tools::repro::client::text(&scenario.name).unwrap();
            let first = text.lines().find(|line| line.starts_with("#include")).unwrap();
            assert_eq!(first, format!("#include <{}>", scenario.library.as_ref().unwrap().header));
            assert!(scenario.rows().all(|row| row.test == scenario.name), "{}", scenario.name);
        }
        let rows = of_tests.into_iter().flat_map(Scenario::rows).collect_vec();
        for row in &rows {
            suite::test(&row.test).unwrap();
            Backend::find(&row.backend).unwrap();
        }
        for test in suite::all().unwrap().iter().filter(|test| test.has_tag(suite::BROKEN)) {
            assert!(rows.iter().any(|row| row.test == test.name), "no table runs {}", test.name);
        }
    }

    #[test]
    fn a_reported_figure_is_always_headed_as_reported() {
        for section in Scenario::all().unwrap().iter().flat_map(|scenario| &scenario.sections) {
            let headed = section.reported.as_ref().is_some_and(|heading| heading.starts_with("reported"));
            assert_eq!(section.rows.iter().any(|row| row.reported.is_some()), headed, "{}", section.heading);
        }
    }
}
