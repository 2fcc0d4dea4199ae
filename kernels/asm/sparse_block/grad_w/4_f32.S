// The GradW pass for 4 x 4 blocks, in f32. grad_w.h has the fields.

#include "../grad_w.h"

GRAD_W SparseBlockGradW4F32, block=4, inBytes=4, outBytes=4
