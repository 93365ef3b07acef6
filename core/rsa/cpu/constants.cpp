#include "core/rsa/cpu/constants.h"

#include <utility>

#include "core/rsa/cpu/limbs.h"

namespace convoy::rsa {
namespace {

using number::Word;
using Number = SecretVector<Word>;

std::size_t length_of(Limbs modulus) { return length_for(32 * modulus.size()); }

Number words_of(Limbs value) {
  Number words(value.size() / 2);
  number::copy(words, value);
  return words;
}

// Appends constants to a key's store, in the order in which Reader takes them.
class Writer {
 public:
  void add_modulus(const RsaKey::Modulus& modulus) {
    add_modulus(modulus.n, words_of(modulus.r_squared), 2 * modulus.class_bits);
  }

  void add_prime(Limbs prime, const Number& coefficient, Limbs exponent) {
    Number one(prime.size() / 2);
    one[0] = 1;
    add_modulus(prime, std::move(one), 0);
    add_short_limbs(bytes_of(std::span(coefficient)), length_of(prime));
    store_.push_back(exponent[0] ^ 1);  // It is odd.
    store_.insert(store_.end(), exponent.begin() + 1, exponent.end());
  }

  LimbVector finish() { return std::move(store_); }

 private:
  // `power` is 2^exponent mod the modulus.
  void add_modulus(Limbs modulus, Number power, std::size_t exponent) {
    const std::size_t length = length_of(modulus);
    add_short_limbs(bytes_of(modulus), length);
    add_folder_and_inverse(length);
    const Number n = words_of(modulus);
    for (; exponent < 2 * length * kLimbBits; ++exponent) number::add_mod(power, power, power, n);
    add_short_limbs(bytes_of(std::span(power)), length);
  }

  // Of the modulus that was added last. A Montgomery reduction of 1 by one block leaves the folder, and its quotient is
  // the inverse.
  void add_folder_and_inverse(std::size_t length) {
    const std::size_t start = store_.size();
    store_.resize(start + length + kBlockLimbs);
    const std::uint32_t* const n = &store_[start - length];
    std::uint32_t* const folder = &store_[start];
    const Word factor = number::negated_inverse(n[0]);
    folder[0] = 1;
    for (std::size_t step = 0; step < kBlockLimbs; ++step) {
      const Word quotient = folder[0] * factor & kLimbMask;
      Word sum = folder[0] + quotient * n[0];
      for (std::size_t i = 1; i < length; ++i) {
        sum = (sum >> kLimbBits) + folder[i] + quotient * n[i];
        folder[i - 1] = static_cast<std::uint32_t>(sum & kLimbMask);
      }
      folder[length - 1] = static_cast<std::uint32_t>(sum >> kLimbBits);
      folder[length + step] = static_cast<std::uint32_t>(quotient);
    }
  }

  void add_short_limbs(Bytes value, std::size_t length) {
    store_.resize(store_.size() + length);
    const std::span limbs = std::span(store_).last(length);
    for (std::size_t i = 0; i < length; ++i) limbs[i] = limb_of(value, i);
  }

  LimbVector store_;
};

class Reader {
 public:
  explicit Reader(Limbs store) : rest_(store) {}

  ModulusConstants modulus(Limbs value) {
    const std::size_t length = length_of(value);
    return {value, next(length), next(length), next(kBlockLimbs), next(length)};
  }

  PrimeConstants prime(Limbs value) { return {modulus(value), next(length_of(value)), next(value.size())}; }

 private:
  Limbs next(std::size_t count) { return std::exchange(rest_, rest_.subspan(count)).first(count); }

  Limbs rest_;
};

// The key's q_unit is p times this.
Number p_inverse(const RsaKey::Secrets& key) {
  Number inverse(key.q.size() / 2), remainder(key.p.size() / 2);
  number::divide(inverse, remainder, words_of(key.q_unit), words_of(key.p));
  return inverse;
}

}  // namespace

ModulusConstants public_constants(const RsaKey& key) {
  const LimbVector& store = key.public_constants().get([&] {
    Writer writer;
    writer.add_modulus(key.modulus());
    return writer.finish();
  });
  return Reader(store).modulus(key.modulus().n);
}

PrivateConstants private_constants(const RsaKey& key) {
  const RsaKey::Secrets& secrets = *key.secrets();
  Reader reader(key.private_constants().get([&] {
    Writer writer;
    writer.add_modulus(secrets.modulus);
    writer.add_prime(secrets.p, words_of(secrets.qinv), secrets.dp);
    writer.add_prime(secrets.q, p_inverse(secrets), secrets.dq);
    return writer.finish();
  }));
  return {reader.modulus(secrets.modulus.n), {reader.prime(secrets.p), reader.prime(secrets.q)}};
}

}  // namespace convoy::rsa
