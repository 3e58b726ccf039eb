//! YAML to and from serde types.

use serde::de::DeserializeOwned;
use serde_saphyr::{Error, UserMessageFormatter};

use super::Node;
use crate::read::input::{ErrorKind, InputError, Source, Span, suggestion};

/// Give the type `deny_unknown_fields`, so that a misspelt key is an error with a suggestion. A file
/// with nothing in it is an empty mapping.
pub(crate) fn parse<T: DeserializeOwned>(source: &Source) -> Result<T, InputError> {
    deserialize(&super::tree(source)?)
}

/// [`parse`], for a caller that has the document's tree already.
pub(crate) fn deserialize<T: DeserializeOwned>(document: &Node) -> Result<T, InputError> {
    let mut options = serde_saphyr::Options::default();
    options.strict_booleans = true;
    options.with_snippet = false;
    let text = if document.is_null() { "{}" } else { document.source.text() };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| convert(document.source, &error))
}

/// Any text as a YAML scalar on one line. JSON's strings are YAML's too, but for a few characters.
pub(crate) fn quote(text: &str) -> String {
    let escape = |character: char| match character {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(character))
        }
        _ => character.to_string(),
    };
    serde_json::Value::from(text).to_string().chars().map(escape).collect()
}

fn convert(source: &Source, error: &Error) -> InputError {
    let span = error.location().map_or(Span::default(), |location| {
        let start = location.span().byte_offset().unwrap_or(0) as usize;
        (start..start + location.span().byte_len().unwrap_or(1) as usize).into()
    });
    match error.original_error() {
        Error::SerdeUnknownField { field, expected, .. } => source
            .error(ErrorKind::UnknownName, span, format!("unknown key `{field}`"))
            .help(suggestion(field, expected)),
        Error::SerdeUnknownVariant { variant, expected, .. } => source
            .error(ErrorKind::UnknownName, span, format!("unknown value `{variant}`"))
            .help(suggestion(variant, expected)),
        Error::SerdeMissingField { field, .. } => source
            .error(ErrorKind::Invalid, span, format!("the key `{field}` is missing"))
            .help(format!("add a line `{field}: …`")),
        other => {
            let message = other.render_with_formatter(&UserMessageFormatter);
            let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(message, _)| message);
            source.error(ErrorKind::Invalid, span, message).help("`litmus schema` prints what each key takes")
        }
    }
}
