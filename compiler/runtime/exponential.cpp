// Exponentials and the hyperbolic functions.
#include "exp.h"

namespace __ipu {

template <class T> OUTLINE T exp_less_one(T x) {
  if (exponent_of(x) < -DIGITS<T>)
    return x;
  if (absolute(x) > DIGITS<T>)
    return sign_bit(x) ? -1 : is_finite(x) ? exponential<T>({x, 0}) : x;
  auto [fraction, power] = exp_parts<T>({fence(x), 0});
  T factor = power_of_two<T>(power);
  Pair<T> whole = exact_sum(factor, T(-1)), sum = ordered_sum(whole.high, factor * fraction.high);
  return sum.high + (sum.low + whole.low + factor * fraction.low);
}

// Beyond this, e^-x vanishes beside e^x.
template <class T> constexpr T ONE_SIDED = DIGITS<T> / 2;

template <class T> INLINE T half_exp(T x) { return is_finite(x) ? exponential(x, T(0), -1) : x; }

template <class T> INLINE T hyperbolic_sine(T x) {
  if (is_tiny(x))
    return x;
  if (absolute(x) > ONE_SIDED<T>)
    return negate_if(sign_bit(x), half_exp(absolute(x)));
  T grown = exp_less_one(absolute(x));
  return negate_if(sign_bit(x), T(0.5) * (grown + grown / (grown + 1)));
}

template <class T> INLINE T hyperbolic_cosine(T x) {
  T half = half_exp(absolute(x));
  return half + T(0.25) / half;
}

} // namespace __ipu

BOTH_1(expm1, exp_less_one)
BOTH_1(sinh, hyperbolic_sine)
BOTH_1(cosh, hyperbolic_cosine)

EXPORT double exp(double x) { return is_nan(x) ? NAN<double> : exponential<double>({x, 0}); }

EXPORT double exp2(double x) { return exponent_of(x) > 11 ? exp(x) : exponential(LN2<double> * x); }

EXPORT double tanh(double x) {
  if (is_tiny(x) || is_nan(x))
    return x;
  if (absolute(x) > ONE_SIDED<double>)
    return negate_if(sign_bit(x), 1.0);
  double grown = exp_less_one(2 * absolute(x));
  return negate_if(sign_bit(x), (Pair<double>{grown, 0} / exact_sum(grown, 2.0)).rounded());
}
