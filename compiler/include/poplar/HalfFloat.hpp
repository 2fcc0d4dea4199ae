// `half` and its vectors.
#pragma once

#include <ipudef.h>
