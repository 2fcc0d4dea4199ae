// The `__builtin_ipu_*` functions, which are part of Graphcore's compiler.
//
// Each asm statement is one instruction, so that the back end can schedule it, and is volatile if
// the instruction has state. The type of an operand chooses its register file: an integer that
// must be in `$a` is passed as the float of the same bits.
#pragma once

typedef __fp16 __ipu_half2 __attribute__((__vector_size__(4)));
typedef __fp16 __ipu_half4 __attribute__((__vector_size__(8)));
typedef float __ipu_float2 __attribute__((__vector_size__(8)));
typedef short __ipu_short2 __attribute__((__vector_size__(4)));
typedef short __ipu_short4 __attribute__((__vector_size__(8)));
typedef int __ipu_int2 __attribute__((__vector_size__(8)));
typedef unsigned __ipu_uint2 __attribute__((__vector_size__(8)));

// A function `__builtin_ipu_NAME` of no, one or two operands, whose result is of type `R`.
#define __IPU_DRAW(R, NAME, OP)                                                                    \
  __IPU_INLINE R __builtin_ipu_##NAME() {                                                          \
    R __r;                                                                                         \
    __asm__ volatile(OP : "=r"(__r));                                                              \
    return __r;                                                                                    \
  }
#define __IPU_UNARY(R, NAME, OP, X)                                                                \
  __IPU_INLINE R __builtin_ipu_##NAME(X __x) {                                                     \
    R __r;                                                                                         \
    __asm__(#OP " %0, %1" : "=r"(__r) : "r"(__x));                                                 \
    return __r;                                                                                    \
  }
#define __IPU_BINARY(R, NAME, OP, X, Y, ...)                                                       \
  __IPU_INLINE R __builtin_ipu_##NAME(X __x, Y __y) {                                              \
    R __r;                                                                                         \
    __asm__ __VA_ARGS__(#OP " %0, %1, %2" : "=r"(__r) : "r"(__x), "r"(__y));                       \
    return __r;                                                                                    \
  }

// The same for the instruction `PREFIX` `NAME`, under its own name and overloaded on `NAME` alone.
#define __IPU_TYPED_UNARY(R, PREFIX, NAME, X)                                                      \
  __IPU_UNARY(R, PREFIX##NAME, PREFIX##NAME, X)                                                    \
  __IPU_UNARY(R, NAME, PREFIX##NAME, X)
#define __IPU_TYPED_BINARY(R, PREFIX, NAME, Y, ...)                                                \
  __IPU_BINARY(R, PREFIX##NAME, PREFIX##NAME, R, Y, __VA_ARGS__)                                   \
  __IPU_BINARY(R, NAME, PREFIX##NAME, R, Y, __VA_ARGS__)

// Control and status registers.

__IPU_INLINE unsigned __builtin_ipu_get(unsigned char __index) {
  unsigned __r;
  __asm__ volatile("get %0, %1" : "=r"(__r) : "i"(unsigned(__index)));
  return __r;
}
__IPU_INLINE void __builtin_ipu_put(unsigned __x, unsigned char __index) {
  __asm__ volatile("put %1, %0" : : "r"(__x), "i"(unsigned(__index)));
}
__IPU_INLINE float __builtin_ipu_ugetf(unsigned char __index) {
  float __r;
  __asm__ volatile("uget %0, %1" : "=r"(__r) : "i"(unsigned(__index)));
  return __r;
}
__IPU_INLINE unsigned __builtin_ipu_uget(unsigned char __index) {
  return __builtin_bit_cast(unsigned, __builtin_ipu_ugetf(__index));
}
__IPU_INLINE void __builtin_ipu_uputf(float __x, unsigned char __index) {
  __asm__ volatile("uput %1, %0" : : "r"(__x), "i"(unsigned(__index)));
}
__IPU_INLINE void __builtin_ipu_uput(float __x, unsigned char __index) {
  __builtin_ipu_uputf(__x, __index);
}
__IPU_INLINE void __builtin_ipu_uput(unsigned __x, unsigned char __index) {
  __builtin_ipu_uputf(__builtin_bit_cast(float, __x), __index);
}
__IPU_INLINE void __builtin_ipu_uput(int __x, unsigned char __index) {
  __builtin_ipu_uput(unsigned(__x), __index);
}

// The cycle counter has the same indices in both contexts.
__IPU_INLINE unsigned __builtin_ipu_get_scount_l() { return __builtin_ipu_get(0x60); }
__IPU_INLINE unsigned __builtin_ipu_get_scount_u() { return __builtin_ipu_get(0x61); }
__IPU_DRAW(unsigned, get_tile_id, "get %0, $TILE_ID")
__IPU_DRAW(void *, get_vertex_base, "get %0, $VERTEX_BASE")
__IPU_INLINE unsigned __builtin_ipu_get_worker_id() {
  unsigned __status;
  __asm__("get %0, $WSR" : "=r"(__status));
  return __status & 7;
}
// `$mworker_base` reads zero in the supervisor.
__IPU_INLINE bool __builtin_ipu_is_worker_mode() {
  unsigned __base;
  __asm__("or %0, $m12, 0" : "=r"(__base));
  return __base != 0;
}

// Memory.

__IPU_INLINE __ipu_uint2 __builtin_ipu_tapack(const void *__a, const void *__b, const void *__c) {
  __ipu_uint2 __r;
  __asm__("tapack %0, %1, %2, %3" : "=r"(__r) : "r"(__a), "r"(__b), "r"(__c));
  return __r;
}
__IPU_INLINE void __builtin_ipu_ld64putcs(unsigned char __index) {
  __asm__ volatile("ld64putcs %0" : : "i"(unsigned(__index)) : "memory");
}
__IPU_INLINE void __builtin_ipu_ld128putcs(unsigned char __index) {
  __asm__ volatile("ld128putcs %0" : : "i"(unsigned(__index)) : "memory");
}

// Bits. `and`, `or` and `not` are operators in C++, so these names cannot be pasted together.

__IPU_INLINE int __builtin_ipu_and_i32(int __x, int __y) { return __x & __y; }
__IPU_INLINE int __builtin_ipu_andc_i32(int __x, int __y) { return __x & ~__y; }
__IPU_INLINE int __builtin_ipu_or_i32(int __x, int __y) { return __x | __y; }
__IPU_BINARY(float, and_f32, and, float, float)
__IPU_BINARY(float, andc_f32, andc, float, float)
__IPU_BINARY(float, or_f32, or, float, float)
__IPU_UNARY(float, not_f32, not, float)
__IPU_BINARY(__ipu_float2, and_v2f32, and64, __ipu_float2, __ipu_float2)
__IPU_BINARY(__ipu_float2, andc_v2f32, andc64, __ipu_float2, __ipu_float2)
__IPU_BINARY(__ipu_float2, or_v2f32, or64, __ipu_float2, __ipu_float2)
__IPU_UNARY(__ipu_float2, not_v2f32, not64, __ipu_float2)

#define __IPU_BITWISE(F)                                                                           \
  __IPU_INLINE int F(int __x, int __y) { return F##_i32(__x, __y); }                               \
  __IPU_INLINE int F(unsigned __x, int __y) { return F##_i32(__x, __y); }                          \
  __IPU_INLINE float F(float __x, float __y) { return F##_f32(__x, __y); }                         \
  __IPU_INLINE __ipu_float2 F(__ipu_float2 __x, __ipu_float2 __y) { return F##_v2f32(__x, __y); }
__IPU_BITWISE(__builtin_ipu_and)
__IPU_BITWISE(__builtin_ipu_andc)
__IPU_BITWISE(__builtin_ipu_or)
__IPU_INLINE float __builtin_ipu_not(float __x) { return __builtin_ipu_not_f32(__x); }
__IPU_INLINE __ipu_float2 __builtin_ipu_not(__ipu_float2 __x) {
  return __builtin_ipu_not_v2f32(__x);
}

__IPU_UNARY(unsigned, bitrev8, bitrev8, unsigned)
__IPU_UNARY(unsigned, cms, cms, int)
__IPU_UNARY(unsigned, sort8, sort8, unsigned)
__IPU_UNARY(unsigned, swap8, swap8, unsigned)
#define __IPU_PERMUTATION(T, NAME) __IPU_BINARY(T, NAME, NAME, T, T)
__IPU_PERMUTATION(unsigned, roll8l)
__IPU_PERMUTATION(unsigned, roll8r)
__IPU_PERMUTATION(unsigned, shuf8x8hi)
__IPU_PERMUTATION(unsigned, shuf8x8lo)
__IPU_PERMUTATION(unsigned, sort8x8hi)
__IPU_PERMUTATION(unsigned, sort8x8lo)
__IPU_PERMUTATION(__ipu_float2, roll32)
__IPU_PERMUTATION(__ipu_float2, sort4x32hi)
__IPU_PERMUTATION(__ipu_float2, sort4x32lo)

// Arithmetic and comparisons.

#define __IPU_EVERY_WIDTH(NAME)                                                                    \
  __IPU_TYPED_BINARY(__ipu_half2, f16v2, NAME, __ipu_half2)                                        \
  __IPU_TYPED_BINARY(__ipu_half4, f16v4, NAME, __ipu_half4)                                        \
  __IPU_TYPED_BINARY(__ipu_float2, f32v2, NAME, __ipu_float2)                                      \
  __IPU_TYPED_BINARY(float, f32, NAME, float)
__IPU_EVERY_WIDTH(absadd)
__IPU_EVERY_WIDTH(absmax)
__IPU_EVERY_WIDTH(max)
__IPU_EVERY_WIDTH(min)
__IPU_EVERY_WIDTH(cmpeq)
__IPU_EVERY_WIDTH(cmpge)
__IPU_EVERY_WIDTH(cmpgt)
__IPU_EVERY_WIDTH(cmple)
__IPU_EVERY_WIDTH(cmplt)
__IPU_EVERY_WIDTH(cmpne)

__IPU_TYPED_BINARY(__ipu_half2, f16v2, clamp, __ipu_half2)
__IPU_TYPED_BINARY(__ipu_half4, f16v4, clamp, __ipu_half2)
__IPU_TYPED_BINARY(__ipu_float2, f32v2, clamp, __ipu_float2)
__IPU_TYPED_BINARY(float, f32, clamp, __ipu_float2)

__IPU_UNARY(__ipu_half2, f16v4maxc, f16v4maxc, __ipu_half4)
__IPU_INLINE __fp16 __builtin_ipu_f16v2maxc(__ipu_half2 __x) {
  __ipu_half2 __r;
  __asm__("f16v2maxc %0, %1" : "=r"(__r) : "r"(__x));
  return __r[0];
}
__IPU_TYPED_UNARY(float, f16v2, sum, __ipu_half2)
__IPU_TYPED_UNARY(__ipu_float2, f16v4, sum, __ipu_half4)

__IPU_TYPED_UNARY(__ipu_half2, f16v2, exp, __ipu_half2)
__IPU_TYPED_UNARY(__ipu_half2, f16v2, exp2, __ipu_half2)
__IPU_TYPED_UNARY(__ipu_half2, f16v2, ln, __ipu_half2)
__IPU_TYPED_UNARY(__ipu_half2, f16v2, log2, __ipu_half2)
__IPU_TYPED_UNARY(__ipu_half2, f16v2, tanh, __ipu_half2)
__IPU_TYPED_UNARY(__ipu_half2, f16v2, sigm, __ipu_half2)
__IPU_TYPED_UNARY(float, f32, sigm, float)
__IPU_INLINE float __builtin_ipu_exp(float __x) { return __builtin_expf(__x); }
__IPU_INLINE float __builtin_ipu_exp2(float __x) { return __builtin_exp2f(__x); }
__IPU_INLINE float __builtin_ipu_ln(float __x) { return __builtin_logf(__x); }
__IPU_INLINE float __builtin_ipu_log2(float __x) { return __builtin_log2f(__x); }
__IPU_INLINE float __builtin_ipu_tanh(float __x) { return __builtin_tanhf(__x); }

// The accumulators.

#define __IPU_ACCUMULATING(T, PREFIX)                                                              \
  __IPU_INLINE void __builtin_ipu_##PREFIX##cmac(T __x, T __y) {                                   \
    __asm__ volatile(#PREFIX "cmac %0, %1" : : "r"(__x), "r"(__y));                                \
  }                                                                                                \
  __IPU_INLINE void __builtin_ipu_cmac(T __x, T __y) { __builtin_ipu_##PREFIX##cmac(__x, __y); }
__IPU_ACCUMULATING(__ipu_half2, f16v2)
__IPU_ACCUMULATING(__ipu_half4, f16v4)

#define __IPU_GET_AND_INITIALISE(T, PREFIX)                                                        \
  __IPU_INLINE T __builtin_ipu_##PREFIX##gina(T __x, unsigned __flags) {                           \
    T __r;                                                                                         \
    __asm__ volatile(#PREFIX "gina %0, %1, %2" : "=r"(__r) : "r"(__x), "i"(__flags));              \
    return __r;                                                                                    \
  }                                                                                                \
  __IPU_INLINE T __builtin_ipu_gina(T __x, unsigned __flags) {                                     \
    return __builtin_ipu_##PREFIX##gina(__x, __flags);                                             \
  }
__IPU_GET_AND_INITIALISE(__ipu_half2, f16v2)
__IPU_GET_AND_INITIALISE(__ipu_float2, f32v2)

__IPU_INLINE void __builtin_ipu_f32v2aop(__ipu_float2 __x, __ipu_float2 __y, unsigned char __flags) {
  __asm__ volatile("f32v2aop %0, %1, %2" : : "r"(__x), "r"(__y), "i"(unsigned(__flags)));
}
// The builtin scales its second operand, and the instruction its first.
__IPU_INLINE __ipu_float2 __builtin_ipu_f32v2axpy(__ipu_float2 __y, __ipu_float2 __x) {
  __ipu_float2 __r;
  __asm__ volatile("f32v2axpy %0, %1, %2" : "=r"(__r) : "r"(__x), "r"(__y));
  return __r;
}

// Random numbers.

__IPU_DRAW(__ipu_half2, f16v2grand, "f16v2grand %0")
__IPU_DRAW(__ipu_float2, f32v2grand, "f32v2grand %0")
__IPU_TYPED_BINARY(__ipu_half4, f16v4, rmask, float, volatile)
__IPU_TYPED_BINARY(__ipu_float2, f32v2, rmask, float, volatile)
__IPU_INLINE unsigned __builtin_ipu_urand32() {
  float __r;
  __asm__ volatile("urand32 %0" : "=r"(__r));
  return __builtin_bit_cast(unsigned, __r);
}
__IPU_INLINE unsigned long long __builtin_ipu_urand64() {
  __ipu_float2 __r;
  __asm__ volatile("urand64 %0" : "=r"(__r));
  return __builtin_bit_cast(unsigned long long, __r);
}
__IPU_INLINE float __builtin_ipu_urand_f32() {
  float __r;
  __asm__("f32sufromui %0, %1" : "=r"(__r) : "r"(__builtin_bit_cast(float, __builtin_ipu_urand32())));
  return __r;
}
__IPU_INLINE __fp16 __builtin_ipu_urand_f16() {
  __ipu_half2 __r, __bits = __builtin_bit_cast(__ipu_half2, __builtin_ipu_urand32());
  __asm__("f16v2sufromui %0, %1" : "=r"(__r) : "r"(__bits));
  return __r[0];
}

// Classes: 1 and 2 are NaNs, 3 and 4 the infinities, and higher ones are finite. An instruction
// gives a byte for each lane, and a builtin gives an element for each.

#define __IPU_CLASS(R, PREFIX, X, ...)                                                             \
  __IPU_INLINE R __builtin_ipu_##PREFIX##class(X __x) {                                            \
    float __r;                                                                                     \
    __asm__(#PREFIX "class %0, %1" : "=r"(__r) : "r"(__x));                                        \
    unsigned __bytes = __builtin_bit_cast(unsigned, __r);                                          \
    return R{__VA_ARGS__};                                                                         \
  }                                                                                                \
  __IPU_INLINE R __builtin_ipu_class(X __x) { return __builtin_ipu_##PREFIX##class(__x); }
#define __IPU_BYTE(N) short(__bytes >> 8 * N & 0xff)
__IPU_CLASS(int, f32, float, int(__bytes))
__IPU_CLASS(__ipu_short2, f32v2, __ipu_float2, __IPU_BYTE(0), __IPU_BYTE(1))
__IPU_CLASS(__ipu_short2, f16v2, __ipu_half2, __IPU_BYTE(0), __IPU_BYTE(1))
__IPU_CLASS(__ipu_short4, f16v4, __ipu_half4, __IPU_BYTE(0), __IPU_BYTE(1), __IPU_BYTE(2),
            __IPU_BYTE(3))

// A true lane of a vector has all its bits set, and a true scalar is 1.
#define __IPU_TEST(R, NAME, SUFFIX, X, CLASS, TEST)                                                \
  __IPU_INLINE R __builtin_ipu_##NAME##_##SUFFIX(X __x) {                                          \
    R __c = CLASS;                                                                                 \
    return R(TEST);                                                                                \
  }                                                                                                \
  __IPU_INLINE R __builtin_ipu_##NAME(X __x) { return __builtin_ipu_##NAME##_##SUFFIX(__x); }
#define __IPU_TESTS(NAME, TEST)                                                                    \
  __IPU_TEST(int, NAME, f32, float, __builtin_ipu_class(__x), TEST)                                \
  __IPU_TEST(__ipu_short2, NAME, v2f16, __ipu_half2, __builtin_ipu_class(__x), TEST)               \
  __IPU_TEST(__ipu_short4, NAME, v4f16, __ipu_half4, __builtin_ipu_class(__x), TEST)               \
  __IPU_TEST(__ipu_int2, NAME, v2f32, __ipu_float2,                                                \
             __builtin_convertvector(__builtin_ipu_class(__x), __ipu_int2), TEST)
__IPU_TESTS(isnan, __c < 3)
__IPU_TESTS(isinf, (__c > 2) & (__c < 5))
__IPU_TESTS(isfinite, __c > 4)
