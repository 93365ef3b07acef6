#include "core/engine/vector_device.h"

#include <algorithm>
#include <utility>

#include "core/base/cores.h"
#include "core/engine/workload_state.h"

namespace convoy::engine {
namespace {

using Codes = std::vector<const VectorCode*>;

class VectorStream final : public Stream {
 public:
  explicit VectorStream(Codes codes) : codes_(std::move(codes)) {}

  void prepare(const Workload& workload) override { first_code_for(codes_, workload)->self_test(workload); }
  void run(const Workload& workload, std::span<Item> items) override {
    first_code_for(codes_, workload)->run(workload, items);
  }

 private:
  const Codes codes_;
};

class VectorDevice final : public Device {
 public:
  VectorDevice(Codes codes, std::size_t route) : codes_(std::move(codes)), route_(route) {}

  Traits traits() const override { return {kVectorDeviceName, route_, true}; }
  std::size_t capacity(const Workload& workload) const override { return shape_of(workload).full; }
  std::size_t lanes(const Workload& workload) const override { return shape_of(workload).lanes; }

  std::vector<std::unique_ptr<Stream>> open() override {
    std::vector<std::unique_ptr<Stream>> streams(available_cores());
    for (auto& stream : streams) stream = std::make_unique<VectorStream>(codes_);
    return streams;
  }

 private:
  Shape shape_of(const Workload& workload) const {
    const VectorCode* code = first_code_for(codes_, workload);
    return Shape::of(code, workload);
  }

  const Codes codes_;
  const std::size_t route_;
};

}  // namespace

std::unique_ptr<Device> make_vector_device(Codes codes, std::size_t route) {
  return std::make_unique<VectorDevice>(std::move(codes), route);
}

}  // namespace convoy::engine
