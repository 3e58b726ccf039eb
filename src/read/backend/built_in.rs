//! The backends that are embedded in the binary. Each is called as its file is.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use rust_embed::Embed;

use super::Backend;
use crate::read::input::{InputError, Source};
use crate::read::lang::Definition;

#[derive(Embed)]
#[folder = "backends"]
struct Files;

/// These make sense only in their scenarios, so they are found by name but never listed.
#[derive(Embed)]
#[folder = "scenarios/backends"]
struct ScenarioFiles;

/// The operations that a backend need not define.
pub(super) static COMPOSED: LazyLock<Vec<Arc<Definition>>> = LazyLock::new(|| {
    let source = Source::new("composed.yaml", include_str!("composed.yaml"));
    super::file::parse(&source).expect("the composed operations are valid").definitions
});

fn name_of(path: &str) -> Option<&str> {
    path.rsplit('/').next()?.strip_suffix(".yaml")
}

pub(super) fn source(name: &str) -> Option<Source> {
    fn under<E: Embed>(folder: &str, name: &str) -> Option<Source> {
        let path = E::iter().find(|path| name_of(path) == Some(name))?;
        Some(Source::new(Path::new(folder).join(&*path), String::from_utf8_lossy(&E::get(&path)?.data)))
    }
    under::<Files>("backends", name).or_else(|| under::<ScenarioFiles>("scenarios/backends", name))
}

pub(super) fn is_one(file: &Source) -> bool {
    file.path().to_str().and_then(name_of).and_then(source).is_some_and(|source| source.text() == file.text())
}

impl Backend {
    /// In alphabetical order.
    pub(crate) fn built_in_names() -> Vec<String> {
        let mut names: Vec<String> =
            Files::iter().filter_map(|path| name_of(&path).map(str::to_owned)).collect();
        names.sort();
        names
    }

    pub(crate) fn all_built_in() -> Result<Vec<Backend>, InputError> {
        Backend::built_in_names().iter().map(|name| Backend::find(name)).collect()
    }
}
