// Runs programs on the host. Each gives a line: its checksum and the blocks that it ran, or `long`.
#undef printf
extern "C" int printf(const char *, ...);

static void *escape[5];
static unsigned blocks;

// clang calls this at the start of each block.
extern "C" void __sanitizer_cov_trace_pc() {
  if (++blocks == MOST_BLOCKS)
    __builtin_longjmp(escape, 1);
}

__attribute__((no_sanitize("coverage"))) static void run(unsigned program()) {
  blocks = 0;
  if (__builtin_setjmp(escape)) {
    blocks = 0;
    printf("long\n");
  } else {
    unsigned checksum = program();
    printf("%u %u\n", checksum, blocks);
  }
}
