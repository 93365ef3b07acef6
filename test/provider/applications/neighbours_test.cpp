// Convoy beside other providers and settings, loaded before the default provider and after it.
#include <openssl/rand.h>
#include <openssl/rsa.h>
#include <unistd.h>

#include <fstream>

#include "test/provider/applications/hsm.h"
#include "test/provider/applications/signing.h"
#include "test/support/libraries.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

class Neighbours : public testing::TestWithParam<std::tuple<KeyKind, bool>> {
 protected:
  static const KeyKind& kind() { return std::get<0>(GetParam()); }
  static bool is_convoy_first() { return std::get<1>(GetParam()); }

  // The lines that list Convoy, the default provider and perhaps another, in this run's order.
  static std::string beside(const std::string& neighbour = "") {
    const std::string others = "default = active\n" + (neighbour.empty() ? "" : neighbour + " = active\n");
    return is_convoy_first() ? "convoy = convoy\n" + others : others + "convoy = convoy\n";
  }

  // `sections` adds lines to the list of sections, which may name hash_drbg.
  static Owned<OSSL_LIB_CTX> configured(const std::string& providers = beside(), const std::string& sections = "") {
    const std::string path = testing::TempDir() + "convoy-neighbours-" + std::to_string(getpid()) + ".cnf";
    std::ofstream(path) << "config_diagnostics = 1\nopenssl_conf = sections\n"
                        << "[sections]\nproviders = providers\nalg_section = algorithms\n"
                        << sections << "[providers]\n"
                        << providers << "[convoy]\nactivate = 1\nmodule = \"" << build_file("convoy.so") << "\"\n"
                        << "[active]\nactivate = 1\n"
                        << "[algorithms]\ndefault_properties = ?provider=convoy\n"
                        << "[hash_drbg]\nrandom = HASH-DRBG\ndigest = SHA256\n";
    Owned<OSSL_LIB_CTX> library(OSSL_LIB_CTX_new());
    OSSL_PROVIDER_add_builtin(library.get(), "hsm", start_hsm);
    EXPECT_EQ(OSSL_LIB_CTX_load_config(library.get(), path.c_str()), 1) << take_errors();
    unlink(path.c_str());
    return library;
  }

  static void expect_offloading(OSSL_LIB_CTX* library) {
    const Owned<EVP_PKEY> key = generate_key(library, kind());
    const Owned<EVP_PKEY> original = copy_key(reference_library(), key.get());
    expect_offloaded_signing(library, kind(), key.get(), original.get());
    expect_offloaded_verifying(library, kind(), key.get(), original.get());
  }
};

// A generator that has been switched off starts again when it is drawn on, and only then.
template <class Action>
bool draws_on(EVP_RAND_CTX* generator, const Action& action) {
  EVP_RAND_uninstantiate(generator);
  action();
  return EVP_RAND_get_state(generator) == EVP_RAND_STATE_READY;
}

TEST_P(Neighbours, ConfigurationOffloads) { expect_offloading(configured().get()); }

TEST_P(Neighbours, LoadingByHandOffloads) {
  const Owned<OSSL_LIB_CTX> library(OSSL_LIB_CTX_new());
  const std::string module = build_file("convoy.so");
  OSSL_PROVIDER_set_default_search_path(library.get(), module.substr(0, module.rfind('/')).c_str());
  const Owned<OSSL_PROVIDER> first(OSSL_PROVIDER_load(library.get(), is_convoy_first() ? "convoy" : "default"));
  const Owned<OSSL_PROVIDER> second(OSSL_PROVIDER_load(library.get(), is_convoy_first() ? "default" : "convoy"));
  ASSERT_TRUE(first && second && EVP_set_default_properties(library.get(), "?provider=convoy")) << take_errors();
  expect_offloading(library.get());
}

// Each load asks the providers before the default one which keys they manage.
TEST_P(Neighbours, LoadingTwiceUnderTwoNamesOffloads) {
  expect_offloading(configured("again = convoy\nconvoy = convoy\ndefault = active\n").get());
}

TEST_P(Neighbours, DigestsOfTheLegacyProviderStillSign) {
  const Owned<OSSL_LIB_CTX> legacy_alone(OSSL_LIB_CTX_new());
  const Owned<OSSL_PROVIDER> legacy(OSSL_PROVIDER_load(legacy_alone.get(), "legacy"));
  if (!legacy) GTEST_SKIP() << "this OpenSSL has no legacy provider: " << take_errors();
  const Owned<OSSL_PROVIDER> standard(OSSL_PROVIDER_load(legacy_alone.get(), "default"));

  const Owned<OSSL_LIB_CTX> library = configured(beside("legacy"));
  expect_offloading(library.get());
  if (kind().name == std::string_view("EC")) return;  // ECDSA takes none of its digests.
  const Owned<EVP_PKEY> key = generate_key(library.get(), kind());
  const Data signature = sign_sample(library.get(), key.get(), "MD4");
  EXPECT_EQ(signature, sign_sample(legacy_alone.get(), copy_key(legacy_alone.get(), key.get()).get(), "MD4"));
  EXPECT_TRUE(verifies_sample(library.get(), key.get(), signature, "MD4")) << take_errors();
}

TEST_P(Neighbours, KeysNoncesAndBlindingComeFromTheRandomSection) {
  const Owned<OSSL_LIB_CTX> library = configured(beside(), "random = hash_drbg\n");
  expect_offloading(library.get());
  EVP_RAND_CTX* secrets = RAND_get0_private(library.get());
  ASSERT_TRUE(EVP_RAND_is_a(EVP_RAND_CTX_get0_rand(secrets), "HASH-DRBG"));
  Owned<EVP_PKEY> key;
  EXPECT_FALSE(draws_on(secrets, [] {}));
  EXPECT_TRUE(draws_on(secrets, [&] { key = generate_key(library.get(), kind()); }));
  EXPECT_TRUE(draws_on(secrets, [&] { sign_sample(library.get(), key.get()); }));
}

TEST_P(Neighbours, KeyThatCannotLeaveAnHsmSignsThere) {
  if (OpenSSL_version_num() == 0x30000000) GTEST_SKIP() << "OpenSSL 3.0.0 never turns to a key's own provider";
  const Owned<OSSL_LIB_CTX> library = configured(beside("hsm"));
  const Owned<EVP_PKEY> key = generate_key(library.get(), kind(), "provider=hsm");
  const Owned<EVP_PKEY> public_key = copy_key(library.get(), key.get(), EVP_PKEY_PUBLIC_KEY);
  EXPECT_EQ(EVP_PKEY_eq(public_key.get(), key.get()), 1);

  const Counted counted;
  const std::size_t signatures = hsm_signatures();
  const Data signature = sign_sample(library.get(), key.get());
  EXPECT_EQ(hsm_signatures(), signatures + 1);
  EXPECT_EQ(counted.describe(), " nothing");

  EXPECT_TRUE(verifies_sample(library.get(), public_key.get(), signature)) << take_errors();
  EXPECT_TRUE(counted.offloaded(kind().verification, 1));
}

TEST_P(Neighbours, HsmThatIsListedBeforeTheDefaultProviderStillMakesTheKeys) {
  const Owned<OSSL_LIB_CTX> library = configured("convoy = convoy\nhsm = active\ndefault = active\n");
  const Counted counted;
  const Owned<EVP_PKEY> key = generate_key(library.get(), kind());
  EXPECT_STREQ(OSSL_PROVIDER_get0_name(EVP_PKEY_get0_provider(key.get())), "hsm");
  const std::size_t signatures = hsm_signatures();
  sign_sample(library.get(), key.get());
  EXPECT_EQ(hsm_signatures(), signatures + 1);
  EXPECT_EQ(counted.describe(), " nothing");
}

TEST_P(Neighbours, DefaultProviderCanBeUnloaded) {
  const Owned<OSSL_LIB_CTX> library = configured("convoy = convoy\n");
  OSSL_PROVIDER* standard = OSSL_PROVIDER_load(library.get(), "default");
  expect_offloading(library.get());
  const Owned<EVP_PKEY> key = generate_key(library.get(), kind());
  EXPECT_TRUE(start_verifying(library.get(), key.get()));
  OSSL_PROVIDER_unload(standard);
  EXPECT_FALSE(OSSL_PROVIDER_available(library.get(), "default"));
  EXPECT_FALSE(start_verifying(library.get(), key.get())) << "its digests have gone";
}

TEST_P(Neighbours, ConvoyVerifiesDigestsWithoutTheDefaultProvider) {
  const Owned<EVP_PKEY> original = generate_key(reference_library(), kind());
  const Data signature = sign_sample(reference_library(), original.get());
  const Owned<OSSL_LIB_CTX> library = configured("convoy = convoy\n");
  const Owned<EVP_PKEY> key = copy_key(library.get(), original.get(), EVP_PKEY_PUBLIC_KEY);
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(library.get(), key.get(), nullptr));
  const Data digest(32, 1);
  const Counted counted;
  ASSERT_EQ(EVP_PKEY_verify_init(context.get()), 1) << take_errors();
  EXPECT_EQ(EVP_PKEY_verify(context.get(), signature.data(), signature.size(), digest.data(), digest.size()), 0);
  EXPECT_TRUE(counted.offloaded(kind().verification, 1));
}

TEST_P(Neighbours, TwoLibraryContextsOffloadAndEitherOutlivesTheOther) {
  for (const int leaving : {0, 1}) {
    Owned<OSSL_LIB_CTX> libraries[] = {configured(), configured()};
    for (const auto& library : libraries) expect_offloading(library.get());
    libraries[leaving].reset();
    expect_offloading(libraries[1 - leaving].get());
  }
}

TEST_P(Neighbours, KeyOfOneLibraryContextServesInAnother) {
  const Owned<OSSL_LIB_CTX> home = configured();
  const Owned<OSSL_LIB_CTX> away = configured();
  const Owned<EVP_PKEY> key = generate_key(home.get(), kind());
  const Owned<EVP_PKEY> original = copy_key(reference_library(), key.get());
  expect_offloaded_signing(away.get(), kind(), key.get(), original.get());
  expect_offloaded_verifying(away.get(), kind(), key.get(), original.get());

  const Counted counted;
  EXPECT_TRUE(verifies_sample(reference_library(), key.get(), sign_sample(reference_library(), key.get())));
  EXPECT_EQ(counted.describe(), " nothing");
}

std::string name_of(const testing::TestParamInfo<Neighbours::ParamType>& test) {
  return std::get<0>(test.param).name + std::string(std::get<1>(test.param) ? "_ConvoyFirst" : "_DefaultFirst");
}

INSTANTIATE_TEST_SUITE_P(Orders, Neighbours, testing::Combine(testing::ValuesIn(kKeyKinds), testing::Bool()), name_of);

}  // namespace
}  // namespace convoy::test
