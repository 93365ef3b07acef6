#include "gpu/gpu_device.h"

#include <array>
#include <stdexcept>

#include "gpu/estate/program.h"
#include "gpu/p256/program.h"
#include "gpu/program.h"
#include "gpu/rsa/program.h"
#include "gpu/tuning.h"

namespace convoy::gpu {
namespace {

constexpr std::array kFamilies = {estate_program, p256_program, rsa_program};

// Batches leave every max_wait_us and take several times as long, so a GPU needs several in flight.
constexpr std::size_t kGpuStreams = 4;
constexpr std::size_t kCpuStreams = 2;

std::size_t streams_of(const Adapter& adapter) {
  return tuning("STREAMS", adapter.is_cpu ? kCpuStreams : kGpuStreams, 1, 32);
}

// What the streams of one opening share. The last stream to go closes the device.
struct Opening {
  Opening(Adapter opened, const LaunchLimit::Clock& clock)
      : adapter(std::move(opened)),
        runner(adapter.open()),
        launch_limit(static_cast<double>(tuning("LAUNCH_MS", 100, 1, 600'000)) / 1000, streams_of(adapter), clock) {
    for (const auto family : kFamilies) programs.push_back(family().make(*runner, adapter));
  }

  // An index into both kFamilies and `programs`.
  std::size_t family_of(const engine::Workload& workload) const {
    for (std::size_t i = 0; i < programs.size(); ++i) {
      if (kFamilies[i]().capacity(workload, adapter) > 0) return i;
    }
    throw std::logic_error("no kernel runs " + workload.traits().name);
  }

  const Adapter adapter;
  const std::unique_ptr<Runner> runner;
  std::vector<std::unique_ptr<Program>> programs;
  LaunchLimit launch_limit;
};

class GpuStream final : public engine::Stream {
 public:
  explicit GpuStream(std::shared_ptr<Opening> opening) : opening_(std::move(opening)), channel_(*opening_->runner) {}

  void prepare(const engine::Workload& workload) override {
    opening_->programs[opening_->family_of(workload)]->prepare(workload, channel_);
  }

  void run(const engine::Workload& workload, std::span<engine::Item> items) override {
    const std::size_t family = opening_->family_of(workload);
    opening_->launch_limit.split(workload, items, kFamilies[family]().effort, [&](std::span<engine::Item> piece) {
      opening_->programs[family]->run(workload, piece, channel_);
    });
    workload.note_answered(items, opening_->adapter.route);
  }

  void forget_dead_keys() override {
    for (const auto& program : opening_->programs) program->forget_dead_keys(channel_);
  }

  bool free_spare_memory() override { return channel_.free_spare_memory(); }

 private:
  std::shared_ptr<Opening> opening_;
  Channel channel_;
};

}  // namespace

GpuDevice::GpuDevice(Adapter adapter, LaunchLimit::Clock clock)
    : adapter_(std::move(adapter)), clock_(std::move(clock)), batch_percent_(tuning("BATCH_PERCENT", 100, 10, 400)) {}

std::size_t GpuDevice::capacity(const engine::Workload& workload) const {
  for (const auto family : kFamilies) {
    if (const std::size_t most = family().capacity(workload, adapter_)) return (most * batch_percent_ + 99) / 100;
  }
  return 0;
}

std::vector<std::unique_ptr<engine::Stream>> GpuDevice::open() {
  const auto opening = std::make_shared<Opening>(adapter_, clock_);
  std::vector<std::unique_ptr<engine::Stream>> streams(streams_of(adapter_));
  for (auto& stream : streams) stream = std::make_unique<GpuStream>(opening);
  return streams;
}

}  // namespace convoy::gpu
