// The width of a block of weights when every AMP unit of the chip has a column.
#pragma once

#if __IPU_ARCH_VERSION__ == 1
#define AMP_UNITS 8
#else
#define AMP_UNITS 16
#endif
