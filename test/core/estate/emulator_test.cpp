// What only the CUDA emulator can show of the kernels and their program: traces, leftover secrets, and damaged copies.
#include <gtest/gtest.h>

#include "core/estate/workload.h"
#include "gpu/cuda/cuda.h"
#include "gpu/gpu_device.h"
#include "test/core/estate/cases.h"
#include "test/gpu/emulator/control.h"

namespace convoy::test {
namespace {

using emulator::Fault;
using estate::EstateWorkload;

class EstateOnEmulator : public testing::TestWithParam<EstateVariant> {
 protected:
  ~EstateOnEmulator() override { convoy_emulator_reset(); }

  // Runs the messages as one batch. A fault throws, since there is no engine here to fall back.
  Crypt on_device() {
    return [this](estate::Job job, std::span<const estate::Message> messages, std::uint8_t* verdicts) {
      const EstateWorkload& workload = EstateWorkload::of(job, 0);
      engine::RequestBuffer requests;
      for (const estate::Message& message : messages) workload.encode(message, requests);
      std::vector<engine::Item> items(requests.size());
      for (std::size_t i = 0; i < items.size(); ++i) items[i] = requests[i];
      streams_[0]->prepare(workload);
      streams_[0]->run(workload, items);
      for (std::size_t i = 0; i < items.size(); ++i) verdicts[i] = workload.decode(messages[i], items[i]);
    };
  }

  // Whether a seal and an open threw. If not, they must have been right.
  bool notices(const Fault& fault, const EstateCases& cases) {
    convoy_emulator_reset();
    convoy_emulator_inject(fault);
    try {
      expect_answers(on_device(), variant_, cases);
      return false;
    } catch (const std::runtime_error&) {
      return true;
    }
  }

  EstateCases cases_from(std::uint64_t seed, std::size_t longest = 40) const {
    Random random(seed);
    EstateCases cases;
    for (std::size_t size = 0; size <= longest; size += 4)
      cases.push_back(make_case(random, variant_, size % 24, size));
    return cases;
  }

  static std::uint64_t trace_of(const std::function<void()>& work) {
    emulator::Report report;
    convoy_emulator_reset();
    convoy_emulator_trace(emulator::Trace::kAddresses);
    work();
    convoy_emulator_take_report(report);
    EXPECT_GT(report.launches, 0);
    return report.trace_digest;
  }

  const estate::Variant variant_ = GetParam().id;
  gpu::GpuDevice device_{gpu::cuda_adapters().at(0)};
  const std::vector<std::unique_ptr<engine::Stream>> streams_ = device_.open();
};

TEST_P(EstateOnEmulator, TakesTheSamePathForAnyKeysAndMessages) {
  const auto trace = [&](const EstateCases& cases) {
    return trace_of([&] { expect_answers(on_device(), variant_, cases); });
  };
  EXPECT_EQ(trace(cases_from(1)), trace(cases_from(2)));
  EXPECT_NE(trace(cases_from(1)), trace(cases_from(1, 44)));
}

TEST_P(EstateOnEmulator, TakesTheSamePathWhereverATagIsWrong) {
  const auto trace = [&](std::size_t byte) {
    EstateCases cases = cases_from(1);
    for (EstateCase& one : cases) one.tag[byte] ^= 1;
    return trace_of([&] { expect_refusals(on_device(), variant_, cases); });
  };
  EXPECT_EQ(trace(0), trace(15));
}

TEST_P(EstateOnEmulator, LeavesNoKeyOrPlaintextBehind) {
  convoy_emulator_retain_memory();
  const EstateCases cases = cases_from(3);
  expect_answers(on_device(), variant_, cases);
  for (const Data& secret : {cases.back().key, cases.back().plaintext}) {
    emulator::Matches matches;
    convoy_emulator_search(secret.data(), estate::kBlockSize, matches);
    EXPECT_EQ(matches.total(), 0);
  }
}

TEST_P(EstateOnEmulator, NoticesALostStep) {
  for (const Fault::Kind kind : {Fault::kSkipUpload, Fault::kSkipLaunch, Fault::kSkipDownload}) {
    for (const std::uint64_t nth : {1, 2}) EXPECT_TRUE(notices({.kind = kind, .nth = nth}, cases_from(4, 4)));
  }
}

TEST_P(EstateOnEmulator, NeverPassesOnAFlippedBit) {
  Random random(5);
  const EstateCases cases = {make_case(random, variant_, 3, 5)};
  constexpr std::size_t kDirectoryWords = 64, kRecordWords = 24;
  for (const std::uint64_t nth : {1, 2}) {
    // The record's entry in the directory, and then each of its words.
    for (std::size_t word = 0; word < kDirectoryWords + kRecordWords; word += word == 0 ? kDirectoryWords : 1) {
      const std::uint64_t bit = 32 * word + random() % 32;
      EXPECT_TRUE(notices({.kind = Fault::kFlipUpload, .nth = nth, .bit = bit}, cases)) << "bit " << bit;
      notices({.kind = Fault::kFlipDownload, .nth = nth, .bit = bit}, cases);  // The host reads only part of it.
    }
  }
}

// Such a kernel's checksums are right, so only a canary can expose it.
TEST_P(EstateOnEmulator, NoticesACanaryThatWasComputedWrongly) {
  EXPECT_TRUE(notices({.kind = Fault::kFlipRegister, .nth = 2, .thread = 1, .after = 3000}, cases_from(6, 0)));
}

INSTANTIATE_TEST_SUITE_P(, EstateOnEmulator, testing::ValuesIn(kEstateVariants),
                         [](const auto& test) { return test.param.folder; });

}  // namespace
}  // namespace convoy::test
