//! Damaged text is read or refused, and never makes the reader panic.

use ipu_compiler::ir::{Module, NodeId, read};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::SAMPLE;

const ODD: &str = "0 -1 4294967295 99999999999999999999 0x 0xH 1e999 i1 i4096 void half \" \\ \\0 é ! !40 % @ \
    ( ) [ ] { } < > * , ... : = \n splat undef zeroinitializer";

fn damage(edits: &[(u8, Index, Index)]) -> String {
    let odd = Vec::from_iter(ODD.split(' '));
    let is_border = |it: char| !it.is_alphanumeric() && !"%@!_.".contains(it);
    let words = SAMPLE
        .split_inclusive(is_border)
        .flat_map(|it| <[&str; 2]>::from(it.split_at(it.len() - 1)));
    let mut words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    for (kind, at, other) in edits {
        let (at, word) = (at.index(words.len()), *other.get(&words));
        match kind {
            0 => words[at] = odd[other.index(odd.len())],
            1 => words[at] = word,
            2 => words.insert(at, word),
            3 => words[at] = "",
            4 => words.truncate(at + 1),
            // A word like the one that was there is the most likely to get far.
            _ => {
                let first = words[at].chars().next();
                let alike = Vec::from_iter(
                    words
                        .iter()
                        .copied()
                        .filter(|it| it.chars().next() == first),
                );
                words[at] = alike[other.index(alike.len())];
            }
        }
    }
    words.concat()
}

fn ask_of_metadata(module: &Module) {
    for id in (0..34).map(NodeId) {
        module.metadata.places(id);
        module.metadata.half_vectors(id);
        let parameters = module
            .metadata
            .node(id)
            .into_iter()
            .flat_map(|it| it.list("templateParams"));
        parameters.for_each(|parameter| drop(parameter.field("value")));
    }
}

/// `PROPTEST_CASES` makes it longer.
#[test]
fn damaged_modules_never_panic() {
    let config = Config {
        cases: Config::default().cases.max(5000),
        failure_persistence: None,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let edits = prop::collection::vec((0..8_u8, any::<Index>(), any::<Index>()), 1..4);
    let outcome = runner.run(&edits, |edits| {
        match read(&damage(&edits)) {
            Ok(module) => ask_of_metadata(&module),
            Err(error) => prop_assert!(error.to_string().starts_with("line ")),
        }
        Ok(())
    });
    outcome.unwrap();
}
