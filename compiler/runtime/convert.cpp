// Conversions that involve `double` or a 64-bit integer. An integer out of range saturates, and a
// NaN gives 0.
#include "format.h"

namespace __ipu {

template <class To, class From> INLINE To convert(From x) {
  if (is_ordinary(x))
    return pack<To>(unpack(x));
  if (is_nan(x))
    return NAN<To>;
  return is_finite(x) ? with_sign<To>(sign_bit(x), 0) : infinity<To>(sign_bit(x));
}

template <class T> INLINE T from_signed(i64 x) { return pack<T>({x < 0, 0, x < 0 ? -u64(x) : x}); }

// The whole part of the magnitude, or `limit` if that is less.
template <class T> INLINE u64 whole_part(T x, u64 limit) {
  int exponent = exponent_of(x);
  if (exponent < 0 || is_nan(x))
    return 0;
  if (exponent > 63)
    return limit;
  u64 whole = unpack(x).significand >> (63 - exponent);
  return whole < limit ? whole : limit;
}

template <class T> INLINE i64 to_signed(T x) {
  u64 whole = whole_part(x, (~0ull >> 1) + sign_bit(x));
  return sign_bit(x) ? -whole : whole;
}

template <class T> INLINE u64 to_unsigned(T x) { return sign_bit(x) ? 0 : whole_part(x, ~0ull); }

} // namespace __ipu

EXPORT double __extendsfdf2(float x) { return convert<double>(x); }
EXPORT float __truncdfsf2(double x) { return convert<float>(x); }

// Rounds to odd, so that a second rounding to `half` gives what a single one would.
EXPORT float __ipu_narrow_to_odd(double x) {
  constexpr u64 DROPPED = (1ull << (DIGITS<double> - DIGITS<float>)) - 1;
  u64 word = bits(x);
  if (is_finite(x) && exponent_of(x) > BIAS<float>)
    return with_sign<float>(sign_bit(x), SIGN<float> - HIDDEN<float> - 1);
  return __truncdfsf2(from_bits<double>((word | ((word & DROPPED) + DROPPED)) & ~DROPPED));
}

EXPORT double __floatdidf(i64 x) { return from_signed<double>(x); }
EXPORT float __floatdisf(i64 x) { return from_signed<float>(x); }
EXPORT double __floatundidf(u64 x) { return pack<double>({false, 0, x}); }
EXPORT float __floatundisf(u64 x) { return pack<float>({false, 0, x}); }
EXPORT i64 __fixdfdi(double x) { return to_signed(x); }
EXPORT i64 __fixsfdi(float x) { return to_signed(x); }
EXPORT u64 __fixunsdfdi(double x) { return to_unsigned(x); }
EXPORT u64 __fixunssfdi(float x) { return to_unsigned(x); }
