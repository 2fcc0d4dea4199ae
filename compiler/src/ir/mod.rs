//! LLVM IR, as far as clang writes it for a tile.

mod metadata;
mod read;
mod source;
mod types;

use std::collections::HashMap;
use std::sync::Arc;

pub use metadata::{Field, Metadata, Node, NodeId};
pub use read::{ReadError, read};
pub use source::Place;
pub use types::{Struct, Type};

/// The name of a function or a global variable, without its `@`, quotes, escapes and leading `\01`.
pub type Name = Arc<str>;

/// One translation unit.
#[derive(Debug, Default)]
pub struct Module {
    /// Definitions and declarations, in the order of the text.
    pub functions: Vec<Function>,
    /// The same for variables, with those such as `llvm.global_ctors`.
    pub variables: Vec<Variable>,
    /// The target of each alias, such as a constructor's.
    pub aliases: HashMap<Name, Name>,
    /// The `asm` at file scope.
    pub asm: String,
    /// The debug information.
    pub metadata: Metadata,
}

/// Who else can see a definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Every file, and only one may define it.
    External,
    /// Every file, and several may define it: `weak`, `linkonce`, `common` and `available_externally`.
    Shared,
    /// This file alone: `internal` and `private`.
    Local,
}

/// A global variable.
#[derive(Debug)]
pub struct Variable {
    /// Its symbol.
    pub name: Name,
    /// Who can see it.
    pub linkage: Linkage,
    /// Whether it is never written.
    pub is_constant: bool,
    /// Its first value, unless it is only declared.
    pub initial: Option<Value>,
    /// Its alignment in bytes.
    pub align: u32,
    /// The section that the source asks for.
    pub section: Option<String>,
    /// Its `!dbg`.
    pub debug: Option<NodeId>,
}

/// A function. A declaration has no blocks.
#[derive(Debug)]
pub struct Function {
    /// Its symbol.
    pub name: Name,
    /// Who can see it.
    pub linkage: Linkage,
    /// The type of its result.
    pub result: Passed<Type>,
    /// Parameter `n` is `Local(n)`.
    pub parameters: Vec<Passed<Type>>,
    /// Whether it ends in `...`.
    pub is_variadic: bool,
    /// The entry is first. The reader ensures that each ends in its only terminator, that phis come
    /// first, and that every `Local` is defined once and used with its type.
    pub blocks: Vec<Block>,
    /// The number of `Local`s.
    pub locals: usize,
    /// Its `DISubprogram`.
    pub debug: Option<NodeId>,
}

/// A parameter, an argument or a result, with the attributes that decide how it is passed.
#[derive(Clone, Debug)]
pub struct Passed<T> {
    /// The type or the value.
    pub item: T,
    /// `signext`.
    pub is_signed: bool,
    /// The type in `byval`.
    pub by_value: Option<Type>,
    /// `align`.
    pub align: Option<u32>,
}

/// The index of a block in its function.
pub type Label = usize;

/// A basic block.
pub type Block = Vec<Instruction>;

/// A parameter or the result of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Local(pub u32);

/// An operand.
#[derive(Clone, Debug)]
pub struct Value {
    /// Its type.
    pub ty: Type,
    /// What it is.
    pub kind: ValueKind,
}

/// The kinds of operand.
#[derive(Clone, Debug)]
pub enum ValueKind {
    /// A value of the function.
    Local(Local),
    /// The address of a function or a variable.
    Global(Name),
    /// An integer, or the encoding of a half, a float or a double in its own width. It has as many
    /// words as its type needs, lowest first, with zeros above the type's bits.
    Bits(Vec<u32>),
    /// `zeroinitializer` or `null`.
    Zero,
    /// `undef`, `poison`, or a metadata argument.
    Undefined,
    /// All elements of a vector, an array or a struct. A `splat` is written out.
    Elements(Vec<Value>),
    /// A `c"..."` array.
    Bytes(Vec<u8>),
    /// A constant expression.
    Expression(Box<Op>),
}

/// What a `#dbg_*` record or a call of `llvm.dbg.*` says of a variable.
#[derive(Debug)]
pub struct Record {
    /// The `DILocalVariable`.
    pub variable: NodeId,
    /// The `DILocation`, which tells one inlined copy of the variable from another.
    pub location: NodeId,
    /// Whether the variable lives in memory.
    pub is_in_memory: bool,
    /// Its value from here on, or else its address, if that is a `Local` or made of numbers.
    pub operand: Option<Value>,
    /// The words of the `DIExpression` that applies to the operand.
    pub expression: Vec<String>,
}

/// An instruction.
#[derive(Debug)]
pub struct Instruction {
    /// Its result, if it has one.
    pub result: Option<Local>,
    /// The type of that, or `Void`.
    pub ty: Type,
    /// What it does.
    pub op: Op,
    /// Its `DILocation`.
    pub debug: Option<NodeId>,
    /// The records just before it.
    pub records: Vec<Record>,
}

/// An operation on two values of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum Binary {
    Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor,
    FAdd, FSub, FMul, FDiv, FRem,
}

/// A conversion. `ptrtoint` and `inttoptr` are `Resize`, like `trunc` and `zext`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum Cast {
    Resize, SignExtend, Bits, Float, FloatToUnsigned, FloatToSigned, UnsignedToFloat, SignedToFloat,
}

/// A comparison of integers or pointers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum IntTest { Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge }

/// A comparison of floats, as the outcomes for which it is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct FloatTest {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
    pub unordered: bool,
}

/// The promises of an integer operation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Flags {
    pub no_unsigned_wrap: bool,
    pub no_signed_wrap: bool,
    pub disjoint: bool,
}

/// How a load or a store reaches memory.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Access {
    pub align: u32,
    pub is_volatile: bool,
}

/// An `asm` statement, with its escapes decoded but its `$` references as clang writes them.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Asm {
    pub text: String,
    pub constraints: String,
    pub has_effects: bool,
}

/// What a call runs.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Callee {
    Value(Value),
    Asm(Asm),
}

/// A call.
#[derive(Clone, Debug)]
pub struct Call {
    /// What it runs.
    pub callee: Callee,
    /// Its arguments.
    pub arguments: Vec<Passed<Value>>,
    /// Whether the callee's type ends in `...`.
    pub is_variadic: bool,
    /// Its operand bundles, such as `"align"(ptr %p, i32 8)`.
    pub bundles: Vec<(String, Vec<Value>)>,
}

/// What an instruction or a constant expression does. Operands are in the order of the text.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Op {
    Binary(Binary, Flags, Value, Value),
    Negate(Value),
    Cast(Cast, Value),
    IntTest(IntTest, Value, Value),
    FloatTest(FloatTest, Value, Value),
    Select(Value, Value, Value),
    Freeze(Value),
    Phi(Vec<(Value, Label)>),
    /// The type, the number of elements and the alignment.
    Alloca(Type, Option<Value>, u32),
    Load(Value, Access),
    Store(Value, Value, Access),
    /// `getelementptr`: the source type, the pointer and the indices.
    Address(Type, Value, Vec<Value>),
    ExtractElement(Value, Value),
    InsertElement(Value, Value, Value),
    /// An undefined lane of the mask is `None`.
    Shuffle(Value, Value, Vec<Option<u32>>),
    ExtractValue(Value, Vec<u32>),
    InsertValue(Value, Value, Vec<u32>),
    Call(Box<Call>),
    Return(Option<Value>),
    Jump(Label),
    Branch(Value, Label, Label),
    Switch(Value, Label, Vec<(Value, Label)>),
    Unreachable,
    /// Anything else, such as `atomicrmw` or `invoke`, by its name. It is refused only if it is
    /// compiled. It may stand for a terminator, and its type may be unknown.
    Other(String),
}
