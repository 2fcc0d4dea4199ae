// The GradW pass for 8 x 8 blocks, in f32. grad_w.h has the fields.

#include "../grad_w.h"

GRAD_W SparseBlockGradW8F32, block=8, inBytes=4, outBytes=4
