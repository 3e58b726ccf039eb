//! The first step: users' YAML files become checked tests, backends and settings.

pub(crate) mod backend;
pub(crate) mod config;
pub(crate) mod input;
pub(crate) mod lang;
pub(crate) mod lint;
pub(crate) mod suite;
