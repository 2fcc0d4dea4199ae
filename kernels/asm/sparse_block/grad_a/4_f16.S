// The GradA pass for 4 x 4 blocks, in f16. product.h has the fields.

#include "../product.h"

GRAD_A SparseBlockGradA4F16, block=4, inBytes=2, outBytes=2
