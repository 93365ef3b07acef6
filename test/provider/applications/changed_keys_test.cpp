// An EC key whose point is replaced after use is never the old key again, whichever provider holds it.
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/provider.h>

#include <functional>

#include "test/provider/applications/signing.h"
#include "test/support/callers.h"
#include "test/support/libraries.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

class ChangedKeys : public testing::Test {
 protected:
  struct Signer {
    Owned<EVP_PKEY> pair = generate_key(reference_library(), kKeyKinds[0]);
    Data signature = sign_sample(reference_library(), pair.get());

    Owned<EVP_PKEY> decoded() const { return decoded_key(convoy_library(), pair.get(), EVP_PKEY_PUBLIC_KEY); }
    Owned<EVP_PKEY> imported() const { return copy_key(convoy_library(), pair.get(), EVP_PKEY_PUBLIC_KEY); }

    // The default provider holds this one, and Convoy gets a copy.
    Owned<EVP_PKEY> pinned() const {
      return copy_key(convoy_library(), pair.get(), EVP_PKEY_PUBLIC_KEY, "provider=default");
    }

    void put_point_into(EVP_PKEY* key) const { copy_point(key, pair.get()); }
    bool is_verified_by(EVP_PKEY* key) const { return verifies_sample(convoy_library(), key, signature); }
  };

  static Owned<EVP_PKEY_CTX> context_for(EVP_PKEY* key, const char* query = nullptr) {
    return Owned<EVP_PKEY_CTX>(EVP_PKEY_CTX_new_from_pkey(convoy_library(), key, query));
  }

  // Empty after an error.
  static Data shared_secret(OSSL_LIB_CTX* library, EVP_PKEY* own, EVP_PKEY* peer) {
    const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(library, own, nullptr));
    Data secret(32);
    std::size_t size = secret.size();
    const bool is_derived = EVP_PKEY_derive_init(context.get()) == 1 &&
                            EVP_PKEY_derive_set_peer(context.get(), peer) == 1 &&
                            EVP_PKEY_derive(context.get(), secret.data(), &size) == 1;
    return is_derived ? secret : Data();
  }

  // Convoy's copy of it holds the old point.
  Owned<EVP_PKEY> changed_key() const {
    Owned<EVP_PKEY> key = old_.pinned();
    EXPECT_TRUE(old_.is_verified_by(key.get()));
    new_.put_point_into(key.get());
    return key;
  }

  // OpenSSL copies a key to compare it with this one, and then answers by itself.
  static Owned<EVP_PKEY> empty_key() {
    Owned<EVP_PKEY> empty(EVP_PKEY_new());
    EVP_KEYMGMT* management = EVP_KEYMGMT_fetch(convoy_library(), "EC", nullptr);
    EXPECT_EQ(EVP_PKEY_set_type_by_keymgmt(empty.get(), management), 1);
    EVP_KEYMGMT_free(management);
    return empty;
  }

  // Early versions give no sign of where a comparison begins, so one with a stale copy is an error there.
  static bool is_early() { return OpenSSL_version_num() == 0x30000000; }
  static int unless_early(int answer) { return is_early() ? -2 : answer; }

  void TearDown() override { ERR_clear_error(); }

  const Signer old_, new_;
};

TEST_F(ChangedKeys, VerifyOnlyTheNewSigner) {
  for (const Owned<EVP_PKEY>& key : {old_.decoded(), old_.imported()}) {
    const Counted counted;
    EXPECT_TRUE(old_.is_verified_by(key.get()));
    new_.put_point_into(key.get());
    EXPECT_FALSE(old_.is_verified_by(key.get()));
    EXPECT_TRUE(new_.is_verified_by(key.get()));
    EXPECT_TRUE(counted.offloaded("ecdsa_verify", 3));
  }
}

TEST_F(ChangedKeys, AreNewToAContextThatWasInitialisedBefore) {
  for (const Owned<EVP_PKEY>& key : {old_.decoded(), old_.imported(), generate_key(convoy_library(), kKeyKinds[0])}) {
    const Owned<EVP_MD_CTX> early[] = {start_verifying(convoy_library(), key.get()),
                                       start_verifying(convoy_library(), key.get())};
    new_.put_point_into(key.get());
    const Counted counted;
    EXPECT_FALSE(accepts_sample(early[0].get(), old_.signature));
    EXPECT_TRUE(accepts_sample(early[1].get(), new_.signature));
    EXPECT_TRUE(counted.offloaded("ecdsa_verify", 2));
  }
}

TEST_F(ChangedKeys, AreTheNewPeerOfAKeyExchange) {
  const auto own = generate_key(convoy_library(), kKeyKinds[0]), peer = old_.decoded();
  EXPECT_EQ(shared_secret(convoy_library(), own.get(), peer.get()).size(), 32U);
  new_.put_point_into(peer.get());
  const Data secret = shared_secret(convoy_library(), own.get(), peer.get());
  EXPECT_EQ(secret,
            shared_secret(reference_library(), new_.pair.get(), copy_key(reference_library(), own.get()).get()));
  EXPECT_EQ(secret.size(), 32U);
}

#if OPENSSL_VERSION_PREREQ(3, 2)
class ChangedRecipients : public ChangedKeys {
 protected:
  // Null after an error. The ephemeral key is always the same.
  static Owned<EVP_PKEY_CTX> start_encapsulating(OSSL_LIB_CTX* library, EVP_PKEY* recipient, EVP_PKEY* sender) {
    char mode[] = OSSL_KEM_PARAM_OPERATION_DHKEM;
    Data seed(32, 7);
    const OSSL_PARAM given[] = {OSSL_PARAM_construct_utf8_string(OSSL_KEM_PARAM_OPERATION, mode, 0),
                                OSSL_PARAM_octet_string(OSSL_KEM_PARAM_IKME, seed.data(), seed.size()), OSSL_PARAM_END};
    Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(library, recipient, nullptr));
    const int result = sender ? EVP_PKEY_auth_encapsulate_init(context.get(), sender, given)
                              : EVP_PKEY_encapsulate_init(context.get(), given);
    return result == 1 ? std::move(context) : nullptr;
  }

  Data secret_of(const Owned<EVP_PKEY_CTX>& context) {
    Data secret(32);
    std::size_t wrapped_size = wrapped_.size(), size = secret.size();
    EXPECT_EQ(EVP_PKEY_encapsulate(context.get(), wrapped_.data(), &wrapped_size, secret.data(), &size), 1);
    return secret;
  }

  // Of the last secret.
  Data decapsulate(EVP_PKEY* recipient, EVP_PKEY* sender) const {
    const auto context = context_for(recipient);
    Data secret(32);
    std::size_t size = secret.size();
    EXPECT_EQ(sender ? EVP_PKEY_auth_decapsulate_init(context.get(), sender, nullptr)
                     : EVP_PKEY_decapsulate_init(context.get(), nullptr),
              1);
    EXPECT_EQ(EVP_PKEY_CTX_set_kem_op(context.get(), OSSL_KEM_PARAM_OPERATION_DHKEM), 1);
    EXPECT_EQ(EVP_PKEY_decapsulate(context.get(), secret.data(), &size, wrapped_.data(), wrapped_.size()), 1);
    return secret;
  }

 private:
  Data wrapped_ = Data(65);
};

TEST_F(ChangedRecipients, GetSecretsThatOnlyTheNewKeyOpens) {
  const Signer sender;
  const auto new_pair = copy_key(convoy_library(), new_.pair.get());
  for (EVP_PKEY* const original : {static_cast<EVP_PKEY*>(nullptr), sender.pair.get()}) {
    const auto key = old_.decoded(), ours = original ? copy_key(convoy_library(), original) : nullptr;
    const auto early = start_encapsulating(convoy_library(), key.get(), ours.get());
    new_.put_point_into(key.get());
    const Data expected = secret_of(start_encapsulating(reference_library(), new_.pair.get(), original));
    EXPECT_EQ(secret_of(early), expected);
    EXPECT_EQ(secret_of(start_encapsulating(convoy_library(), key.get(), ours.get())), expected);
    EXPECT_EQ(decapsulate(new_pair.get(), ours.get()), expected);
  }
}

// The sender is copied after the recipient, but only the first time.
TEST_F(ChangedRecipients, ThatTheDefaultProviderHoldsAreRefusedAndNeverStale) {
  const auto key = changed_key(), unchanged = old_.pinned();
  const auto sender = generate_key(convoy_library(), kKeyKinds[0], "provider=default");
  for (EVP_PKEY* const each : {sender.get(), sender.get(), static_cast<EVP_PKEY*>(nullptr)}) {
    EXPECT_FALSE(start_encapsulating(convoy_library(), key.get(), each));
    EXPECT_NE(take_errors().find("EVP_PKEY_dup"), std::string::npos);
  }
  EXPECT_TRUE(start_encapsulating(convoy_library(), unchanged.get(), sender.get()));
}
#endif

// An export to the program is no copy that could go stale.
TEST_F(ChangedKeys, AreExportedAsTheyAreNow) {
  const auto key = old_.decoded();
  for (const Signer* signer : {&old_, &new_, &old_}) {
    signer->put_point_into(key.get());
    for (const int part : {EVP_PKEY_PUBLIC_KEY, EVP_PKEY_KEYPAIR}) {
      EXPECT_EQ(EVP_PKEY_eq(copy_key(reference_library(), key.get(), part).get(), signer->pair.get()), 1);
    }
  }
}

TEST_F(ChangedKeys, EqualOnlyTheNewKeyOfTheOtherProvider) {
  for (const bool is_pinned : {true, false}) {
    const auto make = [](const Signer& signer, bool pins) { return pins ? signer.pinned() : signer.decoded(); };
    const auto key = make(old_, is_pinned), before = make(old_, !is_pinned), after = make(new_, !is_pinned);
    EXPECT_EQ(EVP_PKEY_eq(key.get(), before.get()), 1);
    new_.put_point_into(key.get());
    EXPECT_EQ(EVP_PKEY_eq(key.get(), before.get()), is_pinned ? unless_early(0) : 0);
    EXPECT_EQ(EVP_PKEY_eq(key.get(), after.get()), is_pinned ? unless_early(1) : 1);
    EXPECT_EQ(EVP_PKEY_eq(copy_key(reference_library(), key.get(), EVP_PKEY_PUBLIC_KEY).get(), new_.pair.get()), 1);
  }
}

// OpenSSL 3.0.0 checks Convoy's copy, and later versions the key itself.
TEST_F(ChangedKeys, AreCheckedAsTheyAreNow) {
  const auto key = copy_key(reference_library(), old_.pair.get());
  const auto context = context_for(key.get());
  EXPECT_EQ(EVP_PKEY_pairwise_check(context.get()), 1);
  new_.put_point_into(key.get());
  EXPECT_EQ(EVP_PKEY_pairwise_check(context.get()), 0);
}

// The default provider would be given its stale copy, and the query rules Convoy out.
TEST_F(ChangedKeys, ThatConvoyHoldsAreRefusedToTheDefaultProviderAndNeverStale) {
  const auto starts = [](EVP_PKEY* used) {
    return EVP_PKEY_verify_init(context_for(used, "provider=default").get()) == 1;
  };
  for (const Owned<EVP_PKEY>& key : {old_.decoded(), old_.imported()}) {
    EXPECT_TRUE(starts(key.get()));
    EXPECT_EQ(EVP_PKEY_set_utf8_string_param(key.get(), OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT, "compressed"), 1);
    EXPECT_TRUE(starts(key.get())) << "that changes only how the key is written";
    new_.put_point_into(key.get());
    EXPECT_FALSE(starts(key.get()));
    EXPECT_TRUE(starts(Owned<EVP_PKEY>(EVP_PKEY_dup(key.get())).get()));
    EXPECT_TRUE(new_.is_verified_by(key.get()));
  }
}

TEST_F(ChangedKeys, ThatTheDefaultProviderHoldsAreRefusedByConvoyAndNeverStale) {
  const auto key = changed_key(), own = generate_key(convoy_library(), kKeyKinds[0]);
  EXPECT_FALSE(start_verifying(convoy_library(), key.get()));
  EXPECT_NE(take_errors().find("EVP_PKEY_dup"), std::string::npos);
  EXPECT_EQ(shared_secret(convoy_library(), own.get(), key.get()), Data());
  in_threads(8, [&](std::size_t) { EXPECT_FALSE(start_verifying(convoy_library(), key.get())); });

  const Counted counted;
  EXPECT_TRUE(new_.is_verified_by(Owned<EVP_PKEY>(EVP_PKEY_dup(key.get())).get()));
  EXPECT_TRUE(counted.offloaded("ecdsa_verify", 1));
}

TEST_F(ChangedKeys, AreNotMistakenForAKeyThatWasImportedOverAnother) {
  const auto key = old_.pinned(), other = new_.imported();
  OSSL_PARAM* exported = nullptr;
  EVP_PKEY_todata(old_.pair.get(), EVP_PKEY_PUBLIC_KEY, &exported);
  const Owned<OSSL_PARAM> parameters(exported);
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_name(convoy_library(), "EC", nullptr));
  EVP_PKEY* replaced = other.get();
  ASSERT_EQ(EVP_PKEY_fromdata_init(context.get()), 1);
  ASSERT_EQ(EVP_PKEY_fromdata(context.get(), &replaced, EVP_PKEY_PUBLIC_KEY, exported), 1);

  EXPECT_EQ(EVP_PKEY_eq(key.get(), replaced), 1);
  new_.put_point_into(key.get());
  EXPECT_EQ(EVP_PKEY_eq(key.get(), replaced), unless_early(0));
}

TEST_F(ChangedKeys, LendNoCurveToAnotherKeyAfterAComparisonWithAnEmptyOne) {
  const auto changed = changed_key(), ours = old_.imported(), empty = empty_key();
  const Owned<EVP_PKEY> bystander(EVP_PKEY_Q_keygen(reference_library(), nullptr, "EC", "P-384"));
  EXPECT_EQ(EVP_PKEY_parameters_eq(bystander.get(), ours.get()), 0);
  EXPECT_NE(EVP_PKEY_parameters_eq(changed.get(), empty.get()), 1);
  EXPECT_EQ(EVP_PKEY_parameters_eq(bystander.get(), ours.get()), 0);
}

// In each of these OpenSSL copies the changed key, on some version, and then calls no provider.
TEST_F(ChangedKeys, LendNoPointToAnotherKeyAfterACallThatOpenSslAbandons) {
  const auto changed = changed_key(), bystander = old_.pinned(), empty = empty_key();
  const auto compare = [&] { return EVP_PKEY_eq(changed.get(), empty.get()); };
  const auto start_encrypting = [&] {
    const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(convoy_library(), changed.get(), nullptr));
    return EVP_PKEY_encrypt_init(context.get());
  };
  const Counted counted;
  EXPECT_TRUE(old_.is_verified_by(bystander.get()));
  const auto expect_unharmed_by = [&](const std::function<int()>& abandoned, bool may_fail_once) {
    EXPECT_NE(abandoned(), 1);
    EXPECT_FALSE(new_.is_verified_by(bystander.get()));
    EXPECT_NE(abandoned(), 1);
    EXPECT_TRUE(old_.is_verified_by(bystander.get()) || (may_fail_once && old_.is_verified_by(bystander.get())));
  };
  expect_unharmed_by(compare, is_early());
  expect_unharmed_by(start_encrypting, false);
  EXPECT_TRUE(counted.offloaded("ecdsa_verify", is_early() ? 4 : 5));
}

// OpenSSL asks no provider about the second key if the first has no point, so nothing comes between the two copies.
TEST_F(ChangedKeys, LendNoPointToAKeyWithoutOneAfterAComparisonWithAnEmptyKey) {
  const auto changed = changed_key(), ours = new_.imported(), empty = empty_key();
  const Owned<EVP_PKEY> bystander(EVP_PKEY_new());
  ASSERT_STREQ(OSSL_PROVIDER_get0_name(EVP_PKEY_get0_provider(ours.get())),
               "convoy");  // No counter shows a comparison.
  ASSERT_EQ(EVP_PKEY_copy_parameters(bystander.get(), old_.pair.get()), 1);
  EXPECT_EQ(EVP_PKEY_eq(bystander.get(), ours.get()), 0);
  EXPECT_NE(EVP_PKEY_eq(changed.get(), empty.get()), 1);
  EXPECT_EQ(EVP_PKEY_eq(bystander.get(), ours.get()), 0);
}

// Each of these makes OpenSSL import a copy of the other key, and free it with no use between.
TEST_F(ChangedKeys, AreNotConfusedWithACopyThatWasNeverUsed) {
  const auto bystander = old_.pinned();
  const auto expect_unharmed = [&] {
    const Counted counted;
    EXPECT_FALSE(new_.is_verified_by(bystander.get()));
    EXPECT_TRUE(old_.is_verified_by(bystander.get()));
    EXPECT_TRUE(counted.offloaded("ecdsa_verify", 2));
  };
  expect_unharmed();

  new_.imported();
  expect_unharmed();

  Owned<EVP_PKEY> legacy(EVP_PKEY_new());
  EVP_PKEY_assign_EC_KEY(legacy.get(), EVP_PKEY_get1_EC_KEY(new_.decoded().get()));
  EVP_PKEY_CTX_free(
      EVP_PKEY_CTX_dup(Owned<EVP_PKEY_CTX>(EVP_PKEY_CTX_new_from_pkey(convoy_library(), legacy.get(), nullptr)).get()));
  legacy.reset();
  expect_unharmed();

  const auto changed = changed_key();
  const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
  EXPECT_NE(EVP_DigestVerifyInit_ex(context.get(), nullptr, "NO-SUCH-DIGEST", convoy_library(), nullptr, changed.get(),
                                    nullptr),
            1);
  expect_unharmed();

#if OPENSSL_VERSION_PREREQ(3, 4)
  for (const char* name : {"RSA", "RSA-SHA256"}) {
    SCOPED_TRACE(name);
    const Owned<EVP_SIGNATURE> unfit(EVP_SIGNATURE_fetch(convoy_library(), name, "provider=convoy"));
    const Owned<EVP_PKEY_CTX> refused(EVP_PKEY_CTX_new_from_pkey(convoy_library(), changed.get(), nullptr));
    EXPECT_EQ(EVP_PKEY_verify_init_ex2(refused.get(), unfit.get(), nullptr), -2);
    expect_unharmed();
  }
#endif
}

TEST_F(ChangedKeys, AreNewToEveryThread) {
  constexpr std::size_t kThreads = 8;
  const auto key = old_.decoded();
  const Counted counted;
  in_threads(kThreads, [&](std::size_t) { EXPECT_TRUE(old_.is_verified_by(key.get())); });
  new_.put_point_into(key.get());
  in_threads(kThreads, [&](std::size_t) { EXPECT_TRUE(new_.is_verified_by(key.get())); });
  EXPECT_TRUE(counted.offloaded("ecdsa_verify", 2 * kThreads));
}

}  // namespace
}  // namespace convoy::test
