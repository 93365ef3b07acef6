// What a batch leaves behind it: on the stack, in the registers and in the memory that it frees.
#include <cstdlib>

#include "core/base/number.h"
#include "test/core/rsa/cpu/fixture.h"

// A sanitizer changes the frames, and has an allocator of its own.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#include "test/support/painted_stack.h"

namespace convoy::test {
namespace {

using Words = std::span<const std::uint64_t>;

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
  PaintedStack stack;
  std::ptrdiff_t secrets_freed = 0;
  std::size_t frame_bytes = 0;  // Of the work alone, without the wiping.
};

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
    const rsa::Code& tested = code();
    const engine::Workload& workload = requests.workload();
    std::vector<engine::Item> items = requests.items();
    const std::function<void()> run = [&] { tested.run(workload, items); };
    Traces traces;
    most_secrets_freed = &traces.secrets_freed;
    traces.stack.run(run);
    most_secrets_freed = nullptr;
    requests.expect_right_answers();
    PaintedStack unwiped;
    unwiped.run([&] { tested.compute(requests.workload(), items); });
    traces.frame_bytes = unwiped.bytes_used();
    return traces;
  }
};

TEST_F(RsaTraces, ARunLeavesNoSecretAnywhereAndStaysWithinAJobsStack) {
  for_each_workload([](const Traces& traces) {
    const Words stack = traces.stack.words;
    EXPECT_EQ(count_secrets(stack), 0) << std::hex << *std::ranges::find_if(stack, looks_secret);
    EXPECT_EQ(count_secrets(traces.stack.registers), 0);
    EXPECT_EQ(traces.secrets_freed, 0);
    EXPECT_LE(traces.stack.bytes_used(), 7U << 10);

    // A signal may come in the deepest frame. Linux then skips 128 bytes, and saves AVX-512's registers in 3,376.
    EXPECT_LE(traces.frame_bytes + 128 + 3376, traces.stack.bytes_used());
  });
}

TEST_F(RsaTraces, MakingAKeyLeavesNoSecretOnTheStackOrInARegister) {
  const RsaTestKey key = rsa_key(2048);
  const rsa::RsaNumbers numbers = key.numbers();
  const auto first = rsa::RsaKey::make_private(numbers);  // For the dynamic linker.
  std::shared_ptr<const rsa::RsaKey> second;
  PaintedStack stack;
  stack.run([&] { second = rsa::RsaKey::make_private(numbers); });
  EXPECT_TRUE(first && second);
  EXPECT_EQ(count_secrets(stack.words), 0) << std::hex << *std::ranges::find_if(stack.words, looks_secret);
  EXPECT_EQ(count_secrets(stack.registers), 0);
}

TEST_F(RsaTraces, BlamingAKeyLeavesNoSecretOnTheStack) {
  const Key key(rsa_key(2048));
  std::vector<std::uint32_t> operand(64);
  number::copy(operand, key.offloaded()->secrets()->p);  // A multiple of a prime is no witness against it.
  EXPECT_FALSE(key.offloaded()->is_to_blame_var(operand, operand));
  PaintedStack stack;
  stack.run([&] { key.offloaded()->is_to_blame_var(operand, operand); });
  EXPECT_EQ(count_secrets(stack.words), 0);
  EXPECT_LE(stack.bytes_used(), 3U << 10);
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
