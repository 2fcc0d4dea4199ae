// Mathematics on `half`, `float` and `double`. What is no instruction comes from the runtime.
#pragma once

#include <__ipu/abs.h>

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define HUGE_VAL __builtin_inf()
#define HUGE_VALF __builtin_inff()
#define HUGE_VALL __builtin_infl()

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4

#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.434294481903251827651
#define M_LN2 0.693147180559945309417
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.785398163397448309616
#define M_1_PI 0.318309886183790671538
#define M_2_PI 0.636619772367581343076
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.707106781186547524401

typedef float float_t;
typedef double double_t;

// C code may include this inside `extern "C"`.
extern "C++" {

// The type that a function works in, given the types of its arguments. Integers count as `double`.
float __ipu_real(__fp16);
float __ipu_real(float);
double __ipu_real(double);
template <class __T, class = char[__is_arithmetic(__T) || __is_enum(__T) ? 1 : -1]>
double __ipu_real(__T);
template <class... __T> using __ipu_real_t = decltype((__ipu_real(*(__T *)0) + ...));

// Each macro declares the C functions of one signature, and the overloads of C++. `HALF` is the
// suffix of the builtin that serves `half`.
#define __IPU_MATH_1(NAME, HALF)                                                                   \
  extern "C" double NAME(double);                                                                  \
  extern "C" float NAME##f(float);                                                                 \
  __IPU_INLINE float NAME(float __x) { return __builtin_##NAME##f(__x); }                          \
  __IPU_INLINE __fp16 NAME(__fp16 __x) { return __builtin_##NAME##HALF(__x); }                     \
  template <class __T> __IPU_INLINE __ipu_real_t<__T> NAME(__T __x) {                              \
    return NAME(__ipu_real_t<__T>(__x));                                                           \
  }
#define __IPU_MATH_2(NAME, HALF)                                                                   \
  extern "C" double NAME(double, double);                                                          \
  extern "C" float NAME##f(float, float);                                                          \
  __IPU_INLINE float NAME(float __x, float __y) { return __builtin_##NAME##f(__x, __y); }          \
  __IPU_INLINE __fp16 NAME(__fp16 __x, __fp16 __y) { return __builtin_##NAME##HALF(__x, __y); }    \
  template <class __T, class __U> __IPU_INLINE __ipu_real_t<__T, __U> NAME(__T __x, __U __y) {     \
    return NAME(__ipu_real_t<__T, __U>(__x), __ipu_real_t<__T, __U>(__y));                         \
  }
#define __IPU_MATH_WITH(NAME, OTHER)                                                               \
  extern "C" double NAME(double, OTHER);                                                           \
  extern "C" float NAME##f(float, OTHER);                                                          \
  __IPU_INLINE float NAME(float __x, OTHER __y) { return NAME##f(__x, __y); }                      \
  __IPU_INLINE __fp16 NAME(__fp16 __x, OTHER __y) { return NAME##f(__x, __y); }                    \
  template <class __T> __IPU_INLINE __ipu_real_t<__T> NAME(__T __x, OTHER __y) {                   \
    return NAME(__ipu_real_t<__T>(__x), __y);                                                      \
  }
#define __IPU_MATH_TO_INTEGER(R, NAME, ROUND)                                                      \
  __IPU_INLINE R NAME##f(float __x) { return (R)ROUND(__x); }                                      \
  template <class __T> __IPU_INLINE R NAME(__T __x) { return (R)ROUND(__x); }

__IPU_MATH_1(ceil, f16)
__IPU_MATH_1(exp, f16)
__IPU_MATH_1(exp2, f16)
__IPU_MATH_1(fabs, f16)
__IPU_MATH_1(floor, f16)
__IPU_MATH_1(log, f16)
__IPU_MATH_1(log2, f16)
__IPU_MATH_1(rint, f16)
__IPU_MATH_1(round, f16)
__IPU_MATH_1(sqrt, f16)
__IPU_MATH_1(trunc, f16)
__IPU_MATH_1(acos, f)
__IPU_MATH_1(acosh, f)
__IPU_MATH_1(asin, f)
__IPU_MATH_1(asinh, f)
__IPU_MATH_1(atan, f)
__IPU_MATH_1(atanh, f)
__IPU_MATH_1(cbrt, f)
__IPU_MATH_1(cos, f)
__IPU_MATH_1(cosh, f)
__IPU_MATH_1(erf, f)
__IPU_MATH_1(erfc, f)
__IPU_MATH_1(expm1, f)
__IPU_MATH_1(lgamma, f)
__IPU_MATH_1(log10, f)
__IPU_MATH_1(log1p, f)
__IPU_MATH_1(logb, f)
__IPU_MATH_1(nearbyint, f)
__IPU_MATH_1(sin, f)
__IPU_MATH_1(sinh, f)
__IPU_MATH_1(tan, f)
__IPU_MATH_1(tanh, f)
__IPU_MATH_1(tgamma, f)
__IPU_MATH_2(copysign, f16)
__IPU_MATH_2(fmax, f16)
__IPU_MATH_2(fmin, f16)
__IPU_MATH_2(atan2, f)
__IPU_MATH_2(fdim, f)
__IPU_MATH_2(fmod, f)
__IPU_MATH_2(hypot, f)
__IPU_MATH_2(pow, f)
__IPU_MATH_2(remainder, f)
__IPU_MATH_WITH(frexp, int *)
__IPU_MATH_WITH(ldexp, int)
__IPU_MATH_WITH(scalbn, int)
__IPU_MATH_TO_INTEGER(long, lrint, rint)
__IPU_MATH_TO_INTEGER(long, lround, round)
__IPU_MATH_TO_INTEGER(long long, llrint, rint)
__IPU_MATH_TO_INTEGER(long long, llround, round)

extern "C" {
double fma(double, double, double);
float fmaf(float, float, float);
int ilogb(double);
int ilogbf(float);
double modf(double, double *);
float modff(float, float *);
double nextafter(double, double);
float nextafterf(float, float);
}

__IPU_INLINE float fma(float __x, float __y, float __z) { return fmaf(__x, __y, __z); }
__IPU_INLINE __fp16 fma(__fp16 __x, __fp16 __y, __fp16 __z) { return fmaf(__x, __y, __z); }
template <class __T, class __U, class __V, class __R = __ipu_real_t<__T, __U, __V>>
__IPU_INLINE __R fma(__T __x, __U __y, __V __z) {
  return fma(__R(__x), __R(__y), __R(__z));
}
__IPU_INLINE int ilogb(float __x) { return ilogbf(__x); }
__IPU_INLINE float modf(float __x, float *__whole) { return modff(__x, __whole); }
__IPU_INLINE float nextafter(float __x, float __y) { return nextafterf(__x, __y); }
__IPU_INLINE double nan(const char *) { return __builtin_nan(""); }
__IPU_INLINE float nanf(const char *) { return __builtin_nanf(""); }

// A comparison with a NaN can trap, so a float is tested by its class.
#define __IPU_MATH_CLASS(NAME)                                                                     \
  template <class __T, class __R = __ipu_real_t<__T>> __IPU_INLINE bool NAME(__T __x) {            \
    if constexpr (__is_same(__T, __fp16))                                                          \
      return __builtin_ipu_##NAME(__ipu_half2{__x, __x})[0];                                       \
    else if constexpr (__is_same(__R, float))                                                      \
      return __builtin_ipu_##NAME(__R(__x));                                                       \
    else                                                                                           \
      return __builtin_##NAME(__R(__x));                                                           \
  }
__IPU_MATH_CLASS(isfinite)
__IPU_MATH_CLASS(isinf)
__IPU_MATH_CLASS(isnan)

template <class __T, class __R = __ipu_real_t<__T>> __IPU_INLINE bool signbit(__T __x) {
  return __builtin_signbit(__R(__x));
}
template <class __T, class __R = __ipu_real_t<__T>> __IPU_INLINE int fpclassify(__T __x) {
  if constexpr (__is_same(__T, __fp16))
    if (isfinite(__x) && __x != 0 && fabs(__x) < 0x1p-14f)
      return FP_SUBNORMAL;
  return __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, __R(__x));
}
template <class __T, class = __ipu_real_t<__T>> __IPU_INLINE bool isnormal(__T __x) {
  return fpclassify(__x) == FP_NORMAL;
}
template <class __T, class __U> __IPU_INLINE bool isunordered(__T __x, __U __y) {
  return isnan(__x) || isnan(__y);
}

// The empty statement keeps clang from comparing before it has tested.
#define __IPU_MATH_QUIET(NAME, OP)                                                                 \
  template <class __T, class __U> __IPU_INLINE bool NAME(__T __x, __U __y) {                       \
    if (isunordered(__x, __y))                                                                     \
      return false;                                                                                \
    if constexpr (!__is_same(decltype(__x - __y), double))                                         \
      __asm__ volatile("" : "+r"(__x), "+r"(__y));                                                 \
    return __x OP __y;                                                                             \
  }
__IPU_MATH_QUIET(isgreater, >)
__IPU_MATH_QUIET(isgreaterequal, >=)
__IPU_MATH_QUIET(isless, <)
__IPU_MATH_QUIET(islessequal, <=)
__IPU_MATH_QUIET(islessgreater, !=)
}
