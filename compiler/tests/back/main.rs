//! The back end, on IR that is written here. These tests need no clang.

mod calls;
mod debug;
mod integers;
mod loops;

use ipu_asm::{Image, LinkOptions, MemoryFiles, Options, assemble, link};
use ipu_compiler::back::{Refusal, Request, generate};
use ipu_emulator::{Context, Engine, Stop, Tile};
use ipu_isa::{Address, Cycles, Mode, Register, Target};

const WORKER: Context = Context::WORKERS[0];
/// Free memory on every target. The stack lies below it.
const DATA: u32 = 0x6_0000;

/// The assembly of `@f` and all that it uses.
fn assembly(ir: &str, target: Target, mode: Mode, optimize: bool) -> Result<String, Refusal> {
    let module = ipu_compiler::ir::read(ir).unwrap_or_else(|error| panic!("{error}\n{ir}"));
    let request = Request {
        target,
        optimize,
        roots: vec![("f".into(), mode)],
        worker_entries: Default::default(),
        worker_functions: Default::default(),
        dumps: Vec::new(),
        assignments: Default::default(),
    };
    Ok(generate(&module, &request, &mut |_| Ok(None))?.assembly)
}

/// A worker that can call `@f` many times.
struct Worker {
    tile: Tile,
    image: Image,
}

impl Worker {
    fn new(ir: &str, target: Target, optimize: bool) -> Self {
        let text = assembly(ir, target, Mode::Worker, optimize).unwrap();
        let files = MemoryFiles::new().with("f.s", text.clone());
        let object = assemble("f.s", &files, &Options::new(target))
            .unwrap_or_else(|error| panic!("{error}\n{text}"));
        let image = link(&[object.object], &LinkOptions::new().entry("f")).unwrap();
        let mut tile = Tile::new(target);
        for segment in image.segments() {
            tile.write(segment.address, &segment.bytes).unwrap();
        }
        Self { tile, image }
    }

    /// Returns `$m0` and the slots of the call, which must keep the preserved registers.
    fn call(&mut self, arguments: &[u32]) -> (u32, u64) {
        let exit = self.image.target().executable().end.0 - 8;
        let preserved = [7, 8, 9]
            .map(Register::m)
            .into_iter()
            .chain([6, 7].map(Register::a))
            .zip(70..);
        let preserved: Vec<_> = preserved
            .chain([(Register::SP, DATA - 64), (Register::LR, exit)])
            .collect();
        for (register, value) in (0..)
            .map(Register::m)
            .zip(arguments.iter().copied())
            .chain(preserved.clone())
        {
            self.tile.set_register(WORKER, register, value);
        }
        self.tile.set_return_address(Address(exit));
        self.tile.start(WORKER, self.image.entry().unwrap());
        let start = self.tile.now();
        let stop = self.tile.run(Engine::Fast, start + Cycles(10_000_000));
        assert!(matches!(stop, Stop::Idle), "{stop:?}");
        for (register, value) in preserved {
            assert_eq!(self.tile.register(WORKER, register), value, "{register}");
        }
        (
            self.tile.register(WORKER, Register::m(0)),
            (self.tile.now().0 - start.0) / 6,
        )
    }

    fn write(&mut self, address: u32, bytes: &[u8]) {
        self.tile.write(Address(address), bytes).unwrap();
    }

    fn read(&self, address: u32, count: usize) -> Vec<u8> {
        self.tile.read(Address(address), count).unwrap().to_vec()
    }
}
