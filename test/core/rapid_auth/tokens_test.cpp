// A token is used once, whatever happens, and the pool refills.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <set>

#include "test/core/rapid_auth/signer.h"
#include "test/support/callers.h"

namespace convoy::test {
namespace {

using R = std::array<std::uint8_t, 32>;

R r_of(const Command& command) {
  R r{};
  std::memcpy(r.data(), command.signature.data(), r.size());
  return r;
}

bool has_exited_cleanly(pid_t child) {
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST(Tokens, PoolRefillsBeforeItEmpties) {
  const TestSigner signer(64);
  for (int round = 0; round < 10; ++round) {
    for (int i = 0; i < 32; ++i) signer.sign();
    for (int waited_ms = 0; signer["tokens_ready"] <= 56; ++waited_ms, usleep(1000)) ASSERT_LT(waited_ms, 30'000);
  }
  EXPECT_EQ(signer["signatures"], 320U);
  EXPECT_EQ(signer["pool_empty"], 0U);
}

TEST(Tokens, EmptyPoolCostsAPrivateOperationAndIsCounted) {
  const TestSigner signer(2);
  Command command{{"go", "go", "go"}};
  std::vector<Command> commands(10, command);
  std::vector<convoy_ra_message> messages;
  messages.reserve(commands.size());
  for (Command& each : commands) messages.push_back(each.view());
  std::vector<convoy_status> results(10);
  ASSERT_EQ(convoy_ra_sign_array(signer.get(), messages.data(), 10, results.data()), CONVOY_OK);
  EXPECT_EQ(signer["pool_empty"], 8U);
  ASSERT_EQ(convoy_ra_verify_array(signer.public_key(), messages.data(), 10, results.data()), CONVOY_OK);
  EXPECT_EQ(results, std::vector(10, CONVOY_OK));
}

// Each fork comes while the pool holds tokens and its thread is refilling it.
TEST(Tokens, NoTokenRepeatsAcrossThreadsAndForkedChildren) {
  const char* asked = std::getenv("CONVOY_TEST_SIGNATURES");
  const std::size_t total = asked ? std::stoul(asked) : 2000;
  const std::size_t share = total / 8;
  void* shared = mmap(nullptr, total * sizeof(R), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(shared, MAP_FAILED);
  const std::span<R> seen(static_cast<R*>(shared), total);

  const TestSigner signer(share * 2 < 4096 ? share * 2 : 4096);
  const auto sign_share = [&](std::size_t number) {
    in_threads(
        share,
        [&](std::size_t i) {
          const Command command = signer.sign();
          seen[number * share + i] = r_of(command);
          EXPECT_TRUE(i % 50 != 0 || signer.verify(command) == CONVOY_OK);
        },
        4);
  };
  std::vector<pid_t> children;
  for (std::size_t number = 0; number < 8; number += 2) {
    sign_share(number);
    if (children.emplace_back(fork()) != 0) continue;
    EXPECT_EQ(signer["tokens_ready"], 0U);
    sign_share(number + 1);
    _exit(HasFailure() ? 1 : 0);
  }
  for (const pid_t child : children) EXPECT_TRUE(has_exited_cleanly(child));
  const std::set<R> distinct(seen.begin(), seen.end());
  EXPECT_EQ(distinct.size(), total);
  EXPECT_FALSE(distinct.contains(R{}));
  munmap(shared, total * sizeof(R));
}

TEST(Tokens, ForkThatRunsNoHandlersStillCopiesNoToken) {
  const TestSigner signer(64);
  const pid_t child = _Fork();
  if (child == 0) _exit(signer["tokens_ready"] == 0 ? 0 : 1);
  EXPECT_TRUE(has_exited_cleanly(child));
  EXPECT_EQ(signer["tokens_ready"], 64U);
}

TEST(Tokens, ProcessMayExitDuringARefill) {
  for (int round = 0; round < 5; ++round) {
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
      const TestSigner signer(64);
      for (int i = 0; i < 60; ++i) signer.sign();
      usleep(1000 * round);
      std::exit(HasFailure() ? 1 : 0);
    }
    EXPECT_TRUE(has_exited_cleanly(child));
  }
}

}  // namespace
}  // namespace convoy::test
