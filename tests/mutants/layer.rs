//! An atomics layer in C: each operation is a relaxed access with full fences beside it, and at most one fault.

use std::fmt::Write;

use crate::fault::{Arch, Fault, Fence, Mutant, Side, sides};
use crate::operation::{Kind, Operation, Promise, Update};

const PRELUDE: &str = r#"
#define V(x) (*(volatile __typeof__(*(x)) *)(x))
#define FENCE(text) __asm__ volatile(text ::: "memory")
#define HALF(x) (4 * sizeof *(x))
#define LOW(x) ((1ull << HALF(x)) - 1)
#define SWAP(x, old, new) __atomic_compare_exchange_n(x, &(old), new, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED)
"#;

/// A backend with these mutants. Of the `correct` operations, it has every width that no mutant takes.
pub fn backend(arch: Arch, correct: &[Operation], mutants: &[&Mutant]) -> String {
    let mut text = format!("name: mutants\nc:\n  code: {PRELUDE:?}\n  ops:\n");
    let mut spell = |operation: &Operation, bits: Option<u32>, fault| {
        let width =
            bits.filter(|_| operation.has_width()).map(|bits| format!("_u{bits}")).unwrap_or_default();
        let body = Body { operation, arch, bits: bits.unwrap_or(32), fault }.code();
        let _ = writeln!(text, "    {}{width}({}): {body:?}", operation.name, operation.parameters());
    };
    let is_replaced = |operation: &Operation| mutants.iter().any(|mutant| mutant.operation == *operation);
    for operation in correct.iter().filter(|operation| operation.has_width() || !is_replaced(operation)) {
        spell(operation, None, None);
    }
    mutants.iter().for_each(|mutant| spell(&mutant.operation, Some(mutant.bits), Some(mutant.fault)));
    text
}

struct Body<'a> {
    operation: &'a Operation,
    arch: Arch,
    bits: u32,
    fault: Option<Fault>,
}

impl Body<'_> {
    fn has(&self, fault: Fault) -> bool {
        self.fault == Some(fault)
    }

    fn code(&self) -> String {
        let (before, after, result) = (self.fence(Side::Before), self.fence(Side::After), self.result());
        let start = match self.fault {
            _ if self.operation.is_bit() && self.has(Fault::OperandCut) => "v %= HALF(x);".to_owned(),
            Some(Fault::OperandCut) => "v &= LOW(x);".to_owned(),
            Some(Fault::OperandSignExtended) => {
                "v = (int64_t)((uint64_t)v << (64 - HALF(x))) >> (64 - HALF(x));".to_owned()
            }
            Some(Fault::RewritesLowerNeighbour) => "V(x - 1) = V(x - 1);".to_owned(),
            Some(Fault::RewritesUpperNeighbour) => "V(x + 1) = V(x + 1);".to_owned(),
            Some(Fault::NeverReturns) if self.operation.compares() => "return 0;".to_owned(),
            Some(Fault::NeverReturns) => "for (;;) FENCE(\"\");".to_owned(),
            Some(Fault::ShortCut(kept)) => {
                self.short_cut(&format!("({{type}})({}) == old", self.new_value()), kept)
            }
            Some(Fault::FailsEarly(kept)) => self.short_cut("old != e", kept),
            _ => String::new(),
        };
        let expected = if self.operation.compares() { "{type} e = *expected;" } else { "" };
        format!("{{type}} old = 0; {expected} {start} {before} {} {after} {result}", self.access())
    }

    fn short_cut(&self, condition: &str, kept: Option<Side>) -> String {
        let fence = |side| if kept == Some(side) { self.fence(side) } else { String::new() };
        // The fence before it stands in for the clobber after it, which is no part of this fault.
        let clobber = if kept == Some(Side::Before) { "FENCE(\"\");" } else { "" };
        let (before, after) = (fence(Side::Before), fence(Side::After));
        format!("{before} old = V(x); if ({condition}) {{ {after} {clobber} {} }}", self.result())
    }

    fn fence(&self, side: Side) -> String {
        let full = match self.arch {
            Arch::X86 => "mfence",
            Arch::Aarch64 => "dmb ish",
            Arch::Riscv64 => "fence rw,rw",
        };
        let instruction = match self.fault {
            _ if self.operation.promise == Promise::Compiler => "",
            _ if !sides(self.operation).contains(&side) => return String::new(),
            Some(Fault::WeakFence(weakened, Fence(instruction, _))) if weakened == side => instruction,
            _ => full,
        };
        match self.has(Fault::NoClobber) {
            true => format!("__asm__ volatile(\"{instruction}\" ::);"),
            false => format!("FENCE(\"{instruction}\");"),
        }
    }

    /// It leaves what it found in `old`.
    fn access(&self) -> String {
        let half = format!("((volatile uint{}_t *)x)", self.bits / 2);
        let value = if self.operation.is_flag() { "0" } else { "v" };
        match (self.operation.kind, self.fault) {
            (Kind::Barrier, _) => String::new(),
            (Kind::Update(_) | Kind::TakeFlag, _) => self.update(),
            (Kind::Load | Kind::TestFlag, Some(Fault::PlainAccess)) => "old = *x;".to_owned(),
            (Kind::Load, Some(Fault::Torn)) => {
                format!("old = {half}[0]; old |= ({{type}}){half}[1] << HALF(x);")
            }
            (Kind::Load | Kind::TestFlag, _) => "old = V(x);".to_owned(),
            (_, Some(Fault::NoEffect)) => String::new(),
            (_, Some(Fault::PlainAccess)) => "*x = v;".to_owned(),
            (_, Some(Fault::Torn)) => format!("{half}[0] = v; {half}[1] = v >> HALF(x);"),
            (_, Some(Fault::StoresZeroFirst)) => "V(x) = 0; V(x) = v;".to_owned(),
            (_, Some(Fault::WrongArithmetic)) => "V(x) |= v;".to_owned(),
            _ => format!("V(x) = {value};"),
        }
    }

    fn update(&self) -> String {
        let new = self.new_value();
        let by_loop = |new: &str| format!("old = V(x); while (!SWAP(x, old, {new})) {{}}");
        let builtin =
            |name: &str, operand: &str| format!("old = __atomic_{name}(x, {operand}, __ATOMIC_RELAXED);");
        let atomic = match self.operation.update() {
            None => builtin("exchange_n", "1"),
            Some(Update::Exchange) => builtin("exchange_n", "v"),
            Some(Update::Compare | Update::CompareWeak) => "old = e; SWAP(x, old, v);".to_owned(),
            Some(Update::Add | Update::AddFetch) => builtin("fetch_add", "v"),
            Some(Update::Sub | Update::SubFetch) => builtin("fetch_sub", "v"),
            Some(Update::And) => builtin("fetch_and", "v"),
            Some(Update::Or) => builtin("fetch_or", "v"),
            Some(Update::Xor) => builtin("fetch_xor", "v"),
            Some(Update::SetBit) => builtin("fetch_or", "1ull << v"),
            Some(Update::ClearBit) => builtin("fetch_and", "~(1ull << v)"),
            Some(Update::Advance) => "old = V(x); while (old < v && !SWAP(x, old, v)) {}".to_owned(),
        };
        let unless = |condition: &str| format!("if ({condition}) old = V(x); else {{ {atomic} }}");
        match self.fault {
            Some(Fault::LoadThenStore) => format!("old = V(x); V(x) = {new};"),
            Some(Fault::ResultFromAnotherLoad) => format!("{{type}} early = V(x); {atomic} old = early;"),
            Some(Fault::NoEffect) => unless("1"),
            Some(Fault::NoEffectWithConstant) => unless("__builtin_constant_p(v)"),
            Some(Fault::NoEffectWithVariable) => unless("!__builtin_constant_p(v)"),
            Some(Fault::WrongArithmetic) => by_loop(self.wrong_value()),
            Some(Fault::UpperHalfKept) => by_loop(&format!("(old & ~LOW(x)) | (({new}) & LOW(x))")),
            Some(Fault::FailsSpuriously) => {
                "if (!__atomic_compare_exchange_n(x, expected, v, 1, 0, 0)) { FENCE(\"dmb ish\"); return 0; } old = e;"
                    .to_owned()
            }
            Some(Fault::NoClobber) => self.in_assembly(),
            _ => atomic,
        }
    }

    /// One statement with its own loop, as headers have it: gcc moves nothing across a loop in C. Unless
    /// `old - low` is above `range`, it stores `((old & keep) ^ flip) + add`.
    fn in_assembly(&self) -> String {
        let [low, range, keep, flip, add] = match self.operation.update() {
            None => ["0", "-1", "0", "1", "0"],
            Some(Update::Exchange) => ["0", "-1", "0", "v", "0"],
            Some(Update::Compare | Update::CompareWeak) => ["e", "0", "0", "v", "0"],
            Some(Update::Advance) => ["0", "v", "0", "v", "0"],
            Some(Update::Add | Update::AddFetch) => ["0", "-1", "-1", "0", "v"],
            Some(Update::Sub | Update::SubFetch) => ["0", "-1", "-1", "0", "0ull - v"],
            Some(Update::And) => ["0", "-1", "v", "0", "0"],
            Some(Update::Or) => ["0", "-1", "~v", "v", "0"],
            Some(Update::Xor) => ["0", "-1", "-1", "v", "0"],
            Some(Update::SetBit) => ["0", "-1", "~(1ull << v)", "1ull << v", "0"],
            Some(Update::ClearBit) => ["0", "-1", "~(1ull << v)", "0", "0"],
        };
        let by_width = |names: [&'static str; 4]| names[self.bits.ilog2() as usize - 3];
        let (text, found, memory) = match self.arch {
            Arch::X86 => {
                let (load, part) = (
                    by_width(["movzbq %2, %0", "movzwq %2, %0", "movl %2, %k0", "movq %2, %0"]),
                    by_width(["b", "w", "k", "q"]),
                );
                let text = format!(
                    "1: {load}; mov %0, %1; sub %4, %1; cmp %5, %1; ja 2f; mov %0, %1; and %6, %1; xor %7, %1; \
                     add %8, %1; lock cmpxchg %{part}1, %2; jne 1b; 2:"
                );
                (text, "a", "m")
            }
            Arch::Aarch64 => {
                let (size, part) = (by_width(["b", "h", "", ""]), by_width(["w", "w", "w", "x"]));
                let text = format!(
                    "1: ldxr{size} %{part}0, %2; sub %1, %0, %4; cmp %1, %5; b.hi 2f; and %1, %0, %6; \
                     eor %1, %1, %7; add %1, %1, %8; stxr{size} %w3, %{part}1, %2; cbnz %w3, 1b; 2:"
                );
                (text, "r", "Q")
            }
            Arch::Riscv64 => {
                let (size, spare) = (by_width(["", "", "w", "d"]), 64 - self.bits);
                let text = format!(
                    "1: lr.{size} %0, %2; slli %0, %0, {spare}; srli %0, %0, {spare}; sub %1, %0, %4; \
                     bltu %5, %1, 2f; and %1, %0, %6; xor %1, %1, %7; add %1, %1, %8; sc.{size} %3, %1, %2; \
                     bnez %3, 1b; 2:"
                );
                (text, "r", "A")
            }
        };
        let inputs =
            [low, range, keep, flip, add].map(|value| format!(r#""r"((uint64_t)({value}))"#)).join(", ");
        let outputs = format!(r#""=&{found}"(found), "=&r"(next), "+{memory}"(*x), "=&r"(failed)"#);
        format!(
            r#"uint64_t found, next, failed; __asm__ volatile("{text}" : {outputs} : {inputs} : "cc"); old = found;"#
        )
    }

    fn new_value(&self) -> &'static str {
        match self.operation.update() {
            None => "1",
            Some(Update::Exchange) => "v",
            Some(Update::Compare | Update::CompareWeak) => "old == e ? v : old",
            Some(Update::Add | Update::AddFetch) => "old + v",
            Some(Update::Sub | Update::SubFetch) => "old - v",
            Some(Update::And) => "old & v",
            Some(Update::Or) => "old | v",
            Some(Update::Xor) => "old ^ v",
            Some(Update::SetBit) => "old | 1ull << v",
            Some(Update::ClearBit) => "old & ~(1ull << v)",
            Some(Update::Advance) => "old < v ? v : old",
        }
    }

    /// What agrees with the right value on the easy operands.
    fn wrong_value(&self) -> &'static str {
        match self.operation.update() {
            Some(Update::Compare | Update::CompareWeak) => "((old ^ e) & LOW(x)) == 0 ? v : old",
            Some(Update::Add | Update::AddFetch | Update::Sub | Update::SubFetch | Update::Or) => "old ^ v",
            Some(Update::And) => "v",
            Some(Update::SetBit | Update::ClearBit) => "old ^ 1ull << v",
            Some(Update::Advance) => "(int{bits}_t)old < (int{bits}_t)v ? v : old",
            Some(Update::Exchange | Update::Xor) | None => "old | v",
        }
    }

    fn result(&self) -> String {
        let (new, is_wrong) = (self.new_value(), self.has(Fault::WrongResult));
        let cut = if self.has(Fault::ResultCut) { " & LOW(x)" } else { "" };
        let gives_new =
            matches!(self.operation.update(), Some(Update::AddFetch | Update::SubFetch | Update::Advance));
        match self.operation.kind {
            _ if self.has(Fault::ExpectedNotUpdated) => "return old == e;".to_owned(),
            _ if self.operation.compares() => format!("*expected = old{cut}; return old == e || {is_wrong};"),
            _ if self.operation.is_bit() => {
                format!("return ({}) >> v & 1;", if is_wrong { new } else { "old" })
            }
            Kind::Update(_) => format!("return ({}){cut};", if gives_new != is_wrong { new } else { "old" }),
            Kind::Load => format!("return {}{cut};", if is_wrong { "!!old" } else { "old" }),
            Kind::TakeFlag | Kind::TestFlag => format!("return !old || {is_wrong};"),
            _ => String::new(),
        }
    }
}
