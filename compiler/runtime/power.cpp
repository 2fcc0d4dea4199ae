// `pow`, whose result is exact when it can be.
#include "exp.h"
#include "log.h"

namespace __ipu {

template <class T> INLINE T power(T x, T y) {
  if (is_zero(y) || bits(x) == bits(T(1)))
    return 1;
  if (is_nan(x) || is_nan(y))
    return NAN<T>;
  x = fence(x), y = fence(y);
  bool negative = false;
  if (sign_bit(x)) {
    bool is_whole = nearest(y) == y;
    if (!is_whole && is_finite(x) && !is_zero(x))
      return invalid<T>();
    negative = is_whole && nearest(T(0.5) * y) != T(0.5) * y;
  }
  T base = absolute(x), magnitude;
  bool grows = (base > 1) != sign_bit(y);
  if (base == 1)
    magnitude = 1;
  else if (!is_finite(x) || !is_finite(y))
    magnitude = grows ? INF<T> : 0;
  else if (is_zero(x))
    magnitude = grows ? pole<T>() : 0;
  else if (exponent_of(y) > DIGITS<T> + 11)
    magnitude = grows ? overflow<T>() : 0;
  else
    magnitude = exponential(logarithm(base) * fence(y));
  return negate_if(negative, magnitude);
}

} // namespace __ipu

BOTH_2(pow, power)
