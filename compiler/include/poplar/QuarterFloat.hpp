// Conversions of `quarter` in software, for every target. They round to nearest.
#pragma once

#include <__ipu/narrow.h>
#include <poplar/VectorTypes.hpp>

namespace poplar {

using ::quarter;
using ::quarter_metadata;

namespace __ipu {

// The sign bit alone is the only NaN.
inline constexpr unsigned char quarterSign = 0x80;

__IPU_INLINE int fractionBits(quarter_metadata metadata) {
  return metadata.fmt == quarter_metadata::f143 ? 3 : 2;
}

__IPU_INLINE int bias(quarter_metadata metadata) {
  return (metadata.fmt == quarter_metadata::f143 ? 8 : 16) - metadata.scale;
}

} // namespace __ipu

__IPU_INLINE quarter_metadata unpackMetadata(const MetadataType *packed) {
  return {quarter_metadata::format(*packed >> 7),
          static_cast<signed char>((*packed & 0x1f) - (*packed & 0x20))};
}

__IPU_INLINE MetadataType packMetadata(quarter_metadata metadata) {
  return metadata.fmt << 7 | (metadata.scale & 0x3f);
}

inline float toFloat(quarter value, quarter_metadata metadata) {
  using namespace __ipu;
  if (value.value == quarterSign)
    return __builtin_nanf("");
  float magnitude = widen(value.value & ~quarterSign, fractionBits(metadata), bias(metadata));
  return value.value & quarterSign ? -magnitude : magnitude;
}

inline half toHalf(quarter value, quarter_metadata metadata) {
  return half(toFloat(value, metadata));
}

// A finite value that is too large becomes NaN, or else the largest quarter.
inline quarter toQuarter(float value, quarter_metadata metadata, bool nanOnOverflow = true) {
  using namespace __ipu;
  unsigned magnitude = narrow(value, fractionBits(metadata), bias(metadata));
  if (magnitude >= quarterSign) {
    if (nanOnOverflow || !__builtin_ipu_isfinite(value))
      return {quarterSign};
    magnitude = quarterSign - 1;
  }
  unsigned sign = magnitude != 0 && isNegative(value) ? quarterSign : 0;
  return {static_cast<unsigned char>(magnitude | sign)};
}

} // namespace poplar
