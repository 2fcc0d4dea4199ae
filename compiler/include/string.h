// Bytes and strings.
#pragma once

#include <stddef.h>

extern "C" {

void *memcpy(void *, const void *, size_t);
void *memmove(void *, const void *, size_t);
void *memset(void *, int, size_t);
int memcmp(const void *, const void *, size_t);
size_t strlen(const char *);
int strcmp(const char *, const char *);

inline void *memchr(const void *__bytes, int __value, size_t __count) {
  for (auto *__at = (unsigned char *)__bytes; __count != 0; ++__at, --__count)
    if (*__at == (unsigned char)__value)
      return __at;
  return nullptr;
}

inline char *strchr(const char *__text, int __value) {
  return (char *)memchr(__text, __value, strlen(__text) + 1);
}

inline int strncmp(const char *__a, const char *__b, size_t __count) {
  for (; __count != 0; ++__a, ++__b, --__count)
    if (*__a != *__b || *__a == 0)
      return (unsigned char)*__a - (unsigned char)*__b;
  return 0;
}

inline char *strcpy(char *__to, const char *__from) {
  return (char *)memcpy(__to, __from, strlen(__from) + 1);
}

inline char *strncpy(char *__to, const char *__from, size_t __count) {
  for (size_t __i = 0; __i != __count; ++__i)
    __to[__i] = *__from != 0 ? *__from++ : 0;
  return __to;
}
}
