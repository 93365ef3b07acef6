#include "provider/runtime/backends.h"

#include <algorithm>
#include <array>

#include "core/algorithms.h"
#include "gpu/cuda/cuda.h"
#include "gpu/gpu_device.h"
#include "gpu/opencl/devices.h"
#include "provider/runtime/every_gpu.h"

namespace convoy::runtime {
namespace {

std::vector<gpu::Adapter> cuda_gpus(const gpu::Log& log) { return gpu::cuda_cards(log).adapters; }

std::vector<gpu::Adapter> opencl_gpus_or_else_cpus(const gpu::Log& log) {
  std::vector<gpu::Adapter> adapters;
  for (gpu::OpenClDevice& device : gpu::opencl_devices(log)) adapters.push_back(std::move(device.adapter));
  if (!std::ranges::all_of(adapters, &gpu::Adapter::is_cpu))
    std::erase_if(adapters, std::mem_fn(&gpu::Adapter::is_cpu));
  return adapters;
}

// Lists some GPUs. It loads their drivers, so it may throw or hang.
using GpuSearch = std::vector<gpu::Adapter> (*)(const gpu::Log& log);

// By route: what a back end offers when `backend` names it.
constexpr auto kSearches = std::to_array<GpuSearch>({cuda_gpus, opencl_gpus_or_else_cpus, nullptr});
static_assert(kSearches.size() == kBackendNames.size());

// Null if the back end has no GPUs.
GpuSearch search_for(Backend backend, GpuSearch for_auto) {
  if (backend == Backend::kNone) return nullptr;
  return backend == Backend::kAuto ? for_auto : kSearches[static_cast<std::size_t>(backend)];
}

bool allows(Backend backend, std::size_t route) { return backend == Backend::kAuto || backend == backend_of(route); }

}  // namespace

std::vector<gpu::Adapter> gpu_adapters(Backend backend) {
  const GpuSearch search = search_for(backend, every_gpu);
  return search ? search([](const std::string&) {}) : std::vector<gpu::Adapter>();
}

engine::Finder finder_for(const Settings& settings) {
  const GpuSearch search = search_for(settings.backend, settings.engine.is_service ? every_gpu : cuda_gpus);
  if (!search || !settings.service.empty()) return {};
  return [search, indexes = settings.devices, log = settings.engine.log] {
    engine::Devices devices;
    std::vector<gpu::Adapter> adapters = search(log);
    for (std::size_t index = 0; index < adapters.size(); ++index) {
      if (indexes.empty() || std::ranges::count(indexes, index) > 0) {
        devices.push_back(std::make_unique<gpu::GpuDevice>(std::move(adapters[index])));
      }
    }
    return devices;
  };
}

// With a fixed crossover a named GPU takes all that it can, which leaves the CPU code only what must stay on the CPU.
std::vector<const engine::VectorCode*> vector_codes_for(const Settings& settings) {
  if (settings.backend == Backend::kNone) return {};
  VectorCodes codes = vector_codes(settings.vector_code);
  if (allows(settings.backend, kVector) || settings.engine.is_measuring()) return codes;
  std::erase_if(codes, [&](const engine::VectorCode* code) {
    const auto is_left_to_it = [&](const auto* each) { return each->traits().stays_on_cpu && code->takes(*each); };
    return settings.engine.is_service || std::ranges::none_of(all_workloads(), is_left_to_it);
  });
  return codes;
}

}  // namespace convoy::runtime
