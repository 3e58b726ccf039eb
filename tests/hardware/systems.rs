//! Machines and compilers for other systems, and virtual machines that are easily taken for emulators.

use crate::common::{Scratch, missing, repository};

fn cpuinfo(implementer: &str, part: &str, speed: &str) -> String {
    format!("processor\t: 0\nBogoMIPS\t: {speed}\nCPU implementer\t: {implementer}\nCPU part\t: {part}\n")
}

/// Builds `describe.c`, and gives what it prints under `runner` for each `/proc/cpuinfo`.
fn describer(compiler: &str, runner: &'static str) -> impl Fn(&str) -> String + use<> {
    let scratch = Scratch::new();
    let mut build = scratch.command(compiler);
    build.arg("-I").arg(repository("src/engines/hardware/c")).arg(repository("tests/hardware/describe.c"));
    assert!(build.args(["-static", "-pthread", "-o", "describe"]).status().unwrap().success());
    move |cpuinfo| {
        scratch.write("proc/cpuinfo", cpuinfo);
        String::from_utf8(scratch.command(runner).arg("./describe").output().unwrap().stdout).unwrap()
    }
}

#[test]
fn a_guest_of_apple_silicon_is_real_and_qemus_nameless_cpu_is_not() {
    if missing(&["cc"]) {
        return;
    }
    let describe = describer("cc", "env");
    let apple = describe(&cpuinfo("0x00", "0x000", "48.00"));
    assert!(apple.starts_with("Apple Silicon, in a virtual machine; system: real;"), "{apple}");
    // An x86 program there is being translated.
    assert!(!cfg!(target_arch = "x86_64") || apple.ends_with("in all: a binary translator\n"), "{apple}");
    for (implementer, part, speed, system) in [
        ("0x61", "0x000", "48.00", "real"),
        ("0x41", "0xd0c", "243.75", "real"),
        ("0x00", "0x051", "125.00", "QEMU"),
        ("0x00", "0x051", "48.00", "QEMU"),
        ("0x00", "0x000", "125.00", "QEMU"),
    ] {
        let told = describe(&cpuinfo(implementer, part, speed));
        assert!(
            told.starts_with("Arm implementer") && told.contains(&format!("system: {system};")),
            "{told}"
        );
    }
}

#[test]
fn qemu_user_on_such_a_guest_is_still_an_emulator() {
    if missing(&["aarch64-linux-gnu-gcc", "qemu-aarch64"]) {
        return;
    }
    let told = describer("aarch64-linux-gnu-gcc", "qemu-aarch64")(&cpuinfo("0x00", "0x000", "48.00"));
    assert!(told.ends_with("in all: qemu-user\n"), "{told}");
}

#[test]
fn a_target_for_windows_or_macos_is_refused_before_anything_is_built() {
    if missing(&["cc"]) {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("p.c", "int main(void) { return 0; }");
    scratch
        .write("p.yaml", "name: p\nprogram:\n  sources: [p.c]\n  cflags: [--target=x86_64-apple-darwin]\n");
    scratch.write("mingw.sh", "echo 'Target: x86_64-w64-mingw32'; echo 'gcc version 12-win32'");
    for (arguments, system) in [
        ("message-passing --cflags=--target=x86_64-pc-windows-msvc", "Windows"),
        ("p.c --cflags '-O1 -target arm64-apple-macos13'", "macOS"),
        ("message-passing --engine hardware --cc 'sh mingw.sh'", "Windows"),
        ("p.yaml", "macOS"),
    ] {
        let ran = scratch.run(&format!("run {arguments}")).exits(2);
        ran.complains(&format!("is a target for {system}")).complains("--arch");
    }
}
