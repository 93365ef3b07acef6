#include "core/rsa/key.h"

#include <openssl/bn.h>

#include <new>

#include "core/base/number.h"
#include "core/base/owned.h"
#include "core/base/traces.h"
#include "core/rsa/cpu/ring.h"

namespace convoy::rsa {
namespace {

using Number = SecretVector<Word>;

// A blinding value that a prime divides spoils the result. At this size that never happens.
constexpr std::size_t kMinPrimeBits = 256;

std::size_t bits_of_var(const BIGNUM* value) { return static_cast<std::size_t>(BN_num_bits(value)); }

bool has_bits_var(const BIGNUM* value, std::size_t least, std::size_t most) {
  return value && !BN_is_negative(value) && bits_of_var(value) >= least && bits_of_var(value) <= most;
}

std::size_t class_of(std::size_t bits) { return *std::ranges::lower_bound(kRsaClassBits, bits); }

// The value must fit.
Number words_of(const BIGNUM* value, std::size_t bits) {
  Number words(bits / 64);
  BN_bn2lebinpad(value, reinterpret_cast<std::uint8_t*>(words.data()), static_cast<int>(bits / 8));
  return words;
}

LimbVector limbs_of(const Number& words) {
  LimbVector limbs(2 * words.size());
  number::copy(limbs, words);
  return limbs;
}

Number product(const Number& a, const Number& b) {
  Number out(a.size() + b.size());
  number::multiply(out, a, b);
  return out;
}

RsaKey::Modulus make_modulus_var(const BIGNUM* n, std::size_t class_bits) {
  const Owned<BN_CTX> context(BN_CTX_new());
  const Owned<BIGNUM> power(BN_new());
  if (!context || !power || !BN_set_bit(power.get(), static_cast<int>(2 * class_bits)) ||
      !BN_mod(power.get(), power.get(), n, context.get())) {
    throw std::bad_alloc();
  }
  return {class_bits, limbs_of(words_of(n, class_bits)), limbs_of(words_of(power.get(), class_bits))};
}

// Whether d < order and e * d = 1 mod order. If the first holds, the quotient is a single word.
bool is_private_exponent(const Number& d, const Number& e, const Number& order) {
  Number quotient(1), rest(order.size());
  number::divide(quotient, rest, product(d, e), order);
  rest[0] ^= 1;
  return number::is_below(d, order) && number::is_zero(rest);
}

Number less_one(Number odd) {
  odd[0] ^= 1;
  return odd;
}

bool can_offload_public(const RsaNumbers& numbers) {
  return has_bits_var(numbers.n, kRsaMinBits, kRsaClassBits.back()) && BN_is_odd(numbers.n) &&
         has_bits_var(numbers.e, 1, 64);
}

// A key that is wrong would fail the device's check. These faults are cheap to find beforehand.
[[gnu::noinline]] std::optional<RsaKey::Secrets> make_secrets(const RsaNumbers& numbers) {
  for (const BIGNUM* prime : {numbers.p, numbers.q}) {
    if (!has_bits_var(prime, kMinPrimeBits, kRsaClassBits.back() / 2)) return std::nullopt;
  }
  const std::size_t half = class_of(2 * std::max(bits_of_var(numbers.p), bits_of_var(numbers.q))) / 2;
  for (const BIGNUM* value : {numbers.dp, numbers.dq, numbers.qinv}) {
    if (!has_bits_var(value, 1, half)) return std::nullopt;
  }
  if (bits_of_var(numbers.n) > 2 * half || BN_is_one(numbers.e)) return std::nullopt;

  const Number n = words_of(numbers.n, 2 * half), e = words_of(numbers.e, 64);
  const Number p = words_of(numbers.p, half), q = words_of(numbers.q, half), qinv = words_of(numbers.qinv, half);
  const Number dp = words_of(numbers.dp, half), dq = words_of(numbers.dq, half);
  if (!number::equal(product(p, q), n) || !is_private_exponent(dp, e, less_one(p)) ||
      !is_private_exponent(dq, e, less_one(q)) || !number::is_below(qinv, p)) {
    return std::nullopt;
  }

  // qinv is right if q_unit = n - (p_unit - 1) is a multiple of p, and pinv is then the quotient.
  const Number p_unit = product(q, qinv);
  Number q_unit(n.size()), pinv(q.size());
  q_unit[0] = 1;
  number::subtract(q_unit, p_unit, q_unit);
  number::subtract(q_unit, n, q_unit);
  number::divide_exactly(pinv, q_unit, p);
  if (!number::equal(product(p, pinv), q_unit)) return std::nullopt;
  return RsaKey::Secrets{make_modulus_var(numbers.n, 2 * half),
                         limbs_of(p),
                         limbs_of(q),
                         limbs_of(dp),
                         limbs_of(dq),
                         limbs_of(qinv),
                         limbs_of(pinv),
                         limbs_of(p_unit),
                         limbs_of(q_unit)};
}

// Fermat's test, in constant time. The base is below 2^8 times the key's modulus.
[[gnu::noinline]] bool is_witness(Limbs base, Limbs prime, const RsaKey::Modulus& modulus) {
  const Multiplier multiplier = word_multiplier(32 * prime.size());
  Ring ring(multiplier, 2);
  const Residues power = ring.make_residues(), one = ring.make_residues();
  ring.set_moduli({bytes_of(prime)}, {bytes_of(Limbs(modulus.r_squared))});
  ring.reduce(power, {bytes_of(base)});
  ring.times_r(power, power);
  ring.times_r(power, power);
  const Word is_multiple = number::is_zero(ring.least(power, 0));

  Number exponent(prime.size() / 2 + 1), unit(prime.size() / 2);
  number::copy(exponent, prime);
  exponent[0] ^= 1;
  ring.raise(power, {exponent.data()});
  unit[0] = 1;
  ring.set(one, 0, bytes_of(std::span(unit)));
  ring.multiply(power, power, one);
  return (is_multiple | static_cast<Word>(number::equal(ring.least(power, 0), unit))) == 0;
}

}  // namespace

RsaKey::RsaKey(const RsaNumbers& numbers, std::optional<Secrets> secrets)
    : bits_(bits_of_var(numbers.n)),
      e_(words_of(numbers.e, 64)[0]),
      modulus_(make_modulus_var(numbers.n, class_of(bits_))),
      secrets_(std::move(secrets)) {}

std::shared_ptr<const RsaKey> RsaKey::make_public(const RsaNumbers& numbers) {
  if (!can_offload_public(numbers)) return nullptr;
  return std::shared_ptr<const RsaKey>(new RsaKey(numbers, std::nullopt));
}

std::shared_ptr<const RsaKey> RsaKey::make_private(const RsaNumbers& numbers) {
  if (!can_offload_public(numbers)) return nullptr;
  const TraceWiper<2048> wiper;
  std::optional<Secrets> secrets = make_secrets(numbers);
  if (!secrets) return nullptr;
  return std::shared_ptr<const RsaKey>(new RsaKey(numbers, std::move(secrets)));
}

// The base that is raised is a product of powers of the input, the blinding value and 2. If none of those is a witness
// then the right result was due, so not even a Carmichael number can pass its failures off as a device's.
bool RsaKey::is_to_blame_var(Limbs input, Limbs blinding) const {
  constexpr std::uint32_t kTwo[] = {2};
  const TraceWiper<2048> wiper;
  const Secrets& key = *secrets();
  for (const Limbs base : {Limbs(kTwo), input, blinding}) {
    if (has_false_prime()) break;
    if (is_witness(base, key.p, key.modulus) || is_witness(base, key.q, key.modulus)) has_false_prime_ = true;
  }
  return has_false_prime();
}

}  // namespace convoy::rsa
