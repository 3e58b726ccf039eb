//! Compiles, links and disassembles, through the cache.
//!
//! A build is keyed by its preprocessed source. So a header that changed is noticed, and so is a new
//! one that hides another.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::compiler::tool;
use super::{Error, Family, Toolchain, objdump};
use crate::arch::Isa;

/// One C file to make into an executable.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Build<'a> {
    pub source: &'a str,
    /// They go after the toolchain's, so that the user's `-I` is searched first.
    pub flags: &'a [String],
    pub link: Link,
}

/// How the C library is linked. libatomic, where the code calls it, is always part of the executable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    Static,
    Dynamic,
}

impl Toolchain {
    /// The executable, which belongs to the cache and must not be changed.
    pub(crate) fn build(&self, build: &Build<'_>) -> Result<PathBuf, Error> {
        let (cache, compiler) = (&self.cache, &self.compiler);
        let source = cache.file(&[build.source.as_bytes()], "c", |path| cache.write(path, build.source))?;
        let mut flags = self.flags();
        flags.extend_from_slice(build.flags);
        flags.extend((compiler.family == Family::Clang).then(|| "-Qunused-arguments".to_owned()));
        let compile = compiler.command().arg(&source).args(&flags);
        let preprocessed = compile.clone().args(["-E", "-P"]).run()?.stdout;
        let link = compile.args((build.link == Link::Static).then_some("-static"));
        let inputs = [&compiler.banner, &link.to_string(), &self.stamps(&flags), &preprocessed];
        cache.file(&inputs.map(|input| input.as_bytes()), "exe", |path| {
            let command = link.args(compiler.libatomic()).arg("-o").arg(path);
            command.run()?;
            if path.is_file() { Ok(()) } else { Err(Error::NoOutput { command: command.to_string() }) }
        })
    }

    /// The bytes of an executable from [`Toolchain::build`], and objdump's listing of it with source
    /// lines.
    pub(crate) fn disassemble(&self, executable: &Path) -> Result<(Vec<u8>, String), Error> {
        let spelling = (self.arch.isa() != Isa::X86_64).then_some("-Mno-aliases");
        let command = tool(&objdump(self)?)
            .args([
                "--disassemble",
                "--disassemble-zeroes",
                "--no-show-raw-insn",
                "--line-numbers",
                "--inlines",
            ])
            .args(spelling)
            .arg(executable);
        let image = self.cache.read(executable)?;
        let make = |path: &Path| self.cache.write(path, &command.run()?.stdout);
        let listing = self.cache.file(&[command.to_string().as_bytes(), &image], "txt", make)?;
        Ok((image, String::from_utf8_lossy(&self.cache.read(&listing)?).into_owned()))
    }

    /// The size and age of what the preprocessor does not read: the compiler itself, and the objects,
    /// libraries and option files that the flags name.
    fn stamps(&self, flags: &[String]) -> String {
        let words = || self.compiler.arguments.iter().chain(flags);
        let values = |option: &'static str| {
            let joined = words().filter_map(move |word| word.strip_prefix(option));
            let apart = words().tuple_windows().filter(move |(word, _)| *word == option);
            joined.chain(apart.map(|(_, value)| value.as_str()))
        };
        let libraries = values("-L").cartesian_product(values("-l").collect_vec());
        let files = libraries
            .map(|(directory, name)| Path::new(directory).join(format!("lib{name}.a")))
            .chain(words().map(|word| PathBuf::from(word.trim_start_matches('@'))))
            .chain([self.compiler.path.clone()]);
        let mut stamps = String::new();
        for metadata in files.flat_map(fs::metadata).filter(fs::Metadata::is_file) {
            let _ = writeln!(stamps, "{} {:?}", metadata.len(), metadata.modified().ok());
        }
        stamps
    }
}
