#include "provider/cipher/estate_context.h"

#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/params.h>

#include <algorithm>
#include <string>
#include <utility>

#include "core/base/errors.h"
#include "core/estate/task.h"
#include "provider/runtime/process.h"

namespace convoy::provider {
namespace {

using estate::kBlockSize;

int check_length(const char* name, std::size_t size) {
  if (size == kBlockSize) return 1;
  return raise(Error::kBadLength, std::string("ESTATE's ") + name + " must be 16 bytes, not " + std::to_string(size));
}

int raise_wrong_type(const OSSL_PARAM& parameter) {
  return raise(Error::kWrongUse, std::string("the parameter '") + parameter.key + "' has the wrong type or size");
}

int raise_unkeyed() { return raise(Error::kWrongUse, "initialise the context with a key and a nonce first"); }

int raise_forged() {
  return raise(Error::kAuthenticationFailed,
               "discard the message: it was changed, or the key, nonce or associated data is wrong");
}

// What a parameter gives the length of, or null.
const char* length_named(std::string_view key) {
  if (key == OSSL_CIPHER_PARAM_KEYLEN) return "key";
  if (key == OSSL_CIPHER_PARAM_IVLEN) return "nonce";
  return key == OSSL_CIPHER_PARAM_AEAD_TAGLEN ? "tag" : nullptr;
}

}  // namespace

EstateContext::~EstateContext() {
  if (key_) wipe(*key_);
}

int EstateContext::start(bool opening, const std::uint8_t* key, std::size_t key_size, const std::uint8_t* nonce,
                         std::size_t nonce_size, const OSSL_PARAM* parameters) {
  job_.opening = opening;
  phase_ = Phase::kSpoiled;  // A failed init must not leave the last key or nonce in use.
  // These come first: if they state a shorter key or nonce, older versions of OpenSSL still say that it has 16 bytes.
  if (!set_parameters(parameters)) return 0;
  if ((key && !check_length("key", key_size)) || (nonce && !check_length("nonce", nonce_size))) return 0;
  if (key) std::copy_n(key, kBlockSize, key_.emplace().begin());
  if (nonce) std::copy_n(nonce, kBlockSize, nonce_.emplace().begin());
  aad_.clear();
  phase_ = Phase::kGathering;
  return 1;
}

int EstateContext::update(std::uint8_t* output, std::size_t* written, std::size_t room, const std::uint8_t* input,
                          std::size_t size) {
  *written = 0;
  if (size == 0) return 1;
  if (!input) return spoil("pass the data itself: ESTATE needs no lengths in advance");
  if (is_benchmark_ && phase_ != Phase::kSpoiled) phase_ = Phase::kGathering;
  if (phase_ == Phase::kSpoiled) return spoil("an earlier call failed: initialise the context to start again");
  if (phase_ == Phase::kDone || phase_ == Phase::kForged) {
    return spoil(output ? "ESTATE takes two passes: give the whole payload in one update, and initialise the context "
                          "for each message"
                        : "give all associated data before the payload, and initialise the context for each message");
  }
  if (!(output ? take_payload({output, room}, {input, size}) : add_aad({input, size}))) return 0;
  *written = size;
  return 1;
}

int EstateContext::finish(std::uint8_t* /*output*/, std::size_t* written, std::size_t /*room*/) {
  *written = 0;
  if (phase_ == Phase::kGathering) return crypt(nullptr, {});
  if (phase_ == Phase::kForged) return raise_forged();
  if (phase_ == Phase::kDone) return check_late_tag();
  return raise(Error::kWrongUse, "part of this message was refused: initialise the context to start again");
}

// A tag that is set between the payload and Final is this message's, so it must be the one that opened it.
int EstateContext::check_late_tag() {
  const std::optional<Block> late = std::exchange(given_tag_, std::nullopt);
  if (!job_.opening || !late || CRYPTO_memcmp(late->data(), tag_.data(), kBlockSize) == 0) return 1;
  phase_ = Phase::kForged;
  return raise_forged();
}

int EstateContext::add_aad(Bytes aad) {
  if (!key_ || !nonce_) return raise_unkeyed();                // The init that brings them would drop it.
  const Phase phase = std::exchange(phase_, Phase::kSpoiled);  // In case there is no memory.
  aad_.insert(aad_.end(), aad.begin(), aad.end());
  phase_ = phase;
  return 1;
}

int EstateContext::take_payload(MutableBytes output, Bytes input) {
  phase_ = Phase::kPayloadOwed;
  if (output.size() < input.size()) return raise(Error::kBadLength, "the output must be as long as the input");
  if (estate::overlap_partly(output.data(), input.data(), input.size())) {
    return raise(Error::kWrongUse, "the output must be the input itself, or must not overlap it");
  }
  return crypt(output.data(), input);
}

int EstateContext::crypt(std::uint8_t* output, Bytes input) {
  if (!key_ || !nonce_) return raise_unkeyed();
  if (job_.opening && !given_tag_ && !is_benchmark_) {
    return raise(Error::kWrongUse,
                 "set the tag before the payload, with EVP_CTRL_AEAD_SET_TAG: ESTATE deciphers with it");
  }
  if (given_tag_) tag_ = *given_tag_;
  given_tag_.reset();
  phase_ = Phase::kSpoiled;  // In case the engine throws.
  const estate::Message message = {key_->data(), nonce_->data(), aad_.data(),  aad_.size(),
                                   input.data(), output,         input.size(), tag_.data()};
  convoy_status result = CONVOY_NOT_DONE;
  estate::EstateTask(job_, &message, &result).run_one(runtime::engine());
  phase_ = result == CONVOY_OK ? Phase::kDone : Phase::kForged;
  aad_.clear();
  return phase_ == Phase::kDone ? 1 : raise_forged();
}

int EstateContext::spoil(std::string_view why) {
  phase_ = Phase::kSpoiled;
  return raise(Error::kWrongUse, why);
}

int EstateContext::get_parameters(OSSL_PARAM* parameters) const {
  for (OSSL_PARAM* parameter = parameters; parameter && parameter->key; ++parameter) {
    const std::string_view key = parameter->key;
    if (length_named(key)) {
      if (!OSSL_PARAM_set_size_t(parameter, kBlockSize)) return raise_wrong_type(*parameter);
    } else if (key == OSSL_CIPHER_PARAM_AEAD_TAG) {
      if (!get_tag(*parameter)) return 0;
    } else if (key == OSSL_CIPHER_PARAM_IV || key == OSSL_CIPHER_PARAM_UPDATED_IV) {
      if (!nonce_) return raise(Error::kWrongUse, "no nonce has been set");
      const bool by_pointer = parameter->data_type == OSSL_PARAM_OCTET_PTR;
      const auto set = by_pointer ? OSSL_PARAM_set_octet_ptr : OSSL_PARAM_set_octet_string;
      if (!set(parameter, nonce_->data(), kBlockSize)) return raise_wrong_type(*parameter);
    }
  }
  return 1;
}

int EstateContext::set_parameters(const OSSL_PARAM* parameters) {
  for (const OSSL_PARAM* parameter = parameters; parameter && parameter->key; ++parameter) {
    const std::string_view key = parameter->key;
    std::size_t number = 0;
    if (key == OSSL_CIPHER_PARAM_AEAD_TAG) {
      if (!set_tag(*parameter)) return 0;
    } else if (const char* name = length_named(key)) {
      if (!OSSL_PARAM_get_size_t(parameter, &number)) return raise_wrong_type(*parameter);
      if (!check_length(name, number)) return 0;
    } else if (key == OSSL_CIPHER_PARAM_SPEED) {
      if (!OSSL_PARAM_get_size_t(parameter, &number)) return raise_wrong_type(*parameter);
      is_benchmark_ = number != 0;
    }
  }
  return 1;
}

int EstateContext::get_tag(OSSL_PARAM& parameter) const {
  if (job_.opening || phase_ != Phase::kDone) {
    return raise(Error::kWrongUse, "get the tag after sealing a message with a successful EVP_EncryptFinal");
  }
  if (parameter.data && !check_length("tag", parameter.data_size)) return 0;
  return OSSL_PARAM_set_octet_string(&parameter, tag_.data(), kBlockSize) ? 1 : raise_wrong_type(parameter);
}

int EstateContext::set_tag(const OSSL_PARAM& parameter) {
  if (parameter.data_type != OSSL_PARAM_OCTET_STRING) return raise_wrong_type(parameter);
  if (!check_length("tag", parameter.data_size)) return 0;
  // With no data, the caller only states the tag's length.
  if (parameter.data)
    std::copy_n(static_cast<const std::uint8_t*>(parameter.data), kBlockSize, given_tag_.emplace().begin());
  return 1;
}

}  // namespace convoy::provider
