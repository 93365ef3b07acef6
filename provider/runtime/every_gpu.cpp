#include "provider/runtime/every_gpu.h"

#include <algorithm>
#include <functional>
#include <stdexcept>
#include <string>
#include <system_error>

#include "gpu/cuda/cuda.h"
#include "gpu/cuda/requirements.h"
#include "gpu/opencl/devices.h"

namespace convoy::runtime {
namespace {

// A broken driver has no cards. Running out of memory or descriptors says nothing about the driver, so that still
// throws.
template <class Cards>
Cards unless_broken(Cards (*search)(const gpu::Log&), const gpu::Log& log, std::string& failure) {
  try {
    return search(log);
  } catch (const std::system_error&) {
    throw;
  } catch (const std::runtime_error& problem) {
    failure.append(failure.empty() ? "" : "; ").append(problem.what());
    return {};
  }
}

bool is_served_by(const gpu::CudaCards& cuda, const gpu::OpenClDevice& device) {
  const bool is_older = device.capability > 0 && device.capability < gpu::cuda::kOldestCapability;
  return device.is_nvidia && !cuda.adapters.empty() && !is_older;
}

}  // namespace

// CUDA's cards come first, and keep their places when OpenCL takes them over from an old driver. Cards that are too old
// for CUDA come last beside newer ones, so that they move no other's index. Otherwise the order is OpenCL's own.
std::vector<gpu::Adapter> every_gpu(const gpu::Log& log) {
  std::string failure;
  const gpu::CudaCards cuda = unless_broken(gpu::cuda_cards, log, failure);
  std::vector<gpu::OpenClDevice> devices = unless_broken(gpu::opencl_devices, log, failure);
  if (cuda.is_driver_too_old) std::ranges::stable_sort(devices, std::greater(), &gpu::OpenClDevice::is_nvidia);
  if (!cuda.adapters.empty()) std::ranges::stable_sort(devices, std::less(), &gpu::OpenClDevice::is_nvidia);

  std::vector<gpu::Adapter> adapters = cuda.adapters;
  for (const gpu::OpenClDevice& device : devices) {
    if (!device.adapter.is_cpu && !is_served_by(cuda, device)) adapters.push_back(device.adapter);
  }
  if (!failure.empty() && adapters.empty()) throw std::runtime_error(failure);
  if (!failure.empty()) log("a driver is passed over: " + failure);
  return adapters;
}

}  // namespace convoy::runtime
