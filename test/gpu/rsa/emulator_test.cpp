// What only the CUDA emulator can show of the RSA kernels: faults, timing, and what is left in memory.
#include <gtest/gtest.h>

#include <cstdlib>
#include <optional>
#include <tuple>

#include "gpu/cuda/cuda.h"
#include "gpu/kernels/rsa/layout.h"
#include "gpu/rsa/program.h"
#include "test/gpu/emulator/control.h"
#include "test/gpu/rsa/rig.h"

namespace convoy::test {
namespace {

using emulator::Fault;
using rsa::Limbs;

class RsaEmulator : public testing::Test {
 protected:
  ~RsaEmulator() override { convoy_emulator_reset(); }

  Requests request_of(RsaKind kind, const Key& key, const Data& x) {
    Requests requests;
    if (kind == RsaKind::kPublic) requests.add_public(key, x);
    if (kind == RsaKind::kPrivate) requests.add_private(key, x, key.random(random_));
    if (kind == RsaKind::kProduct) requests.add_product(key, {x, key.random(random_), x});
    if (kind == RsaKind::kProductCheck) requests.add_product_check(key, x, {key.raised_to_e(x)});
    return requests;
  }

  Requests request_of(RsaKind kind, const Key& key) { return request_of(kind, key, key.random(random_)); }

  // Fails the test unless the batch either throws and answers nothing, or gives the right answers.
  static bool is_refused(Rig& rig, Requests& requests) {
    try {
      rig.check(requests);
      return false;
    } catch (const std::runtime_error&) {
      requests.expect_no_answers();
      return true;
    }
  }

  static emulator::Report report_of(Rig& rig, Requests& requests) {
    emulator::Report report;
    convoy_emulator_take_report(report);
    rig.check(requests);
    convoy_emulator_take_report(report);
    return report;
  }

  static emulator::Matches search(Limbs number) {
    emulator::Matches matches;
    convoy_emulator_search(&number[number.size() / 2], 16, matches);
    return matches;
  }

  Random random_;
};

constexpr RsaKind kKinds[] = {RsaKind::kPublic, RsaKind::kPrivate, RsaKind::kProduct, RsaKind::kProductCheck};

TEST_F(RsaEmulator, ALostCopyOrLaunchNeverReadsAsAnAnswer) {
  const Key key(rsa_key(2048));
  for (const RsaKind kind : kKinds) {
    for (const Fault::Kind fault : {Fault::kSkipUpload, Fault::kSkipLaunch, Fault::kSkipDownload}) {
      for (const bool is_first_batch : {true, false}) {
        Rig rig;
        Requests earlier = request_of(kind, key);
        if (!is_first_batch) rig.check(earlier);
        // A key's first batch copies it to the cache before anything else.
        const bool caches = kind == RsaKind::kPrivate && is_first_batch && fault == Fault::kSkipUpload;
        convoy_emulator_inject({.kind = fault, .nth = caches ? 2U : 1U});
        Requests requests = request_of(kind, key);
        EXPECT_TRUE(is_refused(rig, requests));
      }
    }
  }
}

TEST_F(RsaEmulator, AnyWordFlippedOnTheWayIsNoticed) {
  const Key key(rsa_key(2048));
  constexpr std::size_t kLimbs = 64;
  const auto is_noticed = [&](Fault::Kind fault, std::size_t word) {
    Rig rig;
    Requests requests = request_of(RsaKind::kPublic, key);
    convoy_emulator_inject({.kind = fault, .bit = 32 * word + random_() % 32});
    return is_refused(rig, requests);
  };
  constexpr std::size_t kRequests = 2;  // With the canary.
  const std::size_t key_end = kRequests * (sizeof(rsa_task) / 4 + rsa_key_offset(RSA_KEY_PRIMES, kLimbs));
  for (std::size_t word = 0; word < key_end; word += word < 14 ? 1 : 7) {
    EXPECT_TRUE(is_noticed(Fault::kFlipUpload, word)) << word;
  }
  for (std::size_t word = 0; word < kLimbs; word += 7) {
    EXPECT_TRUE(is_noticed(Fault::kFlipUpload, (key_end + 31) / 32 * 32 + word)) << word;
    EXPECT_TRUE(is_noticed(Fault::kFlipDownload, kRequests * sizeof(rsa_receipt) / 4 + word)) << word;
  }
}

TEST_F(RsaEmulator, AFlippedVerdictIsNoticed) {
  const Key key(rsa_key(2048));
  Requests requests;
  requests.add_product_check(key, key.number(2), {key.number(3)});
  Rig rig;
  convoy_emulator_inject({.kind = Fault::kFlipDownload, .bit = 8 * offsetof(rsa_receipt, verdict)});
  EXPECT_TRUE(is_refused(rig, requests));
}

// Bad arithmetic has a good checksum.
TEST_F(RsaEmulator, CanariesCatchBadArithmetic) {
  const Key key(rsa_key(2048));
  for (const RsaKind kind : {RsaKind::kPublic, RsaKind::kProduct, RsaKind::kProductCheck}) {
    Rig rig;
    Requests requests = request_of(kind, key);
    convoy_emulator_inject({.kind = Fault::kDropCarry, .carry = 1});
    EXPECT_TRUE(is_refused(rig, requests));
  }
}

TEST_F(RsaEmulator, ADamagedKeyInTheCacheIsNoticed) {
  const Key key(rsa_key(1024));
  for (std::uint32_t number = 0; number < RSA_KEY_NUMBERS; ++number) {
    Rig rig;
    convoy_emulator_inject({.kind = Fault::kFlipUpload, .bit = 32 * rsa_key_offset(number, 32) + 600});
    Requests first = request_of(RsaKind::kPrivate, key);
    EXPECT_FALSE(is_refused(rig, first));  // It brought a copy of its own.
    Requests second = request_of(RsaKind::kPrivate, key);
    EXPECT_TRUE(is_refused(rig, second));
  }
}

// A flip may also do no harm, or hit a loop's counter and stop the kernel before anything is downloaded.
TEST_F(RsaEmulator, AFaultInOneHalfOfTheCrtNeverLeavesTheDevice) {
  constexpr std::size_t kTrials = 24;
  constexpr std::size_t kLimbs = 32;
  constexpr std::size_t kOutputWords = sizeof(rsa_receipt) / 4 + kLimbs;
  const Key key(rsa_key(1024));
  for (const Form form : Rig::forms(RsaKind::kPrivate, 1024)) {
    Rig healthy(form);
    Requests probe = request_of(RsaKind::kPrivate, key);
    const std::uint64_t instructions = report_of(healthy, probe).warp_instructions;
    const std::size_t team_size = form == Form::kWide         ? 16
                                  : form == Form::kMiddle     ? 8
                                  : form == Form::kFp64Narrow ? 2
                                                              : 4;
    std::size_t caught_by_the_kernel = 0;
    for (std::size_t trial = 0; trial < kTrials; ++trial) {
      convoy_emulator_reset();
      Rig rig(form);
      const auto downloaded = rig.channel().output().reserve<std::uint32_t>(kOutputWords);
      std::ranges::fill(downloaded, 0);
      Requests requests = request_of(RsaKind::kPrivate, key);
      convoy_emulator_inject({.kind = Fault::kFlipRegister,
                              .bit = random_() % 32,
                              .thread = trial % team_size,
                              .after = instructions * (trial + 1) / (kTrials + 2)});
      if (!is_refused(rig, requests)) continue;
      EXPECT_EQ(std::ranges::count(downloaded.last(kLimbs), 0U), kLimbs);
      caught_by_the_kernel += downloaded[0] != 0;  // Its receipt arrived.
    }
    convoy_emulator_reset();
    EXPECT_GT(caught_by_the_kernel, kTrials / 2);
  }
}

TEST_F(RsaEmulator, BranchesAndAddressesAreTheSameForAnyKeyAndOperands) {
  const auto digest = [&](Form form, RsaKind kind, const Key& key, const Data& x) {
    Rig rig(form);
    Requests requests = request_of(kind, key, x);
    convoy_emulator_trace(emulator::Trace::kAddresses);
    return report_of(rig, requests).trace_digest;
  };
  for (const std::size_t bits : {2048, 3072}) {
    const Key key(rsa_key(bits));
    const Key other_key(rsa_key(bits - 1000, 65537, 1));
    const Key other_exponent(rsa_key(bits, kLargestExponent));
    for (const RsaKind kind : {RsaKind::kPublic, RsaKind::kPrivate, RsaKind::kProduct}) {
      for (const Form form : Rig::forms(kind, bits)) {
        EXPECT_EQ(digest(form, kind, key, key.random(random_)), digest(form, kind, other_key, other_key.number(0L)));
      }
    }
    for (const Form form : Rig::forms(RsaKind::kPublic, bits)) {
      EXPECT_NE(digest(form, RsaKind::kPublic, key, key.number(1)),
                digest(form, RsaKind::kPublic, other_exponent, key.number(1)));
    }
  }
}

TEST_F(RsaEmulator, OperandsAndResultsAreGoneAfterTheirBatch) {
  convoy_emulator_retain_memory();
  const Key key(rsa_key(2048));
  Rig rig;
  for (const RsaKind kind : kKinds) {
    Requests requests = request_of(kind, key);
    rig.check(requests);
    const engine::Item item = requests.items()[0];
    const Limbs operands = rsa::rsa_operands(item);
    if (kind == RsaKind::kProductCheck) {  // Nothing in it is secret, which shows that the search works.
      EXPECT_GT(search(operands.first(64)).device, 0);
      EXPECT_GT(search(operands.first(64)).pinned, 0);
      continue;
    }
    for (const Limbs secret : {operands.first(64), operands.last(64), Limbs(rsa::rsa_result(item))}) {
      EXPECT_EQ(search(secret).total(), 0);
    }
  }
}

// Only the FP64 forms use shared memory. An entry's digit is a double, so the table cannot be searched for as limbs.
TEST_F(RsaEmulator, SharedMemoryHoldsOnlyZerosAfterTheFp64Forms) {
  const auto count = [](auto value) {
    emulator::Matches matches;
    convoy_emulator_search(&value, sizeof value, matches);
    return matches.shared;
  };
  for (const auto& [form, bits, table_bytes] :
       {std::tuple(Form::kFp64Wide, 1024, 20480), std::tuple(Form::kFp64Narrow, 1024, 20480),
        std::tuple(Form::kFp64Narrow, 2049, 16384)}) {
    convoy_emulator_reset();
    convoy_emulator_retain_memory();
    const Key key(rsa_key(bits));
    Requests requests = request_of(RsaKind::kPrivate, key);
    Rig(form).check(requests);
    EXPECT_EQ(count(std::uint8_t{0}), table_bytes);
  }
}

TEST_F(RsaEmulator, OnlyACardLikeTheH100UsesItsFp64Units) {
  for (const int capability : {75, 80, 86, 89, 90, 100, 120}) {
    setenv("CONVOY_EMULATOR_CAPABILITY", std::to_string(capability).c_str(), 1);
    EXPECT_EQ(gpu::cuda_adapters().at(0).has_fast_fp64, capability == 90) << capability;
  }
  unsetenv("CONVOY_EMULATOR_CAPABILITY");
}

// The device has room for one warp, which holds 2, 4, 8 and 16 requests in the four forms.
TEST_F(RsaEmulator, ABatchGetsTheWidestFormThatFits) {
  const Key key(rsa_key(1024));
  Rig rig;
  gpu::Adapter adapter = gpu::cuda_adapters().at(0);
  adapter.compute_units = 1;
  adapter.has_fast_fp64 = true;
  setenv("CONVOY_TUNE_RSA_WIDE_WARPS", "1", 1);
  const auto program = gpu::rsa_program().make(Rig::runner(), adapter);
  std::vector<std::uint64_t> instructions;
  for (const std::size_t count : {1, 2, 3, 4, 5, 8, 9, 16}) {
    Requests requests;
    for (std::size_t i = 0; i < count; ++i) requests.add_private(key, key.random(random_));
    std::vector<engine::Item> items = requests.items();
    convoy_emulator_reset();
    program->run(requests.workload(), items, rig.channel());
    requests.expect_right_answers();
    emulator::Report report;
    convoy_emulator_take_report(report);
    EXPECT_EQ(report.threads, 32) << count;
    instructions.push_back(report.warp_instructions);
  }
  for (std::size_t i = 1; i < instructions.size(); ++i) EXPECT_EQ(instructions[i] == instructions[i - 1], i % 2 == 1);
}

class RsaKeyMemory : public RsaEmulator {
 protected:
  RsaKeyMemory() { convoy_emulator_retain_memory(); }

  void use(RsaKind kind) {
    Requests requests = request_of(kind, *key_);
    rig_->check(requests);
  }

  void expect_copies(std::uint64_t on_device) {
    for (const auto* secret :
         {&secrets_.p, &secrets_.q, &secrets_.dp, &secrets_.dq, &secrets_.p_unit, &secrets_.q_unit}) {
      EXPECT_EQ(search(*secret).device, on_device);
      EXPECT_EQ(search(*secret).total(), on_device);
    }
  }

  std::optional<Key> key_{rsa_key(2048)};
  const rsa::RsaKey::Secrets secrets_ = *key_->offloaded()->secrets();
  std::optional<Rig> rig_{std::in_place, Form::kNarrow, 1};
};

// Nothing in its batch is wiped, so whatever was sent is still there.
TEST_F(RsaKeyMemory, AProductCheckSendsOnlyThePublicKey) {
  use(RsaKind::kProductCheck);
  EXPECT_GT(search(secrets_.modulus.n).device, 0);
  expect_copies(0);
}

TEST_F(RsaKeyMemory, OneCopyStaysUntilTheKeyDies) {
  use(RsaKind::kPrivate);
  rig_->program().forget_dead_keys(rig_->channel());
  emulator::Counts before, after;
  convoy_emulator_counts(before);
  use(RsaKind::kPrivate);
  convoy_emulator_counts(after);
  EXPECT_EQ(after.uploads - before.uploads, 1);
  expect_copies(1);

  key_.reset();
  rig_->program().forget_dead_keys(rig_->channel());
  expect_copies(0);
}

TEST_F(RsaKeyMemory, AShorterKeyLeavesNothingOfTheOneThatItEvicts) {
  use(RsaKind::kPrivate);
  key_.emplace(rsa_key(1024));
  use(RsaKind::kPrivate);
  expect_copies(0);
}

TEST_F(RsaKeyMemory, ClosingTheDeviceWipesLiveKeysAndFailedBatches) {
  use(RsaKind::kPrivate);
  Requests requests = request_of(RsaKind::kPrivate, *key_);
  convoy_emulator_inject({.kind = Fault::kFlipDownload});
  EXPECT_TRUE(is_refused(*rig_, requests));
  rig_.reset();
  expect_copies(0);
  EXPECT_EQ(search(rsa::rsa_operands(requests.items()[0]).last(64)).total(), 0);
}

}  // namespace
}  // namespace convoy::test
