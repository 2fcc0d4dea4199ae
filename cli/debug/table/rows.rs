//! Every command, with its names, its help and its action.

use ipu_devtools::debug::Direction::{Backward, Forward};
use ipu_devtools::debug::inspect::Group;
use ipu_devtools::debug::{StepKind, Watch};

use super::Operand::{Expression, Location, Path, Row, Words};
use super::Repeat::{Onward, Same};
use super::{Action, Command, Table};
use crate::debug::debugger::Leave;

pub static COMMANDS: Table = Table {
    noun: "command",
    listing: "help",
    sections: &[
        ("Running", RUNNING),
        ("Going back", GOING_BACK),
        ("Stopping", STOPPING),
        ("Looking and changing", LOOKING),
        ("In a graph", IN_A_GRAPH),
        ("Other", OTHER),
    ],
};

pub static INFO: Table = Table {
    noun: "subject",
    listing: "info",
    sections: &[("Subjects of `info`", SUBJECTS)],
};

const LOCATIONS: &str = "\
A LOCATION is a label, LABEL+BYTES, a vertex class, a C++ function, LINE, FILE:LINE or *ADDRESS.
+N and -N count lines from the stop.";
const CLAUSES: &str = "\
The clauses are `worker N` or `supervisor`; `tile N`; `hit N`, `hit >N` or `hit %N`, which
stop at only those hits; and last `if CONDITION`.";
const EXPRESSIONS: &str = "\
An expression is C on variables (p->x), fields (y[3]), symbols, registers ($m0, $a0:1, or a
#define name such as $ptr) and CSRs ($FP_CTL). y[2]@4 is four elements, and *(float *)$m0 reads
through a pointer.";
const FORMATS: &str = "\
The formats are x (hex), d (signed), u (unsigned), o (octal), t (binary), f (float), h (halves),
a (address) and c (character).";
const FRAMES: &str = "\
Expressions, `list` and `finish` work in the selected frame. In a caller, only $sp and the registers
that a call preserves are known.";
const STEPS: &str = "\
The other contexts run along, as on the chip. Their breakpoints do not end the step.";
const WATCHES: &[&str] = &[
    "Examples: watch y[3]    watch y    watch *0x80000    watch $m4 worker 2 if $m4 > 9",
    "The place is worked out once, now. Forwards the stop is just after the instruction, and\n\
     backwards just before it. A write of the value that is there already counts.",
    "A watchpoint on a local variable ends with its call. If the variable moves between registers,\n\
     it stops wherever the variable gets another value.",
    CLAUSES,
];

const fn stepping(
    names: &'static [&'static str],
    summary: &'static str,
    action: Action,
) -> Command {
    Command::new(names, "[COUNT]", summary, action)
        .details(&[STEPS])
        .repeats(Same)
}

const fn watching(
    names: &'static [&'static str],
    summary: &'static str,
    action: Action,
) -> Command {
    Command::new(names, "EXPRESSION [CLAUSE...]", summary, action)
        .details(WATCHES)
        .takes(Expression)
}

#[rustfmt::skip]
const RUNNING: &[Command] = &[
    Command::new(&["run", "r"], "", "Run from the start", |it, _| it.run())
        .details(&["What `set` has changed is forgotten, unless the session is still at cycle 0."]),
    Command::new(&["start", "starti"], "", "Go to the start, and forget what `set` has changed", |it, _| it.start()),
    Command::new(&["continue", "c", "fg"], "[COUNT]", "Run to the next stop, or through COUNT of them", |it, count| it.resume(Forward, count))
        .details(&["The run stops at breakpoints, watchpoints, faults, findings, `trap` and Ctrl-C."])
        .repeats(Same),
    stepping(&["step", "s"], "Step a source line, into calls", |it, count| it.step(StepKind::Line, Forward, count)),
    stepping(&["next", "n"], "Step a source line, over calls", |it, count| it.step(StepKind::OverLine, Forward, count)),
    stepping(&["stepi", "si"], "Step an instruction or bundle, into calls", |it, count| it.step(StepKind::Instruction, Forward, count)),
    stepping(&["nexti", "ni"], "Step an instruction or bundle, over calls", |it, count| it.step(StepKind::OverInstruction, Forward, count)),
    Command::new(&["cycle", "tick"], "[COUNT]", "Step a cycle of the tile, whoever issues in it", |it, count| it.step(StepKind::Cycle, Forward, count))
        .repeats(Same),
    Command::new(&["finish", "fin"], "", "Run until the selected frame returns, or the context exits", |it, _| it.step(StepKind::OutOfCall, Forward, ""))
        .repeats(Same),
    Command::new(&["until", "u", "advance"], "[LOCATION]", "Run out of the loop, or to a location", |it, place| it.until(Forward, place))
        .details(&["A loop is an `rpt` or a backward branch. Outside one, this is `next`.", LOCATIONS])
        .takes(Location).repeats(Same),
    Command::new(&["thread", "t", "worker"], "[N|supervisor|apply all COMMAND]", "Choose the context that steps and is looked at", |it, name| it.select(name))
        .details(&["`thread apply all print $m0` looks at every context that is at work."])
        .takes(Words(&["supervisor", "apply", "all"])),
    Command::new(&["tile"], "[ID]", "Go over to another of the case's tiles, at the same cycle", |it, id| it.switch_tile(id))
        .details(&["Only the tile in view stops at breakpoints. `info tiles` says where the others have problems."]),
];

#[rustfmt::skip]
const GOING_BACK: &[Command] = &[
    Command::new(&["reverse-continue", "rc"], "[COUNT]", "Run backwards to the previous stop", |it, count| it.resume(Backward, count))
        .repeats(Same),
    stepping(&["reverse-step", "rs"], "Step a source line back, into calls", |it, count| it.step(StepKind::Line, Backward, count)),
    stepping(&["reverse-next", "rn"], "Step a source line back, over calls", |it, count| it.step(StepKind::OverLine, Backward, count)),
    stepping(&["reverse-stepi", "rsi"], "Step an instruction back, into calls", |it, count| it.step(StepKind::Instruction, Backward, count)),
    stepping(&["reverse-nexti", "rni"], "Step an instruction back, over calls", |it, count| it.step(StepKind::OverInstruction, Backward, count)),
    Command::new(&["reverse-cycle", "rtick"], "[COUNT]", "Step a cycle of the tile back", |it, count| it.step(StepKind::Cycle, Backward, count))
        .repeats(Same),
    Command::new(&["reverse-finish"], "", "Go back to the call", |it, _| it.step(StepKind::OutOfCall, Backward, ""))
        .repeats(Same),
    Command::new(&["reverse-until"], "[LOCATION]", "Go back to before the loop, or to a location", |it, place| it.until(Backward, place))
        .details(&[LOCATIONS]).takes(Location).repeats(Same),
    Command::new(&["goto"], "CYCLE|+N|-N|start|end", "Go to a cycle, past all breakpoints and findings", |it, cycle| it.go_to(cycle))
        .takes(Words(&["start", "end"])).repeats(Same),
    Command::new(&["who-last-wrote", "who"], "EXPRESSION", "Name the last write to a place, without moving", |it, text| it.last_write(text))
        .details(&["Examples: who y[3]    who $m4    who *0x80000"]).takes(Expression),
];

#[rustfmt::skip]
const STOPPING: &[Command] = &[
    Command::new(&["break", "b", "br"], "[LOCATION] [CLAUSE...]", "Stop before an instruction", |it, text| it.add_breakpoint(text, false))
        .details(&["Examples: break loop    break axpy.S:14 worker 3 if $m0 > 4    break 20 hit 100", LOCATIONS, CLAUSES])
        .takes(Location),
    Command::new(&["tbreak"], "[LOCATION] [CLAUSE...]", "Stop before an instruction, once", |it, text| it.add_breakpoint(text, true))
        .details(&[LOCATIONS, CLAUSES]).takes(Location),
    watching(&["watch"], "Stop at a write to a variable, memory or a register", |it, text| it.add_watchpoint(text, Watch::Write)),
    watching(&["rwatch"], "Stop at a read", |it, text| it.add_watchpoint(text, Watch::Read)),
    watching(&["awatch"], "Stop at a read or a write", |it, text| it.add_watchpoint(text, Watch::Access)),
    Command::new(&["condition"], "N [CONDITION]", "Set or remove the condition of a breakpoint", |it, text| it.condition(text))
        .details(&["It is evaluated in the context that has come to the breakpoint.", EXPRESSIONS])
        .takes(Expression),
    Command::new(&["ignore"], "N COUNT", "Pass a breakpoint so many times", |it, text| it.ignore(text)),
    Command::new(&["delete", "d"], "[N...]", "Delete these breakpoints and watchpoints, or all", |it, list| it.delete(list)),
    Command::new(&["clear"], "[LOCATION]", "Delete the breakpoints at a location", |it, place| it.clear(place))
        .details(&[LOCATIONS]).takes(Location),
    Command::new(&["disable", "dis", "disa"], "[N...]", "Switch these off, or all", |it, list| it.enable(list, false)),
    Command::new(&["enable"], "[N...]", "Switch these on, or all", |it, list| it.enable(list, true)),
    Command::new(&["stop-at-findings"], "on|off", "Whether the checkers' findings stop the run", |it, word| it.stop_at_findings(word))
        .takes(Words(&["on", "off"])),
];

#[rustfmt::skip]
pub(super) const LOOKING: &[Command] = &[
    Command::new(&["print", "p", "output"], "[/FORMAT] EXPRESSION", "Print a value", |it, text| it.print(text))
        .details(&[EXPRESSIONS, FORMATS]).takes(Expression).repeats(Same),
    Command::new(&["x"], "[/COUNT FORMAT SIZE] ADDRESS", "List memory", |it, text| it.examine(text))
        .details(&[
            "Examples: x y    x/8xw $sp    x/4f $m0    x/3i $pc",
            "Values have the type of the field that they lie in, unless the size is given: b, h, w or g\n\
             for 1, 2, 4 or 8 bytes. The format i lists instructions. Without an address, it goes on.",
            FORMATS,
        ])
        .takes(Expression).repeats(Onward),
    Command::new(&["display"], "[/FORMAT] [EXPRESSION]", "Print a value at every stop", |it, text| it.display(text))
        .details(&["`display/i $pc` shows the next instruction.", EXPRESSIONS, FORMATS]).takes(Expression),
    Command::new(&["undisplay"], "[N...]", "Remove these displays, or all", |it, list| it.undisplay(list)),
    Command::new(&["whatis"], "EXPRESSION", "Print the type of a value", |it, text| it.print_type(text, false))
        .takes(Expression),
    Command::new(&["ptype"], "EXPRESSION|TYPE", "Print a type with its members", |it, text| it.print_type(text, true))
        .takes(Expression),
    Command::new(&["set"], "TARGET = VALUE", "Change a variable, a register, a CSR or memory", |it, text| it.assign(text))
        .details(&[
            "Examples: set $m0 = 4    set var y[2] = 1.5    set y = {1, 2}    set $pc = loop",
            "The change becomes part of the run at this cycle: going back past it undoes it, and\n\
             going forwards again repeats it. Changes at later cycles are forgotten.",
        ])
        .takes(Expression),
    Command::new(&["list", "l"], "[LOCATION|FIRST,LAST|-|.]", "List source lines", |it, text| it.list(text))
        .details(&["Again, it lists the next ten; `-` lists those before, and `.` those around the stop.", LOCATIONS])
        .takes(Location).repeats(Onward),
    Command::new(&["disassemble"], "[/rs] [LOCATION|START,END|START,+BYTES]", "List the machine code of a function or a range", |it, text| it.disassemble(text))
        .details(&["/r adds the words, and /s the source lines.", LOCATIONS]).takes(Location),
    Command::new(&["side-by-side", "split"], "[LOCATION|START,END|START,+BYTES]", "List source lines with their machine code beside them", |it, text| it.side_by_side(text))
        .details(&[LOCATIONS]).takes(Location),
    Command::new(&["backtrace", "bt", "where"], "[COUNT|-COUNT]", "List the calls, inlined calls, macro calls and includes that led here", |it, count| it.backtrace(count))
        .details(&["COUNT lists only the innermost frames, and -COUNT the outermost."]),
    Command::new(&["frame", "f"], "[N]", "Select a frame of the backtrace, or show the selected one", |it, index| it.frame(index))
        .details(&[FRAMES]),
    Command::new(&["up"], "[COUNT]", "Select the frame of the caller", |it, count| it.up(count))
        .details(&[FRAMES]).repeats(Same),
    Command::new(&["down"], "[COUNT]", "Select the frame that this one called", |it, count| it.down(count))
        .details(&[FRAMES]).repeats(Same),
    Command::new(&["info", "i"], "[SUBJECT]", "Show registers, the barrel, the vertex and more", |it, text| it.info(text))
        .takes(Row(|| &INFO)).repeats(Same),
];

#[rustfmt::skip]
const IN_A_GRAPH: &[Command] = &[
    Command::new(&["save"], "FILE", "Write the vertex and its inputs as a case file", |it, path| it.save_case(path))
        .takes(Path),
    Command::new(&["next-vertex"], "", "Let the graph run to the next vertex that is debugged", |it, _| it.leave(Leave::Next))
        .repeats(Same),
    Command::new(&["detach"], "", "Let the graph run to its end", |it, _| it.leave(Leave::Detach)),
];

#[rustfmt::skip]
const OTHER: &[Command] = &[
    Command::new(&["source"], "FILE", "Run the commands in a file", |it, path| it.source(path))
        .takes(Path),
    Command::new(&["echo"], "[TEXT]", "Print a line of text", |it, text| it.echo(text)),
    Command::new(&["record"], "[full]", "Do nothing, for gdb's scripts: every run can go back", |it, _| it.echo("Every run can go back; there is nothing to record.")),
    Command::new(&["help", "h"], "[COMMAND]", "List the commands, or describe one", |it, text| it.help(text))
        .takes(Row(|| &COMMANDS)),
    Command::new(&["quit", "q", "exit"], "", "Leave the debugger, as Ctrl-D does", |it, _| it.leave(Leave::Quit)),
];

#[rustfmt::skip]
const SUBJECTS: &[Command] = &[
    Command::new(&["registers", "r", "all-registers"], "[/FORMAT] [NAME...]", "Registers, with * on those that have changed", |it, text| it.info_group(Group::Registers, text))
        .details(&[FORMATS]).takes(Expression),
    Command::new(&["locals"], "[/FORMAT]", "The local variables of the C++ function, or else the fields", |it, text| it.info_frame_group(Group::Locals, text))
        .details(&[FORMATS]),
    Command::new(&["args"], "[/FORMAT]", "The arguments of the C++ function, or else the fields", |it, text| it.info_frame_group(Group::Arguments, text))
        .details(&[FORMATS]),
    Command::new(&["globals"], "[/FORMAT]", "The global variables of the C++ code", |it, text| it.info_group(Group::Globals, text))
        .details(&[FORMATS]),
    Command::new(&["vertex", "fields"], "[/FORMAT]", "The vertex's fields, or the statement's operands", |it, text| it.info_group(Group::Fields, text))
        .details(&[FORMATS]),
    Command::new(&["csrs"], "[/FORMAT] [NAME...]", "Control and status registers, decoded", |it, text| it.info_group(Group::Csrs, text))
        .takes(Expression),
    Command::new(&["accumulators", "aacc"], "[/FORMAT]", "The worker's accumulators", |it, text| it.info_group(Group::Accumulators, text))
        .details(&[FORMATS]),
    Command::new(&["weights", "cwei"], "[/FORMAT]", "The weights of the AMP units", |it, text| it.info_group(Group::Weights, text))
        .details(&[FORMATS]),
    Command::new(&["threads", "workers"], "", "What each context is doing", |it, _| it.info_threads()),
    Command::new(&["tiles"], "", "The case's tiles, with their cycles and problems", |it, _| it.info_tiles()),
    Command::new(&["exchange"], "", "What this tile sends and receives, with each sender", |it, _| it.info_exchange()),
    Command::new(&["barrel"], "", "Who holds each of the six slots, and what it issues next", |it, _| it.info_barrel()),
    Command::new(&["breakpoints", "b", "watchpoints"], "", "Breakpoints and watchpoints", |it, _| it.info_breakpoints()),
    Command::new(&["display"], "", "The expressions that every stop prints", |it, _| it.info_displays()),
    Command::new(&["findings"], "", "What the checkers have found so far", |it, _| it.info_findings()),
    Command::new(&["memory"], "", "Where the code, the stacks and the fields lie", |it, _| it.info_memory()),
    Command::new(&["line", "source", "frame"], "[LOCATION]", "The file, line and address of the next instruction, or of a location", |it, place| it.info_source(place))
        .details(&[LOCATIONS]).takes(Location),
    Command::new(&["program"], "", "The vertex, the cycle, and why the run has stopped", |it, _| it.info_program()),
];
