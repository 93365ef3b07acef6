// A signature context's life, and its hold on the message. The ends of operations are in context_entries.cpp.
#include "provider/signature/context.h"

#include <openssl/core_names.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace convoy::provider {
namespace {

using Duplicate = CONVOY_SLOT(SIGNATURE_DUPCTX, signature_dupctx);
using GetParameters = CONVOY_SLOT(SIGNATURE_GET_CTX_PARAMS, signature_get_ctx_params);

void* required(void* context) {
  if (!context) throw std::runtime_error("the default provider could not make a signature context");
  return context;
}

// The default provider gives an init's parameters to its digest as well. No digest takes one of these.
bool leave_the_digest_alone(const OSSL_PARAM* parameters) {
  constexpr std::string_view kNames[] = {OSSL_SIGNATURE_PARAM_DIGEST,      OSSL_SIGNATURE_PARAM_PAD_MODE,
                                         OSSL_SIGNATURE_PARAM_PSS_SALTLEN, OSSL_SIGNATURE_PARAM_MGF1_DIGEST,
                                         OSSL_SIGNATURE_PARAM_SIGNATURE,   OSSL_SIGNATURE_PARAM_TLS_VERSION};
  for (; parameters && parameters->key; ++parameters) {
    if (std::ranges::count(kNames, parameters->key) == 0) return false;
  }
  return true;
}

}  // namespace

SignatureContext::SignatureContext(Instance& instance, const Functions& functions,
                                   std::optional<std::string> properties, FreshCopy fresh)
    : instance_(instance), functions_(functions), properties_(std::move(properties)), fresh_(std::move(fresh)) {}

SignatureContext::SignatureContext(const SignatureContext& other)
    : instance_(other.instance_),
      functions_(other.functions_),
      properties_(other.properties_),
      key_(other.key_),
      start_(other.start_),
      digest_(other.digest_),
      streaming_(other.streaming_),
      message_(other.message_),
      is_default_behind_(other.is_default_behind_),
      is_updated_(other.is_updated_),
      is_digest_adjusted_(other.is_digest_adjusted_),
      signature_(other.signature_) {
  if (other.own_) own_.emplace(functions_, required(other.read<Duplicate>()));
}

void* SignatureContext::new_inner() const {
  return required(
      functions_.get<CONVOY_SLOT(SIGNATURE_NEWCTX, signature_newctx)>()(instance_.default_context(), properties()));
}

const Forwarder& SignatureContext::own() {
  if (!own_) own_.emplace(functions_, start_ ? required(read<Duplicate>()) : new_inner());
  return *own_;
}

// False if this context must have an init of its own, which then also gives the errors of one that fails.
bool SignatureContext::share_start(SignatureStart::Cause cause, const void* keydata, Purpose purpose,
                                   const std::function<int(const Forwarder&)>& init) {
  struct Refused {};
  const auto make = [&]() -> std::shared_ptr<const SignatureStart> {
    if (!may_offload(purpose)) return nullptr;
    const HostErrorsDropped errors_dropped;
    DefaultSignatureContext made(functions_, new_inner());
    Owned<EVP_MD> digest = init(made) > 0 ? fetch_digest(made) : nullptr;
    if (!digest) throw Refused();
    // A key may outlive its library context, and then must not be the last to hold on to some other provider.
    if (OSSL_PROVIDER_get0_name(EVP_MD_get0_provider(digest.get())) != std::string_view("default")) return nullptr;
    return std::make_shared<SignatureStart>(cause, std::move(made), std::move(digest));
  };
  KeyHandle::share(keydata, key_);
  try {
    const auto& kept = key_->start(purpose == Purpose::kSign).get(make);
    if (kept && kept->cause == cause) start_ = kept;
  } catch (const Refused&) {
    // A later init may do better.
  }
  return start_ != nullptr;
}

int SignatureContext::initialised(int result, const void* keydata, const Streaming* streaming,
                                  const OSSL_PARAM* parameters) {
  parameters_changed(parameters);
  message_.reset();
  digest_ = own_ ? nullptr : start_->digest.get();
  is_default_behind_ = is_updated_ = false;
  is_digest_adjusted_ = is_digest_adjusted_ || !leave_the_digest_alone(parameters);
  streaming_ = streaming;
  if (result > 0) KeyHandle::share(keydata, key_);
  note_signature(parameters, result > 0);
  if (result <= 0) {
    // The default provider may or may not have taken the new key, so only it can answer until the next one.
    if (keydata) key_.reset();
    return result;
  }
  if (streaming && key_ && !is_digest_adjusted_ && may_offload(streaming->purpose)) message_.emplace();
  return result;
}

int SignatureContext::update(const Streaming& streaming, Bytes part) {
  catch_up();
  if (!message_) return streaming.update(own(), part);
  // What may follow depends on whether there has been an update.
  if (!std::exchange(is_updated_, true) && streaming.is_message_api && streaming.update(own(), {}) <= 0) return 0;
  if (message_->can_keep(part)) {
    message_->keep(part);
    return 1;
  }
  if (message_->is_kept() && !start_hashing(*message_)) return pass_on_message() && streaming.update(own(), part);
  return message_->hash_more(part);
}

int SignatureContext::set_parameters(const OSSL_PARAM* parameters) {
  catch_up();
  parameters_changed(parameters);
  const int result = forward<CONVOY_SLOT(SIGNATURE_SET_CTX_PARAMS, signature_set_ctx_params)>(parameters);
  note_signature(parameters, result > 0);
  // After a query of the signature's size, naming a digest can make the default provider drop its message. So must we.
  const bool names_digest = OSSL_PARAM_locate_const(parameters, OSSL_SIGNATURE_PARAM_DIGEST) != nullptr;
  if (names_digest) digest_ = nullptr;
  if (message_ && names_digest && !streaming_->is_message_api && streaming_->update(own(), {}) <= 0) message_.reset();
  return result;
}

int SignatureContext::set_digest_parameters(const OSSL_PARAM* parameters) {
  catch_up();
  is_digest_adjusted_ = true;
  if (message_ && message_->is_kept() && !pass_on_message()) return 0;
  const int result = forward<CONVOY_SLOT(SIGNATURE_SET_CTX_MD_PARAMS, signature_set_ctx_md_params)>(parameters);
  return result > 0 && message_ ? EVP_MD_CTX_set_params(message_->hash(), parameters) : result;
}

void SignatureContext::note_signature(const OSSL_PARAM* parameters, bool is_taken) {
  const OSSL_PARAM* given = OSSL_PARAM_locate_const(parameters, OSSL_SIGNATURE_PARAM_SIGNATURE);
  if (!given) return;
  signature_.reset();
  if (!is_taken || given->data_type != OSSL_PARAM_OCTET_STRING || !given->data) return;
  const auto* start = static_cast<const std::uint8_t*>(given->data);
  signature_.emplace(start, start + given->data_size);
}

bool SignatureContext::get(OSSL_PARAM* wanted) const { return read<GetParameters>(wanted) == 1; }

Owned<EVP_MD> SignatureContext::fetch_digest(const Forwarder& context) const {
  const ErrorsDropped errors_dropped;
  std::array<char, 64> name{};
  OSSL_PARAM wanted[] = {OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_DIGEST, name.data(), name.size() - 1),
                         OSSL_PARAM_END};
  const bool is_named = context.forward<GetParameters>(wanted) == 1;
  return Owned<EVP_MD>(is_named ? EVP_MD_fetch(library(), name.data(), properties()) : nullptr);
}

// A failure leaves the message as it was, for the default provider, which may have a digest that we cannot fetch.
bool SignatureContext::start_hashing(Message& message) const {
  const Owned<EVP_MD> fetched = digest_ ? nullptr : fetch_digest({functions_, inner()});
  const ErrorsDropped errors_dropped;
  return (digest_ || fetched) && message.start_hashing(digest_ ? digest_ : fetched.get());
}

// Gives the default provider what was kept, and everything from now on.
bool SignatureContext::pass_on_message() {
  const bool is_taken = !message_ || message_->kept().empty() || streaming_->update(own(), message_->kept()) > 0;
  message_.reset();
  return is_taken;
}

// What a context allows after its final call differs between versions, so the default provider's is brought to the
// same point and left to decide. That is put off until needed, since most contexts are simply freed.
void SignatureContext::catch_up() {
  if (!is_default_behind_) return;
  const Forwarder& context = own();
  const HostErrorsDropped errors_dropped;
  streaming_->spend(context);
  is_default_behind_ = false;
}

int SignatureContext::recover(Output digest, Bytes signature) {
  return forward<CONVOY_SLOT(SIGNATURE_VERIFY_RECOVER, signature_verify_recover)>(digest.data, digest.size, digest.room,
                                                                                  signature.data(), signature.size());
}

}  // namespace convoy::provider
