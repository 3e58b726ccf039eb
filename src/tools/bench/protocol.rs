//! Runs the benchmark's programs on a machine, and reads what they print.
//!
//! A runner may add lines of its own, which are ignored. Output without its last line is an error.

use std::path::Path;
use std::time::Duration;

use itertools::Itertools;

use super::placement::Cpu;
use super::{Error, Warning};
use crate::engines::hardware::Machine;
use crate::program::findings;

/// From this many other tasks on, the machine counts as busy.
const BUSY: f64 = 0.5;
/// More lines than a program of ours prints.
const MOST_LINES: usize = 1 << 20;

/// What `c/probe.c` found.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Probe {
    pub machine: findings::Machine,
    pub cpus: Vec<Cpu>,
    pub warnings: Vec<Warning>,
}

/// One line of `c/driver.c`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Reading {
    pub nanoseconds: f64,
    /// A thread lost its core, or the threads did not run together.
    pub disturbed: bool,
    pub pinned: bool,
}

/// All that a program printed before `end`.
pub(super) struct Answer {
    pub machine: findings::Machine,
    lines: Vec<String>,
}

impl Answer {
    pub(super) fn get(
        machine: &Machine,
        program: &Path,
        args: &[String],
        silence: Duration,
    ) -> Result<Answer, Error> {
        let mut lines = Vec::new();
        machine.execute(program, args, silence, &mut |line| {
            if lines.len() < MOST_LINES {
                lines.push(line.to_owned());
            }
        })?;
        Answer::new(machine, lines)
    }

    fn new(machine: &Machine, lines: Vec<String>) -> Result<Answer, Error> {
        let description = lines.iter().find_map(|line| machine.description(line));
        let complete = description.filter(|_| lines.iter().any(|line| line == "end"));
        Ok(Answer { machine: complete.ok_or_else(|| Error::Garbled(machine.name().to_owned()))?, lines })
    }

    pub(super) fn probe(self) -> Result<Probe, Error> {
        let cpu = |[id, core, socket, node]: [&str; 4]| {
            Some(Cpu {
                id: id.parse().ok()?,
                core: core.parse().ok()?,
                socket: socket.parse().ok()?,
                node: node.parse().ok()?,
            })
        };
        let cpus: Option<Vec<Cpu>> = self.records("cpu").map(|fields| cpu(fields?)).collect();
        let cpus = cpus.filter(|cpus| !cpus.is_empty()).ok_or_else(|| self.garbled())?;
        let governors = self.records("governor").flatten().unique();
        let governors = governors.filter(|[governor]| !matches!(*governor, "" | "performance"));
        let governors = governors.map(|[governor]| Warning::Governor { governor: governor.to_owned() });
        let turbo = self.records("turbo").flatten();
        let turbo =
            turbo.map(|[switch, off]| Warning::Turbo { switch: switch.to_owned(), off: off.to_owned() });
        let load = self.records("load").flatten().filter_map(|[load]| load.parse().ok());
        let load =
            load.filter(|load| (BUSY..f64::INFINITY).contains(load)).map(|load| Warning::Load { load });
        let warnings = governors.chain(turbo).chain(load).collect();
        Ok(Probe { machine: self.machine, cpus, warnings })
    }

    /// Exactly one for each of `cells` cells.
    pub(super) fn readings(&self, cells: usize) -> Result<Vec<Reading>, Error> {
        let reading = |[nanoseconds, disturbed, pinned]: [&str; 3]| {
            Some(Reading {
                nanoseconds: nanoseconds.parse().ok().filter(|time| (1e-9..1e18).contains(time))?,
                disturbed: disturbed == "1",
                pinned: pinned == "1",
            })
        };
        let readings: Option<Vec<Reading>> = self.records("sample").map(|fields| reading(fields?)).collect();
        readings.filter(|readings| readings.len() == cells).ok_or_else(|| self.garbled())
    }

    /// The fields of each line of one kind, or `None` for one that has another number of them.
    fn records<const N: usize>(&self, kind: &str) -> impl Iterator<Item = Option<[&str; N]>> {
        let fields = self.lines.iter().filter_map(move |line| line.strip_prefix(kind)?.strip_prefix('\t'));
        fields.map(|fields| fields.split('\t').collect_array())
    }

    fn garbled(&self) -> Error {
        Error::Garbled(self.machine.name.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(body: &str) -> Result<Answer, Error> {
        let text = format!("Welcome to the board\nlitmus-machine\t2\tU74\tLinux\t-\n{body}");
        Answer::new(&Machine::here(), text.lines().map(str::to_owned).collect())
    }

    #[test]
    fn only_whole_output_counts() {
        let readings = |body| answer(body).and_then(|answer| answer.readings(1));
        let whole = Reading { nanoseconds: 1.5, disturbed: false, pinned: true };
        assert_eq!(readings("sample\t1.5\t0\t1\nend").unwrap(), [whole]);
        for broken in [
            "sample\t1.5\t0\t1",
            "end",
            "sample\t1.5\nend",
            "sample\tinf\t1\t1\nend",
            "sample\t0\t1\t1\nend",
            "sample\t1\t1\t1\nsample\t1\t1\t1\nend",
        ] {
            assert!(matches!(readings(broken), Err(Error::Garbled(_))), "{broken}");
        }
    }

    #[test]
    fn a_steady_idle_machine_gets_no_warning_and_a_busy_one_does() {
        let warnings =
            |body: &str| answer(&format!("cpu\t0\t0\t0\t0\n{body}\nend")).unwrap().probe().unwrap().warnings;
        assert_eq!(warnings("governor\tperformance\ngovernor\t\nload\t0.1"), []);
        assert_eq!(warnings("load\t2.5"), [Warning::Load { load: 2.5 }]);
    }
}
