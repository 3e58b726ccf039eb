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
use crate::base::arch::Isa;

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

/// How objdump spells instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mnemonics {
    /// One name for each encoding, for the decoders.
    Exact,
    /// With aliases such as `mov` and `ret`, for people.
    Usual,
}

impl Toolchain {
    /// The executable, which belongs to the cache and must not be changed.
    pub(crate) fn build(&self, build: &Build<'_>) -> Result<PathBuf, Error> {
        self.build_with(build, &[])
    }

    /// Also links `objects`, which come from [`Toolchain::object`].
    pub(crate) fn build_with(&self, build: &Build<'_>, objects: &[PathBuf]) -> Result<PathBuf, Error> {
        let how = (build.link == Link::Static).then_some(Path::new("-static"));
        let linked = objects.iter().map(PathBuf::as_path).chain(how).collect_vec();
        self.compile(build.source, build.flags, Some(&linked))
    }

    /// An executable from [`Toolchain::object`]'s files alone.
    pub(crate) fn link(&self, objects: &[PathBuf], more: &[String], link: Link) -> Result<PathBuf, Error> {
        let mut flags = [&self.flags(), more].concat();
        flags.extend((self.compiler.family == Family::Clang).then(|| "-Qunused-arguments".to_owned()));
        flags.extend((link == Link::Static).then(|| "-static".to_owned()));
        flags.extend(self.compiler.libatomic().map(|path| path.to_string_lossy().into_owned()));
        self.link_with(objects, &flags)
    }

    /// `objects` belong to the cache, so their names stand for what they hold.
    pub(super) fn link_with(&self, objects: &[PathBuf], flags: &[String]) -> Result<PathBuf, Error> {
        let command = self.compiler.command().deadline(self.deadline).args(objects).args(flags);
        let inputs = [&self.compiler.banner, &command.to_string(), &self.stamps(flags)];
        let link = |path: &Path| super::tracked::write(command, path);
        self.cache.file(&inputs.map(|input| input.as_bytes()), "exe", link)
    }

    /// An object file, which belongs to the cache.
    pub(crate) fn object(&self, source: &str, flags: &[String]) -> Result<PathBuf, Error> {
        self.compile(source, flags, None)
    }

    /// Links the result with `linked`, if there is any.
    fn compile(&self, source: &str, more: &[String], linked: Option<&[&Path]>) -> Result<PathBuf, Error> {
        let (cache, compiler) = (&self.cache, &self.compiler);
        let source = cache.file(&[source.as_bytes()], "c", |path| cache.write(path, source))?;
        let mut flags = self.flags();
        flags.extend_from_slice(more);
        flags.extend((compiler.family == Family::Clang).then(|| "-Qunused-arguments".to_owned()));
        let command = compiler.command().deadline(self.deadline).arg(&source).args(&flags);
        let preprocessed = command.clone().args(["-E", "-P"]).run()?.stdout;
        let promise = if linked.is_some() { self.promise(&flags)? } else { None };
        let command = command.args(linked.unwrap_or(&[Path::new("-c")])).args(promise);
        let inputs = [&compiler.banner, &command.to_string(), &self.stamps(&flags), &preprocessed];
        cache.file(
            &inputs.map(|input| input.as_bytes()),
            if linked.is_some() { "exe" } else { "o" },
            |path| {
                let command = command.args(linked.and_then(|_| compiler.libatomic())).arg("-o").arg(path);
                command.run()?;
                if path.is_file() { Ok(()) } else { Err(Error::NoOutput { command: command.to_string() }) }
            },
        )
    }

    /// objdump's listing of an executable from [`Toolchain::build`], with `base` added to every address.
    pub(crate) fn disassemble(
        &self,
        executable: &Path,
        base: u64,
        mnemonics: Mnemonics,
    ) -> Result<String, Error> {
        let spelling =
            (mnemonics == Mnemonics::Exact && self.arch.isa() != Isa::X86_64).then_some("-Mno-aliases");
        let command = tool(&objdump(self.arch.isa(), Some(&self.compiler))?)
            .args(["--disassemble", "--disassemble-zeroes", "--no-show-raw-insn"])
            .arg(format!("--adjust-vma={base:#x}"))
            .args(spelling)
            .deadline(self.deadline)
            .arg(executable);
        let image = self.cache.read(executable)?;
        let make = |path: &Path| self.cache.write(path, &command.run()?.stdout);
        let listing = self.cache.file(&[command.to_string().as_bytes(), &image], "txt", make)?;
        Ok(String::from_utf8_lossy(&self.cache.read(&listing)?).into_owned())
    }

    /// What the preprocessor makes of some C.
    pub(crate) fn preprocess(&self, source: &str, flags: &[String]) -> Result<String, Error> {
        let command = self.compiler.command().deadline(self.deadline).args(self.flags()).args(flags);
        Ok(command.args(["-E", "-P", "-xc", "-"]).stdin(source.to_owned()).run()?.stdout)
    }

    /// The file that `#include <header>` finds, if any.
    pub(crate) fn locate(&self, header: &str, flags: &[String]) -> Option<PathBuf> {
        let command = self.compiler.command().args(self.flags()).args(flags).args(["-E", "-H", "-xc", "-"]);
        // A header that cannot stand alone is listed before it fails.
        let included = command.stdin(format!("#include <{header}>\n")).output().ok()?.stderr;
        included.lines().find_map(|line| line.strip_prefix(". ")).map(PathBuf::from)
    }

    /// The size and age of what the preprocessor does not read: the compiler itself, and the objects,
    /// libraries and option files that the flags name.
    pub(super) fn stamps(&self, flags: &[String]) -> String {
        let words = [&self.compiler.arguments, flags].concat();
        let libraries = values(&words, "-L").cartesian_product(values(&words, "-l").collect_vec());
        let files = libraries
            .map(|(directory, name)| Path::new(directory).join(format!("lib{name}.a")))
            .chain(words.iter().map(|word| PathBuf::from(word.trim_start_matches('@'))))
            .chain([self.compiler.path.clone()]);
        let mut stamps = String::new();
        for metadata in files.flat_map(fs::metadata).filter(fs::Metadata::is_file) {
            let _ = writeln!(stamps, "{} {:?}", metadata.len(), metadata.modified().ok());
        }
        stamps
    }
}

/// The value of each use of `option`, as in `-Ivalue` and `-I value`.
pub(super) fn values<'a>(flags: &'a [String], option: &'a str) -> impl Iterator<Item = &'a str> {
    flags.iter().enumerate().filter_map(move |(index, flag)| match flag.strip_prefix(option)? {
        "" => flags.get(index + 1).map(String::as_str),
        value => Some(value),
    })
}
