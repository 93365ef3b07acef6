// What EVP does not show: the blinding values in requests, and which keys are converted again.
#include <gtest/gtest.h>
#include <openssl/rsa.h>
#include <sys/wait.h>
#include <unistd.h>

#include <set>
#include <thread>

#include "core/rsa/requests.h"
#include "test/support/callers.h"
#include "test/support/data.h"
#include "test/support/libraries.h"
#include "test/support/rsa_keys.h"

namespace convoy::test {
namespace {

using rsa::RsaKind;

constexpr std::size_t kBytes = 128;

// The blinding value of a request to sign the same input as every other.
Data next_blinding(const rsa::LazyRsaKey& key) {
  engine::RequestBuffer requests;
  if (!rsa::add_raw(requests, key, RsaKind::kPrivate, Data(kBytes, 1), reference_library())) return {};
  const Bytes blinding = requests[0].request.last(kBytes);
  return {blinding.begin(), blinding.end()};
}

Data next_blinding_in_child(const rsa::LazyRsaKey& key) {
  int ends[2];
  if (pipe(ends) != 0) return {};
  const pid_t child = fork();
  if (child == 0) {
    const Data blinding = next_blinding(key);
    _exit(write(ends[1], blinding.data(), blinding.size()) < 0);
  }
  close(ends[1]);
  Data blinding(kBytes);
  blinding.resize(std::max<ssize_t>(read(ends[0], blinding.data(), blinding.size()), 0));
  close(ends[0]);
  waitpid(child, nullptr, 0);
  return blinding;
}

TEST(RsaBlinding, NoTwoRequestsShareAValueAcrossJobsThreadsOrForks) {
  const auto evp_key = rsa_pkey(rsa_key(1024), reference_library());
  const rsa::LazyEvpKey key(evp_key.get());
  std::vector<Data> values(200);
  in_jobs(100, [&](std::size_t i) { values[i] = next_blinding(key); });
  in_threads(100, [&](std::size_t i) { values[100 + i] = next_blinding(key); });
  values.insert(values.end(), {next_blinding_in_child(key), next_blinding_in_child(key), next_blinding(key)});

  std::set<Data> pieces;
  for (const Data& value : values) {
    ASSERT_EQ(value.size(), kBytes);
    for (auto piece = value.begin(); piece != value.end(); piece += 16) pieces.emplace(piece, piece + 16);
  }
  EXPECT_EQ(pieces.size(), values.size() * kBytes / 16);
}

// What one call of the batch API would compute with.
rsa::SharedRsaKey converted(EVP_PKEY* key, RsaKind kind = RsaKind::kPrivate) {
  return rsa::LazyEvpKey(key).for_devices(kind);
}

TEST(RsaKeyCache, AKeyIsConvertedOnceAndWipedWhenItIsFreed) {
  for (OSSL_LIB_CTX* library : {static_cast<OSSL_LIB_CTX*>(nullptr), reference_library(), convoy_library()}) {
    auto key = rsa_pkey(rsa_key(1024), library);
    const std::weak_ptr secret = converted(key.get()), open = converted(key.get(), RsaKind::kPublic);
    ASSERT_FALSE(secret.expired() || open.expired());
    EXPECT_EQ(converted(key.get()), secret.lock());
    EXPECT_EQ(converted(key.get(), RsaKind::kPublic), open.lock());
    EXPECT_EQ(open.lock()->secrets(), nullptr);
    key.reset();
    EXPECT_TRUE(secret.expired() && open.expired());
  }
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"  // Older programs change their keys in place.

TEST(RsaKeyCache, AKeyThatHasChangedIsConvertedAgain) {
  const auto key = rsa_pkey(rsa_key(1024), nullptr);
  const auto become = [&](const RsaTestKey& numbers) {
    ASSERT_EQ(EVP_PKEY_assign_RSA(key.get(), EVP_PKEY_get1_RSA(rsa_pkey(numbers, nullptr).get())), 1);
  };
  const std::weak_ptr old = converted(key.get());
  become(rsa_key(1024, 17));
  EXPECT_EQ(converted(key.get())->e(), 17U);
  EXPECT_TRUE(old.expired());

  RsaTestKey spoilt = rsa_key(1024, 17);
  BN_add_word(spoilt.qinv.get(), 1);
  become(spoilt);
  EXPECT_EQ(converted(key.get()), nullptr);
}

TEST(RsaKeyCache, NothingIsKeptUnderADefaultLibraryThatWouldNotReportFrees) {
  const auto key = rsa_pkey(rsa_key(1024), reference_library());
  OSSL_LIB_CTX* const usual = OSSL_LIB_CTX_set0_default(reference_library());
  const std::weak_ptr secret = converted(key.get());
  OSSL_LIB_CTX_set0_default(usual);
  EXPECT_TRUE(secret.expired());
}

// An array's helper threads have the global default, whatever the caller's is.
TEST(RsaKeyCache, TheCallersDefaultLibraryDecidesWhicheverThreadConverts) {
  auto key = rsa_pkey(rsa_key(1024), reference_library());
  std::weak_ptr<const rsa::RsaKey> secret;
  OSSL_LIB_CTX* const usual = OSSL_LIB_CTX_set0_default(reference_library());
  {
    const rsa::LazyEvpKey lazy(key.get());
    std::thread([&] { secret = lazy.for_devices(RsaKind::kPrivate); }).join();
    EXPECT_FALSE(secret.expired());
  }
  key.reset();
  OSSL_LIB_CTX_set0_default(usual);
  EXPECT_TRUE(secret.expired());
}

TEST(RsaKeyCache, StaysBoundedAndRightWhileThreadsShareReplaceAndFreeKeys) {
  constexpr std::size_t kThreads = 4, kEach = rsa::kMostCachedKeys / 3;
  const auto shared = rsa_pkey(rsa_key(1024), nullptr);
  std::vector<Owned<EVP_PKEY>> keys(kThreads * kEach);
  std::vector<std::weak_ptr<const rsa::RsaKey>> forms(keys.size());
  in_threads(kThreads, [&](std::size_t thread) {
    RsaTestKey numbers = rsa_key(1024);
    for (std::size_t i = thread * kEach; i < (thread + 1) * kEach; ++i) {
      for (const std::uint64_t e : {4 * i + 3, 4 * i + 5}) {  // Freeing the first makes its address free for another.
        BN_set_word(numbers.e.get(), e);
        keys[i] = rsa_pkey(numbers, nullptr, EVP_PKEY_PUBLIC_KEY);
        forms[i] = converted(keys[i].get(), RsaKind::kPublic);
        ASSERT_EQ(converted(keys[i].get(), RsaKind::kPublic)->e(), e);
      }
      ASSERT_EQ(converted(shared.get(), RsaKind::kPublic)->e(), 65537U);
    }
  });
  const auto count_kept = [&] {
    return static_cast<std::size_t>(std::ranges::count_if(forms, [](const auto& form) { return !form.expired(); }));
  };
  EXPECT_LE(count_kept(), rsa::kMostCachedKeys);
  EXPECT_GT(count_kept(), rsa::kMostCachedKeys / 2);
  keys.clear();
  EXPECT_EQ(count_kept(), 0U);
}

}  // namespace
}  // namespace convoy::test
