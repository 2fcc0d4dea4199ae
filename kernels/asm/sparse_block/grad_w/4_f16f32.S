// The GradW pass for 4 x 4 blocks, with f16 inputs and f32 partials. grad_w.h has the fields.

#include "../grad_w.h"

GRAD_W SparseBlockGradW4F16F32, block=4, inBytes=2, outBytes=4
