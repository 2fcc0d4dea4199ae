//! The headers of constants are generated from the assembler's table.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use ipu_isa::Target;

/// The text of a header of those constants whose names pass `wanted`.
fn header(wanted: impl Fn(&str) -> bool) -> String {
    let mut versions: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for &target in Target::ALL {
        let version = target.name().trim_start_matches(char::is_alphabetic);
        for constant in ipu_asm::sdk_constants(target).filter(|(name, _)| wanted(name)) {
            let test = format!("__IPU_ARCH_VERSION__ == {version}");
            versions.entry(constant).or_default().push(test);
        }
    }
    let mut groups: BTreeMap<_, String> = BTreeMap::new();
    for ((name, value), mut tests) in versions {
        if tests.len() == Target::ALL.len() {
            tests.clear();
        }
        // Inline asm names its operands after these flags, which a macro would replace.
        let line = match name.starts_with("TAMP_") || name.starts_with("TSLIC_") {
            true => format!("constexpr int {name} = {value:#x};\n"),
            false => format!("#define {name} {value}\n"),
        };
        *groups.entry(tests.join(" || ")).or_default() += &line;
    }
    let group = |(test, lines): (String, String)| match test.is_empty() {
        true => format!("\n{lines}"),
        false => format!("\n#if {test}\n{lines}#endif\n"),
    };
    let body = String::from_iter(groups.into_iter().map(group));
    format!(
        "// Generated from asm/src/sdk.rs by compiler/tests/sdk_constants.rs.\n#pragma once\n{body}"
    )
}

#[test]
fn headers_have_the_assemblers_constants() {
    let is_layout = |name: &str| name.starts_with("VECTOR");
    let tile = header(|name| !is_layout(name) && !name.starts_with("__"));
    let headers = [
        ("arch/gc_tile_defines.h", tile),
        ("poplar/AvailableVTypes.h", header(is_layout)),
    ];
    let mut stale = Vec::new();
    for (name, text) in headers {
        let path = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("include")
            .join(name);
        if fs::read_to_string(&path).unwrap() != text {
            let fresh = Path::new(env!("CARGO_TARGET_TMPDIR")).join(path.file_name().unwrap());
            fs::write(&fresh, text).unwrap();
            stale.push(format!("cp {} {}", fresh.display(), path.display()));
        }
    }
    assert!(
        stale.is_empty(),
        "bring them up to date with:\n{}",
        stale.join("\n")
    );
}
