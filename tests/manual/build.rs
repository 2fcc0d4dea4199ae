//! Collects the manual's Rust blocks. All are compiled. Those that assert something are also run,
//! unless they are marked `no_run`.

use std::{env, fs, path::Path};

fn main() {
    println!("cargo::rerun-if-changed=../../README.md\ncargo::rerun-if-changed=../../docs");
    let folders = ["../..", "../../docs", "../../docs/instructions"];
    let entries = folders.iter().flat_map(|it| fs::read_dir(it).unwrap());
    let paths = entries.map(|entry| entry.unwrap().path());
    let mut examples = String::new();
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "md")) {
        let page = fs::read_to_string(&path).unwrap();
        let name = path
            .file_stem()
            .unwrap()
            .to_string_lossy()
            .replace('-', "_");
        for (start, _) in page.match_indices("```rust") {
            let line = page[..start].lines().count() + 1;
            let (fence, rest) = page[start..].split_once('\n').unwrap();
            let (code, _) = rest.split_once("```").unwrap();
            let runs = code.contains("assert") && !fence.ends_with("no_run");
            let mode = if runs { "" } else { "no_run" };
            let ok = "Ok::<(), Box<dyn std::error::Error>>(())\n";
            let end = if code.contains("fn main") { "" } else { ok };
            let doc = format!("```{mode}\n{code}{end}```");
            examples += &format!("#[doc = {doc:?}]\nmod {name}_{line} {{}}\n");
        }
    }
    assert!(!examples.is_empty(), "the manual has no Rust blocks");
    let out = env::var("OUT_DIR").unwrap();
    fs::write(Path::new(&out).join("examples.rs"), examples).unwrap();
}
