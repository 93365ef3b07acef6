#include "core/rapid_auth/private_key.h"

#include <openssl/core_names.h>
#include <openssl/rsa.h>

#include "core/base/own_library.h"
#include "core/base/refusal.h"
#include "core/base/shortage.h"
#include "core/operations.h"
#include "core/rsa/requests.h"

namespace convoy::rapid_auth {
namespace {

Owned<BIGNUM> number_in(const EVP_PKEY& key, const char* name) {
  return unless_short_of_memory([&] {
    BIGNUM* number = nullptr;
    EVP_PKEY_get_bn_param(&key, name, &number);
    return Owned<BIGNUM>(number);
  });
}

// Null unless it is an RSA key that can be exported. OSSL_PARAM_free would leave the primes in freed memory.
Owned<EVP_PKEY> exported_to(OSSL_LIB_CTX* library, const EVP_PKEY& key) {
  struct Import {
    Owned<EVP_PKEY_CTX> maker;
    EVP_PKEY* made;
  } import{Owned<EVP_PKEY_CTX>(EVP_PKEY_CTX_new_from_name(library, "RSA", nullptr)), nullptr};
  require(import.maker && EVP_PKEY_fromdata_init(import.maker.get()) > 0);
  const auto take = [](const OSSL_PARAM* numbers, void* state) {
    auto& [maker, made] = *static_cast<Import*>(state);
    return EVP_PKEY_fromdata(maker.get(), &made, EVP_PKEY_KEYPAIR, const_cast<OSSL_PARAM*>(numbers));
  };
  if (EVP_PKEY_is_a(&key, "RSA")) EVP_PKEY_export(&key, EVP_PKEY_KEYPAIR, take, &import);
  return Owned<EVP_PKEY>(import.made);
}

Owned<EVP_PKEY> own_copy(const EVP_PKEY& key) {
  OSSL_LIB_CTX* const library = rsa_library();
  Owned<EVP_PKEY> copy =
      unless_short_of_memory([&] { return with_all_its_memory([&] { return exported_to(library, key); }); });
  if (!copy || !number_in(*copy, OSSL_PKEY_PARAM_RSA_D)) {
    throw Refusal(CONVOY_BAD_KEY, "a signer needs a private RSA key that can be exported");
  }
  const auto e = number_in(*copy, OSSL_PKEY_PARAM_RSA_E);
  if (!e || !BN_is_word(e.get(), kExponent)) throw Refusal(CONVOY_BAD_KEY, "the key's public exponent must be 65537");
  return copy;
}

class Raising final : public engine::Task {
 public:
  Raising(const rsa::LazyEvpKey& key, std::size_t count, const Modulus& modulus, const PrivateKey::Fill& fill)
      : key_(key), modulus_(modulus), fill_(fill), places_(count) {}

  bool encode(std::size_t index, engine::RequestBuffer& requests) override {
    const MutableBytes number = fill_(index);
    places_[index] = number.data();
    return rsa::add_raw(requests, key_, rsa::RsaKind::kPrivate, number, nullptr);
  }

  void decode(std::size_t index, const engine::Item& item) override { rsa::read_block(places_[index], item); }

  // A failed allocation, in this call or an earlier one, may have spoilt the key's blinding. A copy starts afresh.
  void compute(std::size_t index) override {
    const MutableBytes number = fill_(index);
    const auto raise_with_copy = [&] { return raise(Owned<EVP_PKEY>(EVP_PKEY_dup(key_.get())).get(), number); };
    if (!raise(key_.get(), number) && !unless_short_of_memory(raise_with_copy)) {
      throw Refusal(CONVOY_BAD_KEY, "a private operation gave a wrong result: the key's numbers do not fit together");
    }
  }

 private:
  // Returns false, and leaves the number alone, if the result is wrong.
  bool raise(EVP_PKEY* key, MutableBytes number) const {
    SecretVector<std::uint8_t> root(number.size());
    std::size_t size = root.size();
    const Owned<EVP_PKEY_CTX> context(key ? EVP_PKEY_CTX_new_from_pkey(rsa_library(), key, nullptr) : nullptr);
    require(context && EVP_PKEY_sign_init(context.get()) > 0 &&
            EVP_PKEY_CTX_set_rsa_padding(context.get(), RSA_NO_PADDING) > 0 &&
            EVP_PKEY_sign(context.get(), root.data(), &size, number.data(), number.size()) > 0);
    if (!modulus_.is_root(root, std::array{Bytes(number)})) return false;
    std::ranges::copy(root, number.begin());
    return true;
  }

  const rsa::LazyEvpKey& key_;
  const Modulus& modulus_;
  const PrivateKey::Fill& fill_;
  std::vector<std::uint8_t*> places_;
};

}  // namespace

PrivateKey::PrivateKey(const EVP_PKEY& key) : key_(own_copy(key)) {}

std::vector<std::uint8_t> PrivateKey::n() const {
  const auto number = number_in(*key_, OSSL_PKEY_PARAM_RSA_N);
  require(number != nullptr);
  std::vector<std::uint8_t> bytes(BN_num_bytes(number.get()));
  BN_bn2bin(number.get(), bytes.data());
  return bytes;
}

void PrivateKey::raise(engine::Engine& engine, std::size_t count, const Modulus& modulus, const Fill& fill) const {
  if (count == 0) return;
  Raising task(for_devices_, count, modulus, fill);
  if (const engine::Workload* workload = for_devices_.workload(rsa::RsaKind::kPrivate)) {
    return engine.run_array(*workload, task, count);
  }
  task.compute_range(0, count);
  engine.count_unsupported(kRsaPrivate, count);
}

}  // namespace convoy::rapid_auth
