#include "test/provider/robustness/traffic.h"

#include <openssl/core_names.h>
#include <openssl/err.h>

#include <array>
#include <cstring>
#include <vector>

#include "convoy/convoy.h"
#include "core/estate/cpu/estate.h"
#include "test/provider/signer.h"
#include "test/support/callers.h"
#include "test/support/routes.h"
#include "test/support/rsa_keys.h"

namespace convoy::test {
namespace {

bool is_forged(std::size_t number) { return number % 2 == 1; }

// Whether `results` are those of genuine and forged items in turn.
bool alternate(const std::vector<convoy_status>& results, std::size_t number, convoy_status refusal) {
  return std::ranges::all_of(results,
                             [&](auto result) { return result == (is_forged(number++) ? refusal : CONVOY_OK); });
}

// A key, and some digests that the default provider has signed with it.
class Signatures : public Traffic {
 protected:
  Signatures(const char* counted_as, const Owned<EVP_PKEY>& key, OSSL_LIB_CTX* library)
      : Traffic(counted_as), library_(library), key_(copy_key(library, key.get())) {
    Random random(1);
    for (std::size_t i = 0; i < digests_.size(); ++i) {
      digests_[i] = random_data(random, 32);
      signatures_[i] = sign(reference_library(), key.get(), digests_[i]);
    }
  }

  static Data sign(OSSL_LIB_CTX* library, EVP_PKEY* key, Bytes digest) {
    const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(library, key, nullptr));
    Data signature(EVP_PKEY_get_size(key));
    std::size_t size = signature.size();
    const bool is_signed = EVP_PKEY_sign_init(context.get()) == 1 &&
                           EVP_PKEY_sign(context.get(), signature.data(), &size, digest.data(), digest.size()) == 1;
    signature.resize(is_signed ? size : 0);
    return signature;
  }

  const Data& digest(std::size_t number) const { return digests_[number % digests_.size()]; }
  const Data& signature(std::size_t number) const { return signatures_[number % signatures_.size()]; }
  const Data& claimed_signature(std::size_t number) const { return signature(number + (is_forged(number) ? 1 : 0)); }

  bool call(std::size_t number) const override {
    const int verdict = verify_digest(library_, key_.get(), claimed_signature(number), digest(number));
    ERR_clear_error();
    return verdict == (is_forged(number) ? 0 : 1);
  }

  OSSL_LIB_CTX* const library_;
  const Owned<EVP_PKEY> key_;

 private:
  std::array<Data, 7> digests_;
  std::array<Data, 7> signatures_;
};

class EcdsaVerifying final : public Signatures {
 public:
  explicit EcdsaVerifying(OSSL_LIB_CTX* library)
      : Signatures("ecdsa_verify", Owned<EVP_PKEY>(EVP_PKEY_Q_keygen(reference_library(), nullptr, "EC", "P-256")),
                   library) {
    EVP_PKEY_get_octet_string_param(key_.get(), OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, point_.data(), point_.size(),
                                    nullptr);
  }

  bool array(std::size_t first, std::size_t count) const override {
    std::vector<convoy_p256_item> items;
    for (std::size_t number = first; number < first + count; ++number) {
      const Data& claimed = claimed_signature(number);
      items.push_back({digest(number).data(), 32, claimed.data(), claimed.size(), point_.data(), point_.size()});
    }
    std::vector<convoy_status> results(count);
    convoy_p256_verify(CONVOY_SIGNATURE_DER, items.data(), count, results.data());
    return alternate(results, first, CONVOY_BAD_SIGNATURE);
  }

 private:
  std::array<std::uint8_t, 65> point_{};
};

// The smallest class, since the emulator's time goes with the cube of the size.
constexpr std::size_t kRsaBytes = 128;
constexpr convoy_rsa_scheme kRsaScheme = {CONVOY_RSA_PKCS1};

Owned<EVP_PKEY> small_rsa_key() { return rsa_pkey(rsa_key(8 * kRsaBytes), reference_library()); }

class RsaVerifying final : public Signatures {
 public:
  explicit RsaVerifying(OSSL_LIB_CTX* library) : Signatures("rsa_public", small_rsa_key(), library) {}

  bool array(std::size_t first, std::size_t count) const override {
    std::vector<convoy_rsa_verify_item> items;
    for (std::size_t number = first; number < first + count; ++number) {
      items.push_back({key_.get(), digest(number).data(), 32, claimed_signature(number).data(), kRsaBytes});
    }
    std::vector<convoy_status> results(count);
    convoy_rsa_verify(&kRsaScheme, items.data(), count, results.data());
    return alternate(results, first, CONVOY_BAD_SIGNATURE);
  }
};

class RsaSigning final : public Signatures {
 public:
  explicit RsaSigning(OSSL_LIB_CTX* library) : Signatures("rsa_private", small_rsa_key(), library) {}

  bool call(std::size_t number) const override {
    return sign(library_, key_.get(), digest(number)) == signature(number);
  }

  bool array(std::size_t first, std::size_t count) const override {
    std::vector<Data> made(count, Data(kRsaBytes));
    std::vector<convoy_rsa_item> items(count);
    for (std::size_t i = 0; i < count; ++i) {
      items[i] = {key_.get(), digest(first + i).data(), 32, made[i].data(), kRsaBytes};
    }
    std::vector<convoy_status> results(count);
    convoy_rsa_sign(&kRsaScheme, items.data(), count, results.data());
    return results == std::vector(count, CONVOY_OK) &&
           std::ranges::all_of(made, [&](const Data& one) { return one == signature(first++); });
  }
};

// Each number has a key of its own. The answers are those of ESTATE's code for the CPU.
class Estate final : public Traffic {
 public:
  Estate(bool opening, OSSL_LIB_CTX* library)
      : Traffic("estate"), opening_(opening), cipher_(EVP_CIPHER_fetch(library, "ESTATE-TWEAES-128", nullptr)) {}

  bool call(std::size_t number) const override {
    Letter letter(number, opening_);
    const convoy_estate_message message = letter.message();
    const Owned<EVP_CIPHER_CTX> owned(EVP_CIPHER_CTX_new());
    EVP_CIPHER_CTX* context = owned.get();
    int size = 0;
    const bool is_accepted =
        EVP_CipherInit_ex2(context, cipher_.get(), message.key, message.nonce, opening_ ? 0 : 1, nullptr) == 1 &&
        (!opening_ || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, kSize, message.tag) == 1) &&
        EVP_CipherUpdate(context, message.output, &size, message.input, kSize) == 1 &&
        EVP_CipherFinal_ex(context, nullptr, &size) == 1 &&
        (opening_ || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, kSize, message.tag) == 1);
    if (!is_accepted) ERR_clear_error();
    return letter.is_right(is_accepted);
  }

  bool array(std::size_t first, std::size_t count) const override {
    std::vector<Letter> letters;
    letters.reserve(count);
    std::vector<convoy_estate_message> messages(count);
    for (std::size_t i = 0; i < count; ++i) messages[i] = letters.emplace_back(first + i, opening_).message();
    std::vector<convoy_status> results(count);
    (opening_ ? convoy_estate_open : convoy_estate_seal)(kVariant, messages.data(), count, results.data());
    auto result = results.begin();
    return std::ranges::count(results, CONVOY_NOT_DONE) == 0 &&
           std::ranges::all_of(letters, [&](const Letter& letter) { return letter.is_right(*result++ == CONVOY_OK); });
  }

 private:
  static constexpr int kSize = 16;
  static constexpr convoy_estate_variant kVariant = CONVOY_ESTATE_TWEAES_128;

  class Letter {
   public:
    Letter(std::size_t number, bool opening) : opening_(opening), is_forged_(opening && is_forged(number)) {
      std::memcpy(key_.data(), &number, sizeof number);
      const estate::Message sealing{key_.data(), key_.data(),    nullptr, 0,
                                    key_.data(), sealed_.data(), kSize,   true_tag_.data()};
      std::uint8_t verdict = 0;
      estate::crypt({kVariant, false}, {&sealing, 1}, &verdict);
      if (opening) tag_ = true_tag_;
      tag_[0] ^= is_forged_ ? 1 : 0;
    }

    convoy_estate_message message() {
      return {key_.data(),    key_.data(), nullptr,    0, (opening_ ? sealed_ : key_).data(),
              output_.data(), kSize,       tag_.data()};
    }

    bool is_right(bool is_accepted) const {
      if (is_forged_) return !is_accepted;
      return is_accepted && output_ == (opening_ ? key_ : sealed_) && tag_ == true_tag_;
    }

   private:
    using Block = std::array<std::uint8_t, kSize>;

    bool opening_;
    bool is_forged_;
    Block key_{};  // The nonce and the plaintext too.
    Block sealed_{}, true_tag_{}, output_{}, tag_{};
  };

  const bool opening_;
  const Owned<EVP_CIPHER> cipher_;
};

}  // namespace

std::unique_ptr<Traffic> Traffic::of(const std::string& kind, OSSL_LIB_CTX* library) {
  if (kind == "ecdsa_verify") return std::make_unique<EcdsaVerifying>(library);
  if (kind == "rsa_public") return std::make_unique<RsaVerifying>(library);
  if (kind == "rsa_private") return std::make_unique<RsaSigning>(library);
  return std::make_unique<Estate>(kind == "estate_open", library);
}

bool Traffic::is_offloaded(std::size_t number) const {
  const Counted counted;
  const bool is_right = call(number);
  EXPECT_TRUE(is_right) << operation << " " << number;
  return is_right && counted[operation + "." + route()] > 0;
}

bool Traffic::comes_back() const {
  std::size_t number = 0;
  return eventually([&] { return is_offloaded(number++) || (usleep(10'000), false); });
}

}  // namespace convoy::test
