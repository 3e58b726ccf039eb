//! x86-64, in herd7's spelling. herd7 has no `sub`, no `xadd` and no unsigned jump, so those are made
//! of what it has.

use super::code::{Arg, Code, Label, read, updated, written};
use super::{Place, Target, is_comparison, operation, small};
use crate::program::Operand::Const;
use crate::program::{BinOp, Fence, Op, Operand, Reg, RmwOp, Width};
use crate::tools::herd::location_name;
use crate::translate::asm;

pub(in crate::tools::herd) struct X86;

impl Target for X86 {
    fn registers(code: &Code) -> Vec<Reg> {
        let is_free = |&reg: &Reg| !code.mentions(&Self::name(reg, Width::U64));
        [0, 3, 1, 2, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 5].map(Reg).into_iter().filter(is_free).collect()
    }

    fn name(reg: Reg, width: Width) -> String {
        format!("%{}", asm::x86_register_name(reg, width))
    }

    fn load_small(code: &mut Code, dst: Reg, value: u64) {
        code.emit(&format!("movq ${value},?"), &[written(dst)]);
    }

    fn copy(code: &mut Code, dst: Reg, src: Reg) {
        code.emit("movq ?,?", &[read(src), written(dst)]);
    }

    fn binary(code: &mut Code, op: BinOp, dst: Reg, a: Operand, b: Operand) -> Option<()> {
        let name = match op {
            _ if is_comparison(op) => {
                let done = code.new_label();
                Self::load_small(code, dst, 1);
                Self::branch(code, op, a, b, done)?;
                Self::load_small(code, dst, 0);
                code.place(done);
                return Some(());
            }
            BinOp::Sub => return negated(code, b).and_then(|b| Self::binary(code, BinOp::Add, dst, a, b)),
            BinOp::Div | BinOp::Rem => return divide(code, op, dst, a, b),
            BinOp::Add => "addq",
            BinOp::Mul => "imulq",
            BinOp::And => "and",
            BinOp::Or => "orq",
            BinOp::Xor => "xorq",
            BinOp::Shl => "shl",
            BinOp::Shr => "shr",
            _ => return None,
        };
        Self::set(code, dst, a);
        if matches!(op, BinOp::Shl | BinOp::Shr) && small(b).is_none() {
            apply(code, "movq", b, Width::U64, "%rcx", &[]);
            code.emit(&format!("{name} %cl,?"), &[updated(dst)]);
        } else {
            apply(code, name, b, Width::U64, "?", &[updated(dst)]);
        }
        Some(())
    }

    fn jump(code: &mut Code, target: Label) {
        code.jump("jmp ", target);
    }

    fn branch(code: &mut Code, comparison: BinOp, a: Operand, b: Operand, target: Label) -> Option<()> {
        let (a, b, if_equal) = match comparison {
            BinOp::Eq | BinOp::Ne => (a, b, comparison == BinOp::Eq),
            BinOp::Lt | BinOp::Ge => (borrow(code, a, b)?, Const(0), comparison == BinOp::Ge),
            _ => (borrow(code, b, a)?, Const(0), comparison == BinOp::Le),
        };
        let a = Self::held(code, a);
        apply(code, "cmpq", b, Width::U64, "?", &[read(a)]);
        code.branch(if if_equal { "je " } else { "jne " }, &[], target);
        Some(())
    }

    fn fence(code: &mut Code, fence: Fence) -> Option<()> {
        (fence == Fence::FULL).then(|| code.emit("mfence", &[]))
    }

    fn access(code: &mut Code, op: Op, place: Place, result: Option<Reg>) -> Option<()> {
        let memory = Memory::at(code, place)?;
        let old = result.unwrap_or_else(|| code.fresh());
        match op {
            Op::Load { .. } => memory.load(code, old),
            Op::Store { src, .. } => memory.apply(code, "mov", src),
            Op::Rmw { op: RmwOp::Add, operand, .. } if result.is_none() => {
                memory.apply(code, "lock add", operand)
            }
            Op::Rmw { op: RmwOp::Exchange, operand, .. } => {
                Self::set(code, old, operand);
                memory.memory_first(code, "xchg", updated(old));
                memory.cut(code, result);
            }
            Op::Rmw { op, operand, .. } => {
                let again = code.label_here();
                memory.load(code, old);
                let new = Self::computed(code, operation(op)?, old.into(), operand)?;
                memory.compare_exchange(code, old.into(), new);
                code.branch("jne ", &[], again);
            }
            Op::Cas { expected, new, .. } => {
                memory.compare_exchange(code, expected, new);
                code.emit("movq %rax,?", &[written(old)]);
                memory.cut(code, result);
            }
            _ => return None,
        }
        Some(())
    }
}

/// `name source,destination`, where the destination's text has a `?` for each of `args`.
fn apply(code: &mut Code, name: &str, source: Operand, width: Width, destination: &str, args: &[Arg]) {
    // x86 has few registers, and each large constant would take one from the start.
    let negative = match source {
        Const(value) if width == Width::U64 => small(Const(value.wrapping_neg())),
        _ => None,
    };
    let immediate = small(source).map(|value| width.cut(value).to_string());
    match immediate.or(negative.map(|magnitude| format!("-{magnitude}"))) {
        Some(value) => code.emit(&format!("{name} ${value},{destination}"), args),
        None => {
            let source = read(X86::held(code, source)).sized(width);
            code.emit(&format!("{name} ?,{destination}"), &[&[source], args].concat());
        }
    }
}

fn inverted(code: &mut Code, value: Operand) -> Option<Operand> {
    X86::computed(code, BinOp::Xor, value, Const(u64::MAX))
}

fn negated(code: &mut Code, value: Operand) -> Option<Operand> {
    inverted(code, value).and_then(|inverse| X86::computed(code, BinOp::Add, inverse, Const(1)))
}

/// Not 0 if `a` is below `b`: the top bit of the borrows in `a - b`.
fn borrow(code: &mut Code, a: Operand, b: Operand) -> Option<Operand> {
    let mut compute = |op, a, b| X86::computed(code, op, a, b);
    let (difference, differing) = (compute(BinOp::Sub, a, b)?, compute(BinOp::Xor, a, b)?);
    let corrections =
        compute(BinOp::Xor, difference, b).and_then(|wrong| compute(BinOp::And, wrong, differing))?;
    let borrows = compute(BinOp::Xor, difference, corrections)?;
    let top_bit = code.fresh();
    X86::binary(code, BinOp::Shl, top_bit, Const(1), Const(63))?;
    X86::computed(code, BinOp::And, borrows, top_bit.into())
}

fn divide(code: &mut Code, op: BinOp, dst: Reg, a: Operand, b: Operand) -> Option<()> {
    let divisor = X86::held(code, b);
    apply(code, "movq", a, Width::U64, "%rax", &[]);
    code.emit("movq $0,%rdx", &[]);
    code.emit("divq ?", &[read(divisor)]);
    code.emit(if op == BinOp::Div { "movq %rax,?" } else { "movq %rdx,?" }, &[written(dst)]);
    Some(())
}

/// A memory operand: `(x)`, or `(?)` and its register.
struct Memory {
    text: String,
    base: Option<Arg>,
    width: Width,
}

impl Memory {
    fn at(code: &mut Code, place: Place) -> Option<Memory> {
        let (text, base) = match place.index {
            Const(0) => (format!("({})", location_name(place.location)), None),
            _ => ("(?)".to_owned(), Some(read(X86::address(code, place)?))),
        };
        Some(Memory { text, base, width: place.location.width })
    }

    fn sized(&self, name: &str) -> String {
        format!("{name}{}", ["b", "w", "l", "q"][self.width as usize])
    }

    fn apply(&self, code: &mut Code, name: &str, source: Operand) {
        apply(code, &self.sized(name), source, self.width, &self.text, self.base.as_slice());
    }

    /// That is herd7's order for `cmpxchg` too.
    fn memory_first(&self, code: &mut Code, name: &str, register: Arg) {
        let args = [self.base.as_slice(), &[register.sized(self.width)]].concat();
        code.emit(&format!("{} {},?", self.sized(name), self.text), &args);
    }

    fn load(&self, code: &mut Code, dst: Reg) {
        let narrow = self.width < Width::U32;
        if narrow {
            X86::load_small(code, dst, 0);
        }
        let dst = if narrow { updated(dst) } else { written(dst) };
        self.memory_first(code, "mov", dst);
    }

    /// Leaves the old value in the accumulator's low bytes.
    fn compare_exchange(&self, code: &mut Code, expected: Operand, new: Operand) {
        let new = X86::held(code, new);
        apply(code, "movq", expected, Width::U64, "%rax", &[]);
        self.memory_first(code, "lock cmpxchg", read(new));
    }

    /// Clears what an exchange has left above the value.
    fn cut(&self, code: &mut Code, result: Option<Reg>) {
        if let Some(reg) = result.filter(|_| self.width != Width::U64) {
            apply(code, "and", Const(self.width.cut(u64::MAX)), Width::U64, "?", &[updated(reg)]);
        }
    }
}
