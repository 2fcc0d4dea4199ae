// Small floats in software, with a given number of fraction bits and a given exponent bias.
#pragma once

namespace poplar::__ipu {

// The exponent and fraction nearest to the magnitude of `value`, with ties to even. The exponent
// has no upper limit, so the caller can test for overflow.
inline unsigned narrow(float value, int fractionBits, int bias) {
  unsigned bits = __builtin_bit_cast(unsigned, value) & 0x7fffffff;
  int exponent = int(bits >> 23) - 127 + bias;
  int dropped = 23 - fractionBits + (exponent < 1 ? 1 - exponent : 0);
  if (dropped > 24)
    return 0;
  unsigned significand = (bits & 0x7fffff) | 0x800000;
  significand += (1u << (dropped - 1)) - 1 + (significand >> dropped & 1);
  return (exponent < 1 ? 0 : (exponent - 1) << fractionBits) + (significand >> dropped);
}

// The value of an exponent and a fraction.
inline float widen(unsigned magnitude, int fractionBits, int bias) {
  int exponent = magnitude >> fractionBits;
  if (exponent != 0)
    return __builtin_bit_cast(float, (magnitude << (23 - fractionBits)) + ((127 - bias) << 23));
  return float(magnitude) * __builtin_bit_cast(float, (128 - bias - fractionBits) << 23);
}

__IPU_INLINE bool isNegative(float value) { return __builtin_bit_cast(int, value) < 0; }

} // namespace poplar::__ipu
