// Generated from asm/src/sdk.rs by compiler/tests/sdk_constants.rs.
#pragma once

#define VECTOR_AVAIL_SCALED_PTR128 1
#define VECTOR_AVAIL_SHORT_SPAN 1

#if __IPU_ARCH_VERSION__ == 1
#define VECTORLIST_AVAIL_DELTAN 1
#define VECTOR_AVAIL_SCALED_PTR32 1
#define VECTOR_AVAIL_SCALED_PTR64 1
#endif
