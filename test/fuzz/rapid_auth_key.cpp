// Rapid Authentication's public key: it is either refused as a bad key, or encodes to the very same bytes.
#include <algorithm>
#include <string_view>

#include "core/rapid_auth/public_key.h"
#include "provider/api/call.h"
#include "test/fuzz/fuzz.h"

namespace convoy::test {
namespace {

using rapid_auth::PublicKey;

std::vector<std::uint8_t> nearly_a_key(Input& input) {
  constexpr std::string_view kHead("CONVOYRA\0\1", 10);
  const std::size_t size = input.choice(std::array{0, 1, 255, 256, 256, 257, 384, 1024, 1025});
  std::vector<std::uint8_t> key(kHead.begin(), kHead.end());
  key.insert(key.end(), {static_cast<std::uint8_t>(size >> 8), static_cast<std::uint8_t>(size)});
  key.insert(key.end(), size, input.byte());
  key.insert(key.end(), {0, 1, 0, 1});
  key.insert(key.end(), rapid_auth::kRandomSize, 9);
  key.insert(key.end(), {static_cast<std::uint8_t>(input.byte() / 200), input.byte()});
  input.spoil(key);
  if (input.byte() % 4 == 3) key.resize(input.byte() * (key.size() + 8) / 255);
  return {key.begin(), key.end()};
}

}  // namespace

void fuzz(Input input) {
  const auto encoded =
      input.byte() % 8 == 0 ? std::vector(input.rest().begin(), input.rest().end()) : nearly_a_key(input);
  try {
    const PublicKey key = PublicKey::decode(encoded);
    check(key.encode() == encoded, "a key has one encoding");
    check(key.field_count() >= 1 && key.field_count() <= 256, "the number of fields is within bounds");
    std::vector<std::uint8_t> hash(key.size());
    key.hash_field(hash, 0, input.rest());
    check(std::ranges::lexicographical_compare(hash, key.n()), "a hash is below the modulus");
  } catch (const Refusal& refusal) {
    check(refusal.status == CONVOY_BAD_KEY, "a refusal blames the key");
  }
}

}  // namespace convoy::test
