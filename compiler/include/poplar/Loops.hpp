// `rptsize_t`, the type of a loop count that fits `rpt`.
#pragma once

#include <ipudef.h>
