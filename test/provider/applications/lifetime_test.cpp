// Keys that outlive a library context, as they may without Convoy.
#include <openssl/core_names.h>

#include "test/provider/applications/signing.h"
#include "test/support/libraries.h"

namespace convoy::test {
namespace {

class LateKeys : public testing::TestWithParam<KeyKind> {
 protected:
  static Owned<EVP_PKEY> used_key(OSSL_LIB_CTX* home, OSSL_LIB_CTX* away) {
    const Owned<EVP_PKEY> original = generate_key(reference_library(), GetParam());
    Owned<EVP_PKEY> key = copy_key(home, original.get(), EVP_PKEY_PUBLIC_KEY);
    expect_offloaded_verifying(away, GetParam(), key.get(), original.get());
    return key;
  }
};

TEST_P(LateKeys, AreFreedAfterTheirLibraryContext) {
  Owned<OSSL_LIB_CTX> library = new_convoy_library();
  const Owned<EVP_PKEY> key = used_key(library.get(), library.get());
  library.reset();
  EXPECT_GT(EVP_PKEY_get_bits(key.get()), 0);
}

TEST_P(LateKeys, AreFreedAfterALibraryContextThatUsedThem) {
  Owned<OSSL_LIB_CTX> library = new_convoy_library();
  const Owned<EVP_PKEY> key = used_key(reference_library(), library.get());
  library.reset();
  EXPECT_GT(EVP_PKEY_get_bits(key.get()), 0);
}

// The key keeps what the first init made, and the second context has a copy of that.
TEST_P(LateKeys, AreNotNeededByAContextThatSharesTheirFirstInit) {
  const auto algorithm_id_in = [](OSSL_LIB_CTX* library) {
    Owned<EVP_PKEY> key = generate_key(library, GetParam());
    start_verifying(library, key.get());
    const Owned<EVP_MD_CTX> context = start_verifying(library, key.get());
    EVP_PKEY_CTX* const inner = EVP_MD_CTX_get_pkey_ctx(context.get());
    EXPECT_EQ(EVP_PKEY_CTX_set_signature_md(inner, EVP_sha256()), 1);
    if (EVP_PKEY_is_a(key.get(), "EC")) copy_point(key.get(), key.get());
    key.reset();
    Data id(64);
    OSSL_PARAM wanted[] = {OSSL_PARAM_octet_string(OSSL_SIGNATURE_PARAM_ALGORITHM_ID, id.data(), id.size()),
                           OSSL_PARAM_END};
    EXPECT_EQ(EVP_PKEY_CTX_get_params(inner, wanted), 1);
    return id;
  };
  EXPECT_EQ(algorithm_id_in(convoy_library()), algorithm_id_in(reference_library()));
}

INSTANTIATE_TEST_SUITE_P(Kinds, LateKeys, testing::ValuesIn(kKeyKinds), testing::PrintToStringParamName());

}  // namespace
}  // namespace convoy::test
