//! The sources of our stand-ins for the routines of Graphcore's runtime.

/// One routine. None calls another.
pub(crate) struct Routine {
    pub(crate) symbol: &'static str,
    /// Its source, which is assembled with the symbol as `NAME`.
    pub(crate) path: &'static str,
    /// The macros that choose it among the routines of that source.
    pub(crate) defines: &'static [&'static str],
}

macro_rules! path {
    ($file:literal) => {
        concat!("<built-in>/", $file)
    };
}

macro_rules! sources {
    ($($file:literal),*) => {
        &[$((path!($file), include_str!(concat!("routines/", $file)))),*]
    };
}

macro_rules! routines {
    ($($($symbol:literal)|+ => $file:literal $defines:expr,)*) => {
        &[$($(Routine { symbol: $symbol, path: path!($file), defines: &$defines },)+)*]
    };
}

/// The path that line tables give each file, and its text.
pub(crate) const SOURCES: &[(&str, &str)] = sources![
    "byte.h.S",
    "check_accuracy.S",
    "divide.S",
    "memcpy.S",
    "memset.S",
    "stack_overflow.S",
    "store_bytes.S",
    "store_half.S"
];

pub(crate) const ROUTINES: &[Routine] = routines![
    "_Longmemcpy_entry" => "memcpy.S" ["LONG"],
    "_ZN6popops32checkAccuracyWhenCastComputeImplIfDhEEbT_f" => "check_accuracy.S" [],
    "__st16f" => "store_half.S" ["FLOAT"],
    "_stackoverflow" => "stack_overflow.S" [],
    "__st8" => "store_bytes.S" ["BYTES=1"],
    "__st16" => "store_half.S" [],
    "__st16_misaligned" | "__supervisor_st16_misaligned" => "store_bytes.S" ["BYTES=2"],
    "__st32_align1" | "__supervisor_st32_align1" => "store_bytes.S" ["BYTES=4"],
    "__st32_align2" | "__supervisor_st32_align2" => "store_bytes.S" ["BYTES=4"],
    "__st16f_misaligned" => "store_bytes.S" ["BYTES=2", "FLOAT"],
    "__st32f_align1" | "__st32f_align2" => "store_bytes.S" ["BYTES=4", "FLOAT"],
    "__udivsi3" | "__supervisor_udivsi3" => "divide.S" [],
    "__umodsi3" | "__supervisor_umodsi3" => "divide.S" ["REMAINDER"],
    "__divsi3" | "__supervisor_divsi3" => "divide.S" ["SIGNED"],
    "__modsi3" | "__supervisor_modsi3" => "divide.S" ["SIGNED", "REMAINDER"],
    "memcpy" => "memcpy.S" [],
    "memmove" => "memcpy.S" ["OVERLAP"],
    "memset" => "memset.S" [],
];

/// The text of a file, by the path that line tables give it.
pub(crate) fn source(path: &str) -> Option<&'static str> {
    let (_, text) = SOURCES.iter().find(|source| source.0 == path)?;
    Some(text)
}

/// Whether the code of this file adds to the cycles of a run that ends well.
pub(crate) fn takes_cycles(path: &str) -> bool {
    source(path).is_some() && path != path!("stack_overflow.S")
}
