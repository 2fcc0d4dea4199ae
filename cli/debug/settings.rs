//! What the user has set up, which outlasts a session.

use ipu_devtools::debug::inspect::Expr;

/// What outlasts a session.
#[derive(Debug, Default)]
pub struct Settings {
    pub displays: Displays,
    /// Whether the user has been told about `help`.
    pub is_greeted: bool,
    /// What an empty line does.
    pub repeat: String,
}

/// The expressions that every stop prints.
#[derive(Debug, Default)]
pub struct Displays {
    pub shown: Vec<Shown>,
    pub last_number: u32,
}

#[derive(Clone, Debug)]
pub struct Shown {
    pub number: u32,
    /// What followed the `/`.
    pub letters: String,
    pub expr: Expr,
}
