//! Vertices saved from graphs, and run alone. What the graph did is observed apart from the saving.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Mutex;

use ipu_asm::DiskFiles;
use ipu_devtools::debug::{Choice, Site};
use ipu_devtools::save::{self, Ending, SaveError, Saved};
use ipu_devtools::{Case, Outcome, Program, Reason, Run};
use ipu_emulator::{Context, Effects, Engine, Issue, Observer, Tile};
use ipu_host::ops::{self, Pivoting};
use ipu_host::{
    Device, DeviceOptions, Graph, Monitor, RunError, Scalar, Target, TileId, TileStage,
};
use ipu_isa::{Address, Csr, Cycles, Register};
use tempfile::TempDir;

use crate::graphs::{Rig, faulting_line, sources};

/// Runs a case under the checkers, and on the fast engine.
fn alone(path: &Path) -> Outcome {
    let case = Case::read(path, &DiskFiles).unwrap();
    let program = Program::build(&case, &DiskFiles).unwrap();
    let checked = Run::load_checked(&case, &program)
        .unwrap()
        .finish(Engine::Strict);
    let outcome = Run::load(&case, &program).unwrap().finish(Engine::Fast);
    assert_eq!(
        (checked.cycles, &checked.outputs),
        (outcome.cycles, &outcome.outputs)
    );
    assert!(
        checked.passed() == outcome.passed(),
        "{:?}",
        checked.findings
    );
    outcome
}

/// Saves a vertex, moves its files elsewhere, and runs it there.
fn save_and_run(device: &Device, choice: &Choice) -> (Saved, Outcome, TempDir) {
    let directory = TempDir::new().unwrap();
    let [first, moved] = ["first", "moved"].map(|name| directory.path().join(name));
    fs::create_dir(&first).unwrap();
    let saved = save::vertex(device, 0, choice, first.join("v.toml"), &sources()).unwrap();
    fs::rename(first, &moved).unwrap();
    (saved, alone(&moved.join("v.toml")), directory)
}

fn words(outcome: &Outcome) -> Vec<u32> {
    let values = outcome
        .outputs
        .iter()
        .flat_map(|output| output.data.values());
    values.map(|value| value.bits() as u32).collect()
}

/// The first and last issue outside the runtime's launcher, of contexts that have one vertex's state.
struct Stopwatch {
    state: Address,
    launcher: std::ops::Range<Address>,
    is_called: bool,
    issues: Option<(Cycles, Cycles)>,
}

impl Observer for Stopwatch {
    fn after(&mut self, tile: &Tile, issue: &Issue, _: &Effects) -> ControlFlow<()> {
        let is_ours = match issue.context {
            Context::SUPERVISOR if self.launcher.contains(&issue.pc) => {
                self.is_called = tile.register(issue.context, Register::m(0)) == self.state.0;
                false
            }
            Context::SUPERVISOR => self.is_called,
            worker => tile.csr(worker, Csr::VertexBase) == Some(self.state.0),
        };
        if is_ours {
            self.issues.get_or_insert((issue.cycle, issue.cycle)).1 = issue.cycle;
        }
        ControlFlow::Continue(())
    }
}

/// Watches one vertex on the graph's own tile: its cycles, and its outputs when the stage ends.
struct Witness<'a>(&'a Saved, Mutex<Option<(Cycles, Vec<u8>)>>);

impl Monitor for Witness<'_> {
    fn tile(&self, stage: &mut TileStage) -> ControlFlow<()> {
        let site = &self.0.site;
        if (stage.superstep(), stage.id()) != (site.superstep, site.tile) {
            return ControlFlow::Continue(());
        }
        let index = site.vertex.as_ref().unwrap().0;
        let vertex = stage.vertices().find(|it| it.index == index).unwrap();
        let address = |name| stage.image().symbol(name).unwrap().address;
        let mut stopwatch = Stopwatch {
            state: vertex.state.start,
            launcher: address("__ipu_run")..address("__ipu_finished"),
            is_called: false,
            issues: None,
        };
        assert_eq!(stage.observe(&mut stopwatch), ipu_emulator::Stop::Idle);
        let outputs = vertex.fields.iter().filter(|it| it.ty.access.is_writable());
        let bytes = outputs.flat_map(|field| &field.ranges).flat_map(|range| {
            let len = (range.end.0 - range.start.0) as usize;
            stage.tile().read(range.start, len).unwrap().to_vec()
        });
        // An exit and a return both take six cycles.
        let (first, last) = stopwatch.issues.unwrap();
        *self.1.lock().unwrap() = Some((last + Cycles(6) - first, bytes.collect()));
        ControlFlow::Break(())
    }
}

/// Asserts that the vertex does alone what it does in the graph.
#[track_caller]
fn reproduce(device: &Device, choice: &Choice) -> (Saved, Outcome) {
    let (saved, outcome, _) = save_and_run(device, choice);
    assert!(outcome.passed(), "{saved}: {:?}", outcome.mismatches);
    let mut witness = Witness(&saved, Mutex::default());
    let ended = device.clone().run_monitored(0, &mut witness, drop);
    assert_eq!(ended, Err(RunError::Interrupted));
    let (cycles, bytes) = witness.1.into_inner().unwrap().unwrap();
    let outputs = outcome
        .outputs
        .iter()
        .flat_map(|output| output.data.bytes());
    assert!(!bytes.is_empty() && outputs.eq(&bytes), "{saved}");
    assert_eq!(outcome.cycles, cycles, "{saved}");
    assert_eq!(
        (saved.ending, &saved.difference),
        (Ending::Finished(cycles), &None)
    );
    (saved, outcome)
}

fn nth(class: &str, skip: u64) -> Choice {
    let mut choice = Choice::of_class(class);
    choice.skip = skip;
    choice
}

#[test]
fn the_middle_vertex_of_each_class_of_a_whole_chip_lu_does_the_same_alone() {
    const ORDER: usize = 256;
    let mut graph = Graph::new(Target::Ipu2, 1472).unwrap();
    let mut program = ipu_host::Program::new();
    let a = ops::lu_input(&mut graph, "A", Scalar::F32, [ORDER, ORDER]).unwrap();
    ops::lu(&mut graph, &mut program, &a, Pivoting::Partial).unwrap();
    graph.expose(&a).unwrap();
    let executable = graph.compile(&[program]).unwrap();
    let mut device = Device::new(&executable, DeviceOptions::default()).unwrap();
    let entries = (0..ORDER * ORDER).map(|at| ((at * at % 10_007) as f32).sin());
    device.write(&a, &Vec::from_iter(entries)).unwrap();

    let mut classes = Vec::from_iter(executable.vertices().map(|vertex| vertex.class));
    classes.sort_unstable();
    // The rounds share the vertices of these classes, so their sixth turn is taken.
    let shared = [
        "LuOffer",
        "LuEliminate",
        "LuPick",
        "LuSolve",
        "MatMulF32Until",
    ];
    let middle = |all: &[&str]| {
        let skip = all.len() / 2 + 5 * all.len() * usize::from(shared.contains(&all[0]));
        reproduce(&device, &nth(all[0], skip as u64)).0.site
    };
    let sites = Vec::from_iter(classes.chunk_by(|a, b| a == b).map(middle));
    for phase in ["lu/panel", "lu/update"] {
        let is_inside = |site: &Site| site.phase.as_deref() == Some(phase) && site.superstep > 20;
        assert!(sites.iter().any(is_inside), "{sites:?}");
    }
}

#[test]
fn worker_vertices_keep_their_workers() {
    let mut rig = Rig::new();
    let pair = |n: u32| (rig.tensor(&[n; 20], 1), rig.tensor(&[0; 20], 3));
    let pairs = Vec::from_iter((0..8).map(pair));
    rig.scale(&pairs);
    let (device, mut workers) = (rig.load(1), Vec::new());
    for n in 0..8 {
        let (_, outcome) = reproduce(&device, &nth("Scale", n.into()));
        assert_eq!(outcome.cycles, Cycles(6 * (9 + 6 * 20)));
        workers.push(words(&outcome)[19] - 10 * n);
    }
    workers.sort_unstable();
    workers.dedup();
    assert_eq!(workers, [0, 1, 2, 3, 4, 5]);
}

#[test]
fn multi_and_supervisor_vertices_do_the_same_in_every_barrel_position() {
    let mut rig = Rig::new();
    let x = rig.tensor(&[100; 6], 2);
    for round in 0..6 {
        // An exchange moves the next launch to another position.
        let far = rig.tensor(&vec![0; 1 + round], 5);
        rig.step("both", &[("Workers", &x, 2), ("Draw", &far, 2)]);
        rig.step("twice", &[("Twice", &x, 2)]);
    }
    let device = rig.load(2);
    for round in 0..6 {
        for (class, passes) in [("Workers", 3 * round + 1), ("Twice", 3 * round + 3)] {
            let (_, outcome) = reproduce(&device, &nth(class, round.into()));
            assert_eq!(
                words(&outcome),
                [0, 1, 2, 3, 4, 5].map(|n| 100 + n * passes)
            );
        }
    }
}

#[test]
fn rows_stay_where_they_were_even_if_they_overlap_or_are_empty() {
    let mut rig = Rig::new();
    let (a, b) = (rig.tensor(&[1, 2, 3, 4, 5], 0), rig.tensor(&[70; 30], 0));
    let x = rig.tensor(&[0; 8], 0);
    let part = |range| a.slice(0, range).unwrap();
    let set = rig.graph.add_compute_set("sums");
    let vertex = rig.graph.add_vertex(set, "RowSums", TileId(0)).unwrap();
    let vertex = vertex.connect_rows("rows", [part(1..5), b, part(0..0), part(0..2)]);
    vertex.unwrap().connect("x", &x).unwrap();
    rig.program.execute(set);
    let (_, outcome) = reproduce(&rig.load(1), &Choice::default());
    let sums = Vec::from_iter(words(&outcome).into_iter().step_by(2));
    assert_eq!(sums, [14, 2114, 2114, 2117]);
}

#[test]
fn aliased_fields_stay_aliased() {
    let mut rig = Rig::new();
    let x = rig.tensor(&[1, 0, 0, 0], 3);
    rig.scale(&[(x.slice(0, 0..3).unwrap(), x.slice(0, 1..4).unwrap())]);
    let (_, outcome) = reproduce(&rig.load(1), &Choice::default());
    let worker = words(&outcome)[0] - 10;
    assert_eq!(
        words(&outcome),
        [10 + worker, 100 + 11 * worker, 1000 + 111 * worker]
    );
}

#[test]
fn random_numbers_go_on_as_in_the_graph() {
    let mut rig = Rig::new();
    let x = rig.tensor(&[0], 6);
    (0..2).for_each(|_| rig.step("draw", &[("Draw", &x, 6)]));
    let mut device = rig.load(1);
    let (_, outcome) = reproduce(&device, &nth("Draw", 1));
    device.run(0).unwrap();
    assert_eq!(words(&outcome), device.read::<u32>(&x).unwrap());
}

#[test]
fn a_vertex_keeps_the_state_that_an_earlier_one_left() {
    let mut rig = Rig::new();
    let x = rig.tensor(&[0], 0);
    (0..3).for_each(|_| rig.step("tally", &[("Tally", &x, 0)]));
    let (_, outcome) = reproduce(&rig.load(1), &nth("Tally", 2));
    assert_eq!(words(&outcome), [2_f32.to_bits()]);
}

#[test]
fn a_vertex_that_relies_on_more_than_its_fields_is_saved_with_a_warning() {
    let mut rig = Rig::new();
    let x = rig.tensor(&[0], 0);
    (0..3).for_each(|_| rig.step("count", &[("Count", &x, 0)]));
    let (saved, outcome, _) = save_and_run(&rig.load(1), &nth("Count", 2));
    assert_eq!(saved.difference.as_deref(), Some("x[0] is 1, expected 3"));
    assert!(!outcome.passed() && saved.to_string().contains("but alone x[0] is 1"));
}

#[test]
fn a_fault_offers_a_call_that_saves_the_vertex_with_its_source() {
    let mut rig = Rig::new();
    let (fine, odd) = (rig.tensor(&[0], 1), rig.tensor(&[2, 0], 1));
    rig.step("first", &[("Peek", &fine, 1)]);
    rig.step("second", &[("Peek", &fine, 1), ("Peek", &odd, 1)]);
    let device = rig.load(1);
    let error = device.clone().run(0).unwrap_err();
    assert!(
        error.to_string().ends_with("with `Choice::at(1, 1)`"),
        "{error}"
    );
    let RunError::Vertex(in_graph) = error else {
        panic!("{error}")
    };
    let (saved, outcome, directory) = save_and_run(&device, &Choice::at(1, 1));
    let (halt, fault) = (outcome.halt.unwrap(), in_graph.fault.unwrap());
    assert_eq!(halt.reason, Reason::Fault(fault.cause));
    assert_eq!((halt.context, halt.pc), (Context::WORKERS[4], fault.pc));
    assert!(matches!(saved.ending, Ending::Fault(it) if it.cycle == halt.cycle));
    assert_eq!(saved.difference, None);

    let case = Case::read(directory.path().join("moved/v.toml"), &DiskFiles).unwrap();
    let image = Program::build(&case, &DiskFiles).unwrap().image;
    let quoted = image.line_at(halt.pc).unwrap().quote(&DiskFiles).unwrap();
    assert_eq!(quoted.line, faulting_line());
}

#[test]
fn an_endless_vertex_keeps_its_limit_and_what_follows_it_cannot_be_saved() {
    let mut rig = Rig::new();
    let (x, y) = (rig.tensor(&[0], 0), rig.tensor(&[0; 6], 0));
    let mut vertices = vec![("Endless", &x, 0); 6];
    let draws = Vec::from_iter((0..6).map(|at| y.slice(0, at..at + 1).unwrap()));
    vertices.extend(draws.iter().map(|y| ("Draw", y, 0)));
    rig.step("stuck", &vertices);
    let device = rig.load(1);
    let (saved, outcome, directory) = save_and_run(&device, &Choice::of_class("Endless"));
    assert!(matches!(
        outcome.halt.unwrap().reason,
        Reason::CycleLimit(_)
    ));
    assert!((19_900..20_000).contains(&outcome.cycles.0) && saved.difference.is_none());

    let path = directory.path().join("late.toml");
    let late = save::vertex(&device, 0, &Choice::of_class("Draw"), &path, &sources());
    assert!(matches!(late, Err(SaveError::NotLaunched(_))), "{late:?}");
    assert!(!path.exists() && !path.with_extension("files").exists());
}

#[test]
fn saving_replaces_nothing() {
    let mut rig = Rig::new();
    let x = rig.tensor(&[0], 0);
    rig.step("draw", &[("Draw", &x, 0)]);
    let (device, directory) = (rig.load(1), TempDir::new().unwrap());
    for name in ["a.toml", "b.files"] {
        fs::write(directory.path().join(name), "mine").unwrap();
    }
    for (name, message) in [
        ("a.toml", "a.toml exists"),
        ("b.toml", "b.files exists"),
        ("c.txt", "ends in .toml"),
        ("missing/d.toml", "cannot write"),
    ] {
        let path = directory.path().join(name);
        let error = save::vertex(&device, 0, &Choice::default(), path, &sources()).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
    let entries = fs::read_dir(directory.path()).unwrap();
    let contents = entries.map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap());
    assert_eq!(Vec::from_iter(contents), ["mine", "mine"]);
}
