//! Values of 128 bits.

use std::fmt::Write;

use crate::answers::log;
use crate::habits::report;
use crate::refusals::refuses;

/// LLVM's issue 62652: a pair's load passed the store-exclusive of an earlier update.
#[test]
fn a_plain_load_of_a_pair_needs_an_acquire_to_stay_behind_an_exclusive_pair() {
    report("wide-load").prints("Observation wide-load Sometimes");
    report("wide-load-fixed").prints("Observation wide-load-fixed Never");
}

#[test]
fn an_update_of_a_pair_is_whole_and_a_plain_pair_tears() {
    let under = |variant: &str, write: &str, read: &str| {
        log(&format!(
            "AArch64 t\nVariant={variant}\n{{ __uint128_t x; 0:X0=x; 0:X4=1; 0:X5=2; 1:X0=x; 1:X4=9; 1:X5=9; }}\nP0 | P1;\n\
             {write} | {read};\nlocations [1:X2; 1:X3]"
        ))
    };
    let reading = |write, read| under("default", write, read);
    let (swap, plain) = ("CASP X2,X3,X4,X5,[X0]", "LDP X2,X3,[X0]");
    reading(swap, swap).prints("States 2\n1:X2=0; 1:X3=0;\n1:X2=1; 1:X3=2;\n");
    reading(swap, plain).prints("States 4\n");
    for (write, read) in [("STP X4,X5,[X0]", plain), ("STLP X4,X5,[X0]", "LDAP X2,X3,[X0]")] {
        under("default", write, read).prints("States 4\n");
        under("lse2", write, read).prints("States 2\n");
    }
    reading(swap, "LDXP X2,X3,[X0]").prints("States 4\n");
}

#[test]
fn a_location_of_128_bits_is_one_number() {
    log("AArch64 t\n{ __uint128_t x=0x20000000000000001; __int128 t[2]={-1,5}; 0:X0=x; 0:X1=t[1]; }\nP0;\n\
         LDP X2,X3,[X0];\nSTP X3,X2,[X1];\nlocations [t; 0:X3]\nforall x=36893488147419103233 /\\ t[0]=-1")
    .exits(0)
    .prints("0:X3=2; t={-1,18446744073709551618}; [x]=36893488147419103233; t[0]=-1;\nOk\n");
    refuses("AArch64 t\n{ uint64_t x=0x20000000000000001; }\nP0;", "at most 64 bits", "2:14");
}

#[test]
fn an_atomic_of_128_bits_in_c_neither_tears_nor_loses_a_carry() {
    let thread = "(_Atomic __uint128_t* x) { __uint128_t r = atomic_fetch_add(x, 0x8000000000000000); }";
    log(&format!("C t\n{{}}\nP0 {thread}\nP1 {thread}\nlocations [0:r]\nforall x=0x10000000000000000"))
        .exits(0)
        .prints("States 2\n0:r=0; [x]=18446744073709551616;\n0:r=9223372036854775808; [x]=18446744073709551616;\nOk\n");
    log("C t\n{}\nP0 (__int128* x) { atomic_store(x, -1); }\nP1 (__int128* x) { __int128 r = atomic_load(x); }\nlocations [1:r]")
        .prints("States 2\n1:r=-1;\n1:r=0;\n");
    log("C t\n{}\nP0 (__int128* x) { *x = 1; }\nP1 (__int128* x) { __int128 r = *x; }\nexists 1:r=1")
        .prints("\nUndef\n");
}

#[test]
fn a_compare_exchange_of_128_bits_compares_both_halves() {
    log("C t\n{ __int128 x=0x10000000000000007; }\nP0 (__int128* x) { __int128 e = 7;\n\
         int first = atomic_compare_exchange_strong(x, &e, 1); int second = atomic_compare_exchange_strong(x, &e, -2); }\n\
         locations [0:first; 0:second; x]")
    .prints("States 1\n0:first=0; 0:second=1; [x]=-2;\n");
}

#[test]
fn c_computes_with_128_bits_as_rust_does() {
    let mut random = fastrand::Rng::with_seed(128);
    let mut half = || [0, 1, u64::MAX, 1 << 63, random.u64(..)][random.usize(..5)];
    let (mut code, mut expected) = (String::new(), Vec::new());
    for _ in 0..12 {
        let [a, b] = [(); 2].map(|()| u128::from(half()) << 64 | u128::from(half()));
        let (n, (s, t)) = ((half() % 128) as u32 ^ (a as u32 & 64), (a as i128, b as i128));
        for (name, value) in [("a", a), ("b", b)] {
            write!(code, "{name} = (__uint128_t){:#x} << 64 | {:#x}; ", value >> 64, value as u64).unwrap();
        }
        code += "s = a; t = b;\n";
        for (expression, value) in [
            ("a + b".to_owned(), a.wrapping_add(b)),
            ("a - b".to_owned(), a.wrapping_sub(b)),
            ("a * b".to_owned(), a.wrapping_mul(b)),
            ("-a ^ ~b".to_owned(), a.wrapping_neg() ^ !b),
            ("a & -2".to_owned(), a & !1),
            (format!("a << {n}"), a << n),
            (format!("a >> {n}"), a >> n),
            (format!("s >> {n}"), (s >> n) as u128),
            (
                "(a < b) + 2 * (a >= b) + 4 * (a == b)".to_owned(),
                if a < b { 1 } else { 2 + 4 * u128::from(a == b) },
            ),
            (
                "(s > t) + 2 * (s <= t) + 4 * !s".to_owned(),
                if s > t { 1 } else { 2 } + 4 * u128::from(s == 0),
            ),
            ("a && (int)s".to_owned(), u128::from(s as i32 != 0)),
        ] {
            writeln!(code, "__uint128_t r{} = {expression};", expected.len()).unwrap();
            expected.push(format!("0:r{}={value}", expected.len()));
        }
    }
    log(&format!(
        "C t\n{{}}\nP0 () {{ __uint128_t a, b; __int128 s, t;\n{code} }}\nforall {}",
        expected.join(" /\\ ")
    ))
    .exits(0)
    .prints("Observation t Always");
    refuses("C t\n{}\nP0 () { __int128 a = 1; a = a / 2; }", "a division of 128 bits", "3:31");
}
