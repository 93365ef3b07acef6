// What a batch leaves behind it: on the stack, in the vector registers and in the memory that it frees.
#include <cstdlib>

#include "core/rsa/cpu/own_stack.h"
#include "test/core/rsa/cpu/fixture.h"

// A sanitizer changes the frames, and has an allocator of its own.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

namespace convoy::test {
namespace {

using Words = std::span<const std::uint64_t>;

constexpr std::uint64_t kPaint = 0x1111;

// A secret is many words that look random, whether it is in short limbs or whole words. Addresses and counts are not.
bool looks_secret(std::uint64_t word) { return word >> 47 != 0 || (word >> 24 != 0 && word >> 30 == 0); }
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
  std::array<std::uint64_t, 16 * 4> registers{};
  std::ptrdiff_t secrets_freed = 0;
};

class RsaTraces : public RsaCodeTest {
 protected:
  // Each key is new, so its constants are worked out in the batch too.
  void for_each_workload(const std::function<void(const Traces&)>& expect) {
    for (const std::size_t bits : {1024, 2048, 4096, 8192}) {
      for (const RsaKind kind : {RsaKind::kPrivate, RsaKind::kPublic}) {
        if (!offers(kind, bits)) continue;
        SCOPED_TRACE(rsa::RsaWorkload::of(kind, bits)->traits().name);
        traces_of(kind, bits);  // The dynamic linker saves the registers on the stack at a function's first call.
        expect(traces_of(kind, bits));
      }
    }
  }

 private:
  Traces traces_of(RsaKind kind, std::size_t bits) {
    const Key key(rsa_key(bits));
    Requests requests;
    kind == RsaKind::kPrivate ? requests.add_private(key, key.random(random_))
                              : requests.add_public(key, key.random(random_));
    struct Call {
      const engine::Workload& workload;
      std::vector<engine::Item> items;
      Traces traces;
    } call{requests.workload(), requests.items()};

    most_secrets_freed = &call.traces.secrets_freed;
    const auto run_and_save_registers = [](const void* erased) {
      Call& mine = *static_cast<Call*>(const_cast<void*>(erased));
      std::uint64_t* const registers = mine.traces.registers.data();
      code().run(mine.workload, mine.items);
      asm volatile(
          ".irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n vmovdqu %%ymm\\i, 32 * \\i(%0)\n .endr"
          :
          : "r"(registers)
          : "memory");
    };
    rsa::convoy_call_on_stack(&call, run_and_save_registers, call.traces.stack.data() + call.traces.stack.size());
    most_secrets_freed = nullptr;
    requests.expect_right_answers();
    return std::move(call.traces);
  }
};

// A stack protector's canary looks like a secret.
TEST_F(RsaTraces, NoSecretIsLeftOnTheStack) {
  for_each_workload([](const Traces& traces) { EXPECT_LT(count_secrets(traces.stack), 3); });
}

TEST_F(RsaTraces, TheStackStaysWithinAJobsAllowance) {
  for_each_workload([](const Traces& traces) {
    const auto deepest = std::ranges::find_if(traces.stack, [](std::uint64_t word) { return word != kPaint; });
    EXPECT_LE(8 * (traces.stack.end() - deepest), 6 << 10);
  });
}

TEST_F(RsaTraces, NoSecretIsLeftInARegister) {
  for_each_workload([](const Traces& traces) { EXPECT_EQ(count_secrets(traces.registers), 0); });
}

TEST_F(RsaTraces, NoSecretIsLeftInFreedMemory) {
  for_each_workload([](const Traces& traces) { EXPECT_EQ(traces.secrets_freed, 0); });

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
