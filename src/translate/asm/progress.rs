//! Which store-exclusives an architecture promises will succeed in the end.
//!
//! RISC-V promises it of a constrained loop ("Eventual Success of Store-Conditional Instructions"). Arm
//! promises it of a pair with little between them ("Load-Exclusive and Store-Exclusive instruction usage
//! restrictions"). Arm's looser rules for the code that retries are not checked.

use std::collections::{BTreeMap, BTreeSet};

use super::text::Line;
use super::{Flow, Site, Syntax, Target, decode};
use crate::base::arch::Isa;
use crate::program::{Fence, Op, Operand, Reg};

/// The most instructions in a constrained loop on RISC-V.
const LONGEST_LOOP: usize = 16;

/// RV64I without its loads, stores, fences and system instructions, with the compressed forms and the
/// aliases of the rest. A call or an indirect jump is told by its [`Flow`].
const CONSTRAINED: &str = "lui auipc li mv nop not neg negw sext.w zext.b seqz snez sltz sgtz add addi addw \
    addiw addi4spn addi16sp sub subw and andi or ori xor xori slt slti sltu sltiu sll slli sllw slliw srl srli \
    srlw srliw sra srai sraw sraiw j jal beq bne blt bge bltu bgeu bgt ble bgtu bleu beqz bnez blez bgez bltz bgtz";

/// Why a store-exclusive may fail for ever. Instructions are named by their addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Breach {
    /// No load-exclusive of its own function leads to it, so a call or a return comes between.
    Unpaired,
    /// This instruction may run between the load-exclusive and it.
    Between(u64),
    /// This one may run between its failure and the next try.
    InRetry(u64),
    /// The loop spans this many instructions.
    TooLong(usize),
}

impl Breach {
    /// A sentence about the store-exclusive at `store`. `text` gives the instruction at an address.
    pub(crate) fn describe(self, store: u64, text: impl Fn(u64) -> String) -> String {
        let why = match self {
            Breach::Unpaired => "a call or a return comes between it and its reservation".to_owned(),
            Breach::Between(other) => format!("`{}` comes between it and its reservation", text(other)),
            Breach::InRetry(other) => format!("`{}` comes between its failure and the next try", text(other)),
            Breach::TooLong(length) => format!("its loop has {length} instructions, and the limit is 16"),
        };
        format!(
            "the architecture lets `{}` fail for ever, since {why}. Write the whole loop as one short asm \
         statement, or use the compiler's atomics",
            text(store)
        )
    }
}

struct Instruction {
    address: u64,
    ops: Vec<Op>,
    /// The instructions that may come next, by index. A branch has its target last.
    next: Vec<usize>,
    condition: Option<Operand>,
    /// It may stand between a pair.
    allowed: bool,
}

/// The store-exclusives of a function, by address, that have no promise. `function` has the address and
/// the text of each instruction, in order.
pub(crate) fn unpromised(isa: Isa, function: &[(u64, &str)]) -> Vec<(u64, Breach)> {
    let code = Code { isa, all: (0..function.len()).map(|at| Instruction::new(isa, function, at)).collect() };
    let stores = (0..function.len()).filter(|&at| code.all[at].status().is_some());
    stores.filter_map(|store| Some((function[store].0, code.breach(store)?))).collect()
}

impl Instruction {
    fn new(isa: Isa, function: &[(u64, &str)], at: usize) -> Instruction {
        let ((address, text), syntax, mut ops) = (function[at], Syntax::of(isa), Vec::new());
        let following = (at + 1 < function.len()).then_some(at + 1);
        let site = || Site::Binary { address, next: following.map_or(address, |next| function[next].0) };
        let index = |target| match target {
            Target::Address(to) => function.binary_search_by_key(&to, |(address, _)| *address).ok(),
            _ => None,
        };
        let (next, condition, plain) = match decode(syntax, text, site(), &mut ops) {
            Ok(Flow::Next) => ([following, None], None, true),
            Ok(Flow::Jump(target)) => ([index(target), None], None, index(target).is_some()),
            Ok(Flow::Branch { condition, target }) => ([following, index(target)], Some(condition), true),
            Ok(Flow::Call(_)) | Err(_) => ([following, None], None, false),
            Ok(Flow::Return(_) | Flow::Trap) => ([None, None], None, false),
        };
        let mnemonic = Line::split(syntax, text, &site()).mnemonic;
        let name = mnemonic.as_str().trim_start_matches("c.");
        let harmless = match isa {
            Isa::Riscv64 => CONSTRAINED.split_whitespace().any(|allowed| allowed == name),
            _ => {
                let disturbs = |op: &Op| op.access().is_some() || *op == Op::Fence(Fence::Isb);
                !name.starts_with("prf") && !ops.iter().any(disturbs)
            }
        };
        let next = next.into_iter().flatten().collect();
        Instruction { address, ops, next, condition, allowed: plain && harmless }
    }

    fn reserves(&self) -> bool {
        self.ops.iter().any(|op| matches!(op, Op::LoadExclusive { .. }))
    }

    /// Where a store-exclusive puts its result.
    fn status(&self) -> Option<Reg> {
        self.ops.iter().find(|op| matches!(op, Op::StoreExclusive { .. }))?.destination()
    }

    /// Runs it on the registers that are known, with every store-exclusive failing.
    fn run(&self, known: &mut Known) -> Vec<usize> {
        for op in &self.ops {
            let value = |operand| value(known, operand);
            let result = match *op {
                Op::StoreExclusive { .. } => Some(1),
                Op::Move { src, .. } => value(src),
                Op::Binary { op, lhs, rhs, .. } => value(lhs).zip(value(rhs)).map(|(a, b)| op.apply(a, b)),
                Op::Extend { src, width, signed, .. } => value(src).map(|src| width.extend(src, signed)),
                Op::Select { condition, then, otherwise, .. } => {
                    value(condition).and_then(|holds| value(if holds == 0 { otherwise } else { then }))
                }
                _ => None,
            };
            for dst in op.destinations() {
                match result {
                    Some(result) => _ = known.insert(dst.0, result),
                    None => _ = known.remove(&dst.0),
                }
            }
        }
        match (self.condition.and_then(|condition| value(known, condition)), &self.next[..]) {
            (Some(taken), &[past, target]) => vec![if taken == 0 { past } else { target }],
            _ => self.next.clone(),
        }
    }
}

/// Values by the register's number.
type Known = BTreeMap<u32, u64>;

fn value(known: &Known, operand: Operand) -> Option<u64> {
    match operand {
        Operand::Const(value) => Some(value),
        Operand::Reg(reg) => known.get(&reg.0).copied(),
    }
}

struct Code {
    isa: Isa,
    all: Vec<Instruction>,
}

/// Steps from one instruction to the next, by their indices.
type Edges = BTreeSet<(usize, usize)>;

impl Code {
    fn breach(&self, store: usize) -> Option<Breach> {
        let loads = (0..self.all.len()).filter(|&at| self.all[at].reserves());
        let mut pairs: BTreeMap<usize, Edges> =
            loads.map(|load| (load, leading_to(&self.while_reserved(load), &[store]))).collect();
        pairs.retain(|_, edges| !edges.is_empty());
        if pairs.is_empty() {
            return Some(Breach::Unpaired);
        }
        // Only a load that a failure leads back to can be part of the loop.
        let failing = self.after_failure(store);
        let retried: Vec<usize> =
            failing.iter().map(|edge| edge.1).filter(|&to| self.starts_a_try(to)).collect();
        let own: Vec<usize> = retried.iter().copied().filter(|load| pairs.contains_key(load)).collect();
        pairs.retain(|load, _| own.is_empty() || own.contains(load));
        let sequence: Edges = pairs.into_values().flatten().collect();

        let disturbing = |edges: &Edges| {
            let inner = edges.iter().map(|edge| edge.1).filter(|&at| at != store && !self.all[at].reserves());
            inner.map(|at| &self.all[at]).find(|it| !it.allowed).map(|it| it.address)
        };
        if let Some(address) = disturbing(&sequence) {
            return Some(Breach::Between(address));
        }
        if self.isa != Isa::Riscv64 {
            return None;
        }
        if let Some(&(from, _)) = sequence.iter().find(|(from, to)| to <= from) {
            return Some(Breach::Between(self.all[from].address));
        }
        let retry = match (&own[..], &retried[..]) {
            ([], []) => failing,
            ([], loads) | (loads, _) => leading_to(&failing, loads),
        };
        let members: BTreeSet<usize> = sequence.iter().chain(&retry).flat_map(|&(a, b)| [a, b]).collect();
        let span = members.last()? - members.first()? + 1;
        disturbing(&retry).map(Breach::InRetry).or((span > LONGEST_LOOP).then_some(Breach::TooLong(span)))
    }

    /// The steps that can follow a load-exclusive, up to the next exclusive of either kind.
    fn while_reserved(&self, load: usize) -> Edges {
        let (mut edges, mut open) = (Edges::new(), vec![load]);
        while let Some(from) = open.pop() {
            for &to in self.all[from].next.iter().filter(|&&to| !self.all[to].reserves()) {
                if edges.insert((from, to)) && self.all[to].status().is_none() {
                    open.push(to);
                }
            }
        }
        edges
    }

    /// Whether it is a load-exclusive whose reservation a store-exclusive may use.
    fn starts_a_try(&self, at: usize) -> bool {
        self.all[at].reserves()
            && self.while_reserved(at).iter().any(|edge| self.all[edge.1].status().is_some())
    }

    /// The steps that can follow a store-exclusive that has failed, up to the next try.
    fn after_failure(&self, store: usize) -> Edges {
        let (mut edges, mut open) = (Edges::new(), vec![store]);
        let mut before = BTreeMap::from([(store, Known::new())]);
        while let Some(from) = open.pop() {
            let mut known = before[&from].clone();
            for to in self.all[from].run(&mut known) {
                edges.insert((from, to));
                let mut common = before.get(&to).unwrap_or(&known).clone();
                common.retain(|reg, value| known.get(reg) == Some(value));
                if !self.starts_a_try(to) && before.insert(to, common.clone()) != Some(common) {
                    open.push(to);
                }
            }
        }
        edges
    }
}

/// Those of `edges` that are on a way to one of `ends`.
fn leading_to(edges: &Edges, ends: &[usize]) -> Edges {
    let (mut kept, mut open) = (Edges::new(), ends.to_vec());
    while let Some(end) = open.pop() {
        open.extend(edges.iter().filter(|&&edge| edge.1 == end && kept.insert(edge)).map(|edge| edge.0));
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Instructions are apart by `;`, and each one's address is its index.
    fn breach(isa: Isa, code: &str) -> Option<Breach> {
        let function: Vec<(u64, &str)> = (0..).zip(code.split(';').map(str::trim)).collect();
        unpromised(isa, &function).first().map(|(_, breach)| *breach)
    }

    #[test]
    fn riscv_promises_progress_to_constrained_loops_alone() {
        let with = |between: &str, retry: &str| {
            let end = 5 + between.matches(';').count();
            let code = format!(
                "lr.w a5,(a0); {between}; sc.w a4,a5,(a0); c.beqz a4,{:x}; {retry}; c.j 0; sw a5,0(sp); c.jr ra",
                end + 1
            );
            breach(Isa::Riscv64, &code)
        };
        for allowed in ["c.addi a5,1", "sllw a5,a5,a1", "bne a5,a1,6", "jal zero,2"] {
            assert_eq!(with(allowed, "c.nop"), None, "{allowed}");
        }
        let barred =
            "lw a1,0(sp)|c.sdsp a5,8(sp)|mul a5,a5,a1|andn a5,a5,a1|fence rw,rw|fence.i|pause|jal ra,40";
        for barred in barred.split('|') {
            assert_eq!(with(barred, "c.nop"), Some(Breach::Between(1)), "{barred}");
            assert_eq!(with("c.nop", barred), Some(Breach::InRetry(4)), "{barred}");
        }
        assert_eq!(with("c.addi a1,-1; c.bnez a1,1", "c.nop"), Some(Breach::Between(2)));
        assert_eq!(with(&["c.nop"; 11].join(";"), "c.nop"), None);
        assert_eq!(with(&["c.nop"; 12].join(";"), "c.nop"), Some(Breach::TooLong(17)));
        let twice = "lr.w a5,(a0); lw a5,0(a0); lr.w a5,(a0); sc.w a4,a5,(a0); c.bnez a4,0; c.jr ra";
        assert_eq!(breach(Isa::Riscv64, twice), Some(Breach::InRetry(1)));
        assert_eq!(breach(Isa::Riscv64, "sc.w a0,a1,(a0); c.jr ra"), Some(Breach::Unpaired));
        assert_eq!(breach(Isa::Riscv64, "lr.w a5,(a0); sc.w a0,a1,(a0); c.jr ra"), Some(Breach::InRetry(2)));
    }

    #[test]
    fn a_loop_around_a_constrained_one_takes_nothing_from_it() {
        let code =
            "lw a1,0(a0); lr.w a5,(a0); bne a5,a1,5; sc.w a4,a2,(a0); c.bnez a4,1; fence rw,rw; bne a5,a1,0";
        assert_eq!(breach(Isa::Riscv64, code), None);
    }

    #[test]
    fn arm_bars_accesses_and_calls_between_a_pair() {
        let with = |between| {
            let code = format!("ldxr w1, [x0]; {between}; stxr w2, w1, [x0]; ldr w3, [sp]; cbnz w2, 0; ret");
            breach(Isa::Aarch64, &code)
        };
        for allowed in ["madd w1, w1, w3, w4", "dmb ish", "cbz w1, 5", "hint #0x1"] {
            assert_eq!(with(allowed), None, "{allowed}");
        }
        for barred in ["str w1, [sp, #12]", "ldr w3, [x4]", "prfm pstl1strm, [x0]", "isb", "bl 40", "blr x3"]
        {
            assert_eq!(with(barred), Some(Breach::Between(1)), "{barred}");
        }
        let rotated = "stlxr w2, w1, [x0]; cbz w2, 4; ldaxr w1, [x0]; b 0; ret";
        assert_eq!(breach(Isa::Aarch64, rotated), None);
    }
}
