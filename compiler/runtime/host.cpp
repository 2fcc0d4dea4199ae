// Printing and stopping, by the calls that emulator/src/host_call serves.
#include "base.h"

namespace __ipu {

enum Request { PRINT = 0x7c00, ASSERTION, ABORT, EXIT };

template <Request REQUEST> INLINE u32 call_host(u32 argument) {
  asm volatile("trap 15\n\tadd $mzero, %0, %1" : "+r"(argument) : "i"(REQUEST) : "memory");
  return argument;
}

// The emulator blames the call that `$lr` shows, so this is used only in functions that call
// nothing.
template <Request REQUEST> [[noreturn]] INLINE void stop(u32 argument) {
  call_host<REQUEST>(argument);
  __builtin_unreachable();
}

// The values are laid out as the arguments of a variadic call are.
INLINE int print(const char *format, const void *values) {
  const void *block[] = {format, values};
  return call_host<PRINT>(u32(block));
}

} // namespace __ipu

EXPORT int printf(const char *format, ...) {
  __builtin_va_list values;
  __builtin_va_start(values, format);
  int count = print(format, __builtin_bit_cast(const void *, values));
  __builtin_va_end(values);
  return count;
}

EXPORT int puts(const char *text) { return print("%s\n", &text); }
EXPORT int putchar(int byte) { return print("%c", &byte) < 0 ? -1 : (unsigned char)byte; }

EXPORT void __ipu_assert_fail(const char *text, const char *file, unsigned line) {
  u32 block[] = {u32(text), u32(file), line};
  stop<ASSERTION>(u32(block));
}

EXPORT void abort() { stop<ABORT>(0); }
EXPORT void exit(int status) { stop<EXIT>(status); }

// Tables of virtual functions name these. With no heap, no correct program calls them.
EXPORT void _ZdlPv(void *) { stop<ABORT>(0); }
EXPORT void _ZdlPvj(void *, unsigned) { stop<ABORT>(0); }
EXPORT void __cxa_pure_virtual() { stop<ABORT>(0); }
EXPORT void __cxa_deleted_virtual() { stop<ABORT>(0); }
