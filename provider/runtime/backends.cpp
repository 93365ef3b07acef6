#include "provider/runtime/backends.h"

#include <algorithm>
#include <array>

#include "core/algorithms.h"
#include "gpu/cuda/cuda.h"
#include "gpu/gpu_device.h"
#include "gpu/opencl/devices.h"
#include "provider/runtime/auto_gpus.h"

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

struct Definition {
  GpuSearch gpus = nullptr;             // What it offers when `backend` names it.
  std::array<GpuSearch, 2> for_auto{};  // What it offers to `auto`, in searches that run side by side.
};

// By route.
constexpr auto kBackends = std::to_array<Definition>({
    {.gpus = cuda_gpus, .for_auto = {nvidia_gpus_through_cuda}},
    {.gpus = opencl_gpus_or_else_cpus, .for_auto = {other_vendors_gpus, nvidia_gpus_through_opencl}},
    {},
});
static_assert(kBackends.size() == kBackendNames.size());

bool allows(Backend backend, std::size_t route) { return backend == Backend::kAuto || backend == backend_of(route); }

// Takes those of the search's GPUs that are on the route and whose indexes the settings choose.
engine::Finder finder(GpuSearch search, std::size_t route, const Settings& settings) {
  const auto find = [search, route, indexes = settings.devices, log = settings.engine.log] {
    std::vector<std::unique_ptr<engine::Device>> devices;
    std::vector<gpu::Adapter> adapters = search(log);
    for (std::size_t index = 0; index < adapters.size(); ++index) {
      if (adapters[index].route == route && (indexes.empty() || std::ranges::count(indexes, index) > 0)) {
        devices.push_back(std::make_unique<gpu::GpuDevice>(std::move(adapters[index])));
      }
    }
    return devices;
  };
  return {.find = find, .survives_fork = false};
}

std::vector<GpuSearch> searches_for(std::size_t route, const Settings& settings) {
  const Definition& backend = kBackends[route];
  if (!backend.gpus || !allows(settings.backend, route)) return {};
  if (settings.backend != Backend::kAuto) return {backend.gpus};
  // The first route's indexes start at 0. Another's follow those, so its search has to wait for them.
  if (route > 0 && !settings.devices.empty()) return {every_gpu};
  return {backend.for_auto.begin(), std::ranges::find(backend.for_auto, nullptr)};
}

}  // namespace

std::vector<gpu::Adapter> gpu_adapters(Backend backend) {
  if (backend == Backend::kNone) return {};
  const GpuSearch search = backend == Backend::kAuto ? every_gpu : kBackends[static_cast<std::size_t>(backend)].gpus;
  return search ? search([](const std::string&) {}) : std::vector<gpu::Adapter>();
}

std::vector<engine::Finder> finders_for(const Settings& settings) {
  if (!settings.service.empty()) return {};
  std::vector<engine::Finder> finders;
  for (std::size_t route = 0; route < kBackends.size(); ++route) {
    for (const GpuSearch search : searches_for(route, settings)) finders.push_back(finder(search, route, settings));
  }
  return finders;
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
