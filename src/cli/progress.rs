//! Shows on stderr how far a command has come: as a bar on a terminal, and as an occasional line in a log.

use std::io::{self, IsTerminal};
use std::ops::Deref;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Once};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

use super::terminal;
use crate::base::progress::Progress;
use crate::base::text::{one_line, thousands};
use crate::engines::explore::{Meter, Reading};
use crate::report::style::{DIM, GOOD};

/// Every search of the command reports here.
pub(super) static SEARCHES: Meter = Meter::new();

const TICK: Duration = Duration::from_millis(100);
/// A search that takes this long is told of.
const LONG: Duration = Duration::from_secs(2);
/// The pause between a log's lines doubles, up to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const HINT: &str = "each further thread or access multiplies the executions. Make the test smaller, make its threads \
                    identical, or set --timeout. Ctrl-C keeps the results so far";

/// Progress that is on show until it is dropped.
pub(super) struct Shown {
    progress: Arc<Progress>,
    /// Dropping the sender ends the thread.
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

/// With no steps, now or later, only long searches show.
pub(super) fn progress(verb: &'static str, steps: u64) -> Shown {
    let progress = Arc::new(Progress::default());
    progress.set_length(steps);
    let (stop, stopped) = mpsc::channel();
    let watched = Arc::clone(&progress);
    let paint = move || {
        let ticks = std::iter::from_fn(|| {
            (stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout)).then(|| long_search(&watched))
        });
        if io::stderr().is_terminal() { draw(verb, &watched, ticks) } else { log(verb, &watched, ticks) }
    };
    // The work goes on well enough without it.
    let painter = thread::Builder::new().spawn(paint).ok();
    Shown { progress, painter: painter.map(|painter| (stop, painter)) }
}

impl Deref for Shown {
    type Target = Progress;

    fn deref(&self) -> &Progress {
        &self.progress
    }
}

impl Drop for Shown {
    fn drop(&mut self) {
        if let Some((stop, painter)) = self.painter.take() {
            drop(stop);
            // The bar must be gone before anything else is printed.
            let _ = painter.join();
        }
    }
}

/// `ticks` says at each moment how a long search is doing, if there is one.
fn draw(verb: &'static str, progress: &Progress, ticks: impl Iterator<Item = Option<String>>) {
    let bar = ProgressBar::new(0).with_prefix(verb).with_finish(ProgressFinish::AndClear);
    for search in ticks {
        if search.is_some() {
            hint(|text| bar.suspend(|| terminal::note(text)));
        }
        let steps = if progress.length() > 0 { "[{bar:24}] {pos}/{len} " } else { "" };
        let (beside, under) = if search.is_some() { ("", "\n{msg}") } else { ("{wide_msg}", "") };
        let mut template =
            format!("{GOOD}{{prefix:>10}}{GOOD:#} {steps}{DIM}{{elapsed}}{DIM:#} {beside}{under}");
        if AutoStream::choice(&io::stderr()) == ColorChoice::Never {
            template = anstream::adapter::strip_str(&template).to_string();
        }
        let style = ProgressStyle::with_template(&template).unwrap_or_else(|_| ProgressStyle::default_bar());
        bar.set_style(style.progress_chars("=> "));
        bar.set_message(one_line(&search.unwrap_or_else(|| progress.message())).into_owned());
        bar.set_length(progress.length());
        bar.set_position(progress.position());
    }
}

fn log(verb: &'static str, progress: &Progress, ticks: impl Iterator<Item = Option<String>>) {
    let started = Instant::now();
    let (mut said, mut pause) = (started, LONG);
    for search in ticks {
        match search {
            Some(search) if said.elapsed() >= pause => {
                terminal::note(one_line(&search));
                hint(terminal::note);
                pause = (2 * pause).min(LONGEST_PAUSE);
            }
            None if said.elapsed() >= LONGEST_PAUSE && progress.length() > 0 => {
                let [done, all] = [progress.position(), progress.length()].map(thousands);
                terminal::note(format!(
                    "{}: {done} of {all} after {}",
                    verb.to_lowercase(),
                    HumanDuration(started.elapsed())
                ));
            }
            _ => continue,
        }
        said = Instant::now();
    }
}

fn hint(say: impl FnOnce(&'static str)) {
    static SAID: Once = Once::new();
    SAID.call_once(|| say(HINT));
}

fn long_search(progress: &Progress) -> Option<String> {
    let reading = SEARCHES.oldest().filter(|reading| reading.started.elapsed() >= LONG)?;
    let name = progress.step_at(reading.started).unwrap_or_else(|| "this search".to_owned());
    Some(format!("{name}: {}", describe(&reading, reading.started.elapsed())))
}

fn describe(reading: &Reading, elapsed: Duration) -> String {
    const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);
    let (executions, seconds) = (reading.executions as f64, elapsed.as_secs_f64());
    let so_far = format!(
        "{} executions in {}, {} a second",
        thousands(reading.executions),
        HumanDuration(elapsed),
        roughly(executions / seconds)
    );
    let whole = executions / reading.share;
    if !whole.is_normal() {
        return so_far + "; too early for an estimate";
    }
    let left = Duration::try_from_secs_f64(seconds * (1.0 - reading.share) / reading.share)
        .ok()
        .filter(|&left| left < CENTURY);
    let left = left.map_or("centuries".to_owned(), |left| HumanDuration(left).to_string());
    format!("{so_far}; a rough estimate is {} in all, with {left} to go", roughly(whole))
}

/// To two digits.
fn roughly(number: f64) -> String {
    let short = format!("{number:.1e}");
    match short.parse::<f64>() {
        Ok(rounded) if rounded < 1e12 => thousands(rounded.round() as u64),
        _ => short,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_is_told_with_its_count_rate_and_estimate() {
        let told = |executions, share| {
            describe(&Reading { started: Instant::now(), executions, share }, Duration::from_secs(10))
        };
        assert_eq!(
            told(12_345_678, 0.25),
            "12,345,678 executions in 10 seconds, 1,200,000 a second; a rough estimate is 49,000,000 in all, with 30 seconds to go"
        );
        assert!(told(1000, 1e-30).ends_with("1.0e33 in all, with centuries to go"));
        assert!(told(1000, 0.0).ends_with("too early for an estimate") && told(0, 0.5).ends_with("estimate"));
    }
}
