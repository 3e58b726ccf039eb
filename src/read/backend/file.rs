//! The keys of one backend's file, before anything is inherited.

use std::path::Path;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use strum::VariantArray;

use super::Known;
use super::c_section::{self, Sections};
use super::flag::FlagSetting;
use crate::program::Operation;
use crate::read::input::yaml;
use crate::read::input::{ErrorKind, InputError, Source, Span};
use crate::read::lang::{Callee, Definition, required_name};

pub(super) struct Layer {
    pub source: Source,
    pub name: String,
    pub about: String,
    pub extends: Option<(String, Span)>,
    pub flag: FlagSetting,
    pub flag_span: Span,
    pub definitions: Vec<Arc<Definition>>,
    pub c: Sections,
    pub known: Vec<Known>,
}

impl Layer {
    pub(super) fn definition(&self, operation: Operation) -> Option<&Definition> {
        self.definitions.iter().map(Arc::as_ref).find(|definition| definition.operation == operation)
    }
}

const KEYS: [&str; 8] = ["name", "about", "extends", "flag", "functions", "ops", "c", "known"];

/// The keys that hold no code.
#[derive(Default, Deserialize)]
struct Data {
    flag: Option<FlagSetting>,
    known: Option<Vec<Known>>,
}

pub(super) fn parse(source: &Source) -> Result<Layer, InputError> {
    let document = yaml::tree(source)?;
    let fields = document.fields("a backend, with `name` and `ops`", &KEYS)?;
    let name = required_name(source, &fields)?;
    if ["extends", "ops", "c"].iter().all(|key| fields.get(key).is_none_or(yaml::Node::is_null)) {
        return Err(document
            .error(ErrorKind::Invalid, "this backend defines nothing")
            .help("give it `extends: stdatomic`, `ops` or a `c` section"));
    }
    let has_data = fields.get("flag").or(fields.get("known")).is_some();
    let data: Data = if has_data { yaml::deserialize(&document)? } else { Data::default() };
    Known::check_list(&document)?;
    let directory = source.path().parent().unwrap_or(Path::new(""));
    let extends = fields.get("extends").map(|node| Ok((node.text("a backend")?.to_owned(), node.span)));
    Ok(Layer {
        source: source.clone(),
        name,
        about: fields.text("about")?.trim_end().to_owned(),
        extends: extends.transpose()?,
        flag: data.flag.unwrap_or_default(),
        flag_span: fields.entry("flag").map_or(Span::default(), |entry| entry.key.span),
        definitions: Definition::parse_all(source, &fields)?.into_iter().map(Arc::new).collect(),
        c: fields.get("c").map(|node| Sections::parse(node, directory)).transpose()?.unwrap_or_default(),
        known: data.known.unwrap_or_default(),
    })
}

/// The JSON Schema of a backend's file.
pub(crate) fn schema() -> Schema {
    SchemaGenerator::default().into_root_schema_for::<Layer>()
}

impl JsonSchema for Layer {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "A litmus backend".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let code = json_schema!({ "type": ["string", "null"] });
        let operations: serde_json::Map<_, _> = Operation::VARIANTS
            .iter()
            .flat_map(|&operation| {
                let usage = Callee::Operation(operation).usage();
                let wide = operation.has_wide_form().then(|| usage.replacen('(', "_u128(", 1));
                wide.into_iter().chain([usage])
            })
            .map(|key| (key, code.clone().to_value()))
            .collect();
        json_schema!({
            "type": "object",
            "required": ["name"],
            "additionalProperties": false,
            "properties": {
                "name": { "type": "string", "description": "What reports call the backend." },
                "about": { "type": "string", "description": "What it is for." },
                "extends": {
                    "type": "string",
                    "description": "A built-in backend, or a file relative to this one, to inherit from."
                },
                "flag": generator.subschema_for::<FlagSetting>(),
                "functions": {
                    "description": "`name(parameters)` and a body, for this file's operations to call.",
                    "type": "object", "additionalProperties": code
                },
                "ops": {
                    "description": "Each portable operation, as `read(x)`, and its body in primitives.",
                    "type": "object", "properties": operations, "additionalProperties": code
                },
                "c": c_section::schema(),
                "known": {
                    "description": "Accepted failures. They are shown, and do not fail the run.",
                    "type": "array", "items": generator.subschema_for::<Known>()
                }
            }
        })
    }
}
