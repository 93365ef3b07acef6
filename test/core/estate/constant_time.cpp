// Runs under Valgrind, which reports any branch or address that depends on bytes marked as undefined. With the argument
// `leak` it also looks up a table by a sealed byte, to show that the check can fail.
#include <valgrind/memcheck.h>

#include <cstdio>

#include "core/estate/cpu/implementations.h"
#include "test/core/estate/cases.h"

namespace convoy::test {
namespace {

// Seals and then opens, with the key and the plaintext secret. So then are the tag, the ciphertext and the verdict.
bool round_trip(const estate::Implementation& implementation, estate::Variant variant, std::size_t aad_size,
                std::size_t size, bool forge, bool leak) {
  const std::size_t lanes = implementation.lanes;
  Data key(estate::kBlockSize, 1), nonce(estate::kBlockSize, 2), aad(aad_size, 3), texts(lanes * size, 4);
  Data tags(lanes * estate::kBlockSize), verdicts(lanes);
  VALGRIND_MAKE_MEM_UNDEFINED(key.data(), key.size());
  VALGRIND_MAKE_MEM_UNDEFINED(texts.data(), texts.size());
  std::vector<estate::Message> messages;
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    std::uint8_t* text = texts.data() + lane * size;
    messages.push_back(
        {key.data(), nonce.data(), aad.data(), aad_size, text, text, size, &tags[lane * estate::kBlockSize]});
  }
  implementation.run({variant, false}, messages.data(), verdicts.data());
  if (leak) Data(256)[tags[0]] = 1;
  std::uint8_t secret_bits = 0;
  (void)VALGRIND_GET_VBITS(tags.data(), &secret_bits, 1);
  tags[0] ^= forge;
  implementation.run({variant, true}, messages.data(), verdicts.data());
  VALGRIND_MAKE_MEM_DEFINED(verdicts.data(), verdicts.size());
  return verdicts[0] == !forge && secret_bits == 0xFF;  // Marks that were lost on the way would prove nothing.
}

}  // namespace
}  // namespace convoy::test

int main(int argc, char** argv) {
  using namespace convoy;
  const bool leak = argc > 1 && std::string_view(argv[1]) == "leak";
  bool is_right = RUNNING_ON_VALGRIND;
  for (const estate::Implementation* implementation : estate::kImplementations) {
    for (const test::EstateVariant& variant : test::kEstateVariants) {
      if (!implementation->supports(variant.id)) continue;
      std::printf("%s %s\n", implementation->name, variant.cipher);
      for (const std::size_t aad_size : {0, 16, 37}) {
        for (const std::size_t size : {0, 32, 75}) {
          for (const bool forge : {false, true}) {
            is_right &= test::round_trip(*implementation, variant.id, aad_size, size, forge, leak);
          }
        }
      }
    }
  }
  return is_right ? 0 : 1;
}
