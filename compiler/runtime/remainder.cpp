// Exact remainders.
#include "real.h"

namespace __ipu {

// x - n y, where n is x / y cut off or rounded to nearest. `quotient` gets the low bits of n.
template <class T> OUTLINE T remainder_of(T x, T y, bool to_nearest, int *quotient) {
  *quotient = 0;
  if (is_nan(x) || is_nan(y))
    return NAN<T>;
  if (!is_finite(x) || is_zero(y))
    return invalid<T>();
  if (is_zero(x) || !is_finite(y))
    return x;
  Parts a = unpack(x), b = unpack(y);
  if (a.exponent < b.exponent - 1)
    return x;
  // Long division, in halves of the divisor's last place.
  constexpr int UNUSED = 64 - DIGITS<T>;
  Bits<T> rest = a.significand >> UNUSED, divisor = b.significand >> (UNUSED - 1);
  u32 count = 0;
  for (int steps = a.exponent - b.exponent; steps >= 0; --steps) {
    rest <<= 1, count <<= 1;
    if (rest >= divisor)
      rest -= divisor, count |= 1;
  }
  bool goes_past = to_nearest && 2 * rest + (count & 1) > divisor;
  if (goes_past)
    rest = divisor - rest, ++count;
  *quotient = negate_if(a.negative != b.negative, int(count << 1 >> 1));
  return pack<T>({a.negative != goes_past, b.exponent + UNUSED - 1, rest});
}

template <class T> INLINE T remainder_of(T x, T y, bool to_nearest) {
  int unused;
  return remainder_of(x, y, to_nearest, &unused);
}

} // namespace __ipu

EXPORT float fmodf(float x, float y) { return remainder_of(x, y, false); }
EXPORT double fmod(double x, double y) { return remainder_of(x, y, false); }
EXPORT float remainderf(float x, float y) { return remainder_of(x, y, true); }
EXPORT double remainder(double x, double y) { return remainder_of(x, y, true); }
EXPORT float remquof(float x, float y, int *quotient) { return remainder_of(x, y, true, quotient); }
EXPORT double remquo(double x, double y, int *quotient) {
  return remainder_of(x, y, true, quotient);
}
