//! `ipu explain`, and the pages that are made from the same entries.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use ipu_devtools::reference::{self, Topic, look_up};
use ipu_isa::Csr;
use serde_json::json;

use crate::workspace::Workspace;

#[test]
fn the_pages_are_current() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/instructions");
    let pages = reference::pages();
    for page in &pages {
        let path = directory.join(&page.name);
        if std::env::var_os("IPU_BLESS").is_some() {
            fs::create_dir_all(&directory).unwrap();
            fs::write(&path, &page.text).unwrap();
        }
        assert!(
            fs::read_to_string(&path).is_ok_and(|text| text.lines().eq(page.text.lines())),
            "{} is out of date; run `IPU_BLESS=1 cargo test --test product explain`",
            path.display()
        );
    }
    for file in fs::read_dir(directory).unwrap() {
        let name = file.unwrap().file_name();
        assert!(
            pages.iter().any(|page| name == *page.name),
            "{name:?} is no page of the reference; delete it"
        );
    }
}

#[test]
fn every_mnemonic_and_csr_is_described_once() {
    let mut wanted = ipu_isa::mnemonics();
    for name in wanted
        .iter()
        .copied()
        .chain(Csr::ALL.iter().map(|csr| csr.name()))
    {
        assert!(look_up(name).is_ok(), "describe `{name}` in isa/src/table/");
    }
    wanted.push("ldconst");
    wanted.sort_unstable();
    assert_eq!(reference::mnemonics(), wanted);
}

#[test]
fn every_operand_has_a_name_and_a_letter_of_its_own() {
    for name in ipu_isa::mnemonics() {
        let Ok(Topic::Instruction(entry)) = look_up(name) else {
            panic!("`{name}` has no entry");
        };
        let initials: BTreeSet<_> = entry.operands.iter().map(|name| &name[..1]).collect();
        let counts = ipu_isa::spellings(name)
            .iter()
            .map(|spelling| spelling.operands().len());
        assert_eq!(Some(initials.len()), counts.max(), "{name}");
    }
}

#[test]
fn an_entry_has_the_meaning_forms_and_costs() {
    let workspace = Workspace::new(&[]);
    for (name, parts) in [
        // `add $m0, $m0, 42` is 0x2200002a.
        (
            "add",
            &[
                "add d, x, y",
                "x + y",
                "simm16  *0100010 xxxxdddd yyyyyyyy yyyyyyyy",
                "worker, supervisor",
            ][..],
        ),
        ("F32DIV", &["aux", "3 slots; 1 on special operands"]),
        ("brz", &["6 cycles if taken, else 1"]),
        (
            "ld32",
            &["= ld32 r, base, $m15, offset", "Contexts: worker\n"],
        ),
        ("sub", &["= add d, x, -y"]),
        ("st64", &["bbbboooo ddddOOOO rrrroooo"]),
        ("nop", &["= setzi $m14, 0"]),
        ("$FP_CTL", &["0x102", "uget, uput", "stochastic"]),
    ] {
        let out = workspace.ok(&format!("explain {name}")).out;
        parts
            .iter()
            .for_each(|part| assert!(out.contains(part), "no `{part}` in:\n{out}"));
    }
    workspace.ok("explain").prints(" ld2x64pace");
    workspace
        .ok("explain ldb8 --target ipu2")
        .says("needs ipu21");
}

#[test]
fn json_gives_each_form() {
    let workspace = Workspace::new(&[]);
    let forms = workspace.ok("explain roll8l --json").json()["forms"].take();
    assert_eq!(
        (&forms[0]["lane"], &forms[0]["targets"]),
        (&json!("main"), &json!(["ipu1", "ipu2", "ipu21"]))
    );
    assert_eq!(
        (&forms[1]["lane"], &forms[1]["targets"]),
        (&json!("aux"), &json!(["ipu21"]))
    );
    let sqrt = workspace.ok("explain f32sqrt --json").json()["forms"][0].take();
    assert_eq!(sqrt["worker_slots"], json!({ "min": 1, "max": 5 }));
    assert_eq!(sqrt["supervisor_cost"], json!(null));
    assert_eq!(workspace.ok("explain wsr --json").json()["index"], 1);
}

#[test]
fn an_unknown_name_gets_a_suggestion_only_if_one_is_close() {
    let workspace = Workspace::new(&[]);
    workspace.fails("explain f32v2axpi", 2, "did you mean `f32v2axpy`?");
    workspace.fails("explain $FP_CTRL", 2, "did you mean `FP_CTL`?");
    assert!(
        !workspace
            .fails("explain vfmadd231ps", 2, "no instruction")
            .err
            .contains("did you mean")
    );
}
