// RSA on the real AVX2 code, on plain words and on IFMA's stand-in, for Valgrind, which reports each branch or address
// that depends on memory marked undefined. The argument `leak` adds a branch on a secret index, to show that it does.
#include <valgrind/memcheck.h>

#include <string_view>

#include "core/rsa/cpu/code.h"
#include "test/core/rsa/cpu/stand_in.h"

namespace convoy::test {
namespace {

using namespace rsa;

void mark(Bytes secret) { VALGRIND_MAKE_MEM_UNDEFINED(secret.data(), secret.size()); }

// A mark that was lost on the way would prove nothing.
bool was_marked(Bytes result) {
  std::uint8_t undefined_bits = 0;
  const bool is_marked = VALGRIND_GET_VBITS(result.data(), &undefined_bits, 1) == 1 && undefined_bits != 0;
  VALGRIND_MAKE_MEM_DEFINED(result.data(), result.size());
  return is_marked;
}

Multiplier leaky(std::size_t bits, std::size_t numbers) {
  Multiplier multiplier = avx2_multiplier(bits, numbers);
  multiplier.square = [](const Moduli& moduli, Word* value, std::size_t times, const Lookup* lookup) {
    const auto square = avx2_multiplier(512, moduli.layout.numbers()).square;
    if (lookup && lookup->indexes[0] % 2 == 0) square(moduli, value, 0, nullptr);
    square(moduli, value, times, lookup);
  };
  return multiplier;
}

// The key's constants are worked out in the run, from its marked secrets. Without a code, plain words answer.
bool answers_in_constant_time(const Code* code, RsaKind kind, std::size_t bits, std::size_t count) {
  const RsaWorkload& workload = *RsaWorkload::of(kind, bits);
  engine::RequestBuffer requests;
  for (std::size_t i = 0; i < count; ++i) workload.add_known_request(0, requests);
  std::vector<engine::Item> items(count);
  for (std::size_t i = 0; i < count; ++i) mark((items[i] = requests[i]).request);
  const RsaKey::Secrets& key = *rsa_key_of(items[0]).secrets();
  for (const LimbVector* secret : {&key.p, &key.q, &key.dp, &key.dq, &key.qinv, &key.pinv, &key.p_unit, &key.q_unit}) {
    mark(bytes_of(Limbs(*secret)));
  }

  code ? code->compute(workload, items)
       : compute_in_words(kind == RsaKind::kProduct ? multiply_factors : check_products, items[0]);
  return std::ranges::all_of(
      items, [&](const engine::Item& item) { return was_marked(item.result) && workload.is_known_answer(0, item); });
}

// Public operations reach every multiplier's code sooner than private ones would.
bool is_constant_time(const Code& code) {
  bool is_right = answers_in_constant_time(&code, RsaKind::kProduct, 2048, 1) &&
                  answers_in_constant_time(&code, RsaKind::kPrivate, 2048, 1) &&
                  answers_in_constant_time(&code, RsaKind::kPublic, 3072, 1);
  for (const std::size_t count : {1, 2, 4}) is_right &= answers_in_constant_time(&code, RsaKind::kPrivate, 1024, count);
  for (const std::size_t count : {1, 2, 8}) is_right &= answers_in_constant_time(&code, RsaKind::kPublic, 2048, count);
  return is_right;
}

}  // namespace
}  // namespace convoy::test

int main(int argc, char** argv) {
  using namespace convoy;
  using namespace convoy::test;
  if (argc > 1 && std::string_view(argv[1]) == "leak") {
    const Code code(InstructionSet::kAvx2, leaky);
    return answers_in_constant_time(&code, RsaKind::kPrivate, 1024, 1) ? 0 : 1;
  }
  const bool is_right = is_constant_time(Code(InstructionSet::kAvx2, avx2_multiplier)) &&
                        is_constant_time(Code(InstructionSet::kIfma, ifma_stand_in)) &&
                        answers_in_constant_time(nullptr, RsaKind::kProduct, 2048, 1) &&
                        answers_in_constant_time(nullptr, RsaKind::kProductCheck, 2048, 1);
  return is_right ? 0 : 1;
}
