//! A test that is a whole program: C or C++ sources with a `main`, or an executable.

mod file;

use std::io::Read;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

pub(crate) use file::{KEY, KEYS, schema, with_paths};

use crate::base::files;
use crate::read::input::{ErrorKind, InputError, Source, has_extension, limits, read_bytes};

const ELF_MAGIC: [u8; 4] = *b"\x7fELF";
/// Enough of a file to tell what kind it is.
const MAGIC_BYTES: u64 = 8;

#[derive(Clone, Debug)]
pub(crate) struct ProgramTest {
    pub name: String,
    pub about: String,
    pub tags: Vec<String>,
    /// The file that was named. An executable's text is a hash of its bytes.
    pub source: Source,
    pub body: Body,
    /// What follows the program's name in `argv`.
    pub args: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) enum Body {
    Sources(Sources),
    Executable(PathBuf),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Sources {
    /// There is at least one.
    pub units: Vec<Unit>,
    pub include_dirs: Vec<PathBuf>,
    pub cflags: Vec<String>,
}

/// One file for the compiler.
#[derive(Clone, Debug)]
pub(crate) struct Unit {
    pub source: Source,
    pub language: Language,
    /// The compiler can read it at its path. Otherwise it was given as text.
    pub on_disk: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    C,
    Cpp,
}

impl Language {
    /// As compilers tell it, for which `.C` is C++.
    pub(crate) fn of(path: &Path) -> Option<Language> {
        match path.extension()?.to_str()? {
            "c" => Some(Language::C),
            "cc" | "cpp" | "cxx" | "C" => Some(Language::Cpp),
            _ => None,
        }
    }
}

impl Unit {
    pub(crate) fn read(path: &Path, language: Language) -> Result<Unit, InputError> {
        let text = String::from_utf8_lossy(&bytes_of(path)?).into_owned();
        Ok(Unit { source: Source::new(path, text), language, on_disk: true })
    }
}

impl Sources {
    pub(crate) fn has_cpp(&self) -> bool {
        self.units.iter().any(|unit| unit.language == Language::Cpp)
    }
}

impl ProgramTest {
    /// None unless the file is a source, by its name, or an executable, by its first bytes.
    pub(crate) fn read(path: &Path) -> Option<Result<ProgramTest, InputError>> {
        if let Some(language) = Language::of(path) {
            return Some(Unit::read(path, language).map(ProgramTest::of_unit));
        }
        let start = first_bytes(path)?;
        if let Some((message, help)) = near_miss(path, &start) {
            return Some(Err(InputError::new(ErrorKind::Invalid, message).in_file(path).help(help)));
        }
        start.starts_with(&ELF_MAGIC).then(|| {
            let source = Source::new(path, hex::encode(Sha256::digest(bytes_of(path)?)));
            Ok(ProgramTest::named_after(source, Body::Executable(path.to_owned())))
        })
    }

    /// None unless the text is a source, by the name of its file, or YAML with the key `program`.
    pub(crate) fn parse(source: &Source) -> Option<Result<ProgramTest, InputError>> {
        match Language::of(source.path()) {
            Some(language) => {
                Some(Ok(ProgramTest::of_unit(Unit { source: source.clone(), language, on_disk: false })))
            }
            None => file::parse(source),
        }
    }

    pub(crate) fn sources(&self) -> Option<&Sources> {
        match &self.body {
            Body::Sources(sources) => Some(sources),
            Body::Executable(_) => None,
        }
    }

    /// The file that was named, and then each other source. Headers are not among them.
    pub(crate) fn files(&self) -> Vec<Source> {
        let units = self.sources().into_iter().flat_map(|sources| &sources.units).map(|unit| &unit.source);
        let others = units.filter(|unit| unit.path() != self.source.path());
        [&self.source].into_iter().chain(others).cloned().collect()
    }

    fn of_unit(unit: Unit) -> ProgramTest {
        let source = unit.source.clone();
        ProgramTest::named_after(source, Body::Sources(Sources { units: vec![unit], ..Sources::default() }))
    }

    pub(crate) fn named_after(source: Source, body: Body) -> ProgramTest {
        let name = source.path().file_stem().unwrap_or_default().to_string_lossy().into_owned();
        ProgramTest { name, about: String::new(), tags: Vec::new(), source, body, args: Vec::new() }
    }
}

/// For a command that works on the threads of a YAML test.
pub(crate) fn refusal(path: &Path) -> InputError {
    InputError::new(ErrorKind::Invalid, "this command takes a YAML test with `threads`, not a program")
        .in_file(path)
        .help("`litmus run`, `litmus explain`, `litmus fix` and `litmus pack` take programs")
}

/// None for a test by its name, and for a pipe, since that would take them from the next reader.
fn first_bytes(path: &Path) -> Option<Vec<u8>> {
    if has_extension(path, &["yaml", "yml", crate::read::input::HERD_EXTENSION]) || !path.is_file() {
        return None;
    }
    let mut start = Vec::new();
    files::open_input(path).and_then(|file| file.take(MAGIC_BYTES).read_to_end(&mut start)).ok()?;
    Some(start)
}

/// What is wrong with a file that a user may well take for a program, and what to do.
fn near_miss(path: &Path, start: &[u8]) -> Option<(&'static str, &'static str)> {
    const FOR_LINUX: &str = "name its sources, or build it for Linux on x86-64, aarch64 or riscv64";
    Some(match start {
        [b'M', b'Z', rest @ ..] if rest.contains(&0) => ("this is an executable for Windows", FOR_LINUX),
        [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] | [0xca, 0xfe, 0xba, 0xbe, ..] => {
            ("this is an executable for macOS", FOR_LINUX)
        }
        b"!<arch>\n" | b"!<thin>\n" => {
            ("this is a library, not a program", "write a small client with a `main`, and link it with this")
        }
        _ if has_extension(path, &["h", "hh", "hpp", "hxx"]) => {
            ("this is a header, not a program", "write a small client with a `main` that includes it")
        }
        _ => return None,
    })
}

fn bytes_of(path: &Path) -> Result<Vec<u8>, InputError> {
    let refuse = |kind, message: String| InputError::new(kind, message).in_file(path);
    if path.exists() && !path.is_file() {
        let error = refuse(ErrorKind::Unreadable, "a program's source must be an ordinary file".to_owned());
        return Err(error.help("save it, and name that file"));
    }
    let bytes = read_bytes(path, limits::PROGRAM_BYTES)?;
    if bytes.len() > limits::PROGRAM_BYTES {
        let message = format!("the file is larger than the limit of {} MiB", limits::PROGRAM_BYTES >> 20);
        return Err(refuse(ErrorKind::Limit, message).help("check a small client of the code that matters"));
    }
    Ok(bytes)
}
