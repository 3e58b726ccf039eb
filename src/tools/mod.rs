//! The jobs that are built on the steps: costs, new projects, reproductions and searches.

pub(crate) mod bench;
pub(crate) mod init;
pub(crate) mod repro;
pub(crate) mod search;
