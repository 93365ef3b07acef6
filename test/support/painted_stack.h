// What a call leaves on its stack and in the registers. It needs x86-64 with AVX, and a build without sanitizers.
#pragma once

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <vector>

namespace convoy::test {

class PaintedStack {
 public:
  // Each call starts on fresh paint, at the same address.
  void run(const std::function<void()>& call) {
    std::ranges::fill(words, kPaint);
    running_ = this;
    call_ = &call;
    ucontext_t caller, painted;
    getcontext(&painted);
    painted.uc_stack = {.ss_sp = words.data(), .ss_size = 8 * words.size()};
    painted.uc_link = &caller;
    makecontext(&painted, call_and_save_registers, 0);
    swapcontext(&caller, &painted);
  }

  std::size_t bytes_used() const {
    return 8 * (words.end() - std::ranges::find_if(words, [](std::uint64_t word) { return word != kPaint; }));
  }

  std::vector<std::uint64_t> words = std::vector<std::uint64_t>(1 << 14);
  std::array<std::uint64_t, 32 * 8 + 9> registers{};  // Vector ones, and then those that a callee need not keep.

 private:
  static constexpr std::uint64_t kPaint = 0x1111;

  static void call_and_save_registers() {
    std::uint64_t* const saved = running_->registers.data();
    const std::size_t has_avx512 = __builtin_cpu_supports("avx512f");  // A bool would make half-painted words.
    (*running_->call_)();
    asm volatile(
        ".set i, 0\n .irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n"
        "mov %%\\r, 2048 + 8 * i(%0)\n .set i, i + 1\n .endr\n"
        ".irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n vmovdqu %%ymm\\i, 64 * \\i(%0)\n .endr"
        :
        : "b"(saved)
        : "memory");
    if (!has_avx512) return;
    asm volatile(
        ".irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, "
        "16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31\n vmovdqu64 %%zmm\\i, 64 * \\i(%0)\n .endr"
        :
        : "b"(saved)
        : "memory");
  }

  static inline PaintedStack* running_ = nullptr;
  const std::function<void()>* call_ = nullptr;
};

}  // namespace convoy::test
