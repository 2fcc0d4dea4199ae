#include <ipu_vector_math>
#include <poplar/IeeeHalf.hpp>
#include <poplar/Vertex.hpp>

using namespace poplar;
using std::is_same_v, std::numeric_limits;

static_assert(numeric_limits<char>::min() == -128 && numeric_limits<bool>::max());
static_assert(numeric_limits<long long>::min() == INT64_MIN && numeric_limits<int>::digits10 == 9);
static_assert(numeric_limits<const unsigned>::max() == UINT32_MAX);
static_assert(numeric_limits<half>::lowest() == -65504 && numeric_limits<half>::digits == 11);
static_assert(numeric_limits<float>::epsilon() == 0x1p-23f && numeric_limits<float>::min() > 0);
static_assert(numeric_limits<double>::max() > 1e308 && !numeric_limits<quarter>::is_specialized);

static_assert(is_same_v<decltype(std::sqrt(1)), double>);
static_assert(is_same_v<decltype(std::sin(1.0_h)), half>);
static_assert(is_same_v<decltype(std::pow(1.f, 2)), double>);
static_assert(is_same_v<decltype(std::fmax(1.f, 1.0_h)), float>);
static_assert(is_same_v<decltype(std::abs(short(1))), int>);

static_assert(rptsize_t(0x10005) == 5 && --rptsize_t(0) == 0xffff && rptsize_t(0xffff)++ == 0xffff);

TEST(scalars) {
  float x = hidden(-2.5f);
  half h = hidden(half(-2.5f));
  CHECK(std::floor(x) == -3 && std::ceil(h) == -2 && std::round(h) == -3 && std::rint(x) == -2);
  CHECK(std::abs(x) == 2.5f && std::abs(h) == 2.5f && std::abs(hidden(-7)) == 7);
  CHECK(std::lround(x) == -3 && std::llrint(x) == -2 && std::signbit(h));
  CHECK(std::fmod(x, 2.f) == -0.5f && std::copysign(half(4), h) == -4 && std::ldexp(x, 2) == -10);
  CHECK(std::sqrt(hidden(9)) == 3 && std::fma(x, x, 1) == 7.25);
  CHECK(near(std::sin(h), -0.59847214f, 1e-3f) && near(std::exp(h), 0.082085f, 1e-3f));
  CHECK(near(ipu::rsqrt(hidden(4.f)), 0.5f, 1e-6f) && near(ipu::sigmoid(h), 0.075858f, 2e-3f));
  CHECK(std::isnan(hidden(NAN)) && std::isinf(hidden(HUGE_VAL)) && std::isfinite(h));
  CHECK(!std::isless(hidden(NAN), x) && std::isless(x, 0) && std::isnormal(h));
  CHECK(std::fpclassify(hidden(half(1e-6f))) == FP_SUBNORMAL && std::fpclassify(x + 2.5f) == FP_ZERO);
}

TEST(vectors) {
  float2 f = hidden(float2{-1.5f, 4});
  half4 h = hidden(half4{1, 4, 16, 0.25f});
  CHECK(has(ipu::fabs(f), 1.5f, 4) && has(ipu::floor(f), -2, 4) && has(ipu::fma(f, f, f), 0.75f, 20));
  CHECK(has(ipu::sqrt(h), 1, 2, 4, 0.5f) && has(ipu::log2(h), 0, 2, 4, -2));
  CHECK(has(ipu::rsqrt(h), 1, 0.5f, 0.25f, 2) && has(ipu::fmin(h, half4{2, 2, 2, 2}), 1, 2, 2, 0.25f));
  CHECK(has(half2_fmax(half2{1, 4}, half2{2, 3}), 2, 4));
  CHECK(near(ipu::pow(f, float2{2, 1.5f})[1], 8, 1e-6f) && near(ipu::tanh(h)[3], 0.24492f, 1e-3f));
}

TEST(ieee_halves) {
  for (unsigned short pattern = 0; pattern < 0x7bff; pattern += pattern < 0x500 ? 1 : 37) {
    float value = IeeeHalf::fromBits(pattern), next = IeeeHalf::fromBits(pattern + 1);
    CHECK(value == float(__builtin_bit_cast(half, pattern)));
    CHECK(IeeeHalf(-value).bit16() == (pattern | 0x8000));
    CHECK(IeeeHalf((value + next) / 2).bit16() == pattern + pattern % 2);
  }
  CHECK(IeeeHalf(hidden(65519.f)).bit16() == 0x7bff && IeeeHalf(hidden(65520.f)).bit16() == 0x7c00);
  CHECK(std::isinf(float(IeeeHalf(hidden(-1e30f)))) && std::isnan(float(IeeeHalf(hidden(NAN)))));
}

// The conversions in software agree with the instructions.
TEST(quarters) {
  for (MetadataType packed : {0x00, 0x3e, 0x80, 0x83}) {
    quarter_metadata metadata = unpackMetadata(&packed);
    CHECK(packMetadata(metadata) == packed);
    for (unsigned byte = 0; byte != 256; ++byte) {
      quarter q = {static_cast<unsigned char>(byte)};
      CHECK(byte == 0x80 ? std::isnan(toFloat(q, metadata))
                         : toHalf(q, metadata) == quarterToHalf(&q, metadata));
    }
    for (unsigned pattern = 0; pattern < 0x7c00; pattern += 32) {
      half value = __builtin_bit_cast(half, static_cast<unsigned short>(pattern | pattern << 4 & 0x8000));
      CHECK(toQuarter(value, metadata, false).value == halfToQuarter(&value, metadata).value);
    }
  }
  quarter_metadata f143 = {quarter_metadata::f143, 0}, f152 = {quarter_metadata::f152, 1};
  quarter largest = {0x7f};
  CHECK(toFloat(largest, f143) == 240 && toQuarter(hidden(256.f), f143).value == 0x80);
  CHECK(toFloat(quarterToQuarter(&largest, f143, f152), f152) == 256);
}
