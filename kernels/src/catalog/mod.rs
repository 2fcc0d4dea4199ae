//! The list of vertices and of the files that they include: one module a family, one row a vertex.

use std::sync::LazyLock;

use ipu_isa::Target;
use ipu_isa::abi::{ClassError, VertexClass, VertexKind};

use crate::{Source, Vertex};

macro_rules! source {
    ($path:expr) => {
        Source {
            path: $path,
            text: include_str!(concat!("../../asm/", $path)),
        }
    };
}

macro_rules! catalog {
    ($(
        $name:literal: $kind:ident in $path:literal { $($field:ident: $ty:expr),* $(,)? }
        $(since $target:ident)? $(where [$($rule:ident $arguments:tt),*])?
    )*) => {
        vec![$(Vertex {
            since: Target::Ipu1 $(.max(Target::$target))?,
            ..row($name, VertexKind::$kind, source!($path), &[$((stringify!($field), $ty)),*], |class| {
                $($(let class = class.$rule $arguments?;)*)?
                Ok(class)
            })
        }),*]
    };
}

const FLOATS_IN: &str = "Input<Vector<float, ONE_PTR, 8>>";
const FLOATS_OUT: &str = "Output<Vector<float, ONE_PTR, 8>>";
const FLOATS_IN_OUT: &str = "InOut<Vector<float, ONE_PTR, 8>>";
const HALVES_IN: &str = "Input<Vector<half, ONE_PTR, 8>>";
const HALVES_OUT: &str = "Output<Vector<half, ONE_PTR, 8>>";
const UNSIGNED: &str = "unsigned";

macro_rules! families {
    ($($family:ident,)*) => {
        static VERTICES: LazyLock<Vec<Vertex>> = LazyLock::new(|| [$($family::vertices()),*].concat());
        static HEADERS: LazyLock<Vec<Source>> =
            LazyLock::new(|| [&[source!("vertex.h"), source!("deal.h"), source!("pace.h")], $($family::HEADERS),*].concat());
    };
}

mod elementwise;
mod histogram;
mod lu;
mod matmul;
mod qr;
mod reduce;
mod refine;
mod solve;
mod sparse;
mod sparse_block;
mod sparse_control;
mod sparse_static;

families! {
    elementwise,
    histogram,
    lu,
    matmul,
    qr,
    reduce,
    refine,
    solve,
    sparse_static,
    sparse_control,
    sparse_block,
    sparse,
}

/// A vertex for every target. `constrain` adds what the types of its fields do not say.
fn row(
    name: &str,
    kind: VertexKind,
    source: Source,
    fields: &[(&str, &str)],
    constrain: impl FnOnce(VertexClass) -> Result<VertexClass, ClassError>,
) -> Vertex {
    let bare = VertexClass::new(name, kind);
    let class = (fields.iter()).try_fold(bare, |class, (name, ty)| class.field(name, ty));
    Vertex {
        class: class
            .and_then(constrain)
            .expect("the catalog is well formed"),
        source,
        since: Target::Ipu1,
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
    &HEADERS
}

/// The code that launches the vertices of a compiled graph, and copies data on a tile.
pub fn runtime() -> Source {
    source!("runtime.S")
}
