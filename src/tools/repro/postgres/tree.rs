//! A PostgreSQL source tree, and the programs that are made of its files and ours.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rust_embed::Embed;
use serde_json::json;

use super::clients::{Client, Control};
use crate::base::error::Error;
use crate::judge::run::Subject;
use crate::read::program::ProgramTest;
use crate::translate::toolchain::Cache;

/// The major version that the clients are written for.
const MAJOR: &str = "15";
/// Where Debian's postgresql-server-dev has the headers that a build makes.
const INSTALLED: &str = "/usr/include/postgresql/15/server";
/// The first three are PostgreSQL's own. The rest drop what no client calls, and leave undefined what no execution does.
const CFLAGS: &str = "-D_GNU_SOURCE -fno-strict-aliasing -fwrapv -w -ffunction-sections -fdata-sections \
                      -Wl,--unresolved-symbols=ignore-all";

#[derive(Embed)]
#[folder = "scenarios/clients/postgres"]
struct Files;

pub(super) struct Tree {
    pub root: PathBuf,
    pub version: String,
    /// The headers that a build makes, unless the tree has its own.
    pub installed: Option<PathBuf>,
    cache: Cache,
    /// Where our files are.
    ours: PathBuf,
}

/// What is behind `port/atomics.h`.
#[derive(Clone, Copy)]
pub(super) enum Atomics {
    Own,
    Backend,
    Control(Control),
}

impl Tree {
    pub(super) fn open(path: &Path) -> Result<Tree, Error> {
        let not_a_tree = |why: String| {
            Error::input(format!(
                "{} is no PostgreSQL source tree: {why}. Name the directory that has configure.ac and src",
                path.display()
            ))
        };
        let root = path.canonicalize().map_err(|cause| not_a_tree(cause.to_string()))?;
        let script = std::fs::read(root.join("configure.ac"))
            .map_err(|cause| not_a_tree(format!("cannot read configure.ac: {cause}")))?;
        let version = String::from_utf8_lossy(&script)
            .split_once("AC_INIT([PostgreSQL], [")
            .and_then(|(_, rest)| Some(rest.split_once(']')?.0.to_owned()))
            .ok_or_else(|| not_a_tree("its configure.ac names no version of PostgreSQL".to_owned()))?;
        if version.split(|letter: char| !letter.is_ascii_digit()).next() != Some(MAJOR) {
            return Err(Error::input(format!(
                "{} is PostgreSQL {version}, and the clients are written for {MAJOR}: name a tree of that version",
                path.display()
            )));
        }
        let is_built = root.join("src/include/utils/errcodes.h").exists();
        if !is_built && !Path::new(INSTALLED).is_dir() {
            return Err(Error::tool(format!(
                "{} lacks the headers that a build makes: install postgresql-server-dev-{MAJOR}, or run \
                 `./configure && make -C src/backend generated-headers` there",
                path.display()
            )));
        }
        let texts = Files::iter()
            .filter_map(|name| Some((String::from_utf8_lossy(&Files::get(&name)?.data).into_owned(), name)))
            .collect_vec();
        let cache = Cache::open()?;
        let ours = cache.folder(&texts.iter().map(|(text, name)| (&**name, &**text)).collect_vec())?;
        Ok(Tree { root, version, installed: (!is_built).then(|| INSTALLED.into()), cache, ours })
    }

    /// It is a file in the cache, so that other commands can be given it.
    pub(super) fn program(&self, client: &Client, atomics: Atomics) -> Result<ProgramTest, Error> {
        let theirs = client.files.iter().map(|file| self.root.join("src/backend").join(file)).collect_vec();
        let include = self.root.join("src/include");
        if let Some(absent) = theirs.iter().chain([&include]).find(|path| !path.exists()) {
            return Err(Error::input(format!(
                "there is no {}: name a whole tree with --source",
                absent.display()
            )));
        }
        // Its form is no flag, so that all the clients share the objects of the tree's files.
        let macros = client.macros.iter().map(|it| format!("#define {it}\n")).join("");
        let main =
            self.file(&format!("{}.c", client.name), &format!("{macros}#include \"{}\"\n", client.source))?;
        let sources = [main, self.ours.join("server.c")].into_iter().chain(theirs);
        let port = (!matches!(atomics, Atomics::Own)).then(|| self.ours.join("port"));
        let directories = port.into_iter().chain([self.ours.clone(), self.ours.join("include"), include]);
        let control =
            if let Atomics::Control(it) = atomics { Some(format!("-D{}", it.macro_name)) } else { None };
        let text = |path: PathBuf| path.to_string_lossy().into_owned();
        let test = json!({
            "name": client.name,
            "program": {
                "sources": sources.map(text).collect_vec(),
                "include_dirs": directories.chain(self.installed.clone()).map(text).collect_vec(),
                "cflags": std::iter::once(CFLAGS.to_owned()).chain(control).collect_vec(),
            },
        });
        match Subject::read(&self.file(&format!("{}.yaml", client.name), &format!("{test:#}\n"))?)? {
            Subject::Program(test) => Ok(*test),
            _ => Err(Error::tool(format!("the cached client `{}` is no program", client.name))),
        }
    }

    fn file(&self, name: &str, text: &str) -> Result<PathBuf, Error> {
        Ok(self.cache.folder(&[(name, text)])?.join(name))
    }
}
