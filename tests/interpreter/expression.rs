//! Random C expressions. None has a side effect or undefined behaviour.

use std::fmt;

use fastrand::Rng;

/// A type of prelude.c: its kind is `i`, `u` or `f`.
#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    kind: char,
    pub bits: u32,
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.kind, self.bits)
    }
}

impl Type {
    pub const I32: Type = Type { kind: 'i', bits: 32 };
    pub const I64: Type = Type { kind: 'i', bits: 64 };
    pub const F64: Type = Type { kind: 'f', bits: 64 };

    pub fn any(random: &mut Rng) -> Type {
        match random.u8(..40) {
            0 => Type { kind: 'f', bits: 128 },
            1..5 => Type { bits: 128, ..Type::integer(random) },
            _ => Type::lane(random),
        }
    }

    /// One that fits in a vector.
    pub fn lane(random: &mut Rng) -> Type {
        if random.u8(..4) == 0 {
            Type { kind: 'f', bits: 32 << random.u8(..2) }
        } else {
            Type::integer(random)
        }
    }

    fn integer(random: &mut Rng) -> Type {
        Type { kind: if random.bool() { 'i' } else { 'u' }, bits: 8 << random.u8(..4) }
    }

    pub fn is_float(self) -> bool {
        self.kind == 'f'
    }

    /// The type in which its arithmetic wraps.
    fn wrapping(self) -> Type {
        Type { kind: 'u', bits: self.bits.max(32) }
    }

    /// `value`, of the type `from`, as this type. A number that does not fit an integer becomes 1.
    pub fn convert(self, from: Type, value: &str) -> String {
        if !from.is_float() || self.is_float() {
            return format!("({self})({value})");
        }
        let limit = format!("0x1p{}f", (self.bits - u32::from(self.kind == 'i')).min(127));
        let least = if self.kind == 'i' { format!("-{limit}") } else { "-1".to_owned() };
        format!("({{ {from} x = {value}; ({self})(x > {least} && x < {limit} ? x : 1); }})")
    }
}

/// Something that can be read.
pub type Variable = (Type, String);

pub struct Expressions<'a> {
    pub random: &'a mut Rng,
    pub variables: &'a [Variable],
    /// It keeps to what compilers vectorise.
    pub simple: bool,
}

impl Expressions<'_> {
    fn one_of(&mut self, words: &'static str) -> &'static str {
        self.random.choice(words.split(' ').collect::<Vec<_>>()).unwrap()
    }

    fn constant(&mut self, of: Type) -> String {
        let number = match self.random.u8(..4) {
            0 => self.random.i64(-i64::MAX..),
            1 => (1 << self.random.u32(..of.bits.min(63))) - self.random.i64(0..2),
            _ => self.random.i64(-9..40),
        };
        format!("({of})({number}{})", if of.is_float() { " / 4.0" } else { "" })
    }

    pub fn of(&mut self, to: Type, depth: u32) -> String {
        if depth == 0 {
            let (from, name) = self.random.choice(self.variables).unwrap();
            return if self.random.u8(..6) == 0 { self.constant(to) } else { to.convert(*from, name) };
        }
        if self.random.u8(..6) == 0 {
            let from = if self.simple { Type::lane(self.random) } else { Type::any(self.random) };
            return to.convert(from, &self.of(from, depth));
        }
        let depths = [depth - 1, self.random.u32(..depth)];
        let [a, b] = depths.map(|depth| self.of(to, depth));
        let value = match self.random.u8(..12) {
            0 => format!("a {} b", self.one_of("< <= > >= == !=")),
            1 => format!("a {} b ? a : b", self.one_of("< > <= >=")),
            2 => format!("{} ? a : b", self.condition(depth - 1)),
            _ if to.is_float() => self.float(to),
            _ => self.integer(to),
        };
        format!("({{ {to} a = {a}, b = {b}; ({to})({value}); }})")
    }

    pub fn condition(&mut self, depth: u32) -> String {
        let of = self.random.choice(self.variables).unwrap().0;
        let test = format!("({} {} {})", self.of(of, depth), self.one_of("< <= > >= == !="), self.of(of, 0));
        match self.random.u8(..5) {
            0 if !self.simple => format!("({test} {} {})", self.one_of("&& ||"), self.condition(0)),
            1 => format!("!{test}"),
            _ => test,
        }
    }

    /// An operation on `a` and `b`.
    fn float(&mut self, of: Type) -> String {
        let suffix = if of.bits == 32 { "f" } else { "" };
        match self.random.u8(..10) {
            0 => "-a".to_owned(),
            1 => format!("a * b {} a", self.one_of("+ -")),
            2 if of.bits < 128 => format!("__builtin_sqrt{suffix}(__builtin_fabs{suffix}(a))"),
            3 if of.bits < 128 => format!("__builtin_copysign{suffix}(a, b)"),
            4 => {
                format!("__builtin_{}(a, b)", self.one_of("isless isgreaterequal isunordered islessgreater"))
            }
            _ => format!("a {} b", self.one_of("+ - * /")),
        }
    }

    fn integer(&mut self, of: Type) -> String {
        let (wide, last) = (of.wrapping(), of.bits - 1);
        let count =
            if self.random.bool() { format!("(b & {last})") } else { self.random.u32(..=last).to_string() };
        let long = if of.bits > 32 { "ll" } else { "" };
        match self.random.u8(..if self.simple { 12 } else { 18 }) {
            0 => format!("({wide})a << {count}"),
            1 => format!("a >> {count}"),
            2 => format!("{}({wide})a {} b", self.one_of("~ -"), self.one_of("& | ^")),
            3 => format!("a {} {}", self.one_of("/ %"), self.random.u8(2..100)),
            4 => format!("a > b ? ({wide})a - b : ({wide})b - a"),
            5 if of.bits < 128 => {
                let double = Type { bits: of.bits * 2, ..of };
                match self.random.bool() {
                    true => format!("({})({double})a * ({double})b >> {}", double.wrapping(), of.bits),
                    false => format!("(({double})a + b + 1) >> 1"),
                }
            }
            12 | 13 => format!("b == 0 || b == ({of})-1 ? a : a {} b", self.one_of("/ %")),
            14 => format!("({wide})(u{0})a << {count} | (u{0})a >> (-{count} & {last})", of.bits),
            15 => format!("__builtin_{}{long}(a | 1 << 6)", self.one_of("clz ctz popcount parity ffs clrsb")),
            16 => format!("__builtin_bswap{}(a)", of.bits.clamp(16, 64)),
            17 if of.bits < 128 => {
                format!(
                    "({{ {of} o; __builtin_{}_overflow(a, b, &o) ? ~o : o; }})",
                    self.one_of("add sub mul")
                )
            }
            _ => format!("({wide})a {} b", self.one_of("+ + - - * & | ^")),
        }
    }
}
