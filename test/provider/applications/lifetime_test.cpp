// Keys that outlive a library context, as they may without Convoy.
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

INSTANTIATE_TEST_SUITE_P(Kinds, LateKeys, testing::ValuesIn(kKeyKinds), testing::PrintToStringParamName());

}  // namespace
}  // namespace convoy::test
