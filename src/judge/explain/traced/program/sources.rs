//! Where in the source an instruction is, and which of the calls that led to it a user would name.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::judge::explain::layout::Call;
use crate::read::input::Source;
use crate::translate::emit::TEST_FILE;
use crate::translate::executable::{Executable, Place};

/// Parts of the paths of the compiler's and the C library's own code.
const IMPLEMENTATION: [&str; 8] = [
    "/include/c++/",
    "/lib/gcc",
    "/lib/clang/",
    "/lib/llvm",
    "/bits/",
    "/libgcc/",
    "/libstdc++",
    "/libatomic/",
];
/// The files that litmus adds to a program.
const ADDED: [&str; 6] = ["litmus.h", "litmus-operations.h", "litmus-c11.h", "genmc.h", "dat3m.h", "hooks.c"];

/// Whose code a line is, from the furthest from the user to the nearest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Owner {
    Implementation,
    Installed,
    Header,
    Unit,
}

/// One call, inlined or not, and where it has got to.
#[derive(Clone)]
pub(super) struct Line {
    pub address: u64,
    pub function: Option<String>,
    pub position: Option<(PathBuf, u32)>,
    pub owner: Owner,
}

impl Line {
    fn new(address: u64, Place { function, file, line }: Place) -> Line {
        let owner = file.as_deref().filter(|_| line.is_some()).map_or(Owner::Implementation, owner);
        Line { address, function: function.as_deref().map(plain), position: file.zip(line), owner }
    }

    /// The same line within a YAML test, whose own lines are the unit and call all the others.
    fn in_test(self) -> Line {
        let name = self.file_name().unwrap_or_default();
        // The C that litmus writes is in the cache, under a hash.
        let is_written = name.starts_with("litmus-")
            || name
                .strip_suffix(".c")
                .is_some_and(|it| it.len() >= 16 && it.bytes().all(|it| it.is_ascii_hexdigit()));
        let is_ours = self.function.as_ref().is_none_or(|it| it.starts_with("lit_"));
        match self.owner {
            _ if name == TEST_FILE => Line { function: None, owner: Owner::Unit, ..self },
            _ if is_written && is_ours => {
                Line { position: None, function: None, owner: Owner::Implementation, ..self }
            }
            _ if is_written => Line { position: None, owner: Owner::Header, ..self },
            owner => Line { owner: owner.min(Owner::Header), ..self },
        }
    }

    pub(super) fn file_name(&self) -> Option<String> {
        Some(self.position.as_ref()?.0.file_name()?.to_string_lossy().into_owned())
    }

    pub(super) fn number(&self) -> Option<u32> {
        Some(self.position.as_ref()?.1)
    }

    /// `push (queue.c:12)`.
    pub(super) fn describe(&self) -> String {
        match (&self.function, self.words()) {
            (Some(function), Some(place)) if self.position.is_some() => format!("{function} ({place})"),
            (_, place) => place.unwrap_or_else(|| format!("{:#x}", self.address)),
        }
    }

    /// `queue.c:12`, or without debugging information `push`.
    pub(super) fn words(&self) -> Option<String> {
        let position = self.file_name().zip(self.number());
        let words = |(file, line): (String, u32)| {
            if file == TEST_FILE { format!("line {line}") } else { format!("{file}:{line}") }
        };
        position.map(words).or_else(|| self.function.clone())
    }
}

/// Without what C++ adds to the name of something `static`.
pub(super) fn plain(name: &str) -> String {
    name.replace("(anonymous namespace)::", "")
}

fn owner(file: &Path) -> Owner {
    let (text, name) = (file.to_string_lossy(), file.file_name().unwrap_or_default());
    let is_system = ["/usr/", "/opt/", "../"].iter().any(|start| text.starts_with(start));
    // A compiler may reach its headers as `/usr/lib/gcc/x86_64-linux-gnu/12/../../../../include`.
    if ADDED.iter().any(|added| name == *added)
        || ((is_system || !file.exists()) && IMPLEMENTATION.iter().any(|part| text.contains(part)))
        || text.contains(IMPLEMENTATION[0])
    {
        Owner::Implementation
    } else if text.starts_with("/usr/") && text.contains("/include/") {
        Owner::Installed
    } else if file.extension().is_some_and(|it| ["c", "cc", "cpp", "cxx"].iter().any(|unit| it == *unit)) {
        Owner::Unit
    } else {
        Owner::Header
    }
}

pub(super) struct Sources<'a> {
    executable: &'a Executable,
    is_test: bool,
    lines: RefCell<HashMap<u64, Vec<Line>>>,
    files: RefCell<HashMap<PathBuf, Option<Source>>>,
}

impl<'a> Sources<'a> {
    pub(super) fn new(executable: &'a Executable) -> Sources<'a> {
        Sources { executable, is_test: false, lines: RefCell::default(), files: RefCell::default() }
    }

    /// For an executable that was built from YAML tests.
    pub(super) fn of_test(executable: &'a Executable) -> Sources<'a> {
        Sources { is_test: true, ..Sources::new(executable) }
    }

    pub(super) fn calls(&self, calls: &[u64]) -> Vec<Call> {
        self.lines(calls).iter().map(|line| [line.describe(), self.text(line)]).collect()
    }

    /// Innermost first, and without the implementation's. Where nothing else is known, it has the functions.
    pub(super) fn lines(&self, calls: &[u64]) -> Vec<Line> {
        let mut all = self.all(calls);
        if all.iter().any(|line| line.owner > Owner::Implementation) {
            all.retain(|line| line.owner > Owner::Implementation);
        }
        all
    }

    fn all(&self, calls: &[u64]) -> Vec<Line> {
        let (mut known, mut all) = (self.lines.borrow_mut(), Vec::new());
        for &address in calls {
            let line = |place| Line::new(address, place);
            let read = || {
                let lines = self.executable.places(address).into_iter().map(line);
                lines.map(|it| if self.is_test { it.in_test() } else { it }).collect()
            };
            all.extend_from_slice(known.entry(address).or_insert_with(read));
        }
        all
    }

    pub(super) fn is_own(&self, address: u64) -> bool {
        self.all(&[address]).iter().any(|line| line.owner >= Owner::Header)
    }

    /// The innermost line that is the user's own.
    pub(super) fn own(&self, calls: &[u64]) -> Option<Line> {
        let lines = self.lines(calls);
        lines.iter().find(|line| line.owner >= Owner::Header).or(lines.first()).cloned()
    }

    pub(super) fn exact(&self, calls: &[u64]) -> Option<String> {
        self.own(calls)?.words()
    }

    /// The line that tells one access from another, and the line of a C file that calls it if that is in a header.
    /// The headers that this one calls are taken for wrappers, whose lines are the same for every access.
    pub(super) fn telling(&self, calls: &[u64]) -> Option<(Line, Option<Line>)> {
        let lines = self.lines(calls);
        match lines.iter().position(|line| line.owner == Owner::Unit) {
            Some(unit @ 1..) => {
                let header =
                    lines[..unit].iter().rev().take_while(|it| it.file_name() == lines[unit - 1].file_name());
                Some((header.last()?.clone(), Some(lines[unit].clone())))
            }
            _ => Some((lines.first()?.clone(), None)),
        }
    }

    /// `queue.c:12`, or `lock.h:30 from queue.c:12`.
    pub(super) fn place(&self, calls: &[u64]) -> Option<String> {
        let (line, caller) = self.telling(calls)?;
        let from = caller.and_then(|it| it.words()).map_or_else(String::new, |it| format!(" from {it}"));
        Some(line.words()? + &from)
    }

    /// As [`Sources::place`], and with its caller where some of `others` reach that line from elsewhere.
    pub(super) fn place_among(&self, calls: &[u64], others: &[&[u64]]) -> Option<String> {
        let called = |calls: &[u64]| {
            let mut lines = self.lines(calls).into_iter();
            let line = lines.next().filter(|it| it.owner == Owner::Unit)?;
            Some((line.words()?, lines.next()?.words()?))
        };
        let is_shared = |(line, caller): &(String, String)| {
            others.iter().filter_map(|it| called(it)).any(|other| other.0 == *line && other.1 != *caller)
        };
        let both = called(calls).filter(is_shared).map(|(line, caller)| format!("{line} from {caller}"));
        both.or_else(|| self.place(calls))
    }

    /// Empty if the file cannot be read.
    pub(super) fn text(&self, line: &Line) -> String {
        let Some((path, number)) = &line.position else { return String::new() };
        let mut files = self.files.borrow_mut();
        let read = || path.is_file().then(|| Source::read(path).ok()).flatten();
        let source = files.entry(path.clone()).or_insert_with(read);
        source.as_ref().map_or("", |source| source.line_text(*number)).trim().to_owned()
    }
}
