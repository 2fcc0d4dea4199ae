// SparseForwardF32, SparseForwardF16, SparseGradAF32 and SparseGradAF16, supervisor vertices:
// q += R s, where R is the sub-groups with one id in a list of element-wise buckets. T is float or half.
//
//   Vector<Input<Vector<T, ONE_PTR>>, ONE_PTR>                 r           the values of each bucket
//   Vector<Input<Vector<unsigned short, ONE_PTR>>, SHORT_SPAN> metaInfo    as many buckets, at least 1
//   Input<Vector<T, ONE_PTR, 8>>                               s           columns of R x numZ, by rows
//   InOut<Vector<float, ONE_PTR, 8>>                           q           rows of R x numZ, by rows
//   unsigned                                                   subGroupId  not 0
//   unsigned                                                   zeroInfo    64-bit words of q to clear first
//
// The first step of a pass lists all the buckets of its rectangle and clears q. A step of
// propagation lists one bucket and has zeroInfo 0.
//
// SparseForward takes the values in the order of the entries. SparseGradA reads separate GradA
// buckets, whose entries give each value's byte offset; R is then the transpose of the weights.
//
// numZ comes from the meta-information, and is even, as is each worker's share. Halves run twice as
// fast in multiples of 4. s and r lie in no memory element of metaInfo. Products of halves are
// rounded to half, and summed in float.
