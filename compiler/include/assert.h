// No guard: each inclusion looks at NDEBUG again.

extern "C" [[noreturn]] void __ipu_assert_fail(const char *, const char *, unsigned);

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __ipu_assert_fail(#__VA_ARGS__, __FILE__, __LINE__))
#endif
