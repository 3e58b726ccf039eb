//! One thread's machine code, over as many registers as it likes, and their allocation.

use std::collections::{BTreeMap, BTreeSet};

use crate::program::{Reg, Width};

/// A register in an instruction.
#[derive(Clone, Copy)]
pub(in crate::tools::herd) struct Arg {
    reg: Reg,
    width: Width,
    read: bool,
    written: bool,
}

pub(super) fn read(reg: Reg) -> Arg {
    Arg { reg, width: Width::U64, read: true, written: false }
}

pub(super) fn written(reg: Reg) -> Arg {
    Arg { reg, width: Width::U64, read: false, written: true }
}

pub(super) fn updated(reg: Reg) -> Arg {
    Arg { read: true, ..written(reg) }
}

impl Arg {
    pub(super) fn sized(self, width: Width) -> Arg {
        Arg { width, ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::tools::herd) struct Label(pub(super) u32);

struct Line {
    /// With `?` for each argument, and without the target.
    text: String,
    args: Vec<Arg>,
    target: Option<Label>,
    /// Whether the next line may run after it.
    continues: bool,
}

pub(in crate::tools::herd) struct Code {
    lines: Vec<Line>,
    labels: BTreeMap<Label, usize>,
    /// The registers that the initial state sets, by their value there.
    preset: BTreeMap<String, Reg>,
    /// Above every register and label so far.
    next: u32,
}

/// A machine register for each of the code's.
pub(super) type Allocation = BTreeMap<Reg, Reg>;

impl Code {
    /// Registers and labels below `first_free` are the caller's.
    pub(super) fn new(first_free: u32) -> Code {
        Code { lines: Vec::new(), labels: BTreeMap::new(), preset: BTreeMap::new(), next: first_free }
    }

    pub(super) fn fresh(&mut self) -> Reg {
        self.next += 1;
        Reg(self.next - 1)
    }

    pub(super) fn new_label(&mut self) -> Label {
        Label(self.fresh().0)
    }

    pub(super) fn place(&mut self, label: Label) {
        self.labels.insert(label, self.lines.len());
    }

    pub(super) fn label_here(&mut self) -> Label {
        let label = self.new_label();
        self.place(label);
        label
    }

    /// A register that starts with this number or location, and is never written.
    pub(super) fn preset(&mut self, value: String) -> Reg {
        let fresh = self.fresh();
        *self.preset.entry(value).or_insert(fresh)
    }

    pub(super) fn presets(&self) -> impl Iterator<Item = (&str, Reg)> {
        self.preset.iter().map(|(value, &reg)| (value.as_str(), reg))
    }

    pub(super) fn emit(&mut self, text: &str, args: &[Arg]) {
        self.lines.push(Line { text: text.to_owned(), args: args.to_vec(), target: None, continues: true });
    }

    pub(super) fn branch(&mut self, text: &str, args: &[Arg], target: Label) {
        self.lines.push(Line {
            text: text.to_owned(),
            args: args.to_vec(),
            target: Some(target),
            continues: true,
        });
    }

    pub(super) fn jump(&mut self, text: &str, target: Label) {
        self.lines.push(Line {
            text: text.to_owned(),
            args: Vec::new(),
            target: Some(target),
            continues: false,
        });
    }

    /// Whether an instruction's own text has this in it, as it does a register that it must use.
    pub(super) fn mentions(&self, text: &str) -> bool {
        self.lines.iter().any(|line| line.text.contains(text))
    }

    /// The registers that may still be read, after each line and before the first.
    fn liveness(&self, observed: &BTreeSet<Reg>) -> (Vec<BTreeSet<Reg>>, BTreeSet<Reg>) {
        let mut after = vec![BTreeSet::new(); self.lines.len()];
        let mut before = vec![BTreeSet::new(); self.lines.len() + 1];
        before[self.lines.len()].clone_from(observed);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (at, line) in self.lines.iter().enumerate().rev() {
                let successors = line
                    .target
                    .map(|label| self.labels[&label])
                    .into_iter()
                    .chain(line.continues.then_some(at + 1));
                after[at] = successors.flat_map(|next| &before[next]).copied().collect();
                let mut live = after[at].clone();
                live.retain(|&reg| !line.args.iter().any(|arg| arg.reg == reg && arg.written));
                live.extend(line.args.iter().filter(|arg| arg.read).map(|arg| arg.reg));
                changed |= live != before[at];
                before[at] = live;
            }
        }
        (after, before.swap_remove(0))
    }

    /// Gives different machine registers to those that are live together, or share an instruction.
    pub(super) fn allocate(&self, observed: &BTreeSet<Reg>, machine: &[Reg]) -> Option<Allocation> {
        let (mut groups, at_start) = self.liveness(observed);
        for (group, line) in groups.iter_mut().zip(&self.lines) {
            group.extend(line.args.iter().map(|arg| arg.reg));
        }
        groups.insert(0, &at_start | &self.preset.values().copied().collect());
        groups.push(observed.clone());
        let mut allocation = Allocation::new();
        for &reg in groups.iter().flatten() {
            if !allocation.contains_key(&reg) {
                let neighbours = groups.iter().filter(|group| group.contains(&reg)).flatten();
                let taken: BTreeSet<Reg> =
                    neighbours.filter_map(|other| allocation.get(other).copied()).collect();
                allocation.insert(reg, *machine.iter().find(|free| !taken.contains(free))?);
            }
        }
        Some(allocation)
    }

    /// The cells of the thread's column. herd7's labels are global, so they carry the thread's number.
    pub(super) fn cells(&self, thread: usize, name: impl Fn(Reg, Width) -> String) -> Vec<String> {
        let targets: BTreeSet<usize> =
            self.lines.iter().filter_map(|line| Some(self.labels[&line.target?])).collect();
        let label = |at: usize| format!("L{thread}x{}", targets.range(..at).count());
        let mut cells = Vec::new();
        for at in 0..=self.lines.len() {
            cells.extend(targets.contains(&at).then(|| label(at) + ":"));
            let Some(line) = self.lines.get(at) else { break };
            let names = line.args.iter().map(|arg| name(arg.reg, arg.width));
            let ending = line.target.map_or(String::new(), |target| label(self.labels[&target]));
            cells.push(
                line.text
                    .split('?')
                    .zip(names.chain([ending]))
                    .map(|(text, name)| text.to_owned() + &name)
                    .collect(),
            );
        }
        cells
    }
}
