// Printing. A tile has no files.
#pragma once

#include <stddef.h>

#define EOF (-1)

extern "C" {
int printf(const char *, ...) __attribute__((__format__(__printf__, 1, 2)));
int puts(const char *);
int putchar(int);
}
