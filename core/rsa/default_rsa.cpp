#include "core/rsa/default_rsa.h"

#include <openssl/core_names.h>
#include <openssl/rsa.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <vector>

#include "core/base/errors.h"
#include "core/base/own_library.h"
#include "core/base/shortage.h"

namespace convoy::rsa {
namespace {

// Enough for each of an array's threads to find its context again.
constexpr std::size_t kMostIdle = 128;

// If an allocation fails while OpenSSL updates a key's blinding, the key's private results are wrong from then on, and
// are returned as right. Where that may have happened, or would go unnoticed, private operations use copies of their
// keys, which start afresh.
std::atomic<bool> may_have_spoilt_blinding{false};

// OpenSSL reports a failed update, except when it renews the blinding after 32 uses. A copy never gets that far.
constexpr int kMostUsesOfCopy = 30;

// In the order of DefaultRsa::Operation.
constexpr int (*kInits[])(EVP_PKEY_CTX*) = {EVP_PKEY_sign_init, EVP_PKEY_verify_init, EVP_PKEY_encrypt_init,
                                            EVP_PKEY_decrypt_init};

// Signatures and encryption call the parameters that they share by the same names.
bool apply(EVP_PKEY_CTX* context, PaddingSettings settings) {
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

bool DefaultRsa::needs_copy() const { return is_private() && (may_have_spoilt_blinding || has_custom_allocator()); }

DefaultRsa::Context DefaultRsa::make_context(EVP_PKEY* key) const {
  const bool has_copy = needs_copy();
  const Owned<EVP_PKEY> copy(has_copy ? EVP_PKEY_dup(key) : nullptr);
  Owned<EVP_PKEY_CTX> made(EVP_PKEY_CTX_new_from_pkey(library_, has_copy ? copy.get() : key, "provider=default"));
  if (!made || kInits[static_cast<int>(operation_)](made.get()) <= 0 || !apply(made.get(), settings_)) made.reset();
  return {key, has_copy, std::move(made)};
}

DefaultRsa::Context DefaultRsa::take_idle(const EVP_PKEY* key) {
  const bool has_copy = needs_copy();
  const std::lock_guard lock(mutex_);
  const auto found =
      std::ranges::find_if(idle_, [&](const Context& each) { return each.key == key && each.has_copy == has_copy; });
  if (found == idle_.end()) return {};
  Context context = std::move(*found);
  idle_.erase(found);
  return context;
}

void DefaultRsa::keep_idle(Context context) {
  if (!context.value || (context.has_copy && context.uses >= kMostUsesOfCopy)) return;
  Context oldest;  // Freed outside the lock.
  const std::lock_guard lock(mutex_);
  idle_.push_front(std::move(context));
  if (idle_.size() > kMostIdle) {
    oldest = std::move(idle_.back());
    idle_.pop_back();
  }
}

template <class Use>
bool DefaultRsa::attempt(Context& context, EVP_PKEY* key, const Use& use) const {
  if (!context.value) context = make_context(key);
  ++context.uses;
  return context.value && use(context.value.get()) > 0;
}

template <class Use>
bool DefaultRsa::with_context(EVP_PKEY* key, const Use& use) {
  const ErrorsDropped errors_dropped;
  Context context = take_idle(key);
  const bool is_done = unless_short_of_memory([&] {
    bool has_result = attempt(context, key, use);
    // Another thread may have spoilt the same key meanwhile.
    if (is_private() && context.value && !context.has_copy && (errno == ENOMEM || may_have_spoilt_blinding)) {
      may_have_spoilt_blinding = true;
      context = {};
      has_result = attempt(context, key, use);
    }
    if (!has_result && has_custom_allocator()) context = {};
    return has_result;
  });
  keep_idle(std::move(context));
  return is_done;
}

// With a custom allocator, a failure to allocate can look just like bad padding, and to try again only then would be a
// padding oracle. So two copies of the key decrypt every ciphertext, and they must agree.
std::optional<std::size_t> DefaultRsa::decrypt_twice(EVP_PKEY* key, MutableBytes output, Bytes input) {
  const ErrorsDropped errors_dropped;
  const auto decrypt = [&](Context& context, MutableBytes out) {
    std::size_t size = out.size();
    const bool is_done = attempt(context, key, [&](EVP_PKEY_CTX* value) {
      return EVP_PKEY_decrypt(value, out.data(), &size, input.data(), input.size());
    });
    return is_done ? std::optional(size) : std::nullopt;
  };
  Context first = take_idle(key), second = take_idle(key);
  SecretVector<std::uint8_t> other_output(output.size());
  errno = 0;
  const auto other_size = decrypt(first, other_output);
  const auto size = decrypt(second, output);  // Last, since it may overwrite the input.
  const bool is_short = errno == ENOMEM || !has_memory_to_spare();
  const bool agree = size == other_size && CRYPTO_memcmp(output.data(), other_output.data(), size.value_or(0)) == 0;
  if (!agree || (is_short && !size)) throw std::bad_alloc();
  keep_idle(std::move(first));
  keep_idle(std::move(second));
  return size;
}

bool DefaultRsa::accepts(EVP_PKEY* key) {
  const auto nothing = [](EVP_PKEY_CTX* /*context*/) { return 1; };
  if (with_context(key, nothing)) return true;
  if (DefaultRsa(operation_, settings_, rsa_library()).with_context(key, nothing)) require_reason_to_lack(library_);
  return false;
}

bool DefaultRsa::verify(EVP_PKEY* key, Bytes signature, Bytes digest) {
  return with_context(key, [&](EVP_PKEY_CTX* context) {
    return EVP_PKEY_verify(context, signature.data(), signature.size(), digest.data(), digest.size());
  });
}

std::optional<std::size_t> DefaultRsa::transform(EVP_PKEY* key, MutableBytes output, Bytes input) {
  if (operation_ == Operation::kDecrypt && has_custom_allocator()) return decrypt_twice(key, output, input);
  const auto function = operation_ == Operation::kSign      ? EVP_PKEY_sign
                        : operation_ == Operation::kEncrypt ? EVP_PKEY_encrypt
                                                            : EVP_PKEY_decrypt;
  const SecretVector<std::uint8_t> kept(input.begin(), input.end());  // A first attempt may overwrite the input.
  std::size_t size = 0;
  const bool is_done = with_context(key, [&](EVP_PKEY_CTX* context) {
    size = output.size();
    return function(context, output.data(), &size, kept.empty() ? input.data() : kept.data(), kept.size());
  });
  return is_done ? std::optional(size) : std::nullopt;
}

}  // namespace convoy::rsa
