// The controls: injected faults, traces, counts and searches.
#include <chrono>
#include <thread>

#include "test/gpu/emulator/tests/fixture.h"

namespace convoy::emulator {
namespace {

class Controls : public Emulator {
 protected:
  Report trace(Trace mode, const Values& inputs) {
    convoy_emulator_trace(mode);
    take_report();
    run(inputs);
    return take_report();
  }

  static Matches search(std::uint64_t pattern) {
    Matches matches{};
    convoy_emulator_search(&pattern, sizeof pattern, matches);
    return matches;
  }
};

TEST_F(Controls, TheChosenCallsFailAndOnlyAFatalErrorLasts) {
  const Counts before = counts();
  convoy_emulator_inject({.kind = Fault::kFailCall, .nth = 2, .times = 2, .error = CUDA_ERROR_OUT_OF_MEMORY});
  convoy_emulator_inject({.kind = Fault::kFatalCall, .nth = 5, .error = CUDA_ERROR_ECC_UNCORRECTABLE});
  for (const CUresult expected : {CUDA_SUCCESS, CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY, CUDA_SUCCESS,
                                  CUDA_ERROR_ECC_UNCORRECTABLE, CUDA_ERROR_ECC_UNCORRECTABLE}) {
    EXPECT_EQ(cuStreamSynchronize(stream_), expected);
  }
  EXPECT_EQ(counts().calls - before.calls, 6U);
  EXPECT_EQ(counts().faults_fired - before.faults_fired, 3U);
}

TEST_F(Controls, AHungCallBlocksOnlyItselfAndCarriesOnWhenReleased) {
  for (const Fault& fault : {Fault{.kind = Fault::kHangCall, .nth = 2}, Fault{.kind = Fault::kHangSynchronize}}) {
    convoy_emulator_inject(fault);
    std::thread waiter([&] {
      cuCtxSetCurrent(context_);
      EXPECT_EQ(cuStreamSynchronize(stream_), CUDA_SUCCESS);
    });
    while (counts().hung_threads == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    EXPECT_EQ(run("add.u32 x, x, 1;", {1}), Values{2});
    EXPECT_EQ(counts().hung_threads, 1U);
    convoy_emulator_release();
    waiter.join();
  }
}

TEST_F(Controls, CopiesAndLaunchesAreLostOrDamagedSilently) {
  ASSERT_EQ(run("add.u32 x, x, 1;", {10, 20}), (Values{11, 21}));
  const auto run_with = [&](const Fault& fault) {
    convoy_emulator_inject(fault);
    return run({0, 0});
  };
  EXPECT_EQ(run_with({.kind = Fault::kSkipUpload}), (Values{12, 22}));
  EXPECT_EQ(run_with({.kind = Fault::kSkipDownload}), (Values{0, 0}));
  EXPECT_EQ(run_with({.kind = Fault::kSkipLaunch, .kernel = "te"}), (Values{0, 0}));
  EXPECT_EQ(run_with({.kind = Fault::kSkipLaunch, .kernel = "other"}), (Values{1, 1}));
  EXPECT_EQ(run_with({.kind = Fault::kFlipUpload, .bit = 32}), (Values{1, 2}));
  EXPECT_EQ(run_with({.kind = Fault::kFlipDownload, .bit = 64 + 4}), (Values{17, 1}));
  EXPECT_EQ(run({0, 0}), (Values{1, 1}));
}

TEST_F(Controls, ARegisterFlipHitsOneThreadAtOnePoint) {
  ASSERT_EQ(load("mov.u32 x, 0; shl.b32 x, x, 4; shl.b32 x, x, 4;"), CUDA_SUCCESS);
  Values expected(80);
  for (const std::uint32_t step : {0, 1, 2}) {
    convoy_emulator_inject({.kind = Fault::kFlipRegister, .bit = 1, .thread = 75, .after = 8 + step + 1});
    expected[75] = 2U << (8 - 4 * step);
    EXPECT_EQ(run(Values(80), 2), expected);
  }
}

TEST_F(Controls, EachCarryCanBeDropped) {
  ASSERT_EQ(load("add.cc.u32 r0, -1, 1; addc.cc.u32 x, -1, 5;\naddc.u32 r1, 0, 0; mad.lo.u32 x, r1, 16, x;"),
            CUDA_SUCCESS);
  ASSERT_EQ(convoy_emulator_count_carries("test"), 2U);
  EXPECT_EQ(convoy_emulator_carry_line("test", 1), 12U);
  convoy_emulator_inject({.kind = Fault::kDropCarry, .carry = 0});
  EXPECT_EQ(run({0}), Values{0x14});
  convoy_emulator_inject({.kind = Fault::kDropCarry, .carry = 1});
  EXPECT_EQ(run({0}), Values{0x05});
  EXPECT_EQ(run({0}), Values{0x15});
}

TEST_F(Controls, ATraceSeesBranchesAddressesAndShufflesButNotData) {
  const auto leaks = [&](const char* code) {
    EXPECT_EQ(load(code), CUDA_SUCCESS);
    const std::uint64_t first = trace(Trace::kAddresses, {0, 1}).trace_digest;
    EXPECT_EQ(cuMemAlloc(&buffer_, kBytes), CUDA_SUCCESS);
    return trace(Trace::kAddresses, {1, 0}).trace_digest != first;
  };
  EXPECT_FALSE(leaks("setp.eq.u32 p, x, 0; selp.u32 x, 5, 6, p; shfl.sync.bfly.b32 x, x, 1, 31, 3;"));
  EXPECT_TRUE(leaks("setp.eq.u32 p, x, 0; @p bra on; on:"));
  EXPECT_TRUE(leaks("setp.eq.u32 p, x, 0; @p ld.global.u32 x, [buffer];"));
  EXPECT_TRUE(leaks("mad.wide.u32 d0, x, 4, buffer; ld.global.u32 x, [d0];"));
  EXPECT_TRUE(leaks(".local .b8 l[2]; mov.u64 d0, l; mad.wide.u32 d0, x, 1, d0; ld.local.u8 x, [d0];"));
  EXPECT_TRUE(leaks("shfl.sync.idx.b32 x, tid, x, 31, 3;"));
}

TEST_F(Controls, ATraceOfBanksIgnoresRowsButNotConflicts) {
  ASSERT_EQ(load(".shared .u32 s[128]; mov.u32 r0, s; mad.lo.u32 r0, x, 4, r0; ld.shared.u32 x, [r0];"), CUDA_SUCCESS);
  EXPECT_NE(trace(Trace::kAddresses, {0, 33}).trace_digest, trace(Trace::kAddresses, {64, 1}).trace_digest);
  EXPECT_EQ(trace(Trace::kBanks, {0, 33}).trace_digest, trace(Trace::kBanks, {64, 1}).trace_digest);
  EXPECT_NE(trace(Trace::kBanks, {0, 33}).trace_digest, trace(Trace::kBanks, {0, 34}).trace_digest);
  EXPECT_NE(trace(Trace::kBanks, {0, 0}).trace_digest, trace(Trace::kBanks, {0, 32}).trace_digest);
  EXPECT_EQ(trace(Trace::kBanks, {5, 5, 6, 39}).bank_conflicts, 0U);
  EXPECT_EQ(trace(Trace::kBanks, {5, 37, 69, 37}).bank_conflicts, 2U);
}

TEST_F(Controls, InstructionsAreCountedByWarpThreadAndLabel) {
  run("again: sub.u32 x, x, 1; setp.ne.u32 p, x, 0; @p bra again; after:", {2, 5});
  const Report report = take_report();
  EXPECT_EQ(report.threads, 2U);
  EXPECT_EQ(report.warp_instructions, 9U + 3 * 5);
  EXPECT_EQ(report.thread_instructions, 2 * 9U + 3 * (2 + 5));
  EXPECT_EQ(convoy_emulator_instructions_at("test", "again"), 15U);
}

TEST_F(Controls, ASearchFindsWhatWasNotWiped) {
  constexpr std::uint64_t kSecret = 0x1122334455667788;
  convoy_emulator_retain_memory();
  run(R"(.shared .u64 s; .local .u64 l; ld.global.u64 d0, [buffer]; st.shared.u64 [s], d0; st.local.u64 [l], d0;)",
      {0x55667788, 0x11223344});
  const Matches live = search(kSecret);
  EXPECT_EQ((std::vector{live.device, live.pinned, live.shared, live.local, live.total()}),
            (std::vector<std::uint64_t>{1, 1, 1, 2, 5}));
  EXPECT_EQ(counts().device_bytes + counts().pinned_bytes, 2 * kBytes);

  ASSERT_EQ(cuMemsetD8Async(buffer_, 0, 8, stream_), CUDA_SUCCESS);
  ASSERT_EQ(cuMemFree(buffer_), CUDA_SUCCESS);
  ASSERT_EQ(cuMemFreeHost(pinned_), CUDA_SUCCESS);
  const Matches freed = search(kSecret);
  EXPECT_EQ(freed.device + freed.freed_device + freed.pinned, 0U);
  EXPECT_EQ(freed.freed_pinned, 1U);
  EXPECT_EQ(counts().device_allocations + counts().pinned_allocations, 0U);
}

}  // namespace
}  // namespace convoy::emulator
