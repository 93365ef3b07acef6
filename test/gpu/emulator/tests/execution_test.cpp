// Threads that diverge, call, exchange values and use each kind of memory, and what they may not do.
#include "test/gpu/emulator/tests/fixture.h"

namespace convoy::emulator {
namespace {

using Execution = Emulator;
using Index = std::uint32_t;

TEST_F(Execution, LanesLoopTheirOwnNumberOfTimesAndMeetAgain) {
  const char* code = R"(
      mov.u32 r0, 0; mov.u32 r3, 100;
    again:
      setp.ge.u32 p, r0, tid; @p bra done;
      add.u32 r1, r3, r0; add.u32 x, x, r1; add.u32 r0, r0, 1; mov.u32 r2, 77; bra again;
    done:
      activemask.b32 r0; popc.b32 r0, r0; add.u32 x, x, r0;)";
  EXPECT_EQ(run(code, Values(40)), tabulate(40, [](Index i) { return 100 * i + i * (i - 1) / 2 + (i < 32 ? 32 : 8); }));
}

TEST_F(Execution, AShuffleWaitsForLanesThatTookALaterPath) {
  const char* code = R"(
      and.b32 r0, tid, 1; setp.eq.u32 p, r0, 1; @p bra detour;
    back:
      shfl.sync.bfly.b32 x, x, 1, 31, -1; bra out;
    detour:
      mov.u32 x, tid; bra back;
    out:)";
  EXPECT_EQ(run(code, Values(32)), tabulate(32, [](Index i) { return i % 2 == 0 ? i + 1 : 0; }));
}

TEST_F(Execution, IndexedBranchesGoThroughTheirTable) {
  const char* code = R"(
    table: .branchtargets zero, one, two;
      brx.idx x, table;
    two: add.u32 x, x, 100;
    one: add.u32 x, x, 10;
    zero:)";
  EXPECT_EQ(run(code, {2, 0, 1}), (Values{112, 0, 11}));
}

TEST_F(Execution, FunctionsReturnToEachLanesOwnCaller) {
  const char* functions = R"(
    .func (.param .b32 out) twice(.param .b32 in) {
      .reg .b32 t; ld.param.u32 t, [in]; add.u32 t, t, t; st.param.b32 [out+0], t; ret;
    }
    .func (.param .align 4 .b8 out[8]) mix(.param .align 4 .b8 in[8]) {
      .reg .b32 a, b; .reg .b64 at;
      mov.b64 at, in; ld.local.u32 a, [at]; ld.param.s8 b, [in+5];
      { .param .b32 i; .param .b32 o; st.param.b32 [i], a; call.uni (o), twice, (i); ld.param.b32 a, [o]; }
      st.param.v2.b32 [out], {a, b}; ret;
    })";
  const std::string call = R"({
      .param .align 4 .b8 i[8]; .param .align 4 .b8 o[8];
      st.param.b32 [i+0], x; st.param.b8 [i+5], 255; call (o), mix, (i);
      ld.param.v2.b32 {r0, r1}, [o]; add.u32 x, r0, r1;
    })";
  EXPECT_EQ(run("setp.eq.u32 p, tid, 1; @p bra second;" + call + "second:" + call, {10, 10, 20}, functions),
            (Values{37, 19, 77}));
}

TEST_F(Execution, ShufflesStayInTheirSegment) {
  const Values none(32);
  EXPECT_EQ(run("shfl.sync.idx.b32 x, tid, 11, 0x181F, -1;", none),
            tabulate(32, [](Index i) { return i / 8 * 8 + 3; }));
  EXPECT_EQ(run("shfl.sync.up.b32 x, tid, 2, 0x1800, -1;", none),
            tabulate(32, [](Index i) { return i % 8 < 2 ? i : i - 2; }));
  EXPECT_EQ(run("shfl.sync.down.b32 x|p, tid, 1, 0x1C1F, -1; @!p mov.u32 x, 99;", none),
            tabulate(32, [](Index i) { return i % 4 == 3 ? 99 : i + 1; }));
  EXPECT_EQ(run("shfl.sync.bfly.b32 x, tid, 5, 31, -1;", none), tabulate(32, [](Index i) { return i ^ 5; }));
}

// A guard makes an instruction run alone, and by its plain definition.
TEST_F(Execution, ShortcutsAgreeWithThePlainInstructions) {
  const Values inputs = tabulate(128, [](Index i) { return i * 0x9E3779B1; });
  const auto expect_agreement = [&](const std::string& first, const std::string& second) {
    // Each operand is 0, 1, -1 or -2, or in the last warp anything.
    std::string start = "setp.eq.u32 p, x, x; setp.lt.u32 q, tid, 96;";
    for (const char digit : {'0', '1', '2', '3'}) {
      const std::string r = {'r', digit};
      start.append("mul.lo.u32 x, x, 0x2C1B3C6D; mov.u32 " + r).append(", x; @q shr.s32 " + r).append(", x, 30;");
    }
    start += "add.cc.u32 x, x, x;";
    const std::string end = "addc.u32 x, r2, r2; mad.lo.u32 x, r3, 0x297A2D39, x; @q add.u32 x, x, 5;";
    EXPECT_EQ(run(start + first + second + end, inputs), run(start + "@p " + first + "@p " + second + end, inputs))
        << first << second;
  };
  for (const std::string low : {"mad.lo.cc.u32", "madc.lo.cc.u32"}) {
    for (const std::string high : {"madc.hi.cc.u32", "madc.hi.u32"}) {
      for (const char* operands : {" r3, r0, r1, r3;", " r3, r1, r0, r2;", " r3, r0, r0, r3;"}) {
        expect_agreement(low + " r2, r0, r1, r2;", high + operands);
      }
      expect_agreement(low + " r2, r2, r1, r0;", high + " r3, r2, r1, r3;");
    }
  }
  for (const std::string mode : {"up", "down", "bfly", "idx"}) {
    for (const char* controls : {"31", "0x1807", "r0"}) {
      expect_agreement("shfl.sync." + mode + ".b32 r2|q, x, r2, " + controls + ", -1;", "mov.u32 r3, 0;");
    }
  }
}

TEST_F(Execution, VotesCountOnlyTheirMembers) {
  const std::string halves = "setp.ne.u32 p, x, 0; and.b32 r0, tid, 2; shl.b32 r0, 3, r0;";
  const std::string to_x = "selp.u32 x, 1, 0, q;";
  EXPECT_EQ(run(halves + "vote.sync.ballot.b32 x, p, r0;", {1, 0, 1, 1}), (Values{1, 1, 12, 12}));
  EXPECT_EQ(run(halves + "vote.sync.all.pred q, p, r0;" + to_x, {1, 0, 1, 1}), (Values{0, 0, 1, 1}));
  EXPECT_EQ(run(halves + "vote.sync.any.pred q, !p, r0;" + to_x, {1, 0, 1, 1}), (Values{1, 1, 0, 0}));
  EXPECT_EQ(run(halves + "vote.sync.uni.pred q, p, r0;" + to_x, {1, 0, 0, 0}), (Values{0, 0, 1, 1}));
}

TEST_F(Execution, WarpsShareMemoryAcrossABarrier) {
  const char* code = R"(
      .shared .align 4 .b8 fixed[256];
      mov.u32 r3, %tid.x; shl.b32 r3, r3, 2; xor.b32 r2, r3, 128;
      mov.u32 r0, fixed; add.u32 r1, r0, r3; st.shared.u32 [r1], tid;
      mov.u32 r1, sized; add.u32 r1, r1, r3; st.volatile.shared.u32 [r1], 1000;
      bar.sync 0;
      add.u32 r0, r0, r2; cvt.u64.u32 d0, r0; cvta.shared.u64 d0, d0; ld.u32 x, [d0];
      ld.shared.u32 r0, [sized+252]; add.u32 x, x, r0;)";
  ASSERT_EQ(load(code, ".extern .shared .align 16 .b8 sized[];"), CUDA_SUCCESS);
  EXPECT_EQ(run(Values(128), 2, 256), tabulate(128, [](Index i) { return 1000 + (i ^ 32); }));
}

TEST_F(Execution, LocalMemoryIsPrivateToEachThread) {
  const char* code = R"(
      .local .align 16 .b8 depot[16];
      mov.u64 d0, depot; add.u32 r0, tid, 0x8000; st.local.v4.u32 [d0], {10, 11, r0, 13};
      st.local.u8 [d0+13], tid;
      cvta.local.u64 d0, d0; mad.wide.u32 d0, x, 4, d0; add.s64 d0, d0, 4; ld.s16 x, [d0+-4];)";
  EXPECT_EQ(run(code, {1, 2, 3, 0, 2}), (Values{11, 0xFFFF8001, 0x20D, 10, 0xFFFF8004}));
}

TEST_F(Execution, ModuleVariablesStartWithTheirValuesAndThenZeros) {
  const char* variables = R"(
    .const .align 8 .b8 bytes[16] = {1, 2, 3, 255};
    .global .align 4 .u32 words[2] = {7, -2};
    .global .align 8 .u64 pointer[1] = {generic(words)+4};)";
  EXPECT_EQ(run("ld.const.v2.u32 {r0, r1}, [bytes]; add.u32 x, r0, r1;", {0}, variables), Values{0xFF030201});
  EXPECT_EQ(run("ld.const.v4.u8 {r0, r1, x, _}, [bytes];", {0}, variables), Values{3});
  EXPECT_EQ(run("ld.global.nc.u64 d0, [pointer]; ld.s32 d1, [d0]; mov.b64 {_, x}, d1;", {0}, variables),
            Values{0xFFFFFFFF});
  EXPECT_EQ(verdict("mov.u64 d0, bytes; st.global.u8 [d0], 1;", variables), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_F(Execution, WhatWasNeverWrittenIsGarbage) {
  for (const char* code : {"mov.u32 x, r3;", ".shared .u32 s; ld.shared.u32 x, [s];",
                           ".local .u32 l; ld.local.u32 x, [l];", "shfl.sync.idx.b32 x, 0, 5, 31, 1;"}) {
    EXPECT_NE(run(code, {0}), Values{0}) << code;
  }
}

TEST_F(Execution, EveryAccessIsInBoundsAndAligned) {
  EXPECT_EQ(verdict("ld.global.u32 x, [mine+896];"), CUDA_SUCCESS);
  EXPECT_EQ(verdict("ld.global.u32 x, [mine+900];"), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(verdict("setp.lt.u32 p, tid, 31; @p ld.global.u32 x, [mine+900];"), CUDA_SUCCESS);
  EXPECT_EQ(verdict("st.global.u32 [mine+-4], x;"), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(verdict("mov.u64 d0, 0; ld.u8 x, [d0];"), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(verdict("ld.shared.u32 x, [mine];"), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(verdict(".shared .align 4 .b8 s[16]; ld.shared.u32 x, [s+16];"), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(verdict(".local .align 4 .b8 l[16]; st.local.u32 [l+16], x;"), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(verdict("ld.global.v2.u32 {r0, r1}, [mine];"), CUDA_ERROR_MISALIGNED_ADDRESS);
  EXPECT_EQ(verdict("st.global.u16 [mine+1], h0;"), CUDA_ERROR_MISALIGNED_ADDRESS);
}

TEST_F(Execution, AMaskMustNameExactlyLanesThatCanTakePart) {
  const std::string upper = "setp.ge.u32 p, tid, 16;";
  EXPECT_EQ(verdict(upper + "@p bra end; shfl.sync.idx.b32 x, x, 0, 31, 0xFFFF;"), CUDA_SUCCESS);
  EXPECT_EQ(verdict(upper + "@p bra end; shfl.sync.idx.b32 x, x, 0, 31, -1;"), CUDA_ERROR_ILLEGAL_INSTRUCTION);
  EXPECT_EQ(verdict(upper + "@p bra on; shfl.sync.idx.b32 x, x, 0, 31, -1; on:"), CUDA_ERROR_ILLEGAL_INSTRUCTION);
  EXPECT_EQ(verdict("shfl.sync.idx.b32 x, x, 0, 31, 0xFFFF;"), CUDA_ERROR_ILLEGAL_INSTRUCTION);
  EXPECT_EQ(verdict(upper + "@p bra end; bar.warp.sync -1; bar.sync 0;"), CUDA_SUCCESS);
  EXPECT_EQ(verdict(upper + "@p bra on; bar.warp.sync -1; on: bar.sync 0;"), CUDA_ERROR_ILLEGAL_INSTRUCTION);
  EXPECT_EQ(verdict(upper + "@p bra on; bar.sync 0; on: bar.sync 0;"), CUDA_ERROR_ILLEGAL_INSTRUCTION);
}

}  // namespace
}  // namespace convoy::emulator
