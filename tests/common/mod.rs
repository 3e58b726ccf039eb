//! What the end-to-end tests share: the binary, a scratch directory, and leaving a test out.
//!
//! Declare it as `pub mod common;`, so that a test binary need not use all of it.

use std::io::Write;
use std::path::{Path, PathBuf};

/// The binary under test.
pub const LITMUS: &str = env!("CARGO_BIN_EXE_litmus");

/// An empty working directory with a cache of its own. Both go when it is dropped.
pub struct Scratch {
    root: tempfile::TempDir,
    work: PathBuf,
}

impl Default for Scratch {
    fn default() -> Scratch {
        let root = tempfile::tempdir().unwrap();
        let work = root.path().join("work");
        std::fs::create_dir(&work).unwrap();
        Scratch { root, work }
    }
}

impl Scratch {
    pub fn new() -> Scratch {
        Scratch::default()
    }

    pub fn path(&self) -> &Path {
        &self.work
    }

    pub fn cache(&self) -> PathBuf {
        self.root.path().join("cache")
    }

    /// Writes a file, and the directories on the way to it.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.work.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.work.join(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Any program, run here, and shielded from the settings of the terminal and of CI.
    pub fn command(&self, program: &str) -> std::process::Command {
        let mut command = std::process::Command::new(program);
        command.current_dir(&self.work).env("XDG_CACHE_HOME", self.cache());
        for name in ["COLUMNS", "NO_COLOR", "CLICOLOR_FORCE", "GITHUB_ACTIONS", "LITMUS_CACHE_DIR"] {
            command.env_remove(name);
        }
        command
    }

    pub fn litmus(&self) -> assert_cmd::Command {
        self.command(LITMUS).into()
    }

    /// Runs litmus with arguments that are split as a shell would.
    pub fn run(&self, arguments: &str) -> Ran {
        let output = self.command(LITMUS).args(shlex::split(arguments).unwrap()).output().unwrap();
        Ran {
            arguments: arguments.to_owned(),
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

/// A finished command.
pub struct Ran {
    arguments: String,
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        self.require(self.code == Some(code), &format!("exit with {code}"));
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Ran {
        self.require(self.stdout.contains(text), &format!("print {text:?}"));
        self
    }

    #[track_caller]
    pub fn complains(self, text: &str) -> Ran {
        self.require(self.stderr.contains(text), &format!("print {text:?} on stderr"));
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        let parsed = serde_json::from_str(&self.stdout);
        self.require(parsed.is_ok(), "print JSON");
        parsed.unwrap()
    }

    #[track_caller]
    fn require(&self, holds: bool, what: &str) {
        let Ran { arguments, code, stdout, stderr } = self;
        assert!(
            holds,
            "`litmus {arguments}` should {what}\ncode: {code:?}\nstdout:\n{stdout}\nstderr:\n{stderr}"
        );
    }
}

/// A file of the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Whether the running test must be left out for want of one of these programs or absolute paths:
/// `if common::missing(&["clang-19"]) { return; }`.
pub fn missing(needs: &[&str]) -> bool {
    let present = |need: &str| {
        if need.starts_with('/') { Path::new(need).exists() } else { which::which(need).is_ok() }
    };
    let Some(need) = needs.iter().find(|need| !present(need)) else { return false };
    let required = std::env::var_os("LITMUS_TEST_REQUIRE_TOOLS").is_some_and(|value| value == "1");
    assert!(!required, "{need} is missing, and LITMUS_TEST_REQUIRE_TOOLS is set");
    leave_out(&format!("it needs {need}"));
    true
}

/// The path of clang 22, which `ci/test` gets from conda-forge. None if the running test must be left out.
pub fn clang_22() -> Option<String> {
    named_by("LITMUS_TEST_CLANG_22")
}

/// The same for gcc 15 for aarch64.
pub fn arm_gcc_15() -> Option<String> {
    named_by("LITMUS_TEST_GCC_15")
}

fn named_by(variable: &str) -> Option<String> {
    std::env::var(variable)
        .inspect_err(|_| leave_out(&format!("it needs a compiler's path in {variable}")))
        .ok()
}

/// Says that the running test is left out. It writes past the test harness, which hides `eprintln!`.
pub fn leave_out(why: &str) {
    let line = format!("LEFT OUT {}: {why}\n", std::thread::current().name().unwrap_or("a test"));
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}
