#include "core/engine/vector_device.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/cores.h"
#include "core/engine/cpu_choice.h"

namespace convoy::engine {
namespace {

using Codes = std::vector<const VectorCode*>;

class VectorStream final : public Stream {
 public:
  explicit VectorStream(Codes codes) : codes_(std::move(codes)) {}

  void prepare(const Workload& workload) override {
    for (const VectorCode* code : codes_) {
      if (code->takes(workload)) code->self_test(workload);
    }
  }

  void run(const Workload& workload, std::span<Item> items) override {
    const CpuChoice& choice = choices_.try_emplace(workload.id(), workload, codes_, 1).first->second;
    while (!items.empty()) {
      const CpuChoice::Route& route = *choice.best_candidate_for(items.size());
      const std::span some = items.first(std::min(items.size(), route.requests));
      route.candidate->code.run(workload, some);
      items = items.subspan(some.size());
    }
  }

 private:
  const Codes codes_;
  std::map<std::size_t, CpuChoice> choices_;  // By workload id.
};

class VectorDevice final : public Device {
 public:
  VectorDevice(Codes codes, std::size_t route) : codes_(std::move(codes)), route_(route) {}

  Traits traits() const override { return {kVectorDeviceName, route_, true}; }
  std::size_t capacity(const Workload& workload) const override { return best_run_for(workload, SIZE_MAX); }
  std::size_t lanes(const Workload& workload) const override { return best_run_for(workload, 1); }

  std::vector<std::unique_ptr<Stream>> open() override {
    std::vector<std::unique_ptr<Stream>> streams(cores_within_reach());
    for (auto& stream : streams) stream = std::make_unique<VectorStream>(codes_);
    return streams;
  }

 private:
  std::size_t best_run_for(const Workload& workload, std::size_t at_hand) const {
    const CpuChoice choice(workload, codes_, 1);
    const CpuChoice::Route* route = choice.best_candidate_for(at_hand);
    return route ? route->requests : 0;
  }

  const Codes codes_;
  const std::size_t route_;
};

}  // namespace

std::unique_ptr<Device> make_vector_device(Codes codes, std::size_t route) {
  return std::make_unique<VectorDevice>(std::move(codes), route);
}

}  // namespace convoy::engine
