#include "cpu/vector/device.h"

#include "batch/system.h"
#include "cpu/vector/lanes.h"
#include "cpu/vector/rsa.h"
#include "workloads/names.h"

namespace convoy::vector {
namespace {

using workloads::RsaWorkload;

// Enough to spread the cost of waking a worker. A larger batch is no faster, and keeps its first callers waiting.
constexpr std::size_t kCapacity = 2 * kLanes;

class Stream final : public batch::Stream {
 public:
  void run(const batch::Workload& workload, std::span<batch::Item> items) override {
    run_rsa(rsa_lanes_, *RsaWorkload::from(workload), items);
  }

 private:
  RsaLanes rsa_lanes_;
};

class Device final : public batch::Device {
 public:
  Traits traits() const override {
    return {
        .name = "AVX-512 IFMA lanes", .route = workloads::kVector, .shares_cores = true, .computes_on_worker = true};
  }

  std::size_t capacity(const batch::Workload& workload) const override {
    const RsaWorkload* rsa = RsaWorkload::from(workload);
    return rsa && can_run(*rsa) ? kCapacity : 0;
  }

  std::vector<std::unique_ptr<batch::Stream>> open() override {
    std::vector<std::unique_ptr<batch::Stream>> streams(batch::available_cores());
    for (auto& stream : streams) stream = std::make_unique<Stream>();
    return streams;
  }
};

}  // namespace

std::vector<std::unique_ptr<batch::Device>> find_devices() {
  std::vector<std::unique_ptr<batch::Device>> devices;
  if (has_lanes()) devices.push_back(std::make_unique<Device>());
  return devices;
}

}  // namespace convoy::vector
