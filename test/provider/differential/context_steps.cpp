// Seeded random sequences of EVP calls, made on Convoy and on the default provider side by side.
#include <gtest/gtest.h>
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/rsa.h>

#include <array>
#include <functional>

#include "test/support/data.h"
#include "test/support/libraries.h"
#include "test/support/routes.h"
#include "test/support/rsa_keys.h"

namespace convoy::test {
namespace {

constexpr std::size_t kOurs = 0;
constexpr std::size_t kTheirs = 1;

OSSL_LIB_CTX* library_of(std::size_t side) { return side == kOurs ? convoy_library() : reference_library(); }

using KeyPair = std::array<Owned<EVP_PKEY>, 2>;

KeyPair on_both_sides(Owned<EVP_PKEY> key) { return {copy_key(convoy_library(), key.get()), std::move(key)}; }

// What a context says of one parameter, as text.
std::string parameter_of(EVP_PKEY_CTX* context, const char* name) {
  std::array<char, 64> text{};
  OSSL_PARAM wanted[] = {OSSL_PARAM_utf8_string(name, text.data(), text.size() - 1), OSSL_PARAM_END};
  return EVP_PKEY_CTX_get_params(context, wanted) > 0 ? text.data() : "(failed)";
}

constexpr const char* kParameters[] = {OSSL_SIGNATURE_PARAM_DIGEST, OSSL_SIGNATURE_PARAM_PAD_MODE,
                                       OSSL_SIGNATURE_PARAM_MGF1_DIGEST, OSSL_SIGNATURE_PARAM_PSS_SALTLEN};

int set_parameter(EVP_PKEY_CTX* context, const char* name, std::string value) {
  const OSSL_PARAM given[] = {OSSL_PARAM_utf8_string(name, value.data(), value.size()), OSSL_PARAM_END};
  return EVP_PKEY_CTX_set_params(context, given);
}

// A context on each side. Every step is taken on both, and must have the same result.
class Sequence {
 public:
  Sequence(const std::vector<KeyPair>& keys, std::uint64_t seed) : keys_(keys), random_(seed) {}

  void run(std::size_t steps) {
    using Step = void (Sequence::*)();
    constexpr Step kSteps[] = {&Sequence::set,    &Sequence::set,  &Sequence::get,    &Sequence::update,
                               &Sequence::update, &Sequence::copy, &Sequence::finish, &Sequence::finish,
                               &Sequence::finish, &Sequence::init, &Sequence::reinit};
    for (std::size_t step = 0; step < steps && !testing::Test::HasFailure(); ++step) {
      is_ready_ ? (this->*pick(kSteps))() : init();
      ERR_clear_error();
    }
  }

  std::size_t valid_signatures = 0;

 private:
  template <class Choices>
  auto pick(const Choices& choices) -> std::decay_t<decltype(choices[0])> {
    return choices[random_() % std::size(choices)];
  }
  bool one_in(std::size_t count) { return random_() % count == 0; }
  const char* some_digest() { return pick(std::array{"SHA256", "SHA256", "SHA1", "SHA384", "SHA3-256", "NONESUCH"}); }

  int on_both(const std::string& step, const std::function<int(std::size_t side)>& call) {
    story_ += step + "; ";
    const int ours = call(kOurs);
    const int theirs = call(kTheirs);
    EXPECT_EQ(ours, theirs) << story_;
    return theirs;
  }

  EVP_PKEY_CTX* context(std::size_t side) const {
    return hashing_[side] ? EVP_MD_CTX_get_pkey_ctx(hashing_[side].get()) : plain_[side].get();
  }

  void init() {
    key_ = &keys_[random_() % keys_.size()];
    is_signing_ = one_in(3);
    const bool is_hashing = !one_in(3);
    const bool is_final = one_in(3);
    story_ = std::string("new ") + EVP_PKEY_get0_type_name((*key_)[kTheirs].get()) + (is_final ? " final; " : "; ");
    for (const std::size_t side : {kOurs, kTheirs}) {
      hashing_[side].reset(is_hashing ? EVP_MD_CTX_new() : nullptr);
      if (is_hashing && is_final) EVP_MD_CTX_set_flags(hashing_[side].get(), EVP_MD_CTX_FLAG_FINALISE);
      plain_[side].reset(EVP_PKEY_CTX_new_from_pkey(library_of(side), (*key_)[side].get(), nullptr));
    }
    start(some_digest(), true);
  }

  void reinit() { start(one_in(2) ? some_digest() : nullptr, one_in(2)); }

  // What a context does after a failed init is unspecified, so the sequence then starts afresh.
  void start(const char* digest, bool with_key) {
    message_.clear();
    const std::string step = std::string(is_signing_ ? "sign_init " : "verify_init ") +
                             (!hashing_[kOurs] ? "plain"
                              : digest         ? digest
                                               : "again") +
                             (with_key ? " with key" : "");
    is_ready_ = 0 < on_both(step, [&](std::size_t side) {
                  if (!hashing_[side]) return (is_signing_ ? EVP_PKEY_sign_init : EVP_PKEY_verify_init)(context(side));
                  return (is_signing_ ? EVP_DigestSignInit_ex : EVP_DigestVerifyInit_ex)(
                      hashing_[side].get(), nullptr, digest, library_of(side), nullptr,
                      with_key ? (*key_)[side].get() : nullptr, nullptr);
                });
  }

  void set() {
    const char* name = pick(kParameters);
    std::string value = some_digest();
    if (name == kParameters[1]) value = pick(std::array{"pss", "pss", "pss", "pkcs1", "none", "x931"});
    if (name == kParameters[3]) value = pick(std::array{"digest", "max", "auto", "0", "20", "500"});
    on_both(name + ("=" + value), [&](std::size_t side) { return set_parameter(context(side), name, value); });
  }

  void get() {
    for (const char* name : kParameters) {
      EXPECT_EQ(parameter_of(context(kOurs), name), parameter_of(context(kTheirs), name)) << story_ << name;
    }
  }

  // The sizes lie on both sides of the longest message that Convoy keeps unhashed.
  void update() {
    if (!hashing_[kOurs]) return;
    const Data part = random_data(random_, pick(std::array{0, 1, 64, 200, 9000, 16'384}));
    const int result = on_both("update " + std::to_string(part.size()), [&](std::size_t side) {
      return (is_signing_ ? EVP_DigestSignUpdate : EVP_DigestVerifyUpdate)(hashing_[side].get(), part.data(),
                                                                           part.size());
    });
    if (result > 0) message_.insert(message_.end(), part.begin(), part.end());
  }

  // Goes on with the copy, and frees the original.
  void copy() {
    is_ready_ = 0 < on_both("copy", [&](std::size_t side) {
                  plain_[side].reset(EVP_PKEY_CTX_dup(plain_[side].get()));
                  if (!hashing_[side]) return plain_[side] ? 1 : 0;
                  const Owned<EVP_MD_CTX> original = std::exchange(hashing_[side], Owned<EVP_MD_CTX>(EVP_MD_CTX_new()));
                  return EVP_MD_CTX_copy_ex(hashing_[side].get(), original.get());
                });
  }

  void finish() {
    const Data digest = next_digest();
    is_signing_ ? sign(digest) : verify(digest);
  }

  Data next_digest() {
    Data digest(EVP_MAX_MD_SIZE);
    std::size_t size = pick(std::array{20, 32, 36});
    if (!hashing_[kOurs]) message_ = random_data(random_, 8);
    const std::string name = parameter_of(context(kTheirs), OSSL_SIGNATURE_PARAM_DIGEST);
    if (!EVP_Q_digest(reference_library(), name.c_str(), nullptr, message_.data(), message_.size(), digest.data(),
                      &size)) {
      digest = random_data(random_, pick(std::array{20, 32, 36}));
    } else {
      digest.resize(!hashing_[kOurs] && one_in(8) ? size - 1 : size);
    }
    return digest;
  }

  // A third context of the default provider's, with the parameters that the sequence has come to.
  Owned<EVP_PKEY_CTX> witness(int (*initialise)(EVP_PKEY_CTX*)) const {
    Owned<EVP_PKEY_CTX> made(EVP_PKEY_CTX_new_from_pkey(reference_library(), (*key_)[kTheirs].get(), nullptr));
    initialise(made.get());
    for (const char* name : kParameters) {
      const std::string value = parameter_of(context(kTheirs), name);
      if (!value.empty()) set_parameter(made.get(), name, value);
    }
    return made;
  }

  void verify(const Data& digest) {
    Data signature(EVP_PKEY_get_size((*key_)[kTheirs].get()), 1);
    std::size_t size = signature.size();
    EVP_PKEY_sign(witness(EVP_PKEY_sign_init).get(), signature.data(), &size, digest.data(), digest.size());
    if (one_in(4)) signature[random_() % 64] ^= 1;
    if (one_in(12)) --size;
    valid_signatures +=
        1 == on_both("verify", [&](std::size_t side) {
          return hashing_[side] ? EVP_DigestVerifyFinal(hashing_[side].get(), signature.data(), size)
                                : EVP_PKEY_verify(context(side), signature.data(), size, digest.data(), digest.size());
        });
  }

  // Signatures may be randomised, so it is the witness's verdicts on them that must be the same.
  void sign(const Data& digest) {
    const std::size_t room = one_in(8) ? 10 : 300;
    const bool asks_only_size = one_in(8);
    valid_signatures +=
        2 == on_both("sign into " + std::to_string(room), [&](std::size_t side) {
          Data signature(room);
          std::uint8_t* out = asks_only_size ? nullptr : signature.data();
          std::size_t size = room;
          const int result = hashing_[side] ? EVP_DigestSignFinal(hashing_[side].get(), out, &size)
                                            : EVP_PKEY_sign(context(side), out, &size, digest.data(), digest.size());
          if (result != 1) return result;
          if (asks_only_size) return static_cast<int>(size);
          return EVP_PKEY_verify(witness(EVP_PKEY_verify_init).get(), out, size, digest.data(), digest.size()) == 1 ? 2
                                                                                                                    : 1;
        });
  }

  const std::vector<KeyPair>& keys_;
  Random random_;
  std::string story_;

  const KeyPair* key_ = nullptr;
  std::array<Owned<EVP_MD_CTX>, 2> hashing_;  // Null for EVP_PKEY_sign and EVP_PKEY_verify.
  std::array<Owned<EVP_PKEY_CTX>, 2> plain_;
  bool is_ready_ = false;
  bool is_signing_ = false;
  Data message_;
};

// The emulator is slow, and the other routes show as much of the provider.
void expect_agreement(const std::vector<KeyPair>& keys, std::initializer_list<std::string> operations) {
  const std::size_t sequences = route() == "cuda" ? 3 : 60;
  const Counted counted;
  std::size_t valid_signatures = 0;
  for (std::uint64_t seed = 0; seed < sequences; ++seed) {
    SCOPED_TRACE(seed);
    Sequence sequence(keys, seed);
    sequence.run(100);
    valid_signatures += sequence.valid_signatures;
  }
  EXPECT_GT(valid_signatures, 5 * sequences);
  for (const std::string& operation : operations) EXPECT_GT(counted[operation + "." + route()], sequences) << operation;
  EXPECT_EQ(counted["device_faults"], 0U);
}

TEST(Sequences, OfEcdsaCallsAgreeWithTheDefaultProvider) {
  std::vector<KeyPair> keys;
  for (const char* curve : {"P-256", "P-256", "P-256", "P-384"}) {
    keys.push_back(on_both_sides(Owned<EVP_PKEY>(EVP_PKEY_Q_keygen(reference_library(), nullptr, "EC", curve))));
  }
  expect_agreement(keys, {"ecdsa_verify"});
}

TEST(Sequences, OfRsaCallsAgreeWithTheDefaultProvider) {
  std::vector<KeyPair> keys;
  for (const char* type : {"RSA", "RSA", "RSA-PSS"}) {
    keys.push_back(on_both_sides(rsa_pkey(rsa_key(1024), reference_library(), EVP_PKEY_KEYPAIR, type)));
  }
  expect_agreement(keys, {"rsa_public", "rsa_private"});
}

}  // namespace
}  // namespace convoy::test
