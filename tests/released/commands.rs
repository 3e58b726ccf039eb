//! Every released command, flag, value and exit code.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Deserialize;

use crate::common::Scratch;
use crate::{assert_none, read};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Command {
    required: usize,
    #[serde(default)]
    arguments: Vec<String>,
    flags: BTreeMap<String, Flag>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Flag {
    short: Option<char>,
    default: Option<String>,
    env: Option<String>,
    repeats: bool,
    values: Vec<String>,
}

impl Flag {
    /// Every way in which it was released to be written.
    fn uses(&self, name: &str) -> Vec<String> {
        let with = |value: &String| format!("{name} {}", shlex::try_quote(value).unwrap());
        let mut uses = self.values.iter().map(with).collect_vec();
        if uses.is_empty() {
            uses.push(name.to_owned());
        }
        uses.extend(self.repeats.then(|| format!("{0} {0}", uses[0])));
        uses
    }

    /// What its entry in the help must say.
    fn facts(&self, name: &str) -> impl Iterator<Item = String> {
        let short = self.short.map(|short| format!("-{short}, {name} "));
        let default = self.default.as_ref().map(|default| format!("[default: {default}]"));
        [short, default, self.env.as_ref().map(|env| format!("[env: {env}="))].into_iter().flatten()
    }
}

/// The entries of a help text, each on one line.
fn entries(help: &str) -> Vec<String> {
    let words = |line: &str| line.split_whitespace().join(" ");
    let continues = |line: &str| line.starts_with("        ");
    let joined = help
        .lines()
        .map(str::to_owned)
        .coalesce(|entry, line| if continues(&line) { Ok(entry + &line) } else { Err((entry, line)) });
    joined.map(|entry| words(&entry)).collect()
}

/// Values are parsed up to a `-h`, and nothing is run.
fn parses(scratch: &Scratch, arguments: &str) -> bool {
    let ran = scratch.run(&format!("{arguments} -h"));
    ran.code == Some(0) && ran.stdout.contains("Usage: ")
}

#[test]
fn every_command_takes_its_arguments_flags_and_values() {
    let (scratch, mut breaks) = (Scratch::new(), Vec::new());
    for (name, command) in read::<BTreeMap<String, Command>>("commands.yaml") {
        let flags = command.flags.iter().flat_map(|(name, flag)| flag.uses(name));
        let lines = flags.chain(command.arguments).map(|arguments| format!("{name} {arguments}"));
        breaks
            .extend(lines.filter(|line| !parses(&scratch, line)).map(|line| format!("`{line}` is refused")));
    }
    assert_none(&breaks);
    for wrong in
        ["run --absent", "run --engine absent", "run --arch absent", "run -j 2 -j 2", "schema absent"]
    {
        assert!(!parses(&scratch, wrong), "`{wrong}` parses, so the others prove nothing");
    }
    scratch.run("--version").exits(0).prints("litmus ");
}

#[test]
fn short_flags_and_defaults_stay_and_nothing_more_is_required() {
    let (scratch, mut breaks) = (Scratch::new(), Vec::new());
    for (name, command) in read::<BTreeMap<String, Command>>("commands.yaml") {
        let entries = entries(&scratch.run(&format!("{name} -h")).exits(0).stdout);
        let usage = entries.iter().find(|entry| entry.starts_with("Usage: ")).unwrap();
        if usage.matches('<').count() > command.required {
            breaks.push(format!("`{name}` requires more: {usage}"));
        }
        for (long, flag) in &command.flags {
            let is_own =
                |entry: &&String| entry.starts_with('-') && entry.split(' ').take(2).contains(&&**long);
            let entry = entries.iter().find(is_own).map_or("", String::as_str);
            let lost = flag.facts(long).filter(|fact| !entry.contains(fact));
            breaks.extend(lost.map(|fact| format!("`{name} {long}` has lost `{fact}`")));
        }
    }
    assert_none(&breaks);
}

#[test]
fn the_first_column_of_measurements_is_compared_by_default() {
    let scratch = Scratch::new();
    scratch.write("a", "71.5 23.5\n75.5 29.5\n73.5 21.5\n");
    assert!(!scratch.run("bench compare a a").exits(0).prints("75.5").stdout.contains("29.5"));
    scratch.run("bench compare a a -C 2").exits(0).prints("29.5");
}

#[test]
fn exit_codes_keep_their_meanings_and_their_precedence() {
    let scratch = Scratch::new();
    let test = |name: &str, body: &str| {
        let text = format!("name: {name}\nshared: {{x: atomic u32}}\nthreads:\n  a: {body}\nforbid: x == 99");
        scratch.write(&format!("{name}.yaml"), text);
    };
    test("passes", "write(x, 1)");
    test("fails", "write(x, 99)");
    test("long", "i = 0; while (i < 40) { write(x, i); i = i + 1; }");
    test("typo", "wirte(x, 1)");
    for (arguments, code) in [
        ("passes.yaml -e isa", 0),
        ("fails.yaml -e isa", 1),
        ("typo.yaml -e isa", 2),
        ("--absent", 2),
        ("long.yaml -e isa", 3),
        ("passes.yaml -e isa --require-hardware", 4),
        ("typo.yaml fails.yaml -e isa", 2),
        ("fails.yaml long.yaml -e isa --require-hardware", 1),
        ("long.yaml -e isa --require-hardware", 4),
    ] {
        scratch.run(&format!("run -a riscv64 {arguments}")).exits(code);
    }
    let fragile = "run handoff -b stdatomic-relaxed-read -a x86_64 -e c11,isa";
    scratch.run(fragile).exits(0);
    scratch.run(&format!("{fragile} --deny fragile")).exits(1);
}
