//! Case files and a runner for Graphcore IPU vertices.
