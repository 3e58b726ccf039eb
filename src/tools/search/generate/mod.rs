//! Families of tests from cycles of relations.
//!
//! No interleaving gives the outcome that shows a cycle. A test forbids it if the contract does: if
//! the backend that states the contract rules it out in C11 and on every architecture.

mod cycle;
mod member;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub(crate) use cycle::Cycle;

use super::Target;
use super::judge::{Behaviour, Lowered};
use super::sketch::{Act, Letter, Medium};
use super::spell::Claim;
use crate::base::arch::Arch;
use crate::base::error::Error;
use crate::engines::explore::Options;
use crate::program::Operation;
use crate::read::backend::Backend;
use crate::translate::expand::expand;
use cycle::{Edge, Role};
use member::{Member, Part};

/// A family of up to this many members is listed whole. A larger one is drawn from, until this many
/// draws in a row give nothing new.
const LISTED_WHOLE: usize = 20_000;

pub(crate) struct Settings {
    pub cycles: Vec<Cycle>,
    /// None means all.
    pub operations: Vec<Operation>,
    pub count: usize,
    pub seed: u64,
    pub contract: Backend,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Generated {
    /// Also safe as the name of a file.
    pub name: String,
    pub forbids: bool,
    pub yaml: String,
}

/// Takes a member of each family in turn, until there are enough or no more. A smaller count gives the
/// first tests of a larger one.
pub(crate) fn generate(settings: &Settings) -> Result<Vec<Generated>, Error> {
    let cycles = settings.cycles.iter().unique();
    let mut families: Vec<Family> = cycles.map(|cycle| Family::new(cycle, settings)).try_collect()?;
    let (mut tests, mut seen) = (Vec::new(), FxHashSet::default());
    while tests.len() < settings.count && !families.is_empty() && !crate::base::interrupt::requested() {
        let mut members = Vec::new();
        while members.len() < (settings.count - tests.len()).min(4096) && !families.is_empty() {
            families.retain_mut(|family| {
                family.next(&mut seen).map(|member| members.push((family.cycle, member))).is_some()
            });
        }
        let written = members.par_iter().map(|(cycle, member)| write(cycle, member, &settings.contract));
        tests.extend(written.collect::<Result<Vec<_>, Error>>()?.into_iter().flatten());
    }
    tests.truncate(settings.count);
    Ok(tests)
}

struct Family<'a> {
    cycle: &'a Cycle,
    /// For each edge, the parts that it may be, in groups that are equally likely.
    choices: Vec<Vec<Vec<Part>>>,
    /// What is left of a small family.
    listed: Option<Vec<Vec<Part>>>,
    random: fastrand::Rng,
}

impl<'a> Family<'a> {
    fn new(cycle: &'a Cycle, settings: &Settings) -> Result<Family<'a>, Error> {
        let choices = cycle.0.iter().map(|&edge| parts(edge, &settings.operations)).collect_vec();
        if choices.iter().any(Vec::is_empty) {
            let message = format!(
                "the cycle {cycle} needs an operation that reads and one that writes: add them to --op"
            );
            return Err(Error::input(message));
        }
        let salt = cycle
            .to_string()
            .bytes()
            .fold(0, |salt: u64, byte| salt.wrapping_mul(31).wrapping_add(byte.into()));
        let mut random = fastrand::Rng::with_seed(settings.seed ^ salt);
        let flat = choices.iter().map(|groups| groups.concat()).collect_vec();
        let size = flat.iter().fold(1, |size: usize, parts| size.saturating_mul(parts.len()));
        let mut listed =
            (size <= LISTED_WHOLE).then(|| flat.into_iter().multi_cartesian_product().collect_vec());
        listed.iter_mut().for_each(|listed| random.shuffle(listed));
        Ok(Family { cycle, choices, listed, random })
    }

    fn next(&mut self, seen: &mut FxHashSet<Member>) -> Option<Member> {
        let mut draw = || match &mut self.listed {
            Some(listed) => listed.pop(),
            None => self
                .choices
                .iter()
                .map(|groups| self.random.choice(groups).and_then(|group| self.random.choice(group)).copied())
                .collect(),
        };
        let members = std::iter::from_fn(&mut draw).take(LISTED_WHOLE);
        members.map(|parts| Member::new(&parts)).find(|member| seen.insert(member.clone()))
    }
}

/// The read-modify-writes are one group, lest they crowd out the operations that order less.
fn parts(edge: Edge, only: &[Operation]) -> Vec<Vec<Part>> {
    use Operation::*;
    let chosen = |operation: &Operation| only.is_empty() || only.contains(operation);
    let fits = |letter: &Letter| {
        let plays_role = match edge.from {
            Role::Read => letter.reads(),
            Role::Write => letter.may_write() && !letter.idle,
        };
        let is_chosen = matches!(&letter.act, Act::Call(operation) if chosen(operation));
        plays_role && is_chosen && letter.medium() == Some(Medium::Word) && !letter.initialises()
    };
    let barriers = [CompilerBarrier, ReadBarrier, WriteBarrier, MemoryBarrier].into_iter().filter(chosen);
    let barriers = barriers.filter(|_| edge.is_program_order()).map(Some).chain([None]).collect_vec();
    let updates = |letter: &Letter| letter.reads() && (letter.may_write() || letter.idle);
    let letters = Letter::all().into_iter().filter(fits).collect_vec();
    let with_barriers = |letters: &[Letter]| {
        itertools::iproduct!(letters, &barriers)
            .map(|(&letter, &barrier)| Part { edge, letter, barrier })
            .collect()
    };
    letters.chunk_by(|a, b| updates(a) && updates(b)).map(with_barriers).collect()
}

/// None if the outcome does not pin the cycle down, so that an interleaving gives it too.
fn write(cycle: &Cycle, member: &Member, contract: &Backend) -> Result<Option<Generated>, Error> {
    let (sketch, outcome) = member.realise();
    let program = expand(&sketch.test(), contract)?;
    let options = Options::default();
    let reaches = |behaviour: Behaviour| match behaviour.reaches(&outcome) {
        false if behaviour.cut_short.is_some() => None,
        reached => Some(reached),
    };
    if reaches(Behaviour::interleaved(&Lowered::Programs(vec![program.clone()]), &options)) != Some(false) {
        return Ok(None);
    }
    let mut allowed_on = Vec::new();
    for target in [Target::C11].into_iter().chain(Target::mappings(Arch::ALL)) {
        let lowered = Lowered::Programs(target.lower(program.clone()));
        let Some(reached) = reaches(Behaviour::of(&target, &lowered, &options)) else {
            return Ok(None);
        };
        allowed_on.extend(reached.then_some(target));
    }
    let forbids = allowed_on.is_empty();
    let verdict = if forbids {
        "forbids it".to_owned()
    } else {
        format!("allows it ({})", allowed_on.iter().join(", "))
    };
    let about = format!("The cycle {}. The contract, {}, {verdict}.", member.describe(), contract.name);
    let (family, key) = (cycle.family(), if forbids { "forbid" } else { "allow" });
    let name = format!("{family}-{}", member.digest());
    let claim = Claim {
        name: &name,
        about: &about,
        tags: &["generated", &family],
        clause: Some((key, &outcome)),
        observe_all: false,
    };
    let yaml = sketch.yaml(&claim);
    Ok(Some(Generated { name, forbids, yaml }))
}
