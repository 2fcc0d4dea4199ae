#define TEST(NAME) static void NAME##_body(unsigned &failure); \
  extern "C" unsigned NAME() { unsigned failure = 0; NAME##_body(failure); return failure; } \
  static void NAME##_body(unsigned &failure)
#define CHECK(...) if (!(__VA_ARGS__)) return void(failure = __LINE__)

// A value that the optimiser cannot see.
template <class T> T hidden(T value) {
  volatile T copy = value;
  return copy;
}

// Whether the lanes of a vector are these, in order.
template <class V, class... T> bool has(V vector, T... lanes) {
  static_assert(sizeof vector == sizeof...(lanes) * sizeof vector[0]);
  int lane = 0;
  return ((vector[lane++] == lanes) && ...);
}

// Whether a value is within this fraction of another. A NaN is not.
inline bool near(float value, float expected, float fraction) {
  return __builtin_fabsf(value - expected) <= fraction * __builtin_fabsf(expected);
}

template <class T> unsigned bits(T value) { return __builtin_bit_cast(unsigned, value); }
