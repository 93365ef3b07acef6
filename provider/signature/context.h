// What the signature algorithms share. The default provider's context sees every init and parameter, so it alone
// decides what is allowed. This class reduces OpenSSL's many ways of signing and verifying to two questions for a
// subclass, each about one digest.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "provider/instance.h"
#include "provider/keymgmt/key.h"
#include "provider/keymgmt/stale_copies.h"
#include "provider/signature/message.h"
#include "provider/signature/start.h"

namespace convoy::provider {

// What is being signed or verified.
class Subject {
 public:
  // The caller's digest, or the message's, which is only hashed now. Nothing if we do not have the message.
  virtual std::optional<Bytes> digest() = 0;

  // Whether the message is one DER SEQUENCE, as a certificate is and the input of a handshake is not.
  virtual bool is_der_sequence() const = 0;

  // Lets the default provider answer the whole call, and returns what it does. May follow `digest`.
  virtual int ask_default() = 0;

 protected:
  ~Subject() = default;
};

// Where a signature or a recovered digest goes. A null `data` asks only for the size.
struct Output {
  std::uint8_t* data;
  std::size_t* size;
  std::size_t room;
};

class SignatureContext {
 public:
  enum class Purpose { kSign, kVerify };

  SignatureContext(Instance& instance, const Functions& functions, std::optional<std::string> properties,
                   FreshCopy fresh);
  SignatureContext(const SignatureContext& other);
  virtual ~SignatureContext() = default;

  // The entries that are the same for every subclass. The context that they are given is a SignatureContext.
  static std::vector<OSSL_DISPATCH> common_entries();

  // The default provider's context, only to be read. Null before the first init.
  void* inner() const { return own_ ? own_->inner() : start_ ? start_->context.inner() : nullptr; }

 protected:
  // Whether the current key could be offloaded at all. If not, a message goes straight to the default provider.
  virtual bool may_offload(Purpose purpose) const = 0;

  virtual int verify(Bytes signature, Subject& subject) = 0;
  virtual int sign(Output /*signature*/, Subject& subject) { return subject.ask_default(); }
  virtual int recover(Output digest, Bytes signature);

  // Called for every init and every change of parameters, whether or not it succeeded. `given` may be null.
  virtual void parameters_changed(const OSSL_PARAM* /*given*/) {}

  // A copy of the default provider's context answers for a message that was too long to keep, after an init that makes
  // it take a digest. This gives the copy back the parameters that an init resets.
  virtual bool restore_parameters(const Forwarder& /*copy*/) const { return true; }

  // Under the message API.
  virtual bool takes_one_shot_after_update() const { return true; }

  // Null before the first init, and after one that failed.
  const Key* key() const { return key_.get(); }
  OSSL_LIB_CTX* library() const { return instance_.library(); }
  const char* properties() const { return properties_ ? properties_->c_str() : nullptr; }
  bool get(OSSL_PARAM* wanted) const;

  // For what depends on the parameters alone. Contexts that are still as the same init left them share one.
  template <class Make>
  auto shared_if_unchanged(const Make& make) const {
    const auto shared = own_ || !start_ ? nullptr : start_->for_subclass.get(make);
    return shared ? std::static_pointer_cast<typename decltype(make())::element_type>(shared) : make();
  }

 private:
  friend struct SignatureEntries;

  // One of OpenSSL's ways to pass a message in parts.
  struct Streaming {
    Purpose purpose;
    bool is_message_api;  // Whether a one-shot call brings a message, not a digest.
    int (*update)(const Forwarder& context, Bytes part);
    void (*spend)(const Forwarder& context);  // Finalises, with no result.
  };

  // The default provider's context, to be changed. It is made, or copied from the shared one, at the first call.
  const Forwarder& own();
  void* new_inner() const;

  template <class S, class... Arguments>
  auto forward(Arguments... arguments) {
    return own().forward<S>(arguments...);
  }
  template <class S, class... Arguments>
  auto read(Arguments... arguments) const {
    auto* const function = functions_.get<S>();
    return inner() ? function(inner(), arguments...) : decltype(function(nullptr, arguments...)){};
  }

  // `init` takes a context and a key of the default provider's, and calls its function in the place `S`.
  template <class S, class Init>
  int initialise(const char* digest, const void* keydata, const Streaming* streaming, const OSSL_PARAM* parameters,
                 const Init& init);
  bool share_start(SignatureStart::Cause cause, const void* keydata, Purpose purpose,
                   const std::function<int(const Forwarder&)>& init);
  int initialised(int result, const void* keydata, const Streaming* streaming, const OSSL_PARAM* parameters);
  int update(const Streaming& streaming, Bytes part);
  int set_parameters(const OSSL_PARAM* parameters);
  int set_digest_parameters(const OSSL_PARAM* parameters);
  void note_signature(const OSSL_PARAM* parameters, bool is_taken);

  Owned<EVP_MD> fetch_digest(const Forwarder& context) const;
  bool start_hashing(Message& message) const;
  bool pass_on_message();
  void catch_up();

  template <class Ask, class Finish, class AskCopy>
  int finish_message(Bytes last_part, const Ask& ask, const Finish& finish, const AskCopy& ask_copy);
  template <class Init, class Operation, class... Arguments>
  int ask_copy(Arguments... arguments) const;

  Instance& instance_;
  const Functions& functions_;
  const std::optional<std::string> properties_;
  FreshCopy fresh_;  // For the first init.
  std::shared_ptr<Key> key_;

  // It outlasts `own_`, since on some versions a copy of a context points into the original.
  std::shared_ptr<const SignatureStart> start_;
  std::optional<DefaultSignatureContext> own_;
  const EVP_MD* digest_ = nullptr;  // The start's, for as long as that is the one in force.

  const Streaming* streaming_ = nullptr;
  std::optional<Message> message_;   // Absent while the default provider is being given the message.
  bool is_default_behind_ = false;   // We finished a message, and the default provider's context does not know yet.
  bool is_updated_ = false;          // Since the last init.
  bool is_digest_adjusted_ = false;  // It was given parameters, which outlast an init. We then hash no new message.

  // The message API sets it as a parameter. Absent if only the default provider knows which it has.
  std::optional<std::vector<std::uint8_t>> signature_;
};

}  // namespace convoy::provider
