//! The first step: users' YAML files become checked tests and backends.

pub(crate) mod backend;
pub(crate) mod input;
pub(crate) mod lang;
pub(crate) mod program;
pub(crate) mod suite;
