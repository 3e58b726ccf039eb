//! `fix` on each broken form of the corpus's programs, on two cores and with an empty cache.
//!
//! Each patch is applied with `patch`, and `run` must then pass, and fail with any one change undone or weakened.
//! `cargo bench --bench fix`, with words after `--` for only the programs whose names have one.

pub mod common;
#[path = "../tests/search/weaker.rs"]
mod weaker;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Instant;

use common::{corpus, litmus, on_cores};
use serde_json::Value;

const INSTALLED: &str = "/usr/include/";
const LIMIT_SECONDS: f64 = 60.0;

struct Form<'a> {
    name: &'a str,
    cflags: &'a str,
    arches: &'a str,
    engines: &'a str,
    folder: &'a Path,
}

impl Form<'_> {
    fn litmus(&self, command: &str, more: &[&str]) -> Output {
        let mut litmus = on_cores(2, litmus());
        litmus.current_dir(self.folder).env("LITMUS_CACHE_DIR", self.folder.join("cache"));
        litmus.args([command, self.name, "--arch", self.arches, "--engine", self.engines]).args(more);
        litmus.arg(format!("--cflags={} -I.", self.cflags)).output().expect("litmus starts")
    }

    /// Each file that the patch changes, with its text before and after. `patch` is given only copies.
    fn apply(&self, fix: &Value) -> Vec<(PathBuf, String, String)> {
        let stage = tempfile::tempdir().expect("a temporary folder");
        let staged =
            |path: &str| stage.path().join(self.folder.join(path).strip_prefix("/").expect("a whole path"));
        let read = |path: PathBuf| fs::read_to_string(path).expect("a source");
        let mut files: Vec<&str> =
            list(&fix["changes"]).iter().filter_map(|it| it["file"].as_str()).collect();
        files.dedup();
        for file in &files {
            fs::create_dir_all(staged(file).parent().expect("a folder")).expect("a scratch folder");
            fs::copy(self.folder.join(file), staged(file)).expect("a copy");
        }
        let saved = self.folder.join("fix.patch");
        fs::write(&saved, fix["patch"].as_str().expect("a patch")).expect("a scratch file");
        let mut patch = Command::new("patch");
        patch.current_dir(staged(fix["directory"].as_str().expect("a directory")));
        assert!(
            patch.args(["-p1", "--batch", "--silent", "-i"]).arg(saved).status().is_ok_and(|it| it.success())
        );
        // Concurrency Kit's headers are installed, and the compiler finds a copy beside the program first.
        if files.iter().any(|file| file.starts_with(INSTALLED)) {
            let copy = format!("cp -r {INSTALLED}ck_* {INSTALLED}gcc {INSTALLED}spinlock .");
            assert!(
                Command::new("sh")
                    .args(["-c", &copy])
                    .current_dir(self.folder)
                    .status()
                    .is_ok_and(|it| it.success())
            );
        }
        let own = |file: &str| self.folder.join(file.trim_start_matches(INSTALLED).trim_start_matches('/'));
        files.iter().map(|file| (own(file), read(self.folder.join(file)), read(staged(file)))).collect()
    }

    /// Gives how many weaker forms were seen to fail.
    fn confirm(&self, fix: &Value) -> usize {
        let write = |file: &Path, text: &str| fs::write(file, text).expect("a scratch file");
        let files = self.apply(fix);
        files.iter().for_each(|(file, _, new)| write(file, new));
        assert_eq!(
            self.litmus("run", &["--deny", "fragile"]).status.code(),
            Some(0),
            "{} passes with its patch",
            self.name
        );
        let mut count = 0;
        for (file, old, new) in &files {
            for text in weaker::weakenings(old, new) {
                write(file, &text);
                assert_eq!(
                    self.litmus("run", &["--deny", "fragile"]).status.code(),
                    Some(1),
                    "this should fail:\n{}",
                    similar::TextDiff::from_lines(old, &text).unified_diff()
                );
                count += 1;
            }
            write(file, new);
        }
        assert!(count >= list(&fix["changes"]).len(), "each change has a weaker form");
        count
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// By the corpus's own account of why it fails. A weak compare-and-swap may fail under any order.
fn is_about_order(name: &str, form: &Value) -> bool {
    let by = form["by"].as_str().unwrap_or_default();
    name != "weak_cas.c" && !by.contains("A plain interleaving fails") && !by.contains("deadlock")
}

fn main() {
    let (programs, words) =
        (corpus("programs"), Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with('-'))));
    let expected = fs::read(programs.join("expected.json")).expect("the corpus is readable");
    let expected: BTreeMap<String, Vec<Value>> =
        serde_json::from_slice(&expected).expect("expected.json is valid");
    let (mut slowest, mut wrong) = (0.0_f64, Vec::new());
    println!("| Program | Time | Answer | Weaker forms that fail | Orders to spare |");
    for (name, forms) in
        expected.iter().filter(|(name, _)| words.is_empty() || words.iter().any(|it| name.contains(it)))
    {
        for form in forms.iter().filter(|form| form.get("failure").is_some()) {
            let folder = tempfile::tempdir().expect("a temporary folder");
            let text = fs::read(programs.join(name)).expect("the corpus is readable");
            fs::write(folder.path().join(name), text).expect("a scratch file");
            // One set of flags serves every target, so a program that needs more for one is left to the others.
            let arches = if form.get("x86_64_cflags").is_some() { "aarch64,aarch64-lse" } else { "all" };
            // Concurrency Kit's volatile accesses race in C even where they are right, so the corpus has no such verdict.
            let engines = if forms[0].get("c11").is_some() { "c11,compiled" } else { "compiled" };
            let it = Form {
                name,
                cflags: form["cflags"].as_str().unwrap_or_default(),
                arches,
                engines,
                folder: folder.path(),
            };
            let start = Instant::now();
            let output = it.litmus("fix", &["--format", "json"]);
            let seconds = start.elapsed().as_secs_f64();
            let json: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
            let (repair, label) = (&json["repairs"][0], format!("{name} {}", it.cflags));
            let (answer, weaker) = match list(&repair["fixes"]).first() {
                Some(fix) => (format!("{} changed", list(&fix["changes"]).len()), it.confirm(fix)),
                None => (format!("none: {}", repair["causes"][0]["kind"]), 0),
            };
            println!(
                "| `{label}` | {seconds:.1} s | {answer} | {weaker} | {} |",
                list(&repair["unneeded"]["changes"]).len()
            );
            let code = if is_about_order(name, form) { 0 } else { 1 };
            wrong.extend(
                (output.status.code() != Some(code) || !repair["inconclusive"].is_null()).then_some(label),
            );
            slowest = slowest.max(seconds);
        }
    }
    println!("The slowest took {slowest:.1} s.");
    assert!(wrong.is_empty(), "wrong answers: {wrong:?}");
    assert!(slowest < LIMIT_SECONDS);
}
