// The gamma function and its logarithm.
#include "exp.h"
#include "log.h"
#include "sine.h"

namespace __ipu {

// (ln gamma(2 + t) - SLOPE t) / t^2 for |t| <= 1 / 2.
INLINE float gamma_tail(float t) {
  return polynomial(t, 0.32246703f, -0.0673523f, 0.02058124f, -0.007385746f, 0.0028819656f,
                    -0.0011888872f, 0.0005631592f, -0.00024735046f);
}
INLINE double gamma_tail(double t) {
  return polynomial(t, 0.3224670334241132, -0.06735230105319759, 0.020580808427784307,
                    -0.0073855510287714685, 0.0028905103307878756, -0.0011927539062598581,
                    0.0005096695221547781, -0.00022315489463809116, 9.945757753419639e-05,
                    -4.492443535898788e-05, 2.050635629605492e-05, -9.452938473714536e-06,
                    4.381261404999678e-06, -1.9825656207393146e-06, 9.282109272722037e-07,
                    -5.728653108506653e-07, 2.708245957666002e-07);
}

// x (ln gamma(x) - (x - 1 / 2) ln x + x - ln(2 pi) / 2), where z = 1 / x^2 and x >= 8.
INLINE float stirling_tail(float z) {
  return polynomial(z, 0.083333336f, -0.0027776984f, 0.0007800347f);
}
INLINE double stirling_tail(double z) {
  return polynomial(z, 0.08333333333333333, -0.002777777777773988, 0.0007936507897524059,
                    -0.0005952365845057038, 0.0008414700852501912, -0.0018903829938808445,
                    0.005065905360010065);
}

// ln gamma(x) for 0 < x < 2^DIGITS.
template <class T> OUTLINE Pair<T> positive_log_gamma(T x) {
  constexpr auto SLOPE = constant<T>(0x1.b0ee6072093cep-2, 0x1.6cb90701fbfabp-58);
  constexpr auto HALF_LN_2PI = constant<T>(0x1.d67f1c864beb5p-1, -0x1.65b5a1b7ff5dfp-55);
  if (x >= 8) {
    x = fence(x);
    Pair<T> rest = {HALF_LN_2PI.high, HALF_LN_2PI.low + stirling_tail(1 / (x * x)) / x};
    return logarithm(x) * ordered_sum(x, T(-0.5)) + Pair<T>{-x, 0} +
           ordered_sum(rest.high, rest.low);
  }
  // gamma(x + 1) = x gamma(x) leads to gamma(2 + t).
  T whole = nearest(x), t = x - whole;
  Pair<T> near_two = ordered_sum(SLOPE.high, SLOPE.low + t * gamma_tail(t)) * t;
  Pair<T> steps = whole == 0 ? ordered_sum(T(1), x) * x : Pair<T>{whole == 1 ? x : 1, 0};
#pragma nounroll
  for (int step = int(whole) - 2; step > 0; --step)
    steps = steps * (x - step);
  Pair<T> logarithm_of_steps = logarithm(steps);
  return near_two + (whole < 2 ? -logarithm_of_steps : logarithm_of_steps);
}

// ln |gamma(x)| for a tiny or ordinary x that is no pole, by gamma(x) gamma(-x) = -pi / (x sin(pi
// x)).
template <class T> OUTLINE Pair<T> signed_log_gamma(T x) {
  if (exponent_of(x) < -DIGITS<T> - 4)
    return -logarithm(absolute(x));
  if (!sign_bit(x))
    return positive_log_gamma(x);
  T halves = nearest(2 * fence(x));
  Pair<T> s = sine<T>({PI<T> * (x - T(0.5) * halves), nearest(T(0.5) * halves) != T(0.5) * halves});
  Pair<T> ratio = ordered_sum(s.high, s.low) * x / PI<T>;
  return -(logarithm(sign_bit(ratio.high) ? -ratio : ratio) + positive_log_gamma(-x));
}

template <class T> INLINE bool is_negative_whole(T x) { return sign_bit(x) && nearest(x) == x; }

template <class T> INLINE T log_gamma(T x) {
  if (!is_finite(x))
    return INF<T>;
  if (is_zero(x) || is_negative_whole(x))
    return pole<T>();
  if (exponent_of(x) < DIGITS<T>)
    return signed_log_gamma(x).rounded();
  Pair<T> ln = logarithm(x);
  return fence(x) * ((ln.high - 1) + (ln.low - T(0.5) * ln.high / x));
}

template <class T> INLINE T gamma(T x) {
  if (is_zero(x))
    return negate_if(sign_bit(x), pole<T>());
  if (is_negative_whole(x))
    return invalid<T>();
  if (x > 200)
    return is_finite(x) ? overflow<T>() : x;
  // It is negative on (-1, 0), (-3, -2) and so on: just above the odd numbers.
  T half = T(0.5) * fence(x);
  return negate_if(sign_bit(x) && (x > -1 || nearest(half) > half),
                   exponential(signed_log_gamma(x)));
}

} // namespace __ipu

BOTH_1(lgamma, log_gamma)
BOTH_1(tgamma, gamma)
