// Whatever happens to a batch's data or to the tables, the program throws rather than give a wrong verdict.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "test/gpu/p256/host_runner.h"
#include "test/gpu/p256/rig.h"

namespace convoy::test {
namespace {

constexpr std::size_t kTableBytes = 64 * 128 * 32;
constexpr std::size_t kPoolArgument = 3;

// As a kernel that computes wrongly would, this leaves the checksum right.
void invert_verdict(MutableBytes results, std::size_t job) {
  p256_result result;
  std::memcpy(&result, &results[job * sizeof result], sizeof result);
  const u32 wrong = result.verdict == P256_VALID ? P256_INVALID_SIGNATURE : P256_VALID;
  result = {result.checksum + p256_verdict_checksum(wrong, 0) - p256_verdict_checksum(result.verdict, 0), wrong};
  std::memcpy(&results[job * sizeof result], &result, sizeof result);
}

// The parameter is the most lanes to use.
class P256Damage : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (GetParam() > 1 && adapter_.route != kCuda) GTEST_SKIP() << "only CUDA has a latency form";
    rig_.emplace(adapter_, Tuning{{"LANES", GetParam()}, {"KEY_EARN", 1}, {"KEY_SLOTS", 2}});
  }

  bool is_noticed(const P256Cases& cases) {
    try {
      EXPECT_EQ(rig_->errors(cases), "") << "and nothing noticed";
      return false;
    } catch (const std::runtime_error&) {
      return true;
    }
  }

  // The generator's table is in slot 0, and those of the two keys follow in some order.
  Data read_slot(std::size_t slot) {
    Data table(kTableBytes);
    rig_->channel().queue().download(table, pool(), slot * kTableBytes);
    return table;
  }

  void write_slot(std::size_t slot, const Data& table) {
    rig_->channel().queue().upload(pool(), slot * kTableBytes, table);
    rig_->channel().queue().finish();
  }

  gpu::Buffer& pool() { return const_cast<gpu::Buffer&>(*rig_->launches.back().buffers.at(kPoolArgument)); }

  const gpu::Adapter adapter_ = p256_adapter_under_test();
  std::optional<Rig> rig_;
  Random random_{3};
  const P256Cases valid_ = p256_random_cases(random_, 2);
};

TEST_P(P256Damage, AFlippedBitInAnyWordOfTheHeaderOrOfAJobIsNoticed) {
  rig_->earn_tables(valid_);
  const std::size_t second_job = sizeof(p256_header) + sizeof(p256_job);
  for (std::size_t byte = 0; byte < second_job + sizeof(p256_job); byte += 4) {
    if (byte == sizeof(p256_header)) byte = second_job;
    rig_->before_upload = [&](MutableBytes input) {
      input[byte + random_() % 4] ^= static_cast<std::uint8_t>(1 << random_() % 8);
      return true;
    };
    EXPECT_TRUE(is_noticed(valid_)) << byte;
  }
}

TEST_P(P256Damage, AChangedVerdictIsNoticed) {
  const P256Cases forged = {spoilt(random_, valid_[0])};
  rig_->after_download = [](MutableBytes results) {
    results[sizeof(p256_result) + offsetof(p256_result, verdict)] = P256_VALID;
  };
  EXPECT_TRUE(is_noticed(forged));
}

TEST_P(P256Damage, ALostUploadOrLaunchIsNoticedThoughTheSameBatchWentBefore) {
  rig_->earn_tables(valid_);
  ASSERT_FALSE(is_noticed(valid_));
  rig_->before_launch = [](const Rig::Launch&) { return false; };
  EXPECT_TRUE(is_noticed(valid_));
  rig_->before_launch = [](const Rig::Launch&) { return true; };
  rig_->before_upload = [](MutableBytes) { return false; };
  EXPECT_TRUE(is_noticed(valid_));
}

TEST_P(P256Damage, ACanaryWithTheWrongVerdictIsNoticedThoughItsChecksumIsRight) {
  for (const std::size_t canary : {0, 3}) {
    rig_->after_download = [&](MutableBytes results) { invert_verdict(results, canary); };
    EXPECT_TRUE(is_noticed(valid_)) << canary;
  }
}

TEST_P(P256Damage, TheKernelForLargeBatchesMustPassEachKnownAnswerFirst) {
  for (std::size_t job = 1; job <= p256::p256_verify().known_answer_count(); ++job) {
    rig_->after_download = [&](MutableBytes results) { invert_verdict(results, job); };
    EXPECT_THROW(rig_->prepare(), std::runtime_error) << job;
    EXPECT_EQ(rig_->launches.back().kernel, "p256_verify");
  }
}

TEST_P(P256Damage, ATableThatIsZeroedStaleOrHasAFlippedBitIsNoticed) {
  rig_->earn_tables(valid_);
  for (const std::size_t slot : {0, 1}) {
    const Data sound = read_slot(slot);
    // Whichever entry of row 20 a signature reads, it has a flipped bit: first in x, and then in y.
    Data flipped_x = sound;
    Data flipped_y = sound;
    for (std::size_t entry = 20 * 128; entry < 21 * 128; ++entry) {
      flipped_x[64 * entry + 9] ^= 4;
      flipped_y[64 * entry + 32] ^= 1;
    }
    for (const Data& damaged : {flipped_x, flipped_y, Data(kTableBytes), Data(kTableBytes, 0xFF), read_slot(2)}) {
      write_slot(slot, damaged);
      EXPECT_TRUE(is_noticed(valid_)) << slot;
    }
    write_slot(slot, sound);
    EXPECT_FALSE(is_noticed(valid_));
  }
}

TEST_P(P256Damage, ATableThatWasNeverBuiltIsNoticed) {
  ASSERT_FALSE(is_noticed(valid_));
  rig_->before_launch = [](const Rig::Launch& launch) { return launch.kernel != "p256_build_tables"; };
  EXPECT_TRUE(is_noticed(valid_));
}

TEST_P(P256Damage, ADamagedJobOverwritesNoOtherTable) {
  ASSERT_FALSE(is_noticed({valid_[0]}));
  const Data generator = read_slot(0);
  rig_->before_upload = [](MutableBytes input) {
    if (input.size() == sizeof(p256_header) + sizeof(p256_job))
      input[sizeof(p256_header) + offsetof(p256_job, key.slot)] = 0;
    return true;
  };
  EXPECT_TRUE(is_noticed({valid_[0]}));
  EXPECT_TRUE(read_slot(0) == generator);
}

INSTANTIATE_TEST_SUITE_P(Lanes, P256Damage, testing::Values(1, 8));

}  // namespace
}  // namespace convoy::test
