// x * y + z with one rounding, in integers.
#include "real.h"

namespace __ipu {

// The product has only 48 bits, so `add` can take it whole.
INLINE Parts fused_sum(Parts x, Parts y, Parts z, float) {
  u64 product = (x.significand >> 32) * (y.significand >> 32);
  return add(normalise({x.negative != y.negative, x.exponent + y.exponent + 64, product}), z);
}

INLINE u128 shift_sticky(u128 x, int count) {
  if (count >= 64)
    return {0, shift_sticky(x.high, count - 64) | (x.low != 0)};
  return {x.high >> count, x.high << 1 << (63 - count) | shift_sticky(x.low, count)};
}

INLINE u128 negate_if(bool negative, u128 x) {
  return negative ? u128{~x.high + (x.low == 0), -x.low} : x;
}

// The terms are aligned in 128 bits, below two spare ones for the carry and the sign.
INLINE Parts fused_sum(Parts x, Parts y, Parts z, double) {
  int of_product = x.exponent + y.exponent, of_addend = z.exponent - 64;
  int exponent = (of_product > of_addend ? of_product : of_addend) + 2;
  u128 a = shift_sticky(full_product(x.significand, y.significand), exponent - of_product);
  u128 b = shift_sticky(u128{z.significand, 0}, exponent - of_addend);
  a = negate_if(x.negative != y.negative, a), b = negate_if(z.negative, b);
  u128 sum = {a.high + b.high + (a.low + b.low < a.low), a.low + b.low};
  bool negative = sum.high >> 63;
  sum = negate_if(negative, sum);
  int excess = sum.high == 0 ? 0 : 64 - __builtin_clzll(sum.high);
  return {negative, exponent + excess, shift_sticky(sum, excess).low};
}

template <class T> INLINE T fused(T x, T y, T z) {
  if (is_nan(z))
    return NAN<T>;
  if (is_zero(x) || is_zero(y) || !is_finite(x) || !is_finite(y))
    return fence(x) * y + z;
  if (!is_finite(z))
    return z;
  if (is_zero(z))
    return fence(x) * y;
  T result = pack<T>(fused_sum(unpack(x), unpack(y), unpack(z), T()));
  return is_finite(result) ? result : negate_if(sign_bit(result), overflow<T>());
}

} // namespace __ipu

EXPORT float fmaf(float x, float y, float z) { return fused(x, y, z); }
EXPORT double fma(double x, double y, double z) { return fused(x, y, z); }
