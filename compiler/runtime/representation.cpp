// Functions of a number's sign, exponent and order.
#include "real.h"

namespace __ipu {

constexpr int LARGEST_INT = __INT_MAX__;

template <class T> INLINE bool has_exponent(T x) { return is_finite(x) && !is_zero(x); }

template <class T> INLINE T load_exponent(T x, int power) {
  if (!has_exponent(x))
    return x;
  constexpr int FAR = 4 * BIAS<T>;
  Parts parts = unpack(x);
  parts.exponent += power < -FAR ? -FAR : power > FAR ? FAR : power;
  return parts.exponent + 63 > BIAS<T> ? negate_if(parts.negative, overflow<T>()) : pack<T>(parts);
}

template <class T> INLINE T take_exponent(T x, int *power) {
  *power = 0;
  if (!has_exponent(x))
    return x;
  Binade<T> parts = binade(x);
  *power = parts.power + 1;
  return with_sign<T>(sign_bit(x), bits(parts.mantissa) - HIDDEN<T>);
}

template <class T> INLINE int integer_exponent(T x) {
  return is_zero(x) ? -LARGEST_INT - 1 : is_finite(x) ? binade(x).power : LARGEST_INT;
}

template <class T> INLINE T real_exponent(T x) {
  return is_zero(x) ? -pole<T>() : is_finite(x) ? binade(x).power : INF<T>;
}

// It steps through the denormals too.
template <class T> INLINE T next_after(T x, T toward) {
  if (is_nan(x) || is_nan(toward))
    return NAN<T>;
  if (bits(x) == bits(toward))
    return toward;
  if (has_zero_bits(x))
    return has_zero_bits(toward) ? toward : with_sign<T>(sign_bit(toward), 1);
  bool grows = sign_bit(x) == sign_bit(toward) && bits(toward) > bits(x);
  return from_bits<T>(grows ? bits(x) + 1 : bits(x) - 1);
}

template <class T> INLINE T excess(T x, T y) {
  if (is_nan(x) || is_nan(y))
    return NAN<T>;
  return fence(x) > y ? fence(x) - y : 0;
}

} // namespace __ipu

BOTH_1(logb, real_exponent)
BOTH_2(nextafter, next_after)
BOTH_2(fdim, excess)

EXPORT float ldexpf(float x, int power) { return load_exponent(x, power); }
EXPORT double ldexp(double x, int power) { return load_exponent(x, power); }
EXPORT float scalbnf(float x, int power) { return ldexpf(x, power); }
EXPORT double scalbn(double x, int power) { return ldexp(x, power); }
EXPORT float frexpf(float x, int *power) { return take_exponent(x, power); }
EXPORT double frexp(double x, int *power) { return take_exponent(x, power); }
EXPORT int ilogbf(float x) { return integer_exponent(x); }
EXPORT int ilogb(double x) { return integer_exponent(x); }

EXPORT double fabs(double x) { return from_bits<double>(magnitude_bits(x)); }
EXPORT double copysign(double x, double y) {
  return with_sign<double>(sign_bit(y), magnitude_bits(x));
}
EXPORT double fmin(double x, double y) { return is_nan(x) || y < x ? y : x; }
EXPORT double fmax(double x, double y) { return is_nan(x) || y > x ? y : x; }
