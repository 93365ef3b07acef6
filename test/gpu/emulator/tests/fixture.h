// Runs fragments of PTX on the emulator through the driver API.
#pragma once

#include <cuda.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "test/gpu/emulator/control.h"

namespace convoy::emulator {

using Values = std::vector<std::uint32_t>;

class Emulator : public testing::Test {
 protected:
  static constexpr std::size_t kBytes = 1024;

  void SetUp() override {
    ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
    ASSERT_EQ(cuDevicePrimaryCtxRetain(&context_, 0), CUDA_SUCCESS);
    ASSERT_EQ(cuCtxSetCurrent(context_), CUDA_SUCCESS);
    ASSERT_EQ(cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
    ASSERT_EQ(cuMemAlloc(&buffer_, kBytes), CUDA_SUCCESS);
    ASSERT_EQ(cuMemHostAlloc(reinterpret_cast<void**>(&pinned_), kBytes, 0), CUDA_SUCCESS);
  }

  void TearDown() override {
    convoy_emulator_reset();
    EXPECT_EQ(cuDevicePrimaryCtxRelease(0), CUDA_SUCCESS);
  }

  // Loads a kernel named `test`. In its body, `tid` is the thread's index, `buffer` the buffer and `mine` the thread's
  // word of it. `x` starts as that word, and is stored there at the end.
  CUresult load(const std::string& body, const std::string& declarations = "") {
    const std::string text = ".version 9.0\n.target sm_75\n.address_size 64\n" + declarations + R"(
      .visible .entry test(.param .u64 argument) .maxntid 128, 1, 1 {
        .reg .b16 h<2>; .reg .b32 tid, x, r<4>; .reg .b64 buffer, mine, d<4>; .reg .pred p, q;
        ld.param.u64 buffer, [argument];
        mov.u32 r0, %ctaid.x; mov.u32 r1, %ntid.x; mov.u32 r2, %tid.x; mad.lo.u32 tid, r0, r1, r2;
        mad.wide.u32 mine, tid, 4, buffer;
        ld.global.u32 x, [mine];
      )" + body + R"(
        st.global.u32 [mine], x;
      end:
        ret;
      })";
    CUmodule module = nullptr;
    const CUresult result = cuModuleLoadData(&module, text.c_str());
    return result != CUDA_SUCCESS ? result : cuModuleGetFunction(&kernel_, module, "test");
  }

  CUresult launch(std::size_t threads, unsigned blocks = 1, unsigned shared_bytes = 0) {
    void* arguments[] = {&buffer_};
    return cuLaunchKernel(kernel_, blocks, 1, 1, static_cast<unsigned>(threads), 1, 1, shared_bytes, stream_, arguments,
                          nullptr);
  }

  // Runs the loaded kernel with a thread for each input.
  Values run(const Values& inputs, unsigned blocks = 1, unsigned shared_bytes = 0) {
    std::copy(inputs.begin(), inputs.end(), pinned_);
    EXPECT_EQ(cuMemcpyHtoDAsync(buffer_, pinned_, 4 * inputs.size(), stream_), CUDA_SUCCESS);
    EXPECT_EQ(launch(inputs.size() / blocks, blocks, shared_bytes), CUDA_SUCCESS);
    EXPECT_EQ(cuMemcpyDtoHAsync(pinned_, buffer_, 4 * inputs.size(), stream_), CUDA_SUCCESS);
    EXPECT_EQ(cuStreamSynchronize(stream_), CUDA_SUCCESS);
    return {pinned_, pinned_ + inputs.size()};
  }

  Values run(const std::string& body, const Values& inputs, const std::string& declarations = "") {
    EXPECT_EQ(load(body, declarations), CUDA_SUCCESS) << body;
    return run(inputs);
  }

  // What a warp running this comes to. The context is usable afterwards.
  CUresult verdict(const std::string& body, const std::string& declarations = "") {
    EXPECT_EQ(load(body, declarations), CUDA_SUCCESS) << body;
    EXPECT_EQ(launch(32), CUDA_SUCCESS);
    const CUresult result = cuStreamSynchronize(stream_);
    convoy_emulator_reset();
    return result;
  }

  static Values tabulate(std::uint32_t count, std::uint32_t (*value)(std::uint32_t)) {
    Values values;
    for (std::uint32_t i = 0; i < count; ++i) values.push_back(value(i));
    return values;
  }

  static Counts counts() {
    Counts now{};
    convoy_emulator_counts(now);
    return now;
  }

  static Report take_report() {
    Report report;
    convoy_emulator_take_report(report);
    return report;
  }

  CUcontext context_ = nullptr;
  CUstream stream_ = nullptr;
  CUfunction kernel_ = nullptr;
  CUdeviceptr buffer_ = 0;
  std::uint32_t* pinned_ = nullptr;
};

}  // namespace convoy::emulator
