//! Files that are not sound packages.

use ipu_devtools::package::{Feed, Package};
use ipu_emulator::Engine;
use ipu_isa::Cycles;

use super::sample::{CODE, Sample, binding};
use super::wire::{Item, Reach, Record, text};
use super::workspace;

/// The struct that a path leads to. Each step is a pointer's index, and an index in its list.
fn inner<'a>(record: &'a mut Record, path: &[(usize, usize)]) -> &'a mut Record {
    let step =
        |record: &'a mut Record, &(item, index): &(usize, usize)| match &mut record.items[item] {
            Item::List(records) => &mut records[index],
            Item::Record(record) => record,
            _ => panic!("no struct is there"),
        };
    path.iter().fold(record, step)
}

#[track_caller]
fn refused(root: &Record, message: &str) {
    let error = Package::read(&root.message(Reach::Near)).unwrap_err();
    assert!(error.to_string().contains(message), "{error}");
}

#[test]
fn an_unknown_schema_is_refused_by_its_version() {
    for schema in [0, 1, 6, 14] {
        let root = Record {
            numbers: vec![schema],
            items: Vec::new(),
        };
        let message = format!("schema version {schema}, and only versions 2 to 5");
        workspace(&root.message(Reach::Near)).fails("run app.ipuexe", 2, &message);
    }
}

#[test]
fn another_kind_of_file_or_a_cut_one_is_named() {
    for file in [
        &b""[..],
        b"\x7fELF\x01\x01\x01\0\0\0\0\0",
        b"sources = ['k.S']\n",
    ] {
        workspace(file).fails("run app.ipuexe", 2, "not an ipu-stack package");
    }
    let file = Sample::new(5).file();
    let message = format!("it has 200 bytes, but its header promises {}", file.len());
    workspace(&file[..200])
        .fails("run app.ipuexe", 2, &message)
        .says("app.ipuexe");
    assert!((0..file.len()).all(|len| Package::read(&file[..len]).is_err()));
}

#[test]
fn numbers_that_contradict_the_chip_or_each_other_are_named() {
    let (tile, host) = ((2, 1), (6, 0));
    let (call, segment) = ((2, 1), (0, 1));
    for (schema, path, index, value, message) in [
        (5, &[tile][..], 0, 1472, "tile 1472 is not on ipu21"),
        (5, &[tile], 0, 0, "tile 0 has two images"),
        (5, &[tile], 1, 0, "the entry of tile 2"),
        (
            5,
            &[tile, segment],
            0,
            0xe7ffc,
            "8 bytes at 0xe7ffc, is outside tile memory",
        ),
        (
            5,
            &[tile, segment],
            0,
            CODE + 4,
            "tile 2 has two segments at 0x4c004",
        ),
        (5, &[tile, segment], 1, 4, "more data than room"),
        (
            5,
            &[(4, 0), (3, 0)],
            0,
            9,
            "`sums` is on tile 9, which has no image",
        ),
        (5, &[(4, 0), (3, 0)], 3, 1, "no room for `sums`"),
        (5, &[host, (0, 0)], 0, 7, "two host pages with the index 7"),
        (5, &[host, (0, 0)], 3, 1, "host pages come to"),
        (
            5,
            &[host, call, (1, 0)],
            2,
            125,
            "no host page 7 with 4 bytes at offset 125",
        ),
        (5, &[host, call], 2, 3 ^ 1, "`run` is made 3 times"),
        (2, &[(2, 1)], 0, 27, "not of its stated 27 bytes"),
        (2, &[(2, 0)], 2, 1, "not valid Zstandard"),
        (2, &[(2, 0)], 2, 2, "unknown codec 2"),
        (2, &[(3, 0), segment], 2, 4, "a segment in no blob"),
    ] {
        let mut root = Sample::new(schema).root();
        inner(&mut root, path).numbers[index] = value;
        refused(&root, message);
    }
}

#[test]
fn so_are_wrong_lists_and_names() {
    let twins = [0, 2].map(|tile| binding("y", &[[tile, CODE, 0, 4]]));
    for (path, index, item, message) in [
        (&[][..], 1, text("ipu2"), "for the chip `ipu2`"),
        (&[], 1, text("\x1b[2J"), "a name is not text"),
        (&[], 2, Item::Null, "it has no tiles"),
        (&[], 2, text("tiles"), "elements of the wrong size"),
        (&[], 4, Item::List(twins.to_vec()), "two outputs named `y`"),
        (&[], 6, text("host"), "a pointer is of the wrong kind"),
        (
            &[(6, 0), (2, 1)],
            3,
            Item::Numbers(vec![3]),
            "do not divide its slices",
        ),
    ] {
        let mut root = Sample::new(5).root();
        inner(&mut root, path).items[index] = item;
        refused(&root, message);
    }
}

#[test]
fn no_change_of_a_byte_makes_the_reader_or_the_run_panic() {
    let [mut refused, mut halted, mut ended] = [0; 3];
    for (schema, reach) in [(2, Reach::Near), (5, Reach::DoubleFar)] {
        let file = Sample::new(schema).root().message(reach);
        for (at, flip) in (0..file.len()).flat_map(|at| [(at, 1), (at, 0xfc)]) {
            let mut file = file.clone();
            file[at] ^= flip;
            let run = |package| Feed::new(&package).run(Engine::Fast, Cycles(2000));
            match Package::read(&file).map(run) {
                Err(_) => refused += 1,
                Ok(outcome) if outcome.halt.is_some() => halted += 1,
                Ok(_) => ended += 1,
            }
        }
    }
    assert!([refused, halted, ended].iter().all(|&count| count > 100));
}
