//! What a version that holds can do without: parts of its own changes, and orders that were there before.

use itertools::Itertools;

use super::choices::Choices;
use super::code::Picks;
use super::sites::Layout;
use super::trials::{Check, Standing, Trials};
use crate::tools::search::fix::solver::Halt;

/// Undoes and weakens changes until each way to do so fails. Gives why that is not known of some way, if so.
pub(super) fn minimise(
    choices: &mut Choices,
    trials: &mut Trials,
    picks: &mut Picks,
) -> Result<Option<String>, Halt> {
    // In `FAST ? relaxed : release`, only the word that is used must keep up with the order on failure.
    let shares_failure =
        |pair: &&(usize, usize)| choices.pairs.iter().filter(|it| it.1 == pair.1).count() > 1;
    let rivals = choices.pairs.iter().filter(shares_failure).map(|pair| pair.0);
    let rivals = rivals.filter(|site| picks.contains_key(site)).unique().collect_vec();
    let idle = unreached(choices, trials, picks, &rivals)?;
    choices.pairs.retain(|pair| !idle.contains(&pair.0));
    'again: loop {
        let mut doubt = None;
        // To undo a change comes before any other way to weaken it.
        for weaker in picks.keys().flat_map(|&site| choices.below(picks, site)).sorted_by_key(Picks::len) {
            match trials.judge(&choices.code.version(&weaker, Layout::Numbered))? {
                Standing::Holds => {
                    *picks = weaker;
                    continue 'again;
                }
                Standing::Fails(..) => {}
                Standing::Open(why) => doubt = Some(why),
            }
        }
        return Ok(doubt);
    }
}

/// `repair`, with each other order that an execution reaches as weak as it can be beside those before it.
///
/// Orders are tried against the watched checks alone, and then the result against all. What objects to that is
/// watched in the next round. None if the rounds do not come to a version that holds.
pub(super) fn relax(choices: &Choices, trials: &mut Trials, repair: &Picks) -> Result<Option<Picks>, Halt> {
    let code = choices.code;
    // A compare-and-swap is no weaker on success than on failure, so that goes first.
    let sites = choices.orders().into_iter().filter(|site| !repair.contains_key(site));
    let sites = sites.sorted_by_key(|site| choices.pairs.iter().all(|pair| pair.1 != *site));
    let mut sites =
        sites.filter(|&site| !bearing(choices, trials, &trials.required, &[site]).is_empty()).collect_vec();
    let mut probed = Vec::new();
    loop {
        let (mut picks, watched) = (repair.clone(), trials.watched.len());
        for &site in &sites {
            let checks = bearing(choices, trials, &trials.watched, &[site]);
            for weaker in choices.below(&picks, site) {
                if trials.passes(&code.version(&weaker, Layout::Tidy), &checks)? {
                    picks = weaker;
                    break;
                }
            }
        }
        // With nothing watched, all is relaxed. That is soon seen to fail, and then far fewer sites are in doubt.
        let is_guess = watched == 0;
        let mut holds =
            is_guess && matches!(trials.judge(&code.version(&picks, Layout::Tidy))?, Standing::Holds);
        if holds || !is_guess {
            let is_doubtful = |site: &usize| picks.contains_key(site) && !probed.contains(site);
            let doubtful = sites.iter().copied().filter(is_doubtful).collect_vec();
            let idle = unreached(choices, trials, repair, &doubtful)?;
            probed.extend(doubtful);
            sites.retain(|site| !idle.contains(site));
            picks.retain(|site, _| !idle.contains(site));
            picks = choices.lawful(&picks);
            holds = matches!(trials.judge(&code.version(&picks, Layout::Tidy))?, Standing::Holds);
        }
        if holds || trials.watched.len() == watched {
            return Ok(holds.then_some(picks));
        }
    }
}

/// Those of the checks that may come to one of the sites.
fn bearing(choices: &Choices, trials: &Trials, checks: &[Check], sites: &[usize]) -> Vec<Check> {
    let bears = |check: &Check| {
        trials.subject.test(check.case).is_none_or(|(_, operations)| {
            operations
                .iter()
                .cartesian_product(sites)
                .any(|(&operation, &site)| choices.code.serves(site, operation))
        })
    };
    checks.iter().copied().filter(bears).collect()
}

/// The orders at which a trap changes nothing. Any weaker one would pass there, and show nothing.
fn unreached(
    choices: &Choices,
    trials: &Trials,
    repair: &Picks,
    sites: &[usize],
) -> Result<Vec<usize>, Halt> {
    let checks = bearing(choices, trials, &trials.required, sites);
    if sites.is_empty() || trials.passes(&choices.code.trapping(repair, sites, Layout::Tidy), &checks)? {
        return Ok(sites.to_vec());
    }
    let halves = sites.chunks(sites.len().div_ceil(2)).filter(|_| sites.len() > 1);
    halves.map(|half| unreached(choices, trials, repair, half)).flatten_ok().collect()
}
