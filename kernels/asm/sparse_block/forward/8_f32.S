// The forward pass for 8 x 8 blocks, in f32. product.h has the fields.

#include "../product.h"

FORWARD SparseBlockForward8F32, block=8, inBytes=4, outBytes=4
