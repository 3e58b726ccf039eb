//! What expanded programs compute, and the shape of their code.

mod interpreter;
mod random;

use crate::base::arch::MemoryModel;
use crate::engines::explore::{Options, explore};
use crate::program::{Fault, Fence, Op, Operation, Order, Program};
use crate::read::backend::Backend;
use crate::read::input::{ErrorKind, Source};
use crate::read::lang::Test;
use crate::translate::expand::{ExpandError, expand};

const PRELUDE: &str = "\
name: t
shared:
  x: atomic u32 = 5
  small: atomic u8 = 250
  wide: atomic u64
  ring: atomic u16[4]
  data: plain u8
  slot: plain u32[4] = {10, 11, 12}
  f: flag
functions:
  bump(n): n = n + 1; return n
  fresh(): total += 3; return total
  put(place, v): i = 0; place = v
  first(array): return array[0]
  load(order): return atomic_load(x, order)
  pick(c): if (c) { while (1) { return 7 } } if (c == 9) return 8
threads:
";

fn test(body: &str, observe: &str) -> Test {
    let text = format!("{PRELUDE}  a: |\n    {}\nobserve: {observe}\n", body.replace('\n', "\n    "));
    Test::parse(Source::new("t.yaml", text)).unwrap_or_else(|error| panic!("{error}"))
}

fn backend(ops: &str) -> Backend {
    Backend::parse(Source::new("b.yaml", format!("name: b\nextends: stdatomic\nops:\n  {ops}"))).unwrap()
}

/// The one outcome of a single thread, or its failure.
fn result(program: &Program) -> Result<Vec<u64>, String> {
    let exploration = explore(program, MemoryModel::Sc, &Options { unroll: 1000, ..Options::default() });
    assert_eq!(exploration.cut_short, None);
    match (&exploration.failures[..], &exploration.outcomes[..]) {
        ([], [only]) => Ok(only.values.clone()),
        ([witness], _) => Err(format!("{:?}", witness.failure)),
        _ => panic!("one thread has one execution: {exploration:?}"),
    }
}

#[test]
fn code_computes_what_the_language_says_in_both_base_backends() {
    let cases: &[(&str, &str, &[u64])] = &[
        ("r = 1 + 2 * 3 << 1 | 1; s = 7 - 2 - 1; t = 1 < 2 == 1", "a.r, a.s, a.t", &[15, 4, 1]),
        ("r = 0 - 1 > 0; s = ~0 >> 60; t = -2 % 7", "a.r, a.s, a.t", &[1, 15, 0]),
        ("data = 257; r = data; write(small, 256 + 3); s = read(small)", "a.r, a.s", &[1, 3]),
        (
            "r = add_fetch(small, 10); s = sub_fetch(small, 5); t = fetch_sub(x, 6)",
            "a.r, a.s, a.t, x",
            &[4, 255, 5, 0xffff_ffff],
        ),
        ("e = 4; r = compare_exchange(x, e, 9)", "a.r, a.e, x", &[0, 5, 5]),
        ("e = 0x100000005; r = compare_exchange(x, e, 9)", "a.r, a.e, x", &[1, 0x1_0000_0005, 9]),
        ("e = 5; e = compare_exchange(x, e, e + 1)", "a.e, x", &[1, 6]),
        ("r = compare_exchange(x, 5, 6); s = compare_exchange(x, 5, 7)", "a.r, a.s, x", &[1, 0, 6]),
        (
            "r = compare_exchange(x, slot[1], 6); s = compare_exchange(x, slot[1], 7)",
            "a.r, a.s, x, slot[1]",
            &[0, 1, 7, 5],
        ),
        ("r = monotonic_advance(x, 3); s = monotonic_advance(x, 8)", "a.r, a.s, x", &[5, 8, 8]),
        ("r = monotonic_advance(small, 256 + 251)", "a.r, small", &[251, 251]),
        (
            "r = unlocked_test_flag(f); s = test_set_flag(f); t = test_set_flag(f)",
            "a.r, a.s, a.t, f",
            &[1, 1, 0, 1],
        ),
        ("test_set_flag(f); clear_flag(f)", "f", &[0]),
        ("test_set_flag(f); init_flag(f); init(x, 2)", "f, x", &[0, 2]),
        ("n = 1; r = n + bump(n) * 10 + n * 100", "a.r", &[221]),
        ("for (i = 0; i < 3; i++) r += fresh()", "a.r", &[9]),
        ("i = 2; put(slot[i++], 7); put(slot[i], bump(i))", "slot, a.i", &[10, 11, 7, 4, 4]),
        ("i = 1; slot[i] = bump(i); slot[i++] += 5", "slot, a.i", &[10, 2, 17, 0, 3]),
        ("r = first(slot) + load(acquire) + bump(41)", "a.r", &[57]),
        ("r = pick(1); s = 3; s = pick(0)", "a.r, a.s", &[7, 0]),
        (
            "r = 0 && fetch_add(x, 1); s = 2 || fetch_add(x, 1); t = r ? 1 / r : 4",
            "a.r, a.s, a.t, x",
            &[0, 1, 4, 5],
        ),
        ("for (;;) { if (++i > 4) break; if (i % 2) continue; r += i }", "a.r", &[6]),
        ("do { i++; continue; r = 1 } while (i < 3)", "a.i, a.r", &[3, 0]),
        ("if ((r = read(x)) == 5) return\nr = 0", "a.r", &[5]),
        ("r = 1 +\n  2\ns = (r\n  * 2)\nif (r == 4) t = 1\nelse t = 2", "a.r, a.s, a.t", &[3, 6, 2]),
    ];
    for backend in ["traditional", "stdatomic"].map(|name| Backend::find(name).unwrap()) {
        for (body, observe, expected) in cases {
            let program = expand(&test(body, observe), &backend).unwrap();
            assert_eq!(result(&program).as_deref(), Ok(*expected), "{body} with {}", backend.name);
        }
    }
}

#[test]
fn faults_are_checked_even_where_the_value_is_unused_or_constant() {
    let backend = Backend::find("stdatomic").unwrap();
    for (body, fault) in [
        ("assert(read(x) == 4)", Fault::Assertion),
        ("assert(0)", Fault::Assertion),
        ("r = 2; assert(r && r - 2)", Fault::Assertion),
        ("r = 1 / 0", Fault::DivisionByZero),
        ("put(r, 1 % read(wide))", Fault::DivisionByZero),
        ("r = 1 << 64", Fault::ShiftTooFar),
        ("r = 1 >> read(small)", Fault::ShiftTooFar),
        ("slot[4] = 1", Fault::IndexOutOfRange),
        ("read(ring[-1])", Fault::IndexOutOfRange),
    ] {
        let failure = result(&expand(&test(body, "x"), &backend).unwrap()).unwrap_err();
        assert!(failure.contains(&format!("{fault:?}")), "{body}: {failure}");
    }
}

#[test]
fn a_users_operation_behaves_as_a_function_of_the_locations_width() {
    for (ops, body, expected) in [
        (
            "exchange(x, v): v = v + 1; atomic_store(x, v, relaxed); return v + 256",
            "s = 255; r = exchange(small, s)",
            [0, 255, 0],
        ),
        ("exchange(x, v): return v == 1", "s = 257; r = exchange(small, s)", [1, 257, 250]),
        (
            "compare_exchange(x, e, n): e = 3; x = n; return 8",
            "s = 1; r = compare_exchange(small, s, s)",
            [1, 3, 1],
        ),
        ("read(x): n += 2; return n", "for (s = 0; s < 2; s++) r += read(small)", [4, 2, 250]),
    ] {
        let program = expand(&test(body, "a.r, a.s, small"), &backend(ops)).unwrap();
        assert_eq!(result(&program), Ok(expected.to_vec()), "{ops}");
    }
}

#[test]
fn random_code_agrees_with_a_direct_interpreter() {
    let backends = ["traditional", "stdatomic"].map(|name| Backend::find(name).unwrap());
    let mut finished = 0;
    for seed in 0..600 {
        let body = random::body(seed);
        let test = test(&body, "a.r, a.s, a.t, x, small, wide, ring, data, slot");
        let expected = interpreter::run(&test);
        let found = result(&expand(&test, &backends[seed as usize % 2]).unwrap());
        assert_eq!(found.ok(), expected, "{body}");
        finished += usize::from(expected.is_some());
    }
    assert!((300..600).contains(&finished), "{finished} of the programs end without a fault");
}

fn ops(body: &str, backend: &str) -> Vec<Op> {
    let program = expand(&test(body, "x"), &Backend::find(backend).unwrap()).unwrap();
    program.threads[0].code.iter().map(|instruction| instruction.op).collect()
}

#[test]
fn each_variant_changes_one_thing() {
    let orders = |backend| -> Vec<Option<Order>> {
        let order = |op| match op {
            Op::Load { order, .. } | Op::Store { order, .. } => Some(order),
            Op::Fence(Fence::Compiler) => None,
            other => panic!("{other:?}"),
        };
        ops("read(x); write(x, 1)", backend).into_iter().map(order).collect()
    };
    let (relaxed, acquire, seq_cst) = (Some(Order::Relaxed), Some(Order::Acquire), Some(Order::SeqCst));
    assert_eq!(orders("traditional"), [relaxed, relaxed]);
    assert_eq!(orders("stdatomic"), [seq_cst, relaxed]);
    assert_eq!(orders("stdatomic-seq-cst"), [seq_cst, seq_cst]);
    assert_eq!(orders("stdatomic-relaxed-read"), [relaxed, relaxed]);
    assert_eq!(orders("stdatomic-acquire-read"), [acquire, relaxed]);
    assert_eq!(orders("stdatomic-relaxed-read-barrier"), [None, relaxed, None, relaxed]);
}

#[test]
fn dependencies_are_kept_as_written_and_none_is_added() {
    let branches = |body| ops(body, "stdatomic").iter().filter(|op| matches!(op, Op::Branch { .. })).count();
    assert_eq!(branches("if (read(x)) {} write(x, 1)"), 1);
    assert_eq!(branches("r = read(x) && 1"), 1);
    assert_eq!(branches("r = read(x); assert(r == 5 || !(r && r / 2)); r = 1 / r"), 0);
    assert_eq!(branches("compare_exchange(x, r, 1); write(wide, 1)"), 0);
    let fake = ops("r = read(x); write(wide, r ^ r)", "stdatomic");
    assert!(matches!(fake[..], [Op::Load { .. }, Op::Binary { .. }, Op::Store { .. }]), "{fake:?}");
}

#[test]
fn an_access_comes_from_its_line_and_the_operation_that_the_test_called() {
    let program =
        expand(&test("r = add_fetch(x, 1)\ns = load(relaxed)", "x"), &Backend::find("stdatomic").unwrap())
            .unwrap();
    let accesses = program.threads[0].code.iter().filter(|instruction| instruction.op.access().is_some());
    let origins: Vec<_> =
        accesses.map(|instruction| (instruction.origin.line, instruction.origin.operation)).collect();
    assert_eq!(origins, [(19, Some(Operation::AddFetch)), (15, None)]);
}

#[test]
fn identical_threads_get_identical_code() {
    let body = "r = fresh(); while (!compare_exchange(x, r, pick(r))) {}";
    let test = Test::parse(Source::new("t.yaml", format!("{PRELUDE}  a: {body}\n  b: {body}\nobserve: b.r")))
        .unwrap();
    let threads = expand(&test, &Backend::find("traditional").unwrap()).unwrap().threads;
    let ops =
        |thread: usize| threads[thread].code.iter().map(|instruction| instruction.op).collect::<Vec<_>>();
    assert_eq!((ops(0), threads[0].registers), (ops(1), threads[1].registers));
}

#[test]
fn a_missing_operation_is_named() {
    let partial =
        Backend::parse(Source::new("b.yaml", "name: b\nops:\n  read(x): return volatile_load(x)")).unwrap();
    assert!(expand(&test("read(x)", "x"), &partial).is_ok());
    let error = expand(&test("add_fetch(x, 1)", "x"), &partial).unwrap_err();
    assert!(matches!(error, ExpandError::Lacks { operation: Operation::FetchAdd, .. }), "{error}");
}

#[test]
fn operations_that_multiply_or_nest_are_refused() {
    let chain = ["read", "read_acquire", "read_membarrier"];
    let multiplying = |callee: &str| format!("{} return 0", format!("{callee}(x);").repeat(100));
    let nesting = |callee: &str| format!("return {}{callee}(x)", "!".repeat(100));
    for body in [&multiplying as &dyn Fn(&str) -> String, &nesting] {
        let ops = chain
            .iter()
            .zip([chain[1], chain[2], "volatile_load"])
            .map(|(op, callee)| format!("{op}(x): {}\n  ", body(callee)));
        let error = expand(&test("r = read(x)", "x"), &backend(&ops.collect::<String>())).unwrap_err();
        assert!(
            matches!(&error, ExpandError::TooLarge(error) if error.kind() == ErrorKind::Limit),
            "{error}"
        );
    }
}
