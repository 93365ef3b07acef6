#include "test/gpu/p256/host_runner.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <utility>
#include <vector>

#include "gpu/cuda/cuda.h"
#include "gpu/opencl/devices.h"

static thread_local std::uint32_t thread_index;
#define KERNEL_ENTRY static void
#define KERNEL_THREAD_INDEX thread_index
#include "gpu/kernels/p256/kernels.cl"
#include "test/gpu/p256/probes.cl"

namespace convoy::test {
namespace {

struct Memory final : gpu::Buffer, gpu::PinnedMemory {
  explicit Memory(std::size_t size) : storage(size, 0xA5) {}
  MutableBytes bytes() override { return storage; }

  mutable std::vector<std::uint8_t> storage;
};

std::uint8_t* address(const gpu::Buffer& buffer) { return static_cast<const Memory&>(buffer).storage.data(); }

struct HostKernel final : gpu::Kernel {
  template <class... Parameters>
  HostKernel(void (*entry)(Parameters...))
      : run([entry](const gpu::Buffer* const* buffers, std::uint32_t count) {
          std::apply(entry, std::tuple{argument<Parameters>(buffers, count)...});
        }) {}

  template <class Parameter>
  static Parameter argument(const gpu::Buffer* const*& buffers, std::uint32_t count) {
    if constexpr (std::is_pointer_v<Parameter>) {
      return reinterpret_cast<Parameter>(address(**buffers++));
    } else {
      return count;
    }
  }

  std::function<void(const gpu::Buffer* const*, std::uint32_t)> run;
};

class HostQueue final : public gpu::Queue {
 public:
  void upload(gpu::Buffer& to, std::size_t offset, Bytes from) override {
    std::ranges::copy(from, address(to) + offset);
  }
  void download(MutableBytes to, const gpu::Buffer& from, std::size_t offset) override {
    std::copy_n(address(from) + offset, to.size(), to.data());
  }
  void zero(gpu::Buffer& buffer, std::size_t offset, std::size_t size) override {
    std::fill_n(address(buffer) + offset, size, 0);
  }
  void launch(const gpu::Kernel& kernel, gpu::LaunchShape shape, std::initializer_list<const gpu::Buffer*> buffers,
              std::uint32_t count) override {
    for (thread_index = 0; thread_index < shape.threads; ++thread_index) {
      static_cast<const HostKernel&>(kernel).run(buffers.begin(), count);
    }
  }
  void finish() override {}
};

class HostRunner final : public gpu::Runner {
 public:
  std::unique_ptr<gpu::Buffer> allocate(std::size_t size) override { return std::make_unique<Memory>(size); }
  std::unique_ptr<gpu::PinnedMemory> allocate_pinned(std::size_t size) override {
    return std::make_unique<Memory>(size);
  }
  std::unique_ptr<gpu::Queue> make_queue() override { return std::make_unique<HostQueue>(); }
  const gpu::Kernel& kernel(const gpu::Module& /*module*/, const std::string& entry) override {
    return kernels_.at(entry);
  }

 private:
#define LIST_PROBE(name, expression) {"probe_" #name, probe_##name},
  const std::map<std::string, HostKernel> kernels_ = {
      {"p256_verify", p256_verify}, {"p256_build_tables", p256_build_tables}, P256_PROBES(LIST_PROBE)};
};

}  // namespace

gpu::Adapter p256_host_adapter() {
  return {"the host", kOpenCl, 1, true, [] { return std::make_unique<HostRunner>(); }};
}

gpu::Adapter p256_adapter_under_test() {
  const char* route = std::getenv("CONVOY_BACKEND");
  if (!route) return p256_host_adapter();
  return (std::string_view(route) == "cuda" ? gpu::cuda_adapters() : gpu::opencl_adapters()).at(0);
}

}  // namespace convoy::test
