// The sine of an angle that has been reduced to a quadrant.
#pragma once

#include "pair.h"

namespace __ipu {

// (sin r - r) / r^3, where z = r^2 and |r| <= pi / 4.
INLINE float sin_tail(float z) {
  return polynomial(z, -0.16666667f, 0.008333332f, -0.00019840074f, 2.7248366e-06f);
}
INLINE double sin_tail(double z) {
  return polynomial(z, -0.16666666666666666, 0.008333333333330887, -0.0001984126983666588,
                    2.755731605459391e-06, -2.50511218751696e-08, 1.5917412836706932e-10);
}

// (cos r - 1 + r^2 / 2) / r^4, likewise.
INLINE float cos_tail(float z) {
  return polynomial(z, 0.041666664f, -0.0013888297f, 2.4546654e-05f);
}
INLINE double cos_tail(double z) {
  return polynomial(z, 0.041666666666666664, -0.0013888888888887359, 2.48015872987077e-05,
                    -2.755731724172776e-07, 2.087614003139097e-09, -1.1382184214477245e-11);
}

// quadrant * pi / 2 + rest, where |rest| <= pi / 4.
template <class T> struct Angle {
  Pair<T> rest;
  u32 quadrant;
};

// The low part of the result is small, but may be many ulps.
template <class T> INLINE Pair<T> sine(Angle<T> angle) {
  auto [r, low] = angle.rest;
  T z = r * r, half = T(0.5) * z;
  Pair<T> result;
  if (angle.quadrant & 1) {
    result = ordered_sum(T(1), -half);
    result.low += z * z * cos_tail(z) - r * low;
  } else {
    result = {r, r * z * sin_tail(z) + (low - low * half)};
  }
  return angle.quadrant & 2 ? -result : result;
}

} // namespace __ipu
