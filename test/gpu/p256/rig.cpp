#include "test/gpu/p256/rig.h"

#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "gpu/p256/program.h"

namespace convoy::test {

using p256::P256Request;
using p256::P256Result;

class Rig::SpyQueue final : public gpu::Queue {
 public:
  SpyQueue(Rig& rig, std::unique_ptr<gpu::Queue> queue) : rig_(rig), queue_(std::move(queue)) {}

  void upload(gpu::Buffer& to, std::size_t offset, Bytes from) override {
    if (from.size() >= sizeof header_) std::memcpy(&header_, from.data(), sizeof header_);
    if (rig_.before_upload({const_cast<std::uint8_t*>(from.data()), from.size()})) queue_->upload(to, offset, from);
  }

  void download(MutableBytes to, const gpu::Buffer& from, std::size_t offset) override {
    queue_->download(to, from, offset);
    queue_->finish();
    rig_.after_download(to);
  }

  void launch(const gpu::Kernel& kernel, gpu::LaunchShape shape, std::initializer_list<const gpu::Buffer*> buffers,
              std::uint32_t count) override {
    std::unique_lock lock(rig_.mutex_);
    const Launch launch = rig_.launches.emplace_back(Launch{rig_.kernel_names_.at(&kernel), count, header_, buffers});
    lock.unlock();
    if (rig_.before_launch(launch)) queue_->launch(kernel, shape, buffers, count);
  }

  void zero(gpu::Buffer& buffer, std::size_t offset, std::size_t size) override { queue_->zero(buffer, offset, size); }
  void finish() override { queue_->finish(); }

 private:
  Rig& rig_;
  std::unique_ptr<gpu::Queue> queue_;
  p256_header header_{};
};

class Rig::SpyRunner final : public gpu::Runner {
 public:
  SpyRunner(Rig& rig, std::unique_ptr<gpu::Runner> runner) : rig_(rig), runner_(std::move(runner)) {}

  std::unique_ptr<gpu::Buffer> allocate(std::size_t size) override { return runner_->allocate(size); }
  std::unique_ptr<gpu::PinnedMemory> allocate_pinned(std::size_t size) override {
    return runner_->allocate_pinned(size);
  }
  std::unique_ptr<gpu::Queue> make_queue() override { return std::make_unique<SpyQueue>(rig_, runner_->make_queue()); }

  const gpu::Kernel& kernel(const gpu::Module& module, const std::string& entry) override {
    const gpu::Kernel& kernel = runner_->kernel(module, entry);
    rig_.kernel_names_[&kernel] = entry;
    return kernel;
  }

 private:
  Rig& rig_;
  std::unique_ptr<gpu::Runner> runner_;
};

Rig::Rig(const gpu::Adapter& adapter, const Tuning& tuning)
    : runner_(std::make_unique<SpyRunner>(*this, adapter.open())) {
  const std::string prefix = "CONVOY_TUNE_P256_";
  for (const auto& [name, value] : tuning) setenv((prefix + name).c_str(), std::to_string(value).c_str(), 1);
  program_ = gpu::p256_program().make(*runner_, adapter);
  for (const auto& [name, value] : tuning) unsetenv((prefix + name).c_str());
  channel_ = std::make_unique<gpu::Channel>(*runner_);
  prepare();
}

void Rig::prepare() { program_->prepare(p256::p256_verify(), *channel_); }

std::string Rig::errors(const P256Cases& cases, gpu::Channel& channel) {
  engine::RequestBuffer requests;
  for (const P256Case& next : cases)
    requests.add(sizeof(P256Request), sizeof(P256Result)).request_as<P256Request>() = next.request;
  std::vector<engine::Item> items(cases.size());
  for (std::size_t i = 0; i < items.size(); ++i) items[i] = requests[i];
  program_->run(p256::p256_verify(), items, channel);
  std::string errors;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const auto verdict = items[i].result_as<P256Result>().verdict;
    if (verdict != cases[i].verdict)
      errors += cases[i].name + ": verdict " + std::to_string(static_cast<int>(verdict)) + "\n";
  }
  return errors;
}

void Rig::earn_tables(const P256Cases& cases) {
  Random random(2);
  P256Cases earning;
  for (const P256Case& next : cases) {
    if (next.verdict != p256::P256Verdict::kInvalidKey) earning.push_back(p256_case_with_key_of(random, next.request));
  }
  for (int round = 0; round < 2; ++round) {
    if (const std::string wrong = errors(earning); !wrong.empty()) throw std::logic_error(wrong);
    if (launches.back().header.new_keys == 0) return;
  }
  throw std::logic_error("some keys earned no table");
}

}  // namespace convoy::test
