// IEEE 754's binary16 in software. Unlike `half`, it has infinities.
#pragma once

#include <__ipu/narrow.h>
#include <cstdint>
#include <cstring>

namespace poplar {

class IeeeHalf {
  static constexpr unsigned sign = 0x8000, infinity = 0x7c00, quietNan = 0x7e00;
  unsigned short bits;

public:
  IeeeHalf() = default;
  IeeeHalf(float value) {
    unsigned magnitude = __ipu::narrow(value, 10, 15);
    if (magnitude > infinity)
      magnitude = __builtin_ipu_isnan(value) ? quietNan : infinity;
    bits = magnitude | (__ipu::isNegative(value) ? sign : 0);
  }

  static IeeeHalf fromBits(unsigned short bits) { return __builtin_bit_cast(IeeeHalf, bits); }
  unsigned short bit16() const { return bits; }

  operator float() const {
    unsigned magnitude = bits & ~sign;
    float value = magnitude < infinity    ? __ipu::widen(magnitude, 10, 15)
                  : magnitude == infinity ? __builtin_inff()
                                          : __builtin_nanf("");
    return bits & sign ? -value : value;
  }

  IeeeHalf &operator+=(float other) { return *this = *this + other; }
  IeeeHalf &operator-=(float other) { return *this = *this - other; }
  IeeeHalf &operator*=(float other) { return *this = *this * other; }
  IeeeHalf &operator/=(float other) { return *this = *this / other; }
};

} // namespace poplar
