// The batch API while OpenSSL's allocations fail: valid input may go unanswered, but is never called invalid.
#include <gtest/gtest.h>
#include <openssl/err.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <string_view>

#include "convoy/convoy.h"
#include "test/support/data.h"
#include "test/support/routes.h"
#include "test/support/rsa_keys.h"

namespace convoy::test {
namespace {

// The allocations numbered from `first` up to `end` fail.
struct Shortage {
  std::atomic<long> seen{0}, first{0}, end{0};
  std::atomic<bool> sets_errno{false};

  bool strikes() {
    const long number = seen++;
    if (number < first || number >= end) return false;
    if (sets_errno) errno = ENOMEM;
    return true;
  }
} shortage;

// What OpenSSL has done, going by which of its files ask for memory.
struct Work {
  std::atomic<long> operations{0}, blindings{0};

  void note(std::string_view file) {
    operations += file.ends_with("rsa_ossl.c") ? 1 : 0;
    blindings += file.ends_with("bn_blind.c") ? 1 : 0;
  }
} work;

const bool is_allocator_ours = CRYPTO_set_mem_functions(
                                   [](std::size_t size, const char* file, int) {
                                     if (file) work.note(file);
                                     return shortage.strikes() ? nullptr : std::malloc(size);
                                   },
                                   [](void* old, std::size_t size, const char*, int) {
                                     return shortage.strikes() ? nullptr : std::realloc(old, size);
                                   },
                                   [](void* memory, const char*, int) { std::free(memory); }) == 1;

class RsaShortOfMemory : public testing::Test {
 protected:
  // Returns the item's status, or the call's if that failed.
  convoy_status transform(decltype(convoy_rsa_sign) function, const convoy_rsa_scheme& scheme, const Data& input,
                          Data& output) const {
    output.resize(128);
    convoy_rsa_item item = {key_.get(), input.data(), input.size(), output.data(), output.size()};
    convoy_status result = CONVOY_NOT_DONE;
    const convoy_status status = function(&scheme, &item, 1, &result);
    output.resize(item.output_size);
    return status == CONVOY_OK ? result : status;
  }

  convoy_status verify(const convoy_rsa_scheme& scheme, const Data& signature) const {
    const convoy_rsa_verify_item item = {key_.get(), digest_.data(), digest_.size(), signature.data(),
                                         signature.size()};
    convoy_status result = CONVOY_NOT_DONE;
    const convoy_status status = convoy_rsa_verify(&scheme, &item, 1, &result);
    return status == CONVOY_OK ? result : status;
  }

  // Fails each allocation of the call in turn: alone, and with all that follow.
  static void expect_answer_or_error(const char* operation, convoy_status answer,
                                     const std::function<convoy_status()>& call) {
    ASSERT_TRUE(is_allocator_ours);
    const Counted counted;
    ASSERT_EQ(call(), answer);
    EXPECT_TRUE(counted.offloaded(operation, 1));
    shortage.seen = 0;
    ASSERT_EQ(call(), answer);
    int errors = 0;
    for (long first = 0, all = shortage.seen; first < all; ++first) {
      for (const int way : {0, 1, 2}) {
        shortage.seen = 0;
        shortage.sets_errno = way == 1;
        shortage.first = first;
        shortage.end = way == 2 ? 1L << 40 : first + 1;
        const convoy_status status = call();
        shortage.end = 0;
        ERR_clear_error();
        errors += status == CONVOY_INTERNAL_ERROR ? 1 : 0;
        ASSERT_TRUE(status == answer || status == CONVOY_INTERNAL_ERROR)
            << convoy_status_text(status) << " when allocation " << first << " fails in way " << way;
        ASSERT_EQ(call(), answer);
      }
    }
    EXPECT_GT(errors, 0);
  }

  const Owned<EVP_PKEY> key_ = rsa_pkey(rsa_key(1024), nullptr);
  const Data digest_ = Data(32, 7);
};

// OpenSSL renews a key's blinding at its 33rd use, and goes on with a spoilt one if an allocation fails meanwhile.
TEST_F(RsaShortOfMemory, ASilentFailureSpoilsNeitherTheResultNorTheCallersKey) {
  constexpr convoy_rsa_scheme kPkcs1 = {CONVOY_RSA_PKCS1};
  Data sealed, opened;
  ASSERT_EQ(transform(convoy_rsa_encrypt, kPkcs1, digest_, sealed), CONVOY_OK);
  const auto opens_through_evp = [&] {
    const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new(key_.get(), nullptr));
    Data out(128);
    std::size_t size = out.size();
    return EVP_PKEY_decrypt_init(context.get()) == 1 &&
           EVP_PKEY_decrypt(context.get(), out.data(), &size, sealed.data(), sealed.size()) == 1 &&
           std::ranges::equal(std::span(out).first(size), digest_);
  };
  for (int use = 0; use < 32; ++use) ASSERT_TRUE(opens_through_evp());

  // Each trial has a process of its own, in which it is the first shortage.
  enum Outcome { kRight, kWrong, kNeverStruck };
  const auto trial = [&](long first) {
    shortage.seen = 0;
    shortage.sets_errno = false;
    shortage.first = first;
    shortage.end = first + 1;
    const convoy_status status = transform(convoy_rsa_decrypt, kPkcs1, sealed, opened);
    shortage.end = 0;
    if (shortage.seen <= first) return kNeverStruck;
    const bool is_right = status == CONVOY_INTERNAL_ERROR || (status == CONVOY_OK && opened == digest_);
    return is_right && opens_through_evp() ? kRight : kWrong;
  };
  long first = 0;
  for (;; ++first) {
    const pid_t child = fork();
    if (child == 0) _exit(trial(first));
    int status = 0;
    ASSERT_TRUE(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status)) << first;
    if (WEXITSTATUS(status) == kNeverStruck) break;
    ASSERT_EQ(WEXITSTATUS(status), kRight) << "when allocation " << first << " fails";
  }
  EXPECT_GT(first, 0);
}

TEST_F(RsaShortOfMemory, BadPaddingTakesTheSameOperationsAsGoodPadding) {
  for (const convoy_rsa_scheme& scheme : {convoy_rsa_scheme{CONVOY_RSA_PKCS1}, {CONVOY_RSA_OAEP, "SHA256"}}) {
    const auto work_for = [&](const Data& sealed) {
      work.operations = work.blindings = 0;
      Data opened;
      EXPECT_NE(transform(convoy_rsa_decrypt, scheme, sealed, opened), CONVOY_INTERNAL_ERROR);
      return std::pair<long, long>(work.operations, work.blindings);
    };
    Data sealed;
    ASSERT_EQ(transform(convoy_rsa_encrypt, scheme, digest_, sealed), CONVOY_OK);
    work_for(sealed);
    const auto good = work_for(sealed);
    EXPECT_TRUE(good.first > 0 || scheme.padding == CONVOY_RSA_OAEP);  // Which may be offloaded.
    sealed.back() ^= 1;
    EXPECT_EQ(work_for(sealed), good);
  }
}

TEST_F(RsaShortOfMemory, NoCopyOfAKeyLastsUntilItsBlindingIsRenewed) {
  constexpr convoy_rsa_scheme kPkcs1 = {CONVOY_RSA_PKCS1};
  constexpr long kCount = 200;
  Data sealed;
  ASSERT_EQ(transform(convoy_rsa_encrypt, kPkcs1, digest_, sealed), CONVOY_OK);
  std::vector<Data> blocks(kCount, sealed);
  std::vector<convoy_rsa_item> items;
  items.reserve(kCount);
  for (Data& block : blocks) items.push_back({key_.get(), block.data(), block.size(), block.data(), block.size()});
  std::vector<convoy_status> results(kCount);
  work.blindings = 0;
  ASSERT_EQ(convoy_rsa_decrypt(&kPkcs1, items.data(), kCount, results.data()), CONVOY_OK);
  EXPECT_EQ(std::ranges::count(results, CONVOY_OK), kCount);
  EXPECT_GE(32 * work.blindings, 2 * kCount);
}

TEST_F(RsaShortOfMemory, SigningAndVerifyingGiveNoFalseVerdict) {
  for (const convoy_rsa_scheme& scheme : {convoy_rsa_scheme{CONVOY_RSA_PKCS1, "SHA256"}, {CONVOY_RSA_PSS, "SHA256"}}) {
    Data signature;
    expect_answer_or_error("rsa_private", CONVOY_OK,
                           [&] { return transform(convoy_rsa_sign, scheme, digest_, signature); });
    expect_answer_or_error("rsa_public", CONVOY_OK, [&] { return verify(scheme, signature); });
    signature.back() ^= 1;
    expect_answer_or_error("rsa_public", CONVOY_BAD_SIGNATURE, [&] { return verify(scheme, signature); });
  }
}

TEST_F(RsaShortOfMemory, EncryptingAndDecryptingGiveNoFalseVerdict) {
  constexpr convoy_rsa_scheme kOaep = {CONVOY_RSA_OAEP, "SHA256"};
  Data sealed, opened;
  expect_answer_or_error("rsa_public", CONVOY_OK,
                         [&] { return transform(convoy_rsa_encrypt, kOaep, digest_, sealed); });
  expect_answer_or_error("rsa_private", CONVOY_OK, [&] {
    const convoy_status status = transform(convoy_rsa_decrypt, kOaep, sealed, opened);
    EXPECT_TRUE(status != CONVOY_OK || opened == digest_);
    return status;
  });
}

}  // namespace
}  // namespace convoy::test
