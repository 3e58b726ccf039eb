use super::*;

#[test]
fn the_critical_cycles_are_the_classic_tests() {
    let families = |threads| Cycle::critical(threads).iter().map(Cycle::family).collect_vec();
    // 2+2W, R, S, message passing, store buffering and load buffering.
    assert_eq!(
        families(2).into_iter().sorted().collect_vec(),
        ["rw-rw", "wr-wr", "ww-rr", "ww-rw", "ww-wr", "ww-ww"]
    );
    // The periodic table of litmus tests has 11 of three pairs, and 6 in which a thread only writes.
    assert_eq!(families(3).len(), 17);
    assert!(families(4).contains(&"w-rr-w-rr".to_owned()), "IRIW is missing");
}

#[test]
fn rotations_and_old_names_are_one_cycle() {
    let cycles = ["PodWW Coe PodWR Fre", "fre,podww,wse,podwr"].map(|text| text.parse::<Cycle>().unwrap());
    assert_eq!(cycles[0], cycles[1]);
}
