// transcript KIND FIRST_SEED COUNT: prints what COUNT random sequences of calls give, under the configuration in
// OPENSSL_CONF. Those of the kind `keys` make, change and use keys. Those of `EC` and `RSA` work on signature contexts.
#include <openssl/rsa.h>

#include <cstdio>
#include <stdexcept>
#include <string_view>

#include "test/provider/differential/world.h"

namespace convoy::test {
namespace {

// Made before OpenSSL starts, and so freed after its clean-up.
std::vector<Owned<EVP_PKEY>> last_keys;

void work_on_keys(World& world) {
  std::vector<Step*> steps = key_steps();
  for (Step* step : operation_steps()) steps.push_back(step);
  for (int step = 0; step < 120; ++step) {
    // Convoy's blinding takes bytes that the default provider does not.
    reseed(static_cast<unsigned>(world.random()));
    (world.keys.empty() ? generate_ec_key : steps[world.below(steps.size())])(world);
  }
}

std::vector<Owned<EVP_PKEY>> keys_for_contexts(std::string_view type) {
  std::vector<Owned<EVP_PKEY>> keys;
  for (const bool is_usual : {true, true, true, false}) {
    const char* const name = type == "EC" ? "EC" : is_usual ? "RSA" : "RSA-PSS";
    const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_name(nullptr, name, nullptr));
    EVP_PKEY_keygen_init(context.get());
    type == "EC" ? EVP_PKEY_CTX_set_group_name(context.get(), is_usual ? "P-256" : "P-384")
                 : EVP_PKEY_CTX_set_rsa_keygen_bits(context.get(), 1024);
    EVP_PKEY* key = nullptr;
    if (EVP_PKEY_generate(context.get(), &key) != 1) throw std::runtime_error("cannot generate a key");
    keys.emplace_back(key);
  }
  return keys;
}

void print_sequences(std::string_view kind, unsigned first, unsigned count) {
  use_seeded_random();
  if (kind != "keys") last_keys = keys_for_contexts(kind);  // They are slow to make, so all sequences share them.
  for (unsigned seed = first; seed < first + count; ++seed) {
    std::printf("seed %u\n", seed);
    World world(seed);
    if (kind == "keys") {
      work_on_keys(world);
    } else {
      world.keys = std::move(last_keys);
      use_contexts(world, 100);
    }
    last_keys = std::move(world.keys);
  }
}

}  // namespace
}  // namespace convoy::test

int main(int count, char** arguments) try {
  if (count != 4) return 2;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // So that a crash shows its call.
  convoy::test::print_sequences(arguments[1], std::stoi(arguments[2]), std::stoi(arguments[3]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "transcript: %s\n", error.what());
  return 1;
}
