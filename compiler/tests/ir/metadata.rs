//! What the debug information gives.

use ipu_compiler::ir::{Field, NodeId, read};

use crate::SAMPLE;

#[test]
fn places_run_from_the_innermost_outwards() {
    let metadata = read(SAMPLE).unwrap().metadata;
    let places = |node| {
        let places = metadata.places(NodeId(node)).into_iter();
        Vec::from_iter(places.map(|it| format!("{}:{}:{}", it.file, it.line, it.column)))
    };
    assert_eq!(places(12), ["/home/you/b.h:7:9", "a.cpp:5:0"]);
    assert_eq!(places(10), ["a.cpp:4:0"]);
    assert_eq!(places(20), ["a.cpp:30:0"]);
    assert!(places(3).is_empty() && places(99).is_empty());
    assert_eq!(places(40)[0], "a.cpp:1:0", "a circle must end");
}

#[test]
fn vectors_of_halves_are_told_from_others() {
    let metadata = read(SAMPLE).unwrap().metadata;
    assert_eq!(
        metadata.half_vectors(NodeId(13)).unwrap(),
        [false, true, false, false]
    );
    assert_eq!(metadata.half_vectors(NodeId(10)), None);
}

#[test]
fn fields_are_found_by_their_whole_name_outside_strings() {
    let metadata = read(SAMPLE).unwrap().metadata;
    let ids = metadata
        .nodes_of_kind("DICompositeType")
        .map(|node| node.id.unwrap().0);
    assert_eq!(Vec::from_iter(ids), [15, 17, 30]);
    let class = metadata.node(NodeId(30)).unwrap();
    assert_eq!(class.string("name").unwrap(), "A<'\"', (1, size: 2>");
    assert_eq!(
        (class.integer("size"), class.integer("siz")),
        (Some(96), None)
    );
    let parameters = Vec::from_iter(class.list("templateParams"));
    let values = Vec::from_iter(parameters.iter().map(|it| it.field("value").unwrap()));
    assert!(matches!(
        values[..],
        [
            Field::Constant { bits: 8, value: -3 },
            Field::Constant { bits: 1, value: 1 },
            Field::Text("ptr getelementptr (i8, ptr @text, i32 1)"),
        ]
    ));
    assert_eq!(parameters[1].integer("defaulted"), Some(1));
    assert_eq!(parameters[2].string("name").unwrap(), "P");
}
