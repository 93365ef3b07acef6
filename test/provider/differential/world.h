// What a random sequence of calls works on. The same seed gives the same calls, with Convoy or without it, and each
// prints what it returned and a hash of what it wrote.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "core/base/owned.h"

namespace convoy::test {

using Data = std::vector<std::uint8_t>;

// How something was signed.
struct Scheme {
  const char* digest;
  int rsa_padding;
  std::size_t message_size;
};

struct Signature {
  Scheme scheme;
  Data bytes;
};

struct World {
  explicit World(unsigned seed) : random(seed) {}

  std::size_t below(std::size_t bound) { return random() % bound; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  // Mostly the last one that was used, or its neighbour, so that calls meet the same keys again.
  EVP_PKEY* some_key();
  void keep(const std::string& how, EVP_PKEY* key, bool is_pinned = false);

  // A key that is pinned to the default provider, used through Convoy and then changed is one of the known limits. So
  // this first replaces such a key by its duplicate.
  EVP_PKEY* key_to_change();
  bool is_last_pinned() const { return pinned.contains(keys[last_used].get()); }

  std::mt19937 random;
  std::vector<Owned<EVP_PKEY>> keys;
  std::set<const EVP_PKEY*> pinned;
  std::size_t last_used = 0;
  std::vector<Signature> signatures;
};

std::string group_of(EVP_PKEY* key);

// OpenSSL's own signing, and its MSBLOB encoder, crash on an RSA key without its private half.
bool lacks_rsa_secret(EVP_PKEY* key);

// A query that requires Convoy where it is loaded, and otherwise the default provider.
const char* required_provider();

// Has the default provider alone.
OSSL_LIB_CTX* other_library();

void report(const std::string& call, int result, const Data& output = {});

// A step may end the program's use of a key, but never leaves `keys` empty.
using Step = void(World& world);
void generate_ec_key(World& world);
std::vector<Step*> key_steps();
std::vector<Step*> operation_steps();

// Needs keys with their private halves, and leaves them as they are.
void use_contexts(World& world, int steps);

// Makes the default library context's random bytes a function of the seed, which can be set again and again.
void use_seeded_random();
void reseed(unsigned seed);

}  // namespace convoy::test
