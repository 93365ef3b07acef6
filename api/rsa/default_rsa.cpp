#include "api/rsa/default_rsa.h"

#include <openssl/core_names.h>
#include <openssl/rsa.h>

#include <algorithm>
#include <thread>
#include <vector>

#include "base/errors.h"

namespace convoy::api {
namespace {

// In the order of DefaultRsa::Operation.
constexpr int (*kInits[])(EVP_PKEY_CTX*) = {EVP_PKEY_sign_init, EVP_PKEY_verify_init, EVP_PKEY_encrypt_init,
                                            EVP_PKEY_decrypt_init};

// Signatures and encryption call the parameters that they share by the same names.
bool apply(EVP_PKEY_CTX* context, workloads::PaddingSettings settings) {
  const auto text = [](const char* name, const char* value) {
    return OSSL_PARAM_construct_utf8_string(name, const_cast<char*>(value), 0);
  };
  std::vector<OSSL_PARAM> list = {OSSL_PARAM_construct_int(OSSL_PKEY_PARAM_PAD_MODE, &settings.mode)};
  if (*settings.digest) list.push_back(text(OSSL_PKEY_PARAM_DIGEST, settings.digest));
  if (settings.mode == RSA_PKCS1_PSS_PADDING || settings.mode == RSA_PKCS1_OAEP_PADDING) {
    // Named even when it is the same, or a restricted PSS key would put in its own.
    list.push_back(text(OSSL_PKEY_PARAM_MGF1_DIGEST, *settings.mask_digest ? settings.mask_digest : settings.digest));
  }
  if (settings.mode == RSA_PKCS1_PSS_PADDING) {
    list.push_back(OSSL_PARAM_construct_int(OSSL_SIGNATURE_PARAM_PSS_SALTLEN, &settings.salt_size));
  }
  if (!settings.label.empty()) {
    list.push_back(OSSL_PARAM_construct_octet_string(
        OSSL_ASYM_CIPHER_PARAM_OAEP_LABEL, const_cast<std::uint8_t*>(settings.label.data()), settings.label.size()));
  }
  // One at a time: given both at once, OpenSSL 3.0.0 to 3.0.2 silently use OAEP's digest for MGF1 too.
  return std::ranges::all_of(list, [&](const OSSL_PARAM& parameter) {
    const OSSL_PARAM alone[] = {parameter, OSSL_PARAM_END};
    return EVP_PKEY_CTX_set_params(context, alone) > 0;
  });
}

}  // namespace

Owned<EVP_PKEY_CTX> DefaultRsa::make_context(EVP_PKEY* key) const {
  Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(library_, key, "provider=default"));
  if (!context || kInits[static_cast<int>(operation_)](context.get()) <= 0) return nullptr;
  return apply(context.get(), settings_) ? std::move(context) : nullptr;
}

Owned<EVP_PKEY_CTX> DefaultRsa::take_idle(const EVP_PKEY* key) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(idle_, key, [](const auto& each) { return EVP_PKEY_CTX_get0_pkey(each.get()); });
  if (found == idle_.end()) return nullptr;
  Owned<EVP_PKEY_CTX> context = std::move(*found);
  idle_.erase(found);
  return context;
}

template <class Use>
bool DefaultRsa::with_context(EVP_PKEY* key, const Use& use) {
  static const std::size_t most_idle = std::thread::hardware_concurrency() + 1;
  const ErrorsDropped errors_dropped;
  Owned<EVP_PKEY_CTX> context = take_idle(key);
  if (!context) context = make_context(key);
  if (!context) return false;
  const bool is_done = use(context.get()) > 0;

  Owned<EVP_PKEY_CTX> oldest;  // Freed outside the lock.
  const std::lock_guard lock(mutex_);
  idle_.push_front(std::move(context));
  if (idle_.size() > most_idle) {
    oldest = std::move(idle_.back());
    idle_.pop_back();
  }
  return is_done;
}

bool DefaultRsa::accepts(EVP_PKEY* key) {
  return with_context(key, [](EVP_PKEY_CTX* /*context*/) { return 1; });
}

bool DefaultRsa::verify(EVP_PKEY* key, Bytes signature, Bytes digest) {
  return with_context(key, [&](EVP_PKEY_CTX* context) {
    return EVP_PKEY_verify(context, signature.data(), signature.size(), digest.data(), digest.size());
  });
}

std::optional<std::size_t> DefaultRsa::transform(EVP_PKEY* key, MutableBytes output, Bytes input) {
  const auto function = operation_ == Operation::kSign      ? EVP_PKEY_sign
                        : operation_ == Operation::kEncrypt ? EVP_PKEY_encrypt
                                                            : EVP_PKEY_decrypt;
  std::size_t size = output.size();
  const bool is_done = with_context(
      key, [&](EVP_PKEY_CTX* context) { return function(context, output.data(), &size, input.data(), input.size()); });
  return is_done ? std::optional(size) : std::nullopt;
}

}  // namespace convoy::api
