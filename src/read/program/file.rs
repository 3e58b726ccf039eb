//! The keys of a YAML test that names a program's files.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use schemars::{Schema, json_schema};

use super::{Body, Language, ProgramTest, Sources, Unit};
use crate::read::input::yaml::{self, Fields, Node};
use crate::read::input::{ErrorKind, InputError, Source, limits};
use crate::read::lang::required_name;

pub(crate) const KEY: &str = "program";
pub(crate) const KEYS: [&str; 4] = ["name", "about", "tags", KEY];
const PROGRAM_KEYS: [&str; 4] = ["sources", "include_dirs", "cflags", "args"];
/// The compiler's options whose value is a path.
const PATH_OPTIONS: [&str; 7] = ["-I", "-L", "-iquote", "-isystem", "-idirafter", "-include", "-imacros"];

/// None if the file has no such key.
pub(super) fn parse(source: &Source) -> Option<Result<ProgramTest, InputError>> {
    // Most files are other tests, and need not be parsed twice.
    let document = source.text().contains(KEY).then(|| yaml::tree(source).ok())??;
    let entry = document.entries("").ok()?.iter().find(|entry| entry.name() == KEY)?;
    Some(test(source, &document, &entry.key, &entry.value))
}

fn test(source: &Source, document: &Node, key: &Node, program: &Node) -> Result<ProgramTest, InputError> {
    if let Some(threads) = document.entries("")?.iter().find(|entry| entry.name() == "threads") {
        let error = threads.key.error(ErrorKind::Invalid, "a test has `threads` or a `program`, not both");
        return Err(error.help("a program starts its own threads: remove one of the two"));
    }
    let fields = document.fields("a test, with `name` and `program`", &KEYS)?;
    let name = required_name(source, &fields)?;
    let program = program.fields("a program, with `sources`", &PROGRAM_KEYS)?;
    let base = source.path().parent().unwrap_or(Path::new(""));
    let listed = program.items("sources");
    if listed.is_empty() {
        let error = key.error(ErrorKind::Invalid, "this program has no `sources`");
        return Err(error.help("under `program:`, add a line such as `sources: [main.c, lock.c]`"));
    }
    if let Some(extra) = listed.get(limits::SOURCES) {
        let message = format!("a program may have at most {} sources", limits::SOURCES);
        return Err(extra
            .error(ErrorKind::Limit, message)
            .help("build it yourself, and name the executable"));
    }
    let sources = Sources {
        units: listed.iter().map(|node| unit(node, base)).try_collect()?,
        include_dirs: program.items("include_dirs").iter().map(|node| directory(node, base)).try_collect()?,
        cflags: flags(&program, base)?,
    };
    Ok(ProgramTest {
        name,
        about: fields.text("about")?.trim_end().to_owned(),
        tags: words(&fields, "tags", "a tag")?,
        source: source.clone(),
        body: Body::Sources(sources),
        args: words(&program, "args", "an argument")?,
    })
}

fn words(fields: &Fields, key: &str, what: &str) -> Result<Vec<String>, InputError> {
    let word = |node: &Node| match node.text(what)? {
        text if text.contains('\0') => {
            Err(node.error(ErrorKind::Invalid, format!("{what} cannot hold a zero byte")))
        }
        text => Ok(text.to_owned()),
    };
    fields.items(key).iter().map(word).collect()
}

fn unit(node: &Node, base: &Path) -> Result<Unit, InputError> {
    let path = base.join(node.text("the path of a source")?);
    let Some(language) = Language::of(&path) else {
        let error = node.error(ErrorKind::Invalid, "this is not named as a C or C++ source");
        return Err(error.help("a source ends in .c, .cc or .cpp; an object or a library goes in `cflags`"));
    };
    if !path.exists() {
        return Err(missing(node, "file", &path));
    }
    Unit::read(&path, language)
}

fn directory(node: &Node, base: &Path) -> Result<PathBuf, InputError> {
    let path = base.join(node.text("the path of a directory")?);
    if path.is_dir() { Ok(path) } else { Err(missing(node, "directory", &path)) }
}

fn missing(node: &Node, what: &str, path: &Path) -> InputError {
    node.error(ErrorKind::Unreadable, format!("there is no {what} {}", path.display()))
        .help("paths are relative to this test's file")
}

/// Each item is split as a shell would, and a path among them that exists beside the test means that one.
fn flags(program: &Fields, base: &Path) -> Result<Vec<String>, InputError> {
    let mut flags: Vec<String> = Vec::new();
    for (node, text) in program.items("cflags").iter().zip(words(program, "cflags", "a flag")?) {
        let unclosed = || node.error(ErrorKind::Syntax, "this has a quote that is not closed");
        flags.extend(shlex::split(&text).ok_or_else(unclosed)?);
    }
    Ok(with_paths(&flags, |path| Some(base.join(path)).filter(|found| found.exists())))
}

/// A compiler's flags, with each path among them replaced by what `replace` gives for it, if anything.
pub(crate) fn with_paths(flags: &[String], replace: impl Fn(&Path) -> Option<PathBuf>) -> Vec<String> {
    let replaced = |path: &str| {
        let found = Some(Path::new(path)).filter(|_| !path.is_empty()).and_then(&replace);
        found.map_or(path.to_owned(), |found| found.to_string_lossy().into_owned())
    };
    let rewrite = |(before, flag): (&str, &str)| {
        let is_input = !flag.starts_with('-') && [".a", ".o"].iter().any(|end| flag.ends_with(end));
        match PATH_OPTIONS.iter().find_map(|option| Some((option, flag.strip_prefix(option)?))) {
            _ if is_input || PATH_OPTIONS.contains(&before) => replaced(flag),
            Some((option, path)) => format!("{option}{}", replaced(path)),
            None => flag.to_owned(),
        }
    };
    [""].into_iter().chain(flags.iter().map(String::as_str)).tuple_windows().map(rewrite).collect()
}

/// The JSON Schema of what is under [`KEY`].
pub(crate) fn schema() -> Schema {
    let list = |about: &str| json_schema!({ "type": ["array", "string"], "items": { "type": ["string", "number"] }, "description": about });
    json_schema!({
        "description": "A C or C++ program with a `main`, in place of `threads`. Paths are relative to this file.",
        "type": "object",
        "required": ["sources"],
        "additionalProperties": false,
        "properties": {
            "sources": list("The .c, .cc and .cpp files."),
            "include_dirs": list("Directories to search for headers."),
            "cflags": list("Flags for the compiler, before those of --cflags."),
            "args": list("The program's arguments.")
        }
    })
}
