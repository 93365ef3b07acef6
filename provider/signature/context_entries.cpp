// OpenSSL's entry points for signatures, each brought down to a SignatureContext's `sign` or `verify`.
#include <type_traits>

#include "provider/keymgmt/ec.h"
#include "provider/signature/context.h"

namespace convoy::provider {
namespace {

using SignInit = CONVOY_SLOT(SIGNATURE_SIGN_INIT, signature_sign_init);
using VerifyInit = CONVOY_SLOT(SIGNATURE_VERIFY_INIT, signature_verify_init);
using Sign = CONVOY_SLOT(SIGNATURE_SIGN, signature_sign);
using Verify = CONVOY_SLOT(SIGNATURE_VERIFY, signature_verify);
using Recover = CONVOY_SLOT(SIGNATURE_VERIFY_RECOVER, signature_verify_recover);
using DigestSignUpdate = CONVOY_SLOT(SIGNATURE_DIGEST_SIGN_UPDATE, signature_digest_sign_update);
using DigestSignFinal = CONVOY_SLOT(SIGNATURE_DIGEST_SIGN_FINAL, signature_digest_sign_final);
using DigestVerifyUpdate = CONVOY_SLOT(SIGNATURE_DIGEST_VERIFY_UPDATE, signature_digest_verify_update);
using DigestVerifyFinal = CONVOY_SLOT(SIGNATURE_DIGEST_VERIFY_FINAL, signature_digest_verify_final);
using MessageSignUpdate = CONVOY_SLOT(SIGNATURE_SIGN_MESSAGE_UPDATE, signature_sign_message_update);
using MessageSignFinal = CONVOY_SLOT(SIGNATURE_SIGN_MESSAGE_FINAL, signature_sign_message_final);
using MessageVerifyUpdate = CONVOY_SLOT(SIGNATURE_VERIFY_MESSAGE_UPDATE, signature_verify_message_update);
using MessageVerifyFinal = CONVOY_SLOT(SIGNATURE_VERIFY_MESSAGE_FINAL, signature_verify_message_final);

template <class Digest, class AskDefault>
class SubjectOf final : public Subject {
 public:
  SubjectOf(Digest digest, AskDefault ask_default, MessageOutline outline = {})
      : digest_(digest), ask_default_(ask_default), outline_(outline) {}
  bool is_der_sequence() const override { return outline_.is_der_sequence(); }
  std::optional<Bytes> digest() override { return digest_(); }
  int ask_default() override { return ask_default_(); }

 private:
  Digest digest_;
  AskDefault ask_default_;
  MessageOutline outline_;
};

template <class Update>
int update_by(const Forwarder& context, Bytes part) {
  return context.forward<Update>(part.data(), part.size());
}

// With no room for a signature, or with one of a byte, the default provider fails just after finalising its digest. An
// empty one would leave some versions unable to copy the context.
template <class Final>
void spend_signing(const Forwarder& context) {
  std::uint8_t signature = 0;
  std::size_t size = 0;
  context.forward<Final>(&signature, &size, 0UL);
}

void spend_verifying(const Forwarder& context) {
  const std::uint8_t signature = 0;
  context.forward<DigestVerifyFinal>(&signature, 1UL);
}

}  // namespace

template <class S, class Init>
int SignatureContext::initialise(const char* digest, const void* keydata, const Streaming* streaming,
                                 const OSSL_PARAM* parameters, const Init& init) {
  const FreshCopy fresh = std::move(fresh_);
  fresh.refuse_stale(keydata);
  if (std::is_same_v<S, SignInit> || (streaming && streaming->purpose == Purpose::kSign)) refuse_hidden_method(keydata);
  const auto init_key = [&](const Forwarder& context) { return init(context, KeyHandle::inner_of(keydata)); };
  const auto cause = [&]() -> SignatureStart::Cause {
    return {&functions_, S::kId, digest ? std::optional<std::string>(digest) : std::nullopt, properties_,
            instance_.preference().fetch_epoch()};
  };
  const bool is_usual = !inner() && keydata && streaming && !(parameters && parameters->key);
  const bool is_shared = is_usual && share_start(cause(), keydata, streaming->purpose, init_key);
  return initialised(is_shared ? 1 : init_key(own()), keydata, streaming, parameters);
}

// A copy has all that the context was ever given, including what cannot be read back.
template <class Init, class Operation, class... Arguments>
int SignatureContext::ask_copy(Arguments... arguments) const {
  const DefaultSignatureContext copy(functions_, read<CONVOY_SLOT(SIGNATURE_DUPCTX, signature_dupctx)>());
  const bool is_ready = copy.inner() && copy.forward<Init>(key_->inner(), nullptr) > 0 && restore_parameters(copy);
  return is_ready ? copy.forward<Operation>(arguments...) : 0;
}

// `ask` puts the subclass's question. The default provider's answer comes from `finish`, given what was kept and
// `last_part`, or else from `ask_copy`, given our digest.
template <class Ask, class Finish, class AskCopy>
int SignatureContext::finish_message(Bytes last_part, const Ask& ask, const Finish& finish, const AskCopy& ask_copy) {
  catch_up();
  if (message_ && !message_->is_kept() && !update(*streaming_, last_part)) return 0;
  std::optional<Message> hashed;
  const auto digest = [&]() -> std::optional<Bytes> {
    if (!message_) return std::nullopt;
    if (!message_->is_kept()) return message_->finish();
    const auto hash_all = [&](Message& all) {
      return start_hashing(all) && all.hash_more(message_->kept()) && all.hash_more(last_part);
    };
    if (!hashed && !hash_all(hashed.emplace())) hashed.reset();
    return hashed ? hashed->finish() : std::nullopt;
  };
  const auto ask_default = [&] {
    if (!message_ || message_->is_kept()) return guarded([&] { return pass_on_message() ? finish() : 0; });
    const auto ours = digest();
    return ours ? ask_copy(*ours) : 0;
  };
  MessageOutline outline = message_ ? message_->outline() : MessageOutline();
  if (message_ && message_->is_kept()) outline.add(last_part);
  SubjectOf subject(digest, ask_default, outline);
  const int result = ask(subject);
  is_default_behind_ = message_.has_value();
  message_.reset();
  return result;
}

struct SignatureEntries {
  using Context = SignatureContext;
  using Streaming = Context::Streaming;
  using Purpose = Context::Purpose;

  static constexpr Streaming kDigestSigning{Purpose::kSign, false, update_by<DigestSignUpdate>,
                                            spend_signing<DigestSignFinal>};
  static constexpr Streaming kDigestVerifying{Purpose::kVerify, false, update_by<DigestVerifyUpdate>, spend_verifying};
  static constexpr Streaming kMessageSigning{Purpose::kSign, true, update_by<MessageSignUpdate>,
                                             spend_signing<MessageSignFinal>};
  static constexpr Streaming kMessageVerifying{Purpose::kVerify, true, update_by<MessageVerifyUpdate>,
                                               [](const Forwarder& context) { context.forward<MessageVerifyFinal>(); }};

  // An entry that calls a function below.
  template <class S, auto kFunction>
  static OSSL_DISPATCH entry() {
    return S::filled_by([](void* context, auto... arguments) {
      return guarded([&] { return kFunction(*static_cast<Context*>(context), arguments...); });
    });
  }

  template <class S>
  static OSSL_DISPATCH reading() {
    return S::filled_by(
        [](void* context, auto... arguments) { return static_cast<const Context*>(context)->read<S>(arguments...); });
  }

  template <class S, const Streaming* kStreaming>
  static int plain_init(Context& context, void* key, const OSSL_PARAM* parameters) {
    return context.initialise<S>(nullptr, key, kStreaming, parameters, [&](const Forwarder& inner, void* inner_key) {
      return inner.forward<S>(inner_key, parameters);
    });
  }

  template <class S, const Streaming* kStreaming = nullptr>
  static OSSL_DISPATCH init() {
    return entry<S, plain_init<S, kStreaming>>();
  }

  template <class S, const Streaming* kStreaming>
  static int digest_init(Context& context, const char* digest, void* key, const OSSL_PARAM* parameters) {
    context.catch_up();  // Only a finalised context may change its digest.
    return context.initialise<S>(digest, key, kStreaming, parameters, [&](const Forwarder& inner, void* inner_key) {
      return inner.forward<S>(digest, inner_key, parameters);
    });
  }

  template <const Streaming* kStreaming>
  static int update(Context& context, const std::uint8_t* part, std::size_t size) {
    return context.update(*kStreaming, {part, size});
  }

  template <class Finish>
  static int end_signing(Context& context, Output signature, Bytes last_part, const Finish& finish) {
    context.catch_up();
    if (!signature.data) return finish();
    return context.finish_message(
        last_part, [&](Subject& subject) { return context.sign(signature, subject); }, finish,
        [&](Bytes digest) {
          return context.ask_copy<SignInit, Sign>(signature.data, signature.size, signature.room, digest.data(),
                                                  digest.size());
        });
  }

  static int verify_in_copy(const Context& context, Bytes signature, Bytes digest) {
    return context.ask_copy<VerifyInit, Verify>(signature.data(), signature.size(), digest.data(), digest.size());
  }

  template <class Finish>
  static int end_verifying(Context& context, Bytes signature, Bytes last_part, const Finish& finish) {
    return context.finish_message(
        last_part, [&](Subject& subject) { return context.verify(signature, subject); }, finish,
        [&](Bytes digest) { return verify_in_copy(context, signature, digest); });
  }

  // Under the message API, a one-shot call brings a message.
  static bool brings_message(const Context& context) {
    return context.streaming_ && context.streaming_->is_message_api;
  }

  static bool is_out_of_order(const Context& context) {
    return brings_message(context) && context.is_updated_ && !context.takes_one_shot_after_update();
  }

  // The default provider gives its error. It has not seen the message, so its answer cannot count.
  template <class ByDefault>
  static int refused(const ByDefault& by_default) {
    by_default();
    return 0;
  }

  static int sign(Context& context, std::uint8_t* data, std::size_t* size, std::size_t room, const std::uint8_t* input,
                  std::size_t input_size) {
    const auto by_default = [&] { return context.forward<Sign>(data, size, room, input, input_size); };
    if (is_out_of_order(context)) return refused(by_default);
    if (brings_message(context)) return end_signing(context, {data, size, room}, {input, input_size}, by_default);
    if (!data) return by_default();
    SubjectOf subject([&] { return Bytes(input, input_size); }, by_default);
    return context.sign({data, size, room}, subject);
  }

  static int verify(Context& context, const std::uint8_t* signature, std::size_t size, const std::uint8_t* input,
                    std::size_t input_size) {
    const auto by_default = [&] { return context.forward<Verify>(signature, size, input, input_size); };
    if (is_out_of_order(context)) return refused(by_default);
    if (brings_message(context)) return end_verifying(context, {signature, size}, {input, input_size}, by_default);
    SubjectOf subject([&] { return Bytes(input, input_size); }, by_default);
    return context.verify({signature, size}, subject);
  }

  static int recover(Context& context, std::uint8_t* data, std::size_t* size, std::size_t room,
                     const std::uint8_t* signature, std::size_t signature_size) {
    return context.recover({data, size, room}, {signature, signature_size});
  }

  template <class S>
  static int sign_final(Context& context, std::uint8_t* data, std::size_t* size, std::size_t room) {
    return end_signing(context, {data, size, room}, {}, [&] { return context.forward<S>(data, size, room); });
  }

  static int digest_verify_final(Context& context, const std::uint8_t* signature, std::size_t size) {
    const auto by_default = [&] { return context.forward<DigestVerifyFinal>(signature, size); };
    // An empty signature fails whatever the message, so the default provider can give its own error without it.
    return context.finish_message(
        {},
        [&](Subject& subject) {
          return context.verify({signature, size}, subject);
        },
        by_default,
        [&](Bytes digest) {
          return size == 0 ? by_default() : verify_in_copy(context, {signature, size}, digest);
        });
  }

  static int message_verify_final(Context& context) {
    const auto by_default = [&] { return context.forward<MessageVerifyFinal>(); };
    if (context.signature_) return end_verifying(context, *context.signature_, {}, by_default);
    return context.finish_message(
        {}, [](Subject& subject) { return subject.ask_default(); }, by_default,
        [&](Bytes digest) { return verify_in_copy(context, {}, digest); });
  }

  static std::vector<OSSL_DISPATCH> all() {
    using DigestSignInit = CONVOY_SLOT(SIGNATURE_DIGEST_SIGN_INIT, signature_digest_sign_init);
    using DigestVerifyInit = CONVOY_SLOT(SIGNATURE_DIGEST_VERIFY_INIT, signature_digest_verify_init);
    return {
        deleting<CONVOY_SLOT(SIGNATURE_FREECTX, signature_freectx), Context>(),
        init<SignInit>(),
        init<VerifyInit>(),
        init<CONVOY_SLOT(SIGNATURE_VERIFY_RECOVER_INIT, signature_verify_recover_init)>(),
        entry<Sign, sign>(),
        entry<Verify, verify>(),
        entry<Recover, recover>(),

        entry<DigestSignInit, digest_init<DigestSignInit, &kDigestSigning>>(),
        entry<DigestSignUpdate, update<&kDigestSigning>>(),
        entry<DigestSignFinal, sign_final<DigestSignFinal>>(),
        entry<DigestVerifyInit, digest_init<DigestVerifyInit, &kDigestVerifying>>(),
        entry<DigestVerifyUpdate, update<&kDigestVerifying>>(),
        entry<DigestVerifyFinal, digest_verify_final>(),
        init<CONVOY_SLOT(SIGNATURE_SIGN_MESSAGE_INIT, signature_sign_message_init), &kMessageSigning>(),
        entry<MessageSignUpdate, update<&kMessageSigning>>(),
        entry<MessageSignFinal, sign_final<MessageSignFinal>>(),
        init<CONVOY_SLOT(SIGNATURE_VERIFY_MESSAGE_INIT, signature_verify_message_init), &kMessageVerifying>(),
        entry<MessageVerifyUpdate, update<&kMessageVerifying>>(),
        entry<MessageVerifyFinal, message_verify_final>(),

        method<CONVOY_SLOT(SIGNATURE_SET_CTX_PARAMS, signature_set_ctx_params), Context, &Context::set_parameters>(),
        method<CONVOY_SLOT(SIGNATURE_SET_CTX_MD_PARAMS, signature_set_ctx_md_params), Context,
               &Context::set_digest_parameters>(),
        reading<CONVOY_SLOT(SIGNATURE_GET_CTX_PARAMS, signature_get_ctx_params)>(),
        reading<CONVOY_SLOT(SIGNATURE_GET_CTX_MD_PARAMS, signature_get_ctx_md_params)>(),
        reading<CONVOY_SLOT(SIGNATURE_GETTABLE_CTX_MD_PARAMS, signature_gettable_ctx_md_params)>(),
        reading<CONVOY_SLOT(SIGNATURE_SETTABLE_CTX_MD_PARAMS, signature_settable_ctx_md_params)>(),
    };
  }
};

std::vector<OSSL_DISPATCH> SignatureContext::common_entries() { return SignatureEntries::all(); }

}  // namespace convoy::provider
