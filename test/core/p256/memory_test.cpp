// P-256 while allocations fail: a request may go unanswered, but never gets the wrong verdict.
#include <gtest/gtest.h>
#include <openssl/err.h>

#include <cstdlib>
#include <new>

#include "convoy/p256.h"
#include "test/core/p256/cpu_rig.h"

namespace {

// Once armed, it lets so many allocations pass, and fails the next.
struct Countdown {
  bool fails() { return left >= 0 && left-- == 0; }

  // Calls the body once for each allocation that it makes, with that one failing. Returns how many there were.
  long fail_each(const std::function<void(long)>& body) {
    for (long passing = 0;; ++passing) {
      body(passing);
      if (!std::exchange(has_failed, false)) return passing;
    }
  }

  template <class Call>
  void during(long passing, const Call& call) {
    left = passing;
    try {
      call();
    } catch (const std::bad_alloc&) {
      has_thrown = true;
    }
    has_failed = std::exchange(left, -1) < 0;
  }

  long left = -1;
  bool has_failed = false, has_thrown = false;
};

Countdown in_openssl, in_convoy;

const bool is_allocator_replaced =
    CRYPTO_set_mem_functions(
        [](std::size_t size, const char*, int) { return in_openssl.fails() ? nullptr : std::malloc(size); }, nullptr,
        nullptr) == 1;

}  // namespace

void* operator new(std::size_t size, std::align_val_t alignment) {
  const auto unit = static_cast<std::size_t>(alignment);
  void* memory = in_convoy.fails() ? nullptr : std::aligned_alloc(unit, (size / unit + 1) * unit);
  return memory ? memory : throw std::bad_alloc();
}
void* operator new(std::size_t size) { return operator new (size, std::align_val_t{alignof(std::max_align_t)}); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }

namespace convoy::test {
namespace {

using p256::P256Verdict;

convoy_status verify(const P256Case& each, long passing) {
  const Data key = encoded_key(each.request), signature = der_signature(each.request);
  const convoy_p256_item item = {each.request.digest.data(), 32,         signature.data(),
                                 signature.size(),           key.data(), key.size()};
  convoy_status call = CONVOY_NOT_DONE, result = CONVOY_NOT_DONE;
  in_openssl.during(passing, [&] { call = convoy_p256_verify(CONVOY_SIGNATURE_DER, &item, 1, &result); });
  ERR_clear_error();
  return call == CONVOY_OK ? result : call;
}

TEST(P256ShortOfMemory, TheDefaultProvidersFailureIsNoVerdict) {
  ASSERT_TRUE(is_allocator_replaced);
  Random random(1);
  const P256Cases cases = p256_random_cases(random, 4);
  for (const P256Case& each : {cases[0], cases[1], cases[2]}) {
    const convoy_status right = each.verdict == P256Verdict::kValid ? CONVOY_OK : CONVOY_BAD_SIGNATURE;
    int errors = 0;
    in_openssl.fail_each([&](long passing) {
      ASSERT_EQ(verify(cases[3], 1L << 40), CONVOY_OK);  // So that the key must be set again.
      const convoy_status status = verify(each, passing);
      errors += status == CONVOY_INTERNAL_ERROR ? 1 : 0;
      EXPECT_TRUE(status == right || status == CONVOY_INTERNAL_ERROR) << status << " after " << passing;
    });
    EXPECT_GT(errors, 0);
  }
}

TEST(P256ShortOfMemory, OurOwnCodeThrowsOrAnswersAndThenRecovers) {
  Random random(2);
  const P256Cases cases(p256::kUsesThatEarnATable, p256_random_cases(random, 2)[1]);
  const long allocations = in_convoy.fail_each([&](long passing) {
    const auto rig = std::make_unique<CpuRig>(p256::best_curve(), 1 << 20);
    CpuRig::Batch batch(cases);
    in_convoy.during(passing, [&] { rig->verifier.run(p256::p256_verify(), batch.items); });
    EXPECT_TRUE(std::exchange(in_convoy.has_thrown, false) || batch.judge(cases).errors.empty()) << passing;
    EXPECT_TRUE(rig->earn(cases[0].request)) << passing;
    EXPECT_EQ(rig->failures(cases), "") << passing;
  });
  EXPECT_GT(allocations, 20);
}

TEST(P256ShortOfMemory, TablesThatAreBuiltAheadAreRightOrUnused) {
  Random random(4);
  const P256Cases cases = p256_random_cases(random, 2);
  const std::array<p256::TableStore::Wanted, 2> wanted = {
      {{cases[0].request, p256::kMiddleKeyLayout}, {cases[1].request, p256::kFirstKeyLayout}}};
  const long allocations = in_convoy.fail_each([&](long passing) {
    const auto rig = std::make_unique<CpuRig>(p256::best_curve(), 1 << 20);
    in_convoy.during(passing, [&] { rig->store.build_ahead(rig->store.admit_ahead(wanted)); });
    EXPECT_FALSE(std::exchange(in_convoy.has_thrown, false)) << passing;
    EXPECT_EQ(rig->failures(cases), "") << passing;
    EXPECT_TRUE(rig->earn(cases[0].request) && rig->earn(cases[1].request)) << passing;
    EXPECT_EQ(rig->failures(cases), "") << passing;
  });
  EXPECT_GT(allocations, 20);
}

TEST(P256ShortOfMemory, ALoneCallUnderATableAllocatesNothing) {
  Random random(3);
  const P256Cases cases = p256_random_cases(random, 1);
  const auto rig = std::make_unique<CpuRig>(p256::best_curve(), 1 << 20);
  ASSERT_TRUE(rig->earn(cases[0].request));
  CpuRig::Batch batch(cases);
  in_convoy.during(0, [&] { rig->verifier.run(p256::p256_verify(), batch.items); });
  EXPECT_FALSE(in_convoy.has_failed);
  EXPECT_EQ(batch.judge(cases).errors, "");
}

}  // namespace
}  // namespace convoy::test
