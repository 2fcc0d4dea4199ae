//! Each LU class alone, on six workers, against its definition in f64.

use crate::lu_source::{self, class, floats, random, read, relative_error, rows};
use ipu_host::{Device, DeviceOptions, FindingKind, GraphFinding, Program, Scalar, TileId};
use ndarray::{Array2, s};

/// A vertex with its inputs, and what it must make of them.
struct Trial {
    class: String,
    inputs: Vec<(&'static str, Array2<f64>)>,
    extents: Vec<(&'static str, usize)>,
    expected: Vec<(&'static str, Array2<f64>)>,
}

/// The depth, the height and the width.
type Extents = [usize; 3];

/// A unit lower triangle and an upper one, and the two in one block.
fn factors(depth: usize) -> [Array2<f64>; 3] {
    let both = random((depth, depth), 4, 1) / 2.0;
    let lower = Array2::from_shape_fn(both.dim(), |(y, x)| match y > x {
        true => both[(y, x)],
        false => f64::from(y == x),
    });
    let upper = Array2::from_shape_fn(both.dim(), |(y, x)| both[(y, x)] * f64::from(y <= x));
    [lower, upper, both]
}

// The three that solve are given a product, and must find its factor.
fn core(align: u32, [depth, ..]: Extents) -> Trial {
    let [lower, upper, both] = factors(depth);
    Trial {
        class: class("Core", Some(align)),
        inputs: vec![("sliceLU", lower.dot(&upper))],
        extents: vec![("depth", depth)],
        expected: vec![("sliceLU", both)],
    }
}

fn row(align: u32, [depth, _, width]: Extents) -> Trial {
    let ([lower, _, both], panel) = (factors(depth), random((depth, width), 0, 2));
    Trial {
        class: class("Row", Some(align)),
        inputs: vec![("sliceLUCore", both), ("sliceLU", lower.dot(&panel))],
        extents: vec![("depth", depth), ("width", width)],
        expected: vec![("sliceLU", panel)],
    }
}

fn column(align: u32, [depth, height, _]: Extents) -> Trial {
    let ([_, upper, both], panel) = (factors(depth), random((height, depth), 0, 3));
    Trial {
        class: class("Col", Some(align)),
        inputs: vec![("sliceLUCore", both), ("sliceLU", panel.dot(&upper))],
        extents: vec![("depth", depth), ("height", height)],
        expected: vec![("sliceLU", panel)],
    }
}

fn block(align: u32, [depth, height, width]: Extents) -> Trial {
    let (column, row) = (random((height, depth), 0, 4), random((width, depth), 0, 5));
    let block = random((height, width), 0, 6);
    Trial {
        class: class("Block", Some(align)),
        expected: vec![("sliceLU", &block - column.dot(&row.t()))],
        inputs: vec![
            ("sliceLURow", row),
            ("sliceLUCol", column),
            ("sliceLU", block),
        ],
        extents: vec![("depth", depth), ("height", height), ("width", width)],
    }
}

fn split(name: &str, [_, height, width]: Extents) -> Trial {
    let block = random((height, width), 0, 7);
    let (mut lower, mut upper) = (block.clone(), Array2::zeros(block.dim()));
    if name == "CoreSplit" {
        for y in 0..height.min(width) {
            upper.slice_mut(s![y, y..]).assign(&block.slice(s![y, y..]));
            lower.slice_mut(s![y, y..]).fill(0.0);
            lower[(y, y)] = 1.0;
        }
    }
    Trial {
        class: class(name, None),
        inputs: vec![("sliceL", &block * f64::NAN), ("sliceLU", block)],
        extents: vec![("height", height), ("width", width)],
        expected: vec![("sliceL", lower), ("sliceLU", upper)],
    }
}

/// The classes whose workers share rows.
fn racing(align: u32, extents: Extents) -> [Trial; 2] {
    [core(align, extents), row(align, extents)]
}

/// The classes whose workers keep to their own rows.
fn orderly(align: u32, extents: Extents) -> [Trial; 4] {
    [
        column(align, extents),
        block(align, extents),
        split("CoreSplit", extents),
        split("BlockSplit", extents),
    ]
}

/// Runs each trial on a tile of its own, under the checkers. Returns the error of each, and the
/// findings.
fn run(trials: &[Trial]) -> ipu_host::Result<(Vec<f64>, Vec<GraphFinding>)> {
    let mut graph = lu_source::graph(trials.len() as u32);
    let (set, mut tensors) = (graph.add_compute_set("trials"), Vec::new());
    for (tile, trial) in (0..).map(TileId).zip(trials) {
        let mut fields = Vec::new();
        for (name, values) in &trial.inputs {
            let tensor = graph.add_variable(name, Scalar::F32, values.shape())?;
            graph.set_tile(&tensor, tile)?;
            graph.expose(&tensor)?;
            fields.push((*name, tensor));
        }
        let mut vertex = graph.add_vertex(set, &trial.class, tile)?;
        for (name, tensor) in &fields {
            vertex = vertex.connect_rows(name, rows(tensor)?)?;
        }
        for &(name, extent) in &trial.extents {
            vertex = vertex.set(name, extent as i32)?;
        }
        tensors.push(fields);
    }
    let (mut program, mut options) = (Program::new(), DeviceOptions::default());
    program.execute(set);
    options.check = true;
    let mut device = Device::new(&graph.compile(&[program])?, options)?;
    for (trial, fields) in trials.iter().zip(&tensors) {
        for ((_, values), (_, tensor)) in trial.inputs.iter().zip(fields) {
            device.write(tensor, &floats(values))?;
        }
    }
    let report = device.run(0).unwrap_or_else(|error| panic!("{error}"));
    let errors = trials.iter().zip(&tensors).map(|(trial, fields)| {
        let error = |(name, expected): &(_, _)| {
            let (_, tensor) = fields.iter().find(|field| field.0 == *name).unwrap();
            relative_error(&read(&device, tensor), expected)
        };
        trial.expected.iter().map(error).sum()
    });
    Ok((errors.collect(), report.findings))
}

fn assert_right(trials: &[Trial]) -> Vec<GraphFinding> {
    let (errors, findings) = run(trials).unwrap_or_else(|error| panic!("{error}"));
    for (Trial { class, extents, .. }, error) in trials.iter().zip(errors) {
        assert!(error < 1e-5, "{class} {extents:?} is off by {error}");
    }
    findings
}

fn class_of(found: &GraphFinding) -> &str {
    &found.vertex.as_ref().unwrap().1
}

#[test]
#[ignore = "needs IPU_SHARED and clang"]
fn all_ten_classes_are_right_on_blocks_of_six() {
    let of = |align| {
        racing(align, [6; 3])
            .into_iter()
            .chain(orderly(align, [6; 3]))
    };
    assert_right(&Vec::from_iter([4, 8].into_iter().flat_map(of)));
}

#[test]
#[ignore = "needs IPU_SHARED and clang"]
fn six_classes_are_right_at_any_size() {
    let even = [
        [2, 2, 2],
        [4, 8, 14],
        [6, 48, 48],
        [16, 16, 16],
        [32, 26, 4],
    ];
    let odd = [[1, 1, 1], [3, 13, 5], [5, 2, 9], [17, 7, 31]];
    let scalar = even.iter().chain(&odd).flat_map(|&size| orderly(4, size));
    let vector = even.iter().flat_map(|&size| orderly(8, size));
    let findings = assert_right(&Vec::from_iter(scalar.chain(vector)));
    // The vector variant of the block class never clears the accumulators that it adds to.
    assert!(!findings.is_empty());
    for found in findings {
        let expected = (FindingKind::Uninitialized, &*class("Block", Some(8)));
        assert_eq!((found.finding.kind, class_of(&found)), expected, "{found}");
    }
}

#[test]
#[ignore = "needs IPU_SHARED and clang"]
fn the_races_of_four_classes_are_found_at_their_lines() {
    let trials = Vec::from_iter([4, 8].into_iter().flat_map(|it| racing(it, [16; 3])));
    let (_, findings) = run(&trials).unwrap_or_else(|error| panic!("{error}"));
    let text = std::fs::read_to_string(lu_source::path()).unwrap();
    let lines = Vec::from_iter(text.lines());
    for Trial { class, .. } in &trials {
        let (name, align) = class.rsplit(':').next().unwrap().split_once('<').unwrap();
        let find = |from: usize, words: &str| {
            from + (lines[from..].iter().position(|it| it.contains(words))).unwrap()
        };
        // The vector variant comes first, and the scalar one after an `else`.
        let start = find(0, &format!("class {name}"));
        let middle = find(start, "} else {");
        let (body, marks) = match align {
            "8>" => (start..middle, &["asm volatile", "%[rhs]", "%[result]"][..]),
            _ => (middle..find(middle, "#else"), &["sliceLU[y]"][..]),
        };
        let is_race = |it: &&GraphFinding| it.finding.kind == FindingKind::Race;
        let races = findings.iter().filter(is_race);
        let races = Vec::from_iter(races.filter(|it| class_of(it) == class));
        assert!(!races.is_empty(), "{class} has no race");
        for found in races {
            let line = found.line.as_ref().unwrap_or_else(|| panic!("{found}"));
            let index = line.line as usize - 1;
            assert!(line.file.ends_with("lu_codelets.cpp"), "{found}");
            assert!(body.contains(&index), "{found}");
            assert!(marks.iter().any(|it| lines[index].contains(it)), "{found}");
        }
    }
}
