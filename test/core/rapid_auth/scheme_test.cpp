// Rapid Authentication's three stages on each route, and what it refuses.
#include "test/core/rapid_auth/signer.h"
#include "test/support/callers.h"
#include "test/support/routes.h"

namespace convoy::test {
namespace {

// Large enough that no test here starts a refill, which would add to the counters.
constexpr std::size_t kPool = 64;
constexpr std::size_t kTableSize = 9;

Data exported(const convoy_ra_public_key* key) {
  std::size_t size = 0;
  EXPECT_EQ(convoy_ra_public_key_export(key, nullptr, &size), CONVOY_OK);
  Data bytes(size--);
  EXPECT_EQ(convoy_ra_public_key_export(key, bytes.data(), &size), CONVOY_SHORT_BUFFER);
  EXPECT_EQ(convoy_ra_public_key_export(key, bytes.data(), &size), CONVOY_OK);
  return bytes;
}

TEST(RapidAuth, EveryStageRunsOnTheRoute) {
  Counted counted;
  const TestSigner signer(kPool);
  ASSERT_EQ(signer.status, CONVOY_OK) << take_errors();
  EXPECT_TRUE(counted.offloaded("rsa_private", kTableSize + kPool));

  counted = {};
  in_jobs(7, [&](std::size_t) { EXPECT_EQ(signer.verify(signer.sign()), CONVOY_OK); });
  EXPECT_TRUE(counted.offloaded("rsa_private", 7));
  EXPECT_TRUE(counted.offloaded("rsa_public", 7));
  EXPECT_EQ(signer["signatures"], 7U);
  EXPECT_EQ(signer["tokens_ready"], kPool - 7);
  EXPECT_EQ(signer["pool_empty"] + signer["unknown_values"], 0U);
}

TEST(RapidAuth, UnknownValueCostsAPrivateOperationAndIsCounted) {
  const TestSigner signer(16);
  const Counted counted;
  EXPECT_EQ(signer.verify(signer.sign({"reverse", "go", std::string(5000, 'x')})), CONVOY_OK);
  EXPECT_EQ(signer["unknown_values"], 2U);
  EXPECT_TRUE(counted.offloaded("rsa_private", 3));
}

TEST(RapidAuth, ChangedMessageOrSignatureIsRefused) {
  // With 2,047 bits, s + n still fits in the signature's 256 bytes.
  const RsaTestKey key = rsa_key(2047);
  const TestSigner signer(16, rsa_pkey(key, convoy_library()));
  const Command good = signer.sign({"stop", "go", ""});
  const Counted counted;
  for (const Texts& fields : {Texts{"go", "stop", ""}, Texts{"stop", "go", "go"}, Texts{"stopg", "o", ""}}) {
    EXPECT_EQ(signer.verify({fields, good.signature}), CONVOY_BAD_SIGNATURE);
  }
  for (const std::size_t position : {0, 31, 100, 287}) {
    Command flipped = good;
    flipped.signature[position] ^= 1;
    EXPECT_EQ(signer.verify(flipped), CONVOY_BAD_SIGNATURE);
  }
  EXPECT_EQ(signer.verify(good), CONVOY_OK);
  EXPECT_TRUE(counted.offloaded("rsa_public", 8));

  EXPECT_EQ(signer.verify({{"stop", "go"}, good.signature}), CONVOY_MALFORMED);
  EXPECT_EQ(signer.verify({{"stop", "go", "", ""}, good.signature}), CONVOY_MALFORMED);
  for (const std::size_t size : {0, 287, 289}) {
    Command resized = good;
    resized.signature.resize(size);
    EXPECT_EQ(signer.verify(resized), CONVOY_MALFORMED);
  }
  Command shifted = good;
  const Owned<BIGNUM> s(BN_bin2bn(&good.signature[32], 256, nullptr));
  BN_add(s.get(), s.get(), key.numbers().n);
  ASSERT_EQ(BN_bn2binpad(s.get(), &shifted.signature[32], 256), 256);
  EXPECT_EQ(signer.verify(shifted), CONVOY_BAD_SIGNATURE);
  EXPECT_EQ(signer.verify({good.fields, Data(288)}), CONVOY_BAD_SIGNATURE);
}

TEST(RapidAuth, OnlyTheSamePublicKeyAcceptsASignature) {
  const TestSigner signer(16);
  const Command command = signer.sign();
  const auto same_key = rsa_pkey(rsa_key(2048), reference_library());
  const auto other_key = rsa_pkey(rsa_key(2048, 65537, 1), reference_library());
  EXPECT_EQ(TestSigner(1, other_key).verify(command), CONVOY_BAD_SIGNATURE);
  EXPECT_EQ(TestSigner(1, same_key).verify(command), CONVOY_BAD_SIGNATURE);

  const Data stored = exported(signer.public_key());
  convoy_ra_public_key* imported = nullptr;
  ASSERT_EQ(convoy_ra_public_key_import(stored.data(), stored.size(), &imported), CONVOY_OK);
  const TestSigner restarted(16, same_key, imported);
  EXPECT_EQ(TestSigner(1, other_key, imported).status, CONVOY_BAD_KEY);
  EXPECT_NE(take_errors().find("for another RSA key"), std::string::npos);
  convoy_ra_public_key_free(imported);
  EXPECT_EQ(exported(restarted.public_key()), stored);
  EXPECT_EQ(signer.verify(restarted.sign()), CONVOY_OK);
}

TEST(RapidAuth, BadMessageInAnArrayFailsAlone) {
  const TestSigner signer(kPool, rsa_pkey(rsa_key(3072), convoy_library()));
  std::vector<Command> commands(8, {{"go", "go", "stop"}});
  commands[1].fields.pop_back();
  commands[2].signature.resize(415);
  commands[3].fields[0].resize(CONVOY_RA_MAX_VALUE_SIZE + 1);
  std::vector<convoy_ra_message> messages;
  messages.reserve(commands.size());
  for (Command& command : commands) messages.push_back(command.view());

  const Counted counted;
  std::vector<convoy_status> results(messages.size());
  ASSERT_EQ(convoy_ra_sign_array(signer.get(), messages.data(), messages.size(), results.data()), CONVOY_OK);
  EXPECT_EQ(results, (std::vector{CONVOY_OK, CONVOY_BAD_ARGUMENT, CONVOY_SHORT_BUFFER, CONVOY_BAD_ARGUMENT, CONVOY_OK,
                                  CONVOY_OK, CONVOY_OK, CONVOY_OK}));
  EXPECT_TRUE(counted.offloaded("rsa_private", 5));

  commands[5].signature[0] ^= 1;
  ASSERT_EQ(convoy_ra_verify_array(signer.public_key(), messages.data(), messages.size(), results.data()), CONVOY_OK);
  EXPECT_EQ(results, (std::vector{CONVOY_OK, CONVOY_MALFORMED, CONVOY_MALFORMED, CONVOY_MALFORMED, CONVOY_OK,
                                  CONVOY_BAD_SIGNATURE, CONVOY_OK, CONVOY_OK}));
  EXPECT_EQ(counted["rsa_public." + route()], route() == "cpu" ? 8U : 5U);
}

TEST(RapidAuth, MalformedPublicKeyGetsAClearError) {
  const Data good = exported(TestSigner(1).public_key());
  const auto complaint = [](const Data& bytes) {
    convoy_ra_public_key* key = nullptr;
    EXPECT_EQ(convoy_ra_public_key_import(bytes.data(), bytes.size(), &key), CONVOY_BAD_KEY);
    EXPECT_EQ(key, nullptr);
    return take_errors();
  };
  const std::tuple<std::size_t, std::uint8_t, const char*> changes[] = {{0, 'X', "does not start with CONVOYRA"},
                                                                        {9, 2, "is in format 2"},
                                                                        {10, 9, "cut short"},
                                                                        {12, 0, "starts with a zero byte"},
                                                                        {267, 2, "modulus is even"},
                                                                        {271, 3, "is not 65537"},
                                                                        {305, 0, "has 0 fields"},
                                                                        {304, 1, "has 259 fields"}};
  for (const auto& [position, value, expected] : changes) {
    Data changed = good;
    changed.at(position) = value;
    EXPECT_NE(complaint(changed).find(expected), std::string::npos) << expected;
  }
  for (std::size_t size = 0; size <= good.size() + 1; ++size) {
    Data resized = good;
    resized.resize(size);
    EXPECT_TRUE(size == good.size() || complaint(resized).find("public key") != std::string::npos) << size;
  }
}

TEST(RapidAuth, UnsuitableKeyOrSizeIsRefusedWithAReason) {
  const auto refuses = [](const Owned<EVP_PKEY>& key, const char* reason) {
    return TestSigner(1, key).status == CONVOY_BAD_KEY && take_errors().find(reason) != std::string::npos;
  };
  OSSL_LIB_CTX* library = reference_library();
  EXPECT_TRUE(refuses(rsa_pkey(rsa_key(1024), library), "must have 256 to 1024"));
  EXPECT_TRUE(refuses(rsa_pkey(rsa_key(2048, 3), library), "must be 65537"));
  EXPECT_TRUE(refuses(rsa_pkey(rsa_key(2048), library, EVP_PKEY_PUBLIC_KEY), "needs a private RSA key"));
  EXPECT_TRUE(refuses(Owned<EVP_PKEY>(EVP_PKEY_Q_keygen(library, nullptr, "EC", "P-256")), "needs a private RSA key"));
  EXPECT_EQ(TestSigner(CONVOY_RA_MAX_POOL_SIZE + 1).status, CONVOY_BAD_ARGUMENT);
  EXPECT_NE(take_errors().find("at most 1048576 tokens"), std::string::npos);
}

}  // namespace
}  // namespace convoy::test
