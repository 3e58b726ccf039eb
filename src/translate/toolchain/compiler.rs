//! Finds a C compiler for an instruction set, and asks it what it is.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};
use std::time::Duration;
use std::{env, fmt};

use itertools::Itertools;
use strum::Display;

use super::Error;
use super::search::{gnu_names, is_host, versions_of};
use crate::base::arch::{Arch, Isa};
use crate::base::process::Command;

/// How long a compiler may take to say its version, and to do anything else.
const PROBE_LIMIT: Duration = Duration::from_secs(20);
const WORK_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Family {
    Gcc,
    Clang,
}

#[derive(Debug)]
pub(crate) struct Compiler {
    /// The command as one would type it: `riscv64-linux-gnu-gcc`, `clang-19`.
    pub name: String,
    pub family: Family,
    pub version: String,
    /// The target triple.
    pub target: String,
    pub(super) path: PathBuf,
    /// What goes before any flags: the rest of a command of several words, and clang's target.
    pub(super) arguments: Vec<String>,
    /// All that it says about itself, which tells two builds of one version apart.
    pub(super) banner: String,
    libatomic: OnceLock<Option<PathBuf>>,
}

impl Compiler {
    /// `cc` is a path, a command of several words such as `ccache gcc`, or a bare name. `gcc`,
    /// `gcc-12` and `clang` stand for the one that compiles for `isa`.
    pub(crate) fn named(cc: &str, isa: Isa) -> Result<Arc<Compiler>, Error> {
        let gcc = cc == "gcc" || cc.strip_prefix("gcc-").is_some_and(|rest| rest.parse::<u32>().is_ok());
        let found = match cc {
            "clang" => versions_of(cc).into_iter().next(),
            _ if gcc => gnu_names(cc, isa).flat_map(|name| versions_of(&name)).next(),
            _ => None,
        };
        Compiler::identify(found.as_deref().unwrap_or(cc), isa)
    }

    /// Those of `names` that compile for `isa`, of which there must be one; without names, the first.
    pub(crate) fn chosen(names: &[String], isa: Isa) -> Result<Vec<Arc<Compiler>>, Error> {
        let (foreign, own): (Vec<_>, Vec<_>) = (names.iter().unique().map(|name| Compiler::named(name, isa)))
            .partition(|found| matches!(found, Err(Error::WrongTarget { .. })));
        match names {
            [] => Ok(vec![Compiler::first(isa)?]),
            _ if own.is_empty() => foreign.into_iter().collect(),
            _ => own.into_iter().collect(),
        }
    }

    /// gcc if there is one, else the newest clang.
    pub(crate) fn first(isa: Isa) -> Result<Arc<Compiler>, Error> {
        Compiler::installed(isa).next().ok_or(Error::NoCompiler(isa))
    }

    /// Every compiler on `PATH` that can build for `isa`, each once.
    pub(crate) fn installed(isa: Isa) -> impl Iterator<Item = Arc<Compiler>> {
        let gcc = gnu_names("gcc", isa).flat_map(|name| versions_of(&name));
        // For another machine, clang relies on the linker and the C library of a cross gcc.
        let can_link = is_host(isa) || gnu_names("ld", isa).any(|name| which::which(name).is_ok());
        let clang = versions_of("clang").into_iter().filter(move |_| can_link);
        gcc.chain(clang)
            .chain(is_host(isa).then(|| "cc".to_owned()))
            .filter_map(move |name| Compiler::identify(&name, isa).ok())
            .unique_by(|compiler| compiler.to_string())
    }

    /// Asks each command once for the life of the process.
    fn identify(name: &str, isa: Isa) -> Result<Arc<Compiler>, Error> {
        type Answer = Arc<OnceLock<Result<Arc<Compiler>, Error>>>;
        static ANSWERS: LazyLock<Mutex<HashMap<(String, Isa), Answer>>> = LazyLock::new(Mutex::default);
        let mut answers = ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
        let answer = Arc::clone(answers.entry((name.to_owned(), isa)).or_default());
        drop(answers);
        answer.get_or_init(|| Compiler::probe(name, isa).map(Arc::new)).clone()
    }

    fn probe(name: &str, isa: Isa) -> Result<Compiler, Error> {
        let unknown = || Error::UnknownCompiler { name: name.to_owned(), isa };
        let (path, mut arguments) = split_command(name).ok_or_else(unknown)?;
        let command = tool(&path).args(&arguments).arg("-v").timeout(time_limit(PROBE_LIMIT));
        let output = command.run()?;
        let banner = output.stderr + &output.stdout;
        let Some((family, version, mut target)) = parse_banner(&banner) else {
            let output = banner.lines().next().unwrap_or_default().to_owned();
            return Err(Error::Unrecognised { command: command.to_string(), output });
        };
        super::target::check(&target)?;
        let builds_for = target.split('-').next().and_then(|first| first.parse::<Arch>().ok());
        if builds_for.map(Arch::isa) != Some(isa) {
            if family == Family::Gcc || arguments.iter().any(|word| word.contains("-target")) {
                return Err(Error::WrongTarget { name: name.to_owned(), target, isa });
            }
            target = format!("{isa}-linux-gnu");
            arguments.push(format!("--target={target}"));
        }
        let (name, libatomic) = (name.to_owned(), OnceLock::new());
        Ok(Compiler { name, family, version, target, path, arguments, banner, libatomic })
    }

    pub(super) fn command(&self) -> Command {
        tool(&self.path).args(&self.arguments)
    }

    /// The static library of atomic operations that the compiler leaves as calls, if it has one.
    pub(super) fn libatomic(&self) -> Option<&Path> {
        let find = || {
            let output = self.command().arg("-print-file-name=libatomic.a").run().ok()?;
            Some(PathBuf::from(output.stdout.trim())).filter(|path| path.is_absolute() && path.is_file())
        };
        self.libatomic.get_or_init(find).as_deref()
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.family, self.version)
    }
}

/// A tool that speaks English and is not waited for without end.
pub(crate) fn tool(path: &Path) -> Command {
    Command::new(path).env("LC_ALL", "C").timeout(time_limit(WORK_LIMIT))
}

fn time_limit(default: Duration) -> Duration {
    let parse = |text: String| {
        text.parse().map(Duration::from_secs).ok().or_else(|| humantime::parse_duration(&text).ok())
    };
    env::var("LITMUS_CC_TIMEOUT").ok().and_then(parse).unwrap_or(default)
}

/// The program and its first arguments. A path with spaces in it is one word.
fn split_command(command: &str) -> Option<(PathBuf, Vec<String>)> {
    if let Ok(path) = which::which(command) {
        return Some((path, Vec::new()));
    }
    let mut words = shlex::split(command)?.into_iter();
    Some((which::which(words.next()?).ok()?, words.collect()))
}

/// The family, version and target in the output of `cc -v`.
pub(super) fn parse_banner(banner: &str) -> Option<(Family, String, String)> {
    let word_after = |marker: &str| Some(banner.split_once(marker)?.1.split_whitespace().next()?.to_owned());
    let (family, version) = [Family::Clang, Family::Gcc]
        .into_iter()
        .find_map(|family| Some((family, word_after(&format!("{family} version "))?)))?;
    Some((family, version, word_after("Target: ")?))
}
