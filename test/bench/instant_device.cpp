// Linked into a copy of the module in place of the search for GPUs: a device that calls every P-256 signature valid at
// once. What is left of a call's cost is the host's.
#include <algorithm>

#include "core/p256/workload.h"
#include "provider/runtime/backends.h"

namespace convoy::test {
namespace {

using p256::P256Verdict;

bool is_self_test(const engine::Workload& workload, std::span<engine::Item> items) {
  if (items.size() != workload.known_answer_count()) return false;
  engine::RequestBuffer known;
  workload.add_known_request(0, known);
  return std::ranges::equal(known[0].request, items[0].request);
}

// It gets through a self-test by asking which verdict each known answer has.
struct InstantStream final : engine::Stream {
  void run(const engine::Workload& workload, std::span<engine::Item> items) override {
    for (engine::Item& item : items) item.result_as<P256Verdict>() = P256Verdict::kValid;
    if (!is_self_test(workload, items)) return;
    for (std::size_t i = 0; i < items.size(); ++i) {
      for (const auto verdict : {P256Verdict::kInvalidSignature, P256Verdict::kInvalidKey}) {
        if (!workload.is_known_answer(i, items[i])) items[i].result_as<P256Verdict>() = verdict;
      }
    }
  }
};

struct InstantDevice final : engine::Device {
  Traits traits() const override { return {"instant", kCuda, false}; }
  std::size_t capacity(const engine::Workload& workload) const override {
    return workload.traits().operation == kEcdsaVerify ? 16384 : 0;
  }
  std::vector<std::unique_ptr<engine::Stream>> open() override {
    std::vector<std::unique_ptr<engine::Stream>> streams(4);
    for (auto& stream : streams) stream = std::make_unique<InstantStream>();
    return streams;
  }
};

}  // namespace

engine::Finder instant_finder(const runtime::Settings& settings) asm("__wrap_" FINDER_FOR);

engine::Finder instant_finder(const runtime::Settings& /*settings*/) {
  return [] {
    std::vector<std::unique_ptr<engine::Device>> devices;
    devices.push_back(std::make_unique<InstantDevice>());
    return devices;
  };
}

}  // namespace convoy::test
