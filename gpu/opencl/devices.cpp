#include "gpu/opencl/devices.h"

#include <array>

#include "gpu/opencl/opencl.h"
#include "gpu/opencl/signal_guard.h"

namespace convoy::gpu {
namespace opencl {
namespace {

constexpr cl_uint kNvidia = 0x10DE;

template <class Value>
Value describe(const Loader& cl, cl_device_id device, cl_device_info what) {
  Value value{};
  check(cl.clGetDeviceInfo(device, what, sizeof value, &value, nullptr), "describing a device");
  return value;
}

// OpenCL reports an empty list as an error, and a broken platform should not hide the others.
template <class Handle, class List>
std::vector<Handle> list_of(const List& list) {
  cl_uint count = 0;
  if (list(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Handle> handles(count);
  check(list(count, handles.data(), nullptr), "listing");
  return handles;
}

std::vector<Adapter> list_devices(const Loader& cl, bool skip_nvidia) {
  std::vector<Adapter> adapters;
  for (cl_platform_id platform : list_of<cl_platform_id>(cl.clGetPlatformIDs)) {
    const auto list = [&](auto... arguments) { return cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, arguments...); };
    for (cl_device_id device : list_of<cl_device_id>(list)) {
      if (skip_nvidia && describe<cl_uint>(cl, device, CL_DEVICE_VENDOR_ID) == kNvidia) continue;
      adapters.push_back({.name = describe<std::array<char, 1024>>(cl, device, CL_DEVICE_NAME).data(),
                          .route = workloads::kOpenCl,
                          .compute_units = describe<cl_uint>(cl, device, CL_DEVICE_MAX_COMPUTE_UNITS),
                          .is_cpu = (describe<cl_device_type>(cl, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0,
                          .open = [cl, device] { return open_runner(cl, device); }});
    }
  }
  return adapters;
}

}  // namespace
}  // namespace opencl

std::vector<Adapter> opencl_adapters(bool skip_nvidia) {
  const SignalGuard guard;
  const SharedLibrary library("libOpenCL.so.1");
  if (!library.exists()) return {};
  return opencl::list_devices(opencl::Loader{library}, skip_nvidia);
}

}  // namespace convoy::gpu
