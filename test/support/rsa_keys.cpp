#include "test/support/rsa_keys.h"

#include <openssl/core_names.h>

#include <map>
#include <mutex>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace convoy::test {
namespace {

// Whether p passes Fermat's test and suits the usual exponents.
bool is_usable_prime(const BIGNUM* p, BN_CTX* context) {
  for (BN_ULONG divisor = 3; divisor < 2000; divisor += 2) {
    if (BN_mod_word(p, divisor) == 0) return false;
  }
  constexpr BN_ULONG kExponents = 0xFFFFFFFF;
  if (std::gcd(BN_mod_word(p, kExponents) - 1, kExponents) != 1) return false;
  const Owned<BIGNUM> power(BN_new());
  return BN_mod_exp_mont_word(power.get(), 2, p, p, context, nullptr) && BN_is_word(power.get(), 2);
}

std::uint32_t prime_offset(std::size_t bits, std::uint32_t seed) {
  if (const std::uint32_t stored = rsa::rsa_sample_prime_offset(bits, seed)) return stored;

  static std::mutex mutex;
  static std::map<std::pair<std::size_t, std::uint32_t>, std::uint32_t> found = {
      {{1023, 1}, 9164}, {{1024, 2}, 1530}, {{1024, 3}, 1606},  {{1025, 0}, 3608}, {{1535, 1}, 38},
      {{1536, 2}, 3432}, {{1536, 3}, 1182}, {{1537, 0}, 814},   {{2047, 1}, 7252}, {{2048, 2}, 4456},
      {{2048, 3}, 7158}, {{2049, 0}, 1466}, {{4095, 1}, 10966}, {{4100, 0}, 4136}, {{4100, 1}, 2022}};
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = found.try_emplace({bits, seed}, 0);
  if (is_new) {
    const Owned<BN_CTX> context(BN_CTX_new());
    std::uint32_t& offset = entry->second;
    while (!is_usable_prime(rsa::rsa_sample_number(bits, seed, offset).get(), context.get())) offset += 2;
  }
  return entry->second;
}

}  // namespace

Owned<BIGNUM> rsa_prime(std::size_t bits, std::uint32_t seed) {
  return rsa::rsa_sample_number(bits, seed, prime_offset(bits, seed));
}

RsaTestKey rsa_key(std::size_t bits, std::uint64_t e, std::uint32_t variant) {
  return {rsa_prime(bits - bits / 2, 2 * variant), rsa_prime(bits / 2, 2 * variant + 1), e};
}

RsaTestKey key_with_a_false_prime() {
  Owned<BIGNUM> composite = rsa_prime(256, 0);
  BN_mul(composite.get(), composite.get(), rsa_prime(256, 1).get(), Owned<BN_CTX>(BN_CTX_new()).get());
  return {std::move(composite), rsa_prime(512, 1), 65537};
}

Owned<EVP_PKEY> rsa_pkey(const RsaTestKey& key, OSSL_LIB_CTX* library, int selection, const std::string& type,
                         const char* properties) {
  const Owned<OSSL_PARAM_BLD> builder(OSSL_PARAM_BLD_new());
  const auto push = [&](const char* name, const Owned<BIGNUM>& value) {
    OSSL_PARAM_BLD_push_BN(builder.get(), name, value.get());
  };
  push(OSSL_PKEY_PARAM_RSA_N, key.n);
  push(OSSL_PKEY_PARAM_RSA_E, key.e);
  if (selection == EVP_PKEY_KEYPAIR) {
    push(OSSL_PKEY_PARAM_RSA_D, key.d);
    push(OSSL_PKEY_PARAM_RSA_FACTOR1, key.p);
    push(OSSL_PKEY_PARAM_RSA_FACTOR2, key.q);
    push(OSSL_PKEY_PARAM_RSA_EXPONENT1, key.dp);
    push(OSSL_PKEY_PARAM_RSA_EXPONENT2, key.dq);
    push(OSSL_PKEY_PARAM_RSA_COEFFICIENT1, key.qinv);
  }
  const Owned<OSSL_PARAM> parameters(OSSL_PARAM_BLD_to_param(builder.get()));
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_name(library, type.c_str(), properties));
  EVP_PKEY* pkey = nullptr;
  if (!context || EVP_PKEY_fromdata_init(context.get()) != 1 ||
      EVP_PKEY_fromdata(context.get(), &pkey, selection, parameters.get()) != 1) {
    throw std::runtime_error("cannot import a test key of type " + type);
  }
  return Owned<EVP_PKEY>(pkey);
}

}  // namespace convoy::test
