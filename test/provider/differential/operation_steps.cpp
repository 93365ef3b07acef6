// Calls that use keys. What is random in their output is checked by use, and not printed.
#include <openssl/core_names.h>
#include <openssl/rsa.h>

#include <algorithm>
#include <span>

#include "test/provider/differential/world.h"

namespace convoy::test {
namespace {

// A key, and where it is to be used.
struct Use {
  explicit Use(World& world) : key(world.some_key()) {
    std::size_t choice = world.below(12);
    // The default provider generates EC keys on SM2's curve, but refuses to import them. That is a known limit.
    if ((choice == 1 || choice == 2) && group_of(key) == "SM2") choice = 3;
    if (choice == 0) query = required_provider();
    if (choice == 1) query = "provider=default";
    if (choice == 2) library = other_library();
    // A key that is used outside its own provider, changed, and used there again is one of the known limits.
    if (choice == 1 || choice == 2) key = (copy = Owned<EVP_PKEY>(EVP_PKEY_dup(key))).get();
    where = choice == 0 ? " in the required provider" : choice == 1 ? " in default" : choice == 2 ? " elsewhere" : "";
  }

  Owned<EVP_PKEY_CTX> context() const { return Owned<EVP_PKEY_CTX>(EVP_PKEY_CTX_new_from_pkey(library, key, query)); }
  bool is_ec() const { return key && EVP_PKEY_is_a(key, "EC"); }

  EVP_PKEY* key;
  Owned<EVP_PKEY> copy;
  OSSL_LIB_CTX* library = nullptr;
  const char* query = nullptr;
  std::string where;
};

// Convoy's nonces are not the default provider's, so its verdict on an ECDSA signature stands for the bytes.
bool is_signed_by(EVP_PKEY* key, const char* digest, const Data& message, const Data& signature) {
  if (group_of(key) == "SM2") return false;  // See Use.
  const Owned<EVP_PKEY> copy(EVP_PKEY_dup(key));
  const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
  return copy &&
         EVP_DigestVerifyInit_ex(context.get(), nullptr, digest, nullptr, "provider=default", copy.get(), nullptr) ==
             1 &&
         EVP_DigestVerify(context.get(), signature.data(), signature.size(), message.data(), message.size()) == 1;
}

template <class Init>
Owned<EVP_MD_CTX> start(const Use& use, const Scheme& scheme, const Init& init) {
  Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
  EVP_PKEY_CTX* inner = nullptr;
  if (!use.key || init(context.get(), &inner, scheme.digest, use.library, use.query, use.key, nullptr) != 1)
    return nullptr;
  if (!use.is_ec() && EVP_PKEY_CTX_set_rsa_padding(inner, scheme.rsa_padding) != 1) return nullptr;
  return context;
}

void sign(World& world) {
  const Use use(world);
  const Scheme scheme{world.one_of({"SHA256", "SHA256", "SHA1"}),
                      world.one_of({RSA_PKCS1_PADDING, RSA_PKCS1_PSS_PADDING}),
                      world.one_of<std::size_t>({0, 100, 100, 20'000})};
  const Data message(scheme.message_size, 'm');
  Data bytes(512);
  std::size_t size = bytes.size();
  const auto context = lacks_rsa_secret(use.key) ? nullptr : start(use, scheme, EVP_DigestSignInit_ex);
  const int result = context ? EVP_DigestSign(context.get(), bytes.data(), &size, message.data(), message.size()) : -9;
  bytes.resize(result == 1 ? size : 0);
  const bool is_predictable = !use.library && !use.is_ec() && scheme.rsa_padding == RSA_PKCS1_PADDING;
  report("sign" + use.where, result, is_predictable ? bytes : Data());
  if (result == 1 && use.is_ec()) report("signed by its key", is_signed_by(use.key, scheme.digest, message, bytes));
  if (result == 1) world.signatures.push_back({scheme, bytes});
}

// Under any key, so that some are wrong, and some have become right since the key changed.
void verify(World& world) {
  const Use use(world);
  if (world.signatures.empty()) return report("nothing to verify", 0);
  const std::size_t count = std::min<std::size_t>(4, world.signatures.size());
  for (const Signature& signature : std::span(world.signatures).last(count)) {
    const Data message(signature.scheme.message_size, 'm');
    const auto context = start(use, signature.scheme, EVP_DigestVerifyInit_ex);
    const int result = context ? EVP_DigestVerify(context.get(), signature.bytes.data(), signature.bytes.size(),
                                                  message.data(), message.size())
                               : -9;
    // Whether a signature under another key counts as malformed depends on its random bytes.
    report("verify" + use.where, result == -9 ? result : result == 1);
  }
}

void start_with_an_unknown_digest(World& world) {
  report("start with an unknown digest", start(Use(world), {"NO-SUCH-DIGEST"}, EVP_DigestVerifyInit_ex) != nullptr);
}

void derive(World& world) {
  const Use use(world);
  EVP_PKEY* given = world.some_key();
  const Owned<EVP_PKEY> copy(use.copy ? EVP_PKEY_dup(given) : nullptr);
  const auto context = use.context();
  Data secret(66);
  std::size_t size = secret.size();
  // OpenSSL's own derivation crashes on a peer that has only a binary curve.
  std::size_t point_size = 0;
  const bool is_safe = group_of(given) != "sect163k1" ||
                       EVP_PKEY_get_octet_string_param(given, OSSL_PKEY_PARAM_PUB_KEY, nullptr, 0, &point_size) == 1;
  const bool is_derived = use.is_ec() && is_safe && EVP_PKEY_derive_init(context.get()) == 1 &&
                          EVP_PKEY_derive_set_peer_ex(context.get(), use.copy ? copy.get() : given, 0) == 1 &&
                          EVP_PKEY_derive(context.get(), secret.data(), &size) == 1;
  secret.resize(is_derived ? size : 0);
  report("derive" + use.where, is_derived, secret);
}

void encrypt_and_decrypt(World& world) {
  const Use use(world);
  const int padding = world.one_of({RSA_PKCS1_PADDING, RSA_PKCS1_OAEP_PADDING});
  Data text(16, 't');
  for (const auto& [init, run] :
       {std::pair(&EVP_PKEY_encrypt_init, &EVP_PKEY_encrypt), std::pair(&EVP_PKEY_decrypt_init, &EVP_PKEY_decrypt)}) {
    const auto context = use.context();
    Data out(128);
    std::size_t size = out.size();
    const bool is_done = !lacks_rsa_secret(use.key) && init(context.get()) == 1 &&
                         EVP_PKEY_CTX_set_rsa_padding(context.get(), padding) == 1 &&
                         run(context.get(), out.data(), &size, text.data(), text.size()) == 1;
    if (!is_done) return report("encrypt and decrypt" + use.where, 0);
    text.assign(out.data(), out.data() + size);
  }
  report("encrypt and decrypt" + use.where, 1, text);
}

// Convoy does not offer this, so its keys go to the default provider.
void encapsulate(World& world) {
  const Owned<EVP_PKEY> key(EVP_PKEY_dup(world.some_key()));
  const Owned<EVP_PKEY_CTX> context(key ? EVP_PKEY_CTX_new_from_pkey(nullptr, key.get(), nullptr) : nullptr);
  Data wrapped(256), secret(256);
  std::size_t wrapped_size = wrapped.size(), secret_size = secret.size();
  const bool is_done =
      key && EVP_PKEY_is_a(key.get(), "RSA") && EVP_PKEY_encapsulate_init(context.get(), nullptr) == 1 &&
      EVP_PKEY_CTX_set_kem_op(context.get(), "RSASVE") == 1 &&
      EVP_PKEY_encapsulate(context.get(), wrapped.data(), &wrapped_size, secret.data(), &secret_size) == 1;
  report("encapsulate", is_done, is_done ? wrapped : Data());
}

#if OPENSSL_VERSION_PREREQ(3, 4)
// The algorithm need not fit the key. A signature that is refused must not leave the one before it in force.
void use_message_api(World& world) {
  EVP_PKEY* key = world.some_key();
  const char* name = world.one_of({"ECDSA-SHA256", "ECDSA-SHA256", "RSA-SHA256", "RSA"});
  const bool is_then_refused = world.below(4) == 0;
  const Owned<EVP_SIGNATURE> algorithm(EVP_SIGNATURE_fetch(nullptr, name, nullptr));
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(nullptr, key, nullptr));
  const Data message(100, 'm');
  Data bytes(512);
  std::size_t size = bytes.size();
  const bool is_started =
      !lacks_rsa_secret(key) && EVP_PKEY_sign_message_init(context.get(), algorithm.get(), nullptr) == 1;
  const bool is_signed =
      is_started && EVP_PKEY_sign(context.get(), bytes.data(), &size, message.data(), message.size()) == 1;
  bytes.resize(is_signed ? size : 0);
  const bool is_ec = is_signed && EVP_PKEY_is_a(key, "EC");
  report(std::string("sign with ") + name, is_signed, is_ec ? Data() : bytes);
  if (is_ec) report("signed by its key", is_signed_by(key, "SHA256", message, bytes));
  if (!is_signed || EVP_PKEY_verify_message_init(context.get(), algorithm.get(), nullptr) != 1) return;

  EVP_PKEY_CTX_set_signature(context.get(), bytes.data(), bytes.size());
  int number = 0;
  const OSSL_PARAM refused[] = {OSSL_PARAM_int(OSSL_SIGNATURE_PARAM_SIGNATURE, &number), OSSL_PARAM_END};
  if (is_then_refused) report("set a refused signature", EVP_PKEY_CTX_set_params(context.get(), refused));
  EVP_PKEY_verify_message_update(context.get(), message.data(), message.size());
  report("verify message", EVP_PKEY_verify_message_final(context.get()));
}
#endif

}  // namespace

std::vector<Step*> operation_steps() {
  return {
    sign, sign, sign, sign, verify, verify, verify, verify, verify, derive, derive, derive, encrypt_and_decrypt,
        encapsulate, start_with_an_unknown_digest,
#if OPENSSL_VERSION_PREREQ(3, 4)
        use_message_api, use_message_api
#endif
  };
}

}  // namespace convoy::test
