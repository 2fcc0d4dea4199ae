// The GradA pass for 4 x 4 blocks, in f32. product.h has the fields.

#include "../product.h"

GRAD_A SparseBlockGradA4F32, block=4, inBytes=4, outBytes=4
