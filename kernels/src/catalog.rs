//! The list of vertices, one row each, and of the files that they include.

use std::sync::LazyLock;

use ipu_isa::abi::VertexKind;

use crate::{Field, Source, Vertex};

macro_rules! source {
    ($path:literal) => {
        Source {
            path: $path,
            text: include_str!(concat!("../asm/", $path)),
        }
    };
}

macro_rules! catalog {
    ($($name:literal: $kind:ident in $path:literal { $($field:ident: $ty:expr),* $(,)? })*) => {
        vec![$(Vertex {
            name: $name,
            kind: VertexKind::$kind,
            source: source!($path),
            fields: vec![$(field(stringify!($field), $ty)),*],
        }),*]
    };
}

const FLOATS_IN: &str = "Input<Vector<float, ONE_PTR, 8>>";
const FLOATS_IN_OUT: &str = "InOut<Vector<float, ONE_PTR, 8>>";
const UNSIGNED: &str = "unsigned";

static VERTICES: LazyLock<Vec<Vertex>> = LazyLock::new(|| {
    catalog! {
        "LuBlock": Multi in "lu/block.S" {
            left: FLOATS_IN, top: FLOATS_IN, block: FLOATS_IN_OUT,
            leftStride: UNSIGNED, topStride: UNSIGNED, blockStride: UNSIGNED,
            depth: UNSIGNED, width: UNSIGNED, height: UNSIGNED,
        }
        "LuColumn": Multi in "lu/column.S" {
            core: FLOATS_IN, panel: FLOATS_IN_OUT,
            coreStride: UNSIGNED, panelStride: UNSIGNED, depth: UNSIGNED, height: UNSIGNED,
        }
        "LuCore": Supervisor in "lu/core.S" {
            core: FLOATS_IN_OUT, coreStride: UNSIGNED, depth: UNSIGNED,
        }
        "LuRow": Multi in "lu/row.S" {
            core: FLOATS_IN, panel: FLOATS_IN_OUT,
            coreStride: UNSIGNED, panelStride: UNSIGNED, depth: UNSIGNED, width: UNSIGNED,
        }
    }
});

const HEADERS: &[Source] = &[source!("vertex.h"), source!("lu/eliminate.h")];

fn field(name: &'static str, spelling: &str) -> Field {
    match spelling.parse() {
        Ok(ty) => Field { name, ty },
        Err(error) => panic!("the catalog gives `{name}` a bad type: {error}"),
    }
}

/// Every vertex.
pub fn vertices() -> &'static [Vertex] {
    &VERTICES
}

/// The vertex with this class name.
pub fn vertex(name: &str) -> Option<&'static Vertex> {
    vertices().iter().find(|vertex| vertex.name == name)
}

/// The files that the sources of the vertices include.
pub fn headers() -> &'static [Source] {
    HEADERS
}
