//! The jobs that are built on the steps: audits, costs, herd files, new projects, bundles, reproductions and searches.

pub(crate) mod audit;
pub(crate) mod bench;
pub(crate) mod herd;
pub(crate) mod init;
pub(crate) mod pack;
pub(crate) mod repro;
pub(crate) mod search;
