// `abs`, which <stdlib.h> and <math.h> both declare.
#pragma once

// C code may include this inside `extern "C"`.
extern "C++" {
__IPU_INLINE int abs(int __x) { return __x < 0 ? -__x : __x; }
__IPU_INLINE long abs(long __x) { return __x < 0 ? -__x : __x; }
__IPU_INLINE long long abs(long long __x) { return __x < 0 ? -__x : __x; }
__IPU_INLINE __fp16 abs(__fp16 __x) { return __builtin_fabsf16(__x); }
__IPU_INLINE float abs(float __x) { return __builtin_fabsf(__x); }
__IPU_INLINE double abs(double __x) { return __builtin_fabs(__x); }
__IPU_INLINE long double abs(long double __x) { return __builtin_fabsl(__x); }
}
