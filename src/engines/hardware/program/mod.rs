//! A whole program on a machine. The launcher in `c/launcher.h` starts it there, again and again.

#[cfg(test)]
mod tests;
mod transcript;

use std::fs;
use std::path::{Path, PathBuf};

pub(crate) use transcript::Launches;

use super::engine::{cut_short, why_stopped};
use super::{Budget, Machine, MachineError};
use crate::base::error::Error;
use crate::program::findings::{Engine, EngineResult};
use crate::translate::toolchain::{self, Build, Link, Toolchain};

const LAUNCHER: &str = concat!(
    include_str!("../c/platform.h"),
    include_str!("../c/describe.h"),
    include_str!("../c/launcher.h")
);
/// The flags that say where a compiler's libraries are. The rest are about the program.
const TARGET_FLAGS: [&str; 4] = ["--sysroot=", "--gcc-toolchain=", "--target=", "-B"];

#[derive(Clone, Debug)]
pub(crate) struct Launch {
    pub executable: PathBuf,
    /// Its name, and then its arguments.
    pub words: Vec<String>,
    /// It builds the launcher.
    pub toolchain: Toolchain,
}

impl Launch {
    /// One executable, in the cache, that holds the launcher and the program.
    pub(crate) fn packed(&self) -> Result<PathBuf, Error> {
        let read = |path: &Path| {
            fs::read(path).map_err(|reason| MachineError::Unreadable { program: path.to_owned(), reason })
        };
        let (launcher, program) = (read(&self.launcher(Link::Static)?)?, read(&self.executable)?);
        let size = (program.len() as u64).to_le_bytes();
        Ok(self.toolchain.cache.executable(&[&launcher[..], &program, &size].concat())?)
    }

    /// The launcher's options for the program, besides those of a [`Budget`].
    pub(crate) fn options(&self) -> Vec<String> {
        self.words.iter().flat_map(|word| ["--word".to_owned(), word.clone()]).collect()
    }

    fn launcher(&self, link: Link) -> Result<PathBuf, toolchain::Error> {
        let mut toolchain = self.toolchain.clone();
        toolchain.cflags.retain(|flag| TARGET_FLAGS.iter().any(|start| flag.starts_with(start)));
        toolchain.build(&Build { source: LAUNCHER, flags: &["-w", "-pthread"].map(str::to_owned), link })
    }

    /// The runs that finished before an error stand.
    pub(crate) fn run(&self, machine: &Machine, budget: &Budget) -> (EngineResult, Option<Error>) {
        let mut launches = Launches::new(machine.name(), Some(self.toolchain.arch.isa()));
        let ended = self.listen(machine, budget, &mut launches);
        launches.machine.iter_mut().for_each(|description| machine.label(description));
        if ended.is_err() && budget.is_over() {
            return (launches.result(why_stopped()).unwrap_or_else(cut_short), None);
        }
        let why = format!("{} failed", machine.name());
        let result = launches.result(&why).unwrap_or_else(|| EngineResult::skipped(Engine::Hardware, why));
        (result, launches.refusal().map(Error::from).or(ended.and_then(|()| Ok(launches.check()?)).err()))
    }

    fn listen(&self, machine: &Machine, budget: &Budget, launches: &mut Launches) -> Result<(), Error> {
        let mut args = budget.of_program().limits();
        args.extend(machine.emulator().iter().flat_map(|word| ["--runner".to_owned(), word.clone()]));
        args.extend(self.options());
        // Where Debian keeps the C library of a cross compiler, which qemu-user needs for a dynamic executable.
        args.extend(["--libraries".to_owned(), format!("/usr/{}-linux-gnu", self.toolchain.arch.isa())]);
        let program = if machine.is_here() {
            args.extend(["--file".to_owned(), self.executable.to_string_lossy().into_owned()]);
            self.launcher(Link::Dynamic)?
        } else {
            self.packed()?
        };
        let (machine, silence) = (machine.until(budget.deadline), budget.of_program().hang_time());
        Ok(machine.execute(&program, &args, silence, &mut |line| launches.read(line))?)
    }
}
