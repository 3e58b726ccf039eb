//! The JSON that commands print, most of which has no schema.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::common::{self, Scratch};
use crate::{assert_none, read, schemas};

/// Adds a line for the value and for each within it: its path and its type.
fn describe(value: &Value, path: &str, lines: &mut BTreeSet<String>) {
    lines.insert(format!("{path} {}", schemas::type_of(value).replace("integer", "number")));
    for (name, field) in value.as_object().into_iter().flatten() {
        describe(field, &format!("{path}.{name}"), lines);
    }
    for item in value.as_array().into_iter().flatten() {
        describe(item, &format!("{path}[]"), lines);
    }
}

#[test]
fn every_command_prints_its_released_fields() {
    let (scratch, mut breaks) = (Scratch::new(), Vec::new());
    scratch.write("a.txt", "1\n2\n3\n4\n6\n");
    scratch.write("b.txt", "11\n12\n13\n15\n16\n");
    for (command, released) in read::<BTreeMap<String, String>>("fields.yaml") {
        if command.starts_with("bench stdatomic") && common::missing(&["gcc"]) {
            continue;
        }
        let mut printed = BTreeSet::new();
        describe(&scratch.run(&format!("{command} --format json")).json(), "$", &mut printed);
        let lost = released.lines().filter(|field| !printed.contains(*field));
        breaks.extend(lost.map(|field| format!("`{command}` does not print {field}")));
    }
    assert_none(&breaks);
}
