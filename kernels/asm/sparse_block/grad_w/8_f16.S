// The GradW pass for 8 x 8 blocks, in f16. grad_w.h has the fields.

#include "../grad_w.h"

GRAD_W SparseBlockGradW8F16, block=8, inBytes=2, outBytes=2
