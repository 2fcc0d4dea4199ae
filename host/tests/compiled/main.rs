//! Graphs whose vertices are compiled from C++.

mod lu_classes;
mod lu_factors;
mod lu_graph;
mod lu_source;
mod printing;
mod sources;
