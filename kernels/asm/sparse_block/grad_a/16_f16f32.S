// The GradA pass for 16 x 16 blocks, with f16 inputs and f32 partials. product.h has the fields.

#include "../product.h"

GRAD_A SparseBlockGradA16F16F32, block=16, inBytes=2, outBytes=4
