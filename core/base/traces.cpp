#include "core/base/traces.h"

namespace convoy {

void wipe_registers() {
#ifdef __x86_64__
  // No vector or mask register holds anything across a call. The C library's memcpy uses AVX-512's too.
  if (__builtin_cpu_supports("avx")) {  // NOLINT(bugprone-branch-clone): it does not read assembly.
    asm volatile("vzeroall");
  } else {
    asm volatile(".irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n pxor %xmm\\i, %xmm\\i\n .endr");
  }
  if (__builtin_cpu_supports("avx512vl")) {
    asm volatile(
        ".irp i, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31\n vpxord %xmm\\i, %xmm\\i, %xmm\\i\n "
        ".endr\n"
        ".irp i, 0, 1, 2, 3, 4, 5, 6, 7\n kxorw %k\\i, %k\\i, %k\\i\n .endr");
  }
  asm volatile(".irp r, eax, ecx, edx, esi, edi, r8d, r9d, r10d, r11d\n xor %%\\r, %%\\r\n .endr"
               :
               :
               : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "cc");
#endif
}

}  // namespace convoy
