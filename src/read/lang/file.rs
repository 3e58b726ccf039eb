//! The keys of a test's file.

use schemars::{Schema, json_schema};

use super::functions::Functions;
use super::outcome::Outcome;
use super::resolve::Resolver;
use super::shared::Locations;
use super::syntax::{self, Parser};
use super::{Expr, ExprKind, Statement, StatementKind, Test, Thread, Visited, can_fail, too_many};
use crate::read::input::yaml::{self, Entry, Fields};
use crate::read::input::{ErrorKind, InputError, Source, Span, limits};
use crate::read::program;

const KEYS: [&str; 9] =
    ["name", "about", "tags", "shared", "functions", "threads", "forbid", "allow", "observe"];

pub(super) fn parse(source: &Source) -> Result<Test, InputError> {
    let document = yaml::tree(source)?;
    let fields = document.fields("a test, with `name`, `shared` and `threads`", &KEYS).map_err(|error| {
        let has =
            |key| document.entries("").is_ok_and(|entries| entries.iter().any(|entry| entry.name() == key));
        let is_backend = !has("threads") && (has("ops") || has("extends"));
        if is_backend { error.help("this is a backend, not a test: give it to `--backend`") } else { error }
    })?;
    let name = required_name(source, &fields)?;
    let mut tokens = limits::TOKENS;
    let locations =
        Locations::parse(fields.entries("shared", "locations, as `x: atomic u32`")?, &mut tokens)?;
    let threads = threads(source, &fields, &locations, &mut tokens)?;
    let mut outcome = Outcome::new(source, &locations, &threads);
    fields.items("observe").iter().try_for_each(|item| outcome.observe(item, &mut tokens))?;
    let mut clause = |key| fields.get(key).map(|node| outcome.clause(node, &mut tokens)).transpose();
    let (forbid, allow) = (clause("forbid")?, clause("allow")?);
    let test = Test {
        source: source.clone(),
        name,
        about: fields.text("about")?.trim_end().to_owned(),
        tags: fields
            .items("tags")
            .iter()
            .map(|tag| tag.text("a tag").map(str::to_owned))
            .collect::<Result<_, _>>()?,
        built_in: false,
        role: super::Role::Asked,
        observed: outcome.observed,
        shared: locations.all,
        threads,
        forbid,
        allow,
    };
    if test.observed.is_empty() && test.forbid.is_none() && !can_fail_by_itself(&test) {
        let end = source.text().trim_end().len();
        return Err(source
            .error(ErrorKind::Invalid, end..end, "this test checks nothing")
            .help("add `forbid`, `allow`, `observe` or an `assert`"));
    }
    Ok(test)
}

/// The `name` of a test or a backend.
pub(crate) fn required_name(source: &Source, fields: &Fields) -> Result<String, InputError> {
    let span = fields.entry("name").map_or(Span::default(), |entry| entry.key.span);
    match fields.text("name")? {
        "" if source.text().trim().is_empty() => {
            Err(InputError::new(ErrorKind::Invalid, "the file is empty")
                .in_file(source.path())
                .help("`litmus init` writes a test and a backend to start from"))
        }
        "" => Err(source
            .error(ErrorKind::Invalid, span, "the `name` is missing")
            .help("add a line such as `name: my-name`")),
        name => Ok(name.to_owned()),
    }
}

/// A key that code must be able to name.
pub(super) fn identifier(entry: &Entry, what: &str) -> Result<String, InputError> {
    let name = entry.name();
    let well_formed = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let help = match name {
        _ if name.len() > limits::NAME_BYTES => format!("use at most {} characters", limits::NAME_BYTES),
        _ if syntax::is_keyword(name) => "it is a keyword: choose another name".to_owned(),
        _ if well_formed => return Ok(name.to_owned()),
        _ if name.contains('[') => {
            "an array's length goes after its width, as in `slot: plain u32[3]`".to_owned()
        }
        _ => "use ASCII letters, digits and `_`, and start with a letter".to_owned(),
    };
    Err(entry.key.error(ErrorKind::Invalid, format!("this cannot be the name of a {what}")).help(help))
}

fn threads(
    source: &Source,
    fields: &Fields,
    locations: &Locations,
    tokens: &mut usize,
) -> Result<Vec<Thread>, InputError> {
    let entries = fields.entries("threads", "threads, as `name: |` and a body")?;
    if entries.is_empty() {
        let span = fields.entry("threads").map_or(Span::default(), |entry| entry.key.span);
        return Err(source
            .error(ErrorKind::Invalid, span, "this test has no `threads`")
            .help("under `threads:`, indent each thread as `name: |`, and its body further"));
    }
    if let Some(extra) = entries.get(limits::THREADS) {
        return Err(too_many(source, extra.key.span, limits::THREADS, "threads"));
    }
    let functions = Functions::parse(source, fields, tokens)?;
    let mut written = Vec::with_capacity(entries.len());
    for entry in entries {
        refuse_misplaced_key(entry)?;
        written.push((
            identifier(entry, "thread")?,
            Parser::new(&entry.value, "a thread's code", tokens)?.body()?,
        ));
    }
    let mut resolver = Resolver::new(source, &functions, locations);
    written
        .iter()
        .map(|(name, block)| Ok(Thread { name: name.clone(), body: resolver.body(block)? }))
        .collect()
}

/// An indented `forbid: a.r && b.r` would otherwise be a thread, and forbid nothing.
fn refuse_misplaced_key(entry: &Entry) -> Result<(), InputError> {
    match entry.name() {
        key @ ("forbid" | "allow" | "observe") => Err(entry
            .key
            .error(ErrorKind::Invalid, format!("`{key}` is indented as if it were a thread"))
            .help("start it at the left margin")),
        _ => Ok(()),
    }
}

/// It has something that can race, hang, or fail in one thread.
fn can_fail_by_itself(test: &Test) -> bool {
    let mut found = test.shared.iter().any(|shared| shared.read_only || shared.array);
    for thread in &test.threads {
        thread.body.walk(&mut |visited| {
            found |= match visited {
                Visited::Statement(Statement { kind, .. }) => {
                    matches!(
                        kind,
                        StatementKind::Assert(_) | StatementKind::Loop(_) | StatementKind::Store(..)
                    )
                }
                Visited::Expr(Expr { kind: ExprKind::Binary(op, ..), .. }) => can_fail(*op),
                Visited::Expr(Expr { kind: ExprKind::Call(call), .. }) => {
                    call.callee.name().starts_with("init")
                }
                Visited::Expr(_) => false,
            }
        });
    }
    found
}

/// The JSON Schema of a test's file.
pub(crate) fn schema() -> Schema {
    let condition =
        |about: &str| json_schema!({ "type": ["string", "integer", "boolean"], "description": about });
    let list = |about: &str| json_schema!({ "type": ["array", "string"], "items": { "type": "string" }, "description": about });
    let names = json_schema!({ "pattern": "^[A-Za-z_][A-Za-z0-9_]*$" });
    let code = json_schema!({ "type": ["string", "null"] });
    json_schema!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A litmus test",
        "type": "object",
        "required": ["name"],
        "if": { "required": [program::KEY] },
        "then": { "propertyNames": { "enum": program::KEYS } },
        "else": { "required": ["threads"] },
        "additionalProperties": false,
        "properties": {
            "name": { "type": "string", "minLength": 1, "description": "What reports call the test." },
            "about": { "type": "string", "description": "What it shows." },
            "tags": list("Words to select it by."),
            "shared": {
                "description": "Each location, and its type.",
                "type": "object",
                "propertyNames": names,
                "maxProperties": limits::LOCATIONS,
                "additionalProperties": {
                    "type": "string",
                    "pattern": r"^\s*((readonly|const)\s+)?(flag\b|(atomic|plain)\s+u(int)?(8|16|32|64))|^\s*((readonly|const)\s+)?(atomic|plain)\s+u(int)?128",
                    "examples": ["atomic u32", "atomic u64 = 1", "plain u32", "plain u32[3] = {1, 2, 3}", "flag"]
                }
            },
            "functions": {
                "description": "`name(parameters)` and a body. Calls are inlined.",
                "type": "object", "additionalProperties": code
            },
            "threads": {
                "description": "Each thread, and its body.",
                "type": "object", "propertyNames": names, "additionalProperties": code,
                "minProperties": 1, "maxProperties": limits::THREADS
            },
            program::KEY: program::schema(),
            "forbid": condition("An outcome that must not happen, over `thread.local` and final values."),
            "allow": condition("A legal outcome of interest. It is counted, and never a failure."),
            "observe": list("More values to record in each outcome.")
        }
    })
}
