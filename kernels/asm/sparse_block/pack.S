// SparseBlockPackF32 and SparseBlockPackF16, multi-vertices: lay out a dense operand for GradW.
//
//   Input<Vector<T, ONE_PTR, 8>>   in        numZ rows of width elements
//   Output<Vector<T, ONE_PTR, 8>>  out       width * numZ elements, with numZ rounded up to G
//   unsigned                       numZ      0 to 16384
//   unsigned                       width     a multiple of 4, at most 16384
//   unsigned                       inStride  elements from row to row, a multiple of 4
//
// G elements are the 32 bytes of an AMP unit. The rows are cut into slabs of G, the last padded
// with zeros, and a slab lies by columns: in[z][x] goes to out[(z / G * width + x) * G + z % G].
//
// Cost: `SparseBlock::pack_cycles` has the formula.
