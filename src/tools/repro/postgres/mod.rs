//! A PostgreSQL tree's own files, through the small clients in `scenarios/clients/postgres/`.

mod clients;
mod show;
mod survey;
mod tree;

pub(crate) use show::{listing, render};
pub(crate) use survey::{Request, Survey};

/// As `litmus repro` takes it.
pub(crate) const NAME: &str = "postgres";
