//! Graphs as users build and run them. Every device starts with its memory poisoned.

mod reduce;
mod support;
mod views;
