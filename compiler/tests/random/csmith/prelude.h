// What csmith's programs expect of their header: sized integers, a checksum, and arithmetic that is
// defined for all operands. The native build and the tile's use the same text.
#pragma clang diagnostic ignored "-Weverything"
#pragma clang diagnostic ignored "-Wc++11-narrowing"
#undef NULL
#define NULL __null
#define memcpy __builtin_memcpy
#define printf(...)

static unsigned crc32_context;

__attribute__((noinline)) static void mix(unsigned long long value) {
  unsigned sum = (crc32_context ^ unsigned(value)) * 0x01000193;
  sum = (sum ^ sum >> 15 ^ unsigned(value >> 32)) * 0x01000193;
  crc32_context = sum ^ sum >> 15;
}

#define platform_main_begin() (crc32_context = 1)
#define crc32_gentab()
#define transparent_crc(value, name, flag) mix(value)
#define platform_main_end(sum, flag)

// An operation that would be undefined gives its first operand.
#define SAFE(T, name, sign, B, second, is_defined, result) \
  static inline T safe_##name##_func_##T##_##sign##_##second(T a, B b) { \
    T exact; \
    return is_defined ? T(result) : a; \
  }

#define SHIFTS(T, sign, B, second) \
  SAFE(T, lshift, sign, B, second, unsigned(b) < 32, (sizeof a > 4 ? uint64_t(a) << b : uint32_t(a) << b)) \
  SAFE(T, rshift, sign, B, second, unsigned(b) < (sizeof a > 4 ? 64 : 32), a >> b)

#define OPERATIONS(T, sign, wraps, divides) \
  SAFE(T, add, sign, T, sign, (wraps || !__builtin_add_overflow(a, b, &exact)), (wraps ? a + b : exact)) \
  SAFE(T, sub, sign, T, sign, (wraps || !__builtin_sub_overflow(a, b, &exact)), (wraps ? a - b : exact)) \
  SAFE(T, mul, sign, T, sign, (wraps || !__builtin_mul_overflow(a, b, &exact)), (wraps ? 1u * a * b : exact)) \
  SAFE(T, div, sign, T, sign, divides, a / b) \
  SAFE(T, mod, sign, T, sign, divides, a % b) \
  SHIFTS(T, sign, int, s) \
  SHIFTS(T, sign, unsigned, u) \
  static inline T safe_unary_minus_func_##T##_##sign(T a) { return T(-uint64_t(a)); }

#define WIDTH(bits) \
  OPERATIONS(int##bits##_t, s, false, (b != 0 && (b != -1 || a >= -__INT##bits##_MAX__))) \
  OPERATIONS(uint##bits##_t, u, true, (b != 0))

typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;

WIDTH(8)
WIDTH(16)
WIDTH(32)
WIDTH(64)
