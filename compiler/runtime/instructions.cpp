// The functions of a float that are instructions, for code that takes their addresses.
#include "base.h"

EXPORT float ceilf(float x) { return __builtin_ceilf(x); }
EXPORT float copysignf(float x, float y) { return __builtin_copysignf(x, y); }
EXPORT float exp2f(float x) { return __builtin_exp2f(x); }
EXPORT float expf(float x) { return __builtin_expf(x); }
EXPORT float fabsf(float x) { return __builtin_fabsf(x); }
EXPORT float floorf(float x) { return __builtin_floorf(x); }
EXPORT float fmaxf(float x, float y) { return __builtin_fmaxf(x, y); }
EXPORT float fminf(float x, float y) { return __builtin_fminf(x, y); }
EXPORT float log2f(float x) { return __builtin_log2f(x); }
EXPORT float logf(float x) { return __builtin_logf(x); }
EXPORT float nearbyintf(float x) { return __builtin_rintf(x); }
EXPORT float rintf(float x) { return __builtin_rintf(x); }
EXPORT float roundf(float x) { return __builtin_roundf(x); }
EXPORT float sqrtf(float x) { return __builtin_sqrtf(x); }
EXPORT float truncf(float x) { return __builtin_truncf(x); }

// Before clang 19, the builtin is a call of this very function.
EXPORT float tanhf(float x) {
  asm("f32tanh %0, %0" : "+r"(x));
  return x;
}
