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
int strncmp(const char *, const char *, size_t);
void *memchr(const void *, int, size_t);
char *strchr(const char *, int);

inline char *strcpy(char *__to, const char *__from) {
  return (char *)memcpy(__to, __from, strlen(__from) + 1);
}

inline char *strncpy(char *__to, const char *__from, size_t __count) {
  for (size_t __i = 0; __i != __count; ++__i)
    __to[__i] = *__from != 0 ? *__from++ : 0;
  return __to;
}
}
