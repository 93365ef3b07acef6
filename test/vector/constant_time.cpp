// Convoy's share of RSA on the lanes, for Valgrind, which reports each branch or address that depends on memory marked
// undefined. The stand-in is given unmarked copies, and what it returns is marked.
#include <valgrind/memcheck.h>

#include "cpu/vector/device.h"
#include "test/vector/stand_in.h"
#include "workloads/rsa/workload.h"

namespace convoy::test {
namespace {

using namespace workloads;

void mark(Bytes secret) { VALGRIND_MAKE_MEM_UNDEFINED(secret.data(), secret.size()); }
void unmark(Bytes secret) { VALGRIND_MAKE_MEM_DEFINED(secret.data(), secret.size()); }

bool answers_in_constant_time(RsaKind kind, std::size_t bits) {
  const RsaWorkload& workload = *RsaWorkload::of(kind, bits);
  batch::RequestBuffer requests;
  workload.add_known_request(0, requests);
  batch::Item item = requests[0];

  // The primes' lengths are public, and so is the verdict of the check, which a private operation's input takes part
  // in.
  const RsaKey::Secrets& key = *rsa_key_of(item).secrets();
  for (const Limbs prime : {Limbs(key.p), Limbs(key.q)}) mark(bytes_of(prime.first(prime.size() - 2)));
  for (const Limbs number : {Limbs(key.dp), Limbs(key.dq), Limbs(key.qinv)}) mark(bytes_of(number));
  mark(item.request.last(bits / 8));
  int calls = 0;
  lane_hooks().on_operand = unmark;
  lane_hooks().on_power = [&](std::size_t lane, int exponent_bits, Bytes, MutableBytes result) {
    if (exponent_bits == 1) return;  // The trial of a public modulus.
    if (lane == 0) ++calls;
    if (calls < 3) mark(result);
  };
  vector::find_devices()[0]->open()[0]->run(workload, {&item, 1});

  // A mark that was lost on the way would prove nothing.
  std::uint8_t undefined_bits = 0;
  const bool was_marked = VALGRIND_GET_VBITS(item.result.data(), &undefined_bits, 1) == 1 && undefined_bits != 0;
  unmark(item.result);
  return was_marked && workload.is_known_answer(0, item);
}

}  // namespace
}  // namespace convoy::test

int main() {
  using namespace convoy::test;
  bool is_right = true;
  for (const RsaKind kind : {RsaKind::kPublic, RsaKind::kPrivate}) {
    for (const std::size_t bits : {1024, 2048}) is_right &= answers_in_constant_time(kind, bits);
  }
  return is_right ? 0 : 1;
}
