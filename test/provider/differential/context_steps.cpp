// Calls on one signature context, in any order: parameters, parts of a message, copies, ends and new starts.
#include <openssl/core_names.h>

#include <algorithm>
#include <array>
#include <utility>

#include "test/provider/differential/world.h"

namespace convoy::test {
namespace {

constexpr std::array kParameters = {OSSL_SIGNATURE_PARAM_DIGEST, OSSL_SIGNATURE_PARAM_PAD_MODE,
                                    OSSL_SIGNATURE_PARAM_MGF1_DIGEST, OSSL_SIGNATURE_PARAM_PSS_SALTLEN};

int set_parameter(EVP_PKEY_CTX* context, const char* name, std::string value) {
  const OSSL_PARAM given[] = {OSSL_PARAM_utf8_string(name, value.data(), value.size()), OSSL_PARAM_END};
  return EVP_PKEY_CTX_set_params(context, given);
}

class ContextUser {
 public:
  explicit ContextUser(World& world) : world_(world) {}

  // What a context does after a failed init or copy is unspecified, so a new one is made then.
  void step() {
    using Self = ContextUser;
    const auto next = world_.one_of({&Self::set, &Self::set, &Self::get, &Self::update, &Self::update, &Self::copy,
                                     &Self::finish, &Self::finish, &Self::finish, &Self::init, &Self::init_again});
    is_ready_ ? (this->*next)() : init();
  }

 private:
  bool one_in(std::size_t count) { return world_.below(count) == 0; }
  const char* some_digest() { return world_.one_of({"SHA256", "SHA256", "SHA1", "SHA384", "SHA3-256", "NONESUCH"}); }
  Data some_bytes(std::initializer_list<std::size_t> sizes) {
    Data bytes(world_.one_of(sizes));
    std::ranges::generate(bytes, [&] { return static_cast<std::uint8_t>(world_.random()); });
    return bytes;
  }

  EVP_PKEY_CTX* context() const { return hashing_ ? EVP_MD_CTX_get_pkey_ctx(hashing_.get()) : plain_.get(); }

  std::string parameter(const char* name) const {
    std::array<char, 64> text{};
    OSSL_PARAM wanted[] = {OSSL_PARAM_utf8_string(name, text.data(), text.size() - 1), OSSL_PARAM_END};
    return EVP_PKEY_CTX_get_params(context(), wanted) > 0 ? text.data() : "(failed)";
  }

  void init() {
    key_ = world_.some_key();
    is_signing_ = one_in(3);
    hashing_.reset(one_in(3) ? nullptr : EVP_MD_CTX_new());
    const bool is_final = hashing_ && one_in(3);
    if (is_final) EVP_MD_CTX_set_flags(hashing_.get(), EVP_MD_CTX_FLAG_FINALISE);
    plain_.reset(EVP_PKEY_CTX_new_from_pkey(nullptr, key_, nullptr));
    report(is_final ? "new context, final" : "new context", plain_ != nullptr);
    start(some_digest(), key_);
  }

  void init_again() {
    const char* const digest = one_in(2) ? some_digest() : nullptr;
    start(digest, one_in(2) ? key_ : nullptr);
  }

  void start(const char* digest, EVP_PKEY* key) {
    message_.clear();
    const int result = hashing_ ? (is_signing_ ? EVP_DigestSignInit_ex : EVP_DigestVerifyInit_ex)(
                                      hashing_.get(), nullptr, digest, nullptr, nullptr, key, nullptr)
                                : (is_signing_ ? EVP_PKEY_sign_init : EVP_PKEY_verify_init)(context());
    const std::string how = !hashing_ ? "plain" : digest ? digest : "again";
    report((is_signing_ ? "start signing " : "start verifying ") + how + (key ? " with key" : ""), result);
    is_ready_ = result > 0;
  }

  void set() {
    const std::size_t which = world_.below(kParameters.size());
    const std::string value = which == 1   ? world_.one_of({"pss", "pss", "pss", "pkcs1", "none", "x931"})
                              : which == 3 ? world_.one_of({"digest", "max", "auto", "0", "20", "500"})
                                           : some_digest();
    report(kParameters[which] + (" " + value), set_parameter(context(), kParameters[which], value));
  }

  void get() {
    for (const char* name : kParameters) report(name + (" is " + parameter(name)), 1);
  }

  // The sizes lie on both sides of the longest message that Convoy keeps unhashed.
  void update() {
    if (!hashing_) return;
    const Data part = some_bytes({0, 1, 64, 200, 9000, 16'384});
    const int result =
        (is_signing_ ? EVP_DigestSignUpdate : EVP_DigestVerifyUpdate)(hashing_.get(), part.data(), part.size());
    report("update " + std::to_string(part.size()), result);
    if (result > 0) message_.insert(message_.end(), part.begin(), part.end());
  }

  // Goes on with the copy, and frees the original.
  void copy() {
    plain_.reset(EVP_PKEY_CTX_dup(plain_.get()));
    is_ready_ = plain_ != nullptr;
    if (hashing_) {
      const Owned<EVP_MD_CTX> original = std::exchange(hashing_, Owned<EVP_MD_CTX>(EVP_MD_CTX_new()));
      is_ready_ = EVP_MD_CTX_copy_ex(hashing_.get(), original.get()) == 1;
    }
    report("copy", is_ready_);
  }

  void finish() {
    const Data digest = next_digest();
    is_signing_ ? sign(digest) : verify(digest);
  }

  Data next_digest() {
    Data digest(EVP_MAX_MD_SIZE);
    std::size_t size = 0;
    if (!hashing_) message_ = some_bytes({8});
    const std::string name = parameter(OSSL_SIGNATURE_PARAM_DIGEST);
    if (!EVP_Q_digest(nullptr, name.c_str(), nullptr, message_.data(), message_.size(), digest.data(), &size)) {
      return some_bytes({20, 32, 36});
    }
    digest.resize(!hashing_ && one_in(8) ? size - 1 : size);
    return digest;
  }

  // A context of the default provider's, with the parameters that this one has come to.
  Owned<EVP_PKEY_CTX> witness(int (*initialise)(EVP_PKEY_CTX*)) const {
    Owned<EVP_PKEY_CTX> made(EVP_PKEY_CTX_new_from_pkey(nullptr, key_, "provider=default"));
    initialise(made.get());
    for (const char* name : kParameters) {
      if (const std::string value = parameter(name); !value.empty()) set_parameter(made.get(), name, value);
    }
    return made;
  }

  void verify(const Data& digest) {
    Data signature(EVP_PKEY_get_size(key_), 1);
    std::size_t size = signature.size();
    const auto signer = witness(EVP_PKEY_sign_init);
    reseed(static_cast<unsigned>(world_.random()));
    EVP_PKEY_sign(signer.get(), signature.data(), &size, digest.data(), digest.size());
    if (one_in(4)) signature[world_.below(64)] ^= 1;
    if (one_in(12)) --size;
    report("finish verifying", hashing_
                                   ? EVP_DigestVerifyFinal(hashing_.get(), signature.data(), size)
                                   : EVP_PKEY_verify(context(), signature.data(), size, digest.data(), digest.size()));
  }

  // Signatures may be randomised, so it is the witness's verdict on one that is printed.
  void sign(const Data& digest) {
    Data signature(one_in(8) ? 10 : 300);
    std::uint8_t* const out = one_in(8) ? nullptr : signature.data();
    std::size_t size = signature.size();
    const int result = hashing_ ? EVP_DigestSignFinal(hashing_.get(), out, &size)
                                : EVP_PKEY_sign(context(), out, &size, digest.data(), digest.size());
    report("sign into " + std::to_string(signature.size()), result);
    if (result != 1) return;
    if (!out) return report("size", static_cast<int>(size));
    report("valid", EVP_PKEY_verify(witness(EVP_PKEY_verify_init).get(), out, size, digest.data(), digest.size()) == 1);
  }

  World& world_;
  EVP_PKEY* key_ = nullptr;
  Owned<EVP_MD_CTX> hashing_;  // Null for EVP_PKEY_sign and EVP_PKEY_verify.
  Owned<EVP_PKEY_CTX> plain_;
  bool is_ready_ = false;
  bool is_signing_ = false;
  Data message_;
};

}  // namespace

void use_contexts(World& world, int steps) {
  ContextUser user(world);
  for (int step = 0; step < steps; ++step) user.step();
}

}  // namespace convoy::test
