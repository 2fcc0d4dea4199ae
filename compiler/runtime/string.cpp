// Searching and comparing bytes. The linker supplies `memcpy`, `memmove` and `memset`.
#include "base.h"

EXPORT int memcmp(const void *first, const void *second, size_t count) {
  auto *a = (const unsigned char *)first, *b = (const unsigned char *)second;
  for (; count != 0; ++a, ++b, --count)
    if (*a != *b)
      return *a - *b;
  return 0;
}

EXPORT void *memchr(const void *bytes, int value, size_t count) {
  for (auto *at = (unsigned char *)bytes; count != 0; ++at, --count)
    if (*at == (unsigned char)value)
      return at;
  return nullptr;
}

EXPORT size_t strlen(const char *text) {
  size_t length = 0;
  while (text[length] != 0)
    ++length;
  return length;
}

EXPORT int strncmp(const char *a, const char *b, size_t count) {
  for (; count != 0; ++a, ++b, --count)
    if (*a != *b || *a == 0)
      return (unsigned char)*a - (unsigned char)*b;
  return 0;
}

EXPORT int strcmp(const char *a, const char *b) { return strncmp(a, b, ~size_t(0)); }

EXPORT char *strchr(const char *text, int value) {
  return (char *)memchr(text, value, strlen(text) + 1);
}
