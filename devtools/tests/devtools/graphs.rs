//! Small graphs with the vertices of `graphs.S`, on `unsigned` tensors.

use ipu_asm::MemoryFiles;
use ipu_host::VertexKind::{Multi, Supervisor, Worker};
use ipu_host::{
    Cycles, Device, DeviceOptions, Graph, Program, Scalar, Target, Tensor, TileId, VertexClass,
};

const SOURCE: &str = include_str!("graphs.S");
/// It lies outside the directory of any case.
const PATH: &str = "../code/graphs.S";

pub fn sources() -> MemoryFiles {
    MemoryFiles::new().with(PATH, SOURCE)
}

/// The line that `Peek` faults on.
pub fn faulting_line() -> u32 {
    1 + SOURCE
        .lines()
        .position(|line| line.ends_with("may fault"))
        .unwrap() as u32
}

pub struct Rig {
    pub graph: Graph,
    pub program: Program,
    inputs: Vec<(Tensor, Vec<u32>)>,
}

impl Rig {
    pub fn new() -> Self {
        const IN: &str = "Input<Vector<unsigned, ONE_PTR>>";
        const OUT: &str = "Output<Vector<unsigned>>";
        const BOTH: &str = "InOut<Vector<unsigned, ONE_PTR>>";
        const ROWS: &str = "Vector<Input<Vector<unsigned>>>";
        let mut graph = Graph::new(Target::Ipu2, 8).unwrap();
        graph.add_source(PATH, &sources()).unwrap();
        let scale = [("from", IN), ("to", OUT), ("scale", "unsigned")];
        for (name, kind, fields) in [
            ("Scale", Worker, &scale[..]),
            ("Workers", Multi, &[("x", BOTH)]),
            ("Twice", Supervisor, &[("x", BOTH)]),
            ("RowSums", Worker, &[("rows", ROWS), ("x", OUT)]),
            ("Draw", Worker, &[("x", OUT)]),
            ("Count", Worker, &[("x", OUT)]),
            ("Tally", Worker, &[("x", OUT)]),
            ("Peek", Multi, &[("x", IN)]),
            ("Trap", Worker, &[("x", IN)]),
            ("Endless", Worker, &[("x", IN)]),
        ] {
            let add = |class: VertexClass, &(name, ty): &(_, _)| class.field(name, ty).unwrap();
            let class = fields.iter().fold(VertexClass::new(name, kind), add);
            graph.add_class(class).unwrap();
        }
        Self {
            graph,
            program: Program::new(),
            inputs: Vec::new(),
        }
    }

    pub fn tensor(&mut self, values: &[u32], tile: u32) -> Tensor {
        let tensor = self
            .graph
            .add_variable("t", Scalar::U32, &[values.len()])
            .unwrap();
        self.graph.set_tile(&tensor, TileId(tile)).unwrap();
        self.graph.expose(&tensor).unwrap();
        self.inputs.push((tensor.clone(), values.to_vec()));
        tensor
    }

    /// Runs a compute set of vertices whose only field is `x`.
    pub fn step(&mut self, name: &str, vertices: &[(&str, &Tensor, u32)]) {
        let set = self.graph.add_compute_set(name);
        for &(class, x, tile) in vertices {
            let vertex = self.graph.add_vertex(set, class, TileId(tile)).unwrap();
            vertex.connect("x", x).unwrap();
        }
        self.program.execute(set);
    }

    /// Runs one `Scale` by 10 for each pair, on tile 3.
    pub fn scale(&mut self, pairs: &[(Tensor, Tensor)]) {
        let set = self.graph.add_compute_set("scale");
        for (from, to) in pairs {
            let vertex = self.graph.add_vertex(set, "Scale", TileId(3)).unwrap();
            let vertex = vertex
                .connect("from", from)
                .unwrap()
                .connect("to", to)
                .unwrap();
            vertex.set("scale", 10_u32).unwrap();
        }
        self.program.execute(set);
    }

    pub fn load(&self, threads: usize) -> Device {
        let mut options = DeviceOptions::default();
        (options.threads, options.seed, options.max_cycles) = (Some(threads), 7, Cycles(20_000));
        let executable = self
            .graph
            .compile(std::slice::from_ref(&self.program))
            .unwrap();
        let mut device = Device::new(&executable, options).unwrap();
        for (tensor, values) in &self.inputs {
            device.write(tensor, values).unwrap();
        }
        device
    }
}
