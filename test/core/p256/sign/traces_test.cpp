// The real machine code takes the same path for any secrets, and leaves the same on the stack, in the registers and in
// the memory that it gives back. So those hold no secret, in any form.
#include <gtest/gtest.h>
#include <sched.h>
#include <x86intrin.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

#include "core/base/scratch.h"
#include "test/core/p256/sign/variants.h"
#include "test/support/painted_stack.h"

namespace convoy::test {
namespace {

constexpr std::size_t kScratchBytes = 256 << 10;
constexpr std::uint64_t kTrapFlag = 0x100;

std::size_t hash_of(const void* memory, std::size_t size) {
  return std::hash<std::string_view>()({static_cast<const char*>(memory), size});
}

// While a call is watched its blocks are only noted, since hashing or freeing them would leave traces of its own.
bool is_watching = false;
std::array<std::pair<void*, std::size_t>, 8> noted;
std::size_t noted_count = 0;

// A hash of the addresses of the instructions that a call executes. The processor traps after each.
std::uint64_t path_of(const std::function<void()>& call) {
  static volatile std::uint64_t path = 0;
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t*, void* context) {
    path = path * 0x100000001B3 + static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP];
  };
  sigaction(SIGTRAP, &action, nullptr);
  path = 0;
  __writeeflags(__readeflags() | kTrapFlag);
  call();
  __writeeflags(__readeflags() & ~kTrapFlag);
  return path;
}

struct Traces {
  std::vector<std::uint64_t> stack;
  std::array<std::uint64_t, 32 * 8 + 9> registers;
  std::size_t freed, scratch;
};

class SigningTraces : public testing::TestWithParam<Variant> {
 protected:
  // Each core has its own scratch.
  void SetUp() override {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  }

  Traces traces_of(SigningBatch& batch, const std::function<void()>& call) {
    batch.refill(random_);
    std::memset(take_scratch(kScratchBytes).get(), 0, kScratchBytes);
    is_watching = true;
    stack_.run(call);
    is_watching = false;
    std::size_t freed = 0;
    while (noted_count > 0) {
      const auto [memory, size] = noted[--noted_count];
      freed += hash_of(memory, size);
      std::free(memory);
    }
    return {stack_.words, stack_.registers, freed, hash_of(take_scratch(kScratchBytes).get(), kScratchBytes)};
  }

  // The first calls are left out: the dynamic linker saves the registers on the stack, and the allocator settles.
  std::pair<Traces, Traces> two_traces_of(SigningBatch& batch, const std::function<void()>& call) {
    std::pair<Traces, Traces> last;
    for (int round = 0; round < 4; ++round) last.first = std::exchange(last.second, traces_of(batch, call));
    return last;
  }

  std::mt19937_64 random_{5};
  const std::unique_ptr<const p256::SigningLanes> lanes_ = GetParam().lanes();
  PaintedStack stack_;
};

TEST_P(SigningTraces, DoNotDependOnSecretsAndFitAJobsStack) {
  for (std::size_t count = lanes_->capacity(); count > 0; count = count * 2 / 5) {
    SCOPED_TRACE(count);
    SigningBatch batch(count, random_);
    const std::span items(batch.items);
    const auto [one, other] = two_traces_of(batch, [&] { p256::sign(*lanes_, items); });
    const auto deepest = std::ranges::mismatch(one.stack, other.stack).in1;
    EXPECT_EQ(8 * (one.stack.end() - deepest), 0) << "bytes down, the stack depends on the secrets";
    EXPECT_EQ(one.registers, other.registers);
    EXPECT_EQ(one.freed, other.freed);
    EXPECT_EQ(one.scratch, other.scratch);
    EXPECT_FALSE(batch.items[0].declined);
    EXPECT_LE(stack_.bytes_used(), 7U << 10);
  }
}

TEST_P(SigningTraces, AreSeenWhereNothingWipesThem) {
  SigningBatch batch(lanes_->capacity(), random_);
  const auto [one, other] = two_traces_of(batch, [&] {
    std::vector<p256::U256> nonces(batch.items.size());
    lanes_->hash(batch.items, nonces.data());
    p256::Division inverse = {{1}, nonces[0], p256::kModN};
    lanes_->multiply(nonces, static_cast<p256::U256*>(take_scratch(kScratchBytes).get()), inverse);
  });
  EXPECT_FALSE(one.stack == other.stack);
  EXPECT_NE(one.registers, other.registers);
  EXPECT_NE(one.freed, other.freed);
}

// Valgrind shows more, but cannot run IFMA. A trap is slow, and nine requests are enough for an affine level.
TEST_P(SigningTraces, StepsAreTheSameForAnySecretsUnlikeThoseOfAVariableTimeDivision) {
  if (GetParam().curve->lanes() < 8) GTEST_SKIP() << "Valgrind checks the machine code for AVX2";
  SigningBatch batch(std::min<std::size_t>(9, lanes_->capacity()), random_);
  const auto sign = [&] { p256::sign(*lanes_, batch.items); };
  const auto divide = [&] { p256::divide_var({1}, p256::number_of(batch.requests[0].key), p256::kModN); };
  sign();
  divide();
  const std::uint64_t signing = path_of(sign), dividing = path_of(divide);
  batch.refill(random_);
  EXPECT_NE(path_of(divide), dividing);
  batch.requests.back().key = {};
  EXPECT_EQ(path_of(sign), signing);
}

INSTANTIATE_TEST_SUITE_P(, SigningTraces, testing::ValuesIn(real_variants()), testing::PrintToStringParamName());

}  // namespace
}  // namespace convoy::test

// New memory starts as zeros, so that only what the call wrote can be found in it.
void* operator new(std::size_t size) { return std::memset(std::malloc(size), 0, size); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t size) noexcept {
  using namespace convoy::test;
  if (!is_watching) return std::free(memory);
  noted.at(noted_count++) = {memory, size};
}
