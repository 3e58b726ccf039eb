//! The cheapest choices that satisfy every clause, by branch and bound over independent parts.

use itertools::Itertools;

/// A set of one site's choices, by index.
pub(super) type Choices = u16;

/// It holds if any of these sites takes one of the choices beside it.
pub(super) type Clause = Vec<(usize, Choices)>;

pub(super) fn members(choices: Choices) -> impl DoubleEndedIterator<Item = usize> {
    (0..Choices::BITS as usize).filter(move |choice| choices >> choice & 1 == 1)
}

pub(super) fn holds(clause: &Clause, picks: &[u8]) -> bool {
    clause.iter().any(|&(site, choices)| choices >> picks[site] & 1 == 1)
}

pub(super) struct Cover<'a> {
    /// By site and choice.
    pub costs: &'a [Vec<u64>],
    /// Once it is true, the answer is not to be trusted.
    pub must_stop: &'a dyn Fn() -> bool,
}

impl Cover<'_> {
    /// The pick of each site, from its domain.
    pub(super) fn cheapest(&self, clauses: &[Clause], domains: &[Choices]) -> Option<Vec<u8>> {
        let (_, narrowed) = self.all_parts(&clauses.iter().collect_vec(), domains.to_vec(), u64::MAX)?;
        narrowed.iter().enumerate().map(|(site, &domain)| Some(self.best(site, domain)?.1 as u8)).collect()
    }

    fn best(&self, site: usize, domain: Choices) -> Option<(u64, usize)> {
        members(domain).map(|choice| (self.costs[site][choice], choice)).min()
    }

    /// Narrows the domains until every clause must hold, at an added cost below `budget`.
    fn all_parts(
        &self,
        clauses: &[&Clause],
        mut domains: Vec<Choices>,
        budget: u64,
    ) -> Option<(u64, Vec<Choices>)> {
        let open = clauses
            .iter()
            .filter(|clause| !clause.iter().any(|&(site, choices)| domains[site] & !choices == 0));
        let mut added = 0;
        for part in independent_parts(open.copied().collect(), &domains) {
            let cost;
            (cost, domains) = self.one_part(&part, domains, budget - added)?;
            added += cost;
        }
        Some((added, domains))
    }

    fn one_part(
        &self,
        clauses: &[&Clause],
        mut domains: Vec<Choices>,
        mut budget: u64,
    ) -> Option<(u64, Vec<Choices>)> {
        let ways = |clause: &Clause| {
            let way = |&(site, choices): &(usize, Choices)| {
                Some((
                    self.best(site, domains[site] & choices)?.0 - self.best(site, domains[site])?.0,
                    site,
                    choices,
                ))
            };
            clause.iter().filter_map(way).filter(|way| way.0 < budget).sorted().collect_vec()
        };
        let mut best = None;
        for (cost, site, choices) in clauses.iter().map(|clause| ways(clause)).min_by_key(Vec::len)? {
            if cost >= budget || (self.must_stop)() {
                break;
            }
            let mut narrowed = domains.clone();
            narrowed[site] &= choices;
            if let Some((rest, narrowed)) = self.all_parts(clauses, narrowed, budget - cost) {
                budget = cost + rest;
                best = Some((budget, narrowed));
            }
            // Every later way does without this one, which may cost something in itself.
            let before = self.best(site, domains[site])?.0;
            domains[site] &= !choices;
            if self.best(site, domains[site]).is_some_and(|(after, _)| after > before) {
                let rise = self.best(site, domains[site])?.0 - before;
                let rest = budget
                    .checked_sub(rise)
                    .filter(|&left| left > 0)
                    .and_then(|left| self.all_parts(clauses, domains, left));
                return rest.map(|(cost, narrowed)| (cost + rise, narrowed)).or(best);
            }
        }
        best
    }
}

/// Groups the clauses so that no two groups can be satisfied at the same site.
fn independent_parts<'a>(clauses: Vec<&'a Clause>, domains: &[Choices]) -> Vec<Vec<&'a Clause>> {
    fn root(parents: &[usize], mut site: usize) -> usize {
        while parents[site] != site {
            site = parents[site];
        }
        site
    }
    let live = |clause: &'a Clause| {
        clause.iter().filter(|&&(site, choices)| domains[site] & choices != 0).map(|&(site, _)| site)
    };
    let mut parents = (0..domains.len()).collect_vec();
    for (a, b) in clauses.iter().flat_map(|clause| live(clause).tuple_windows()) {
        let (a, b) = (root(&parents, a), root(&parents, b));
        parents[a.max(b)] = a.min(b);
    }
    // A clause that nothing can satisfy sorts first, and ends the search at once.
    let keyed =
        clauses.into_iter().map(|clause| (live(clause).next().map(|site| root(&parents, site)), clause));
    let keyed = keyed.sorted_by_key(|(key, _)| *key).collect_vec();
    keyed.chunk_by(|a, b| a.0 == b.0).map(|part| part.iter().map(|(_, clause)| *clause).collect()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SITES: usize = 5;
    const CHOICES: u8 = 3;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_is_as_cheap_as_trying_everything(
            costs in prop::collection::vec(prop::collection::vec(0..20_u64, CHOICES as usize), SITES),
            clauses in prop::collection::vec(prop::collection::vec((0..SITES, 1..7 as Choices), 1..4), 0..8),
        ) {
            let clauses = clauses.into_iter().map(|clause| clause.into_iter().unique_by(|way| way.0).collect()).collect_vec();
            let cost = |picks: &Vec<u8>| picks.iter().zip(&costs).map(|(&pick, costs)| costs[usize::from(pick)]).sum::<u64>();
            let valid = |picks: &Vec<u8>| clauses.iter().all(|clause| holds(clause, picks));
            let everything = std::iter::repeat_n(0..CHOICES, SITES).multi_cartesian_product();
            let found = Cover { costs: &costs, must_stop: &|| false }.cheapest(&clauses, &[7; SITES]);
            prop_assert!(found.iter().all(valid));
            prop_assert_eq!(found.as_ref().map(cost), everything.filter(valid).map(|picks| cost(&picks)).min());
        }
    }
}
