// Square and cube roots, and the hypotenuse.
#include "pair.h"

namespace __ipu {

template <class T> INLINE T cube_root(T x) {
  if (is_zero(x) || !is_finite(x))
    return x;
  auto [m, power] = binade(absolute(x));
  int third = int(u32(power + 1200) / 3) - 400;
  m *= power_of_two<T>(power - 3 * third);
  // Newton's method, from within 4% on [1, 8). The last step has an exact residual.
  T y = polynomial(m, T(0.79), T(0.254), T(-0.0131));
  for (int step = 0; step < (IS_FLOAT<T> ? 2 : 3); ++step)
    y += (m / (y * y) - y) * T(1.0 / 3);
  Pair<T> cube = exact_product(y, y) * y;
  y += (m - cube.high - cube.low) / (3 * y * y);
  return negate_if(sign_bit(x), y * power_of_two<T>(third));
}

template <class T> INLINE T hypotenuse(T x, T y) {
  if (!is_finite(x) || !is_finite(y))
    return (is_finite(x) || is_nan(x)) && (is_finite(y) || is_nan(y)) ? NAN<T> : INF<T>;
  // A power of two brings the larger near to 1, so that no square that matters leaves the range.
  int power = exponent_of(magnitude_bits(x) > magnitude_bits(y) ? x : y);
  x = scale(fence(x), -power), y = scale(fence(y), -power);
  return scale(root(x * x + y * y), power);
}

} // namespace __ipu

BOTH_1(cbrt, cube_root)
BOTH_2(hypot, hypotenuse)

// Correctly rounded: one bit of the root for each two of the argument.
EXPORT double sqrt(double x) {
  if (has_zero_bits(x))
    return x;
  if (sign_bit(x) || is_nan(x))
    return NAN<double>;
  if (!is_finite(x))
    return x;
  Parts parts = unpack(x);
  int odd = parts.exponent & 1;
  u64 pending = parts.significand >> odd, rest = 0, found = 0;
  constexpr int STEPS = DIGITS<double> + 1;
#pragma nounroll
  for (int step = 0; step < STEPS; ++step, pending <<= 2) {
    rest = rest << 2 | pending >> 62;
    found <<= 1;
    if (rest > 2 * found) {
      rest -= 2 * found + 1;
      found |= 1;
    }
  }
  return pack<double>({false, (parts.exponent + odd) / 2 + 31 - STEPS, found << 1 | (rest != 0)});
}
