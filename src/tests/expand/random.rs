//! Random code for one thread, rich in expressions that change the locals which they also read.

use fastrand::Rng;

pub(super) fn body(seed: u64) -> String {
    let mut writer = Writer { rng: Rng::with_seed(seed), loops: 0 };
    format!("r = 1; s = 5; t = 0x1fa\n{}", writer.statements(2))
}

struct Writer {
    rng: Rng,
    loops: usize,
}

impl Writer {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    fn local(&mut self) -> &'static str {
        self.pick(&["r", "s", "t"])
    }

    fn place(&mut self, scalars: &[&'static str], array: &str, depth: u32) -> String {
        match self.rng.u8(..12) {
            0 => format!("{array}[{}]", self.local()),
            1..4 => format!("{array}[{} & 3]", self.expression(depth)),
            _ => self.pick(scalars).to_owned(),
        }
    }

    fn atomic(&mut self, depth: u32) -> String {
        self.place(&["x", "small", "wide"], "ring", depth)
    }

    fn expression(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return self.pick(&["r", "s", "t", "r", "s", "0", "1", "5", "250"]).to_owned();
        };
        let (a, b, local) = (self.expression(depth), self.expression(depth), self.local());
        match self.rng.u8(..16) {
            0..4 => {
                format!("({a} {} {b})", self.pick(&["+", "-", "*", "^", "|", "<", "==", ">=", "&&", "||"]))
            }
            4 => format!("({a} {} ({b} & 64 | 1))", self.pick(&["/", "%", "<<", ">>"])),
            5 => format!("({}({a}))", self.pick(&["!", "~", "-"])),
            6 => format!("({a} ? {b} : {local})"),
            7 => format!("({local} {} {a})", self.pick(&["=", "+="])),
            8 => format!("({local}++)"),
            9 => format!("bump({local})"),
            10 => format!("(pick({a}) + fresh())"),
            11 => self.place(&["data"], "slot", depth),
            12 => format!("compare_exchange({}, {local}, {a})", self.atomic(depth)),
            13 => format!(
                "{}({}, {a})",
                self.pick(&["exchange", "fetch_add", "add_fetch", "monotonic_advance"]),
                self.atomic(depth)
            ),
            _ => a,
        }
    }

    fn statements(&mut self, depth: u32) -> String {
        (0..self.rng.u8(1..4)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        let value = self.expression(3);
        match self.rng.u8(..if depth == 0 { 6 } else { 9 }) {
            0..3 => format!("{} = {value}", self.local()),
            3 => format!("{} {} {value}", self.place(&["data"], "slot", 1), self.pick(&["=", "^="])),
            4 => format!("write({}, {value})", self.atomic(1)),
            5 => format!("assert({value} || {} || !(r && s))", self.expression(1)),
            6 | 7 => format!(
                "if ({value}) {{\n{}}} else {{\n{}}}",
                self.statements(depth - 1),
                self.statements(depth - 1)
            ),
            _ => {
                self.loops += 1;
                let (i, leave, body) = (
                    format!("i{}", self.loops),
                    self.pick(&["break", "continue"]),
                    self.statements(depth - 1),
                );
                format!("for ({i} = 0; {i} < 2; {i}++) {{\nif ({value}) {leave}\n{body}}}")
            }
        }
    }
}
