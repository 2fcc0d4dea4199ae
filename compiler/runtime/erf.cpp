// The error function and its complement.
#include "exp.h"

namespace __ipu {

// erf(x) / x - 1, where z = x^2 and |x| <= 1.
INLINE float erf_tail(float z) {
  return polynomial(z, 0.12837917f, -0.37612626f, 0.11283594f, -0.026854211f, 0.0051890872f,
                    -0.00080168643f, 7.875875e-05f);
}
INLINE double erf_tail(double z) {
  return polynomial(z, 0.12837916709551256, -0.37612638903183543, 0.11283791670945006,
                    -0.02686617064323777, 0.0052239776071164225, -0.0008548325975389692,
                    0.00012055294904839707, -1.4924736907419649e-05, 1.6447424703317235e-06,
                    -1.6208483801870763e-07, 1.3720064546773747e-08, -7.795898826994991e-10);
}

// erfc(x) e^(x^2), where x = 1 + t and |t| <= 1 / 2.
INLINE float erfc_near(float t) {
  return polynomial(t, 0.42758358f, -0.27321202f, 0.1543715f, -0.07922695f, 0.037574038f,
                    -0.016662456f, 0.0069507468f, -0.0027625381f, 0.0011376811f, -0.00041139443f);
}
INLINE double erfc_near(double t) {
  return polynomial(t, 0.427583576155807, -0.2732120147838984, 0.15437156137190838,
                    -0.07922696894135635, 0.03757229621529906, -0.01666186908875851,
                    0.0069701423744990346, -0.002769064817408498, 0.0010502694113207914,
                    -0.0003819539752978225, 0.00013366282084832496, -4.514808140234891e-05,
                    1.4754332179107647e-05, -4.657702485857698e-06, 1.4347231601405898e-06,
                    -4.714955291044232e-07, 1.3716404009618169e-07);
}

// The same, where x = 9 / 4 + t and |t| <= 3 / 4.
INLINE float erfc_middle(float t) {
  return polynomial(t, 0.23108725f, -0.0884865f, 0.031992603f, -0.011002054f, 0.003619331f,
                    -0.0011438166f, 0.00034687915f, -0.0001022862f, 3.2652708e-05f, -9.017392e-06f);
}
INLINE double erfc_middle(double t) {
  return polynomial(t, 0.23108725873039188, -0.08848650280874916, 0.03199262741070587,
                    -0.011002060756439959, 0.0036189953543767483, -0.0011437284836579198,
                    0.00034853542170552886, -0.0001027210810813699, 2.9353250462341522e-05,
                    -8.150283936965524e-06, 2.203006148039637e-06, -5.80629856644449e-07,
                    1.4948034958257024e-07, -3.761210316696447e-08, 9.178735686798246e-09,
                    -2.216644094828598e-09, 6.055280430567448e-10, -1.400353262576936e-10);
}

// x times the same, where z = 1 / x^2 and x >= 3.
INLINE float erfc_far(float z) {
  return polynomial(z, 0.56418955f, -0.28209305f, 0.42288128f, -1.0427651f, 3.2632422f, -9.360304f,
                    15.061335f);
}
INLINE double erfc_far(double z) {
  return polynomial(z, 0.5641895835477563, -0.2820947917738496, 0.4231421876328595,
                    -1.0578554582070976, 3.7024918605067363, -16.660931007572984, 91.61154221934015,
                    -594.0973365396924, 4397.372622125514, -35543.163924650755, 294235.6458564258,
                    -2309900.4288267177, 15947391.998114116, -90476065.70564952, 395006556.28656757,
                    -1226724878.8905282, 2391412202.5301356, -2187824120.5711536);
}

// For x >= 1 / 2.
template <class T> OUTLINE T upper_tail(T x) {
  if (x > 28)
    return 0;
  x = fence(x);
  T ratio;
  if (x < T(1.5))
    ratio = erfc_near(x - 1);
  else if (x < 3)
    ratio = erfc_middle(x - T(2.25));
  else
    ratio = erfc_far(1 / (x * x)) / x;
  return ratio * exponential(-exact_product(x, x));
}

template <class T> INLINE T error_function(T x) {
  if (exponent_of(x) >= 0)
    return negate_if(sign_bit(x), 1 - upper_tail(absolute(x)));
  x = fence(x);
  // The scaling keeps the smaller term of a tiny result from being flushed.
  T large = x * T(0x1p32f);
  return (large + large * erf_tail(x * x)) * T(0x1p-32f);
}

template <class T> INLINE T complement(T x) {
  if (exponent_of(x) < -1) {
    x = fence(x);
    Pair<T> rest = ordered_sum(T(1), -x);
    return rest.high + (rest.low - x * erf_tail(x * x));
  }
  T tail = upper_tail(absolute(x));
  return sign_bit(x) ? 2 - tail : tail;
}

} // namespace __ipu

BOTH_1(erf, error_function)
BOTH_1(erfc, complement)
