// The host build of the RSA kernels and of the code around them, for Valgrind, which reports each branch or address
// that depends on memory marked undefined. The argument `leak` adds such a branch, to show that the check can fail.
#include <valgrind/memcheck.h>

#include <cstdio>
#include <string_view>
#include <vector>

#include "core/base/number.h"
#include "test/gpu/rsa/host_launch.h"
#include "test/support/rsa_keys.h"

namespace convoy::test {
namespace {

using namespace rsa;

void mark_secret(Limbs number) { VALGRIND_MAKE_MEM_UNDEFINED(number.data(), number.size_bytes()); }

// A mark that was lost on the way would prove nothing.
bool is_marked(const std::uint32_t& limb) {
  std::uint32_t undefined_bits = 0;
  return VALGRIND_GET_VBITS(&limb, &undefined_bits, sizeof limb) == 1 && undefined_bits != 0;
}

// Runs the first known request, with its operands and the private key secret.
bool answers_in_constant_time(RsaKind kind, bool in_group, bool leak) {
  const RsaWorkload& workload = *RsaWorkload::of(kind, kHostKernelBits);
  engine::RequestBuffer requests;
  workload.add_known_request(0, requests);
  const engine::Item item = requests[0];
  const RsaKey::Secrets& secrets = *rsa_key_of(item).secrets();
  mark_secret(rsa_operands(item));
  for (const auto* number : {&secrets.p, &secrets.q, &secrets.dp, &secrets.dq, &secrets.p_unit, &secrets.q_unit}) {
    mark_secret(*number);
  }

  HostLaunch launch(workload, item);
  if (in_group) {
    launch.run_in_group();
  } else {
    launch.run();
  }
  launch.deliver();
  if (leak && rsa_result(item)[0] % 2) std::puts("odd");
  const bool was_marked = is_marked(rsa_result(item)[0]);
  VALGRIND_MAKE_MEM_DEFINED(item.result.data(), item.result.size());
  return was_marked && workload.is_known_answer(0, item);
}

// What making a key and a request, and reading a result, do with secrets.
bool converts_in_constant_time() {
  const auto key = RsaKey::make_private(rsa_key(1024).numbers());
  const RsaKey::Secrets& secrets = *key->secrets();
  for (const auto* number : {&secrets.p, &secrets.q, &secrets.qinv}) mark_secret(*number);
  const auto p = number::resized<8>(secrets.p);
  number::Number<16> product;
  number::multiply(product, number::resized<8>(secrets.q), number::resized<8>(secrets.qinv));
  number::Number<8> quotient, one;
  number::divide(quotient, one, product, p);
  number::divide_exactly(quotient, product, p);
  std::vector<std::uint8_t> bytes(sizeof one - 1);
  number::to_big_endian(bytes, one);
  number::from_big_endian(one, bytes);
  bool is_below = number::is_below(one, p);
  const bool was_marked = is_marked(static_cast<std::uint32_t>(one[0]));
  VALGRIND_MAKE_MEM_DEFINED(one.data(), sizeof one[0]);
  VALGRIND_MAKE_MEM_DEFINED(&is_below, sizeof is_below);
  return was_marked && one[0] == 1 && is_below;
}

}  // namespace
}  // namespace convoy::test

int main(int argc, char** argv) {
  using namespace convoy::test;
  const bool leak = argc > 1 && std::string_view(argv[1]) == "leak";
  bool is_right = converts_in_constant_time();
  for (const RsaKind kind : {RsaKind::kPublic, RsaKind::kPrivate, RsaKind::kProduct, RsaKind::kProductCheck}) {
    for (const bool in_group : {false, true}) is_right &= answers_in_constant_time(kind, in_group, leak);
  }
  return is_right ? 0 : 1;
}
