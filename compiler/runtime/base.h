// What all of the runtime uses. A symbol's file is found by the line that defines it, which starts
// with `EXPORT` or with one of the `BOTH` macros of real.h.
#pragma once

#define EXPORT extern "C"
#define INLINE inline __attribute__((always_inline))
#define NO_INLINE __attribute__((noinline))
#define OUTLINE inline NO_INLINE

namespace __ipu {

using u32 = unsigned;
using u64 = unsigned long long;
using i64 = long long;
using size_t = __SIZE_TYPE__;

struct u128 {
  u64 high, low;
};

INLINE u64 join(u32 high, u32 low) { return u64(high) << 32 | low; }

INLINE u128 full_product(u64 x, u64 y) {
  u64 x0 = u32(x), x1 = x >> 32, y0 = u32(y), y1 = y >> 32;
  u64 lowest = x0 * y0;
  u64 first = x1 * y0 + (lowest >> 32);
  u64 second = x0 * y1 + u32(first);
  return {x1 * y1 + (first >> 32) + (second >> 32), join(second, lowest)};
}

} // namespace __ipu

using namespace __ipu;
