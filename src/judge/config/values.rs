//! Values that are written the same way in `litmus.yaml` and on the command line.

use std::time::Duration;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};
use strum::VariantArray;

use crate::base::arch::Arch;

/// One architecture by any of its names, or `all`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) enum Arches {
    One(Arch),
    All,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum BadValue {
    #[error("`{0}` is no architecture: use {known} or all", known = Arch::VARIANTS.iter().join(", "))]
    Arch(String),
    #[error("give a time above zero, such as 30, 500ms or 5m")]
    Time,
}

impl Arches {
    /// Those that `choices` stand for, each once.
    pub(crate) fn each(choices: &[Arches]) -> Vec<Arch> {
        let arches = choices.iter().flat_map(|choice| match choice {
            Arches::One(arch) => std::slice::from_ref(arch),
            Arches::All => Arch::ALL,
        });
        arches.copied().unique().collect()
    }
}

impl TryFrom<String> for Arches {
    type Error = BadValue;

    fn try_from(name: String) -> Result<Arches, BadValue> {
        match name.trim() {
            all if all.eq_ignore_ascii_case("all") => Ok(Arches::All),
            one => one.parse().map(Arches::One).map_err(|_| BadValue::Arch(name)),
        }
    }
}

impl JsonSchema for Arches {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "ArchOrAll".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "anyOf": [generator.subschema_for::<Arch>(), { "const": "all" }] })
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Timeout(pub Duration);

impl<'de> Deserialize<'de> for Timeout {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Timeout, D::Error> {
        duration(&String::deserialize(deserializer)?).map(Timeout).map_err(de::Error::custom)
    }
}

/// A time above zero. A bare number is in seconds.
pub(crate) fn duration(text: &str) -> Result<Duration, BadValue> {
    let parsed = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    parsed.filter(|time| !time.is_zero()).ok_or(BadValue::Time)
}
