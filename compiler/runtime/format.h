// The IEEE formats of `float` and `double`, in integer code that the supervisor can run too.
#pragma once

#include "base.h"

namespace __ipu {

// Hides where a word came from. Otherwise clang turns tests of bits back into comparisons, which
// trap on a NaN float, and for a double call the very routine that is being defined.
INLINE u32 opaque(u32 word) {
  asm("" : "+r"(word));
  return word;
}

INLINE u32 bits(float x) { return opaque(__builtin_bit_cast(u32, x)); }
INLINE u64 bits(double x) {
  u64 both = __builtin_bit_cast(u64, x);
  return join(opaque(both >> 32), both);
}

template <class T> using Bits = decltype(bits(T()));
template <class T> INLINE T from_bits(Bits<T> word) { return __builtin_bit_cast(T, word); }

template <class T> constexpr bool IS_FLOAT = sizeof(T) == 4;
// The bits of the significand, with the hidden one.
template <class T> constexpr int DIGITS = IS_FLOAT<T> ? 24 : 53;
template <class T> constexpr int BIAS = IS_FLOAT<T> ? 127 : 1023;
template <class T> constexpr Bits<T> SIGN = Bits<T>(1) << (8 * sizeof(T) - 1);
template <class T> constexpr Bits<T> HIDDEN = Bits<T>(1) << (DIGITS<T> - 1);
template <class T> constexpr T INF = __builtin_inff();
template <class T> constexpr T NAN = __builtin_nanf("");

template <class T> INLINE Bits<T> magnitude_bits(T x) { return bits(x) & ~SIGN<T>; }
template <class T> INLINE bool sign_bit(T x) { return bits(x) >= SIGN<T>; }
// The exponent as it is stored, less the bias.
template <class T> INLINE int exponent_of(T x) {
  return int(magnitude_bits(x) >> (DIGITS<T> - 1)) - BIAS<T>;
}
template <class T> INLINE bool is_finite(T x) { return exponent_of(x) <= BIAS<T>; }
template <class T> INLINE bool is_nan(T x) { return magnitude_bits(x) > SIGN<T> - HIDDEN<T>; }
template <class T> INLINE bool has_zero_bits(T x) { return magnitude_bits(x) == 0; }
// Whether it is finite and not zero.
template <class T> INLINE bool is_ordinary(T x) {
  return magnitude_bits(x) - 1 < SIGN<T> - HIDDEN<T> - 1;
}
template <class T> INLINE T with_sign(bool negative, Bits<T> magnitude) {
  return from_bits<T>(negative ? magnitude | SIGN<T> : magnitude);
}
template <class T> INLINE T infinity(bool negative) {
  return with_sign<T>(negative, SIGN<T> - HIDDEN<T>);
}

// significand * 2^exponent. The lowest bit may stand for all that was dropped below it.
struct Parts {
  bool negative;
  int exponent;
  u64 significand;
};

// Sets the top bit of a significand that is not zero.
INLINE Parts normalise(Parts x) {
  int shift = __builtin_clzll(x.significand);
  return {x.negative, x.exponent - shift, x.significand << shift};
}

// The normalised parts of an ordinary number.
template <class T> INLINE Parts unpack(T x) {
  u64 fraction = u64(bits(x)) << (64 - DIGITS<T>)&~0ull >> 1;
  int exponent = exponent_of(x) - 63;
  if (__builtin_expect(exponent == -BIAS<T> - 63, 0))
    return normalise({sign_bit(x), exponent + 1, fraction});
  return {sign_bit(x), exponent, fraction | 1ull << 63};
}

// Shifts right, and sets the lowest bit if anything is lost.
INLINE u64 shift_sticky(u64 x, int count) {
  if (count >= 64)
    return x != 0;
  u64 kept = x >> count;
  return kept | (kept << count != x);
}

// Rounds to nearest, and a tie to even.
template <class T> INLINE T pack(Parts x) {
  if (x.significand == 0)
    return with_sign<T>(x.negative, 0);
  x = normalise(x);
  // One less than the stored exponent, since the hidden bit is added to it.
  int field = x.exponent + 62 + BIAS<T>;
  if (field >= 2 * BIAS<T>)
    return infinity<T>(x.negative);
  if (__builtin_expect(field < 0, 0)) {
    x.significand = shift_sticky(x.significand, -field);
    field = 0;
  }
  constexpr u64 UNIT = 1ull << (64 - DIGITS<T>);
  Bits<T> kept = x.significand / UNIT;
  kept += (x.significand % UNIT + (kept & 1) + (UNIT / 2 - 1)) / UNIT;
  return with_sign<T>(x.negative, (Bits<T>(field) << (DIGITS<T> - 1)) + kept);
}

// The sum of two normalised numbers whose lowest 11 bits are zero.
INLINE Parts add(Parts x, Parts y) {
  if (x.exponent < y.exponent || (x.exponent == y.exponent && x.significand < y.significand)) {
    Parts larger = y;
    y = x;
    x = larger;
  }
  u64 smaller = shift_sticky(y.significand, x.exponent - y.exponent + 1);
  u64 sum = x.significand / 2 + (x.negative == y.negative ? smaller : -smaller);
  return {x.negative && sum != 0, x.exponent + 1, sum};
}

} // namespace __ipu
