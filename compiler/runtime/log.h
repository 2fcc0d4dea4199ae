// The logarithm as a pair, with about 11 bits more than its type has.
#pragma once

#include "pair.h"

namespace __ipu {

// (2 atanh(s) - 2 s - 2 s^3 / 3) / s^5, where z = s^2 and |s| <= 3 - sqrt(8).
INLINE float log_tail(float z) { return polynomial(z, 0.4f, 0.2857153f, 0.22204751f, 0.19120778f); }
INLINE double log_tail(double z) {
  return polynomial(z, 0.4, 0.2857142857142937, 0.22222222221654733, 0.1818181833565416,
                    0.1538459493459791, 0.13334806212100966, 0.11706195689872498,
                    0.11723603622991519);
}

// For a finite x > 0. With its mantissa m brought near to 1, ln m = 2 atanh((m - 1) / (m + 1)).
template <class T> OUTLINE Pair<T> logarithm(T x) {
  constexpr auto TWO_THIRDS = constant<T>(0x1.5555555555555p-1, 0x1.5555555555555p-55);
  auto [m, power] = binade(x);
  if (m > T(1.4142135623730951)) {
    m *= T(0.5);
    ++power;
  }
  Pair<T> s = Pair<T>{m - 1, 0} / ordered_sum(T(1), m), square = s * s;
  Pair<T> factor =
      ordered_sum(TWO_THIRDS.high, TWO_THIRDS.low + square.high * log_tail(square.high));
  Pair<T> rest = square * s * factor, sum = ordered_sum(2 * s.high, rest.high);
  Pair<T> whole = ordered_sum(power * SHORT_LN2<T>.high, sum.high);
  T low = sum.low + (2 * s.low + rest.low) + power * SHORT_LN2<T>.low;
  return ordered_sum(whole.high, whole.low + low);
}

template <class T> INLINE Pair<T> logarithm(Pair<T> x) {
  return logarithm(x.high) + Pair<T>{x.low / x.high, 0};
}

} // namespace __ipu
