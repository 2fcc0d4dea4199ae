// SparseBlockGradA<B><types>, supervisor vertices: q[Z, Y] += s[Z, X] R, from the buckets of the
// forward pass. The classes, fields and limits are those of forward.S, and one more field follows:
//
//   Output<Vector<T, ONE_PTR, 8>>  scratch  room for the values of one bucket
//
// The workers transpose the blocks of a sub-group into `scratch`, and then multiply as the forward
// pass does, with the roles of rows and columns exchanged.
//
// Cost: that of the forward pass, and about B * B cycles more for each block.
