// SkewedCast, a multi-vertex: CastToF16, which each worker starts two slots after the one before.

#include "../../../../kernels/asm/vertex.h"

VERTEX SkewedCast
  WORKER_ID $m0
  shl $m0, $m0, 1
1:
  brnzdec $m0, 1b
  bri __runCodelet_CastToF16
END_VERTEX SkewedCast
