// The GradW pass for 8 x 8 blocks, with f16 inputs and f32 partials. grad_w.h has the fields.

#include "../grad_w.h"

GRAD_W SparseBlockGradW8F16F32, block=8, inBytes=2, outBytes=4
