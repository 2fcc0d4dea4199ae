//! The catalog agrees with the files under `asm/`. The root package's tests run the vertices.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use ipu_isa::abi::FieldType;
use ipu_kernels::{headers, vertex, vertices};
use toml_edit::DocumentMut;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("asm")
}

/// The files below `dir` that have one of the extensions.
fn files(dir: &Path, extensions: &[&str]) -> BTreeSet<PathBuf> {
    let mut found = BTreeSet::new();
    for entry in fs::read_dir(dir).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(files(&path, extensions));
        } else if extensions
            .iter()
            .any(|e| path.extension() == Some(e.as_ref()))
        {
            found.insert(path);
        }
    }
    found
}

#[test]
fn every_file_is_embedded() {
    let runtime = ipu_kernels::runtime();
    let sources = vertices()
        .iter()
        .map(|vertex| &vertex.source)
        .chain([&runtime]);
    let embedded = sources.chain(headers()).map(|file| root().join(file.path));
    assert_eq!(
        embedded.collect::<BTreeSet<_>>(),
        files(&root(), &["S", "h"])
    );
}

#[test]
fn every_vertex_has_a_cycle_case_that_declares_it_as_the_catalog_does() {
    let mut timed = BTreeSet::new();
    for path in files(&root(), &["toml"]) {
        let case: DocumentMut = fs::read_to_string(&path).unwrap().parse().unwrap();
        let row = vertex(case["vertex"].as_str().unwrap()).expect("a row for the case's vertex");
        assert_eq!(case["kind"].as_str(), Some(row.kind.name()), "{path:?}");

        let declared: Vec<(&str, FieldType)> = (case["fields"].as_table().unwrap().iter())
            .map(|(name, field)| (name, field["type"].as_str().unwrap().parse().unwrap()))
            .collect();
        let listed: Vec<_> = row.fields().iter().map(|f| (&*f.name, f.ty)).collect();
        assert_eq!(declared, listed, "{path:?}");

        if case["expect"].get("cycles").is_some() {
            timed.insert(&row.name);
        }
    }
    let mut names: Vec<_> = vertices().iter().map(|vertex| &vertex.name).collect();
    names.sort_unstable();
    assert_eq!(Vec::from_iter(timed), names);
}
