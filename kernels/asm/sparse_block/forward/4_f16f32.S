// The forward pass for 4 x 4 blocks, with f16 inputs and f32 partials. product.h has the fields.

#include "../product.h"

FORWARD SparseBlockForward4F16F32, block=4, inBytes=2, outBytes=4
