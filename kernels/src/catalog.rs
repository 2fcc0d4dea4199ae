//! The list of vertices, one row each, and of the files that they include.

use std::sync::LazyLock;

use ipu_isa::Target;
use ipu_isa::abi::VertexKind;

use crate::Constraint::{DifferentElements, OverRead};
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
    ($(
        $name:literal: $kind:ident in $path:literal { $($field:ident: $ty:expr),* $(,)? }
        $(since $target:ident)? $(where [$($constraint:expr),*])?
    )*) => {
        vec![$(Vertex {
            name: $name,
            kind: VertexKind::$kind,
            source: source!($path),
            fields: vec![$(field(stringify!($field), $ty)),*],
            since: Target::Ipu1 $(.max(Target::$target))?,
            constraints: &[$($($constraint),*)?],
        }),*]
    };
}

const FLOATS_IN: &str = "Input<Vector<float, ONE_PTR, 8>>";
const FLOATS_IN_OUT: &str = "InOut<Vector<float, ONE_PTR, 8>>";
const HALVES_IN: &str = "Input<Vector<half, ONE_PTR, 8>>";
const HALVES_OUT: &str = "Output<Vector<half, ONE_PTR, 8>>";
const PACKED_HALVES_IN: &str = "Input<Vector<half, ONE_PTR, 16, true>>";
const PACKED_HALVES_OUT: &str = "Output<Vector<half, ONE_PTR, 16, true>>";
const FLOAT_PARTIALS: &str = "InOut<Vector<float, ONE_PTR, 8, true>>";
const HALF_PARTIALS: &str = "InOut<Vector<half, ONE_PTR, 8, true>>";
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
        "MatMulF32": Supervisor in "matmul/f32.S" {
            a: FLOATS_IN, b: "Input<Vector<float, ONE_PTR, 16, true>>", c: FLOAT_PARTIALS,
            aStride: UNSIGNED, bStride: UNSIGNED, cStride: UNSIGNED,
            height: UNSIGNED, depth: UNSIGNED, width: UNSIGNED, mode: UNSIGNED,
        } where [DifferentElements("a", "c")]
        "MatMulF16F32": Supervisor in "matmul/f16_f32.S" {
            a: HALVES_IN, b: PACKED_HALVES_IN, c: FLOAT_PARTIALS,
            aStride: UNSIGNED, bStride: UNSIGNED, cStride: UNSIGNED,
            height: UNSIGNED, depth: UNSIGNED, width: UNSIGNED, mode: UNSIGNED,
        } where [DifferentElements("a", "c")]
        "MatMulF16": Supervisor in "matmul/f16.S" {
            a: HALVES_IN, b: PACKED_HALVES_IN, c: HALF_PARTIALS,
            aStride: UNSIGNED, bStride: UNSIGNED, cStride: UNSIGNED,
            height: UNSIGNED, depth: UNSIGNED, width: UNSIGNED, mode: UNSIGNED,
        } where [DifferentElements("a", "c")]
        "MatMulF8": Supervisor in "matmul/f8.S" {
            a: "Input<Vector<unsigned char, ONE_PTR, 8>>",
            b: "Input<Vector<unsigned char, ONE_PTR, 16, true>>", c: HALF_PARTIALS,
            aStride: UNSIGNED, bStride: UNSIGNED, cStride: UNSIGNED,
            height: UNSIGNED, depth: UNSIGNED, width: UNSIGNED, mode: UNSIGNED,
            aFormat: UNSIGNED, bFormat: UNSIGNED, scale: "int",
        } since Ipu21 where [DifferentElements("a", "c")]
        "PackF32": Multi in "matmul/pack.S" {
            b: FLOATS_IN, packed: "Output<Vector<float, ONE_PTR, 16, true>>",
            bStride: UNSIGNED, depth: UNSIGNED, width: UNSIGNED, negate: UNSIGNED,
        }
        "PackF16F32": Multi in "matmul/pack.S" {
            b: HALVES_IN, packed: PACKED_HALVES_OUT,
            bStride: UNSIGNED, depth: UNSIGNED, width: UNSIGNED,
        }
        "PackF16": Multi in "matmul/pack.S" {
            b: HALVES_IN, packed: PACKED_HALVES_OUT,
            bStride: UNSIGNED, depth: UNSIGNED, width: UNSIGNED,
        }
        "Conv1x4F16": Supervisor in "conv/slic_f16.S" {
            in: HALVES_IN, weights: HALVES_IN, out: HALVES_OUT, positions: UNSIGNED,
        } since Ipu2 where [DifferentElements("in", "out"), OverRead { field: "in", bytes: 8 }]
    }
});

const HEADERS: &[Source] = &[
    source!("vertex.h"),
    source!("deal.h"),
    source!("lu/eliminate.h"),
    source!("matmul/block.h"),
    source!("matmul/matmul.h"),
    source!("matmul/sweep.h"),
];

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

/// The code that launches the vertices of a compiled graph, and copies data on a tile.
pub fn runtime() -> Source {
    source!("runtime.S")
}
