// SparseBlockGradW<B><types>, supervisor vertices: rGrad += transpose(qGrad[Z, X]) s[Z, Y], at the
// blocks of one sub-group id in one bucket. The classes are named as in forward.S.
//
//   InOut<Vector<P, ONE_PTR, 8, true>>      rGrad       laid out as the bucket's values
//   Input<Vector<unsigned short, ONE_PTR>>  metaInfo    the bucket's, with or without GradW entries
//   Input<Vector<T, ONE_PTR, 8>>            qGrad       numZ x numX, packed as pack.S does
//   Input<Vector<T, ONE_PTR, 8>>            s           numZ x numY, packed likewise
//   Input<unsigned short>                   subGroupId  others are skipped
//   unsigned                                zeroCount   elements of rGrad to clear first
//   unsigned                                numZ        0 to 16384, before or after padding
//   unsigned                                numX        the width that qGrad was packed with
//   unsigned                                numY        the width that s was packed with
//
// zeroCount is 0, which accumulates, or a multiple of 4 that covers all the bucket's values.
// elem(*s) != elem(*rGrad). Nothing is over-read.
//
// Cost: `SparseBlock::cycles` has the formula.
