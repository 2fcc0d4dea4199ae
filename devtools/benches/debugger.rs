//! How long the debugger's moves take after 100 million cycles, and its peak memory. Each setting
//! has a process of its own.

use std::error::Error;
use std::process::Command;
use std::sync::Arc;
use std::time::Instant;

use ipu_asm::MemoryFiles;
use ipu_devtools::debug::{
    Checks, Direction, Edit, LastWrite, Place, Session, StepKind, StopReason,
};
use ipu_devtools::{Case, Program};
use ipu_isa::{Address, Cycles};

const BUFFER: u32 = 0x60000;

/// Six workers store their numbers once, and then update 480 KB over and over.
const SOURCE: &str = "
K:  ld32 $m0, $mvertex_base, 0
    get $m1, $WSR
    and $m1, $m1, 7
early:
    stm32 $m1, $m0, $m1
    add $m0, $m0, 24
    shl $m1, $m1, 3
    setzi $m2, 419
pass:
    mov $m3, $m1
    setzi $m4, 9999
1:  ld64 $a0:1, $m0, $m3, 0
    f32v2max $a0:1, $a0:1, $a0:1
    st64step $a0:1, $m0, $m3+=, 6
    brnzdec $m4, 1b
    brnzdec $m2, pass
    exitz $mzero";

/// The most memory that the process has had resident, where Linux tells it.
fn peak() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    let kibibytes = line.and_then(|line| line.split_whitespace().next()?.parse::<u64>().ok());
    kibibytes.map_or("unknown".into(), |size| format!("{} MiB", size / 1024))
}

fn timed<T>(name: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    println!("  {name:44}{:9.1} ms", start.elapsed().as_secs_f64() * 1e3);
    result
}

fn measure(checks: Checks) -> Result<(), Box<dyn Error>> {
    let text = format!(
        "sources = ['k.S']\nvertex = 'K'\nkind = 'multi'
        fields.y = {{ type = 'InOut<Vector<float, ONE_PTR, 8>>', data = [{}], address = {BUFFER} }}",
        "1,".repeat(120_006)
    );
    let files = MemoryFiles::new().with("k.S", SOURCE).with("k.toml", text);
    let case = Case::read("k.toml", &files)?;
    let program = Program::build(&case, &files)?;
    let mut session = Session::load(&case, &program, Arc::new(files), checks)?;
    let session = &mut session;
    println!("checkers {checks:?}");

    let end = timed("run to the end", || session.resume(Direction::Forward));
    assert_eq!(end.reason, StopReason::Finished);
    timed("go to cycle 99,000,000", || {
        session.go_to(Cycles(99_000_000))
    });
    timed("step back", || {
        session.step(StepKind::Instruction, Direction::Backward)
    })?;
    // The store is in the fifth slot of each worker, since `get` takes two.
    let first = [Place::Memory(Address(BUFFER)..Address(BUFFER + 4))];
    for name in ["last write, in cycle 24", "the same again"] {
        let write = timed(name, || session.last_write(&first))?;
        assert!(matches!(write, LastWrite::Instruction(touch) if touch.cycle == Cycles(24)));
    }
    session.break_at(&"early".parse()?)?;
    let stop = timed("continue back to cycle 29", || {
        session.resume(Direction::Backward)
    });
    assert_eq!(stop.cycle, Cycles(29));
    session.go_to(Cycles(99_000_000));
    let id = session.break_at(&"pass".parse()?)?;
    session.breakpoint_mut(id)?.hit_count = "1000000".parse()?;
    timed("the same, counting hits all the way", || {
        session.resume(Direction::Backward)
    });
    session.go_to(Cycles(70_000_000));
    let edit = Edit::Memory(Address(BUFFER), vec![0]);
    timed("edit in cycle 70,000,000", || session.edit(edit))?;
    println!("  {} cycles, peak memory {}", end.cycle, peak());
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    match std::env::args().nth(1).as_deref() {
        Some("on") => measure(Checks::On),
        Some("off") => measure(Checks::Off),
        _ => {
            for setting in ["on", "off"] {
                if !Command::new(std::env::current_exe()?)
                    .arg(setting)
                    .status()?
                    .success()
                {
                    return Err("a measurement failed".into());
                }
            }
            Ok(())
        }
    }
}
