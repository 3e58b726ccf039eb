//! What the search of machine code saves on hides no failure: private memory, idle turns, guesses and cores.

use crate::cases::{ASSERTION, Cases, HANG, OK, check};
use crate::{project, results};

const EVERYWHERE: Cases = &[
    ("either_frees", OK),
    ("used_after_second_frees", "broken"),
    ("used_after_first_frees", "broken"),
    ("failed_try_ends", OK),
    ("failed_try_stores", ASSERTION),
    ("failed_swap_stores", ASSERTION),
    ("wakes", OK),
    ("wakes_before_the_signal", ASSERTION),
    ("count_unused", OK),
    ("count_picks_the_free", "use after free of b"),
    ("delay_ends", OK),
    ("delay_overflows", HANG),
    ("watchdog_assumed_away", OK),
    ("watchdog_hides_no_hang", HANG),
    ("watchdog_bounds_the_loop", OK),
    ("watchdog_barks", "broken"),
    ("watchdog_may_bark", "inconclusive"),
    ("slow_path_is_alike", OK),
    ("slow_path_is_noticed", ASSERTION),
    ("scribblers_released", OK),
    ("scribblers_stuck", HANG),
    ("relaxed_counter", OK),
];

#[test]
fn a_failure_is_found_in_what_looks_private_or_idle() {
    let Some(scratch) = project(&["aarch64-linux-gnu-gcc", "x86_64-linux-gnu-gcc"]) else { return };
    check(&scratch, "savings.c", EVERYWHERE, "-e compiled -a x86_64 --cflags -O0");
    let swaps = [
        ("failed_swap_is_overtaken", ASSERTION),
        ("failed_swap_is_fenced", OK),
        ("success_hides_a_write", ASSERTION),
        ("success_hides_sharing", ASSERTION),
        ("success_has_no_place", ASSERTION),
        ("success_hides_an_old_value", ASSERTION),
        ("success_hides_no_write", OK),
        ("success_hides_anothers_write", ASSERTION),
    ];
    check(&scratch, "savings.c", &[EVERYWHERE, &swaps].concat(), "-e compiled -a aarch64-lse");
    check(
        &scratch,
        "savings.c",
        &[EVERYWHERE, &[("count_skips_the_write", "never written")]].concat(),
        "-e c11",
    );
}

#[test]
fn a_vain_attempt_is_left_out_only_where_the_next_is_like_it() {
    let Some(scratch) = project(&["aarch64-linux-gnu-gcc"]) else { return };
    // At -O2, gcc also copies what follows the slow path, and so the two ways never meet.
    let options = "-e compiled -a aarch64-lse --cflags -O0";
    check(&scratch, "savings.c", &[("slow_path_is_alike", OK), ("slow_path_is_weaker", ASSERTION)], options);
    let executions = |without: &str| {
        let ran = scratch.run(&format!("run cases/slow_path_is_alike.yaml {options} {without} -f json"));
        results(&ran.exits(0))[0]["engines"][0]["executions"].as_u64().unwrap()
    };
    assert_eq!([executions(""), executions("--without retries")], [2, 4]);
}

#[test]
fn a_vain_attempt_is_kept_where_what_follows_it_is_weaker_or_never_ends() {
    let Some(scratch) = project(&["aarch64-linux-gnu-gcc", crate::RISCV_GCC]) else { return };
    let delay = ("slow_path_bounds_a_delay", HANG);
    check(
        &scratch,
        "savings.c",
        &[delay, ("slow_path_is_weaker_in_time", "`data == 2` is false")],
        "-e compiled -a riscv64",
    );
    check(
        &scratch,
        "savings.c",
        &[delay, ("retry_reads_its_own_write", ASSERTION)],
        "-e compiled -a aarch64",
    );
}

#[test]
fn a_dependency_that_a_wait_or_a_retry_drops_orders_nothing() {
    let Some(scratch) = project(&["aarch64-linux-gnu-gcc", crate::RISCV_GCC]) else { return };
    let on_arm = ["wait_drops_a_half", "wait_drops_an_acquire"];
    check(&scratch, "savings.c", &on_arm.map(|case| (case, "` is false")), "-e compiled -a aarch64");
    let cases = ["wait_drops_a_branch", "wait_drops_a_mask", "retry_forwards_a_constant"];
    check(&scratch, "savings.c", &cases.map(|case| (case, "` is false")), "-e compiled -a riscv64");
}

#[test]
fn a_read_that_waits_for_a_guess_does_not_hide_its_value() {
    let Some(scratch) = project(&["aarch64-linux-gnu-gcc", crate::RISCV_GCC]) else { return };
    let cases =
        [("nested_cycles", ASSERTION), ("nested_cycles_turned", ASSERTION), ("nested_cycles_cut", OK)];
    for options in ["-a aarch64", "-a riscv64", "-a riscv64 --without giving-up"] {
        check(&scratch, "savings.c", &cases, &format!("-e compiled {options}"));
    }
}

#[test]
fn cores_share_a_long_search_without_loss_or_overlap() {
    let Some(scratch) = project(&[]) else { return };
    check(&scratch, "savings.c", &[("every_order", OK), ("one_order", ASSERTION)], "-e compiled --jobs 4");
    for options in ["-e compiled --jobs 1", "-e compiled --jobs 4", "-e c11 --jobs 3"] {
        let results = results(&scratch.run(&format!("run cases/every_order.yaml {options} -f json")));
        assert_eq!(results[0]["engines"][0]["executions"], (1..=8).product::<u64>(), "with {options}");
    }
}

#[test]
fn the_order_in_which_children_end_counts_only_if_it_is_asked_for() {
    let Some(scratch) = project(&[crate::RISCV_GCC]) else { return };
    let options = "-e compiled -a riscv64";
    check(&scratch, "threads.c", &[("wait_named", OK), ("wait_order_at_last", ASSERTION)], options);
    let ran = scratch.run(&format!("run cases/wait_named.yaml {options} -f json"));
    assert_eq!(results(&ran.exits(0))[0]["engines"][0]["executions"], 1);
}
