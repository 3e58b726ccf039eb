//! `litmus run`, `merge` and `report`, and the command line as a whole, as their users meet them.

mod baseline;
mod browser;
#[path = "../common/mod.rs"]
pub mod common;
mod docs;
mod formats;
mod html;
mod inputs;
mod known;
mod library;
mod long;
mod merge;
mod models;
mod samples;
mod screen;
mod selection;
mod stopping;
mod terminal;
mod verdicts;
