#include <ipu_intrinsics>
#include <poplar/TileConstants.hpp>

#define B(NAME) __builtin_ipu_##NAME

const float inf = __builtin_inff(), notANumber = __builtin_nanf("");

TEST(registers) {
  CHECK(B(get_worker_id)() == 0);
  CHECK((B(get)(CSR_W_WSR__INDEX) & CSR_W_WSR__CTXTID_M1__MASK) == 0);
  CHECK(unsigned(B(get_vertex_base)()) == B(get)(CSR_W_VERTEX_BASE__INDEX));
  CHECK(B(is_worker_mode)() == (B(get)(CSR_W_WORKER_BASE__INDEX) != 0));
  unsigned before = B(get_scount_l)();
  CHECK(B(get_scount_l)() > before && B(get_scount_u)() == 0);
  B(put)(77, CSR_W_DBG_DATA__INDEX);
  CHECK(B(get)(CSR_W_DBG_DATA__INDEX) == 77);
  constexpr unsigned tas = CSR_W_TAS__INDEX & CSR_UPPER_MASK;
  B(uput)(1.5f, tas);
  CHECK(B(uget)(tas) == 0x3fc00000);
  B(uput)(0x40200000, tas);
  CHECK(B(ugetf)(tas) == 2.5f);
  uint2 packed = B(tapack)((void *)0x50008, (void *)0x60010, nullptr);
  CHECK(has(packed, 0x50008u, 0x60010u));
}

TEST(logic) {
  CHECK(B(and)(12, 10) == 8 && B(andc)(12u, 10) == 4 && B(or)(12, 10) == 14);
  CHECK(B(and)(-3.f, 2.f) == 2 && B(andc)(-3.f, -0.f) == 3 && B(or)(3.f, -0.f) == -3);
  CHECK(bits(B(not)(1.f)) == 0xc07fffff && bits(B(not)(float2{0, 1})[1]) == 0xc07fffff);
  float2 x = {-3, 5}, signs = {-0.f, -0.f};
  CHECK(has(B(andc)(x, signs), 3, 5) && has(B(or)(x, signs), -3, -5));
  CHECK(has(B(and)(x, float2{2, 4}), 2, 4));
}

TEST(permutations) {
  unsigned a = 0x03020100, b = 0x07060504;
  CHECK(B(bitrev8)(0x0180c003) == 0x800103c0 && B(cms)(0xff) == 23);
  CHECK(B(swap8)(a) == 0x02030001 && B(sort8)(a) == 0x03010200);
  CHECK(B(shuf8x8lo)(a, b) == 0x05010400 && B(shuf8x8hi)(a, b) == 0x07030602);
  CHECK(B(sort8x8lo)(a, b) == 0x06040200 && B(sort8x8hi)(a, b) == 0x07050301);
  CHECK(B(roll8r)(a, b) == 0x04030201 && B(roll8l)(a, b) == 0x06050403);
  float2 x = {1, 2}, y = {3, 4};
  CHECK(has(B(roll32)(x, y), 2, 3));
  CHECK(has(B(sort4x32lo)(x, y), 1, 3) && has(B(sort4x32hi)(x, y), 2, 4));
}

// An operation on -3 and 2, at every width and under both of its names.
#define EVERY_WIDTH(NAME, TEST)                                                                    \
  CHECK(TEST(B(f32##NAME)(-3, 2)) && TEST(B(NAME)(-3.f, 2.f)));                                    \
  CHECK(TEST(B(f32v2##NAME)(fx, fy)[1]) && TEST(B(NAME)(fx, fy)[1]));                              \
  CHECK(TEST(B(f16v2##NAME)(hx, hy)[1]) && TEST(B(NAME)(hx, hy)[1]));                              \
  CHECK(TEST(B(f16v4##NAME)(qx, qy)[3]) && TEST(B(NAME)(qx, qy)[3]))

TEST(arithmetic) {
  float2 fx = {1, -3}, fy = {1, 2};
  half2 hx = {1, -3}, hy = {1, 2};
  half4 qx = {1, 9, 0, -3}, qy = {1, 1, 1, 2};
  EVERY_WIDTH(absadd, 5 ==);
  EVERY_WIDTH(absmax, 3 ==);
  EVERY_WIDTH(max, 2 ==);
  EVERY_WIDTH(min, -3 ==);
  // All ones is a NaN.
  EVERY_WIDTH(cmplt, std::isnan);
  EVERY_WIDTH(cmple, std::isnan);
  EVERY_WIDTH(cmpne, std::isnan);
  EVERY_WIDTH(cmpgt, 0 ==);
  EVERY_WIDTH(cmpge, 0 ==);
  EVERY_WIDTH(cmpeq, 0 ==);
  CHECK(bits(B(cmpge)(hx, hy)) == 0xffff && bits(B(cmplt)(hx, hy)) == 0xffff0000);
  CHECK(B(clamp)(5.f, fy) == 2 && has(B(clamp)(fx, fy), 1, 1));
  CHECK(has(B(clamp)(hx, hy), 1, 1) && has(B(clamp)(qx, hy), 1, 2, 1, 1));
  CHECK(B(f16v2maxc)(hy) == 2 && has(B(f16v4maxc)(qx), 9, 0));
  CHECK(B(sum)(hx) == -2 && has(B(sum)(qx), 10, -3));
}

#define TRANSCENDENTAL(NAME, OF_TWO)                                                               \
  CHECK(near(B(NAME)(hidden(2.f)), OF_TWO, 1e-6f));                                                \
  CHECK(near(B(NAME)(half2{1, 2})[1], OF_TWO, 1e-3f));                                             \
  CHECK(near(B(f16v2##NAME)(half2{2, 1})[0], OF_TWO, 1e-3f))

TEST(transcendentals) {
  TRANSCENDENTAL(exp, 7.3890561f);
  TRANSCENDENTAL(exp2, 4);
  TRANSCENDENTAL(ln, 0.69314718f);
  TRANSCENDENTAL(log2, 1);
  TRANSCENDENTAL(tanh, 0.96402758f);
  TRANSCENDENTAL(sigm, 0.88079708f);
}

static void clearAccumulators() {
  B(uput)(1 << CSR_W_FP_CLR__ZAACC__SHIFT, CSR_W_FP_CLR__INDEX & CSR_UPPER_MASK);
}

TEST(accumulators) {
  float2 zero = {0, 0};
  clearAccumulators();
  B(uput)(10.f, CSR_W_TAS__INDEX & CSR_UPPER_MASK);
  B(f32v2axpy)(float2{1, 2}, float2{3, 4});
  CHECK(has(ipu::axpy(zero, zero), 31, 42));
  ipu::aop(float2{1, 2}, float2{3, 5}, 0);
  CHECK(has(B(f32v2gina)(zero, 0), 3, 6));
  CHECK(has(B(gina)(half2{0, 0}, 0), 5, 10));
  clearAccumulators();
  B(cmac)(half2{1, 2}, half2{3, 4});
  B(cmac)(half4{1, 2, 3, 4}, half4{1, 1, 2, 2});
  CHECK(has(ipu::gina(zero, 0), 14, 14));
}

TEST(random_numbers) {
  B(uput)(1, CSR_W_PRNG_SEED__INDEX & CSR_UPPER_MASK);
  CHECK(B(urand32)() != B(urand32)() && B(urand64)() >> 32 != B(urand64)() >> 32);
  float uniform = 0, normal = 0, kept = 0;
  for (int i = 0; i != 1000; ++i) {
    uniform += ipu::fabs(B(urand_f32)()) + ipu::fabs(B(urand_f16)());
    normal += ipu::fabs(B(f32v2grand)()[1]) + ipu::fabs(B(f16v2grand)()[1]);
    float chance = __builtin_bit_cast(float, 0x4000);
    kept += B(rmask)(float2{1, 1}, chance)[1] + B(rmask)(half4{1, 1, 1, 1}, chance)[3];
  }
  CHECK(near(uniform, 500, 0.1f) && near(normal, 1596, 0.1f) && near(kept, 500, 0.2f));
}

TEST(classes) {
  CHECK(B(class)(notANumber) == 2 && B(f32class)(-0.f) == 5);
  CHECK(has(B(class)(float2{notANumber, -0.f}), 2, 5));
  CHECK(B(isnan)(notANumber) == 1 && !B(isnan)(inf) && B(isinf)(-inf) && !B(isfinite)(inf));
  CHECK(has(B(isinf)(float2{inf, 1}), -1, 0) && has(B(isfinite)(float2{inf, 1}), 0, -1));
  half4 mixed = __builtin_bit_cast(half4, ushort4{0x7e00, 0x7c00, 0, 0xbc00});
  CHECK(has(B(isnan)(mixed), -1, 0, 0, 0) && has(B(isinf)(mixed), 0, -1, 0, 0));
  CHECK(has(B(isfinite)(mixed), 0, 0, -1, -1) && has(B(isnan)(half2{1, mixed[0]}), 0, -1));
}

TEST(stepping) {
  float2 from[3] = {{1, 2}, {3, 4}, {5, 6}}, to[3] = {};
  const float2 *in = hidden(from);
  float2 *out = hidden(to + 2);
  ipu::store_postinc(&out, ipu::load_postinc(&in, 2), -1);
  ipu::store_postinc(&out, ipu::load_postinc(&in, -1), -1);
  CHECK(in == from + 1 && out == to && has(to[2], 1, 2) && has(to[1], 5, 6));
}
