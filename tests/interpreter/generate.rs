//! Random C programs of one thread, which mix all that they compute into a checksum.

use fastrand::Rng;
use itertools::Itertools;

use crate::expression::{Expressions, Type, Variable};

const FUNCTIONS: usize = 6;
const ARRAYS: usize = 6;
const STRUCTS: usize = 3;

struct Generator {
    random: Rng,
    /// What is in scope, and may be written.
    variables: Vec<Variable>,
    /// The type of each array's 64 elements.
    arrays: Vec<Type>,
    /// The types of each structure's fields.
    structs: Vec<Vec<Type>>,
    /// The structure that each function so far takes and returns, and its other parameters.
    functions: Vec<(usize, Vec<Type>)>,
}

pub fn program(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let arrays = (0..ARRAYS).map(|_| Type::lane(&mut random)).collect_vec();
    let variables = (0..6).map(|index| (Type::any(&mut random), format!("g{index}"))).collect_vec();
    let mut fields = || {
        let (same, alike) = (Type::lane(&mut random), random.bool());
        (0..random.usize(1..6)).map(|_| if alike { same } else { Type::any(&mut random) }).collect_vec()
    };
    let structs = (0..STRUCTS).map(|_| fields()).collect_vec();
    let mut it = Generator { random, variables, arrays, structs, functions: Vec::new() };

    let mut text = include_str!("prelude.c").to_owned();
    let (mut start, mut end) = (format!("seed = {seed};\n"), String::new());
    for (of, name) in &it.variables {
        let storage = it.random.choice(["", "static", "_Thread_local", "static _Thread_local"]).unwrap();
        text += &format!("{storage} {of} {name} = {};\n", it.random.u8(..3));
        start += &format!("{name} += ({of})(next() % 100);\n");
        end += &format!("MIX({of}, {name});\n");
    }
    for (index, of) in it.arrays.iter().enumerate() {
        text += &format!("{of} array{index}[64];\n");
        start += &format!("for (int i = 0; i < 64; i++) array{index}[i] = next();\n");
        end += &format!("mix_bytes(array{index}, sizeof array{index});\n");
    }
    for (index, fields) in it.structs.iter().enumerate() {
        let fields = fields.iter().enumerate().map(|(field, of)| format!("{of} m{field};")).join(" ");
        text += &format!("struct s{index} {{ {fields} }};\n");
    }
    text.extend((0..FUNCTIONS).map(|_| it.function()));
    let calls = (0..FUNCTIONS).map(|function| it.call(function, "2")).join("\n");
    text + &format!("int main(void) {{\n{start}{calls}\n{end}return finish();\n}}\n")
}

impl Generator {
    fn expressions(&mut self) -> Expressions<'_> {
        Expressions { random: &mut self.random, variables: &self.variables, simple: false }
    }

    fn value(&mut self, of: Type) -> String {
        let depth = self.random.u32(1..4);
        self.expressions().of(of, depth)
    }

    /// With `fuel` to spare, it calls itself or an earlier one.
    fn function(&mut self) -> String {
        let (number, outside) = (self.functions.len(), self.variables.len());
        let shape = self.random.usize(..STRUCTS);
        let types = (0..self.random.usize(1..11)).map(|_| Type::any(&mut self.random)).collect_vec();
        let parameters = types.iter().enumerate().map(|(index, &of)| (of, format!("p{index}"))).collect_vec();
        let list = parameters.iter().map(|(of, name)| format!("{of} {name}")).join(", ");
        self.functions.push((shape, types));
        self.variables.extend(parameters.iter().cloned().chain(self.fields(shape, "s")));
        let callee = self.random.usize(..=number);
        let (before, call, after) = (self.block(4, 2), self.call(callee, "fuel - 1"), self.block(2, 1));
        let mixed = parameters.iter().map(|(of, name)| format!("MIX({of}, {name});")).join(" ");
        self.variables.truncate(outside);
        format!(
            "APART struct s{shape} f{number}(int fuel, struct s{shape} s, {list}) {{\n{before}\n\
             if (fuel > 0) {call}\n{after}\n{mixed}\nreturn s;\n}}\n"
        )
    }

    fn fields(&self, shape: usize, name: &str) -> Vec<Variable> {
        self.structs[shape].iter().enumerate().map(|(field, &of)| (of, format!("{name}.m{field}"))).collect()
    }

    fn call(&mut self, function: usize, fuel: &str) -> String {
        let (shape, types) = self.functions[function].clone();
        let fields =
            self.structs[shape].clone().into_iter().map(|of| self.expressions().of(of, 0)).join(", ");
        let arguments = types.into_iter().map(|of| self.expressions().of(of, 0)).join(", ");
        let mixed =
            self.fields(shape, "got").iter().map(|(of, name)| format!("MIX({of}, {name});")).join(" ");
        let hidden = if self.random.bool() { "volatile" } else { "" };
        format!(
            "{{ __typeof__(f{function}) *{hidden} callee = f{function};\n\
             struct s{shape} got = callee({fuel}, (struct s{shape}){{{fields}}}, {arguments}); {mixed} }}"
        )
    }

    fn block(&mut self, length: usize, depth: u32) -> String {
        (0..length).map(|_| self.statement(depth)).join("\n")
    }

    fn statement(&mut self, depth: u32) -> String {
        match self.random.u8(..if depth == 0 { 5 } else { 16 }) {
            0 => {
                let array = self.random.usize(..ARRAYS);
                format!("array{array}[{} & 63] = {};", self.value(Type::I32), self.value(self.arrays[array]))
            }
            1..5 => {
                let (of, name) = self.random.choice(&self.variables).unwrap().clone();
                format!("{name} = {}; MIX({of}, {name});", self.value(of))
            }
            5 => {
                let condition = self.expressions().condition(1);
                format!("if ({condition}) {{ {} }} else {{ {} }}", self.block(1, depth - 1), self.block(1, 0))
            }
            6 => {
                let mut case = |label| {
                    let end = if self.random.u8(..4) == 0 { "" } else { "break;" };
                    format!("case {label}: {} {end}", self.statement(0))
                };
                let cases = (0..7).map(&mut case).join("\n");
                format!(
                    "for (int k = 0; k < 3; k++) switch (({} ^ k) & 7) {{\n{cases} }}",
                    self.value(Type::I32)
                )
            }
            7 => {
                let kinds = [('i', Type::I32), ('l', Type::I64), ('d', Type::F64)];
                let chosen =
                    (0..self.random.usize(1..20)).map(|_| self.random.choice(kinds).unwrap()).collect_vec();
                let arguments = chosen.iter().map(|(_, of)| self.expressions().of(*of, 0)).join(", ");
                format!("mix_all(\"{}\", {arguments});", chosen.iter().map(|(letter, _)| letter).join(""))
            }
            8 => self.copy(),
            _ => self.vectorisable(),
        }
    }

    /// Clears a large structure, changes it, and copies it through the heap and a variable-length array.
    fn copy(&mut self) -> String {
        let (of, length) = (Type::lane(&mut self.random), self.random.usize(2..70));
        format!(
            "{{ struct big {{ {of} all[{length}]; }} first = {{0}}, *volatile heap = malloc(sizeof first);\n\
             first.all[(u32){} % {length}] = {}; *heap = first;\n\
             struct big stack[1 + (seed & 1)]; stack[0] = *heap; free(heap); mix_bytes(stack, sizeof first); }}",
            self.value(Type::I32),
            self.value(of)
        )
    }

    /// A loop that maps arrays to an array, or reduces them to a number.
    fn vectorisable(&mut self) -> String {
        let target = self.random.usize(..ARRAYS);
        let stride = self.random.choice([1, 1, 1, 1, 1, 2, 3, 4]).unwrap();
        let mut variables =
            vec![(Type::I32, "i".to_owned()), self.random.choice(&self.variables).unwrap().clone()];
        variables.retain(|(of, _)| of.bits < 128 && self.random.bool());
        for _ in 0..2 {
            let array = (target + self.random.usize(1..ARRAYS)) % ARRAYS;
            let index = if self.random.u8(..8) == 0 { "63 - i" } else { "i" };
            let element = |field| {
                format!(
                    "array{array}[{}]",
                    if stride == 1 { index.to_owned() } else { format!("{stride} * i + {field}") }
                )
            };
            variables.extend((0..stride).map(|field| (self.arrays[array], element(field))));
        }
        let (of, depth) = (self.arrays[target], self.random.u32(1..3));
        let count = self.random.choice(["16", "16", "(int)(seed & 15)"]).unwrap();
        let (reduces, sum) = (self.random.u8(..3) == 0, Type::lane(&mut self.random));
        let mut expressions = Expressions { random: &mut self.random, variables: &variables, simple: true };
        let head = format!("for (int i = 0, n = {count} * {}; i < n; i++)", if stride == 1 { 2 } else { 1 });
        if reduces {
            let term = expressions.of(sum, depth - 1);
            let step = match self.random.u8(..4) {
                0 => "all < term ? all : term".to_owned(),
                1 => "all > term ? all : term".to_owned(),
                _ if sum.is_float() => "all + term".to_owned(),
                _ => format!("(u64)all {} term", self.random.choice(["+", "+", "^"]).unwrap()),
            };
            return format!(
                "{{ {sum} all = 1; {head} {{ {sum} term = {term}; all = {step}; }} MIX({sum}, all); }}"
            );
        }
        let stores = (0..stride).map(|field| {
            format!("array{target}[{stride} * i + {field}] = {};", expressions.of(of, depth.min(4 / stride)))
        });
        format!("{head} {{ {} }} mix_bytes(array{target}, sizeof array{target});", stores.format(" "))
    }
}
