// The GradW pass for 16 x 16 blocks, with f16 inputs and f32 partials. grad_w.h has the fields.

#include "../grad_w.h"

GRAD_W SparseBlockGradW16F16F32, block=16, inBytes=2, outBytes=4
