use std::os::unix::fs::PermissionsExt;

use super::*;
use crate::base::process::Fake;

const HOSTILE: &str = "-a 'b' \"c\" $(d) `e` ;f";

fn runner(command: &str) -> Machine {
    let args = Choice { runner: Some(command.parse().unwrap()), ..Choice::default() };
    args.choose(&[Arch::Riscv64], &MachinesConfig::default()).remove(&Arch::Riscv64).unwrap().remove(0)
}

/// Runs a script that prints its path and its argument.
fn echo(machine: &Machine) -> Result<Vec<String>, MachineError> {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join(HOSTILE);
    std::fs::write(&program, "#!/bin/sh\nprintf '%s\\n' \"$0\" \"$1\"\n").unwrap();
    std::fs::set_permissions(&program, PermissionsExt::from_mode(0o700)).unwrap();
    let mut lines = Vec::new();
    machine
        .execute(&program, &[HOSTILE.to_owned()], Duration::ZERO, &mut |line| lines.push(line.to_owned()))?;
    Ok(lines)
}

#[test]
fn a_runner_that_cannot_see_the_program_is_sent_it() {
    for (command, delivery) in [
        (r#"sh -c '[ "$1" = sh ] && exec "$@"' container"#, Delivery::Stream),
        (r#"sh -c '[ $# = 1 ] && exec sh -c "$1"' adb"#, Delivery::StreamThroughShell),
    ] {
        let machine = runner(command);
        let lines = echo(&machine).unwrap();
        assert_eq!(machine.delivery.get(), Some(&delivery));
        assert_eq!(lines[1], HOSTILE);
        assert!(lines[0].ends_with("/program") && !Path::new(&lines[0]).parent().unwrap().exists());
    }
}

#[test]
fn a_host_is_never_an_option_and_a_lost_one_is_an_error() {
    let fake = Arc::new(Fake::default().reply(Ending::Exited(255), "", "Connection closed"));
    let ssh = Some(Ssh { command: vec!["ssh".to_owned()], host: "-oX=a b".to_owned() });
    let error = echo(&Machine { ssh, executor: fake.clone(), ..Machine::here() }).unwrap_err();
    assert!(error.to_string().contains("Connection closed"));
    assert!(fake.commands()[0].starts_with("ssh -T -o 'BatchMode=yes' -- '-oX=a b' "));
}

#[test]
fn the_command_line_wins_over_the_configuration() {
    let config = serde_json::from_str(r#"{"arm64": [{"host": "a"}, {"host": "b", "name": "pi"}]}"#).unwrap();
    let names = |args: Choice, arch: Arch| -> Vec<String> {
        args.choose(&[arch], &config).into_values().flatten().map(|machine| machine.name).collect()
    };
    assert_eq!(names(Choice::default(), Arch::Aarch64Lse), ["a", "pi"]);
    assert_eq!(names(Choice { hosts: vec!["c".to_owned()], ..Choice::default() }, Arch::Aarch64), ["c"]);
    if Arch::host() != Some(Arch::Riscv64) {
        assert!(names(Choice::default(), Arch::Riscv64).is_empty());
        assert_eq!(names(Choice { emulate: true, ..Choice::default() }, Arch::Riscv64), ["qemu-riscv64"]);
    }
}
