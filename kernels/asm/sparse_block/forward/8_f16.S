// The forward pass for 8 x 8 blocks, in f16. product.h has the fields.

#include "../product.h"

FORWARD SparseBlockForward8F16, block=8, inBytes=2, outBytes=2
