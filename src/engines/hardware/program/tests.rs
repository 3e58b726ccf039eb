use super::Launches;
use crate::base::arch::Isa;
use crate::program::findings::Status;

/// The first run observes x=1 and passes, and the second dies of SIGILL.
const RECORD: &str = "litmus-machine\t2\tcpu\tkernel\t-\nlitmus-runs 2 .\nlitmus-observed 783d31 .\n\
                      litmus-ended passed 0  .\nlitmus-run 5 .\nlitmus-ended killed 4 6869 .\nlitmus-run 5 .\nlitmus-done .";

fn read(record: &str, isa: Isa) -> Launches {
    let mut launches = Launches::new("board", Some(isa));
    record.lines().for_each(|line| launches.read(line));
    launches
}

#[test]
fn a_record_that_is_cut_or_damaged_never_passes() {
    let whole = read(RECORD, Isa::X86_64);
    assert!(whole.check().is_ok());
    let result = whole.result("").unwrap();
    assert_eq!(
        (result.status, result.outcomes.len(), result.hardware.unwrap().broken_runs),
        (Status::Broken, 1, 1)
    );

    let cut = (0..RECORD.len()).map(|end| RECORD[..end].to_owned());
    let lost_run = RECORD.replace("litmus-ended killed 4 6869 .\nlitmus-run 5 .\n", "");
    let lost_ending = RECORD.replace("litmus-ended killed 4 6869 .\n", "");
    for record in cut.chain([lost_run, lost_ending, RECORD.replace("killed", "kil")]) {
        let launches = read(&record, Isa::X86_64);
        assert!(launches.check().is_err(), "{record}");
        assert!(launches.result("").is_none_or(|result| result.status != Status::Ok), "{record}");
    }
}

#[test]
fn an_instruction_that_an_arm_lacks_is_no_failure_of_the_program() {
    let launches = read(RECORD, Isa::Aarch64);
    assert!(launches.refusal().is_some() && launches.result("").is_none());
}
