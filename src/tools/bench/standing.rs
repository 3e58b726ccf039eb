//! How a contender does on the built-in suite, so that nobody picks a fast broken one.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Entry;
use crate::base::error::Error;
use crate::base::progress::Progress;
use crate::base::shell;
use crate::base::text::counted;
use crate::judge::results::{Problem, TestResult, Verdict};
use crate::judge::run;
use crate::program::findings::{Engine, Status};
use crate::read::backend::Known;
use crate::read::suite;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Standing {
    /// The worst of any test, known failures included.
    pub verdict: Verdict,
    pub engines: Vec<Engine>,
    pub tests: u64,
    pub skipped: u64,
    pub tests_with_verdict: u64,
    /// Of the tests with that verdict, those that `known` entries accept.
    pub known: u64,
}

impl Standing {
    /// Checks the entry under the models. What its compiler emits is checked too if `compiled` is set, or
    /// if it has C of its own. The problems are tools that failed.
    pub(crate) fn check(
        entry: &Entry,
        compiled: bool,
        known: &[Known],
        progress: &Progress,
    ) -> Result<(Standing, Vec<Problem>), Error> {
        let Entry { backend, toolchain, .. } = entry;
        let mut settings =
            run::Settings { arches: vec![toolchain.arch], known: known.to_vec(), ..run::Settings::default() };
        if !backend.wraps_header {
            settings.engines = vec![Engine::C11, Engine::Isa];
        }
        if compiled || backend.has_own_c(toolchain.arch) {
            settings.engines.push(Engine::Compiled);
            settings.cc = vec![toolchain.describe().cc];
            settings.cflags = vec![shell::join(&toolchain.cflags)];
        }
        let suite = suite::tests()?.into_iter().map(run::Subject::from).collect_vec();
        let results = run::check(&suite, std::slice::from_ref(backend), &settings, progress)?;
        let finished = results.errors.is_empty() && !results.interrupted;
        Ok((Standing::of(&results.results, finished), results.errors))
    }

    fn of(results: &[TestResult], finished: bool) -> Standing {
        let best = if finished { Verdict::Skipped } else { Verdict::Inconclusive };
        let verdict = results.iter().map(|result| result.verdict).fold(best, Verdict::min);
        let with = |verdict| results.iter().filter(move |result| result.verdict == verdict);
        let engines = results.iter().flat_map(|result| &result.engines);
        let engines = engines.filter(|ran| ran.status != Status::Skipped).map(|ran| ran.engine);
        Standing {
            verdict,
            engines: engines.sorted().dedup().collect(),
            tests: results.len() as u64,
            skipped: with(Verdict::Skipped).count() as u64,
            tests_with_verdict: with(verdict).count() as u64,
            known: with(verdict).filter(|result| result.known).count() as u64,
        }
    }
}

/// `broken on 7 of 120 tests, 7 known (c11, isa)`.
impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.verdict.fmt(f)?;
        if self.tests_with_verdict > 0 {
            write!(f, " on {} of {}", self.tests_with_verdict, counted(self.tests, "test"))?;
        }
        for (count, what) in [(self.known, "known"), (self.skipped, "skipped")] {
            if count > 0 {
                write!(f, ", {count} {what}")?;
            }
        }
        write!(f, " ({})", self.engines.iter().join(", "))
    }
}
