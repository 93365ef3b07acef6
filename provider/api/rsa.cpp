// The batch API for RSA.
#include "convoy/rsa.h"

#include <openssl/rand.h>
#include <openssl/rsa.h>

#include <array>
#include <optional>

#include "core/base/own_library.h"
#include "core/base/shortage.h"
#include "core/rsa/hash.h"
#include "core/rsa/requests.h"
#include "provider/api/call.h"
#include "provider/api/rsa_array.h"

namespace convoy::api {
namespace {

using Operation = rsa::DefaultRsa::Operation;

static_assert(std::array{CONVOY_RSA_SALT_DIGEST, CONVOY_RSA_SALT_AUTO, CONVOY_RSA_SALT_MAX} ==
              std::array{RSA_PSS_SALTLEN_DIGEST, RSA_PSS_SALTLEN_AUTO, RSA_PSS_SALTLEN_MAX});

// A caller's scheme, once it has been checked.
struct Scheme {
  Operation operation;
  rsa::PaddingSettings settings;
  std::optional<rsa::Hash> hash;
  OSSL_LIB_CTX* library;
};

// 0 for a padding that is not for this.
int mode_of(convoy_rsa_padding padding, bool is_signature) {
  if (padding == CONVOY_RSA_PKCS1) return RSA_PKCS1_PADDING;
  if (padding == CONVOY_RSA_NO_PADDING) return RSA_NO_PADDING;
  if (is_signature) return padding == CONVOY_RSA_PSS ? RSA_PKCS1_PSS_PADDING : 0;
  return padding == CONVOY_RSA_OAEP ? RSA_PKCS1_OAEP_PADDING : 0;
}

// A field that was ignored, such as a label, would promise what the result does not keep.
bool has_just_its_fields(const convoy_rsa_scheme& given, bool is_signature) {
  if (given.padding == CONVOY_RSA_PSS) {
    return given.digest && given.salt_size >= CONVOY_RSA_SALT_MAX && given.label_size == 0;
  }
  if (given.salt_size != 0) return false;
  if (given.padding == CONVOY_RSA_OAEP) return given.digest && is_span(given.label, given.label_size);
  const bool may_have_digest = is_signature && given.padding == CONVOY_RSA_PKCS1;
  return (may_have_digest || !given.digest) && !given.mgf1_digest && given.label_size == 0;
}

std::optional<rsa::Hash> fetch_hash(OSSL_LIB_CTX* library, const char* name) {
  const auto fetch_from = [&](OSSL_LIB_CTX* source) {
    return unless_short_of_memory([&] { return rsa::Hash::fetch(source, name, nullptr); });
  };
  auto hash = fetch_from(library);
  if (!hash && fetch_from(rsa_library())) require_reason_to_lack(library);
  return hash;
}

std::optional<Scheme> read_scheme(Operation operation, const convoy_rsa_scheme& given) {
  const bool is_signature = operation == Operation::kSign || operation == Operation::kVerify;
  const int mode = mode_of(given.padding, is_signature);
  if (mode == 0 || !has_just_its_fields(given, is_signature)) return std::nullopt;

  // Named, because the array's other threads have a default of their own.
  OSSL_LIB_CTX* library = OSSL_LIB_CTX_set0_default(nullptr);
  const auto hash = given.digest ? fetch_hash(library, given.digest) : std::nullopt;
  if ((given.digest && !hash) || (given.mgf1_digest && !fetch_hash(library, given.mgf1_digest))) return std::nullopt;
  const rsa::PaddingSettings settings = {mode, given.digest ? given.digest : "",
                                         given.mgf1_digest ? given.mgf1_digest : "", given.salt_size,
                                         Bytes(given.label, given.label_size)};
  return Scheme{operation, settings, hash, library};
}

class Verifications final : public RsaArray {
 public:
  Verifications(const Scheme& scheme, const convoy_rsa_verify_item* items, convoy_status* results)
      : RsaArray(scheme.operation, scheme.settings, scheme.library),
        hash_(scheme.hash),
        padding_(rsa::signature_padding(scheme.settings, scheme.library, nullptr)),
        items_(items),
        results_(results) {}

 private:
  EVP_PKEY* key_of(std::size_t index) const override { return items_[index].key; }
  convoy_status status_of(std::size_t index) const override { return results_[index]; }
  Bytes digest(std::size_t index) const { return {items_[index].digest, items_[index].digest_size}; }
  Bytes signature(std::size_t index) const { return {items_[index].signature, items_[index].signature_size}; }

  convoy_status check(const convoy_rsa_verify_item& item, const rsa::LazyEvpKey& key) const {
    if (!item.key || !is_span(item.digest, item.digest_size) || !is_span(item.signature, item.signature_size) ||
        (hash_ && item.digest_size != hash_->size())) {
      return CONVOY_BAD_ARGUMENT;
    }
    if (key.bytes() == 0) return CONVOY_BAD_KEY;
    return item.signature_size == key.bytes() ? CONVOY_OK : CONVOY_MALFORMED;
  }

  bool encode_item(std::size_t index, const rsa::LazyEvpKey& key, engine::RequestBuffer& requests) override {
    return check(items_[index], key) == CONVOY_OK &&
           rsa::add_verification(requests, key, padding_.get(), signature(index), digest(index));
  }

  void decode_item(std::size_t index, const engine::Item& item) override {
    results_[index] = rsa::is_verified_var(item, *padding_, digest(index)) ? CONVOY_OK : CONVOY_BAD_SIGNATURE;
  }

  void compute_item(std::size_t index, const rsa::LazyEvpKey& key) override {
    convoy_status status = check(items_[index], key);
    if (status == CONVOY_OK && !fallback().verify(key.get(), signature(index), digest(index))) {
      status = fallback().accepts(key.get()) ? CONVOY_BAD_SIGNATURE : CONVOY_BAD_KEY;
    }
    results_[index] = status;
  }

  std::optional<rsa::Hash> hash_;
  std::shared_ptr<const rsa::SignaturePadding> padding_;
  const convoy_rsa_verify_item* items_;
  convoy_status* results_;
};

// Signing, encrypting and decrypting.
class Transformations final : public RsaArray {
 public:
  Transformations(const Scheme& scheme, convoy_rsa_item* items, convoy_status* results)
      : RsaArray(scheme.operation, scheme.settings, scheme.library),
        operation_(scheme.operation),
        library_(scheme.library),
        for_signing_(is_signing() ? rsa::signature_padding(scheme.settings, library_, nullptr) : nullptr),
        for_encryption_(is_signing() ? nullptr : rsa::encryption_padding(scheme.settings, library_)),
        items_(items),
        results_(results) {}

 private:
  bool is_signing() const { return operation_ == Operation::kSign; }
  bool is_decrypting() const { return operation_ == Operation::kDecrypt; }
  EVP_PKEY* key_of(std::size_t index) const override { return items_[index].key; }
  convoy_status status_of(std::size_t index) const override { return results_[index]; }
  Bytes input(std::size_t index) const { return {items_[index].input, items_[index].input_size}; }

  convoy_status check(const convoy_rsa_item& item, const rsa::LazyEvpKey& key) const {
    if (!item.key || !is_span(item.input, item.input_size) || !is_span(item.output, item.output_room)) {
      return CONVOY_BAD_ARGUMENT;
    }
    if (key.bytes() == 0) return CONVOY_BAD_KEY;
    if (is_decrypting() && item.input_size != key.bytes()) return CONVOY_MALFORMED;
    if (item.input_size > key.bytes()) return CONVOY_BAD_ARGUMENT;  // OpenSSL would cut the size down to an int.
    return item.output_room >= key.bytes() ? CONVOY_OK : CONVOY_SHORT_BUFFER;
  }

  void finish(std::size_t index, std::optional<std::size_t> size, convoy_status failure) {
    items_[index].output_size = size.value_or(0);
    results_[index] = size ? CONVOY_OK : failure;
  }

  bool encode_item(std::size_t index, const rsa::LazyEvpKey& key, engine::RequestBuffer& requests) override {
    if (check(items_[index], key) != CONVOY_OK) return false;
    if (is_signing()) return rsa::add_signing(requests, key, for_signing_.get(), input(index), library_);
    if (is_decrypting()) return rsa::add_decryption(requests, key, for_encryption_.get(), input(index), library_);
    return rsa::add_encryption(requests, key, for_encryption_.get(), input(index));
  }

  void decode_item(std::size_t index, const engine::Item& item) override {
    std::uint8_t* output = items_[index].output;
    finish(index, is_decrypting() ? rsa::read_plaintext(output, item, *for_encryption_) : rsa::read_block(output, item),
           CONVOY_DECRYPTION_FAILED);
  }

  void compute_item(std::size_t index, const rsa::LazyEvpKey& key) override {
    const convoy_status status = check(items_[index], key);
    if (status != CONVOY_OK) return finish(index, std::nullopt, status);
    const auto size = fallback().transform(key.get(), {items_[index].output, key.bytes()}, input(index));
    // Every decryption looks for a reason, so that the time taken says nothing of its padding.
    finish(index, size, size && !is_decrypting() ? CONVOY_OK : reason_for_refusal(key));
  }

  convoy_status reason_for_refusal(const rsa::LazyEvpKey& key) {
    const bool lacks_secrets = kind() == rsa::RsaKind::kPrivate && !key.is_private();
    if (lacks_secrets || !fallback().accepts(key.get())) return CONVOY_BAD_KEY;
    // Without one, OpenSSL can neither blind nor pad, and refuses any input.
    if (!RAND_get0_primary(library_)) throw std::runtime_error("the library context has no random generator");
    return is_decrypting() ? CONVOY_DECRYPTION_FAILED : CONVOY_BAD_ARGUMENT;
  }

  Operation operation_;
  OSSL_LIB_CTX* library_;
  std::shared_ptr<const rsa::SignaturePadding> for_signing_;
  std::shared_ptr<const rsa::EncryptionPadding> for_encryption_;
  convoy_rsa_item* items_;
  convoy_status* results_;
};

template <class Array, class Item>
convoy_status run_array(Operation operation, const convoy_rsa_scheme* given, Item* items, std::size_t count,
                        convoy_status* results) {
  return array_call(items, count, results, [&] {
    require_openssl();
    const auto scheme = given ? read_scheme(operation, *given) : std::nullopt;
    if (!scheme) return CONVOY_BAD_ARGUMENT;
    Array(*scheme, items, results).run(count);
    return CONVOY_OK;
  });
}

}  // namespace
}  // namespace convoy::api

using convoy::api::Operation;
using convoy::api::run_array;
using convoy::api::Transformations;
using convoy::api::Verifications;

convoy_status convoy_rsa_sign(const convoy_rsa_scheme* scheme, convoy_rsa_item* items, size_t count,
                              convoy_status* results) {
  return run_array<Transformations>(Operation::kSign, scheme, items, count, results);
}

convoy_status convoy_rsa_verify(const convoy_rsa_scheme* scheme, const convoy_rsa_verify_item* items, size_t count,
                                convoy_status* results) {
  return run_array<Verifications>(Operation::kVerify, scheme, items, count, results);
}

convoy_status convoy_rsa_encrypt(const convoy_rsa_scheme* scheme, convoy_rsa_item* items, size_t count,
                                 convoy_status* results) {
  return run_array<Transformations>(Operation::kEncrypt, scheme, items, count, results);
}

convoy_status convoy_rsa_decrypt(const convoy_rsa_scheme* scheme, convoy_rsa_item* items, size_t count,
                                 convoy_status* results) {
  return run_array<Transformations>(Operation::kDecrypt, scheme, items, count, results);
}
