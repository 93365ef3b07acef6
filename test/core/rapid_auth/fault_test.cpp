// Rapid Authentication on a device that errs.
#include <set>

#include "test/core/rapid_auth/signer.h"
#include "test/gpu/emulator/control.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

// The array empties half of the pool, so a refill is under way, and is thrown away too, when its products fail.
TEST(Tokens, NoneIsReleasedTwiceAcrossAFailedBatch) {
  constexpr std::size_t kPool = 16;
  const TestSigner signer(kPool);
  std::vector<Command> commands = {signer.sign()};

  const Texts values = {"stop", "go", ""};
  for (std::size_t i = 0; i < kPool / 2; ++i) commands.push_back({{values[i % 3], values[i / 3], "go"}});
  std::vector<convoy_ra_message> messages;
  for (Command& command : std::span(commands).subspan(1)) {
    command.signature.resize(convoy_ra_signature_size(signer.public_key()));
    messages.push_back(command.view());
  }
  std::vector<convoy_status> results(messages.size());
  const Counted counted;
  convoy_emulator_inject({.kind = emulator::Fault::kSkipLaunch, .kernel = "rsa_product"});
  ASSERT_EQ(convoy_ra_sign_array(signer.get(), messages.data(), messages.size(), results.data()), CONVOY_OK);
  EXPECT_EQ(results, std::vector(messages.size(), CONVOY_OK));
  EXPECT_GE(counted["device_faults"], 1U);
  EXPECT_GE(counted["cpu_because.fault"], messages.size());

  while (commands.size() < 3 * kPool) commands.push_back(signer.sign());
  std::set<Data> tokens;
  for (const Command& command : commands) {
    EXPECT_EQ(signer.verify(command), CONVOY_OK);
    tokens.emplace(command.signature.begin(), command.signature.begin() + 32);
  }
  EXPECT_EQ(tokens.size(), commands.size());
}

}  // namespace
}  // namespace convoy::test
