//! What is known of a program before the search: its loops, what each thread may still touch, and which
//! threads are identical.

use std::sync::OnceLock;

use itertools::Itertools;

use super::aims::Aims;
use super::footprint::Footprint;
use super::memory::Memory;
use super::options::Options;
use super::pairs::Pairs;
use super::pause::Abort;
use crate::base::arch::MemoryModel;
use crate::program::{Flow, Op, Operand, Program, Width};

pub(super) struct Plan<'a> {
    pub program: &'a Program,
    pub model: MemoryModel,
    pub options: &'a Options,
    /// How often the threads of one execution may go on from an idle turn that others can see.
    pub yields: u32,
    pub memory: Memory<'a>,
    pub pairs: Pairs,
    pub threads: Vec<ThreadPlan<'a>>,
    /// How many registers, and how many loops, all threads have together.
    pub registers: usize,
    pub loops: usize,
    /// Why the search was given up, for all cores to see.
    pub abort: OnceLock<Abort>,
    guesses: OnceLock<Vec<u64>>,
}

pub(super) struct ThreadPlan<'a> {
    pub flow: Flow,
    pub footprint: Footprint<'a>,
    /// Where its registers and its loops start among those of all threads.
    pub first_register: usize,
    pub first_loop: usize,
    /// The jumps that stand for back-off with a fence in it.
    pub jumps_over_fences: &'a [u32],
    /// Whether it has loops or such jumps.
    pub watches_loops: bool,
    /// The last thread before it that it could swap places with.
    pub twin: Option<usize>,
}

impl<'a> Plan<'a> {
    /// `jumps_over_fences` is by thread, or empty.
    pub(super) fn new(
        program: &'a Program,
        jumps_over_fences: &'a [Vec<u32>],
        model: MemoryModel,
        options: &'a Options,
        grains: &'a [Width],
        aims: Option<&Aims>,
        yields: u32,
    ) -> Plan<'a> {
        let memory = Memory::new(program, grains);
        let mut threads = Vec::with_capacity(program.threads.len());
        let (mut registers, mut loops) = (0, 0);
        for (index, thread) in program.threads.iter().enumerate() {
            let flow = Flow::of(program, index);
            let jumps_over_fences = jumps_over_fences.get(index).map_or(&[][..], Vec::as_slice);
            let (first_register, first_loop) = (registers, loops);
            (registers, loops) = (registers + thread.registers as usize, loops + flow.loops.len());
            threads.push(ThreadPlan {
                watches_loops: !flow.loops.is_empty() || !jumps_over_fences.is_empty(),
                flow,
                footprint: Footprint::of(thread, &memory, |pc| Some(aims?.of(index, pc))),
                first_register,
                first_loop,
                jumps_over_fences,
                twin: None,
            });
            threads[index].twin = (0..index).rev().find(|other| {
                options.symmetry
                    && program.are_twins(*other, index)
                    && threads[*other].jumps_over_fences == jumps_over_fences
            });
        }
        let pairs = Pairs::of(&memory, threads.iter().map(|thread| &thread.footprint), !model.is_language());
        let (abort, guesses) = Default::default();
        Plan { program, model, options, yields, memory, pairs, threads, registers, loops, abort, guesses }
    }

    /// The values worth guessing for a read: 0, 1, and the first few constants that the program names.
    pub(super) fn guesses(&self) -> &[u64] {
        const MOST: usize = 6;
        let constant = |op: &Op| match *op {
            Op::Store { src: Operand::Const(value), .. }
            | Op::Rmw { operand: Operand::Const(value), .. }
            | Op::Cas { new: Operand::Const(value), .. }
            | Op::Binary { rhs: Operand::Const(value), .. }
            | Op::Binary { lhs: Operand::Const(value), .. }
            | Op::Move { src: Operand::Const(value), .. } => Some(value),
            _ => None,
        };
        self.guesses.get_or_init(|| {
            let code = self.program.threads.iter().flat_map(|thread| &thread.code);
            [0, 1].into_iter().chain(code.filter_map(|each| constant(&each.op))).unique().take(MOST).collect()
        })
    }
}

impl ThreadPlan<'_> {
    /// The turns of loop `index` once the thread is at its header, if there were `before`.
    pub(super) fn turns_on_arrival(&self, index: usize, from: Option<u32>, before: u32) -> u32 {
        let ends_a_turn = from.is_some_and(|from| self.flow.loops[index].latches.contains(&from));
        if ends_a_turn { before.saturating_add(1) } else { 0 }
    }
}
