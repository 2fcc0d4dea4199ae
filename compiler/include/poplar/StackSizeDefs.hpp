// Stacks are sized from the call graph, so these declarations say nothing.
#pragma once

#define DEF_STACK_USAGE(...)
#define DEF_STACK_SIZE_OWN(...)
#define DEF_FUNC_CALL_PTRS(...)
