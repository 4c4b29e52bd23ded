/* Refuses a processor that lacks instructions of this build, which would otherwise end in SIGILL.
 */
#include <stdio.h>
#include <unistd.h>

#include "cli/session.h"

#if defined(__x86_64__) && defined(__AVX2__)

#ifdef __AVX512F__
#define NEEDED "avx512f"
#else
#define NEEDED "avx2"
#endif

/* A constructor, since main itself may use those instructions. */
__attribute__((constructor, target("no-sse3,no-bmi,no-bmi2"))) static void check_processor(void)
{
    __builtin_cpu_init();
    if (__builtin_cpu_supports(NEEDED)) return;
    fputs("sparvox: this build needs a processor with " NEEDED ", which this one lacks; "
          "build Sparvox here, or with -DSPARVOX_CPU_FLAGS=-march=x86-64\n",
          stderr);
    _exit(CLI_FAILED);
}

#endif
