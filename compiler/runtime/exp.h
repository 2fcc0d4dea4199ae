// The exponential of a pair, to little more than half an ulp.
#pragma once

#include "pair.h"

namespace __ipu {

// (e^r - 1 - r) / r^2 for |r| <= ln 2 / 2.
INLINE float exp_tail(float r) {
  return polynomial(r, 0.5f, 0.16666667f, 0.041666463f, 0.0083333105f, 0.0013933674f,
                    0.00019891017f);
}
INLINE double exp_tail(double r) {
  return polynomial(r, 0.5, 0.1666666666666667, 0.04166666666666667, 0.00833333333332612,
                    0.0013888888888883737, 0.00019841269874873975, 2.480158732558584e-05,
                    2.755725533255441e-06, 2.7557273594799366e-07, 2.5105245153901378e-08,
                    2.0914707069630052e-09);
}

// 2^power * (1 + fraction).
template <class T> struct Exponential {
  Pair<T> fraction;
  int power;
};

// Beyond this, e^x is out of range even if it is halved.
template <class T> constexpr T EXP_LIMIT = T(0.7) * (BIAS<T> + DIGITS<T>);

template <class T> INLINE Exponential<T> exp_parts(Pair<T> x) {
  T power = nearest(x.high * T(1.4426950408889634));
  Pair<T> r = exact_sum(x.high - power * SHORT_LN2<T>.high, x.low - power * SHORT_LN2<T>.low);
  T rest = r.high * r.high * exp_tail(r.high) + (r.low + r.low * r.high);
  return {{r.high, rest}, int(power)};
}

// e^x * 2^shift, for a shift of 0 or -1. An infinite result counts as an overflow.
template <class T> OUTLINE T exponential(T high, T low, int shift) {
  if (absolute(high) > EXP_LIMIT<T>)
    return sign_bit(high) ? 0 : overflow<T>();
  Exponential<T> parts = exp_parts<T>({fence(high), low});
  Pair<T> sum = ordered_sum(T(1), parts.fraction.high);
  return scale(sum.high + (sum.low + parts.fraction.low), parts.power + shift);
}

template <class T> INLINE T exponential(Pair<T> x) { return exponential(x.high, x.low, 0); }

} // namespace __ipu
