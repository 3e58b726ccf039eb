//! The colours of text for terminals. Write `{BAD}text{BAD:#}`: printing strips them when colour is off.

use anstyle::{AnsiColor, Style};

use crate::judge::results::Verdict;

pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const WARN: Style = AnsiColor::Yellow.on_default();
pub(crate) const NOTE: Style = AnsiColor::Cyan.on_default();
pub(crate) const HEADING: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();

pub(crate) fn of_verdict(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Broken => BAD,
        Verdict::Inconclusive => AnsiColor::Magenta.on_default().bold(),
        Verdict::Fragile => WARN,
        Verdict::Ok => GOOD,
        Verdict::Unseen => NOTE,
        Verdict::Skipped => DIM,
    }
}
