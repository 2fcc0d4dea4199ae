//! The checkers, on small assembled programs.

mod defined;
