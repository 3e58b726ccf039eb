use super::*;

fn sh(script: &str) -> Command {
    Command::new("sh").args(["-c", script])
}

/// Whether the process is gone, or dead and waiting for `init` to reap it, within a minute.
fn ends(pid: &str) -> bool {
    (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        let state = std::fs::read_to_string(format!("/proc/{}/stat", pid.trim()));
        state.map_or(true, |state| state.contains(") Z"))
    })
}

#[test]
fn arguments_and_input_stay_text() {
    let text = "-a 'b' \"c\" $(d)\n";
    let command = sh(r#"printf %s "$0$E"; cat"#).arg(text).env("E", "e").stdin("in");
    assert_eq!(command.run().unwrap().stdout, format!("{text}ein"));
    assert_eq!(sh(&format!("printf %s {}", shell::quote(text))).run().unwrap().stdout, text);
}

#[test]
fn a_failure_shows_the_command_and_its_output() {
    let error = sh("echo no >&2; exit 3").run().unwrap_err();
    assert_eq!(error.to_string(), "`sh -c 'echo no >&2; exit 3'` exited with status 3:\n    no");
    assert_eq!(sh("kill -9 $$").output().unwrap().ending.to_string(), "was killed by SIGKILL");
    assert!(matches!(Command::new("/no/such/program").run(), Err(Error::NotFound { .. })));
}

#[test]
fn a_timeout_kills_a_group_that_ignores_the_signal() {
    let limit = Duration::from_secs(1);
    let output = sh("trap '' TERM; sleep 600 & echo $!; wait").timeout(limit).output().unwrap();
    assert_eq!(output.ending, Ending::TimedOut(limit));
    assert!(output.stdout.is_empty() || ends(&output.stdout));
}

#[test]
fn nothing_outlives_the_child() {
    assert!(ends(&sh("sleep 600 & echo $!").run().unwrap().stdout));
}

#[test]
fn silence_is_a_timeout_and_held_input_stays_open() {
    let limit = Duration::from_millis(200);
    let output = Command::new("cat").hold_stdin().timeout_on_silence(limit, |_| true).output().unwrap();
    assert_eq!(output.ending, Ending::Silent(limit));
}

#[test]
fn only_complete_lines_are_streamed() {
    let fake = Fake::default().reply(Ending::Exited(0), "a\r\nb\nc", "");
    for executor in [&System as &dyn Executor, &fake] {
        let mut lines = Vec::new();
        let output =
            executor.execute(&sh(r"printf 'a\r\nb\nc'"), Some(&mut |line| lines.push(line.to_owned())));
        assert_eq!(output.unwrap().stdout, "c");
        assert_eq!(lines, ["a", "b"]);
    }
    assert_eq!(fake.commands().len(), 1);
}

#[test]
fn endless_output_is_cut_off() {
    assert_eq!(Command::new("yes").output().unwrap().ending, Ending::TooMuchOutput);
}
