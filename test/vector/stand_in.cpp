#include "test/vector/stand_in.h"

#include <crypto_mb/cpu_features.h>
#include <crypto_mb/exp.h>
#include <crypto_mb/rsa.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "base/owned.h"

struct _ifma_rsa_method {
  int bits;
  bool is_private;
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

bool is_size(int bits) { return bits == 1024 || bits == 2048 || bits == 3072 || bits == 4096; }

int buffer_size(int bits, bool has_table) { return is_size(bits) ? bits * (has_table ? 48 : 7) : 0; }

const mbx_RSA_Method* method_for(int bits, bool is_private) {
  static constexpr mbx_RSA_Method kMethods[2][4] = {{{1024, false}, {2048, false}, {3072, false}, {4096, false}},
                                                    {{1024, true}, {2048, true}, {3072, true}, {4096, true}}};
  return is_size(bits) ? &kMethods[is_private ? 1 : 0][bits / 1024 - 1] : nullptr;
}

Buffer read(const void* number, int bits, Order order = Order::kLittleEndian) {
  require(number != nullptr, "a null lane is an error");
  const auto* bytes = static_cast<const std::uint8_t*>(number);
  Buffer copy(bytes, bytes + (bits + 63) / 64 * 8);
  if (order == Order::kBigEndian) std::ranges::reverse(copy);
  if (lane_hooks().on_operand) lane_hooks().on_operand(copy);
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

Buffer result_of(const Power& power, int bits, int exponent_bits) {
  const auto base = bignum(power.base), exponent = bignum(power.exponent), modulus = bignum(power.modulus);
  require(BN_is_odd(modulus.get()), "a modulus must be odd");
  require(BN_num_bits(modulus.get()) > bits / 52 * 52, "a modulus must reach the top digit of 52 bits");
  require(BN_cmp(base.get(), modulus.get()) < 0, "a base must be below its modulus");
  require(BN_num_bits(exponent.get()) <= exponent_bits, "an exponent must be no longer than declared");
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
  std::uint8_t stack[30 << 10];
  for (const MutableBytes place : {buffer, MutableBytes(stack)}) {
    std::ranges::copy(power.exponent, std::ranges::copy(power.base, place.begin()).out);
    std::ranges::copy(power.modulus, place.last(power.modulus.size()).begin());
  }
  asm("" : : "r"(stack) : "memory");
}

template <class Digit>
mbx_status raise(Digit* const out[], const Digit* const bases[], const int64u* const exponents[], int exponent_bits,
                 const int64u* const moduli[], int bits, MutableBytes buffer) {
  constexpr Order kOrder = sizeof(Digit) == 1 ? Order::kBigEndian : Order::kLittleEndian;
  Power first;
  Buffer first_result;
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    const Power power = {read(bases[lane], bits, kOrder), read(exponents[lane], exponent_bits),
                         read(moduli[lane], bits)};
    Buffer result = power == first ? first_result : result_of(power, bits, exponent_bits);
    if (lane == 0) {
      first = power;
      first_result = result;
    }
    if (lane_hooks().on_power) lane_hooks().on_power(lane, exponent_bits, power.base, result);
    if (kOrder == Order::kBigEndian) std::ranges::reverse(result);
    std::memcpy(out[lane], result.data(), result.size());
  }
  litter(buffer, first);
  return lane_hooks().status;
}

MutableBytes buffer_for(const mbx_RSA_Method* method, int bits, bool is_private, int8u* buffer) {
  require(method && method == method_for(bits, is_private), "the method must be that of the operation and size");
  require(buffer != nullptr, "without a buffer, the library leaves secrets on the heap");
  return {buffer, static_cast<std::size_t>(buffer_size(bits, is_private))};
}

}  // namespace
}  // namespace convoy::test

using namespace convoy::test;

MBX_ALGO_INFO mbx_get_algo_info(MBX_ALGO /*algorithm*/) { return MBX_WIDTH_MB8; }

const mbx_RSA_Method* mbx_RSA_pub65537_Method(int bits) { return method_for(bits, false); }
const mbx_RSA_Method* mbx_RSA_private_Method(int bits) { return method_for(bits, true); }
int mbx_RSA_Method_BufSize(const mbx_RSA_Method* method) {
  return method ? buffer_size(method->bits, method->is_private) : 0;
}
int mbx_exp_BufferSize(int bits) { return buffer_size(bits, true); }

mbx_status mbx_rsa_public_mb8(const int8u* const from[8], int8u* const to[8], const int64u* const n[8], int bits,
                              const mbx_RSA_Method* method, int8u* buffer) {
  const int64u e = 65537;
  const int64u* const exponents[] = {&e, &e, &e, &e, &e, &e, &e, &e};
  return raise(to, from, exponents, 17, n, bits, buffer_for(method, bits, false, buffer));
}

mbx_status mbx_rsa_private_mb8(const int8u* const from[8], int8u* const to[8], const int64u* const d[8],
                               const int64u* const n[8], int bits, const mbx_RSA_Method* method, int8u* buffer) {
  return raise(to, from, d, bits, n, bits, buffer_for(method, bits, true, buffer));
}

mbx_status mbx_exp_mb8(int64u* const out[8], const int64u* const bases[8], const int64u* const exponents[8],
                       int exponent_bits, const int64u* const moduli[8], int bits, int8u* buffer, int size) {
  require(is_size(bits) && exponent_bits > 0 && exponent_bits <= bits, "the library has no such size");
  require(buffer && size >= mbx_exp_BufferSize(bits), "the buffer is too small");
  return raise(out, bases, exponents, exponent_bits, moduli, bits, {buffer, static_cast<std::size_t>(size)});
}
