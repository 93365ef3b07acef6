#include "runtime/backends.h"

#include <algorithm>
#include <exception>

#include "cpu/vector_codes.h"
#include "gpu/cuda/cuda.h"
#include "gpu/gpu_device.h"
#include "gpu/opencl/devices.h"

namespace convoy::runtime {
namespace {

std::vector<gpu::Adapter> without_cpus(std::vector<gpu::Adapter> adapters) {
  std::erase_if(adapters, [](const gpu::Adapter& adapter) { return adapter.is_cpu; });
  return adapters;
}

// NVIDIA's cards through CUDA, and then any others through OpenCL.
std::vector<gpu::Adapter> every_gpu() {
  std::vector<gpu::Adapter> adapters;
  try {
    adapters = gpu::cuda_adapters();
  } catch (const std::exception&) {
    adapters = without_cpus(gpu::opencl_adapters());
    if (adapters.empty()) throw;
    return adapters;
  }
  for (gpu::Adapter& other : without_cpus(gpu::opencl_adapters(!adapters.empty())))
    adapters.push_back(std::move(other));
  return adapters;
}

std::vector<gpu::Adapter> opencl_gpus_or_else_cpus() {
  const std::vector<gpu::Adapter> all = gpu::opencl_adapters();
  const std::vector<gpu::Adapter> gpus = without_cpus(all);
  return gpus.empty() ? all : gpus;
}

std::vector<std::unique_ptr<batch::Device>> chosen_gpus(Backend backend, const std::vector<std::size_t>& indexes) {
  std::vector<std::unique_ptr<batch::Device>> devices;
  std::size_t index = 0;
  for (gpu::Adapter& adapter : gpu_adapters(backend)) {
    if (indexes.empty() || std::ranges::count(indexes, index) > 0) {
      devices.push_back(std::make_unique<gpu::GpuDevice>(std::move(adapter)));
    }
    ++index;
  }
  return devices;
}

}  // namespace

std::vector<gpu::Adapter> gpu_adapters(Backend backend) {
  if (backend == Backend::kAuto) return every_gpu();
  if (backend == Backend::kCuda) return gpu::cuda_adapters();
  if (backend == Backend::kOpenCl) return opencl_gpus_or_else_cpus();
  return {};
}

std::vector<batch::Finder> finders_for(const Settings& settings) {
  std::vector<batch::Finder> finders;
  if (settings.backend != Backend::kVector && settings.backend != Backend::kNone) {
    const auto find = [backend = settings.backend, indexes = settings.devices] {
      return chosen_gpus(backend, indexes);
    };
    finders.push_back({.find = find, .survives_fork = false});
  }
  return finders;
}

std::vector<const batch::VectorCode*> vector_codes_for(const Settings& settings) {
  if (settings.backend != Backend::kAuto && settings.backend != Backend::kVector) return {};
  return cpu::vector_codes();
}

}  // namespace convoy::runtime
