// The builtins need no header here. This one brings their types.
#pragma once

#include <ipudef.h>
