//! Runs a real child: threads turn its pipes and its exit into events, and one loop watches those.

use std::io::{self, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::{Command, Ending, Error, Executor, Output};
use crate::base::interrupt;

const STDOUT_LIMIT: usize = 64 << 20;
const STDERR_LIMIT: usize = 64 << 10;
/// How often the time limits and Ctrl-C are looked at.
const TICK: Duration = Duration::from_millis(20);
/// How long a child has between SIGTERM and SIGKILL. It is also how long its pipes may stay open and
/// idle after its exit, which they do when a daemon (ssh's ControlPersist) has inherited them.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug)]
pub(crate) struct System;

impl Executor for System {
    fn execute(&self, command: &Command, on_line: Option<&mut dyn FnMut(&str)>) -> Result<Output, Error> {
        if interrupt::requested() {
            return Err(Error::Interrupted);
        }
        if command.is_late() {
            return Err(Error::OutOfTime);
        }
        let failure = |reason: io::Error| match reason.kind() {
            io::ErrorKind::NotFound => {
                Error::NotFound { program: command.program.to_string_lossy().into_owned() }
            }
            _ => Error::Io { command: command.to_string(), reason },
        };
        Group::start(command).and_then(|group| group.watch(command, on_line)).map_err(failure)
    }
}

enum Event {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    Exited,
}

/// A child and its process group. The child is reaped last, so that its id cannot pass to a stranger
/// while the group may still be signalled.
struct Group {
    child: Child,
    reaped: bool,
    events: Receiver<Event>,
    /// Dropping it closes the child's standard input.
    input_holder: Option<Sender<()>>,
}

impl Group {
    fn start(command: &Command) -> io::Result<Group> {
        let (sender, events) = mpsc::sync_channel(16);
        let mut group = Group { child: spawn(command)?, reaped: false, events, input_holder: None };
        if let Some(mut pipe) = group.child.stdin.take() {
            let (holder, released) = mpsc::channel();
            group.input_holder = command.hold_input.then_some(holder);
            let input = command.input.clone().unwrap_or_default();
            thread::Builder::new().spawn(move || {
                // A child may end without reading it all. Its exit status tells whether that is bad.
                let _ = pipe.write_all(&input);
                let _ = released.recv();
            })?;
        }
        forward(group.child.stdout.take().expect("piped"), Event::Stdout, sender.clone())?;
        forward(group.child.stderr.take().expect("piped"), Event::Stderr, sender.clone())?;
        let pid = Pid::from_child(&group.child);
        thread::Builder::new().spawn(move || {
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            while matches!(waitid(WaitId::Pid(pid), options), Err(Errno::INTR)) {}
            let _ = sender.send(Event::Exited);
        })?;
        Ok(group)
    }

    fn signal(&mut self, signal: Signal) {
        self.input_holder = None;
        // It fails only when the group is gone already.
        let _ = kill_process_group(Pid::from_child(&self.child), signal);
    }

    fn watch(mut self, command: &Command, mut on_line: Option<&mut dyn FnMut(&str)>) -> io::Result<Output> {
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let started = Instant::now();
        let (mut heard, mut answered) = (started, started);
        let mut stopped: Option<(Ending, Instant)> = None;
        let mut exited = false;
        loop {
            match self.events.recv_timeout(TICK) {
                Ok(Event::Stdout(bytes)) if stdout.len() <= STDOUT_LIMIT => {
                    stdout.extend_from_slice(&bytes);
                    if let Some(on_line) = on_line.as_mut().filter(|_| bytes.contains(&b'\n')) {
                        take_lines(&mut stdout, &mut |line| {
                            if (command.is_answer)(line) {
                                answered = Instant::now();
                            }
                            on_line(line);
                        });
                    }
                    heard = Instant::now();
                }
                Ok(Event::Stderr(bytes)) => {
                    stderr.extend(bytes.iter().take(STDERR_LIMIT - stderr.len()));
                }
                Ok(Event::Exited) => {
                    (exited, heard) = (true, Instant::now());
                    self.signal(Signal::KILL);
                }
                Err(RecvTimeoutError::Timeout) if exited && heard.elapsed() > GRACE => break,
                Ok(Event::Stdout(_)) | Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            match stopped {
                Some((_, when)) if exited && when.elapsed() > GRACE => break,
                Some((_, when)) if when.elapsed() > GRACE || interrupt::insisted() => {
                    self.signal(Signal::KILL)
                }
                Some(_) => {}
                None => {
                    if let Some(reason) = reason_to_stop(command, started, answered, stdout.len()) {
                        stopped = Some((reason, Instant::now()));
                        self.signal(Signal::TERM);
                    }
                }
            }
        }
        self.reaped = true;
        let status = self.child.wait()?;
        let own_ending =
            status.code().map_or(Ending::Signalled(status.signal().unwrap_or(0)), Ending::Exited);
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let ending = stopped.map_or(own_ending, |(reason, _)| reason);
        Ok(Output { ending, stdout: text(&stdout), stderr: text(&stderr) })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if !self.reaped {
            self.signal(Signal::KILL);
            let _ = self.child.wait();
        }
    }
}

fn spawn(command: &Command) -> io::Result<Child> {
    let has_input = command.input.is_some() || command.hold_input;
    let mut builder = std::process::Command::new(&command.program);
    builder
        .args(&command.args)
        .envs(command.env.iter().cloned())
        .stdin(if has_input { Stdio::piped() } else { Stdio::null() })
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0);
    // A program just written stays busy while a child that another thread forked has yet to exec.
    let started = Instant::now();
    loop {
        match builder.spawn() {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy && started.elapsed() < GRACE => {
                thread::sleep(TICK);
            }
            result => return result,
        }
    }
}

fn forward(
    mut pipe: impl Read + Send + 'static,
    event: fn(Vec<u8>) -> Event,
    events: SyncSender<Event>,
) -> io::Result<()> {
    let mut buffer = [0; 16 << 10];
    let pump = move || {
        loop {
            match pipe.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(length @ 1..) if events.send(event(buffer[..length].to_vec())).is_ok() => {}
                _ => break,
            }
        }
    };
    thread::Builder::new().spawn(pump).map(drop)
}

fn take_lines(buffer: &mut Vec<u8>, on_line: &mut dyn FnMut(&str)) {
    let complete = buffer.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
    String::from_utf8_lossy(&buffer[..complete]).lines().for_each(on_line);
    buffer.drain(..complete);
}

fn reason_to_stop(command: &Command, started: Instant, answered: Instant, kept: usize) -> Option<Ending> {
    if interrupt::requested() {
        Some(Ending::Interrupted)
    } else if command.is_late() {
        Some(Ending::OutOfTime)
    } else if kept > STDOUT_LIMIT {
        Some(Ending::TooMuchOutput)
    } else {
        let timed_out = command.timeout.filter(|limit| started.elapsed() > *limit).map(Ending::TimedOut);
        timed_out.or(command.silence.filter(|limit| answered.elapsed() > *limit).map(Ending::Silent))
    }
}
