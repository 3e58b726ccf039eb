//! A backend's C runs as it would in a program: with its constructors, its stacks and the C library.

use crate::common::{Ran, Scratch, missing};
use crate::{ARM_GCC, RISCV_GCC, statuses};

const COUNTER: &str = "a: fetch_add(x, 1)\n  b: fetch_add(x, 1)\nforbid: x != 2";
/// The backend is free to make anything of these two calls.
const PAIR: &str = "a: fetch_or(x, 0)\n  b: r = fetch_and(x, 0)\nforbid: b.r == 99";
const INCREMENT: &str = "{type} old = *(volatile {type} *)x; *(volatile {type} *)x = old + v;";

/// A test with these threads, and a backend with this code and these operations.
fn project(threads: &str, code: &str, operations: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("test.yaml", format!("name: t\nshared: {{x: atomic u32}}\nthreads:\n  {threads}\n"));
    let operations: String =
        operations.iter().map(|(name, body)| format!("    {name}(x, v): |\n      {body}\n")).collect();
    let includes = "includes: [assert.h, pthread.h, stdlib.h, unistd.h]";
    scratch.write(
        "own.yaml",
        format!(
            "name: own\nextends: stdatomic\nc:\n  {includes}\n  code: |\n    {code}\n  ops:\n{operations}"
        ),
    );
    scratch
}

fn run(scratch: &Scratch, flags: &str) -> Ran {
    scratch.run(&format!("run test.yaml -b own.yaml -e compiled {flags}"))
}

/// The statuses on aarch64 and riscv64, with each set of flags in turn.
fn check(scratch: &Scratch, flags: [&str; 2], expected: [&str; 2]) {
    if !missing(&[ARM_GCC, RISCV_GCC]) {
        let [first, second] = flags;
        let ran = run(scratch, &format!("-a aarch64,riscv64 --cflags={first} --cflags={second} -f json"));
        assert_eq!(statuses(&ran), expected.repeat(2), "{}", ran.stdout);
    }
}

#[test]
fn threads_that_hash_their_stacks_take_different_locks() {
    let add = format!(
        "char mark; int *lock = &locks[(unsigned long)&mark / 4096 % LOCKS]; \
         while (__sync_lock_test_and_set(lock, 1)) {{}} {INCREMENT} __sync_lock_release(lock); return old;"
    );
    let scratch = project(COUNTER, "static int locks[LOCKS];", &[("fetch_add", &add)]);
    check(&scratch, ["-DLOCKS=53", "-DLOCKS=1"], ["broken", "ok"]);
}

#[test]
fn an_address_on_its_stack_or_among_its_variables_names_one_thread() {
    let add = format!(
        "STORAGE char mark; void *holder; \
         do holder = __sync_val_compare_and_swap(&owner, (void *)0, (void *)&mark); while (holder && holder != &mark); \
         __sync_synchronize(); {INCREMENT} __atomic_store_n(&owner, 0, __ATOMIC_RELEASE); return old;"
    );
    let code = "static void *owner;\n    #define OWN static __thread";
    let scratch = project(COUNTER, code, &[("fetch_add", &add)]);
    check(&scratch, ["-DSTORAGE=auto", "-DSTORAGE=static"], ["ok", "broken"]);
    check(&scratch, ["-DSTORAGE=OWN", "-DSTORAGE=static"], ["ok", "broken"]);
}

#[test]
fn constructors_run_first() {
    let code = "static volatile int alone; static pthread_mutex_t lock; \
                __attribute__((constructor)) static void start(void) { alone = ALONE; }";
    let add = format!(
        "if (!alone) pthread_mutex_lock(&lock); {INCREMENT} if (!alone) pthread_mutex_unlock(&lock); return old;"
    );
    check(&project(COUNTER, code, &[("fetch_add", &add)]), ["-DALONE=1", "-DALONE=0"], ["broken", "ok"]);
}

#[test]
fn a_store_goes_where_its_index_says() {
    let operations = [("fetch_or", "slots[next++] = 99; return 0;"), ("fetch_and", "return slots[2];")];
    let scratch = project(PAIR, "static volatile unsigned next = FIRST, slots[4];", &operations);
    check(&scratch, ["-DFIRST=1", "-DFIRST=2"], ["ok", "broken"]);
}

#[test]
fn a_node_on_a_stack_is_shared_with_whoever_finds_it() {
    let operations = [
        (
            "fetch_or",
            "volatile int woken = 0; __atomic_store_n(&waiter, &woken, __ATOMIC_RELEASE); while (!woken) {} return 0;",
        ),
        (
            "fetch_and",
            "volatile int *it; while (!(it = __atomic_load_n(&waiter, __ATOMIC_ACQUIRE))) {} *it = WAKE; return 0;",
        ),
    ];
    check(
        &project(PAIR, "static volatile int *waiter;", &operations),
        ["-DWAKE=1", "-DWAKE=0"],
        ["ok", "broken"],
    );
}

#[test]
fn a_false_assert_in_c_fails_at_the_line_of_its_call() {
    let operations = [
        ("fetch_or", "data = 1; __atomic_store_n(&ready, 1, ORDER); return 0;"),
        ("fetch_and", "if (__atomic_load_n(&ready, __ATOMIC_ACQUIRE)) assert(data); return 0;"),
    ];
    let scratch = project(PAIR, "static volatile int data, ready;", &operations);
    check(&scratch, ["-DORDER=__ATOMIC_RELEASE", "-DORDER=__ATOMIC_RELAXED"], ["ok", "broken"]);
    if !missing(&[ARM_GCC]) {
        let ran = run(&scratch, "-a aarch64 --cflags=-DORDER=__ATOMIC_RELAXED").exits(1);
        ran.prints("assertion").prints("in b (line 5)").prints("store to data");
    }
}

#[test]
fn a_call_that_is_not_modelled_is_named_with_its_thread_and_line() {
    if !missing(&[ARM_GCC]) {
        let scratch = project(PAIR, "", &[("fetch_and", "return 1 + chdir(\"/\");")]);
        run(&scratch, "-a aarch64").exits(3).prints("`chdir` is not modelled (thread b, line 5)");
    }
}

/// The assertion orders nothing, so the store after it can be what makes it fail.
#[test]
fn an_assertion_fails_by_load_buffering() {
    if !missing(&[RISCV_GCC]) {
        let scratch = Scratch::new();
        for (order, code) in [("relaxed", 1), ("acquire", 0)] {
            let a = format!("r = atomic_load(x, {order}); assert(r != 1); atomic_store(y, 1, relaxed);");
            let b = "r = atomic_load(y, acquire); atomic_store(x, r, relaxed);";
            let shared = "{x: atomic u32, y: atomic u32}";
            scratch.write("test.yaml", format!("name: t\nshared: {shared}\nthreads:\n  a: {a}\n  b: {b}\n"));
            let ran = scratch.run("run test.yaml -a riscv64 -e compiled").exits(code);
            ran.prints(if code == 1 { "false assertion in a (line 4)" } else { "1 ok" });
        }
    }
}

/// The first caller of each iteration gets 0, only if the counter starts afresh.
#[test]
fn hardware_resets_a_backends_own_variables() {
    if !missing(&["cc", "objdump"]) {
        let take = "return __sync_fetch_and_add(&taken, 1);";
        let threads = "a: r = fetch_or(x, 0)\n  b: r = fetch_or(x, 0)\nforbid: a.r + b.r != 1";
        let scratch = project(threads, "static unsigned taken;", &[("fetch_or", take)]);
        let ran = run(&scratch, "-e hardware --runs 1 --iterations 100 -f json").exits(0);
        assert_eq!(statuses(&ran), ["ok", "ok"]);
    }
}
