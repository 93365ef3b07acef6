// What a batch leaves behind it: on the stack, in the registers and in the memory that it frees.
#include <ucontext.h>

#include <cstdlib>

#include "test/core/rsa/cpu/fixture.h"

// A sanitizer changes the frames, and has an allocator of its own.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

namespace convoy::test {
namespace {

using Words = std::span<const std::uint64_t>;

constexpr std::uint64_t kPaint = 0x1111;

std::uint64_t stack_canary() {
  std::uint64_t canary = 0;
  asm("mov %%fs:0x28, %0" : "=r"(canary));
  return canary;
}

// A secret is words that look random, whether it is in short limbs or whole words. Addresses and counts do not.
bool looks_secret(std::uint64_t word) {
  return (word >> 47 != 0 || (word >> 24 != 0 && word >> 30 == 0)) && word != stack_canary();
}
std::ptrdiff_t count_secrets(Words words) { return std::ranges::count_if(words, looks_secret); }

// While it is set, the most that any one freed block has held.
std::ptrdiff_t* most_secrets_freed = nullptr;

void inspect_and_free(void* memory, std::size_t size) {
  if (most_secrets_freed) {
    const Words words(static_cast<const std::uint64_t*>(memory), size / 8);
    *most_secrets_freed = std::max(*most_secrets_freed, count_secrets(words));
  }
  std::free(memory);
}

struct Traces {
  std::vector<std::uint64_t> stack = std::vector(std::size_t{1} << 14, kPaint);
  std::array<std::uint64_t, 32 * 8 + 9> registers{};  // Vector ones, and then those that a callee need not keep.
  std::ptrdiff_t secrets_freed = 0;
};

// What the call on the painted stack works with.
struct Call {
  const rsa::Code* code;
  const engine::Workload* workload;
  std::vector<engine::Item> items;
  Traces traces;
} call;

void run_and_save_registers() {
  std::uint64_t* const registers = call.traces.registers.data();
  const std::size_t has_avx512 = __builtin_cpu_supports("avx512f");
  call.code->run(*call.workload, call.items);
  asm volatile(
      ".set i, 0\n .irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n mov %%\\r, 2048 + 8 * i(%0)\n .set i, i + 1\n "
      ".endr\n"
      ".irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n vmovdqu %%ymm\\i, 64 * \\i(%0)\n .endr"
      :
      : "b"(registers)
      : "memory");
  if (!has_avx512) return;
  asm volatile(
      ".irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, "
      "28, "
      "29, 30, 31\n vmovdqu64 %%zmm\\i, 64 * \\i(%0)\n .endr"
      :
      : "b"(registers)
      : "memory");
}

class RsaTraces : public RsaCodeTest {
 protected:
  // There is no table memory, so each run works out its key's constants too.
  void for_each_workload(const std::function<void(const Traces&)>& expect) {
    for (const std::size_t bits : {1024, 2048, 3072, 4096, 8192}) {
      const Key key(rsa_key(bits));
      for (const RsaKind kind : {RsaKind::kPrivate, RsaKind::kPublic, RsaKind::kProduct}) {
        const rsa::RsaWorkload* workload = rsa::RsaWorkload::of(kind, bits);
        if (!workload) continue;
        traces_of(kind, key, 1);  // The dynamic linker saves the registers on the stack at a function's first call.
        for (const auto& speed : code().speeds(*workload)) {
          SCOPED_TRACE(workload->traits().name + " times " + std::to_string(speed.requests));
          expect(traces_of(kind, key, speed.requests));
        }
      }
    }
  }

 private:
  Traces traces_of(RsaKind kind, const Key& key, std::size_t count) {
    Requests requests;
    while (count-- > 0) {
      if (kind == RsaKind::kPrivate) requests.add_private(key, key.random(random_));
      if (kind == RsaKind::kPublic) requests.add_public(key, key.random(random_));
      if (kind == RsaKind::kProduct) requests.add_product(key, {key.random(random_), key.random(random_)});
    }
    call = {&code(), &requests.workload(), requests.items()};
    ucontext_t caller, painted;
    getcontext(&painted);
    painted.uc_stack = {.ss_sp = call.traces.stack.data(), .ss_size = 8 * call.traces.stack.size()};
    painted.uc_link = &caller;
    makecontext(&painted, run_and_save_registers, 0);
    most_secrets_freed = &call.traces.secrets_freed;
    swapcontext(&caller, &painted);
    most_secrets_freed = nullptr;
    requests.expect_right_answers();
    return std::move(call.traces);
  }
};

TEST_F(RsaTraces, ARunLeavesNoSecretAnywhereAndStaysWithinAJobsStack) {
  for_each_workload([](const Traces& traces) {
    EXPECT_EQ(count_secrets(traces.stack), 0) << std::hex << *std::ranges::find_if(traces.stack, looks_secret);
    EXPECT_EQ(count_secrets(traces.registers), 0);
    EXPECT_EQ(traces.secrets_freed, 0);
    const auto deepest = std::ranges::find_if(traces.stack, [](std::uint64_t word) { return word != kPaint; });
    EXPECT_LE(8 * (traces.stack.end() - deepest), 7 << 10);
  });
}

TEST_F(RsaTraces, TheWatchOnFreedMemorySeesASecret) {
  std::ptrdiff_t planted = 0;
  most_secrets_freed = &planted;
  random_data(random_, 256);
  most_secrets_freed = nullptr;
  EXPECT_GT(planted, 8);
}

}  // namespace
}  // namespace convoy::test

// New memory starts as zeros, so that only what the batch wrote can be found in it.
void* operator new(std::size_t size) { return std::calloc(1, size); }
void operator delete(void* memory) noexcept { convoy::test::inspect_and_free(memory, 0); }
void operator delete(void* memory, std::size_t size) noexcept { convoy::test::inspect_and_free(memory, size); }
void operator delete(void* memory, std::size_t size, std::align_val_t /*alignment*/) noexcept {
  convoy::test::inspect_and_free(memory, size);
}

#endif
