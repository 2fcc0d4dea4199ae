//! A test for each rule of the timing model, on the cycles in which instructions issue.

mod barrel;
mod rounds;
mod supervisor;
mod worker;
