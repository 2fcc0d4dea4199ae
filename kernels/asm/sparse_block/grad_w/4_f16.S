// The GradW pass for 4 x 4 blocks, in f16. grad_w.h has the fields.

#include "../grad_w.h"

GRAD_W SparseBlockGradW4F16, block=4, inBytes=2, outBytes=2
