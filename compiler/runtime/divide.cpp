// 64-bit division. Dividing by zero gives the quotient 0, as for 32 bits.
#include "base.h"

namespace __ipu {

struct Division {
  u64 quotient, remainder;
};

INLINE Division divide(u64 rest, u64 divisor) {
  if (divisor > rest || divisor == 0)
    return {0, rest};
  if (rest >> 32 == 0) {
    u32 quotient = u32(rest) / u32(divisor);
    return {quotient, u32(rest) - quotient * u32(divisor)};
  }
  int shift = __builtin_clzll(divisor) - __builtin_clzll(rest);
  u64 quotient = 0;
  for (divisor <<= shift; shift >= 0; --shift, divisor >>= 1) {
    quotient <<= 1;
    if (rest >= divisor) {
      rest -= divisor;
      quotient |= 1;
    }
  }
  return {quotient, rest};
}

INLINE u64 negate_if(bool negative, u64 x) { return negative ? -x : x; }

} // namespace __ipu

EXPORT u64 __udivdi3(u64 x, u64 y) { return divide(x, y).quotient; }
EXPORT u64 __umoddi3(u64 x, u64 y) { return divide(x, y).remainder; }

EXPORT i64 __divdi3(i64 x, i64 y) {
  return negate_if((x ^ y) < 0, __udivdi3(negate_if(x < 0, x), negate_if(y < 0, y)));
}

EXPORT i64 __moddi3(i64 x, i64 y) {
  return negate_if(x < 0, __umoddi3(negate_if(x < 0, x), negate_if(y < 0, y)));
}
