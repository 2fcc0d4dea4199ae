// SparseTransposeF32 and SparseTransposeF16, supervisor vertices: s += transpose(R) q, where R is the
// sub-groups with one id in a list of forward buckets. This is GradA on shared buckets. T is float or half.
//
//   Vector<Input<Vector<T, ONE_PTR>>, ONE_PTR>                 r           the values of each bucket
//   Vector<Input<Vector<unsigned short, ONE_PTR>>, SHORT_SPAN> metaInfo    as many buckets, at least 1
//   InOut<Vector<float, ONE_PTR, 16, true>>                    s           columns of R x numZ, by rows
//   Input<Vector<T, ONE_PTR, 8>>                               q           rows of R x numZ, by rows
//   unsigned                                                   subGroupId  not 0
//   unsigned                                                   zeroInfo    64-bit words of s to clear first
//
// numZ comes from the meta-information, and is even. No row names a column twice. q lies in no
// memory element of s.
