#include "core/rsa/cpu/traces.h"

#include "core/base/bytes.h"

namespace convoy::rsa {

TraceWiper::~TraceWiper() {
#ifdef __x86_64__
  // No vector register holds anything across a call. crypto_mb uses the upper 16, and so does the C library's memcpy.
  asm volatile("vzeroall");
  if (__builtin_cpu_supports("avx512f")) {
    asm volatile(
        ".irp i, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31\n"
        "vpxord %zmm\\i, %zmm\\i, %zmm\\i\n"
        ".endr");
  }
#endif
  std::uint8_t stack[kWipedStackBytes];
  wipe(stack);
}

}  // namespace convoy::rsa
