// The inverse trigonometric functions.
#include "pair.h"

namespace __ipu {

// (atan t - t) / t^3, where z = t^2 and |t| <= 1 / 2.
INLINE float atan_tail(float z) {
  return polynomial(z, -0.33333334f, 0.19999875f, -0.142798f, 0.110068806f, -0.08235506f,
                    0.04225686f);
}
INLINE double atan_tail(double z) {
  return polynomial(z, -0.3333333333333333, 0.19999999999999488, -0.14285714285599188,
                    0.11111111100917376, -0.09090908620322523, 0.07692294712540283,
                    -0.06666435677235931, 0.05879578429582273, -0.05240099507993783,
                    0.04628024868566347, -0.03806653672047413, 0.02500650356633915,
                    -0.009215792046990055);
}

// (asin t - t) / t^3, likewise.
INLINE float asin_tail(float z) {
  return polynomial(z, 0.16666666f, 0.07500094f, 0.044599403f, 0.031100662f, 0.017149238f,
                    0.033690847f);
}
INLINE double asin_tail(double z) {
  return polynomial(z, 0.16666666666666669, 0.07499999999998433, 0.04464285714635543,
                    0.030381944138531247, 0.02237217294214989, 0.01735239272086993,
                    0.013971212973553533, 0.011479177415179372, 0.01032281435022022,
                    0.0054575067184975635, 0.01740087944307179, -0.014851887071823958,
                    0.028757851367808156);
}

// eighths * pi / 4 + rest, where `eighths` is from 0 to 4.
template <class T> INLINE T add_eighths(int eighths, Pair<T> rest) {
  // The last bits of this high part are zero, so its multiples are exact.
  constexpr T HIGH = IS_FLOAT<T> ? T(0x1.921fbp-1) : T(0x1.921fb54442d18p-1);
  constexpr T LOW = (PI<T>.high / 4 - HIGH) + PI<T>.low / 4;
  Pair<T> sum = ordered_sum(eighths * HIGH, rest.high);
  return sum.high + (sum.low + (eighths * LOW + rest.low));
}

// Not for NaNs.
template <class T> OUTLINE T direction(T y, T x) {
  bool steep = !is_zero(y) && magnitude_bits(y) > magnitude_bits(x);
  T near = absolute(steep ? x : y), far = absolute(steep ? y : x), t = 0;
  int eighths = 0;
  if (!is_finite(near)) {
    eighths = 1;
  } else if (!is_zero(near)) {
    t = fence(near) / far;
    if (t > T(0.5)) {
      int power = -exponent_of(far);
      near = scale(fence(near), power), far = scale(fence(far), power);
      t = (near - far) / (near + far);
      eighths = 1;
    }
  }
  Pair<T> rest = {t, t * (t * t) * atan_tail(t * t)};
  if (steep)
    eighths = 2 - eighths;
  if (sign_bit(x))
    eighths = 4 - eighths;
  return negate_if(sign_bit(y), add_eighths(eighths, steep != sign_bit(x) ? -rest : rest));
}

template <class T> INLINE T arc_tangent(T x) { return direction(x, T(1)); }
template <class T> INLINE T arc_tangent(T y, T x) {
  return is_nan(x) || is_nan(y) ? NAN<T> : direction(y, x);
}

// With t = sqrt((1 - a) / 2), acos a = 2 asin t.
template <class T> INLINE T arc(T x, bool is_cosine) {
  if (absolute(x) > 1)
    return invalid<T>();
  T t = absolute(fence(x)), z = t * t, factor = 1;
  bool is_folded = t > T(0.5);
  if (is_folded) {
    z = T(0.5) * (1 - t);
    t = root(z);
    factor = 2;
  }
  Pair<T> rest = {factor * t, factor * t * z * asin_tail(z)};
  int eighths = 0;
  if (is_folded != is_cosine)
    eighths = 2, rest = -rest;
  if (is_cosine && sign_bit(x))
    eighths = 4 - eighths, rest = -rest;
  return negate_if(!is_cosine && sign_bit(x), add_eighths(eighths, rest));
}

template <class T> INLINE T arc_sine(T x) { return arc(x, false); }
template <class T> INLINE T arc_cosine(T x) { return arc(x, true); }

} // namespace __ipu

BOTH_1(asin, arc_sine)
BOTH_1(acos, arc_cosine)
BOTH_1(atan, arc_tangent)
BOTH_2(atan2, arc_tangent)
