//! Products with a dynamic block-sparse matrix on the AMP units, and their packers.

use super::*;

pub(super) const HEADERS: &[Source] = &[
    source!("sparse_block/bucket.h"),
    source!("sparse_block/grad_w.h"),
    source!("sparse_block/product.h"),
    source!("sparse_block/shape.h"),
    source!("sparse_block/sweep.h"),
    source!("sparse_block/transpose.h"),
];

/// The name and source of a class.
type Class = (&'static str, Source);

/// The forward, GradA and GradW classes of each block size.
macro_rules! classes {
    ($types:literal in $file:literal: $($block:literal),*) => {
        [$([
            classes!("Forward", "forward", $block, $types, $file),
            classes!("GradA", "grad_a", $block, $types, $file),
            classes!("GradW", "grad_w", $block, $types, $file),
        ]),*]
    };
    ($pass:literal, $folder:literal, $block:literal, $types:literal, $file:literal) => {(
        concat!("SparseBlock", $pass, $block, $types),
        source!(concat!("sparse_block/", $folder, "/", $block, "_", $file, ".S")),
    )};
}

fn passes([forward, grad_a, grad_w]: [Class; 3], input: &str, partial: &str) -> [Vertex; 3] {
    // The output of each pass shares no memory element with `s`.
    let pass = |(name, source), fields: &[(&str, &str)], output, has_scratch| {
        row(
            name,
            VertexKind::Supervisor,
            source,
            fields,
            |class| match class.different_elements("s", output)? {
                class if has_scratch => class.scratch("scratch"),
                class => Ok(class),
            },
        )
    };
    let dense = &*format!("Input<Vector<{input}, ONE_PTR, 8>>");
    let partials = &*format!("InOut<Vector<{partial}, ONE_PTR, 8, true>>");
    let meta_info = "Input<Vector<unsigned short, ONE_PTR>>";
    let product = [
        ("r", &*format!("Vector<{dense}, ONE_PTR>")),
        ("metaInfo", &format!("Vector<{meta_info}, SPAN>")),
        ("s", dense),
        ("q", partials),
        ("subGroupId", UNSIGNED),
        ("zeroCount", UNSIGNED),
        ("numZ", UNSIGNED),
        ("sStride", UNSIGNED),
        ("qStride", UNSIGNED),
        ("scratch", &format!("Output<Vector<{input}, ONE_PTR, 8>>")),
    ];
    let gradient = [
        ("rGrad", partials),
        ("metaInfo", meta_info),
        ("qGrad", dense),
        ("s", dense),
        ("subGroupId", "Input<unsigned short>"),
        ("zeroCount", UNSIGNED),
        ("numZ", UNSIGNED),
        ("numX", UNSIGNED),
        ("numY", UNSIGNED),
    ];
    let [without_scratch @ .., _] = product;
    [
        pass(forward, &without_scratch, "q", false),
        pass(grad_a, &product, "q", true),
        pass(grad_w, &gradient, "rGrad", false),
    ]
}

pub(super) fn vertices() -> Vec<Vertex> {
    let floats = classes!("F32" in "f32": 4, 8).map(|c| passes(c, "float", "float"));
    let mixed = classes!("F16F32" in "f16f32": 4, 8, 16).map(|c| passes(c, "half", "float"));
    let halves = classes!("F16" in "f16": 4, 8, 16).map(|c| passes(c, "half", "half"));
    let packers = catalog! {
        "SparseBlockPackF32": Multi in "sparse_block/pack.S" {
            in: FLOATS_IN, out: FLOATS_OUT, numZ: UNSIGNED, width: UNSIGNED, inStride: UNSIGNED,
        }
        "SparseBlockPackF16": Multi in "sparse_block/pack.S" {
            in: HALVES_IN, out: HALVES_OUT, numZ: UNSIGNED, width: UNSIGNED, inStride: UNSIGNED,
        }
    };
    [floats.concat(), mixed.concat(), halves.concat(), packers].concat()
}
