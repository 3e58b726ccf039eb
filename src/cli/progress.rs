//! Shows on stderr how far a command has come.

use std::io::{self, IsTerminal};
use std::ops::Deref;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::base::progress::Progress;
use crate::base::text::one_line;
use crate::report::style::{DIM, GOOD};

const TICK: Duration = Duration::from_millis(100);

/// Progress that is on show until it is dropped.
pub(super) struct Shown {
    progress: Arc<Progress>,
    /// Dropping the sender ends the thread.
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

/// A bar if stderr is a terminal.
pub(super) fn progress(verb: &'static str, steps: u64) -> Shown {
    let progress = Arc::new(Progress::default());
    progress.set_length(steps);
    let (stop, stopped) = mpsc::channel();
    let watched = Arc::clone(&progress);
    let paint = move || {
        let bar = bar(verb);
        while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            bar.set_length(watched.length());
            bar.set_position(watched.position());
            bar.set_message(one_line(&watched.message()).into_owned());
        }
    };
    let painter = io::stderr().is_terminal().then(|| thread::Builder::new().spawn(paint).ok()).flatten();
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

fn bar(verb: &'static str) -> ProgressBar {
    let mut template = format!("{GOOD}{{prefix:>10}}{GOOD:#} [{{bar:24}}] {{pos}}/{{len}} ");
    template += &format!("{DIM}{{elapsed}}{DIM:#} {{wide_msg}}");
    if AutoStream::choice(&io::stderr()) == ColorChoice::Never {
        template = anstream::adapter::strip_str(&template).to_string();
    }
    let style = ProgressStyle::with_template(&template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(0)
        .with_style(style.progress_chars("=> "))
        .with_prefix(verb)
        .with_finish(ProgressFinish::AndClear)
}
