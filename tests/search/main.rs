//! `diff`, `gen` and `fix`, as their users run them.

#[path = "../common/mod.rs"]
pub mod common;
mod diff;
mod fix_backend;
mod fix_source;
mod fix_test;
mod generate;
mod weakening;
mod weaker;

use serde_json::Value;

fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// The verdict of each result of `litmus run --format json`.
fn verdicts(ran: &common::Ran) -> Vec<String> {
    items(&ran.json()["results"]).iter().map(|result| text(&result["verdict"]).to_owned()).collect()
}
