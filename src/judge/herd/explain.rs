//! Why a herd file has its answer: an execution that decides it, or the orderings that leave none.

use itertools::Itertools;

use super::print::{Printer, Radix};
use crate::base::arch::MemoryModel;
use crate::base::text::one_line;
use crate::engines::explore::{self, Options};
use crate::engines::{checked, dependency};
use crate::judge::explain::{self, Case, Detail, ExplainError};
use crate::judge::target::Code;
use crate::program::execution::{Failure, Witness};
use crate::program::findings::Explanation;
use crate::program::{Fence, Op, Order, Program};
use crate::read::input::Source;
use crate::translate::herd::{HerdTest, Quantifier};

pub(crate) struct Account {
    pub model: MemoryModel,
    /// Each with its headline: one that decides the question, one with a race, and one with each fault.
    pub executions: Vec<(String, Explanation)>,
    /// That no execution decides it and why, if a complete search shows that.
    pub absence: Option<String>,
}

/// The fence or the ordered accesses of one thread on one line.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Ordering {
    thread: usize,
    line: u32,
    listing: Option<u32>,
}

struct Inquiry<'a> {
    source: &'a Source,
    test: &'a HerdTest,
    /// It forbids the outcomes that decide the question.
    program: Program,
    model: MemoryModel,
    options: Options,
}

pub(crate) fn explain(source: &Source, test: &HerdTest, options: &Options) -> Result<Account, ExplainError> {
    let program = Program { forbid: Some(test.question.deciding()), ..test.program.clone() };
    let model = if test.isa.is_some() { test.model() } else { options.c_model.model() };
    let inquiry = Inquiry { source, test, program, model, options: Options { symmetry: false, ..*options } };
    let (found, _) = checked::streamed(&inquiry.program, model, &inquiry.options);
    // An execution that waits for ever has no final state, and herd7's answer leaves it out.
    let ending = found.failures.iter().filter(|witness| !matches!(witness.failure, Failure::Hang { .. }));
    let ending = ending.sorted_by_key(|witness| !decides(witness)).collect_vec();
    let is_absent = found.cut_short.is_none()
        && ending.iter().all(|witness| matches!(witness.failure, Failure::Race { .. }));
    let executions = ending.into_iter().map(|witness| inquiry.told(witness)).try_collect()?;
    Ok(Account { model, executions, absence: is_absent.then(|| inquiry.absence()) })
}

fn decides(witness: &Witness) -> bool {
    matches!(witness.failure, Failure::Forbidden { .. })
}

impl Inquiry<'_> {
    fn told(&self, witness: &Witness) -> Result<(String, Explanation), ExplainError> {
        let Inquiry { source, test, program, options, .. } = self;
        let headline = match &witness.failure {
            Failure::Forbidden { outcome } => {
                let mut state = "An execution ends in ".to_owned();
                Printer { test, radix: Radix::Decimal }
                    .state(&mut state, &test.question.shown_values(outcome));
                state.trim_end().to_owned()
            }
            _ => format!("An execution has a {}", explain::headline(program, witness)),
        };
        let code = test.isa.map_or(Code::C11, |isa| Code::Written(isa.arch()));
        let case = Case { title: &test.name, source: source.text(), c11: program, code, options: *options };
        let mut explanation = explain::explain(&case, witness, Detail::Full)?;
        explanation.full = self.with_symbols(&explanation.full);
        if let Some(graph) = &mut explanation.graph {
            graph.headline.clone_from(&headline);
            for step in graph.threads.iter_mut().flat_map(|lane| &mut lane.steps) {
                step.action = self.with_symbols(&step.action);
            }
        }
        Ok((headline, explanation))
    }

    /// Puts `x` for the number that is its address.
    fn with_symbols(&self, text: &str) -> String {
        let mut pieces = text.split("0x");
        let mut named = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (digits, rest) = piece.split_at(piece.bytes().take_while(u8::is_ascii_hexdigit).count());
            let symbol = u64::from_str_radix(digits, 16).ok().and_then(|value| self.test.symbol(value));
            named.extend([&symbol.map_or_else(|| format!("0x{digits}"), |symbol| symbol.to_string()), rest]);
        }
        named
    }

    fn absence(&self) -> String {
        let none = match self.test.question.quantifier {
            Quantifier::ForAll => "No execution ends in a state that refutes it.",
            Quantifier::Exists | Quantifier::NotExists => "No execution ends in such a state.",
        };
        let orderings = self.orderings();
        let is_needed = |ordering: &&Ordering| self.is_reached(&[**ordering]) == Some(true);
        let mut needed =
            orderings.iter().filter(is_needed).map(|&ordering| self.describe(ordering)).collect_vec();
        if self.rests_on_dependencies() {
            needed.push("the dependencies through registers".to_owned());
        }
        if !needed.is_empty() {
            return format!("{none} One would, without any one of these:\n  {}", needed.join("\n  "));
        }
        match self.is_reached(&orderings) {
            _ if orderings.is_empty() => none.to_owned(),
            Some(true) => {
                format!("{none} Its fences and orders prevent that together, and no one of them is needed.")
            }
            Some(false) => format!("{none} None would without its fences and orders either."),
            None => none.to_owned(),
        }
    }

    fn orderings(&self) -> Vec<Ordering> {
        let threads = self.program.threads.iter().enumerate();
        let all =
            threads.flat_map(|(thread, own)| own.code.iter().map(move |instruction| (thread, instruction)));
        let ordering = all.filter(|(_, instruction)| unordered(instruction.op) != instruction.op);
        ordering
            .map(|(thread, it)| Ordering { thread, line: it.origin.line, listing: it.origin.listing })
            .unique()
            .collect()
    }

    /// Whether an execution decides the question without these. None if a limit leaves that open.
    fn is_reached(&self, without: &[Ordering]) -> Option<bool> {
        let mut program = self.program.clone();
        for &Ordering { thread, line, listing } in without {
            let code = program.threads[thread].code.iter_mut();
            code.filter(|it| (it.origin.line, it.origin.listing) == (line, listing))
                .for_each(|it| it.op = unordered(it.op));
        }
        let (found, _) = checked::streamed(&program, self.model, &self.options);
        let is_reached = found.failures.iter().any(decides);
        (is_reached || found.cut_short.is_none()).then_some(is_reached)
    }

    /// The model forbids what this search finds, so that is not replayed.
    fn rests_on_dependencies(&self) -> bool {
        let options = dependency::without_dependencies(&self.options);
        matches!(self.model, MemoryModel::Armv8 | MemoryModel::Rvwmo)
            && explore::streamed(&self.program, self.model, &options).0.failures.iter().any(decides)
    }

    fn describe(&self, Ordering { thread, line, listing }: Ordering) -> String {
        let text = listing.map_or(self.source.line_text(line), |index| &self.program.listing[index as usize]);
        format!("the ordering of `{}` (P{thread}, line {line})", one_line(text.trim()))
    }
}

/// The same op, with no ordering of its own.
fn unordered(mut op: Op) -> Op {
    let relax =
        |order: &mut Order| *order = if *order == Order::Plain { Order::Plain } else { Order::Relaxed };
    match &mut op {
        Op::Fence(fence) => *fence = Fence::Compiler,
        Op::Cas { order, failure, .. } => [order, failure].into_iter().for_each(relax),
        Op::Load { order, .. }
        | Op::Store { order, .. }
        | Op::Rmw { order, .. }
        | Op::LoadExclusive { order, .. }
        | Op::StoreExclusive { order, .. } => relax(order),
        _ => {}
    }
    op
}
