// Signing, for Valgrind, which reports each branch or address that depends on memory marked undefined. Valgrind has no
// AVX-512, so IFMA runs over its stand-in. The argument `leak` acts on a nonce, to show that the check can fail.
#include <valgrind/memcheck.h>

#include <cstdio>
#include <string_view>

#include "test/core/p256/sign/variants.h"

namespace convoy::test {
namespace {

// Whether it made a signature that was still marked, so that the secrets were followed to the end.
bool signs_in_constant_time(const p256::SigningLanes& lanes, std::size_t count, bool leaks) {
  std::mt19937_64 random(count);
  SigningBatch batch(count, random);
  if (count > 1) batch.requests[1].key = {};
  VALGRIND_MAKE_MEM_UNDEFINED(batch.requests.data(), count * sizeof batch.requests[0]);
  if (leaks) {
    p256::U256 nonce;
    lanes.hash({batch.items.data(), 1}, &nonce);
    std::printf("%u\n", p256::bit_length_var(nonce));
  }
  p256::sign(lanes, batch.items);

  p256::Signature marks{};
  const bool is_marked =
      VALGRIND_GET_VBITS(&batch.signatures[0], &marks, sizeof marks) == 1 && marks.r[9] && marks.s[9];
  VALGRIND_MAKE_MEM_DEFINED(batch.signatures.data(), count * sizeof batch.signatures[0]);
  return is_marked && batch.signatures[0] != p256::Signature{};
}

}  // namespace
}  // namespace convoy::test

int main(int argc, char** argv) {
  const bool leaks = argc > 1 && std::string_view(argv[1]) == "leak";
  for (const convoy::test::Variant& variant : convoy::test::variants_with_stand_in()) {
    const auto lanes = variant.lanes();
    // The stand-in is slow, and nine requests take every kind of step.
    const std::size_t most = variant.make == convoy::test::stand_in_signing_lanes ? 9 : lanes->capacity();
    for (std::size_t count = std::min(most, lanes->capacity()); count > 0; count /= 10) {
      if (!convoy::test::signs_in_constant_time(*lanes, count, leaks) || leaks) return 1;
    }
  }
  return 0;
}
