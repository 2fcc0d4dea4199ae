//! `docs/accuracy.md` against the code that it points to.

use std::fs;
use std::path::Path;

use ipu_emulator::Assumptions;

const PAGE: &str = include_str!("../../docs/accuracy.md");

/// The cells of each row of the table under a heading.
fn rows(heading: &str) -> Vec<Vec<&'static str>> {
    let section = PAGE
        .split("\n## ")
        .find(|section| section.starts_with(heading))
        .unwrap();
    let lines = section.lines().filter(|line| line.starts_with('|')).skip(2);
    lines
        .map(|line| line.trim_matches('|').split('|').map(str::trim).collect())
        .collect()
}

#[test]
fn the_table_lists_exactly_the_emulators_assumptions() {
    let listed: Vec<_> = rows("Assumptions")
        .iter()
        .map(|row| (row[0].trim_matches('`'), row[1]))
        .collect();
    assert_eq!(listed, Assumptions::all().describe().collect::<Vec<_>>());
}

/// The text of all the files under a directory.
fn sources(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|it| sources(&it.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
}

#[test]
fn every_place_is_an_item_of_the_code() {
    let all = ["Assumptions", "Unreported", "Where the manual"].map(rows);
    assert!(all.iter().all(|rows| !rows.is_empty()));
    for row in all.concat() {
        let place = row.last().unwrap().replace('`', "");
        let (item, name) = place.split_once(" in ipu-").unwrap();
        let code = sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join(name).join("src"));
        let words = Vec::from_iter(code.split(|it: char| !it.is_alphanumeric() && it != '_'));
        let defines =
            |pair: &[&str]| ["fn", "const", "struct"].contains(&pair[0]) && pair[1] == item;
        assert!(words.windows(2).any(defines), "no {place}");
    }
}
