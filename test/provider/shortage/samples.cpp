#include "test/provider/shortage/samples.h"

#include <openssl/core_names.h>
#include <openssl/rsa.h>

#include <stdexcept>

#include "core/estate/cpu/estate.h"
#include "test/provider/signer.h"
#include "test/support/libraries.h"
#include "test/support/rsa_keys.h"

namespace convoy::test {
namespace {

bool set_text(EVP_PKEY_CTX* context, const char* name, const char* value) {
  const OSSL_PARAM list[] = {OSSL_PARAM_construct_utf8_string(name, const_cast<char*>(value), 0), OSSL_PARAM_END};
  return EVP_PKEY_CTX_set_params(context, list) > 0;
}

bool use_sha256(EVP_PKEY_CTX* context) { return set_text(context, OSSL_PKEY_PARAM_DIGEST, "SHA256"); }

Owned<EVP_PKEY> restricted_to_sha384(const EVP_PKEY& key) {
  OSSL_PARAM* exported = nullptr;
  EVP_PKEY_todata(&key, EVP_PKEY_KEYPAIR, &exported);
  char digest[] = "SHA384";
  const OSSL_PARAM restriction[] = {OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_RSA_DIGEST, digest, 0),
                                    OSSL_PARAM_END};
  const Owned<OSSL_PARAM> numbers(exported), all(OSSL_PARAM_merge(exported, restriction));
  const Owned<EVP_PKEY_CTX> maker(EVP_PKEY_CTX_new_from_name(reference_library(), "RSA-PSS", nullptr));
  EVP_PKEY* made = nullptr;
  if (EVP_PKEY_fromdata_init(maker.get()) > 0) EVP_PKEY_fromdata(maker.get(), &made, EVP_PKEY_KEYPAIR, all.get());
  return Owned<EVP_PKEY>(made);
}

// Empty if OpenSSL refuses.
Data transform(EVP_PKEY* key, int (*init)(EVP_PKEY_CTX*), bool (*set_padding)(EVP_PKEY_CTX*),
               decltype(EVP_PKEY_sign) function, const Data& input) {
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(reference_library(), key, nullptr));
  Data output(EVP_PKEY_get_size(key));
  std::size_t size = output.size();
  const bool is_done = init(context.get()) > 0 && (!set_padding || set_padding(context.get())) &&
                       function(context.get(), output.data(), &size, input.data(), input.size()) > 0;
  output.resize(is_done ? size : 0);
  return output;
}

std::array<Data, 2> with_damaged_copy(const Data& valid) {
  if (valid.empty()) throw std::runtime_error("cannot make a sample: " + take_errors());
  std::array<Data, 2> pair = {valid, valid};
  pair[1].back() ^= 1;
  return pair;
}

}  // namespace

bool Samples::is_ecdsa_signature(Bytes signature) const {
  return verify_digest(reference_library(), ec_key.get(), signature, digest) == 1;
}

bool use_pss(EVP_PKEY_CTX* context) {
  return set_text(context, OSSL_PKEY_PARAM_PAD_MODE, "pss") && use_sha256(context) &&
         set_text(context, OSSL_SIGNATURE_PARAM_PSS_SALTLEN, "0");
}

bool use_oaep(EVP_PKEY_CTX* context) {
  return set_text(context, OSSL_PKEY_PARAM_PAD_MODE, "oaep") && use_sha256(context);
}

Samples::Samples()
    : digest(32),
      ec_key(EVP_PKEY_Q_keygen(reference_library(), nullptr, "EC", "P-256")),
      ec_point(65),
      rsa_key(rsa_pkey(test::rsa_key(1024), reference_library())),
      sha384_only_key(restricted_to_sha384(*rsa_key)),
      rapid_auth_key(rsa_pkey(test::rsa_key(2048), reference_library())),
      sealed(message.size()) {
  EVP_Q_digest(reference_library(), "SHA256", nullptr, message.data(), message.size(), digest.data(), nullptr);
  EVP_PKEY_get_octet_string_param(ec_key.get(), OSSL_PKEY_PARAM_PUB_KEY, ec_point.data(), ec_point.size(), nullptr);
  ecdsa_signatures = with_damaged_copy(transform(ec_key.get(), EVP_PKEY_sign_init, nullptr, EVP_PKEY_sign, digest));
  pkcs1_signatures = with_damaged_copy(transform(rsa_key.get(), EVP_PKEY_sign_init, use_sha256, EVP_PKEY_sign, digest));
  pss_signatures = with_damaged_copy(transform(rsa_key.get(), EVP_PKEY_sign_init, use_pss, EVP_PKEY_sign, digest));
  ciphertexts = with_damaged_copy(transform(rsa_key.get(), EVP_PKEY_encrypt_init, use_oaep, EVP_PKEY_encrypt, digest));

  Data tag(16);
  const estate::Message one = {&digest[0],     &digest[16],   nullptr,       0,
                               message.data(), sealed.data(), sealed.size(), &tag[0]};
  std::uint8_t verdict = 0;
  estate::crypt({CONVOY_ESTATE_TWEAES_128, false}, {&one, 1}, &verdict);
  tags = with_damaged_copy(tag);
}

bool Samples::is_encrypted_digest(const Data& ciphertext) const {
  return transform(rsa_key.get(), EVP_PKEY_decrypt_init, use_oaep, EVP_PKEY_decrypt, ciphertext) == digest;
}

const Samples& samples() {
  static const Samples* const made = new Samples;
  return *made;
}

}  // namespace convoy::test
