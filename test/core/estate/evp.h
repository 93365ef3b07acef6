// An EVP context of one of Convoy's ESTATE ciphers, one method to a call.
#pragma once

#include "core/base/owned.h"
#include "test/core/estate/cases.h"

namespace convoy::test {

class EstateEvp {
 public:
  // Throws if the provider has no such cipher.
  explicit EstateEvp(estate::Job job);

  EVP_CIPHER_CTX* context() const { return context_.get(); }

  bool init(const std::uint8_t* key, const std::uint8_t* nonce);
  bool init(const EstateCase& one) { return init(one.key.data(), one.nonce.data()); }
  bool set_tag(Bytes tag);
  bool add_aad(Bytes aad) { return update(nullptr, aad); }
  bool update(std::uint8_t* output, Bytes input);
  bool finish();
  bool get_tag(MutableBytes tag);

  // All the calls for one message. Returns its verdict.
  bool crypt(const estate::Message& message);

 private:
  Owned<EVP_CIPHER_CTX> context_{EVP_CIPHER_CTX_new()};
};

}  // namespace convoy::test
