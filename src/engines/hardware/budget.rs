//! How much running a test gets.

use std::time::{Duration, Instant};

const HANG_TIME: Duration = Duration::from_secs(1);
const PROGRAM_HANG_TIME: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    /// Fresh processes for each test, and as many for its control.
    pub runs: u32,
    /// The user gave `runs`. Otherwise a simulation chooses its own number.
    pub names_runs: bool,
    /// For all the runs of one test. With neither this nor `iterations`, a run takes a few milliseconds.
    pub time: Option<Duration>,
    /// For each run.
    pub iterations: Option<u64>,
    pub seed: u64,
    /// The CPU time that every unfinished thread must spend in one iteration for it to be a hang. For a
    /// program, the time that one execution may take.
    pub hang_time: Option<Duration>,
    /// What has not finished by then is inconclusive.
    pub deadline: Option<Instant>,
}

/// With a fresh seed, short enough to be typed back.
impl Default for Budget {
    fn default() -> Budget {
        Budget {
            runs: 20,
            names_runs: false,
            time: None,
            iterations: None,
            seed: fastrand::u32(..).into(),
            hang_time: None,
            deadline: None,
        }
    }
}

impl Budget {
    pub(crate) fn of_program(&self) -> Budget {
        Budget { hang_time: self.hang_time.or(Some(PROGRAM_HANG_TIME)), ..*self }
    }

    pub(crate) fn hang_time(&self) -> Duration {
        self.hang_time.unwrap_or(HANG_TIME)
    }

    /// Whether the deadline has passed, or Ctrl-C has been pressed.
    pub(super) fn is_over(&self) -> bool {
        crate::base::interrupt::requested()
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// As the harness takes them.
    pub(crate) fn limits(&self) -> Vec<String> {
        let seconds = |time: Duration| time.as_secs_f64().to_string();
        let options = [
            ("--runs", Some(self.runs.to_string())),
            ("--time", self.time.map(seconds)),
            ("--iterations", self.iterations.map(|count| count.to_string())),
            ("--hang-time", Some(seconds(self.hang_time()))),
        ];
        options.into_iter().filter_map(|(name, value)| Some([name.to_owned(), value?])).flatten().collect()
    }
}
