#include "core/rsa/samples.h"

#include <random>
#include <stdexcept>
#include <vector>

namespace convoy::rsa {
namespace {

// For each size class, the offsets of seeds 0 and 1.
constexpr std::uint32_t kPrimeOffsets[kRsaClassBits.size()][2] = {{802, 1814},  {2862, 1988}, {422, 5320},
                                                                  {8110, 3850}, {124, 2364},  {23178, 4344}};

void require_for_key(bool succeeded) {
  if (!succeeded) throw std::runtime_error("cannot compute a sample RSA key");
}

Owned<BIGNUM> owned(BIGNUM* value) {
  require_for_key(value != nullptr);
  return Owned<BIGNUM>(value);
}

template <class Word>
Owned<BIGNUM> from_words(std::span<Word> words) {
  return owned(BN_lebin2bn(bytes_of(words).data(), static_cast<int>(words.size_bytes()), nullptr));
}

Owned<BIGNUM> less_one(const BIGNUM* value) {
  Owned<BIGNUM> result = owned(BN_dup(value));
  require_for_key(BN_sub_word(result.get(), 1));
  return result;
}

}  // namespace

Owned<BIGNUM> rsa_sample_number(std::size_t bits, std::uint32_t seed, std::uint32_t offset) {
  std::mt19937_64 random(bits << 32 | seed);  // The standard fixes its every output.
  std::vector<std::uint64_t> words(bits / 64 + 1);
  for (std::uint64_t& word : words) word = random();
  words.back() &= (std::uint64_t{1} << bits % 64) - 1;
  for (const std::size_t bit : {std::size_t{0}, bits - 2, bits - 1}) words[bit / 64] |= std::uint64_t{1} << bit % 64;
  Owned<BIGNUM> number = from_words(std::span(words));
  require_for_key(BN_add_word(number.get(), offset));
  return number;
}

std::uint32_t rsa_sample_prime_offset(std::size_t bits, std::uint32_t seed) {
  const std::size_t index = std::ranges::find(kRsaClassBits, 2 * bits) - kRsaClassBits.begin();
  return index < kRsaClassBits.size() && seed < 2 ? kPrimeOffsets[index][seed] : 0;
}

RsaSampleKey::RsaSampleKey(Owned<BIGNUM> first_prime, Owned<BIGNUM> second_prime, std::uint64_t exponent)
    : n(owned(BN_new())),
      e(from_words(std::span(&exponent, 1))),
      p(std::move(first_prime)),
      q(std::move(second_prime)) {
  const Owned<BN_CTX> context(BN_CTX_new());
  require_for_key(context != nullptr);
  const auto inverse = [&](const Owned<BIGNUM>& value, const Owned<BIGNUM>& modulus) {
    return owned(BN_mod_inverse(nullptr, value.get(), modulus.get(), context.get()));
  };
  const Owned<BIGNUM> p_order = less_one(p.get());
  const Owned<BIGNUM> q_order = less_one(q.get());
  const Owned<BIGNUM> order = owned(BN_new());
  const Owned<BIGNUM> shared = owned(BN_new());
  require_for_key(BN_mul(n.get(), p.get(), q.get(), context.get()) &&
                  BN_mul(order.get(), p_order.get(), q_order.get(), context.get()) &&
                  BN_gcd(shared.get(), p_order.get(), q_order.get(), context.get()) &&
                  BN_div(order.get(), nullptr, order.get(), shared.get(), context.get()));
  d = inverse(e, order);
  dp = inverse(e, p_order);
  dq = inverse(e, q_order);
  qinv = inverse(q, p);
}

}  // namespace convoy::rsa
