//! What the first word of a statement means. Case does not matter.

use ipu_isa::{Mode, Spelling, spellings};

use super::Switches;
use crate::object::Binding;

#[derive(Clone, Copy, Default)]
pub(super) enum Keyword {
    #[default]
    None,
    Mnemonic(&'static [Spelling]),
    LoadConstant,
    Directive(Directive),
}

impl Keyword {
    pub(super) fn of(word: &str) -> Self {
        let word = word.to_ascii_lowercase();
        if let Some(&(_, directive)) = DIRECTIVES.iter().find(|row| row.0 == word) {
            return Self::Directive(directive);
        }
        match spellings(&word) {
            [] if word == "ldconst" => Self::LoadConstant,
            [] if word.starts_with(".cfi_") => Self::Directive(Directive::Ignored),
            [] => Self::None,
            found => Self::Mnemonic(found),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Directive {
    Conditional(Branch),
    Expansion(Expansion),
    Data(Data),
    Section(SectionChange),
    Mode(Mode),
    Switch(Switches, bool),
    Set,
    /// `.set` for a name that must be new.
    SetOnce,
    Bind(Binding),
    /// Names symbols, to no effect on a tile.
    Mention,
    WeakReference,
    Type,
    Size,
    Common(Binding),
    Error,
    Warning,
    End,
    File,
    Location,
    Ignored,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Branch {
    /// A test, and the outcome that takes the branch.
    If(Test, bool),
    ElseIf,
    Else,
    EndIf,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Test {
    Zero,
    Negative,
    Positive,
    Defined,
    Blank,
    SameText,
    SameString,
}

/// The directives that choose what text is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Expansion {
    Macro,
    EndMacro,
    Exit,
    Purge,
    Repeat,
    ForEach,
    ForEachCharacter,
    EndRepeat,
    Include,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Data {
    List(Datum),
    /// A count, and the value to repeat.
    Block(Datum),
    /// Integer literals of 16 bytes.
    Wide,
    Leb128 {
        is_signed: bool,
    },
    String {
        is_terminated: bool,
    },
    Padding(Padding),
    Relocation,
    Binary,
}

/// A value of this many bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Datum {
    Integer(usize),
    Real(usize),
}

/// Each number is the bytes in one unit of the padding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Padding {
    Space,
    Zeros(usize),
    Fill,
    Org,
    Align(usize),
    AlignPower(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SectionChange {
    /// To the section that has the directive's name.
    Standard,
    Named,
    Subsection,
    Push,
    Pop,
    Previous,
}

impl Directive {
    pub(super) fn names<'a>() -> impl Iterator<Item = &'a str> {
        DIRECTIVES.iter().map(|row| row.0)
    }
}

const fn when(test: Test, outcome: bool) -> Directive {
    Directive::Conditional(Branch::If(test, outcome))
}

const fn integer(size: usize) -> Directive {
    Directive::Data(Data::List(Datum::Integer(size)))
}

const fn real(size: usize) -> Directive {
    Directive::Data(Data::List(Datum::Real(size)))
}

const fn block(datum: Datum) -> Directive {
    Directive::Data(Data::Block(datum))
}

const fn pad(padding: Padding) -> Directive {
    Directive::Data(Data::Padding(padding))
}

#[rustfmt::skip]
const DIRECTIVES: &[(&str, Directive)] = {
    use Directive as D;
    &[
        (".worker", D::Mode(Mode::Worker)),
        (".supervisor", D::Mode(Mode::Supervisor)),
        (".allow_optimizations", D::Switch(Switches::OPTIMIZE, true)),
        (".allow_invalid_repeat", D::Switch(Switches::ANY_REPEAT, true)),
        (".warn_on_invalid_bundles", D::Switch(Switches::ANY_BUNDLE, true)),
        (".error_on_invalid_bundles", D::Switch(Switches::ANY_BUNDLE, false)),
        (".allow_invalid_operands", D::Switch(Switches::ANY_OPERAND, true)),
        (".error_on_invalid_operands", D::Switch(Switches::ANY_OPERAND, false)),
        (".allow_invalid_execution_mode", D::Switch(Switches::ANY_MODE, true)),
        (".error_on_invalid_execution_mode", D::Switch(Switches::ANY_MODE, false)),
        (".altmacro", D::Switch(Switches::ALTERNATE_MACROS, true)),
        (".noaltmacro", D::Switch(Switches::ALTERNATE_MACROS, false)),

        (".if", when(Test::Zero, false)),
        (".ifne", when(Test::Zero, false)),
        (".ifeq", when(Test::Zero, true)),
        (".iflt", when(Test::Negative, true)),
        (".ifge", when(Test::Negative, false)),
        (".ifgt", when(Test::Positive, true)),
        (".ifle", when(Test::Positive, false)),
        (".ifdef", when(Test::Defined, true)),
        (".ifndef", when(Test::Defined, false)),
        (".ifnotdef", when(Test::Defined, false)),
        (".ifb", when(Test::Blank, true)),
        (".ifnb", when(Test::Blank, false)),
        (".ifc", when(Test::SameText, true)),
        (".ifnc", when(Test::SameText, false)),
        (".ifeqs", when(Test::SameString, true)),
        (".ifnes", when(Test::SameString, false)),
        (".elseif", D::Conditional(Branch::ElseIf)),
        (".else", D::Conditional(Branch::Else)),
        (".endif", D::Conditional(Branch::EndIf)),

        (".macro", D::Expansion(Expansion::Macro)),
        (".endm", D::Expansion(Expansion::EndMacro)),
        (".endmacro", D::Expansion(Expansion::EndMacro)),
        (".exitm", D::Expansion(Expansion::Exit)),
        (".purgem", D::Expansion(Expansion::Purge)),
        (".rept", D::Expansion(Expansion::Repeat)),
        (".rep", D::Expansion(Expansion::Repeat)),
        (".irp", D::Expansion(Expansion::ForEach)),
        (".irpc", D::Expansion(Expansion::ForEachCharacter)),
        (".endr", D::Expansion(Expansion::EndRepeat)),
        (".include", D::Expansion(Expansion::Include)),

        (".byte", integer(1)),
        (".short", integer(2)),
        (".hword", integer(2)),
        (".2byte", integer(2)),
        (".long", integer(4)),
        (".int", integer(4)),
        (".word", integer(4)),
        (".4byte", integer(4)),
        (".quad", integer(8)),
        (".8byte", integer(8)),
        (".half", integer(2)),
        (".float", real(4)),
        (".single", real(4)),
        (".double", real(8)),
        (".octa", D::Data(Data::Wide)),
        (".value", integer(2)),
        (".dc", integer(2)),
        (".dc.b", integer(1)),
        (".dc.w", integer(2)),
        (".dc.l", integer(4)),
        (".dc.a", integer(4)),
        (".dc.s", real(4)),
        (".dc.d", real(8)),
        (".dcb", block(Datum::Integer(2))),
        (".dcb.b", block(Datum::Integer(1))),
        (".dcb.w", block(Datum::Integer(2))),
        (".dcb.l", block(Datum::Integer(4))),
        (".dcb.s", block(Datum::Real(4))),
        (".dcb.d", block(Datum::Real(8))),
        (".uleb128", D::Data(Data::Leb128 { is_signed: false })),
        (".sleb128", D::Data(Data::Leb128 { is_signed: true })),
        (".ascii", D::Data(Data::String { is_terminated: false })),
        (".asciz", D::Data(Data::String { is_terminated: true })),
        (".string", D::Data(Data::String { is_terminated: true })),
        (".space", pad(Padding::Space)),
        (".skip", pad(Padding::Space)),
        (".zero", pad(Padding::Space)),
        (".fill", pad(Padding::Fill)),
        (".org", pad(Padding::Org)),
        (".align", pad(Padding::Align(1))),
        (".balign", pad(Padding::Align(1))),
        (".p2align", pad(Padding::AlignPower(1))),
        (".balignw", pad(Padding::Align(2))),
        (".balignl", pad(Padding::Align(4))),
        (".p2alignw", pad(Padding::AlignPower(2))),
        (".p2alignl", pad(Padding::AlignPower(4))),
        (".ds", pad(Padding::Zeros(2))),
        (".ds.b", pad(Padding::Zeros(1))),
        (".ds.w", pad(Padding::Zeros(2))),
        (".ds.l", pad(Padding::Zeros(4))),
        (".ds.s", pad(Padding::Zeros(4))),
        (".ds.d", pad(Padding::Zeros(8))),
        (".ds.p", pad(Padding::Zeros(12))),
        (".ds.x", pad(Padding::Zeros(12))),
        (".reloc", D::Data(Data::Relocation)),
        (".incbin", D::Data(Data::Binary)),

        (".text", D::Section(SectionChange::Standard)),
        (".data", D::Section(SectionChange::Standard)),
        (".rodata", D::Section(SectionChange::Standard)),
        (".bss", D::Section(SectionChange::Standard)),
        (".section", D::Section(SectionChange::Named)),
        (".subsection", D::Section(SectionChange::Subsection)),
        (".pushsection", D::Section(SectionChange::Push)),
        (".popsection", D::Section(SectionChange::Pop)),
        (".previous", D::Section(SectionChange::Previous)),

        (".set", D::Set),
        (".equ", D::Set),
        (".equiv", D::SetOnce),
        (".globl", D::Bind(Binding::Global)),
        (".global", D::Bind(Binding::Global)),
        (".weak", D::Bind(Binding::Weak)),
        (".weakref", D::WeakReference),
        (".local", D::Bind(Binding::Local)),
        (".extern", D::Mention),
        (".hidden", D::Mention),
        (".protected", D::Mention),
        (".internal", D::Mention),
        (".type", D::Type),
        (".size", D::Size),
        (".comm", D::Common(Binding::Weak)),
        (".common", D::Common(Binding::Weak)),
        (".lcomm", D::Common(Binding::Local)),

        (".error", D::Error),
        (".err", D::Error),
        (".abort", D::Error),
        (".print", D::Warning),
        (".warning", D::Warning),
        (".end", D::End),
        (".file", D::File),
        (".loc", D::Location),
        (".line", D::Ignored),
        (".version", D::Ignored),
        (".cg_profile", D::Ignored),
        (".ident", D::Ignored),
        (".addrsig", D::Ignored),
        (".addrsig_sym", D::Ignored),
    ]
};
