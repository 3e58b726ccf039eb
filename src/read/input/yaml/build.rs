//! From the YAML parser's events to a tree, within the limits.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_saphyr::granit_parser::{self as granit, Event, Marker, Parser, ScalarKind, StrInput, Tag};

use super::tree::{Entry, Node, Value};
use crate::read::input::{ErrorKind, InputError, Source, Span, limits};

/// The one document of a file.
pub(crate) fn tree(source: &Source) -> Result<Node<'_>, InputError> {
    let mut options = granit::Options::default();
    options.set_emit_comments(false);
    let mut builder = Builder {
        source,
        events: Parser::new_from_str_with_options(source.text(), options),
        anchors: FxHashMap::default(),
        size: Size::default(),
    };
    let mut document = None;
    loop {
        let (event, span) = builder.next()?;
        if matches!(event, Event::StreamEnd { .. }) {
            break;
        }
        if !event.is_node() {
            continue;
        }
        let node = builder.node(event, span, 0)?;
        if !node.is_null() && document.replace(node).is_some() {
            return Err(source
                .error(ErrorKind::Invalid, span, "a second YAML document starts here")
                .help("give each document a file of its own"));
        }
    }
    let nothing = Value::Scalar(Cow::Borrowed(""), ScalarKind::Plain);
    Ok(document.unwrap_or(Node { source, span: Span::default(), value: nothing }))
}

struct Builder<'a> {
    source: &'a Source,
    events: Parser<'a, StrInput<'a>>,
    anchors: FxHashMap<usize, (Node<'a>, Size)>,
    /// Of all that has been read, with aliases expanded.
    size: Size,
}

#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span), InputError> {
        match self.events.next() {
            Some(Ok((event, span))) => {
                if let (Some(tag), Some(start)) = (event.tag(), span.tag_start()) {
                    self.refuse_tag(tag, offset(self.source, &start))?;
                }
                Ok((event, (offset(self.source, &span.start)..offset(self.source, &span.end)).into()))
            }
            Some(Err(error)) => Err(syntax_error(self.source, &error)),
            None => Err(self.source.error(ErrorKind::Syntax, Span::default(), "the YAML ends too early")),
        }
    }

    /// `forbid: !a.done` would otherwise be an empty value with a tag.
    fn refuse_tag(&self, tag: &Tag, at: usize) -> Result<(), InputError> {
        match matches!(tag.core_suffix(), Some("str" | "int" | "bool" | "seq" | "map")) {
            true => Ok(()),
            false => Err(self.source.error(ErrorKind::Syntax, at..at + 1, LEADING_BANG).help(QUOTE_IT)),
        }
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Node<'a>, InputError> {
        if depth > limits::YAML_DEPTH {
            return Err(too_deep(self.source, span));
        }
        let (before, anchor) = (self.size, event.anchor_id());
        let value = match event {
            Event::Alias { anchor_id, .. } => return self.alias(anchor_id, span),
            Event::Scalar { value, style, .. } => {
                let style = style.kind();
                self.size.bytes += value.len();
                let left_out = style == ScalarKind::Plain && value == "~" && self.source.slice(span) != "~";
                Value::Scalar(if left_out { Cow::Borrowed("") } else { value }, style)
            }
            Event::SequenceStart { .. } => Value::Sequence(self.children(depth)?.into()),
            _ => Value::Mapping(entries(self.children(depth)?)?.into()),
        };
        self.grow(Size { nodes: 1, bytes: 0 }, span)?;
        let node = Node { source: self.source, span, value };
        if let Some(anchor) = anchor {
            let size = Size { nodes: self.size.nodes - before.nodes, bytes: self.size.bytes - before.bytes };
            self.anchors.insert(anchor, (node.clone(), size));
        }
        Ok(node)
    }

    fn children(&mut self, depth: usize) -> Result<Vec<Node<'a>>, InputError> {
        let mut children = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. } | Event::MappingEnd { .. }, _) => return Ok(children),
                (event, span) if event.is_node() => children.push(self.node(event, span, depth + 1)?),
                _ => {}
            }
        }
    }

    fn alias(&mut self, anchor: usize, span: Span) -> Result<Node<'a>, InputError> {
        let Some((node, size)) = self.anchors.get(&anchor).cloned() else {
            return Err(self
                .source
                .error(ErrorKind::Invalid, span, "this alias is inside the value that it stands for")
                .help("write the value out"));
        };
        self.grow(size, span)?;
        Ok(node)
    }

    fn grow(&mut self, by: Size, span: Span) -> Result<(), InputError> {
        self.size = Size { nodes: self.size.nodes + by.nodes, bytes: self.size.bytes + by.bytes };
        if self.size.nodes <= limits::YAML_NODES && self.size.bytes <= limits::YAML_BYTES {
            return Ok(());
        }
        let (nodes, mebibytes) = (limits::YAML_NODES, limits::YAML_BYTES >> 20);
        let message =
            format!("with aliases expanded, the file is past the limit of {nodes} values or {mebibytes} MiB");
        Err(self.source.error(ErrorKind::Limit, span, message).help("use fewer aliases, or split the file"))
    }
}

/// Pairs keys with values, and puts in what `<<` merges unless the mapping has that key itself.
fn entries(children: Vec<Node<'_>>) -> Result<Vec<Entry<'_>>, InputError> {
    use itertools::Itertools;
    let written: Vec<Entry> =
        children.into_iter().tuples().map(|(key, value)| Entry { key, value }).collect();
    let mut names = FxHashSet::default();
    for entry in &written {
        if !names.insert(entry.key.text("a name")?) {
            let first = written.iter().find(|other| other.name() == entry.name()).unwrap_or(entry);
            let line = entry.key.source.line(first.key.span);
            return Err(entry
                .key
                .error(ErrorKind::Duplicate, format!("duplicate key `{}`", entry.name()))
                .help(format!("it is also on line {line}: remove or rename one of them")));
        }
    }
    if !names.contains(MERGE_KEY) {
        drop(names);
        return Ok(written);
    }
    let mut merged = Vec::new();
    for entry in &written {
        if entry.name() != MERGE_KEY {
            merged.push(entry.clone());
            continue;
        }
        for mapping in entry.value.items() {
            let inherited = mapping.entries("a mapping to merge")?;
            merged.extend(inherited.iter().filter(|entry| names.insert(entry.name())).cloned());
        }
    }
    Ok(merged)
}

const MERGE_KEY: &str = "<<";
const LEADING_BANG: &str = "YAML takes a `!` at the start of a value for a tag";
const QUOTE_IT: &str = "put the whole value in quotes";

fn offset(source: &Source, marker: &Marker) -> usize {
    let text = source.text();
    let by_counting = || text.char_indices().nth(marker.index()).map_or(text.len(), |(at, _)| at);
    marker.byte_offset().unwrap_or_else(by_counting).min(text.len())
}

fn too_deep(source: &Source, span: Span) -> InputError {
    let message = format!("the YAML is nested past the limit of {} levels", limits::YAML_DEPTH);
    source.error(ErrorKind::Limit, span, message).help("check for a bracket that is never closed")
}

/// The parser says what it expected. The line usually says what the user meant.
fn syntax_error(source: &Source, error: &granit::ScanError) -> InputError {
    let at = offset(source, error.marker());
    let span = Span::from(at..at + 1);
    let number = source.line(span);
    let line = source.line_text(number);
    let indentation = &line[..line.len() - line.trim_start().len()];
    let value = line.split_once(": ").map_or("", |(_, value)| value.trim_start());
    let info = error.info();
    let invalid = format!("invalid YAML: {info}");
    let (message, help) = if info.contains("recursion limit") || info.contains("nesting") {
        return too_deep(source, span);
    } else if indentation.contains('\t') || info.contains("tab") {
        ("YAML does not allow a tab as indentation", "indent with spaces")
    } else if source.text().trim_start().starts_with("```") || line.starts_with("```") {
        ("a Markdown fence is not YAML", "remove the lines that start with ```")
    } else if let Some(at) = odd_blank(source, number) {
        let error =
            source.error(ErrorKind::Syntax, at..at + 1, "YAML does not take a no-break space for a space");
        return error.help("replace it with an ordinary space");
    } else if value.starts_with('!') {
        (LEADING_BANG, QUOTE_IT)
    } else if value.strip_prefix('[').is_some_and(|items| items.contains('[')) {
        ("YAML does not allow a bare `[` inside a `[…]` list", r#"quote the item, as in `["next[1]"]`"#)
    } else if value.contains(": ") || value.starts_with(['*', '&', '@', '`', '%']) {
        (invalid.as_str(), QUOTE_IT)
    } else {
        (
            invalid.as_str(),
            "check the indentation, quotes and brackets here and just above; code goes after a `|`",
        )
    };
    source.error(ErrorKind::Syntax, span, message).help(help)
}

/// A blank that is not ASCII, on this line or the one before.
fn odd_blank(source: &Source, line: u32) -> Option<usize> {
    let lines = source.line_span(line.max(2) - 1).to(source.line_span(line));
    let found = source.slice(lines).find(|blank: char| blank.is_whitespace() && !blank.is_ascii())?;
    Some(lines.start as usize + found)
}
