// The OpenCL runner on the first device of the first platform, with some of the driver's functions watched.
#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <future>
#include <numeric>
#include <thread>

#include "core/p256/workload.h"
#include "core/rsa/workload.h"
#include "gpu/gpu_device.h"
#include "gpu/opencl/devices.h"
#include "gpu/opencl/opencl.h"

namespace convoy::test {
namespace {

using gpu::opencl::check;

const gpu::opencl::Loader& driver() {
  static const gpu::opencl::Loader loader{gpu::SharedLibrary("libOpenCL.so.1")};
  return loader;
}

cl_device_id first_device() {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  check(driver().clGetPlatformIDs(1, &platform, nullptr), "listing");
  check(driver().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr), "listing");
  return device;
}

// A function that the runner has no use for.
#define DRIVER_FUNCTION(name) driver().library.function<decltype(::name)>(#name)

const gpu::Module kModule = {"probes", R"(
  __kernel void copy(__global const uint* from, __global uint* to, uint index) { to[index] = from[index]; }
  __kernel void race(__global uint* to, uint index) {
    __local uint board[2];
    board[get_local_id(0)] = index;
    to[get_local_id(0)] = board[1 - get_local_id(0)];
  })"};

// The next launch waits at a gate, as if it were slow.
class OpenClRunner : public testing::Test {
 protected:
  OpenClRunner() {
    current = this;
    gpu::opencl::Loader watched = driver();
    watched.clEnqueueNDRangeKernel = [](auto queue, auto... arguments) {
      if (!current->gate_) current->close_gate(queue);
      return driver().clEnqueueNDRangeKernel(queue, arguments...);
    };
    watched.clFinish = [](cl_command_queue queue) {
      current->finishes_while_closed_ += current->is_closed_ ? 1 : 0;
      return driver().clFinish(queue);
    };
    watched.clGetEventInfo = [](auto... arguments) {
      ++current->polls_;
      return driver().clGetEventInfo(arguments...);
    };
    runner_ = gpu::opencl::open_runner(watched, first_device());
    for (auto* buffer : {&shared_, &copied_, &other_}) *buffer = runner_->allocate(4);
    slow_ = runner_->make_queue();
    quick_ = runner_->make_queue();
    write(*quick_, *shared_, kBefore);
    quick_->finish();
  }

  void TearDown() override {
    if (is_closed_) open_gate();
    slow_->finish();
    if (gate_) driver().clReleaseEvent(gate_);
  }

  void close_gate(cl_command_queue queue) {
    cl_context context = nullptr;
    DRIVER_FUNCTION(clGetCommandQueueInfo)(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, nullptr);
    gate_ = DRIVER_FUNCTION(clCreateUserEvent)(context, nullptr);
    check(DRIVER_FUNCTION(clEnqueueBarrierWithWaitList)(queue, 1, &gate_, nullptr), "closing the gate");
    is_closed_ = true;
  }

  void open_gate() {
    is_closed_ = false;
    DRIVER_FUNCTION(clSetUserEventStatus)(gate_, CL_COMPLETE);
  }

  // Opens the gate once the queue has finished, or has been found busy many times.
  void finish_across_the_gate(gpu::Queue& queue) {
    polls_ = 0;
    auto finished = std::async(std::launch::async, [&] { queue.finish(); });
    while (polls_ < 100 && finishes_while_closed_ == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    open_gate();
    finished.get();
  }

  void copy(gpu::Queue& queue, const gpu::Buffer& from, const gpu::Buffer& to) {
    queue.launch(runner_->kernel(kModule, "copy"), {1, 1}, {&from, &to}, 0);
  }

  static void write(gpu::Queue& queue, gpu::Buffer& to, const std::uint32_t& value) {
    queue.upload(to, 0, bytes_of(std::span(&value, 1)));
  }

  static std::uint32_t read(gpu::Queue& queue, const gpu::Buffer& from) {
    std::uint32_t value = 0;
    queue.download({reinterpret_cast<std::uint8_t*>(&value), sizeof value}, from, 0);
    queue.finish();
    return value;
  }

  static constexpr std::uint32_t kBefore = 7, kAfter = 9;
  static inline OpenClRunner* current = nullptr;

  cl_event gate_ = nullptr;
  std::atomic<bool> is_closed_ = false;
  std::atomic<int> finishes_while_closed_ = 0, polls_ = 0;
  std::unique_ptr<gpu::Runner> runner_;
  std::unique_ptr<gpu::Buffer> shared_, copied_, other_;
  std::unique_ptr<gpu::Queue> slow_, quick_;
};

TEST_F(OpenClRunner, LeavesNoWaitingToTheDriver) {
  copy(*slow_, *shared_, *copied_);
  finish_across_the_gate(*slow_);
  EXPECT_EQ(finishes_while_closed_, 0);
  EXPECT_EQ(read(*slow_, *copied_), kBefore);
}

TEST_F(OpenClRunner, AnUploadWaitsForAnotherQueuesKernelThatReadsTheBuffer) {
  copy(*slow_, *shared_, *copied_);
  write(*quick_, *shared_, kAfter);
  finish_across_the_gate(*quick_);
  EXPECT_EQ(read(*slow_, *copied_), kBefore);
  EXPECT_EQ(read(*slow_, *shared_), kAfter);
}

TEST_F(OpenClRunner, AWipeWaitsForAnotherQueuesKernelThatWritesTheBuffer) {
  copy(*slow_, *shared_, *copied_);
  quick_->zero(*copied_, 0, 4);
  finish_across_the_gate(*quick_);
  EXPECT_EQ(read(*slow_, *copied_), 0);
}

TEST_F(OpenClRunner, AKernelWaitsForAnotherQueuesKernelThatWritesTheBuffer) {
  write(*quick_, *copied_, kAfter);
  copy(*quick_, *copied_, *other_);  // Compiled now, the kernel cannot be late merely for that.
  finish_across_the_gate(*quick_);
  driver().clReleaseEvent(std::exchange(gate_, nullptr));

  copy(*slow_, *shared_, *copied_);
  copy(*quick_, *copied_, *other_);
  finish_across_the_gate(*quick_);
  EXPECT_EQ(read(*quick_, *other_), kBefore);
}

TEST_F(OpenClRunner, KernelsThatOnlyReadABufferDoNotWaitForEachOther) {
  copy(*slow_, *shared_, *copied_);
  copy(*quick_, *shared_, *other_);
  auto value = std::async(std::launch::async, [&] { return read(*quick_, *other_); });
  EXPECT_EQ(value.wait_for(std::chrono::minutes(1)), std::future_status::ready);
  open_gate();
  EXPECT_EQ(value.get(), kBefore);
}

TEST(OpenClDevice, TimesAKernelByTheDriversClockAndNotTheHosts) {
  gpu::opencl::Loader watched = driver();
  watched.clGetEventProfilingInfo = [](cl_event event, cl_profiling_info moment, auto size, void* time, auto* written) {
    const cl_int status = driver().clGetEventProfilingInfo(event, moment, size, time, written);
    *static_cast<cl_ulong*>(time) = moment == CL_PROFILING_COMMAND_END ? 5'000'000'000 : 2'000'000'000;
    return status;
  };
  double seconds = 0;
  const auto runner = open_runner(watched, first_device(), &seconds);
  const auto from = runner->allocate(4), to = runner->allocate(4);
  const auto queue = runner->make_queue();
  queue->zero(*from, 0, 4);
  for (int i = 0; i < 2; ++i) queue->launch(runner->kernel(kModule, "copy"), {1, 1}, {from.get(), to.get()}, 0);
  EXPECT_EQ(seconds, 6);
}

// The modelled device takes a millisecond for each thread.
TEST(OpenClDevice, SplitsABatchThatWouldRunForLongAndAnswersAllOfIt) {
  static std::vector<std::size_t> launches;
  gpu::opencl::Loader watched = driver();
  watched.clEnqueueNDRangeKernel = [](auto queue, auto kernel, auto rank, auto offset, auto threads, auto... rest) {
    launches.push_back(*threads);
    return driver().clEnqueueNDRangeKernel(queue, kernel, rank, offset, threads, rest...);
  };
  gpu::GpuDevice device({"slow", kOpenCl, 1, true, [&] { return open_runner(watched, first_device()); }},
                        [] { return std::accumulate(launches.begin(), launches.end(), 0.0) / 1000; });

  const engine::Workload& workload = *rsa::RsaWorkload::of(rsa::RsaKind::kPublic, 2048);
  engine::RequestBuffer requests;
  std::vector<engine::Item> items(500);
  for (std::size_t i = 0; i < items.size(); ++i) workload.add_known_request(0, requests);
  for (std::size_t i = 0; i < items.size(); ++i) items[i] = requests[i];
  device.open().front()->run(workload, items);

  for (const engine::Item& item : items) ASSERT_TRUE(workload.is_known_answer(0, item));
  EXPECT_EQ(launches.front(), 2);  // One is a canary.
  EXPECT_LE(std::ranges::max(launches), 102);
  EXPECT_LE(launches.size(), 8);
}

// The tests that are meant for another implementation would pass on PoCL too.
TEST(OtherImplementation, IsTheOnlyPlatform) {
  const char* wanted = std::getenv("CONVOY_TEST_PLATFORM");
  ASSERT_NE(wanted, nullptr);
  cl_platform_id platform = nullptr;
  cl_uint count = 0;
  check(driver().clGetPlatformIDs(1, &platform, &count), "listing");
  std::array<char, 256> name{};
  check(driver().clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr), "describing");
  EXPECT_EQ(count, 1);
  EXPECT_STREQ(name.data(), wanted);
}

TEST(OtherImplementation, LlvmpipeDeclinesWhatItCannotRunAndSaysWhy) {
  std::string log;
  const gpu::GpuDevice device(gpu::opencl_devices([&](const std::string& line) { log += line; }).at(0).adapter);
  EXPECT_NE(log.find("is not used for P-256"), std::string::npos) << log;
  EXPECT_EQ(device.capacity(p256::p256_verify()), 0);
  EXPECT_EQ(device.capacity(*rsa::RsaWorkload::of(rsa::RsaKind::kPrivate, 3072)), 0);
  EXPECT_GT(device.capacity(*rsa::RsaWorkload::of(rsa::RsaKind::kPrivate, 2048)), 0);
}

// Oclgrind must report this one.
TEST(OtherImplementation, RunsARace) {
  const auto runner = open_runner(driver(), first_device());
  const auto buffer = runner->allocate(8);
  const auto queue = runner->make_queue();
  queue->launch(runner->kernel(kModule, "race"), {2, 2}, {buffer.get()}, 0);
  EXPECT_NO_THROW(queue->finish());
}

}  // namespace
}  // namespace convoy::test
