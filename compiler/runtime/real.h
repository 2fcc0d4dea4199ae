// What the functions of <cmath> share. Each is written once, for both `float` and `double`.
//
// A polynomial interpolates the function in its comment at the Chebyshev nodes of the interval
// there, and has the fewest terms that keep its share of the error under a fraction of an ulp.
#pragma once

#include "format.h"

// Defines NAME and NAMEf by a template that never sees a NaN.
#define BOTH_1(NAME, TEMPLATE)                                                                     \
  EXPORT float NAME##f(float x) { return is_nan(x) ? NAN<float> : TEMPLATE(fence(x)); }            \
  EXPORT double NAME(double x) { return is_nan(x) ? NAN<double> : TEMPLATE(x); }
// Defines them by a template of two arguments, which may be NaNs.
#define BOTH_2(NAME, TEMPLATE)                                                                     \
  EXPORT float NAME##f(float x, float y) { return TEMPLATE(x, y); }                                \
  EXPORT double NAME(double x, double y) { return TEMPLATE(x, y); }

namespace __ipu {

// Keeps arithmetic on the result, which could trap, behind the tests that come before.
INLINE float fence(float x) {
  asm volatile("" : "+r"(x));
  return x;
}
INLINE double fence(double x) { return x; }

// These raise their flags as an instruction would.
template <class T> INLINE T invalid() { return IS_FLOAT<T> ? fence(T(0)) * INF<T> : NAN<T>; }
template <class T> INLINE T pole() { return 1 / fence(T(0)); }
template <class T> INLINE T overflow() { return IS_FLOAT<T> ? fence(T(0x1p127f)) * 2 : INF<T>; }

// The chip reads a denormal float as zero.
INLINE bool is_zero(float x) { return magnitude_bits(x) < HIDDEN<float>; }
INLINE bool is_zero(double x) { return has_zero_bits(x); }

// Whether x^2 vanishes beside 1, or 1 beside x^2.
template <class T> INLINE bool is_tiny(T x) { return exponent_of(x) < -DIGITS<T> / 2 - 1; }
template <class T> INLINE bool is_huge(T x) { return exponent_of(x) > DIGITS<T> / 2; }

INLINE float absolute(float x) { return __builtin_fabsf(x); }
INLINE double absolute(double x) { return __builtin_fabs(x); }
INLINE float root(float x) { return __builtin_sqrtf(x); }
INLINE double root(double x) { return __builtin_sqrt(x); }
INLINE float nearest(float x) { return __builtin_rintf(x); }
INLINE double nearest(double x) { return __builtin_rint(x); }
template <class T> INLINE T negate_if(bool negative, T x) { return negative ? -x : x; }

template <class T> INLINE T power_of_two(int power) {
  return from_bits<T>(Bits<T>(power + BIAS<T>) << (DIGITS<T> - 1));
}

// x * 2^power, where each half of the power is a normal exponent.
template <class T> INLINE T scale(T x, int power) {
  return x * power_of_two<T>(power >> 1) * power_of_two<T>(power - (power >> 1));
}

// A positive number as `mantissa` * 2^`power`, with the mantissa in [1, 2).
template <class T> struct Binade {
  T mantissa;
  int power;
};

template <class T> INLINE Binade<T> binade(T x) {
  int shift = 0;
  if (!IS_FLOAT<T> && exponent_of(x) == -BIAS<T>) {
    x *= T(0x1p64f);
    shift = 64;
  }
  Bits<T> one = BIAS<T> * HIDDEN<T>;
  return {from_bits<T>(bits(x) % HIDDEN<T> | one), exponent_of(x) - shift};
}

// The coefficients start with the constant one.
template <class T, class... Rest> INLINE T polynomial(T x, T first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0)
    return first;
  else
    return first + x * polynomial(x, rest...);
}

} // namespace __ipu
