// The C API at the end of a process, and the memory that a signer takes. Each test has a process of its own.
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>

#include "test/core/rapid_auth/signer.h"
#include "test/provider/robustness/child.h"
#include "test/support/callers.h"

namespace convoy::test {
namespace {

Owned<EVP_PKEY> new_key() { return rsa_pkey(rsa_key(2048), nullptr); }

// Leaves the pool's thread at work.
TestSigner* refilling_signer() {
  auto* signer = new TestSigner(32, new_key());
  for (int i = 0; i < 30; ++i) signer->sign();
  return signer;
}

convoy_status sign_with_rsa(EVP_PKEY* key) {
  constexpr convoy_rsa_scheme kPkcs1 = {CONVOY_RSA_PKCS1};
  Data block(256);
  std::vector<convoy_rsa_item> items(1, {key, block.data(), 32, block.data(), block.size()});
  convoy_status result = CONVOY_NOT_DONE;
  const convoy_status status = convoy_rsa_sign(&kPkcs1, items.data(), 1, &result);
  return status == CONVOY_OK ? result : status;
}

TEST(Lifetime, OpenSslMayBeCleanedUpDuringARefill) {
  for (int round = 0; round < 5; ++round) {
    in_child([&] {
      forgive_leaks();
      const TestSigner* signer = refilling_signer();
      usleep(1000 * round);
      OPENSSL_cleanup();
      usleep(20'000);
      delete signer;
    });
  }
}

// As a C++ global that was made before OpenSSL started would.
TEST(Lifetime, KeysAndSignersMayBeFreedAfterOpenSslsExitHandler) {
  static const TestSigner* signer;
  static EVP_PKEY* key;
  in_child([] {
    forgive_leaks();
    std::atexit([] {
      delete signer;
      EVP_PKEY_free(key);
    });
    key = new_key().release();
    EXPECT_EQ(sign_with_rsa(key), CONVOY_OK);
    signer = refilling_signer();
  });
}

TEST(Lifetime, CallsAfterOpenSslsCleanUpGiveAnErrorAndNoVerdict) {
  in_child([] {
    forgive_leaks();
    const TestSigner signer(2, new_key());
    Command command = signer.sign();
    const Owned<EVP_PKEY> key = new_key();
    EXPECT_EQ(sign_with_rsa(key.get()), CONVOY_OK);
    OPENSSL_cleanup();

    const convoy_status expected = OPENSSL_VERSION_MAJOR < 4 ? CONVOY_INTERNAL_ERROR : CONVOY_OK;
    convoy_ra_message message = command.view();
    EXPECT_EQ(sign_with_rsa(key.get()), expected);
    EXPECT_EQ(convoy_ra_verify(signer.public_key(), &message), expected);
    EXPECT_EQ(convoy_ra_sign(signer.get(), &message), expected);
    EXPECT_EQ(convoy_p256_verify(CONVOY_SIGNATURE_RAW, nullptr, 0, nullptr), expected);
    EXPECT_EQ(signer["signatures"], expected == CONVOY_OK ? 2U : 1U);
  });
}

// Or a process whose own threads had all ended would live on.
TEST(Lifetime, AnIdlePoolHasNoThreadAndStartsOneAgain) {
  in_child([] {
    const std::unique_ptr<TestSigner> signer(refilling_signer());
    EXPECT_TRUE(eventually([] { return convoy_threads().empty(); }));
    for (int i = 0; i < 16; ++i) signer->sign();
    EXPECT_TRUE(eventually([&] { return (*signer)["tokens_ready"] > 28; }));
  });
}

long peak_kib() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

TEST(Lifetime, SigningHoldsNoCopyOfUnknownValues) {
  constexpr std::size_t kCount = 48;
  in_child([&] {
    const TestSigner signer(kCount, new_key());
    Random random(1);
    const Data text = random_data(random, CONVOY_RA_MAX_VALUE_SIZE + kCount);
    std::vector<std::array<convoy_ra_value, 3>> values(kCount);
    std::vector<Data> signatures(kCount, Data(288));
    std::vector<convoy_ra_message> messages(kCount);
    for (std::size_t i = 0; i < kCount; ++i) {
      values[i][0] = {&text[i], CONVOY_RA_MAX_VALUE_SIZE};
      messages[i] = {values[i].data(), 3, signatures[i].data(), signatures[i].size()};
    }
    std::vector<convoy_status> results(kCount);
    const long before = peak_kib();
    ASSERT_EQ(convoy_ra_sign_array(signer.get(), messages.data(), kCount, results.data()), CONVOY_OK);
    EXPECT_TRUE(kIsSanitized || peak_kib() - before < 16 << 10) << peak_kib() - before;
    EXPECT_EQ(signer["unknown_values"], kCount);
    EXPECT_EQ(convoy_ra_verify(signer.public_key(), &messages.back()), CONVOY_OK);
  });
}

}  // namespace
}  // namespace convoy::test
