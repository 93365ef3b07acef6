#include "tools/bench/kernel_clock.h"

#include "core/engine/self_test.h"

namespace convoy::tools::bench {
namespace {

// Lets the copies finish before each launch, and the launch before anything else.
class TimedQueue final : public gpu::Queue {
 public:
  TimedQueue(std::unique_ptr<gpu::Queue> queue, engine::Seconds& spent) : queue_(std::move(queue)), spent_(spent) {}

  void upload(gpu::Buffer& to, std::size_t offset, Bytes from) override { queue_->upload(to, offset, from); }
  void download(MutableBytes to, const gpu::Buffer& from, std::size_t offset) override {
    queue_->download(to, from, offset);
  }
  void zero(gpu::Buffer& buffer, std::size_t offset, std::size_t size) override { queue_->zero(buffer, offset, size); }
  void finish() override { queue_->finish(); }

  void launch(const gpu::Kernel& kernel, gpu::LaunchShape shape, std::initializer_list<const gpu::Buffer*> buffers,
              std::uint32_t count) override {
    queue_->finish();
    const engine::Seconds start = engine::now();
    queue_->launch(kernel, shape, buffers, count);
    queue_->finish();
    spent_ += engine::now() - start;
  }

 private:
  std::unique_ptr<gpu::Queue> queue_;
  engine::Seconds& spent_;
};

class TimedRunner final : public gpu::Runner {
 public:
  TimedRunner(std::unique_ptr<gpu::Runner> runner, engine::Seconds& spent)
      : runner_(std::move(runner)), spent_(spent) {}

  std::unique_ptr<gpu::Buffer> allocate(std::size_t size) override { return runner_->allocate(size); }
  std::unique_ptr<gpu::PinnedMemory> allocate_pinned(std::size_t size) override {
    return runner_->allocate_pinned(size);
  }
  const gpu::Kernel& kernel(const gpu::Module& module, const std::string& entry) override {
    return runner_->kernel(module, entry);
  }
  std::unique_ptr<gpu::Queue> make_queue() override {
    return std::make_unique<TimedQueue>(runner_->make_queue(), spent_);
  }

 private:
  std::unique_ptr<gpu::Runner> runner_;
  engine::Seconds& spent_;
};

gpu::Adapter timed(gpu::Adapter adapter, engine::Seconds& spent) {
  adapter.open = [open = std::move(adapter.open), &spent] { return std::make_unique<TimedRunner>(open(), spent); };
  return adapter;
}

}  // namespace

KernelClock::KernelClock(const gpu::Adapter& adapter, const engine::Workload& workload)
    : workload_(workload), device_(timed(adapter, spent_)), streams_(device_.open()) {
  engine::self_test(*streams_.front(), workload, capacity());
}

engine::Seconds KernelClock::run(std::span<engine::Item> items) {
  spent_ = 0;
  streams_.front()->run(workload_, items);
  return spent_;
}

}  // namespace convoy::tools::bench
