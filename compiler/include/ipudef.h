// The tile's own types.
#pragma once

#include <limits>

typedef __fp16 half;

#define __IPU_VECTORS(T, NAME)                                                                     \
  typedef T NAME##2 __attribute__((__vector_size__(2 * sizeof(T))));                               \
  typedef T NAME##4 __attribute__((__vector_size__(4 * sizeof(T))));
__IPU_VECTORS(__fp16, half)
__IPU_VECTORS(float, float)
__IPU_VECTORS(char, char)
__IPU_VECTORS(unsigned char, uchar)
__IPU_VECTORS(short, short)
__IPU_VECTORS(unsigned short, ushort)
__IPU_VECTORS(int, int)
__IPU_VECTORS(unsigned, uint)
__IPU_VECTORS(long, long)
__IPU_VECTORS(long long, longlong)
typedef __fp16 half8 __attribute__((__vector_size__(16)));

constexpr half operator""_h(long double value) { return half(value); }

// An unsigned integer that wraps at the width of the count of `rpt`.
class rptsize_t {
  unsigned short value;

public:
  rptsize_t() = default;
  __IPU_INLINE constexpr rptsize_t(unsigned count)
      : value(count & ((1u << __IPU_REPEAT_COUNT_SIZE__) - 1)) {}
  __IPU_INLINE constexpr operator unsigned() const { return value; }

#define __IPU_ASSIGNMENT(OP)                                                                       \
  __IPU_INLINE constexpr rptsize_t &operator OP##=(unsigned other) {                               \
    return *this = unsigned(value) OP other;                                                       \
  }
  __IPU_ASSIGNMENT(+)
  __IPU_ASSIGNMENT(-)
  __IPU_ASSIGNMENT(*)
  __IPU_ASSIGNMENT(/)
  __IPU_ASSIGNMENT(%)
  __IPU_ASSIGNMENT(&)
  __IPU_ASSIGNMENT(|)
  __IPU_ASSIGNMENT(^)
  __IPU_ASSIGNMENT(<<)
  __IPU_ASSIGNMENT(>>)
  __IPU_INLINE constexpr rptsize_t &operator++() { return *this += 1; }
  __IPU_INLINE constexpr rptsize_t &operator--() { return *this -= 1; }
  __IPU_INLINE constexpr rptsize_t operator++(int) { return ++*this - 1; }
  __IPU_INLINE constexpr rptsize_t operator--(int) { return --*this + 1; }
};

// An 8-bit float. Its format and its scale, a power of two, are kept apart from it.
struct quarter {
  unsigned char value;
};

struct quarter_metadata {
  enum format { f152, f143 } fmt;
  signed char scale;
};

#if __IPU_ARCH_VERSION__ >= 21

__IPU_INLINE void setQuarterConfig(quarter_metadata metadata) {
  __asm__ volatile("uput $FP_NFMT, %0" : : "r"(__builtin_bit_cast(float, int(metadata.fmt) << 1)));
  __asm__ volatile("uput $FP_SCL, %0" : : "r"(__builtin_bit_cast(float, metadata.scale & 0x3f)));
}

__IPU_INLINE half quarterToHalf(const quarter *input, quarter_metadata metadata) {
  setQuarterConfig(metadata);
  half2 wide;
  __asm__ volatile("f8v2tof16 %0, %1" : "=r"(wide) : "r"(__builtin_bit_cast(half2, +input->value)));
  return wide[0];
}

__IPU_INLINE quarter halfToQuarter(const half *input, quarter_metadata metadata) {
  // The instruction multiplies by the scale, whichever way it converts.
  setQuarterConfig({metadata.fmt, static_cast<signed char>(-metadata.scale)});
  float narrow;
  __asm__ volatile("f16v2tof8 %0, %1" : "=r"(narrow) : "r"(half2{*input, *input}));
  return {static_cast<unsigned char>(__builtin_bit_cast(unsigned, narrow))};
}

__IPU_INLINE quarter quarterToQuarter(const quarter *input, quarter_metadata from,
                                      quarter_metadata to) {
  half wide = quarterToHalf(input, from);
  return halfToQuarter(&wide, to);
}

#endif
