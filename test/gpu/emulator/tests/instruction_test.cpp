// Each instruction against values worked out from the PTX manual, without running it.
#include "test/gpu/emulator/tests/fixture.h"

namespace convoy::emulator {
namespace {

struct Example {
  const char* code;
  std::uint64_t result;
};

class Instructions : public Emulator {
 protected:
  // The code leaves its result in x.
  void expect_words(std::initializer_list<Example> examples) {
    for (const auto& [code, result] : examples) EXPECT_EQ(run(code, {0})[0], result) << code;
  }

  // The code leaves its result in d0.
  void expect_doubles(std::initializer_list<Example> examples) {
    for (const auto& [code, result] : examples) {
      const Values halves =
          run(code + std::string("mov.b64 {r0, r1}, d0; setp.eq.u32 p, tid, 0; selp.b32 x, r0, r1, p;"), {0, 0});
      EXPECT_EQ(std::uint64_t{halves[1]} << 32 | halves[0], result) << code;
    }
  }
};

TEST_F(Instructions, ArithmeticWrapsAndHonoursSigns) {
  expect_words({{"add.s32 x, -1, 3;", 2},
                {"sub.u32 x, 1, 010;", 0xFFFFFFF9},
                {"neg.s32 x, 0b101;", 0xFFFFFFFB},
                {"abs.s32 x, -5;", 5},
                {"abs.s32 x, 0x80000000;", 0x80000000},
                {"mul.lo.u32 x, 0x10001, 0x10001U;", 0x20001},
                {"mul.hi.u32 x, -1, -1;", 0xFFFFFFFE},
                {"mul.hi.s32 x, -2, 3;", 0xFFFFFFFF},
                {"mad.lo.s32 x, 6, 7, -2;", 40},
                {"mad.hi.u32 x, 0x80000000, 6, 1;", 4},
                {"min.s32 x, -1, 1;", 0xFFFFFFFF},
                {"min.u32 x, -1, 1;", 1},
                {"max.s32 x, -1, 1;", 1},
                {"div.s32 x, -7, 2;", 0xFFFFFFFD},
                {"rem.s32 x, -7, 2;", 0xFFFFFFFF},
                {"div.u32 x, -7, 2;", 0x7FFFFFFC},
                {"div.s32 x, 0x80000000, -1;", 0x80000000},
                {"div.u32 x, 1, 0;", 0xFFFFFFFF},
                {"mul.wide.s16 x, -2, 3;", 0xFFFFFFFA},
                {"add.u16 h0, 0xFFFF, 2; shr.u16 h0, h0, 0; cvt.u32.u16 x, h0;", 1},
                {"mul.hi.u16 h0, 0x8000, 6; cvt.u32.u16 x, h0;", 3}});
  expect_doubles({{"add.s64 d0, 0xFFFFFFFF, 1;", 0x100000000},
                  {"sub.s64 d0, 0, 1;", 0xFFFFFFFFFFFFFFFF},
                  {"mul.wide.u32 d0, -1, -1;", 0xFFFFFFFE00000001},
                  {"mul.wide.s32 d0, -1, 2;", 0xFFFFFFFFFFFFFFFE},
                  {"mad.wide.u32 d0, -1, -1, 0x1FFFFFFFE;", 0xFFFFFFFFFFFFFFFF},
                  {"mul.lo.s64 d0, 0x100000001, 0x100000003;", 0x400000003},
                  {"mul.hi.u64 d0, -1, 3;", 2},
                  {"mul.hi.s64 d0, -1, 3;", 0xFFFFFFFFFFFFFFFF},
                  {"rem.u64 d0, 0x100000000, 7;", 4},
                  {"max.u64 d0, 0x100000000, 0xFFFFFFFF;", 0x100000000}});
}

TEST_F(Instructions, CarriesRunThroughChains) {
  expect_words({{"add.cc.u32 r0, -1, 1; addc.u32 x, 4, 0;", 5},
                {"add.cc.u32 r0, -2, 1; addc.u32 x, 4, 0;", 4},
                {"add.cc.u32 r0, -1, 1; addc.cc.u32 r0, -1, 0; addc.u32 x, 0, 0;", 1},
                {"add.cc.u32 r0, -1, 1; addc.cc.u32 r0, -1, -1; addc.u32 x, r0, 0;", 0},
                {"add.cc.u32 r0, -1, 1; addc.u32 r0, 0, 0; add.u32 r1, 1, 1; addc.u32 x, 0, 0;", 1},
                {"sub.cc.u32 r0, 0, 1; subc.u32 x, 4, 0;", 3},
                {"sub.cc.u32 r0, 1, 1; subc.u32 x, 4, 0;", 4},
                {"sub.cc.u32 r0, 0, 1; subc.cc.u32 r0, 7, 7; subc.u32 x, 0, 0;", 0xFFFFFFFF},
                {"sub.cc.u32 r0, 0, 1; subc.cc.u32 r0, -1, 7; subc.u32 x, 0, 0;", 0},
                {"mad.lo.cc.u32 r0, -1, -1, -1; madc.hi.u32 x, -1, -1, 0;", 0xFFFFFFFF},
                {"mad.lo.cc.u32 r0, -1, -1, -1; madc.hi.cc.u32 r0, -1, -1, 1; addc.u32 x, r0, 6;", 7},
                {"mad.hi.cc.u32 r0, -1, -1, 2; madc.lo.cc.u32 r0, 3, 5, -16; madc.lo.u32 x, 2, 4, r0;", 9}});
  expect_doubles({{"add.cc.u64 d0, -1, 1; addc.u64 d0, 0xFFFFFFFF, 0;", 0x100000000},
                  {"add.cc.u64 d0, 0xFFFFFFFF, 1; addc.u64 d0, 0, 0;", 0},
                  {"sub.cc.u64 d0, 0, 1; subc.u64 d0, 0x100000000, 0;", 0xFFFFFFFF}});
}

TEST_F(Instructions, ShiftsClampAndBitFieldsStopAtTheTop) {
  expect_words({{"shl.b32 x, 3, 31;", 0x80000000},
                {"shl.b32 x, 3, 32;", 0},
                {"shr.u32 x, -1, 33;", 0},
                {"shr.s32 x, -8, 2;", 0xFFFFFFFE},
                {"shr.s32 x, -8, 99;", 0xFFFFFFFF},
                {"shr.s16 h0, 0x8000, 4; cvt.u32.u16 x, h0;", 0xF800},
                {"shf.l.wrap.b32 x, 0xAB000000, 0x12, 40;", 0x12AB},
                {"shf.l.wrap.b32 x, 1, 2, 32;", 2},
                {"shf.l.clamp.b32 x, 1, 2, 40;", 1},
                {"shf.r.wrap.b32 x, 0xAB000000, 0x12, 8;", 0x12AB0000},
                {"shf.r.clamp.b32 x, 1, 2, 40;", 2},
                {"bfe.u32 x, 0xABCD, 4, 8;", 0xBC},
                {"bfe.s32 x, 0xABCD, 4, 8;", 0xFFFFFFBC},
                {"bfe.s32 x, 0x80000000, 28, 8;", 0xFFFFFFF8},
                {"bfe.s32 x, -1, 4, 0;", 0},
                {"bfi.b32 x, 0xFF12, 0xABCD, 4, 8;", 0xA12D},
                {"bfi.b32 x, -1, 1, 28, 8;", 0xF0000001}});
  expect_doubles({{"shl.b64 d0, 3, 31;", 0x180000000},
                  {"shl.b64 d0, 3, 32;", 0x300000000},
                  {"shl.b64 d0, 3, 64;", 0},
                  {"shr.u64 d0, 0x8000000100000000, 1;", 0x4000000080000000},
                  {"shr.u64 d0, 0x8000000100000000, 32;", 0x80000001},
                  {"shr.u64 d0, 0x8000000100000000, 63;", 1},
                  {"shr.s64 d0, 0x8000000100000000, 32;", 0xFFFFFFFF80000001},
                  {"shr.u64 d0, -1, 0;", 0xFFFFFFFFFFFFFFFF},
                  {"shr.u64 d0, -1, 64;", 0},
                  {"bfi.b64 d0, 0xFAB, 0xF00000000F, 28, 8;", 0xFAB000000F},
                  {"bfe.u64 d0, 0xAB00000000, 28, 12;", 0xAB0}});
}

TEST_F(Instructions, BitsAreCountedPermutedAndCombined) {
  expect_words({{"popc.b32 x, 0xF0F1;", 9},
                {"popc.b64 x, -1;", 64},
                {"clz.b32 x, 0;", 32},
                {"clz.b64 x, 0x10;", 59},
                {"brev.b32 x, 0x13;", 0xC8000000},
                {"bfind.u32 x, 0x18;", 4},
                {"bfind.u32 x, 0;", 0xFFFFFFFF},
                {"bfind.s32 x, -17;", 4},
                {"bfind.shiftamt.u32 x, 0x18;", 27},
                {"prmt.b32 x, 0x33221100, 0x77665544, 0x0527;", 0x00552277},
                {"prmt.b32 x, 0x00007F80, 0, 0x0198;", 0x807F00FF},
                {"lop3.b32 x, 0xF0, 0xCC, 0xAA, 0x6A;", 0x6A},
                {"and.b32 r0, 12, 10; or.b32 r0, r0, 1; xor.b32 r0, r0, 3; not.b32 x, r0;", 0xFFFFFFF5},
                {"mov.b32 {h0, h1}, 0x11223344; mov.b32 x, {h1, h0};", 0x33441122}});
}

TEST_F(Instructions, ConversionsCutAndExtend) {
  expect_words({{"cvt.s32.s8 x, 0x180;", 0xFFFFFF80},
                {"cvt.u32.u8 x, 0x180;", 0x80},
                {"cvt.s32.s16 x, 0x8000;", 0xFFFF8000},
                {"cvt.u16.u32 x, 0x12345;", 0x2345},
                {"cvt.u32.u64 x, 0x100000002;", 2}});
  expect_doubles({{"cvt.s64.s32 d0, -2;", 0xFFFFFFFFFFFFFFFE},
                  {"cvt.u64.u32 d0, -2;", 0xFFFFFFFE},
                  {"cvt.u64.u16 d0, -2;", 0xFFFE},
                  {"mov.b64 d1, 0x180000000; cvt.s64.s32 d0, d1;", 0xFFFFFFFF80000000},
                  {"cvt.s32.s8 d0, 0x80;", 0xFFFFFFFFFFFFFF80},
                  {"mov.b32 r0, 1; mov.b32 r1, 2; mov.b64 d0, {r0, r1};", 0x200000001}});
}

TEST_F(Instructions, PredicatesSelectAndGuard) {
  expect_words({{"setp.lt.s32 p, -1, 0; selp.b32 x, 1, 2, p;", 1},
                {"setp.lt.u32 p, -1, 0; selp.b32 x, 1, 2, p;", 2},
                {"setp.ge.u64 p, 0x100000000, 5; selp.b32 x, 1, 2, p;", 1},
                {"setp.eq.s64 p, 0x100000005, 5; selp.b32 x, 1, 2, p;", 2},
                {"setp.eq.s16 p, 0x10005, 5; selp.b32 x, 1, 2, p;", 1},
                {"mov.pred p, -1; setp.le.s32 q, 1, 1; xor.pred p, p, q; selp.b32 x, 1, 2, p;", 2},
                {"mov.pred p, 0; not.pred q, p; or.pred p, p, q; and.pred p, p, q; selp.b32 x, 1, 2, p;", 1},
                {"setp.gt.u32 p, 2, 1; @p add.u32 x, x, 1; @!p add.u32 x, x, 2;", 1}});
}

// (1 + 2^-52) * 1.5 lies halfway between two doubles, and (1 + 2^-52)^2 has a last term that only fusing keeps.
TEST_F(Instructions, DoublesRoundOnceAndAsTheyAreTold) {
  expect_doubles({{"mov.f64 d0, 0d3FF8000000000000;", 0x3FF8000000000000},
                  {"add.rn.f64 d0, 0d3FF0000000000001, 0d3CA0000000000000;", 0x3FF0000000000002},
                  {"sub.rn.f64 d0, 0d3FF0000000000000, 0d4008000000000000;", 0xC000000000000000},
                  {"fma.rn.f64 d0, 0d3FF0000000000001, 0d3FF8000000000000, 0d0000000000000000;", 0x3FF8000000000002},
                  {"fma.rz.f64 d0, 0d3FF0000000000001, 0d3FF8000000000000, 0d0000000000000000;", 0x3FF8000000000001},
                  {"fma.rz.f64 d0, 0dBFF0000000000001, 0d3FF8000000000000, 0d0000000000000000;", 0xBFF8000000000001},
                  {"fma.rn.f64 d0, 0d3FF0000000000001, 0d3FF0000000000001, 0dBFF0000000000002;", 0x3970000000000000},
                  {"fma.rz.f64 d1, 0d3FF0000000000001, 0d3FF0000000000000, 0d0000000000000000;"
                   "add.rn.f64 d0, d1, 0d3CA0000000000000;",
                   0x3FF0000000000002},
                  {"mov.pred p, 0; selp.f64 d0, 0d3FF0000000000000, 0dBFF0000000000001, p;", 0xBFF0000000000001}});
}

TEST_F(Instructions, InnerScopesHideOuterNames) {
  expect_words({{"mov.b32 r0, 1; { .reg .u32 r0; /* } */ mov.b32 r0, 2; add.u32 x, x, r0; } add.u32 x, x, r0;", 3},
                {"{ bra over; mov.b32 x, 8; over: } { bra over; mov.b32 x, 9; over: add.u32 x, x, 1; }", 1}});
}

TEST_F(Instructions, WhatIsNotKnownIsRefusedByName) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(load("sin.approx.f32 x, x;"), CUDA_ERROR_INVALID_PTX);
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "CUDA emulator: cuModuleGetFunction: PTX line 11: unknown instruction 'sin.approx.f32'\n");
  EXPECT_EQ(load("add.sat.s32 x, x, x;"), CUDA_ERROR_INVALID_PTX);
  EXPECT_EQ(load("dp2a.lo.u32.u32 x, x, x, x;"), CUDA_ERROR_INVALID_PTX);
  EXPECT_EQ(load("add.u32 x, x, r4;"), CUDA_ERROR_INVALID_PTX);
  EXPECT_EQ(load("bra nowhere;"), CUDA_ERROR_INVALID_PTX);
  EXPECT_EQ(load("call f;", ".func f() { call f; ret; }"), CUDA_ERROR_INVALID_PTX);
}

TEST_F(Instructions, ABorrowIsNotTakenForACarry) {
  EXPECT_EQ(load("sub.cc.u32 r0, 0, 1; addc.u32 x, 0, 0;"), CUDA_ERROR_INVALID_PTX);
  EXPECT_EQ(load("add.cc.u32 r0, 0, 1; subc.u32 x, 0, 0;"), CUDA_ERROR_INVALID_PTX);
}

}  // namespace
}  // namespace convoy::emulator
