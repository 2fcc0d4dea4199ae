//! Assembly vertices for the Graphcore IPU tile.
