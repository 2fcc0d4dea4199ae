//! The requests of the Debug Adapter Protocol that the adapter serves, with the arguments that it reads.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

/// What a response repeats of its request.
#[derive(Debug, Deserialize)]
pub(super) struct Ticket {
    pub(super) seq: i64,
    pub(super) command: String,
}

#[derive(Debug)]
pub(super) enum Request {
    Initialize(Initialize),
    Launch(Launch),
    Restart(Restart),
    ConfigurationDone,
    Terminate,
    Disconnect,
    SetBreakpoints(Replacement),
    SetExceptionBreakpoints(Filters),
    Move(Motion, MoveArguments),
    Pause(Thread),
    Threads,
    Query(Query),
}

/// All the breakpoints of one source, or of one kind.
#[derive(Debug)]
pub(super) enum Replacement {
    Source(SourceBreakpoints),
    Function(List<FunctionBreakpoint>),
    Instruction(List<InstructionBreakpoint>),
    Data(List<DataBreakpoint>),
}

/// A request about the state of a launched case.
#[derive(Debug)]
pub(super) enum Query {
    StackTrace(StackTrace),
    Scopes(Frame),
    Variables(Variables),
    SetVariable(SetVariable),
    SetExpression(SetExpression),
    Evaluate(Evaluate),
    DataBreakpointInfo(DataBreakpointInfo),
    ExceptionInfo(Thread),
    Source(SourceText),
    Disassemble(Disassemble),
    ReadMemory(ReadMemory),
    WriteMemory(WriteMemory),
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "camelCase")]
pub(super) enum Motion {
    Continue,
    ReverseContinue,
    Next,
    StepIn,
    StepOut,
    StepBack,
}

impl Request {
    /// The request of this name, or what is wrong with it.
    pub(super) fn parse(command: &str, arguments: Value) -> Result<Self, String> {
        // Lua has one empty table, which a client may send as a list.
        let is_absent = arguments.is_null() || arguments == json!([]);
        let arguments = if is_absent { json!({}) } else { arguments };
        if !arguments.is_object() {
            return Err(format!("the arguments of `{command}` must be an object"));
        }
        match Self::typed(command, arguments) {
            Ok(Some(request)) => Ok(request),
            Ok(None) => Err(format!("ipu dap does not serve the request `{command}`")),
            Err(error) => Err(format!("wrong arguments for `{command}`: {error}")),
        }
    }

    fn typed(command: &str, arguments: Value) -> serde_json::Result<Option<Self>> {
        use serde_json::from_value as read;
        Ok(Some(match command {
            "initialize" => Self::Initialize(read(arguments)?),
            "launch" => Self::Launch(read(arguments)?),
            "restart" => Self::Restart(read(arguments)?),
            "configurationDone" => Self::ConfigurationDone,
            "terminate" => Self::Terminate,
            "disconnect" => Self::Disconnect,
            "setBreakpoints" => Self::SetBreakpoints(Replacement::Source(read(arguments)?)),
            "setFunctionBreakpoints" => {
                Self::SetBreakpoints(Replacement::Function(read(arguments)?))
            }
            "setInstructionBreakpoints" => {
                Self::SetBreakpoints(Replacement::Instruction(read(arguments)?))
            }
            "setDataBreakpoints" => Self::SetBreakpoints(Replacement::Data(read(arguments)?)),
            "setExceptionBreakpoints" => Self::SetExceptionBreakpoints(read(arguments)?),
            "pause" => Self::Pause(read(arguments)?),
            "threads" => Self::Threads,
            "stackTrace" => Self::Query(Query::StackTrace(read(arguments)?)),
            "scopes" => Self::Query(Query::Scopes(read(arguments)?)),
            "variables" => Self::Query(Query::Variables(read(arguments)?)),
            "setVariable" => Self::Query(Query::SetVariable(read(arguments)?)),
            "setExpression" => Self::Query(Query::SetExpression(read(arguments)?)),
            "evaluate" => Self::Query(Query::Evaluate(read(arguments)?)),
            "dataBreakpointInfo" => Self::Query(Query::DataBreakpointInfo(read(arguments)?)),
            "exceptionInfo" => Self::Query(Query::ExceptionInfo(read(arguments)?)),
            "source" => Self::Query(Query::Source(read(arguments)?)),
            "disassemble" => Self::Query(Query::Disassemble(read(arguments)?)),
            "readMemory" => Self::Query(Query::ReadMemory(read(arguments)?)),
            "writeMemory" => Self::Query(Query::WriteMemory(read(arguments)?)),
            _ => match read(json!(command)) {
                Ok(motion) => Self::Move(motion, read(arguments)?),
                Err(_) => return Ok(None),
            },
        }))
    }
}

/// How the client counts and names things.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Initialize {
    pub(super) lines_start_at1: Option<bool>,
    pub(super) columns_start_at1: Option<bool>,
    pub(super) path_format: Option<PathFormat>,
    #[serde(default)]
    pub(super) supports_invalidated_event: bool,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "camelCase")]
pub(super) enum PathFormat {
    Path,
    Uri,
}

/// Clients add keys of their own, so an unknown one is no error.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Launch {
    pub(super) program: String,
    pub(super) cwd: Option<String>,
    #[serde(default)]
    pub(super) stop_on_entry: bool,
    #[serde(default)]
    pub(super) no_debug: bool,
    pub(super) check: Option<bool>,
    pub(super) point: Option<String>,
    pub(super) tile: Option<u32>,
    pub(super) target: Option<String>,
    #[serde(default)]
    pub(super) includes: Vec<PathBuf>,
    #[serde(default)]
    pub(super) defines: Vec<String>,
    pub(super) max_cycles: Option<std::num::NonZeroU64>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Restart {
    pub(super) arguments: Option<Launch>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "camelCase")]
pub(super) struct Source {
    pub(super) path: Option<String>,
    pub(super) source_reference: Option<usize>,
}

#[derive(Debug, Deserialize)]
pub(super) struct SourceBreakpoints {
    pub(super) source: Source,
    pub(super) breakpoints: Option<Vec<SourceBreakpoint>>,
    /// The protocol's older form of `breakpoints`.
    #[serde(default)]
    pub(super) lines: Vec<u32>,
}

#[derive(Debug, Deserialize)]
pub(super) struct List<T> {
    pub(super) breakpoints: Vec<T>,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "camelCase")]
pub(super) struct Conditions {
    pub(super) condition: Option<String>,
    pub(super) hit_condition: Option<String>,
}

#[derive(Debug, Deserialize)]
pub(super) struct SourceBreakpoint {
    pub(super) line: u32,
    #[serde(flatten)]
    pub(super) conditions: Conditions,
}

#[derive(Debug, Deserialize)]
pub(super) struct FunctionBreakpoint {
    pub(super) name: String,
    #[serde(flatten)]
    pub(super) conditions: Conditions,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct InstructionBreakpoint {
    pub(super) instruction_reference: String,
    #[serde(default)]
    pub(super) offset: i32,
    #[serde(flatten)]
    pub(super) conditions: Conditions,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DataBreakpoint {
    pub(super) data_id: String,
    pub(super) access_type: Option<AccessType>,
    #[serde(flatten)]
    pub(super) conditions: Conditions,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "camelCase")]
pub(super) enum AccessType {
    Read,
    Write,
    ReadWrite,
}

#[derive(Debug, Deserialize)]
pub(super) struct Filters {
    pub(super) filters: Vec<Filter>,
}

/// Something to stop at that the user can turn on and off.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "camelCase")]
pub(super) enum Filter {
    Findings,
    Mismatch,
    End,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Thread {
    pub(super) thread_id: i64,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct MoveArguments {
    pub(super) thread_id: i64,
    pub(super) granularity: Option<Granularity>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "camelCase")]
pub(super) enum Granularity {
    Statement,
    Line,
    Instruction,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct StackTrace {
    pub(super) thread_id: i64,
    #[serde(default)]
    pub(super) start_frame: usize,
    /// 0 stands for all.
    #[serde(default)]
    pub(super) levels: usize,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Frame {
    pub(super) frame_id: i64,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Variables {
    pub(super) variables_reference: usize,
    pub(super) filter: Option<VariableFilter>,
    #[serde(default)]
    pub(super) start: usize,
    /// 0 stands for all.
    #[serde(default)]
    pub(super) count: usize,
    pub(super) format: Option<ValueFormat>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct ValueFormat {
    #[serde(default)]
    pub(super) hex: bool,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "camelCase")]
pub(super) enum VariableFilter {
    Indexed,
    Named,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SetVariable {
    pub(super) variables_reference: usize,
    pub(super) name: String,
    pub(super) value: String,
    pub(super) format: Option<ValueFormat>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SetExpression {
    pub(super) expression: String,
    pub(super) value: String,
    pub(super) frame_id: Option<i64>,
    pub(super) format: Option<ValueFormat>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Evaluate {
    pub(super) expression: String,
    pub(super) frame_id: Option<i64>,
    /// The protocol leaves this list open; `repl` is the console.
    pub(super) context: Option<String>,
    pub(super) format: Option<ValueFormat>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DataBreakpointInfo {
    pub(super) name: String,
    pub(super) variables_reference: Option<usize>,
    pub(super) frame_id: Option<i64>,
    pub(super) bytes: Option<u32>,
    #[serde(default)]
    pub(super) as_address: bool,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SourceText {
    pub(super) source: Option<Source>,
    pub(super) source_reference: Option<usize>,
}

/// An address, as text and a distance from it.
#[derive(Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "camelCase")]
pub(super) struct MemoryPlace {
    pub(super) memory_reference: String,
    #[serde(default)]
    pub(super) offset: i32,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Disassemble {
    #[serde(flatten)]
    pub(super) place: MemoryPlace,
    #[serde(default)]
    pub(super) instruction_offset: i32,
    pub(super) instruction_count: u32,
}

#[derive(Debug, Deserialize)]
pub(super) struct ReadMemory {
    #[serde(flatten)]
    pub(super) place: MemoryPlace,
    pub(super) count: u64,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct WriteMemory {
    #[serde(flatten)]
    pub(super) place: MemoryPlace,
    pub(super) data: String,
    #[serde(default)]
    pub(super) allow_partial: bool,
}
