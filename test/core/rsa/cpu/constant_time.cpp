// RSA on the real AVX2 code, for Valgrind, which reports each branch or address that depends on memory marked
// undefined. The argument `leak` has the table read at its secret index, to show that the check can fail.
#include <valgrind/memcheck.h>

#include <string_view>

#include "core/rsa/cpu/private_operation.h"
#include "core/rsa/workload.h"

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

void leaky_look_up(std::size_t length, Row* out, const Row* table, std::size_t entries, const Row& indexes) {
  avx2_multiplier()->look_up(length, out, table, indexes.lanes[0] % 2 == 0 ? entries : entries - 1, indexes);
  avx2_multiplier()->look_up(length, out, table, entries, indexes);
}

// The key is marked before its constants are worked out. Whether a result passed its check is no secret.
bool answers_in_constant_time(const Multiplier& multiplier, RsaKind kind, std::size_t bits) {
  const RsaWorkload& workload = *RsaWorkload::of(kind, bits);
  engine::RequestBuffer requests;
  workload.add_known_request(0, requests);
  const engine::Item item = requests[0];
  const RsaKey::Secrets& key = *rsa_key_of(item).secrets();
  for (const Limbs secret :
       std::initializer_list<Limbs>{key.p, key.q, key.dp, key.dq, key.qinv, key.p_unit, key.q_unit}) {
    mark(bytes_of(secret));
  }
  mark(item.request);

  if (kind == RsaKind::kPrivate) {
    PrivateOperation(multiplier, bits).run({&item, 1});
  } else {
    PublicOperation(multiplier, bits).run({&item, 1});
  }
  return was_marked(item.result) && workload.is_known_answer(0, item);
}

}  // namespace
}  // namespace convoy::test

int main(int argc, char** argv) {
  using namespace convoy::test;
  Multiplier multiplier = *avx2_multiplier();
  if (argc > 1 && std::string_view(argv[1]) == "leak") {
    multiplier.look_up = leaky_look_up;
    return answers_in_constant_time(multiplier, RsaKind::kPrivate, 1024) ? 0 : 1;
  }
  bool is_right = true;
  for (const RsaKind kind : {RsaKind::kPublic, RsaKind::kPrivate}) {
    for (const std::size_t bits : {1024, 2048, 3072}) is_right &= answers_in_constant_time(multiplier, kind, bits);
  }
  return is_right ? 0 : 1;
}
