//! How many elements a vector instruction works on, and how wide they are. An earlier instruction sets that. It is
//! known here only if it is a constant, and the same on every way to the instruction.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{ZERO, reg};
use crate::base::arch::Isa;
use crate::program::Width;
use crate::translate::asm::text::{Line, integer};
use crate::translate::asm::{Flow, Site, Syntax, Target, VectorSetting, decode};

/// The bytes in one register: the fewest that the V extension allows.
pub(super) const LENGTH: u64 = 16;

/// What a `vsetivli` or `vsetvli` asks for.
#[derive(Clone, Copy)]
pub(super) struct Request {
    lane: Width,
    /// None if it stays as it was.
    pub count: Option<u32>,
    most: u32,
}

impl Request {
    /// None if the count is in a register.
    pub(super) fn of(line: &Line) -> Option<Request> {
        let [dst, wanted, lane, group, ..] = line.operands[..] else { return None };
        let lane = Width::from_bytes(integer(lane.strip_prefix('e')?)? / 8)?;
        let eighths =
            1 << ["mf8", "mf4", "mf2", "m1", "m2", "m4", "m8"].iter().position(|known| *known == group)?;
        let most = LENGTH as u32 * eighths / lane.bits();
        let count = match line.mnemonic.as_str() {
            "vsetivli" => Some(integer(wanted)?.min(most.into()) as u32),
            _ if reg(wanted).ok()? != ZERO => return None,
            _ => (reg(dst).ok()? != ZERO).then_some(most),
        };
        Some(Request { lane, count, most })
    }
}

/// That of the instruction at `address`. `function` has the address and the text of each instruction, in order.
pub(crate) fn vector_setting(function: &[(u64, &str)], address: u64) -> Option<VectorSetting> {
    let (syntax, site) = (Syntax::of(Isa::Riscv64), || Site::Binary { address: 0, next: 0 });
    let flow = |text: &'_ str| {
        let may_jump = text.trim_start_matches("c.").starts_with(['b', 'j', 'r']);
        match may_jump.then(|| decode(syntax, text, site(), &mut Vec::new())) {
            Some(Ok(Flow::Jump(Target::Address(to)))) => Leads::To(Some(to)),
            Some(Ok(Flow::Jump(_) | Flow::Return(_))) => Leads::To(None),
            Some(Ok(Flow::Branch { target: Target::Address(to), .. })) => Leads::On(Some(to)),
            Some(Ok(Flow::Call(_))) => Leads::Call,
            _ => Leads::On(None),
        }
    };
    let flows = function.iter().map(|(_, text)| flow(text)).collect_vec();
    let start = function.binary_search_by_key(&address, |(address, _)| *address).ok()?;
    // Each step back has the width of the elements, if a later instruction has set that alone.
    let (mut open, mut seen, mut found) = (vec![(start, None)], BTreeSet::new(), Vec::new());
    while let Some((at, lane)) = open.pop() {
        let (before, here) = (at.checked_sub(1)?, Some(function[at].0));
        let jumps =
            flows.iter().positions(|flow| matches!(flow, Leads::To(to) | Leads::On(to) if *to == here));
        for from in jumps.chain((!matches!(flows[before], Leads::To(_))).then_some(before)) {
            let text = function[from].1;
            let request = if text.starts_with("vset") {
                Some(Request::of(&Line::split(syntax, text, &site()))?)
            } else {
                None
            };
            match (lane.or(request.map(|it| it.lane)), request.and_then(|it| Some((it.count?, it.most)))) {
                _ if matches!(flows[from], Leads::Call) => return None,
                (Some(lane), Some((count, most))) => found.push(VectorSetting { lane, count, most }),
                (lane, _) => open.extend(seen.insert((from, lane)).then_some((from, lane))),
            }
        }
    }
    found.into_iter().all_equal_value().ok()
}

/// Where an instruction may lead.
enum Leads {
    /// Only to this address, if that is known.
    To(Option<u64>),
    /// To the next, or to this address.
    On(Option<u64>),
    /// A function may change the setting.
    Call,
}
