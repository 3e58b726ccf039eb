//! Writes the smallest hits of each cause as tests, checks those again from their text, and explains them.

use itertools::Itertools;

use super::causes::{Cause, Causes, Lapse};
use super::compare::{Comparer, Hit, Novelty};
use super::report::{Blamed, Example};
use crate::base::error::Error;
use crate::engines::explore::Options;
use crate::read::input::Source;
use crate::read::lang::Test;
use crate::tools::search::judge::Mishap;
use crate::tools::search::sketch::{Act, Sketch};
use crate::tools::search::spell::Claim;

pub(super) fn write_all(comparer: &mut Comparer, causes: Causes) -> Result<Vec<Blamed>, Error> {
    let mut found = causes.found;
    found.sort_by(|a, b| a.culprits.cmp(&b.culprits));
    found.iter().map(|cause| write_cause(comparer, cause)).collect()
}

fn write_cause(comparer: &mut Comparer, cause: &Cause) -> Result<Blamed, Error> {
    let examples =
        cause.examples.iter().map(|(lapse, hit)| write_example(comparer, &cause.culprits, *lapse, hit));
    Ok(Blamed {
        operations: cause.culprits.iter().copied().filter_map(Act::operation).collect(),
        examples: examples.try_collect()?,
        likewise: likewise(comparer, cause)?.into_iter().filter_map(Act::operation).collect(),
        hits: cause.hits,
    })
}

/// The others of the culprit's class that are a hit in its place.
fn likewise(comparer: &mut Comparer, cause: &Cause) -> Result<Vec<Act>, Error> {
    let (&[culprit], true) = (&cause.culprits[..], cause.stands_for_class) else { return Ok(Vec::new()) };
    let mut confirmed = Vec::new();
    for other in comparer.alphabet.alike(culprit).into_iter().filter(|&other| other != culprit) {
        let in_its_place = |(_, Hit { sketch, .. }): &(Lapse, Hit)| {
            let mut threads = sketch.threads.clone();
            for step in threads.iter_mut().flatten().filter(|step| step.letter.act == culprit) {
                step.letter.act = other;
            }
            Sketch::new(sketch.width, threads, sketch.first_private())
        };
        if comparer.hits(cause.examples.iter().map(in_its_place).collect())?.iter().any(Option::is_some) {
            confirmed.push(other);
        }
    }
    Ok(confirmed)
}

fn write_example(comparer: &Comparer, culprits: &[Act], lapse: Lapse, hit: &Hit) -> Result<Example, Error> {
    let (old, new) = (comparer.old, comparer.new);
    let suffix = match lapse {
        Lapse::Values => "values",
        Lapse::Before(_) => "before",
        Lapse::After(_) => "after",
        Lapse::Across(..) => "across",
        Lapse::Other => "order",
    };
    let stem = culprits.iter().join("-").replace('`', "").replace(['_', ' '], "-");
    let name = format!("diff-{}-{stem}-{suffix}", new.target.to_string().to_lowercase());
    let summary = summary(culprits, lapse, &hit.novelty);
    let about = format!("On {}, {summary}: this passes with {old} and fails with {new}.", new.target);
    let clause = match &hit.novelty {
        Novelty::Outcome(parts) => Some(("forbid", &parts[..])),
        Novelty::Mishap(_) => None,
    };
    // A compiler may emit other code for a result that nothing observes.
    let observe_all = clause.is_none() || !comparer.alphabet.is_compositional();
    let yaml = hit.sketch.yaml(&Claim { name: &name, about: &about, tags: &["diff"], clause, observe_all });
    let test = Test::parse(Source::new(format!("{name}.yaml"), &yaml))?;
    let explanation = match new.explain(&test, &Options { deadline: None, ..comparer.options })? {
        Some(explanation) => explanation,
        None if crate::base::interrupt::stopping() => String::new(),
        None => {
            return Err(Error::tool(format!(
                "this hit does not fail as a test, which is a bug in litmus:\n{yaml}"
            )));
        }
    };
    Ok(Example { name, summary, operations: hit.sketch.size(), explanation, test: yaml })
}

fn summary(culprits: &[Act], lapse: Lapse, novelty: &Novelty) -> String {
    let lapse = match (lapse, novelty) {
        (Lapse::Before(earlier), _) => format!("no longer waits for an earlier {earlier}"),
        (Lapse::After(later), _) => format!("no longer holds back a later {later}"),
        (Lapse::Across(earlier, later), _) => {
            format!("no longer keeps an earlier {earlier} ahead of a later {later}")
        }
        (_, Novelty::Mishap(Mishap::Race)) => "now allows a data race".to_owned(),
        (_, Novelty::Mishap(Mishap::Hang)) => "now allows a hang".to_owned(),
        (_, Novelty::Mishap(Mishap::Fault(fault))) => format!("now allows a failure ({fault})"),
        (Lapse::Values, _) => "gives results on one location that it never gave".to_owned(),
        (Lapse::Other, _) => "allows a reordering that it ruled out".to_owned(),
    };
    format!("{} {lapse}", culprits.iter().join(" with "))
}
