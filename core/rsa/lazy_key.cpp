#include "core/rsa/lazy_key.h"

#include <openssl/core_names.h>

#include <algorithm>
#include <array>

#include "core/base/errors.h"
#include "core/base/owned.h"
#include "core/base/shortage.h"
#include "core/engine/secret_keys.h"

namespace convoy::rsa {
namespace {

// In the order of RsaNumbers.
constexpr std::array kNumberNames = {OSSL_PKEY_PARAM_RSA_N,           OSSL_PKEY_PARAM_RSA_E,
                                     OSSL_PKEY_PARAM_RSA_FACTOR1,     OSSL_PKEY_PARAM_RSA_FACTOR2,
                                     OSSL_PKEY_PARAM_RSA_EXPONENT1,   OSSL_PKEY_PARAM_RSA_EXPONENT2,
                                     OSSL_PKEY_PARAM_RSA_COEFFICIENT1};
constexpr std::size_t kPublicNumbers = 2;

// With nowhere to put a number, OpenSSL gives its length in bytes.
OSSL_PARAM length_of(const char* name) { return OSSL_PARAM_BN(name, nullptr, 0); }
std::size_t length_in(const OSSL_PARAM& answer) { return OSSL_PARAM_modified(&answer) ? answer.return_size : 0; }

std::size_t class_bits_for(std::size_t bytes) {
  const auto* found = std::ranges::lower_bound(kRsaClassBits, 8 * bytes);
  return found == kRsaClassBits.end() ? 0 : *found;
}

// Null if the numbers do not fit together.
SharedRsaKey make_key(RsaKind kind, std::span<const OSSL_PARAM> given) {
  std::array<Owned<BIGNUM>, kNumberNames.size()> read;
  for (std::size_t i = 0; i < given.size(); ++i) {
    BIGNUM* number = nullptr;
    if (!OSSL_PARAM_get_BN(&given[i], &number)) throw std::bad_alloc();
    read[i].reset(number);
  }
  const auto numbers = std::apply([](const auto&... each) { return RsaNumbers{each.get()...}; }, read);
  if (kind != RsaKind::kPrivate) return RsaKey::make_public(numbers);
  return engine::wiped_after_last_use(RsaKey::make_private(numbers));
}

}  // namespace

bool LazyRsaKey::get_quietly(OSSL_PARAM* wanted) const {
  const ErrorsDropped errors_dropped;
  return unless_short_of_memory([&] { return get_numbers(wanted); });
}

bool LazyRsaKey::is_private() const {
  OSSL_PARAM wanted[] = {length_of(OSSL_PKEY_PARAM_RSA_D), OSSL_PARAM_END};
  return get_quietly(wanted) && length_in(wanted[0]) > 0;
}

const LazyRsaKey::PublicSizes& LazyRsaKey::public_sizes() const {
  return public_sizes_.get([&]() -> PublicSizes {
    OSSL_PARAM wanted[] = {length_of(OSSL_PKEY_PARAM_RSA_N), length_of(OSSL_PKEY_PARAM_RSA_E), OSSL_PARAM_END};
    if (!get_quietly(wanted)) return {};
    const std::size_t n = length_in(wanted[0]);
    const bool is_offloadable = 8 * n >= kRsaMinBits && length_in(wanted[1]) <= sizeof(std::uint64_t);
    return {n, is_offloadable ? class_bits_for(n) : 0};
  });
}

// Half of the class must hold either prime, so unequal primes may need a larger class than their product does.
std::size_t LazyRsaKey::private_class_bits() const {
  return private_class_bits_.get([&]() -> std::size_t {
    OSSL_PARAM wanted[] = {length_of(OSSL_PKEY_PARAM_RSA_FACTOR1), length_of(OSSL_PKEY_PARAM_RSA_FACTOR2),
                           OSSL_PARAM_END};
    if (public_sizes().class_bits == 0 || !get_quietly(wanted)) return 0;
    const std::size_t p = length_in(wanted[0]);
    const std::size_t q = length_in(wanted[1]);
    const bool has_just_two_primes = p + q >= bytes();
    return has_just_two_primes ? class_bits_for(2 * std::max(p, q)) : 0;
  });
}

const RsaWorkload* LazyRsaKey::workload(RsaKind kind) const {
  return RsaWorkload::of(kind, kind == RsaKind::kPrivate ? private_class_bits() : public_sizes().class_bits);
}

const SharedRsaKey& LazyRsaKey::for_devices(RsaKind kind) const {
  if (kind == RsaKind::kPrivate) return private_key_.get([&] { return convert(RsaKind::kPrivate); });
  return public_key_.get([&] { return convert(RsaKind::kPublic); });
}

SharedRsaKey LazyRsaKey::convert(RsaKind kind) const {
  const RsaWorkload* expected = workload(kind);
  if (!expected) return nullptr;
  const std::size_t count = kind == RsaKind::kPrivate ? kNumberNames.size() : kPublicNumbers;
  SecretVector<std::uint8_t> storage(count * bytes());
  std::array<OSSL_PARAM, kNumberNames.size() + 1> wanted{};
  for (std::size_t i = 0; i < count; ++i) {
    wanted[i] = OSSL_PARAM_construct_BN(kNumberNames[i], &storage[i * bytes()], bytes());
  }
  const std::span given(wanted.data(), count);
  const auto was_given = [](const OSSL_PARAM& number) { return OSSL_PARAM_modified(&number) != 0; };
  if (!get_quietly(wanted.data()) || !std::ranges::all_of(given, was_given)) return nullptr;

  const EVP_PKEY* const owner = cached_under();
  if (SharedRsaKey known = owner ? find_converted(owner, kind, storage) : nullptr) return known;
  SharedRsaKey key = make_key(kind, given);
  if (!key || key->bytes() != bytes() || RsaWorkload::of(kind, *key) != expected) return nullptr;
  if (owner) keep_converted(owner, kind, storage, key);
  return key;
}

void LazyRsaKey::forget() {
  public_sizes_.reset();
  private_class_bits_.reset();
  public_key_.reset();
  private_key_.reset();
  blinding_.reset();
}

}  // namespace convoy::rsa
