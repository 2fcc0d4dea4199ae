// `half`, and the mathematics on it.
#pragma once

#include <ipudef.h>
