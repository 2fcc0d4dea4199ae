//! Graphs as users build and run them. Every device starts with its memory poisoned.

mod support;
mod views;
