// SparseBlockForward<B><types>, supervisor vertices: q[Z, X] += s[Z, Y] transpose(R), where R[X, Y]
// is the blocks of one sub-group id in some buckets. With inputs T and partials P, the types are
// F32 (B = 4, 8), and F16F32 and F16 (B = 4, 8, 16), as in SparseBlockForward8F16F32.
//
//   Vector<Input<Vector<T, ONE_PTR, 8>>, ONE_PTR>         r           the values of each bucket
//   Vector<Input<Vector<unsigned short, ONE_PTR>>, SPAN>  metaInfo    their meta-information
//   Input<Vector<T, ONE_PTR, 8>>                          s           numZ rows
//   InOut<Vector<P, ONE_PTR, 8, true>>                    q           numZ rows
//   unsigned                                              subGroupId  others are skipped
//   unsigned                                              zeroCount   elements of q to clear first
//   unsigned                                              numZ        0 to 16384
//   unsigned                                              sStride     elements from row to row
//   unsigned                                              qStride     elements from row to row
//
// The strides are multiples of B, and at most 4096 bytes, or 4088 where B elements are 8 bytes.
// zeroCount is a multiple of 4; 0 accumulates. elem(*s) != elem(*q). Nothing is over-read.
//
// Cost: `SparseBlock::cycles` has the formula.
