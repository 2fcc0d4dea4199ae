// What every file gets without asking. It defines only reserved names.
#pragma once

// For small functions. Their instructions take the line of the call.
#define __IPU_INLINE inline __attribute__((__always_inline__, __nodebug__))

#include <__ipu/builtins.h>
