//! Colour, width, pipes, help, completions and the manual page.

use std::process::Stdio;

use crate::common::{LITMUS, Scratch};
use crate::samples::{UNFENCED, renamed, with_samples};

const RUN: [&str; 7] = ["run", ".", "-e", "c11,isa,shuttle", "-a", "riscv64,x86_64", "-v"];

#[test]
fn colour_is_for_terminals_and_no_color_turns_it_off() {
    let scratch = with_samples();
    let coloured = |variables: &[(&str, &str)], flags: &[&str]| {
        let output = scratch
            .litmus()
            .args(RUN)
            .arg("absent.yaml")
            .args(flags)
            .envs(variables.to_vec())
            .output()
            .unwrap();
        [output.stdout, output.stderr].map(|text| text.contains(&0x1b))
    };
    assert_eq!(coloured(&[], &[]), [false; 2]);
    assert_eq!(coloured(&[("CLICOLOR_FORCE", "1")], &[]), [true; 2]);
    assert_eq!(coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")], &[]), [false; 2]);
    assert_eq!(coloured(&[("NO_COLOR", "1")], &["--color", "always"]), [true; 2]);
    assert_eq!(coloured(&[], &["--color", "always", "-f", "json"]), [false, true]);
}

#[test]
fn a_narrow_terminal_loses_no_verdict() {
    let scratch = with_samples();
    scratch.write("wide.yaml", renamed(UNFENCED, &"a-very-long-name-".repeat(6)));
    let verdicts = |text: &str| ["broken", "fragile"].map(|verdict| text.matches(verdict).count());
    let run = |columns: usize| {
        let output = scratch.litmus().args(RUN).env("COLUMNS", columns.to_string()).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stdout).unwrap()
    };
    let wide = verdicts(&run(500));
    for columns in [80, 60, 40] {
        let text = run(columns);
        // A command stays on one line, so that it can be pasted.
        let too_wide = text.lines().find(|line| line.chars().count() > columns && !line.contains("litmus "));
        assert_eq!(too_wide, None, "{text}");
        assert_eq!(verdicts(&text), wide, "{text}");
    }
    run(1);
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_code() {
    let scratch = with_samples();
    for (arguments, code) in [
        (&RUN[..], 1),
        (&["run", "fenced.yaml", "-e", "isa", "-f", "html"], 0),
        (&["list"], 0),
        (&["man"], 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            scratch.command(LITMUS).args(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!(
            (output.status.code(), &*String::from_utf8_lossy(&output.stderr)),
            (Some(code), ""),
            "{arguments:?}"
        );
    }
}

fn commands(scratch: &Scratch) -> Vec<String> {
    let help = scratch.run("--help").exits(0).stdout;
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !["", "help"].contains(name)).map(str::to_owned).collect()
}

#[test]
fn every_command_has_examples_a_manual_page_and_a_place_in_the_reference() {
    let scratch = Scratch::new();
    let reference = std::fs::read_to_string(crate::common::repository("docs/commands.md")).unwrap();
    scratch.run("man --dir pages").exits(0);
    let commands = commands(&scratch);
    assert!(commands.contains(&"run".to_owned()));
    for command in commands {
        scratch
            .run(&format!("{command} --help"))
            .exits(0)
            .prints("Examples:")
            .prints(&format!("  litmus {command}"));
        assert!(scratch.read(&format!("pages/litmus-{command}.1")).contains(".SH EXAMPLES"), "{command}");
        assert!(reference.contains(&format!("`litmus {command}`")), "docs/commands.md lacks {command}");
    }
    let help = scratch.run("run --help").stdout;
    let flags =
        help.split(|c: char| c != '-' && !c.is_ascii_lowercase()).filter(|word| word.starts_with("--"));
    flags.for_each(|flag| assert!(reference.contains(flag), "docs/commands.md lacks {flag}"));
}

#[test]
fn bash_completes_commands_and_architectures() {
    if crate::common::missing(&["bash"]) {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("completions", scratch.run("completions bash").exits(0).stdout);
    let complete = |line: &str| {
        let script = format!(
            "source ./completions; COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
             _litmus litmus \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"; echo \"${{COMPREPLY[*]}}\""
        );
        String::from_utf8(scratch.command("bash").args(["-c", &script]).output().unwrap().stdout).unwrap()
    };
    assert_eq!(
        [complete("litmus mer"), complete("litmus run --arch ri")],
        ["merge\n", "riscv64 riscv64-llsc riscv64-ztso\n"]
    );
    for shell in ["zsh", "fish"] {
        scratch.run(&format!("completions {shell}")).exits(0).prints("require-hardware");
    }
}
