// Sine, cosine and tangent, of any argument.
#include "sine.h"

namespace __ipu {

// The bits of 2 / pi. The point stands after the third word.
constexpr u32 TWO_OVER_PI[] = {
    0,          0,          0,          0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599,
    0x3c439041, 0xfe5163ab, 0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c,
    0xb129a73e, 0xe88235f5, 0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b,
    0xbdf9283b, 0x1ff897ff, 0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66,
    0x9e5fea2d, 0x7527bac7, 0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08};
// pi / 2 * 2^63.
constexpr u64 HALF_PI = 0xc90fdaa22168c235;

// For x > 1 / 2, in integers. The earlier bits of 2 / pi would only add whole turns. No float
// comes within 2^-31 quadrants of a multiple of pi / 2, and no double within 2^-62.
template <class T> OUTLINE Angle<T> reduce_exactly(T x) {
  constexpr int FACTORS = sizeof(T) / 4, WORDS = 3 * FACTORS;
  Parts parts = unpack(x);
  u32 first = parts.exponent + 32 * (2 - FACTORS) + 94;
  // x * 2 / pi modulo 4, with the highest word first. The extra word pads that of a float.
  u32 turns[WORDS + 1] = {};
  for (int factor = 0; factor < FACTORS; ++factor) {
    u32 digit = parts.significand >> 32 * (2 - FACTORS + factor);
    u64 carry = 0;
#pragma nounroll
    for (int word = WORDS - 1; word >= factor; --word) {
      const u32 *at = &TWO_OVER_PI[first / 32 + word];
      u32 window = join(at[0], at[1]) << first % 32 >> 32;
      carry += u64(window) * digit + turns[word - factor];
      turns[word - factor] = carry;
      carry >>= 32;
    }
  }
  u64 high = join(turns[0], turns[1]) << 2 | turns[2] >> 30, low = join(turns[2], turns[3]) << 2;
  bool negative = high >> 63;
  if (negative)
    high = ~high, low = ~low;
  int shift = __builtin_clzll(high);
  u64 rest = full_product(high << shift | low >> (64 - shift), HALF_PI).high;
  u64 tail = rest << DIGITS<T> >> DIGITS<T>;
  return {ordered_sum(pack<T>({negative, -63 - shift, rest - tail}),
                      pack<T>({negative, -63 - shift, tail})),
          (turns[0] >> 30) + negative};
}

// For a finite x >= 0.
template <class T> INLINE Angle<T> reduce(T x) {
  if (x <= T(0.785))
    return {{x, 0}, 0};
  if constexpr (IS_FLOAT<T>) {
    // pi / 2 in three parts, of which the first two have exact products with a count below 2^12.
    if (x < 6400) {
      float count = nearest(x * 0.63661977f);
      Pair<float> rest =
          exact_sum(x - count * 0x1.92p0f - count * 0x1.fb6p-12f, count * 0x1.777a5cp-25f);
      if (absolute(rest.high) > count * 0x1p-20f)
        return {rest, u32(count)};
    }
  }
  return reduce_exactly(x);
}

// sin(x + quadrants * pi / 2) for x >= 0.
template <class T> OUTLINE T shifted_sine(T x, u32 quadrants) {
  if (!is_finite(x))
    return invalid<T>();
  Angle<T> angle = reduce(fence(x));
  return sine<T>({angle.rest, angle.quadrant + quadrants}).rounded();
}

template <class T> INLINE T any_sine(T x) {
  return is_tiny(x) ? x : shifted_sine(absolute(x), 2 * sign_bit(x));
}

template <class T> INLINE T any_cosine(T x) { return shifted_sine(absolute(x), 1); }

template <class T> INLINE T tangent(T x) {
  if (is_tiny(x))
    return x;
  if (!is_finite(x))
    return invalid<T>();
  auto [rest, quadrant] = reduce(absolute(fence(x)));
  Pair<T> s = sine<T>({rest, 0}), c = sine<T>({rest, 1});
  s = ordered_sum(s.high, s.low), c = ordered_sum(c.high, c.low);
  bool odd = quadrant & 1;
  return negate_if(odd != sign_bit(x), ((odd ? c : s) / (odd ? s : c)).rounded());
}

} // namespace __ipu

BOTH_1(sin, any_sine)
BOTH_1(cos, any_cosine)
BOTH_1(tan, tangent)
