//! `Vertex.run` from Python, beside the command and beside the same call from Rust.

use crate::measure::{IPU, clock, command, medians, time, time_and_read};
use crate::options::OPTIONS;
use crate::table::{Goal, milliseconds, publish};
use crate::{Failure, ROOT};
use ipu_data::Array;
use ipu_devtools::call::{Callable, Given};
use ipu_emulator::Engine;
use ipu_isa::abi::Scalar;

/// So many floats, so many times in one run.
#[derive(Clone, Copy)]
struct Axpy {
    floats: usize,
    repeats: u32,
}

/// Each side makes this many runs, and gives their median.
const RUNS: usize = 21;

impl Axpy {
    fn in_python(self) -> Result<f64, Failure> {
        let numbers = [self.floats, self.repeats as usize, RUNS].map(|it| it.to_string());
        let mut python = command(&["python3", "benches/peers/axpy.py"]);
        let (_, printed) = time_and_read(python.args(numbers).current_dir(ROOT))?;
        Ok(String::from_utf8(printed)?.trim().parse()?)
    }

    fn call(self, [x, y]: &[Array; 2]) -> Vec<(String, Given)> {
        let text = |text: &str| Given::Text(text.into());
        let entries = |pairs: Vec<(&str, Given)>| {
            Vec::from_iter(pairs.into_iter().map(|(key, it)| (key.to_owned(), it)))
        };
        let field = |ty, data| Given::Table(entries(vec![("type", text(ty)), ("data", data)]));
        let sources = ["benches/peers/cases/repeat.S", "examples/axpy/axpy.S"];
        let sources = sources.map(|it| text(&format!("{ROOT}/{it}")));
        let [x, y] = [x, y].map(|it| Given::Array(it.clone()));
        let fields = vec![
            ("x", field("Input<Vector<float, ONE_PTR, 8>>", x)),
            ("y", field("InOut<Vector<float, SPAN, 8>>", y)),
            ("a", field("float", Given::Integer(2))),
        ];
        let state = vec![("m1", Given::Integer(self.repeats.into()))];
        entries(vec![
            ("sources", Given::List(sources.into())),
            ("defines", text("MULTI=__runCodelet_Axpy")),
            ("vertex", text("Repeat")),
            ("kind", text("supervisor")),
            ("state", Given::Table(entries(state))),
            ("fields", Given::Table(entries(fields))),
        ])
    }

    fn in_rust(self) -> Result<f64, Failure> {
        let filled = |value: f32| {
            let bytes = value.to_le_bytes().repeat(self.floats);
            Array::new(Scalar::F32, vec![self.floats], bytes).ok_or("wrong size")
        };
        let (callable, arrays) = (Callable::default(), [filled(1.0)?, filled(3.0)?]);
        let mut times = Vec::new();
        for _ in 0..RUNS {
            let (seconds, ran) =
                clock(|| (callable.call(self.call(&arrays))?).run(Engine::Fast, false, None));
            let y = ran?.0.outputs.remove(0).data;
            if y.values()
                .any(|it| it.to_f64() != f64::from(3 + 2 * self.repeats))
            {
                return Err("the axpy is wrong".into());
            }
            times.push(seconds);
        }
        times.sort_by(f64::total_cmp);
        Ok(times[RUNS / 2])
    }
}

fn process() -> Result<f64, Failure> {
    time(command(&[IPU, "run", "examples/axpy/axpy.toml"]).current_dir(ROOT))
}

pub fn compare() -> Result<(), Failure> {
    let workloads = [
        ("small", 13, 1, Goal::AtMost(0.05)),
        ("wide", 60_000, 1, Goal::AtMost(1.1)),
        ("long", 60_000, 300, Goal::AtMost(1.1)),
    ];
    let mut rows = Vec::new();
    for (name, floats, repeats, goal) in workloads {
        if !OPTIONS.wants(&format!("python/{name}")) {
            continue;
        }
        let axpy = Axpy { floats, repeats };
        let in_rust = || axpy.in_rust();
        let (peer, measure): (_, &dyn Fn() -> _) = match name {
            "small" => ("The `ipu run` process", &process),
            _ => ("Rust", &in_rust),
        };
        let [ours, theirs] = medians([&|| axpy.in_python(), measure])?;
        let (times, ratio) = (
            [ours, theirs].map(milliseconds),
            goal.judge(ours / theirs, ""),
        );
        let [ours, theirs] = times;
        rows.push(format!(
            "{floats} | {repeats} | {ours} | {peer} | {theirs} | {ratio}"
        ));
    }
    let heading = "Floats | Repeats | Python | Peer | Time | Ratio | Target";
    publish(heading, &rows, rows.len() == workloads.len())
}
