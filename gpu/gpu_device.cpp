#include "gpu/gpu_device.h"

#include <stdexcept>

#include "gpu/program.h"

namespace convoy::gpu {
namespace {

// Batches leave every max_wait_us and take several times as long, so a GPU needs several in flight.
constexpr std::size_t kGpuStreams = 4;
constexpr std::size_t kCpuStreams = 2;

// What the streams of one opening share. The last stream to go closes the device.
struct Opening {
  explicit Opening(Adapter opened) : adapter(std::move(opened)), runner(adapter.open()) {
    for (const ProgramType* type : program_types()) programs.push_back(type->make(*runner, adapter));
  }

  Program& program_for(const batch::Workload& workload) const {
    for (std::size_t i = 0; i < programs.size(); ++i) {
      if (program_types()[i]->capacity(workload, adapter) > 0) return *programs[i];
    }
    throw std::logic_error("no kernel runs " + workload.traits().name);
  }

  const Adapter adapter;
  const std::unique_ptr<Runner> runner;
  std::vector<std::unique_ptr<Program>> programs;
};

class GpuStream final : public batch::Stream {
 public:
  explicit GpuStream(std::shared_ptr<Opening> opening) : opening_(std::move(opening)), channel_(*opening_->runner) {}

  void prepare(const batch::Workload& workload) override {
    opening_->program_for(workload).prepare(workload, channel_);
  }

  void run(const batch::Workload& workload, std::span<batch::Item> items) override {
    opening_->program_for(workload).run(workload, items, channel_);
  }

  void forget_dead_keys() override {
    for (const auto& program : opening_->programs) program->forget_dead_keys(channel_);
  }

 private:
  std::shared_ptr<Opening> opening_;
  Channel channel_;
};

}  // namespace

std::size_t GpuDevice::capacity(const batch::Workload& workload) const {
  for (const ProgramType* type : program_types()) {
    if (const std::size_t most = type->capacity(workload, adapter_)) return most;
  }
  return 0;
}

std::vector<std::unique_ptr<batch::Stream>> GpuDevice::open() {
  const auto opening = std::make_shared<Opening>(adapter_);
  std::vector<std::unique_ptr<batch::Stream>> streams(adapter_.is_cpu ? kCpuStreams : kGpuStreams);
  for (auto& stream : streams) stream = std::make_unique<GpuStream>(opening);
  return streams;
}

}  // namespace convoy::gpu
