//! A YAML document as a tree, in which every scalar is text: `on`, `no` and `0x10` stay as they were typed.

use std::borrow::Cow;
use std::rc::Rc;

use serde_saphyr::granit_parser::ScalarKind;

use super::Code;
use crate::read::input::{ErrorKind, InputError, Source, Span, suggestion};

#[derive(Clone, Debug)]
pub(crate) struct Node<'a> {
    pub(super) source: &'a Source,
    pub span: Span,
    pub(super) value: Value<'a>,
}

#[derive(Clone, Debug)]
pub(super) enum Value<'a> {
    Scalar(Cow<'a, str>, ScalarKind),
    Sequence(Rc<[Node<'a>]>),
    Mapping(Rc<[Entry<'a>]>),
}

#[derive(Clone, Debug)]
pub(crate) struct Entry<'a> {
    /// Always a scalar.
    pub key: Node<'a>,
    pub value: Node<'a>,
}

impl Entry<'_> {
    pub(crate) fn name(&self) -> &str {
        match &self.key.value {
            Value::Scalar(text, _) => text,
            Value::Sequence(_) | Value::Mapping(_) => "",
        }
    }
}

/// In each accessor, `what` finishes the sentence "expected …".
impl<'a> Node<'a> {
    pub(crate) fn text(&self, what: &str) -> Result<&str, InputError> {
        match &self.value {
            Value::Scalar(text, _) => Ok(text),
            Value::Sequence(_) | Value::Mapping(_) => {
                Err(self.mismatch(what).help("put the text in quotes, or on indented lines after a `|`"))
            }
        }
    }

    /// A scalar that holds code.
    pub(crate) fn code(&self, what: &str) -> Result<Code<'_>, InputError> {
        let text = self.text(what)?;
        let quoted =
            matches!(self.value, Value::Scalar(_, ScalarKind::SingleQuoted | ScalarKind::DoubleQuoted));
        Ok(match quoted || text.trim().is_empty() {
            true => Code::unescaped(self.source, self.span, text),
            false => Code::as_written(self.source, self.span),
        })
    }

    /// A list. Nothing at all is an empty one, and anything else a list of one.
    pub(crate) fn items(&self) -> &[Node<'a>] {
        match &self.value {
            Value::Sequence(items) => items,
            _ if self.is_null() => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// A mapping, in the order of the file. Nothing at all is an empty one.
    pub(crate) fn entries(&self, what: &str) -> Result<&[Entry<'a>], InputError> {
        match &self.value {
            Value::Mapping(entries) => Ok(entries),
            _ if self.is_null() => Ok(&[]),
            _ => Err(self
                .mismatch(what)
                .help("write each as `name: value` on a line of its own, with a space after the colon")),
        }
    }

    /// A mapping whose keys are all among `keys`.
    pub(crate) fn fields(&self, what: &str, keys: &[&str]) -> Result<Fields<'_, 'a>, InputError> {
        let entries = self.entries(what)?;
        match entries.iter().find(|entry| !keys.contains(&entry.name())) {
            None => Ok(Fields(entries)),
            Some(entry) => Err(entry
                .key
                .error(ErrorKind::UnknownName, format!("unknown key `{}`", entry.name()))
                .help(suggestion(entry.name(), keys))),
        }
    }

    pub(crate) fn source(&self) -> &'a Source {
        self.source
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(&self.value, Value::Scalar(text, ScalarKind::Plain) if matches!(&**text, "" | "~" | "null"))
    }

    pub(crate) fn error(&self, kind: ErrorKind, message: impl Into<String>) -> InputError {
        self.source.error(kind, self.span, message)
    }

    fn mismatch(&self, what: &str) -> InputError {
        let found = match self.value {
            Value::Scalar(..) => "text",
            Value::Sequence(_) => "a list",
            Value::Mapping(_) => "a mapping",
        };
        self.error(ErrorKind::Invalid, format!("expected {what}, found {found}"))
    }
}

pub(crate) struct Fields<'n, 'a>(&'n [Entry<'a>]);

impl<'n, 'a> Fields<'n, 'a> {
    pub(crate) fn entry(&self, key: &str) -> Option<&'n Entry<'a>> {
        self.0.iter().find(|entry| entry.name() == key)
    }

    pub(crate) fn get(&self, key: &str) -> Option<&'n Node<'a>> {
        self.entry(key).map(|entry| &entry.value)
    }

    /// The text under `key`, which is empty if the key is left out.
    pub(crate) fn text(&self, key: &str) -> Result<&'n str, InputError> {
        self.get(key).map_or(Ok(""), |node| node.text("text"))
    }

    /// The mapping under `key`, which is empty if the key is left out.
    pub(crate) fn entries(&self, key: &str, what: &str) -> Result<&'n [Entry<'a>], InputError> {
        self.get(key).map_or(Ok(&[]), |node| node.entries(what))
    }

    /// The list under `key`, which is empty if the key is left out.
    pub(crate) fn items(&self, key: &str) -> &'n [Node<'a>] {
        self.get(key).map_or(&[], Node::items)
    }
}
