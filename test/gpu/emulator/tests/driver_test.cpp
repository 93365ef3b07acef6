// The emulator refuses what the driver refuses, and promises no more than it does.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <thread>

#include "gpu/module.h"
#include "test/gpu/emulator/tests/fixture.h"

namespace convoy::emulator {
namespace {

using DriverApi = Emulator;

// Exits with what cuInit returns if it fails, and otherwise with 10 times the devices plus the multiprocessors.
[[noreturn]] void start_with(const char* name, const char* value) {
  setenv(name, value, 1);
  const CUresult result = cuInit(0);
  int devices = 0;
  int multiprocessors = 0;
  cuDeviceGetCount(&devices);
  cuDeviceGetAttribute(&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0);
  _exit(result != CUDA_SUCCESS ? result : 10 * devices + multiprocessors);
}

TEST(EmulatorDeathTest, TheEnvironmentShapesTheMachine) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  using testing::ExitedWithCode;
  EXPECT_EXIT(start_with("CONVOY_EMULATOR_DEVICES", "3"), ExitedWithCode(32), "");
  EXPECT_EXIT(start_with("CONVOY_EMULATOR_DEVICES", "0"), ExitedWithCode(CUDA_ERROR_NO_DEVICE), "");
  EXPECT_EXIT(start_with("CONVOY_EMULATOR_MULTIPROCESSORS", "7"), ExitedWithCode(17), "");
  EXPECT_EXIT(start_with("CONVOY_EMULATOR_INIT_ERROR", "34"), ExitedWithCode(34), "");
  EXPECT_EXIT(start_with("CONVOY_EMULATOR_FAULTS", "skip_launch,kernel=k;fail_call,nth=3"), ExitedWithCode(10), "");
  EXPECT_EXIT(start_with("CONVOY_EMULATOR_FAULTS", "fail_call,error=2,times=always"), ExitedWithCode(2), "");
  EXPECT_DEATH(start_with("CONVOY_EMULATOR_FAULTS", "fail_cal"), "no fault named fail_cal");
}

[[noreturn]] void start_with_descriptors(rlim_t most) {
  const rlimit limit{most, most};
  setrlimit(RLIMIT_NOFILE, &limit);
  _exit(cuInit(0) == CUDA_ERROR_OPERATING_SYSTEM ? 1 : 0);
}

// Exits with what loading a module returns.
[[noreturn]] void load_with(const char* name, const char* value) {
  setenv(name, value, 1);
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  _exit(cuModuleLoadData(&module, gpu::module_named("estate").cuda_image.data()));
}

[[noreturn]] void start_slowly() {
  setenv("CONVOY_EMULATOR_START_MS", "50", 1);
  setenv("CONVOY_EMULATOR_CONTEXT_MS", "30", 1);
  const auto earliest = std::chrono::steady_clock::now() + std::chrono::milliseconds(80);
  CUcontext context = nullptr;
  const bool has_started = cuInit(0) == CUDA_SUCCESS && cuDevicePrimaryCtxRetain(&context, 0) == CUDA_SUCCESS;
  _exit(has_started && std::chrono::steady_clock::now() >= earliest ? 0 : 1);
}

TEST(EmulatorDeathTest, ItIsAsDemandingAsARealDriver) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  using testing::ExitedWithCode;
  EXPECT_EXIT(start_with_descriptors(42), ExitedWithCode(1), "40 descriptors");
  EXPECT_EXIT(start_with_descriptors(64), ExitedWithCode(0), "");
  EXPECT_EXIT(load_with("CONVOY_EMULATOR_VERSION", "11040"), ExitedWithCode(CUDA_ERROR_UNSUPPORTED_PTX_VERSION), "");
  EXPECT_EXIT(load_with("CONVOY_EMULATOR_CAPABILITY", "61"), ExitedWithCode(CUDA_ERROR_NO_BINARY_FOR_GPU), "");
  EXPECT_EXIT(load_with("CONVOY_EMULATOR_CAPABILITY", "90"), ExitedWithCode(0), "");
  EXPECT_EXIT(start_slowly(), ExitedWithCode(0), "");
}

TEST_F(DriverApi, NobodyCanTakeItForAGpu) {
  char name[64];
  ASSERT_EQ(cuDeviceGetName(name, sizeof name, 0), CUDA_SUCCESS);
  EXPECT_STREQ(name, "Convoy CUDA emulator");
  EXPECT_EQ(cuDeviceGetName(name, sizeof name, 1), CUDA_ERROR_INVALID_DEVICE);
}

TEST_F(DriverApi, EveryShippedKernelLoads) {
  constexpr std::string_view kEntry = ".entry ";
  for (const gpu::Module& shipped : gpu::embedded_modules()) {
    if (shipped.cuda_image.empty()) continue;
    CUmodule module = nullptr;
    ASSERT_EQ(cuModuleLoadData(&module, shipped.cuda_image.data()), CUDA_SUCCESS) << shipped.name;
    std::string_view rest(reinterpret_cast<const char*>(shipped.cuda_image.data()), shipped.cuda_image.size());
    ASSERT_NE(rest.find(kEntry), rest.npos) << shipped.name;
    for (std::size_t at = 0; (at = rest.find(kEntry)) != rest.npos;) {
      rest.remove_prefix(at + kEntry.size());
      const std::string name(rest.substr(0, rest.find('(')));
      EXPECT_EQ(cuModuleGetFunction(&kernel_, module, name.c_str()), CUDA_SUCCESS) << name;
    }
  }
}

TEST_F(DriverApi, EachThreadNeedsItsOwnCurrentContext) {
  std::thread([&] {
    EXPECT_EQ(cuStreamSynchronize(stream_), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_EQ(cuCtxSetCurrent(context_), CUDA_SUCCESS);
    EXPECT_EQ(cuStreamSynchronize(stream_), CUDA_SUCCESS);
  }).join();
}

TEST_F(DriverApi, StaleHandlesAndAddressesAreRefused) {
  ASSERT_EQ(load(""), CUDA_SUCCESS);
  EXPECT_EQ(cuMemFree(buffer_ + 4), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemFree(buffer_), CUDA_SUCCESS);
  EXPECT_EQ(cuMemFree(buffer_), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(verdict(""), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(cuStreamDestroy(stream_), CUDA_SUCCESS);
  EXPECT_EQ(launch(1), CUDA_ERROR_INVALID_HANDLE);
  CUmodule module = nullptr;
  EXPECT_EQ(cuModuleLoadData(&module, "not a module"), CUDA_ERROR_INVALID_IMAGE);
  ASSERT_EQ(cuModuleLoadData(&module, ".version 9.0\n.entry k() { ret; }"), CUDA_SUCCESS);
  EXPECT_EQ(cuModuleGetFunction(&kernel_, module, "other"), CUDA_ERROR_NOT_FOUND);
  ASSERT_EQ(cuModuleGetFunction(&kernel_, module, "k"), CUDA_SUCCESS);
  ASSERT_EQ(cuModuleUnload(module), CUDA_SUCCESS);
  EXPECT_EQ(cuLaunchKernel(kernel_, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr), CUDA_ERROR_INVALID_HANDLE);
}

TEST_F(DriverApi, CopiesAndLaunchesStayWithinLimits) {
  EXPECT_EQ(cuMemcpyHtoDAsync(buffer_ + 1, pinned_, kBytes, stream_), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemcpyDtoHAsync(pinned_ + 1, buffer_, kBytes, stream_), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemsetD8Async(buffer_, 0, kBytes + 1, stream_), CUDA_ERROR_INVALID_VALUE);
  ASSERT_EQ(load(""), CUDA_SUCCESS);
  EXPECT_EQ(launch(128, 1, 48 << 10), CUDA_SUCCESS);
  EXPECT_EQ(launch(129), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(launch(1, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(launch(1, 1, (48 << 10) + 1), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(DriverApi, WorkIsDoneOnlyAsFarAsSomeoneWaits) {
  CUevent event = nullptr;
  ASSERT_EQ(cuEventCreate(&event, CU_EVENT_BLOCKING_SYNC), CUDA_SUCCESS);
  pinned_[0] = pinned_[1] = 0;
  ASSERT_EQ(cuMemcpyDtoHAsync(pinned_, buffer_, 4, stream_), CUDA_SUCCESS);
  ASSERT_EQ(cuEventRecord(event, stream_), CUDA_SUCCESS);
  ASSERT_EQ(cuMemsetD8Async(buffer_, 7, 4, stream_), CUDA_SUCCESS);
  ASSERT_EQ(cuMemcpyDtoHAsync(pinned_ + 1, buffer_, 4, stream_), CUDA_SUCCESS);
  EXPECT_EQ(pinned_[0], 0U);
  ASSERT_EQ(cuEventSynchronize(event), CUDA_SUCCESS);
  EXPECT_NE(pinned_[0], 0U) << "new memory is garbage";
  EXPECT_EQ(pinned_[1], 0U);
  ASSERT_EQ(cuMemFree(buffer_), CUDA_SUCCESS);
  EXPECT_EQ(pinned_[1], 0x07070707U);
}

TEST_F(DriverApi, AKernelsFaultPoisonsTheContext) {
  ASSERT_EQ(load("trap;"), CUDA_SUCCESS);
  EXPECT_EQ(launch(1), CUDA_SUCCESS);
  EXPECT_EQ(cuStreamSynchronize(stream_), CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_EQ(cuMemAlloc(&buffer_, 4), CUDA_ERROR_LAUNCH_FAILED);
}

TEST_F(DriverApi, AForkedChildIsRefused) {
  const pid_t child = fork();
  if (child == 0) _exit(cuInit(0) == CUDA_ERROR_NOT_INITIALIZED ? cuStreamSynchronize(stream_) : 0);
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(WEXITSTATUS(status), CUDA_ERROR_NOT_INITIALIZED);
}

TEST_F(DriverApi, ThreadsWithTheirOwnStreamsGetTheirOwnAnswers) {
  ASSERT_EQ(load("mul.lo.u32 x, x, 3;"), CUDA_SUCCESS);
  const auto work = [&](std::uint32_t first) {
    CUstream stream = nullptr;
    cuCtxSetCurrent(context_);
    cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
    for (std::uint32_t input = first; input < first + 200; ++input) {
      CUdeviceptr buffer = 0;
      std::uint32_t output = 0;
      void* arguments[] = {&buffer};
      cuMemAlloc(&buffer, 4);
      cuMemcpyHtoDAsync(buffer, &input, 4, stream);
      cuLaunchKernel(kernel_, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr);
      cuMemcpyDtoHAsync(&output, buffer, 4, stream);
      ASSERT_EQ(output, 3 * input);
      ASSERT_EQ(cuMemFree(buffer), CUDA_SUCCESS);
    }
  };
  const std::jthread threads[] = {std::jthread(work, 1000), std::jthread(work, 2000), std::jthread(work, 3000)};
}

}  // namespace
}  // namespace convoy::emulator
