//! What release 0.1 promised, and what its users stored with it, still works.
//!
//! That release wrote or printed all that is in `0.1/`. A failure here is a break: change the code, and not
//! those files.

mod commands;
#[path = "../common/mod.rs"]
pub mod common;
mod fields;
mod library;
mod schemas;
mod stored;

use std::path::PathBuf;

use common::Scratch;

fn released(name: &str) -> PathBuf {
    common::repository("tests/released/0.1").join(name)
}

fn read<T: serde::de::DeserializeOwned>(name: &str) -> T {
    let text = std::fs::read_to_string(released(name)).unwrap();
    if name.ends_with(".json") {
        serde_json::from_str(&text).unwrap()
    } else {
        serde_saphyr::from_str(&text).unwrap()
    }
}

/// A working directory with a copy of one released folder.
fn copy_of(folder: &str) -> Scratch {
    let (scratch, root) = (Scratch::new(), released(folder));
    for entry in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap) {
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(&root).unwrap();
            scratch.write(name.to_str().unwrap(), std::fs::read(entry.path()).unwrap());
        }
    }
    scratch
}

#[track_caller]
fn assert_none(breaks: &[String]) {
    assert!(breaks.is_empty(), "these break what was released:\n{}", breaks.join("\n"));
}
