// transcript FIRST_SEED COUNT: prints what COUNT random sequences of calls give, under the configuration in
// OPENSSL_CONF.
#include <cstdio>

#include "test/provider/differential/world.h"

namespace {

// Made before OpenSSL starts, and so freed after its clean-up.
std::vector<convoy::Owned<EVP_PKEY>> last_keys;

}  // namespace

int main(int count, char** arguments) try {
  using namespace convoy::test;
  constexpr int kSteps = 120;
  if (count != 3) return 2;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // So that a crash shows its call.
  use_seeded_random();
  std::vector<Step*> steps = key_steps();
  for (Step* step : operation_steps()) steps.push_back(step);

  const auto first = static_cast<unsigned>(std::stoul(arguments[1]));
  for (unsigned seed = first; seed < first + std::stoul(arguments[2]); ++seed) {
    std::printf("seed %u\n", seed);
    World world(seed);
    for (int step = 0; step < kSteps; ++step) {
      // Convoy's blinding takes bytes that the default provider does not.
      reseed(static_cast<unsigned>(world.random()));
      (world.keys.empty() ? generate_ec_key : steps[world.below(steps.size())])(world);
    }
    last_keys = std::move(world.keys);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "transcript: %s\n", error.what());
  return 1;
}
