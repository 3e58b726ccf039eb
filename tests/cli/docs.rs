//! Runs the commands that the README and the manual show, and compares their output.
//!
//! Each page has a scratch directory, and its blocks take effect in order:
//!
//! - In a `console` block, a line that starts with `$ ` runs under `sh`. The lines after it must match
//!   its stdout and then its stderr, whatever the spacing. `...` stands for any text, or alone for any
//!   lines. With no lines shown, it must exit with 0 or 1. `echo $?` shows the previous exit code.
//! - Any other block is written to a file, if its first line is a comment with only the file's name, or
//!   if it follows `<!-- file: NAME -->`.
//! - `<!-- needs: WORD... -->` leaves the page out without those programs, paths or that architecture.
//!
//! `LITMUS_DOCS=tutorial.md` checks one page.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::common::{self, LITMUS, Scratch};

const ARCHITECTURES: [&str; 3] = ["x86_64", "aarch64", "riscv64"];

fn pages() -> impl Iterator<Item = PathBuf> {
    let manual = std::fs::read_dir(common::repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = manual.chain([common::repository("README.md")]);
    pages.filter(|page| page.is_file() && page.extension() == Some("md".as_ref())).sorted()
}

/// The lines of a page that are in no block.
fn prose(page: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(page).unwrap();
    let lines = text.lines().collect_vec();
    let parts = lines.split(|line| line.starts_with("```")).step_by(2);
    parts.flatten().map(|&line| line.to_owned()).collect()
}

/// What GitHub makes of a heading.
fn anchor(line: &str) -> Option<String> {
    let heading = line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    Some(heading.chars().filter(|&c| c.is_alphanumeric() || "-_".contains(c)).collect())
}

#[test]
fn every_link_leads_somewhere_and_the_readme_to_every_page() {
    let mut mistakes = Vec::new();
    let readme = prose(&common::repository("README.md")).join("\n");
    for page in pages() {
        let text = prose(&page).join("\n");
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || prose(&target).iter().any(|line| anchor(line).as_deref() == Some(heading));
            if !(target.exists() && (heading.is_empty() || has_heading())) {
                mistakes.push(format!("{}: {link} leads nowhere", page.display()));
            }
        }
        let name = page.file_name().unwrap().to_string_lossy();
        if name != "README.md" && !readme.contains(&format!("(docs/{name}")) {
            mistakes.push(format!("README.md has no link to {name}"));
        }
    }
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}

#[test]
fn the_manuals_commands_print_what_it_shows() {
    let only = std::env::var("LITMUS_DOCS").ok();
    let pages = pages().filter(|page| only.as_ref().is_none_or(|only| page.ends_with(only))).collect_vec();
    assert!(!pages.is_empty());
    let mistakes = pages.iter().flat_map(|page| check(page)).join("\n\n");
    assert!(mistakes.is_empty(), "{mistakes}");
}

fn check(page: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(page).unwrap();
    let needs = text.lines().filter_map(|line| directive(line, "needs")).flat_map(str::split_whitespace);
    let (hosts, tools): (Vec<_>, Vec<_>) = needs.partition(|need| ARCHITECTURES.contains(need));
    if hosts.iter().any(|&host| host != std::env::consts::ARCH) {
        common::leave_out(&format!("{} needs a {} machine", page.display(), hosts[0]));
        return Vec::new();
    }
    if common::missing(&tools) {
        return Vec::new();
    }
    let mut shell = Shell { scratch: Scratch::new(), last_code: 0 };
    let mut mistakes = Vec::new();
    let mut named = None;
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        named = directive(line, "file").or(named);
        let Some(language) = line.strip_prefix("```") else { continue };
        let block = lines.by_ref().take_while(|line| *line != "```").collect_vec();
        if language == "console" {
            mistakes
                .extend(block.chunk_by(|_, next| !next.starts_with("$ ")).filter_map(|step| shell.run(step)));
        } else if let Some(name) = named.take().or_else(|| file_name(block.first()?)) {
            shell.scratch.write(name, block.join("\n") + "\n");
        }
    }
    mistakes.into_iter().map(|mistake| format!("{}: {mistake}", page.display())).collect()
}

fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    Some(line.strip_prefix("<!-- ")?.strip_prefix(name)?.strip_prefix(':')?.strip_suffix("-->")?.trim())
}

fn file_name(line: &str) -> Option<&str> {
    let name =
        ["# ", "// ", "/* "].iter().find_map(|start| line.strip_prefix(start))?.trim_end_matches(" */");
    (!name.contains(' ') && !name.ends_with('.') && name.contains('.')).then_some(name)
}

struct Shell {
    scratch: Scratch,
    last_code: i32,
}

impl Shell {
    /// `step` is a command and the output shown for it. It returns what is wrong, if anything.
    fn run(&mut self, step: &[&str]) -> Option<String> {
        let continued = step.iter().take_while(|line| line.ends_with('\\')).count();
        let (command, shown) = step.split_at(continued + 1);
        let command = command.join("\n");
        let Some(script) = command.strip_prefix("$ ") else {
            return Some(format!("`{command}` follows no command"));
        };
        let path = format!("{}:{}", Path::new(LITMUS).parent()?.display(), std::env::var("PATH").unwrap());
        let script = format!("(exit {}); {script}", self.last_code);
        let output = self.scratch.command("sh").args(["-c", &script]).env("PATH", path).output().unwrap();
        self.last_code = output.status.code().unwrap_or(255);
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let expected = words(&shown.join("\n"));
        let right = if expected.is_empty() { self.last_code <= 1 } else { fits(&expected, &words(&printed)) };
        (!right).then(|| format!("{command}\nexited with {} and printed:\n{printed}", self.last_code))
    }
}

/// The text with single spaces between its words, and without the time of a summary line.
fn words(text: &str) -> String {
    let without_time =
        |line: &'_ str| match line.strip_prefix("Summary [").and_then(|rest| rest.split_once("s]")) {
            Some((_, rest)) => format!("Summary {rest}"),
            None => line.to_owned(),
        };
    text.lines().map(without_time).join(" ").split_whitespace().join(" ")
}

fn fits(shown: &str, printed: &str) -> bool {
    let parts = shown.split("...").map(str::trim).collect_vec();
    let [first, middle @ .., last] = &parts[..] else { return shown == printed };
    let rest = printed.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    rest.and_then(|rest| {
        middle.iter().try_fold(rest, |rest, part| Some(&rest[rest.find(part)? + part.len()..]))
    })
    .is_some()
}

#[test]
fn output_fits_only_in_order_and_up_to_the_dots() {
    assert!(fits("a ... c ...", "a b c d") && fits("a b", "a b") && fits("... b", "b"));
    assert!(!fits("a ... c", "a b c d") && !fits("a", "a b") && !fits("... c ... b ...", "a b c d"));
}
