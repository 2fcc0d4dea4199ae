// The GradA pass for 16 x 16 blocks, in f16. product.h has the fields.

#include "../product.h"

GRAD_A SparseBlockGradA16F16, block=16, inBytes=2, outBytes=2
