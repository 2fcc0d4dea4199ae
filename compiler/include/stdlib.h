// Ending a vertex, and integer arithmetic.
#pragma once

#include <__ipu/abs.h>
#include <stddef.h>

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1

#define __IPU_NEEDS_HEAP __attribute__((__unavailable__("a tile has no heap")))

extern "C" {
[[noreturn]] void abort();
[[noreturn]] void exit(int);
void *malloc(size_t) __IPU_NEEDS_HEAP;
void *calloc(size_t, size_t) __IPU_NEEDS_HEAP;
void *realloc(void *, size_t) __IPU_NEEDS_HEAP;
void free(void *) __IPU_NEEDS_HEAP;
}

// C code may include this inside `extern "C"`.
extern "C++" {
template <class __T> struct __ipu_division {
  __T quot, rem;
};
using div_t = __ipu_division<int>;
using ldiv_t = __ipu_division<long>;
using lldiv_t = __ipu_division<long long>;

__IPU_INLINE long labs(long __x) { return abs(__x); }
__IPU_INLINE long long llabs(long long __x) { return abs(__x); }
__IPU_INLINE div_t div(int __x, int __y) { return {__x / __y, __x % __y}; }
__IPU_INLINE ldiv_t ldiv(long __x, long __y) { return {__x / __y, __x % __y}; }
__IPU_INLINE lldiv_t lldiv(long long __x, long long __y) { return {__x / __y, __x % __y}; }
__IPU_INLINE ldiv_t div(long __x, long __y) { return ldiv(__x, __y); }
__IPU_INLINE lldiv_t div(long long __x, long long __y) { return lldiv(__x, __y); }
}
