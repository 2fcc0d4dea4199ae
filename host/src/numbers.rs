//! How reports and messages write numbers.

use std::fmt::Display;

use ipu_isa::{Cycles, Target};

/// The time that a real chip takes for so many cycles, and its clock.
pub fn chip_time(cycles: Cycles, target: Target) -> String {
    let gigahertz = target.clock_hz() as f64 / 1e9;
    let (time, unit) = match cycles.0 as f64 / gigahertz {
        time @ ..1e3 => (time, "ns"),
        time @ ..1e6 => (time / 1e3, "µs"),
        time => (time / 1e6, "ms"),
    };
    format!("{time:.1} {unit} at {gigahertz} GHz")
}

/// A count with commas between its thousands.
pub fn grouped(count: u128) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// A count and its noun, such as "1 tile", "4 tiles" or "2 vertices".
pub fn counted(count: impl Display, noun: &str) -> String {
    match count.to_string() {
        count if count == "1" => format!("1 {noun}"),
        count if noun.ends_with("vertex") => format!("{count} {}ices", &noun[..noun.len() - 2]),
        count if noun.ends_with('s') => format!("{count} {noun}es"),
        count => format!("{count} {noun}s"),
    }
}
