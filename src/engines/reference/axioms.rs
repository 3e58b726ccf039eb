//! Each model whole, as relations, in the shape of its specification.

use strum::Display;

use super::candidate::Candidate;
use super::relation::Relation;
use super::trace::Kind;
use crate::base::arch::MemoryModel;
use crate::program::{Fence, Order};

/// Why one event stays before another. It prints as a noun phrase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
pub(crate) enum Rule {
    #[strum(to_string = "program order")]
    ProgramOrder,
    #[strum(to_string = "their common location")]
    SameLocation,
    #[strum(to_string = "a fence")]
    Fence,
    #[strum(to_string = "an acquire")]
    Acquire,
    #[strum(to_string = "a release")]
    Release,
    #[strum(to_string = "a release followed by an acquire")]
    ReleaseThenAcquire,
    #[strum(to_string = "a read-modify-write")]
    ReadModifyWrite,
    #[strum(to_string = "a dependency")]
    Dependency,
    #[strum(to_string = "happens-before")]
    HappensBefore,
    #[strum(to_string = "the accesses between them")]
    Transitivity,
    #[strum(to_string = "the creation or the joining of a thread")]
    Lifetime,
}

/// What a model says of a candidate.
pub(super) struct Judgement {
    pub consistent: bool,
    /// Preserved program order by rule, or happens-before.
    pub rules: Vec<(Rule, Relation)>,
    pub races: Option<Relation>,
}

impl Judgement {
    /// The first rule that keeps `a` before `b`.
    pub(super) fn rule(&self, a: usize, b: usize) -> Option<Rule> {
        self.rules.iter().find(|(_, relation)| relation.contains(a, b)).map(|(rule, _)| *rule)
    }
}

pub(super) fn judge(x: &Candidate, model: MemoryModel) -> Judgement {
    let mut rules = match model {
        MemoryModel::Rc11 | MemoryModel::Cpp20 => return rc11(x, model),
        MemoryModel::Sc => vec![(Rule::ProgramOrder, x.po())],
        MemoryModel::Tso => tso(x),
        MemoryModel::Armv8 => armv8(x),
        MemoryModel::Rvwmo => rvwmo(x),
        MemoryModel::Rvtso => rvtso(x),
    };
    let ppo = rules.iter().fold(x.set(|_| false), |all, (_, rule)| all | rule);
    let ppo = x.accesses() * ppo * x.accesses();
    let communication = ((x.rf() - x.internal()) | x.co() | x.fr()) * x.same_access();
    let mut order = &ppo | communication;
    if model == MemoryModel::Armv8 {
        order = order | hazard_ordered(x);
    }
    if model.is_riscv() {
        // An access is a single memory operation, and so is an AMO.
        let operation = x.same_access() | (x.set(|step| step.is_amo()) * x.same_instruction());
        order = (order - &operation) * operation;
    }
    rules.push((Rule::Transitivity, ppo.plus()));
    Judgement { consistent: x.is_coherent_and_atomic() && order.is_acyclic(), rules, races: None }
}

fn rc11(x: &Candidate, model: MemoryModel) -> Judgement {
    // Both halves of 128 bits are one event. Were they to disagree, `eco` would have a cycle.
    let whole = x.steps.iter().any(|step| step.op.is_wide()).then(|| x.same_access());
    let lifted = |relation: Relation| whole.iter().fold(relation, |relation, whole| whole * relation * whole);
    let (sb, [rf, mo, rb, loc]) = (x.po(), [x.rf(), x.co(), x.fr(), x.same_cell()].map(lifted));
    let fence = x.set(|step| matches!(step.kind, Kind::Fence(_)));
    let atomic = x.set(|step| step.order != Order::Plain);
    let (release, acquire) = (x.set(|step| step.order.releases()), x.set(|step| step.order.acquires()));
    let sc = x.set(|step| step.order == Order::SeqCst);
    let sc_fence = &sc & &fence;

    let eco = (&rf | &mo | &rb).plus();
    let same_thread = if model == MemoryModel::Rc11 { (&sb & &loc).optional() } else { x.writes() };
    let rs = x.writes() * same_thread * (x.writes() & &atomic) * (&rf * (x.rmw() & &loc)).star();
    let sw = release * (&fence * &sb).optional() * rs * &rf * &atomic * (&sb * &fence).optional() * acquire;
    let hb = (&sb | sw).plus();

    let sb_elsewhere = &sb - &loc;
    let scb = &sb | &sb_elsewhere * &hb * &sb_elsewhere | (&hb & &loc) | mo | rb;
    let psc_base = (&sc | &sc_fence * hb.optional()) * scb * (&sc | hb.optional() * &sc_fence);
    let psc_f = &sc_fence * (&hb | &hb * &eco * &hb) * &sc_fence;

    let coherence = eco.is_irreflexive() && (&hb * eco.optional()).is_irreflexive();
    let sequential_consistency = (psc_base | psc_f).is_acyclic();
    let no_thin_air = (&sb | &rf).is_acyclic();
    let conflicting =
        x.relation(|a, b| (a.is_write() || b.is_write()) && [a.order, b.order].contains(&Order::Plain));
    Judgement {
        consistent: x.is_coherent_and_atomic() && coherence && sequential_consistency && no_thin_air,
        races: Some((conflicting & loc) - x.internal() - &hb - hb.inverse()),
        rules: vec![(Rule::HappensBefore, hb)],
    }
}

fn tso(x: &Candidate) -> Vec<(Rule, Relation)> {
    let (po, r, w, locked) = (x.po(), x.reads(), x.writes(), x.set(|step| step.is_amo()));
    vec![
        (Rule::ProgramOrder, &po - &w * &po * &r),
        (Rule::Fence, x.fenced(&r, &r, &w)),
        (Rule::ReadModifyWrite, &locked * &po | &po * &locked),
    ]
}

fn armv8(x: &Candidate) -> Vec<(Rule, Relation)> {
    let (po, r, w, m) = (x.po(), x.reads(), x.writes(), x.accesses());
    let po_loc = &po & x.same_cell();
    let returning = &r - x.set(|step| step.is_amo() && step.op.destination().is_none());
    let acquire_or_pc = &returning & x.set(|step| step.order.acquires());
    let acquire = &acquire_or_pc - x.set(|step| step.order == Order::AcquirePc);
    let release = &w & x.set(|step| step.order.releases());
    let isb = x.set(|step| step.kind == Kind::Fence(Fence::Isb));
    let amo = x.rmw() & x.relation(|a, _| a.is_amo());
    let lrs = &w * (&po_loc - &po_loc * &w * &po_loc) * &r;

    // From a read to the reads that its value reaches through registers and memory, and from there on.
    let dependencies = |picks| {
        let (address, data) =
            (x.dependency(|step| &step.address, picks), x.dependency(|step| &step.data, picks));
        let reaches = (&address * &r | (&address | &data) * &w * &lrs).star();
        let control = &reaches * x.dependency(|step| &step.control, picks);
        (&reaches * address * &m - &amo, &reaches * data - &amo, control, reaches)
    };
    let (addr, data, ctrl, _) = dependencies(false);
    let (pick_addr, pick_data, pick_ctrl, pick_basic) = dependencies(true);

    let lwfs = &po_loc * &w * x.same_access();
    let dob = &addr | &data | ctrl * &w | &addr * &po * &w | (&addr | &data) * &lrs;
    let pob = (&pick_addr | pick_data | &pick_ctrl | &pick_addr * &po) * &w;
    let ifb = (pick_ctrl | pick_addr * &po) * isb * &po;
    let aob = x.rmw() | x.rmw() * lrs * &acquire_or_pc;
    let mut rules = vec![
        (Rule::Fence, x.fenced(&returning, &r, &w)),
        (Rule::Acquire, (&acquire_or_pc | (&acquire * amo * &release).range()) * &po),
        (Rule::Release, &po * &release),
        (Rule::ReleaseThenAcquire, (release - x.set(|step| step.is_weakest)) * &po * acquire),
        (Rule::ReadModifyWrite, aob),
        (Rule::SameLocation, lwfs),
        (Rule::Dependency, dob | pob | ifb),
    ];
    let lob = rules.iter().fold(x.set(|_| false), |all, (_, rule)| all | &m * rule * &m).plus();
    rules.push((Rule::Dependency, (pick_basic - x.same_access()) * lob * w));
    rules
}

/// Arm's Explicitly-hazard-ordered-before, but not across an ordinary store to the second read's bytes.
fn hazard_ordered(x: &Candidate) -> Relation {
    let to_overlapping_read = (x.po() & x.same_cell()) * x.reads() * x.same_access();
    let across_store = x.po() * x.set(|step| step.is_write() && !step.is_atomic()) * &to_overlapping_read;
    x.reads() * (to_overlapping_read - across_store) * (x.fr() - x.internal()) * x.same_access()
}

fn rvwmo(x: &Candidate) -> Vec<(Rule, Relation)> {
    let (po, amo) = (x.po(), x.set(|step| step.is_amo()));
    let (r, w, m) = (x.reads(), x.writes(), x.accesses());
    let (po_loc, rfi) = (&po & x.same_cell(), x.rf() & x.internal());
    let (aq, rl) = (x.set(|step| step.order.acquires()), x.set(|step| step.order.releases()));
    let atomic = x.set(|step| step.is_atomic());
    let rcsc = x.set(|step| step.order.is_rcsc() && !step.is_weakest);
    let addr = x.dependency(|step| &step.address, true);
    let data = x.dependency(|step| &step.data, true);
    let ctrl = x.dependency(|step| &step.control, true);
    let same_source = Relation::new(x.steps.len(), |a, b| x.sources[a] == x.sources[b]);

    let r1 = &po_loc * &w;
    let r2 = &r * (&po_loc - &po_loc * &w * &po_loc) * &r - same_source;
    let r3 = atomic * &rfi;
    let r4 = x.fenced(&(&r | amo), &r, &w);
    let r5 = aq * &po;
    let r6 = &po * rl;
    let r7 = &rcsc * &po * &rcsc;
    let r8 = x.rmw();
    let (r9, r10, r11) = (&addr * &m, &data * &w, ctrl * &w);
    let r12 = (&addr | data) * &w * rfi;
    let r13 = addr * m * po * w;
    vec![
        (Rule::Fence, r4),
        (Rule::Acquire, r5),
        (Rule::Release, r6),
        (Rule::ReleaseThenAcquire, r7),
        (Rule::ReadModifyWrite, r3 | r8),
        (Rule::SameLocation, r1 | r2),
        (Rule::Dependency, r9 | r10 | r11 | r12 | r13),
    ]
}

/// Every load acquires and every store releases, as RCpc. An AMO does both as RCsc, but releases only if it writes.
fn rvtso(x: &Candidate) -> Vec<(Rule, Relation)> {
    let (po, amo, mut rules) = (x.po(), x.set(|step| step.is_amo()), rvwmo(x));
    let annotated = x.set(|step| {
        !step.is_weakest && matches!(step.order, Order::Acquire | Order::Release | Order::AcqRel)
    });
    rules.insert(0, (Rule::ProgramOrder, &po - x.writes() * &po * x.reads()));
    rules.push((Rule::ReadModifyWrite, &amo * &po | annotated * &po * amo));
    rules
}

#[cfg(test)]
mod tests {
    use super::super::enumerate::enumerate;
    use crate::base::arch::MemoryModel;
    use crate::program::Width;
    use crate::read::input::Source;

    /// Random programs seldom have this shape: a narrow read sees a wide write, and then a wide read misses it.
    #[test]
    fn arms_hazard_rule_holds_across_an_update_and_is_left_out_across_a_store() {
        let misses = |first: &str, second: &str| {
            let text = format!(
                "AArch64 t\n{{ uint32_t x; 0:X0=x; 0:X2=7; 1:X0=x; 1:X2=0x10001; }}\nP0 | P1;\n\
                 {first} | STR W2,[X0];\n{second} | ;\nLDR W3,[X0] | ;\nexists (0:X1=1 /\\ 0:X3=7)"
            );
            let program = crate::translate::herd::parse(&Source::new("t.litmus", text)).unwrap().program;
            let found = enumerate(&program, MemoryModel::Armv8, &[Width::U16], 100_000).unwrap();
            found.outcomes.contains_key(&vec![1, 7])
        };
        assert!(!misses("SWPH W2,W1,[X0]", ""));
        assert!(!misses("LDXRH W1,[X0]", "STXRH W4,W2,[X0]"));
        assert!(misses("LDRH W1,[X0]", "STRH W2,[X0]"));
    }
}
