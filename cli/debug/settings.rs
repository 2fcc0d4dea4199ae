//! What the user has set up, which outlasts a session.

use ipu_devtools::debug::inspect::Expr;

/// What outlasts a session.
#[derive(Debug, Default)]
pub struct Settings {
    /// The expressions that every stop prints.
    pub displays: Vec<Shown>,
    pub last_display: u32,
    /// Whether the user has been told about `help`.
    pub is_greeted: bool,
    /// What an empty line does.
    pub repeat: String,
}

#[derive(Clone, Debug)]
pub struct Shown {
    pub number: u32,
    /// What followed the `/`.
    pub letters: String,
    pub expr: Expr,
}
