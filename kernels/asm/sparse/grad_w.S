// SparseGradWF32 and SparseGradWF16, supervisor vertices: rGrad += qGrad transpose(s), at the
// entries of the sub-groups with one id in one forward bucket with GradW entries. T is float or half.
//
//   Input<Vector<T, ONE_PTR, 8>>            qGrad       rows of R x numZ, by rows
//   InOut<Vector<float, ONE_PTR, 8>>        rGrad       laid out like the bucket's values
//   Input<Vector<unsigned short, ONE_PTR>>  metaInfo    the bucket
//   Input<Vector<T, ONE_PTR, 8>>            s           columns of R x numZ, by rows
//   Input<unsigned short>                   subGroupId  a tensor, so that it can travel with the operands
//   unsigned                                zeroInfo    64-bit words of rGrad to clear first
//   unsigned                                numZ        even, and that of the meta-information
//
// s lies in no memory element of qGrad or metaInfo.
