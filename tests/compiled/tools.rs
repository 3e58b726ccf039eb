//! Tools that are missing, that fail and that hang, and the cache of their work.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::common::{LITMUS, Scratch, missing};
use crate::headers::{SWAP, project};
use crate::{RISCV_GCC, statuses};

const RUN: &str = "run store-buffering --arch riscv64 --engine compiled";

fn write_script(scratch: &Scratch, name: &str, script: &str) {
    let path = scratch.write(name, format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
}

/// The exit code, and stdout followed by stderr.
fn run_with(scratch: &Scratch, arguments: &str, variable: (&str, &str)) -> (Option<i32>, String) {
    let output =
        scratch.command(LITMUS).args(arguments.split(' ')).env(variable.0, variable.1).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn a_missing_compiler_is_named_with_its_package() {
    let scratch = Scratch::new();
    scratch.run(&format!("{RUN} --cc no-such-cc")).exits(4).complains("`no-such-cc` was not found");
    let (code, text) = run_with(&scratch, RUN, ("PATH", ""));
    assert!(code == Some(4) && text.contains("install gcc"), "{text}");
    let (code, text) = run_with(&scratch, "doctor", ("PATH", ""));
    let packages = ["install gcc", "install clang", "install binutils", "install qemu-user", "libck-dev"];
    assert!(code == Some(0) && packages.iter().all(|package| text.contains(package)), "{text}");
}

#[test]
fn a_compiler_that_hangs_is_stopped() {
    let scratch = Scratch::new();
    let banner = "echo 'Target: riscv64-linux-gnu'; echo 'gcc version 12.0.0'";
    write_script(
        &scratch,
        "stuck-cc",
        &format!("if [ \"$1\" = -v ]; then {banner}; else echo thinking; sleep 600; fi"),
    );
    let (code, text) = run_with(&scratch, &format!("{RUN} --cc ./stuck-cc"), ("LITMUS_CC_TIMEOUT", "3s"));
    let parts = ["stuck-cc", "did not finish in 3s", "thinking", "LITMUS_CC_TIMEOUT"];
    assert!(code == Some(4) && parts.iter().all(|part| text.contains(part)), "{text}");
}

#[test]
fn a_header_that_does_not_compile_shows_the_command_and_its_output() {
    if missing(&[RISCV_GCC]) {
        return;
    }
    let scratch = project("fence rw,rw", "return undeclared;");
    let ran =
        scratch.run(&format!("{RUN} -b mine.yaml")).exits(4).complains("backend `mine` does not compile");
    ran.complains("riscv64-linux-gnu-gcc").complains("mine.h:2").complains("'undeclared' undeclared");
    std::fs::remove_file(scratch.path().join("include/mine.h")).unwrap();
    scratch.run(&format!("{RUN} -b mine.yaml")).exits(4).complains("include_dirs");
    scratch.run(&format!("{RUN} --cflags -Inowhere")).exits(2).complains("nowhere does not exist");
}

#[test]
fn a_test_that_does_not_build_leaves_the_others_alone() {
    if missing(&[RISCV_GCC]) {
        return;
    }
    let scratch = project("no such instruction", SWAP);
    let ran = scratch.run(&format!("{RUN} store-buffering-unfenced -b mine.yaml --format json")).exits(4);
    assert_eq!(statuses(&ran), ["inconclusive", "ok"]);
}

#[test]
fn runs_share_the_cache_and_a_later_one_builds_nothing() {
    if missing(&[RISCV_GCC]) {
        return;
    }
    let scratch = Scratch::new();
    write_script(&scratch, "logging-cc", &format!("echo \"$*\" >> log; exec {RISCV_GCC} \"$@\""));
    let run = || drop(scratch.run(&format!("{RUN} --cc ./logging-cc")).exits(0));
    std::thread::scope(|scope| drop([scope.spawn(run), scope.spawn(run)]));
    let builds = || scratch.read("log").matches(" -o ").count();
    let before = builds();
    run();
    assert!(before > 0 && builds() == before, "{}", scratch.read("log"));
}

#[test]
fn a_damaged_cache_heals() {
    if missing(&["gcc", "objdump"]) {
        return;
    }
    let scratch = Scratch::new();
    let run = || scratch.run("run message-passing -e compiled,hardware --runs 1 -f json").exits(0).json();
    let model = |json: serde_json::Value| json["results"][0]["engines"][0].clone();
    let sound = model(run());
    let halve: fn(&Path) = |path| {
        let bytes = std::fs::read(path).unwrap();
        std::fs::write(path, &bytes[..bytes.len() / 2]).unwrap();
    };
    let disarm: fn(&Path) = |path| std::fs::set_permissions(path, PermissionsExt::from_mode(0o644)).unwrap();
    for (extensions, damage) in [(&["c", "txt"][..], halve), (&["o", "exe"], halve), (&["exe"], disarm)] {
        let files = std::fs::read_dir(scratch.cache().join("litmus/builds-1"))
            .unwrap()
            .map(|file| file.unwrap().path());
        let chosen =
            files.filter(|path| extensions.iter().any(|&its| path.extension() == Some(its.as_ref())));
        assert!(chosen.inspect(|path| damage(path)).count() >= extensions.len());
        assert_eq!(model(run()), sound, "{extensions:?}");
    }
}
