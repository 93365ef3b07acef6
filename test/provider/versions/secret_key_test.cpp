// ESTATE under an EVP_SKEY, which came with OpenSSL 3.5.
#include <gtest/gtest.h>

#include "test/support/data.h"
#include "test/support/libraries.h"

namespace convoy::test {
namespace {

using SecretKey = std::unique_ptr<EVP_SKEY, decltype(&EVP_SKEY_free)>;

SecretKey import_secret(const char* name, Data bytes) {
  return {EVP_SKEY_import_raw_key(convoy_library(), name, bytes.data(), bytes.size(), nullptr), EVP_SKEY_free};
}

Data sealed(EVP_CIPHER_CTX* context) {
  const Data message(20, 'm');
  Data out(message.size() + 16);
  int size = 0;
  EXPECT_EQ(EVP_CipherUpdate(context, out.data(), &size, message.data(), static_cast<int>(message.size())), 1);
  EXPECT_EQ(EVP_CipherFinal_ex(context, out.data() + size, &size), 1);
  EXPECT_EQ(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, 16, out.data() + message.size()), 1);
  return out;
}

TEST(SecretKeys, SealAsTheirBytesDo) {
  const Data bytes(16, 7), nonce(16, 9);
  for (const char* name : {"ESTATE-TWEAES-128", "SESTATE-TWEAES-128-6", "ESTATE-TWEGIFT-128"}) {
    const Owned<EVP_CIPHER> cipher(EVP_CIPHER_fetch(convoy_library(), name, nullptr));
    const Owned<EVP_CIPHER_CTX> by_bytes(EVP_CIPHER_CTX_new()), by_object(EVP_CIPHER_CTX_new());
    const SecretKey key = import_secret(name, bytes);
    ASSERT_EQ(EVP_CipherInit_ex2(by_bytes.get(), cipher.get(), bytes.data(), nonce.data(), 1, nullptr), 1);
    ASSERT_EQ(EVP_CipherInit_SKEY(by_object.get(), cipher.get(), key.get(), nonce.data(), nonce.size(), 1, nullptr), 1)
        << take_errors();
    EXPECT_EQ(sealed(by_object.get()), sealed(by_bytes.get()));
  }
}

TEST(SecretKeys, OfAnotherSizeAreRefused) {
  EXPECT_EQ(import_secret("ESTATE-TWEAES-128", Data(15)), nullptr);
  EXPECT_NE(take_errors().find("16 raw bytes"), std::string::npos);
}

}  // namespace
}  // namespace convoy::test
