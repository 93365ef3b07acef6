// The batch API while OpenSSL's allocations fail: valid input may go unanswered, but is never called invalid.
#include <gtest/gtest.h>
#include <openssl/err.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>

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

const bool is_allocator_ours =
    CRYPTO_set_mem_functions(
        [](std::size_t size, const char*, int) { return shortage.strikes() ? nullptr : std::malloc(size); },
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
