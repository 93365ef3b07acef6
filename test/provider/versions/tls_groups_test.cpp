// The list of TLS groups that programs can ask for since OpenSSL 3.5.
#include <gtest/gtest.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <string>
#include <vector>

#include "test/support/libraries.h"

namespace convoy::test {
namespace {

std::vector<std::string> groups_in(OSSL_LIB_CTX* library) {
  SSL_CTX* const context = SSL_CTX_new_ex(library, nullptr, TLS_method());
  STACK_OF(OPENSSL_CSTRING)* const names = sk_OPENSSL_CSTRING_new_null();
  EXPECT_EQ(SSL_CTX_get0_implemented_groups(context, 1, names), 1);
  std::vector<std::string> groups;
  while (const char* name = sk_OPENSSL_CSTRING_shift(names)) groups.emplace_back(name);
  sk_OPENSSL_CSTRING_free(names);
  SSL_CTX_free(context);
  return groups;
}

TEST(TlsGroups, AreEachListedOnce) {
  const std::vector<std::string> groups = groups_in(convoy_library());
  EXPECT_EQ(groups, groups_in(reference_library()));
  EXPECT_EQ(std::ranges::count(groups, "secp256r1"), 1);
}

}  // namespace
}  // namespace convoy::test
