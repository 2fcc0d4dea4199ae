// The GradW pass for 16 x 16 blocks, in f16. grad_w.h has the fields.

#include "../grad_w.h"

GRAD_W SparseBlockGradW16F16, block=16, inBytes=2, outBytes=2
