//! Hosts, through a real sshd that each test starts on loopback.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use crate::failures::{ENDLESS, assert_cut_short, relay};
use crate::{Bench, UNFENCED, engine, eventually};

const SSHD: &str = "/usr/sbin/sshd";
const NEEDS: [&str; 3] = [SSHD, "ssh", "ssh-keygen"];
/// Whatever a host is called, this configuration takes it to the test's own server.
const SSH: &str = "ssh -F ssh_config";

struct Server(Child);

impl Server {
    /// `extra` is more of its configuration. Sessions have `tmp` as their `$TMPDIR`.
    fn start(bench: &Bench, extra: &str) -> Server {
        let scratch = &bench.scratch;
        let here = scratch.path().display();
        let keygen =
            scratch.command("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f", "key"]).status();
        assert!(keygen.unwrap().success());
        std::fs::create_dir(scratch.path().join("tmp")).unwrap();
        // As root, sshd insists on this directory.
        let _ = std::fs::create_dir("/run/sshd");
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let server = format!(
            "ListenAddress {address}\nHostKey {here}/key\nAuthorizedKeysFile {here}/key.pub\nPidFile none\n\
             StrictModes no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nUsePAM no\n\
             SetEnv TMPDIR={here}/tmp\n{extra}\n"
        );
        let client = format!(
            "HostName 127.0.0.1\nPort {}\nIdentityFile {here}/key\nIdentitiesOnly yes\nIdentityAgent none\n\
             HostKeyAlias test\nUserKnownHostsFile {here}/known\nKexAlgorithms curve25519-sha256\n",
            address.port()
        );
        scratch.write("ssh_config", client);
        scratch.write("known", format!("test {}", scratch.read("key.pub")));
        let mut command = scratch.command(SSHD);
        command.args(["-D", "-e", "-f"]).arg(scratch.write("sshd_config", server)).stderr(Stdio::null());
        let server = Server(command.spawn().unwrap());
        assert!(eventually(|| TcpStream::connect(address).is_ok()), "sshd did not start");
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn several_hosts_each_give_a_result() {
    let Some(bench) = Bench::new(&NEEDS) else { return };
    let _server = Server::start(&bench, "");
    // Neither starts until both are there, so they must run at once.
    let meet =
        "touch \"$TMPDIR/../here.$$\"; until [ $(ls \"$TMPDIR\"/../here.* | wc -l) = 2 ]; do sleep 0.1; done";
    let script = bench.scratch.write("it's a $(runner).sh", format!("{meet}; exec \"$@\""));
    let runner = shlex::try_join(["sh", script.to_str().unwrap()]).unwrap();
    let options = format!("--ssh '{SSH}' --host one,two --runner {}", shlex::try_quote(&runner).unwrap());
    let json = bench.run(&format!("{UNFENCED} {options} --runs 2 --iterations 100")).exits(0).json();
    for (result, name) in json["results"][0]["engines"].as_array().unwrap().iter().zip(["one", "two"]) {
        assert!(result["machine"]["name"] == name && result["iterations"] == 200, "{result}");
    }
    assert_eq!(json["results"][0]["engines"].as_array().unwrap().len(), 2);
    bench.assert_nothing_is_left();
}

#[test]
fn configured_boards_run_cross_compiled_programs() {
    let cross = ["aarch64-linux-gnu-gcc", "riscv64-linux-gnu-gcc", "qemu-aarch64", "qemu-riscv64"];
    let Some(bench) = Bench::new(&[&NEEDS[..], &cross].concat()) else { return };
    let _server = Server::start(&bench, "");
    let board = |arch| format!("  {arch}:\n    - {{host: {arch}-board, ssh: {SSH}, runner: qemu-{arch}}}\n");
    bench.scratch.write("litmus.yaml", format!("machines:\n{}{}", board("aarch64"), board("riscv64")));
    let ran = bench.run("fetch-add-values --arch aarch64,riscv64 --runs 2 --iterations 100").exits(0);
    for (index, arch) in ["aarch64", "riscv64"].into_iter().enumerate() {
        let result = engine(&ran, index);
        assert_eq!(result["machine"]["name"], format!("{arch}-board"));
        assert!(result["emulated"] == true && result["iterations"] == 200, "{result}");
    }
    bench.assert_nothing_is_left();
}

#[test]
fn a_dropped_connection_or_ctrl_c_stops_the_host() {
    let Some(bench) = Bench::new(&NEEDS) else { return };
    let _server = Server::start(&bench, "");
    for action in ["kill -9 $child", "kill -INT $PPID"] {
        let ssh = format!("{} {SSH}", relay(&bench, action));
        let ran = bench
            .run(&format!("{UNFENCED} {ENDLESS} --host board --ssh {}", shlex::try_quote(&ssh).unwrap()));
        assert!(ran.code == Some(4) || (action.contains("INT") && ran.code != Some(0)), "{}", ran.stdout);
        assert_cut_short(&bench, &ran);
    }
}

#[test]
fn a_full_disk_on_the_host_is_an_error() {
    let Some(bench) = Bench::new(&NEEDS) else { return };
    let _server =
        Server::start(&bench, "ForceCommand trap '' XFSZ; ulimit -f 8; eval \"$SSH_ORIGINAL_COMMAND\"");
    let ran =
        bench.run(&format!("{UNFENCED} --ssh '{SSH}' --host board")).exits(4).prints("room for a program");
    assert_eq!(engine(&ran, 0)["status"], "skipped");
    bench.assert_nothing_is_left();
}

#[test]
fn a_host_stays_one_argument_after_the_options() {
    let Some(bench) = Bench::new(&[]) else { return };
    bench.scratch.write("ssh.sh", "printf '%s\\n' \"$@\" >arguments; exit 255");
    let host = "-oProxyCommand=touch made 'a' \"b\" $(touch made)";
    bench.run(&format!("{UNFENCED} --ssh 'sh ssh.sh' --host={}", shlex::try_quote(host).unwrap())).exits(4);
    assert!(bench.scratch.read("arguments").contains(&format!("\n--\n{host}\n")));
    assert!(!bench.scratch.path().join("made").exists());
}

#[test]
fn a_host_runs_a_whole_program() {
    let Some(bench) = Bench::new(&NEEDS) else { return };
    let _server = Server::start(&bench, "");
    bench.scratch.write(
        "remote.c",
        "#include <stdio.h>\n#include <stdlib.h>\nint main(void) { return getenv(\"SSH_CONNECTION\") && puts(\"there\"); }\n",
    );
    let result = engine(&bench.run(&format!("remote.c --ssh '{SSH}' --host board --runs 3")).exits(1), 0);
    assert!(result["machine"]["name"] == "board" && result["broken_runs"] == 3, "{result}");
    assert_eq!(result["failures"][0]["explanation"]["short"], "there");
    bench.assert_nothing_is_left();
}

#[test]
fn a_host_with_another_system_is_named_and_runs_nothing() {
    let Some(bench) = Bench::new(&NEEDS) else { return };
    let here = bench.scratch.path().display();
    let uname =
        format!("uname() {{ [ \"$1\" = -s ] && cat {here}/system || command uname \"$@\"; }}; uname \"$@\"");
    let uname = bench.scratch.write("bin/uname", format!("#!/bin/sh\nPATH=${{PATH#*:}}\n{uname}\n"));
    std::fs::set_permissions(uname, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let _server =
        Server::start(&bench, &format!("ForceCommand PATH={here}/bin:$PATH; eval \"$SSH_ORIGINAL_COMMAND\""));
    bench.scratch.write("p.c", "int main(void) { return 0; }");
    let run = |test: &str| bench.run(&format!("{test} --ssh '{SSH}' --host box --runs 1 --iterations 10"));
    for (uname, system, test) in [("Darwin", "macOS", UNFENCED), ("FreeBSD", "FreeBSD", "p.c")] {
        bench.scratch.write("system", uname);
        let ran = run(test).exits(4).complains(&format!("box runs {system}")).complains("litmus pack");
        assert_eq!(engine(&ran, 0)["status"], "skipped");
    }
    // A runner may lead into a system that does run it.
    assert_eq!(engine(&run(&format!("{UNFENCED} --runner env")).exits(0), 0)["iterations"], 10);
    bench.assert_nothing_is_left();
}
