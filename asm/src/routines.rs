//! The sources of our stand-ins for the routines of Graphcore's runtime.

/// One routine. None calls another.
pub(crate) struct Routine {
    pub(crate) symbol: &'static str,
    pub(crate) path: &'static str,
    pub(crate) source: &'static str,
}

macro_rules! routine {
    ($symbol:literal, $file:literal) => {
        Routine {
            symbol: $symbol,
            path: concat!("<built-in>/", $file),
            source: include_str!(concat!("routines/", $file)),
        }
    };
}

pub(crate) const ROUTINES: [Routine; 4] = [
    routine!("_Longmemcpy_entry", "memcpy.S"),
    routine!(
        "_ZN6popops32checkAccuracyWhenCastComputeImplIfDhEEbT_f",
        "check_accuracy.S"
    ),
    routine!("__st16f", "store_half.S"),
    routine!("_stackoverflow", "stack_overflow.S"),
];

/// The text of a routine, by the path that line tables give it.
pub(crate) fn source(path: &str) -> Option<&'static str> {
    let routine = ROUTINES.iter().find(|routine| routine.path == path)?;
    Some(routine.source)
}
