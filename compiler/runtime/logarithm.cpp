// Logarithms and the inverse hyperbolic functions.
#include "log.h"

namespace __ipu {

// ln x * factor.
template <class T> INLINE T scaled_log(T x, Pair<T> factor) {
  if (is_zero(x))
    return -pole<T>();
  if (sign_bit(x) || is_nan(x))
    return invalid<T>();
  return is_finite(x) ? (logarithm(x) * factor).rounded() : x;
}

template <class T> INLINE T common_log(T x) {
  constexpr auto LOG10_E = constant<T>(0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57);
  return scaled_log(x, LOG10_E);
}

INLINE float natural_log(float x) { return __builtin_logf(x); }
INLINE double natural_log(double x) { return __builtin_log(x); }

template <class T> OUTLINE T log_one_plus(T x) {
  if (exponent_of(x) < -DIGITS<T>)
    return x;
  if (x <= -1 || exponent_of(x) > DIGITS<T>)
    return natural_log(fence(x) + 1);
  Pair<T> sum = exact_sum(T(1), fence(x));
  return natural_log(sum.high) + sum.low / sum.high;
}

template <class T> INLINE T log_of_twice(T x) { return natural_log(fence(x)) + LN2<T>.high; }

template <class T> INLINE T inverse_sinh(T x) {
  if (is_tiny(x))
    return x;
  if (is_huge(x))
    return negate_if(sign_bit(x), log_of_twice(absolute(x)));
  T a = absolute(fence(x)), square = a * a;
  return negate_if(sign_bit(x), log_one_plus(a + square / (1 + root(1 + square))));
}

template <class T> INLINE T inverse_cosh(T x) {
  if (x < 1)
    return invalid<T>();
  if (is_huge(x))
    return log_of_twice(x);
  T excess = fence(x) - 1;
  return log_one_plus(excess + root(2 * excess + excess * excess));
}

template <class T> INLINE T inverse_tanh(T x) {
  if (is_tiny(x))
    return x;
  if (exponent_of(x) >= 0)
    return absolute(x) == 1 ? negate_if(sign_bit(x), pole<T>()) : invalid<T>();
  T a = absolute(fence(x)), twice = a + a;
  return negate_if(sign_bit(x), T(0.5) * log_one_plus(twice + twice * a / (1 - a)));
}

} // namespace __ipu

BOTH_1(log10, common_log)
BOTH_1(log1p, log_one_plus)
BOTH_1(asinh, inverse_sinh)
BOTH_1(acosh, inverse_cosh)
BOTH_1(atanh, inverse_tanh)

EXPORT double log(double x) { return scaled_log(x, {1, 0}); }
EXPORT double log2(double x) {
  return scaled_log(x, {0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56});
}
