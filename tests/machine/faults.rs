//! What a fault reports and records, and the instructions that a chip lacks.

use ipu_asm::{MemoryFiles, Options, assemble};
use ipu_emulator::{Cause, FaultKind};
use ipu_isa::{Csr, Target, forms};

use crate::harness::{Program, SUPERVISOR, run_supervisor, run_workers, worker};

/// One of each form that ipu1 lacks, with the first chip that has it.
const LATER: [(Target, &str); 24] = [
    (Target::Ipu2, "f16v4hihov4amp $a0:1, $a2:3, $a4:5, 0"),
    (Target::Ipu2, "f16v4hihov4slic $a0:1, $a2:3, $a4:5, 0"),
    (Target::Ipu2, "f32sisov2amp $a0:1, $a2, $a4:5, 0"),
    (Target::Ipu2, "f32sisov2slic $a0:1, $a2, $a4:5, 0"),
    (Target::Ipu2, "sort4x16hi $a0, $a1:BL, $a2"),
    (Target::Ipu21, "f8v8hihov4amp $a0:1, $a2:3, $a4:5, 0"),
    (Target::Ipu21, "f8v8hihov4slic $a0:1, $a2:3, $a4:5, 0"),
    (Target::Ipu21, "f16v2tof8 $a0, $a1"),
    (Target::Ipu21, "f16v8tof8 $a0:1, $a4:7"),
    (Target::Ipu21, "f8v2tof16 $a0, $a1"),
    (Target::Ipu21, "f8v4tof16 $a0:1, $a2"),
    (Target::Ipu21, "f8v4class $a0, $a1"),
    (Target::Ipu21, "ldb8 $a0, $m13, $m15, $m15"),
    (Target::Ipu21, "ldb8 $a0, $m13, $m15, 1"),
    (Target::Ipu21, "ldb8step $a0, $m13, $m0+=, $m15"),
    (Target::Ipu21, "ldb8step $a0, $m13, $m0+=, 1"),
    (Target::Ipu21, "roll8l $a0, $a1, $a2"),
    (Target::Ipu21, "roll8r $a0, $a1, $a2"),
    (Target::Ipu21, "shuf8x8hi $a0, $a1, $a2"),
    (Target::Ipu21, "shuf8x8lo $a0, $a1, $a2"),
    (Target::Ipu21, "sort8x8hi $a0, $a1, $a2"),
    (Target::Ipu21, "sort8x8lo $a0, $a1, $a2"),
    (Target::Ipu21, "sort8 $a0, $a1"),
    (Target::Ipu21, "swap8 $a0, $a1"),
];

#[test]
fn a_later_chips_instruction_faults_and_names_that_chip() {
    let later = forms().filter(|form| form.first_target() > Target::Ipu1);
    assert_eq!(later.count(), LATER.len());
    for (needed, code) in LATER {
        let source = Program::worker(code);
        let word = source.machine().words(source.start(), 1)[0];
        for &target in Target::ALL {
            let program = Program::worker_on(target, &format!(".long {word}"));
            let cause = program
                .machine()
                .workers(0..6, program.start())
                .run()
                .cause();
            let expected = (target < needed).then_some(Cause::NeedsTarget(needed));
            assert_eq!(cause, expected, "{code} on {target}");
            if let Some(cause) = cause {
                assert_eq!(cause.kind(), FaultKind::InvalidInstr);
                assert!(cause.to_string().contains(&format!("{needed} ")), "{cause}");
            }
        }
    }
}

#[test]
fn a_later_chips_instruction_does_not_assemble() {
    for (needed, code) in LATER {
        let files = MemoryFiles::new().with("test.S", code);
        for &target in Target::ALL {
            match assemble("test.S", &files, &Options::new(target)) {
                Ok(_) => assert!(target >= needed, "{code} on {target}"),
                Err(error) => {
                    let message = format!("needs {needed}, but the target is {target}");
                    assert!(error.to_string().contains(&message), "{error}");
                }
            }
        }
    }
}

#[test]
fn exchange_and_wider_syncs_say_that_they_need_other_tiles() {
    for code in ["send 1, 2, 3", "sync 3", "sans 0"] {
        let message = run_supervisor(code).cause().expect(code).to_string();
        assert!(message.contains("this one runs alone"), "{message}");
    }
}

/// Code whose second instruction faults in any context, with its ETYPE (manual, table 4.8) and the
/// context status that it leaves (table 4.10).
const EXCEPTIONS: [(&str, u32, u32); 7] = [
    ("nop; trap 0", 2, 2),
    ("nop; trap 1", 3, 2),
    ("setzi $m1, 0x4c100; ld32 $m0, $m1, 0", 6, 3),
    ("nop; ld32 $m0, $m15, 0", 8, 3),
    ("nop; get $m0, 0x10", 9, 3),
    ("nop; br $m15", 10, 3),
    ("nop; .long 0", 12, 3),
];

#[test]
fn a_fault_records_its_type_and_stays_at_its_instruction() {
    for (code, etype, status) in EXCEPTIONS {
        for (run, context, csr, shift) in [
            (run_supervisor(code), SUPERVISOR, Csr::Ssr, 0),
            (run_workers([2], code), worker(2), Csr::Wsr, 6),
        ] {
            let tile = run.machine.tile;
            assert_eq!(tile.csr(context, csr).unwrap() >> 4, etype, "{code}");
            assert_eq!(tile.pc(context).0, 0x4c004, "{code}");
            let statuses = tile.csr(SUPERVISOR, Csr::CtxtSts).unwrap();
            assert_eq!(statuses >> shift & 3, status, "{code}");
        }
    }
}

#[test]
fn a_fault_in_a_repeat_body_sets_erpt() {
    let traps = "setzi $a0, 1; uput $FP_CTL, $a0";
    let invalid = "{ nop; f32div $a0, $a1, $a1 }";
    for (repeat, erpt) in [("", 0), ("nop; rpt 2, 0;", 1 << 9)] {
        let tile = run_workers([2], &format!("{traps}; {repeat} {invalid}"))
            .machine
            .tile;
        assert_eq!(tile.csr(worker(2), Csr::Wsr), Some(erpt | 5 << 4 | 2));
    }
}
