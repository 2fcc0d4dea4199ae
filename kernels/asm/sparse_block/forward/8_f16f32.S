// The forward pass for 8 x 8 blocks, with f16 inputs and f32 partials. product.h has the fields.

#include "../product.h"

FORWARD SparseBlockForward8F16F32, block=8, inBytes=2, outBytes=4
