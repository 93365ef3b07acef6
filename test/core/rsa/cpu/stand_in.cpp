#include "test/core/rsa/cpu/stand_in.h"

#include <crypto_mb/cpu_features.h>
#include <crypto_mb/rsa.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "core/base/owned.h"

struct _ifma_rsa_method {
  int bits;
};

namespace convoy::test {
namespace {

using Buffer = SecretVector<std::uint8_t>;
enum class Order { kLittleEndian, kBigEndian };

constexpr std::size_t kLanes = 8;

void require(bool condition, const char* rule) {
  if (condition) return;
  std::fprintf(stderr, "crypto_mb's stand-in: %s\n", rule);
  std::abort();
}

Buffer read(const void* number, int bits, Order order = Order::kLittleEndian) {
  require(number != nullptr, "a null lane is an error");
  const auto* bytes = static_cast<const std::uint8_t*>(number);
  Buffer copy(bytes, bytes + (bits + 63) / 64 * 8);
  if (order == Order::kBigEndian) std::ranges::reverse(copy);
  return copy;
}

Owned<BIGNUM> bignum(const Buffer& number) {
  return Owned<BIGNUM>(BN_lebin2bn(number.data(), static_cast<int>(number.size()), nullptr));
}

struct Power {
  Buffer base, exponent, modulus;
  bool operator==(const Power&) const = default;
};

// The library's long division of a power of two by the modulus can go wrong at a digit of the quotient that is all
// ones. This takes every such digit to do so.
bool spoils_division(const BIGNUM* modulus, int bits, BN_CTX* context) {
  const int digits = bits / 52 + 1;
  const Owned<BIGNUM> quotient(BN_new());
  BN_set_bit(quotient.get(), 2 * 52 * digits);
  BN_div(quotient.get(), nullptr, quotient.get(), modulus, context);
  for (int digit = 0; digit <= digits; ++digit) {
    int ones = 0;
    while (ones < 52 && BN_is_bit_set(quotient.get(), 52 * digit + ones)) ++ones;
    if (ones == 52) return true;
  }
  return false;
}

Buffer result_of(const Power& power, int bits) {
  const auto base = bignum(power.base), exponent = bignum(power.exponent), modulus = bignum(power.modulus);
  require(BN_is_odd(modulus.get()), "a modulus must be odd");
  require(BN_num_bits(modulus.get()) > bits / 52 * 52, "a modulus must reach the top digit of 52 bits");
  require(BN_cmp(base.get(), modulus.get()) < 0, "a base must be below its modulus");
  const Owned<BN_CTX> context(BN_CTX_new());
  const Owned<BIGNUM> result(BN_new());
  require(BN_mod_exp(result.get(), base.get(), exponent.get(), modulus.get(), context.get()), "BIGNUM failed");
  if (spoils_division(modulus.get(), bits, context.get()))
    BN_mod_lshift1_quick(result.get(), result.get(), modulus.get());

  // The library never subtracts the modulus at the end.
  if (BN_is_zero(result.get()) && !BN_is_zero(base.get())) return power.modulus;
  Buffer bytes(bits / 8);
  BN_bn2lebinpad(result.get(), bytes.data(), bits / 8);
  return bytes;
}

// The library leaves operands in its buffer, and on a stack that is too deep for an ASYNC job.
void litter(MutableBytes buffer, const Power& power) {
  std::uint8_t stack[71 << 10];
  for (const MutableBytes place : {buffer, MutableBytes(stack)}) {
    std::ranges::copy(power.exponent, std::ranges::copy(power.base, place.begin()).out);
    std::ranges::copy(power.modulus, place.last(power.modulus.size()).begin());
  }
  asm("" : : "r"(stack) : "memory");
}

}  // namespace
}  // namespace convoy::test

using namespace convoy::test;

MBX_ALGO_INFO mbx_get_algo_info(MBX_ALGO /*algorithm*/) { return MBX_WIDTH_MB8; }

const mbx_RSA_Method* mbx_RSA_private_Method(int bits) {
  static constexpr mbx_RSA_Method kMethods[] = {{1024}, {2048}, {3072}, {4096}};
  const auto* found = std::ranges::find(kMethods, bits, &mbx_RSA_Method::bits);
  return found == std::end(kMethods) ? nullptr : found;
}

int mbx_RSA_Method_BufSize(const mbx_RSA_Method* method) { return method ? 48 * method->bits : 0; }

mbx_status mbx_rsa_private_mb8(const int8u* const from[8], int8u* const to[8], const int64u* const d[8],
                               const int64u* const n[8], int bits, const mbx_RSA_Method* method, int8u* buffer) {
  require(method && method->bits == bits, "the method must be that of the size");
  require(buffer != nullptr, "without a buffer, the library leaves secrets on the heap");
  std::vector<Power> powers;
  std::vector<Buffer> results;
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    powers.push_back({read(from[lane], bits, Order::kBigEndian), read(d[lane], bits), read(n[lane], bits)});
    const std::size_t first_alike = std::ranges::find(powers, powers[lane]) - powers.begin();
    results.push_back(first_alike < lane ? results[first_alike] : result_of(powers[lane], bits));
    Buffer result = results.back();
    if (lane_hooks().on_power) lane_hooks().on_power(lane, powers[lane].base, result);
    std::ranges::reverse_copy(result, to[lane]);
  }
  litter({buffer, static_cast<std::size_t>(mbx_RSA_Method_BufSize(method))}, powers[0]);
  return lane_hooks().status;
}
