//! The jobs that are built on the steps: costs, herd files, new projects, bundles, reproductions and searches.

pub(crate) mod bench;
pub(crate) mod herd;
pub(crate) mod init;
pub(crate) mod pack;
pub(crate) mod repro;
pub(crate) mod search;
