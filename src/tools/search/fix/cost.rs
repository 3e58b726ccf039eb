//! What an order costs over a relaxed one: by a stated price for each instruction, or as measured.

use itertools::Itertools;

use super::form::{Form, Kind, Orders, RELAXED, both_imply};
use crate::base::arch::Arch;
use crate::base::error::{Blame, Blamed};
use crate::program::{
    Address, Fence, Instruction, LocationId, Op, Operand, Order, Origin, Program, Reg, RmwForm, RmwOp,
    Thread, Width,
};
use crate::read::backend::Backend;
use crate::tools::bench::{Report, Sharing, Subject};
use crate::tools::search::Target;
use crate::translate::mapping;

/// The stated prices, in points. They rank instructions, and are no measurement of any CPU.
const FULL_BARRIER: u64 = 20;
const TSO_BARRIER: u64 = 15;
const ONE_WAY_BARRIER: u64 = 10;
const READ_MODIFY_WRITE: u64 = 18;
const ACQUIRE: u64 = 4;
const RELEASE: u64 = 6;

/// Prices are kept in thousandths of a point or of a nanosecond.
const SCALE: u64 = 1000;
/// Far above any measurement, and low enough for sums not to overflow.
const MAX_NANOSECONDS: f64 = 100_000.0;

#[derive(Clone)]
pub(crate) enum Costs {
    /// The sum over these architectures.
    Stated(Vec<Arch>),
    Measured(Measurements),
}

/// The time of each primitive that some measured operation consists of.
#[derive(Clone)]
pub(crate) struct Measurements(Vec<(Kind, Orders, u64)>);

#[derive(Debug, thiserror::Error)]
pub(crate) enum CostError {
    #[error(
        "these timings are an emulator's, and say nothing about the architecture: measure on real hardware"
    )]
    Emulated,
    #[error(
        "these timings have no uncontended operation of a built-in backend or of `{0}` on the chosen architectures: check --arch, or run `litmus bench` again"
    )]
    NothingUsable(String),
}

impl Blamed for CostError {
    fn blame(&self) -> Blame {
        Blame::Input
    }
}

impl Costs {
    /// An operation that is a single primitive in its backend gives that primitive's time.
    pub(crate) fn measured(report: &Report, own: &Backend, arches: &[Arch]) -> Result<Costs, CostError> {
        if report.emulated {
            return Err(CostError::Emulated);
        }
        let backends = report.contenders.iter().map(|contender| match &contender.backend {
            _ if !arches.iter().any(|arch| arch.isa() == contender.arch.isa()) => None,
            name if *name == own.name => Some(own.clone()),
            name => Backend::built_in_names()
                .iter()
                .any(|known| known == name)
                .then(|| Backend::find(name).ok())
                .flatten(),
        });
        let backends = backends.collect_vec();
        let samples = report.costs().filter_map(|(cell, contender, cost)| {
            let Subject::Operation(operation) = cell.kernel.name else { return None };
            let form = Form::of(backends.get(contender)?.as_ref()?.definition(operation)?)?;
            let usable = cell.sharing == Sharing::Uncontended && form == Form::bare(form.kind, form.orders);
            usable.then_some(((form.kind, form.orders), cost.summary.median.clamp(0.0, MAX_NANOSECONDS)))
        });
        let mean = |times: Vec<f64>| (times.iter().sum::<f64>() / times.len() as f64 * SCALE as f64) as u64;
        let times = samples
            .into_group_map()
            .into_iter()
            .map(|((kind, orders), times)| (kind, orders, mean(times)))
            .collect_vec();
        if times.is_empty() {
            Err(CostError::NothingUsable(own.name.clone()))
        } else {
            Ok(Costs::Measured(Measurements(times)))
        }
    }

    /// Never less for stronger orders.
    pub(super) fn of(&self, kind: Kind, orders: Orders) -> u64 {
        let whole = |orders| match self {
            Costs::Stated(arches) => Target::mappings(arches)
                .iter()
                .filter_map(Target::arch)
                .map(|arch| stated(kind, orders, arch))
                .sum(),
            Costs::Measured(measurements) => measurements.time(kind, orders),
        };
        let weaker = kind.orders().into_iter().filter(|&weaker| both_imply(orders, weaker));
        weaker.chain([orders]).map(whole).max().unwrap_or_default().saturating_sub(whole(RELAXED))
    }

    pub(super) fn of_form(&self, form: &Form) -> u64 {
        let fence = |order| self.of(Kind::Fence, (order, Order::Relaxed));
        fence(form.before) + self.of(form.kind, form.orders) + fence(form.after)
    }

    pub(super) fn unit(&self) -> &'static str {
        match self {
            Costs::Stated(_) => "points",
            Costs::Measured(_) => "ns",
        }
    }

    pub(super) fn in_units(price: u64) -> f64 {
        price as f64 / SCALE as f64
    }
}

impl Measurements {
    /// What was not measured is taken to cost as much as the cheapest stronger order that was, or else
    /// as the dearest primitive of all.
    fn time(&self, kind: Kind, orders: Orders) -> u64 {
        let of_kind = || self.0.iter().filter(|entry| entry.0 == kind);
        match of_kind().find(|entry| entry.1 == orders) {
            Some(entry) => entry.2,
            None if orders == RELAXED && matches!(kind, Kind::Fence | Kind::Load | Kind::Store) => 0,
            None => {
                let stronger =
                    of_kind().filter(|entry| both_imply(entry.1, orders)).map(|entry| entry.2).min();
                stronger.or_else(|| self.0.iter().map(|entry| entry.2).max()).unwrap_or_default()
            }
        }
    }
}

/// The price of the instructions that the standard mapping makes of one primitive.
fn stated(kind: Kind, (order, failure): Orders, arch: Arch) -> u64 {
    let (zero, dst, width, form) = (Operand::Const(0), Reg(0), Width::U32, RmwForm::Single);
    let address = Address::Element { location: LocationId(0), index: zero };
    let op = match kind {
        Kind::Load => Op::Load { dst, address, width, order },
        Kind::Store => Op::Store { src: zero, address, width, order },
        Kind::Rmw => Op::Rmw { dst: Some(dst), op: RmwOp::Add, operand: zero, address, width, order, form },
        Kind::Cas => {
            Op::Cas { dst: Some(dst), expected: zero, new: zero, address, width, order, failure, form }
        }
        Kind::Fence => Op::Fence(Fence::Thread(order)),
    };
    let thread = Thread {
        registers: 1,
        code: vec![Instruction { op, origin: Origin::default() }],
        ..Thread::default()
    };
    let lowered = mapping::standard(&Program { threads: vec![thread], ..Program::default() }, arch);
    // x86 has no annotations, whatever the mapping leaves in an instruction.
    let annotations = |order: Order| match arch {
        Arch::X86_64 => 0,
        _ => u64::from(order.acquires()) * ACQUIRE + u64::from(order.releases()) * RELEASE,
    };
    let price = |instruction: &Instruction| match instruction.op {
        Op::Fence(Fence::FULL) => FULL_BARRIER,
        Op::Fence(Fence::Tso) => TSO_BARRIER,
        Op::Fence(_) => ONE_WAY_BARRIER,
        Op::Load { order, .. } | Op::Store { order, .. } => annotations(order),
        Op::Rmw { order, .. } | Op::Cas { order, .. } => READ_MODIFY_WRITE + annotations(order),
        _ => 0,
    };
    lowered.iter().flat_map(|program| &program.threads[0].code).map(price).sum::<u64>() * SCALE
}
