//! Today's JSON schemas against the released ones. Fields and named values may be added, and no more.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::common::Scratch;
use crate::{assert_none, read};

/// Who writes a format's files.
#[derive(Clone, Copy, PartialEq)]
enum Writer {
    /// What was valid stays valid.
    User,
    /// That, and a script that reads them finds every field with the type that it had.
    Litmus,
}

const LOWER_BOUNDS: [&str; 4] = ["minimum", "minItems", "minLength", "minProperties"];
const UPPER_BOUNDS: [&str; 4] = ["maximum", "maxItems", "maxLength", "maxProperties"];

pub(crate) fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// The forms that a schema allows, each with at most one `type` and one `const`. An absent one allows all.
fn forms(root: &Value, schema: &Value) -> Vec<Value> {
    let with = |key: &str, value: &Value| {
        let mut form = schema.clone();
        form[key] = value.clone();
        form
    };
    let constant = |value: &Value| json!({"type": type_of(value), "const": value});
    if let Some(reference) = schema["$ref"].as_str() {
        forms(root, root.pointer(&reference[1..]).unwrap())
    } else if let Some(choices) = schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        choices.iter().flat_map(|choice| forms(root, choice)).collect()
    } else if let Some(values) = schema["enum"].as_array() {
        values.iter().map(constant).collect()
    } else if let Some(value) = schema.get("const") {
        vec![constant(value)]
    } else if let Some(types) = schema["type"].as_array() {
        types.iter().map(|name| with("type", name)).collect()
    } else if *schema == false {
        Vec::new()
    } else {
        vec![schema.clone()]
    }
}

struct Comparison<'a> {
    old: &'a Value,
    new: &'a Value,
    writer: Writer,
}

impl Comparison<'_> {
    fn breaks(&self) -> Vec<String> {
        self.of_schemas("$", self.old, self.new)
    }

    fn of_schemas(&self, path: &str, old: &Value, new: &Value) -> Vec<String> {
        let (old, new) = (forms(self.old, old), forms(self.new, new));
        let takes = |wide: &Value, narrow: &Value| {
            wide["type"].is_null()
                || wide["type"] == narrow["type"]
                || (wide["type"] == "number" && narrow["type"] == "integer")
        };
        let mut breaks = Vec::new();
        for old in &old {
            let heirs = new.iter().filter(|new| takes(new, old));
            let heirs = heirs.filter(|new| new["const"].is_null() || new["const"] == old["const"]);
            let nearest = heirs.map(|new| self.of_forms(path, old, new)).min_by_key(Vec::len);
            let lost = || vec![format!("{path} cannot be {}", old.get("const").unwrap_or(&old["type"]))];
            breaks.extend(nearest.unwrap_or_else(lost));
        }
        if self.writer == Writer::Litmus && !old.is_empty() {
            let strange = new.iter().filter(|new| !old.iter().any(|old| takes(old, new)));
            breaks.extend(strange.map(|new| format!("{path} can now be {}", new["type"])));
        }
        breaks
    }

    fn of_forms(&self, path: &str, old: &Value, new: &Value) -> Vec<String> {
        let bound = |form: &Value, key: &str, absent: f64| form[key].as_f64().unwrap_or(absent);
        let raised = LOWER_BOUNDS.iter().filter(|key| bound(new, key, f64::MIN) > bound(old, key, f64::MIN));
        let lowered = UPPER_BOUNDS.iter().filter(|key| bound(new, key, f64::MAX) < bound(old, key, f64::MAX));
        // A further alternative only allows more.
        let widens = |old: &str, new: &str| new.strip_prefix(old).is_some_and(|more| more.starts_with('|'));
        let is_kept = |key: &str| {
            new[key] == old[key]
                || old[key].as_str().zip(new[key].as_str()).is_some_and(|(old, new)| widens(old, new))
        };
        let pattern = ["pattern"].iter().filter(|key| !new[key].is_null() && !is_kept(key));
        let mut breaks =
            raised.chain(lowered).chain(pattern).map(|key| format!("{path} has a new {key}")).collect_vec();

        let required = |form: &Value| form["required"].as_array().cloned().unwrap_or_default();
        let (before, now) = (required(old), required(new));
        let added = now.iter().filter(|name| !before.contains(name));
        breaks.extend(added.map(|name| format!("{path} now requires {name}")));
        let dropped = before.iter().filter(|name| self.writer == Writer::Litmus && !now.contains(name));
        breaks.extend(dropped.map(|name| format!("{path} can now lack {name}")));

        for (name, field) in old["properties"].as_object().into_iter().flatten() {
            let path = format!("{path}.{name}");
            match new["properties"].get(name) {
                Some(heir) => breaks.extend(self.of_schemas(&path, field, heir)),
                None => breaks.push(format!("{path} is gone")),
            }
        }
        for key in ["items", "additionalProperties", "propertyNames"] {
            if old.get(key).or(new.get(key)).is_some() {
                breaks.extend(self.of_schemas(&format!("{path}.<{key}>"), &old[key], &new[key]));
            }
        }
        for (index, item) in old["prefixItems"].as_array().into_iter().flatten().enumerate() {
            breaks.extend(self.of_schemas(&format!("{path}[{index}]"), item, &new["prefixItems"][index]));
        }
        breaks
    }
}

#[test]
fn every_schema_keeps_what_was_released() {
    let breaks = [
        ("test", "project/.litmus/schemas/test.json", Writer::User),
        ("backend", "project/.litmus/schemas/backend.json", Writer::User),
        ("config", "project/.litmus/schemas/config.json", Writer::User),
        ("results", "results.schema.json", Writer::Litmus),
    ]
    .map(|(kind, file, writer)| {
        let new = Scratch::new().run(&format!("schema {kind}")).exits(0).json();
        let breaks = Comparison { old: &read(file), new: &new, writer }.breaks();
        breaks.iter().map(|text| format!("{kind}: {text}")).collect_vec()
    });
    assert_none(&breaks.concat());
}

#[test]
fn each_kind_of_break_is_noticed_and_additions_are_not() {
    let old: Value = read("results.schema.json");
    let after = |pointer: &str, key: &str, value: Value| {
        let mut new = old.clone();
        new.pointer_mut(pointer).unwrap()[key] = value;
        Comparison { old: &old, new: &new, writer: Writer::Litmus }.breaks().join("\n")
    };
    let (result, fields) = ("/$defs/TestResult", "/$defs/TestResult/properties");
    for (breaks, expected) in [
        (after(result, "properties", json!({})), "verdict is gone"),
        (after(fields, "test", json!({"type": "integer"})), "test cannot be \"string\""),
        (after(fields, "test", json!({"type": ["string", "null"]})), "test can now be \"null\""),
        (after(fields, "test", json!({"type": "string", "maxLength": 9})), "test has a new maxLength"),
        (after(fields, "verdict", json!({"enum": ["ok"]})), "verdict cannot be \"fragile\""),
        (after(result, "required", json!(["extra"])), "now requires \"extra\""),
        (after(result, "required", json!([])), "can now lack \"verdict\""),
    ] {
        assert!(breaks.contains(expected), "{expected} is not in:\n{breaks}");
    }
    assert_eq!(after(fields, "extra", json!({"type": "string"})), "");
    assert_eq!(after(fields, "verdict", json!({"type": "string"})), "");
}
