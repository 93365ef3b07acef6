#include "provider/runtime/auto_gpus.h"

#include <algorithm>
#include <functional>
#include <stdexcept>
#include <system_error>

#include "gpu/cuda/cuda.h"
#include "gpu/cuda/requirements.h"
#include "gpu/opencl/devices.h"
#include "gpu/opencl/installed.h"
#include "provider/runtime/exit.h"

namespace convoy::runtime {
namespace {

// A broken driver has no cards. A shortage says nothing about the driver, so the search must be repeated.
gpu::CudaCards cuda_cards_unless_broken() {
  try {
    return gpu::cuda_cards([](const std::string&) {});
  } catch (const std::system_error&) {
    throw;
  } catch (const std::runtime_error&) {
    return {};
  }
}

bool leaves_cards_to_opencl(const gpu::CudaCards& cuda) { return cuda.adapters.empty() || cuda.has_older_cards; }

bool is_served_by(const gpu::CudaCards& cuda, const gpu::OpenClDevice& device) {
  const bool is_older = device.capability > 0 && device.capability < gpu::cuda::kOldestCapability;
  return device.is_nvidia && !cuda.adapters.empty() && !is_older;
}

// Starts no driver that is known to be for CPUs.
std::vector<gpu::OpenClDevice> opencl_devices(const gpu::InstalledOpenCl& installed, const gpu::Log& log) {
  const SearchingOpenCl searching;
  const std::vector<std::string>& drivers = installed.beside_cpu_drivers;
  return drivers.empty() ? gpu::opencl_devices(log) : gpu::opencl_devices_of(drivers, log);
}

template <class Predicate>
void add_gpus(const std::vector<gpu::OpenClDevice>& devices, Predicate is_wanted, std::vector<gpu::Adapter>& adapters) {
  for (const gpu::OpenClDevice& device : devices) {
    if (!device.adapter.is_cpu && is_wanted(device)) adapters.push_back(device.adapter);
  }
}

}  // namespace

std::vector<gpu::Adapter> nvidia_gpus_through_cuda(const gpu::Log& log) {
  try {
    return gpu::cuda_cards(log).adapters;
  } catch (const std::system_error&) {
    throw;
  } catch (const std::runtime_error& problem) {
    const std::vector<gpu::Adapter> all = every_gpu(log);
    if (all.empty() || all.front().route == kCuda) throw;  // The second, if the failure has passed.
    log(std::string("CUDA is passed over: ") + problem.what());
    return {};
  }
}

std::vector<gpu::Adapter> other_vendors_gpus(const gpu::Log& log) {
  std::vector<gpu::Adapter> adapters;
  const gpu::InstalledOpenCl installed = gpu::installed_opencl();
  if (!installed.may_serve_others) return adapters;
  const auto is_wanted = [](const gpu::OpenClDevice& device) { return !device.is_nvidia; };
  add_gpus(opencl_devices(installed, log), is_wanted, adapters);
  return adapters;
}

std::vector<gpu::Adapter> nvidia_gpus_through_opencl(const gpu::Log& log) {
  std::vector<gpu::Adapter> adapters;
  const gpu::InstalledOpenCl installed = gpu::installed_opencl();
  if (!installed.may_serve_nvidia) return adapters;
  const gpu::CudaCards cuda = cuda_cards_unless_broken();
  if (!leaves_cards_to_opencl(cuda)) return adapters;
  const auto is_wanted = [&](const gpu::OpenClDevice& device) {
    return device.is_nvidia && !is_served_by(cuda, device);
  };
  add_gpus(opencl_devices(installed, log), is_wanted, adapters);
  return adapters;
}

// CUDA's cards come first, and keep their places when OpenCL takes them over from an old driver. Cards that are too old
// for CUDA come last beside newer ones, so that they move no other's index. Otherwise the order is OpenCL's own.
std::vector<gpu::Adapter> every_gpu(const gpu::Log& log) {
  const gpu::InstalledOpenCl installed = gpu::installed_opencl();
  const gpu::CudaCards cuda = cuda_cards_unless_broken();
  std::vector<gpu::Adapter> adapters = cuda.adapters;
  if (!installed.may_serve_others && !(installed.may_serve_nvidia && leaves_cards_to_opencl(cuda))) return adapters;

  std::vector<gpu::OpenClDevice> devices = opencl_devices(installed, log);
  if (cuda.is_driver_too_old) std::ranges::stable_sort(devices, std::greater(), &gpu::OpenClDevice::is_nvidia);
  if (!cuda.adapters.empty()) std::ranges::stable_sort(devices, std::less(), &gpu::OpenClDevice::is_nvidia);
  const auto is_wanted = [&](const gpu::OpenClDevice& device) { return !is_served_by(cuda, device); };
  add_gpus(devices, is_wanted, adapters);
  return adapters;
}

}  // namespace convoy::runtime
