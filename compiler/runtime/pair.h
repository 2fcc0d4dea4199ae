// Numbers of about twice the precision, as the sum of two. The chip has no fused multiply-add.
#pragma once

#include "real.h"

namespace __ipu {

template <class T> struct Pair {
  T high, low;
  INLINE T rounded() const { return high + low; }
  INLINE Pair operator-() const { return {-high, -low}; }
};

template <class T> constexpr Pair<T> constant(double high, double low) {
  return {T(high), T(high - T(high) + low)};
}

template <class T> constexpr auto PI = constant<T>(0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53);
template <class T> constexpr auto LN2 = constant<T>(0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56);

// ln 2 again, with so few bits in its high part that the product with an exponent is exact.
template <class T>
constexpr Pair<T> SHORT_LN2 = IS_FLOAT<T> ? Pair<T>{T(0x1.62e4p-1), T(0x1.7f7d1cf79abcap-20)}
                                          : Pair<T>{T(0x1.62e42fefa2p-1), T(0x1.9ef35793c7673p-41)};

// The exact sum, if `larger` is zero or has at least the exponent of `smaller`.
template <class T> INLINE Pair<T> ordered_sum(T larger, T smaller) {
  T high = larger + smaller;
  return {high, smaller - (high - larger)};
}

template <class T> INLINE Pair<T> exact_sum(T x, T y) {
  T high = x + y, from_y = high - x;
  return {high, (x - (high - from_y)) + (y - from_y)};
}

// Two parts, each with half of the digits.
template <class T> INLINE Pair<T> split(T x) {
  T spread = x * T((1 << (DIGITS<T> + 1) / 2) + 1), high = spread - (spread - x);
  return {high, x - high};
}

// The factors must be far from overflow.
template <class T> INLINE Pair<T> exact_product(T x, T y) {
  Pair<T> a = split(x), b = split(y);
  T high = x * y;
  return {high, a.high * b.high - high + a.high * b.low + a.low * b.high + a.low * b.low};
}

template <class T> INLINE Pair<T> operator+(Pair<T> x, Pair<T> y) {
  Pair<T> sum = exact_sum(x.high, y.high);
  return ordered_sum(sum.high, sum.low + (x.low + y.low));
}

template <class T> INLINE Pair<T> operator*(Pair<T> x, T y) {
  Pair<T> product = exact_product(x.high, y);
  return {product.high, product.low + x.low * y};
}

template <class T> INLINE Pair<T> operator*(Pair<T> x, Pair<T> y) {
  Pair<T> product = x * y.high;
  return {product.high, product.low + x.high * y.low};
}

template <class T> INLINE Pair<T> operator/(Pair<T> x, Pair<T> y) {
  T high = x.high / y.high;
  Pair<T> back = y * high;
  return {high, (x.high - back.high - back.low + x.low) / y.high};
}

} // namespace __ipu
