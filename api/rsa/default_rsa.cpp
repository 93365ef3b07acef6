#include "api/rsa/default_rsa.h"

#include <openssl/core_names.h>
#include <openssl/rsa.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include "api/rsa/refusal.h"
#include "base/errors.h"

namespace convoy::api {
namespace {

// Enough for each of an array's threads to find its context again.
constexpr std::size_t kMostIdle = 128;

// If an allocation fails while OpenSSL renews a key's blinding, the key's next private results are wrong, and are
// returned as right. Once that may have happened, private operations use copies of their keys, which start afresh.
std::atomic<bool> may_have_spoilt_blinding{false};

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

DefaultRsa::Context DefaultRsa::make_context(EVP_PKEY* key, bool has_copy) const {
  const Owned<EVP_PKEY> copy(has_copy ? EVP_PKEY_dup(key) : nullptr);
  Owned<EVP_PKEY_CTX> made(EVP_PKEY_CTX_new_from_pkey(library_, has_copy ? copy.get() : key, "provider=default"));
  if (!made || kInits[static_cast<int>(operation_)](made.get()) <= 0 || !apply(made.get(), settings_)) made.reset();
  return {key, has_copy, std::move(made)};
}

DefaultRsa::Context DefaultRsa::take_idle(const EVP_PKEY* key, bool has_copy) {
  const std::lock_guard lock(mutex_);
  const auto found =
      std::ranges::find_if(idle_, [&](const Context& each) { return each.key == key && each.has_copy == has_copy; });
  if (found == idle_.end()) return {};
  Context context = std::move(*found);
  idle_.erase(found);
  return context;
}

void DefaultRsa::keep_idle(Context context) {
  Context oldest;  // Freed outside the lock.
  const std::lock_guard lock(mutex_);
  idle_.push_front(std::move(context));
  if (idle_.size() > kMostIdle) {
    oldest = std::move(idle_.back());
    idle_.pop_back();
  }
}

template <class Use>
bool DefaultRsa::with_context(EVP_PKEY* key, const Use& use) {
  const ErrorsDropped errors_dropped;
  const bool is_private = operation_ == Operation::kSign || operation_ == Operation::kDecrypt;
  Context context = take_idle(key, is_private && may_have_spoilt_blinding);
  int attempts = 0;
  bool was_used = false, is_done = false;
  try {
    is_done = unless_short_of_memory([&] {
      const bool is_retry = attempts++ > 0;
      if (is_retry || !context.value) context = make_context(key, is_private && (was_used || may_have_spoilt_blinding));
      was_used |= context.value != nullptr && is_private;
      return context.value && use(context.value.get()) > 0;
    });
  } catch (const std::bad_alloc&) {
    if (was_used) may_have_spoilt_blinding = true;
    throw;
  }
  if (is_done && attempts > 1 && was_used) may_have_spoilt_blinding = true;
  if (context.value) keep_idle(std::move(context));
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
  std::size_t size = 0;
  const bool is_done = with_context(key, [&](EVP_PKEY_CTX* context) {
    size = output.size();
    return function(context, output.data(), &size, input.data(), input.size());
  });
  return is_done ? std::optional(size) : std::nullopt;
}

}  // namespace convoy::api
