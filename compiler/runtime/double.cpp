// The arithmetic of `double`, correctly rounded.
#include "format.h"

EXPORT NO_INLINE double __adddf3(double x, double y) {
  if (__builtin_expect(is_ordinary(x) && is_ordinary(y), 1))
    return pack<double>(add(unpack(x), unpack(y)));
  if (is_nan(x) || is_nan(y))
    return NAN<double>;
  if (!is_finite(x))
    return (bits(x) ^ bits(y)) == SIGN<double> ? NAN<double> : x;
  if (!has_zero_bits(y))
    return y;
  return has_zero_bits(x) ? from_bits<double>(bits(x) & bits(y)) : x;
}

EXPORT double __subdf3(double x, double y) {
  return __adddf3(x, from_bits<double>(bits(y) ^ SIGN<double>));
}

EXPORT double __muldf3(double x, double y) {
  bool negative = sign_bit(x) != sign_bit(y);
  if (__builtin_expect(is_ordinary(x) && is_ordinary(y), 1)) {
    Parts a = unpack(x), b = unpack(y);
    u128 product = full_product(a.significand, b.significand);
    return pack<double>(
        {negative, a.exponent + b.exponent + 64, product.high | (product.low != 0)});
  }
  if (is_finite(x) && is_finite(y))
    return with_sign<double>(negative, 0);
  if (is_nan(x) || is_nan(y) || has_zero_bits(x) || has_zero_bits(y))
    return NAN<double>;
  return infinity<double>(negative);
}

EXPORT double __divdf3(double x, double y) {
  bool negative = sign_bit(x) != sign_bit(y);
  if (__builtin_expect(is_ordinary(x) && is_ordinary(y), 1)) {
    Parts a = unpack(x), b = unpack(y);
    u64 rest = a.significand >> 2, divisor = b.significand >> 2, quotient = 0;
    // The first bit may be zero, and one more than the significand's decides the rounding.
    constexpr int STEPS = DIGITS<double> + 2;
#pragma nounroll
    for (int step = 0; step < STEPS; ++step, rest <<= 1) {
      quotient <<= 1;
      if (i64(rest - divisor) >= 0) {
        rest -= divisor;
        quotient |= 1;
      }
    }
    return pack<double>({negative, a.exponent - b.exponent - STEPS, quotient << 1 | (rest != 0)});
  }
  if (is_nan(x) || is_nan(y) || magnitude_bits(x) == magnitude_bits(y))
    return NAN<double>;
  return is_finite(x) && !has_zero_bits(y) ? with_sign<double>(negative, 0)
                                           : infinity<double>(negative);
}

// 1 for less, 2 for equal, 4 for greater and 8 for unordered.
EXPORT int __ipu_compare_double(double x, double y) {
  if (is_nan(x) || is_nan(y))
    return 8;
  auto rank = [](double it) -> i64 { return sign_bit(it) ? -magnitude_bits(it) : bits(it); };
  i64 a = rank(x), b = rank(y);
  return a < b ? 1 : a == b ? 2 : 4;
}
