// A key that computes through a method of the host's goes on doing so.
#include <dlfcn.h>

#include "test/provider/applications/signing.h"
#include "test/provider/applications/token.h"
#include "test/support/libraries.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

// Convoy starts in `early_` before the token's library is loaded, and in `late_` after.
class CustomMethods : public testing::TestWithParam<KeyKind> {
 protected:
  // Low-level keys belong to the thread's default library context.
  void SetUp() override {
    original_ = generate_key(reference_library(), GetParam());
    generate_key(early_.get(), kKeyKinds[0]);
    module_ = dlopen(build_file("test/libtoken.so").c_str(), RTLD_NOW);
    ASSERT_TRUE(module_) << dlerror();
    token_ = reinterpret_cast<decltype(&open_token)>(dlsym(module_, "open_token"))();
    earlier_default_ = OSSL_LIB_CTX_set0_default(late_.get());
  }

  void TearDown() override {
    RSA_set_default_method(RSA_PKCS1_OpenSSL());
    EC_KEY_set_default_method(EC_KEY_OpenSSL());
    OSSL_LIB_CTX_set0_default(earlier_default_);
    dlclose(module_);
  }

  static bool is_ec() { return GetParam().name == std::string_view("EC"); }

  // As a token's client makes it. Some give it a private half that is not the real one, and is never to be used.
  Owned<EVP_PKEY> key_on_token(bool has_private_half) {
    Owned<EVP_PKEY> key(EVP_PKEY_new());
    if (is_ec()) {
      token_->ec = const_cast<EC_KEY*>(EVP_PKEY_get0_EC_KEY(original_.get()));
      EC_KEY* const made = EC_KEY_new_by_curve_name(NID_X9_62_prime256v1);
      EC_KEY_set_public_key(made, EC_KEY_get0_public_key(token_->ec));
      if (has_private_half) EC_KEY_set_private_key(made, BN_value_one());
      EC_KEY_set_method(made, token_->ec_method);
      EVP_PKEY_assign_EC_KEY(key.get(), made);
    } else {
      token_->rsa = const_cast<RSA*>(EVP_PKEY_get0_RSA(original_.get()));
      RSA* const made = (has_private_half ? RSAPrivateKey_dup : RSAPublicKey_dup)(token_->rsa);
      RSA_set_method(made, token_->rsa_method);
      EVP_PKEY_assign_RSA(key.get(), made);
    }
    return key;
  }

  void expect_to_sign_on_token(EVP_PKEY* key) {
    const int before = token_->signatures;
    const Data signature = sign_sample(nullptr, key);
    EXPECT_EQ(token_->signatures, before + 1);
    EXPECT_TRUE(verifies_sample(reference_library(), original_.get(), signature));
  }

  const Owned<OSSL_LIB_CTX> early_ = new_convoy_library(), late_ = new_convoy_library();
  Owned<EVP_PKEY> original_;
  Token* token_ = nullptr;

 private:
  void* module_ = nullptr;
  OSSL_LIB_CTX* earlier_default_ = nullptr;
};

TEST_P(CustomMethods, OfOneKeyDoItsSigning) {
  const Counted counted;
  for (const bool has_private_half : {false, true}) expect_to_sign_on_token(key_on_token(has_private_half).get());
  EXPECT_EQ(counted.describe(), " nothing");
}

TEST_P(CustomMethods, ThatCameAfterConvoyDoTheSigningOrGiveAClearError) {
  OSSL_LIB_CTX_set0_default(early_.get());
  const Owned<EVP_PKEY> key = key_on_token(true);
  if (!is_ec() || OPENSSL_version_major() < 4) return expect_to_sign_on_token(key.get());
  const auto starts = [&](const char* query) {
    const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(nullptr, key.get(), query));
    return EVP_PKEY_sign_init(context.get()) == 1;
  };
  EXPECT_FALSE(starts(nullptr));
  EXPECT_NE(take_errors().find("provider=default"), std::string::npos);
  EXPECT_TRUE(starts("provider=default"));
}

TEST_P(CustomMethods, ThatAreTheDefaultAreNotBypassed) {
  OSSL_LIB_CTX_set0_default(early_.get());
  RSA_set_default_method(token_->rsa_method);
  EC_KEY_set_default_method(token_->ec_method);
  const Counted counted;
  for (const auto& key : {copy_key(nullptr, original_.get()), decoded_key(nullptr, original_.get())}) {
    expect_to_sign_on_token(key.get());
    EXPECT_TRUE(verifies_sample(nullptr, key.get(), sign_sample(reference_library(), original_.get())));
  }
  EXPECT_EQ(counted[GetParam().verification + std::string(".cpu")], 2U);
  EXPECT_EQ(counted[GetParam().signing + std::string(".cpu")], 2U);
}

INSTANTIATE_TEST_SUITE_P(Keys, CustomMethods, testing::ValuesIn(kKeyKinds), testing::PrintToStringParamName());

}  // namespace
}  // namespace convoy::test
