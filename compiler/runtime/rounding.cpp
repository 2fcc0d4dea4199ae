// Rounding to whole numbers.
#include "real.h"

namespace __ipu {

enum class Away { NEVER, ALWAYS, FROM_HALF, TO_EVEN };

// Cuts off the fraction, and `away` says when the magnitude then goes up by one.
OUTLINE double round_double(double x, Away away) {
  int exponent = exponent_of(x);
  if (exponent >= DIGITS<double> - 1 || has_zero_bits(x))
    return x;
  u64 word = magnitude_bits(x), unit = bits(1.0), half = bits(0.5), fraction = word;
  bool is_odd = false;
  if (exponent >= 0) {
    unit = HIDDEN<double> >> exponent, half = unit / 2, fraction = word & (unit - 1);
    is_odd = (word | HIDDEN<double>)&unit;
  }
  bool goes_up = away == Away::ALWAYS      ? fraction != 0
                 : away == Away::FROM_HALF ? fraction >= half
                                           : away == Away::TO_EVEN && fraction + is_odd > half;
  return with_sign<double>(sign_bit(x), word - fraction + (goes_up ? unit : 0));
}

INLINE float toward_zero(float x) { return __builtin_truncf(x); }
INLINE double toward_zero(double x) { return round_double(x, Away::NEVER); }

template <class T> INLINE T split_whole(T x, T *whole) {
  if (!is_finite(x)) {
    *whole = x;
    return is_nan(x) ? x : with_sign<T>(sign_bit(x), 0);
  }
  *whole = toward_zero(fence(x));
  return with_sign<T>(sign_bit(x), magnitude_bits(x - *whole));
}

} // namespace __ipu

EXPORT double trunc(double x) { return toward_zero(x); }
EXPORT double floor(double x) { return round_double(x, sign_bit(x) ? Away::ALWAYS : Away::NEVER); }
EXPORT double ceil(double x) { return round_double(x, sign_bit(x) ? Away::NEVER : Away::ALWAYS); }
EXPORT double round(double x) { return round_double(x, Away::FROM_HALF); }
EXPORT double rint(double x) { return round_double(x, Away::TO_EVEN); }
EXPORT double nearbyint(double x) { return rint(x); }

EXPORT float modff(float x, float *whole) { return split_whole(x, whole); }
EXPORT double modf(double x, double *whole) { return split_whole(x, whole); }

EXPORT long lroundf(float x) { return __builtin_roundf(x); }
EXPORT long lround(double x) { return round(x); }
EXPORT long lrintf(float x) { return nearest(x); }
EXPORT long lrint(double x) { return rint(x); }
EXPORT i64 llroundf(float x) { return __builtin_roundf(x); }
EXPORT i64 llround(double x) { return round(x); }
EXPORT i64 llrintf(float x) { return nearest(x); }
EXPORT i64 llrint(double x) { return rint(x); }
