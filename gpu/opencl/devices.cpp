#include "gpu/opencl/devices.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <iterator>
#include <system_error>

#include "gpu/opencl/opencl.h"
#include "gpu/opencl/signal_guard.h"

namespace convoy::gpu {
namespace opencl {
namespace {

constexpr cl_uint kNvidia = 0x10DE;
// From the extension cl_nv_device_attribute_query.
constexpr cl_device_info kCapabilityMajor = 0x4000;
constexpr cl_device_info kCapabilityMinor = 0x4001;

// The loader looks for drivers only once, and takes a file that it cannot open for one that is not there. With a CUDA
// driver's 40, this fits in the 64 descriptors that jobs leave free.
constexpr int kDescriptorsToScan = 16;

void throw_if_short_of_memory(cl_int status) {
  if (status == CL_OUT_OF_HOST_MEMORY)
    throw std::system_error(ENOMEM, std::generic_category(), "listing OpenCL devices");
}

template <class Value>
Value describe(const Loader& cl, cl_device_id device, cl_device_info what) {
  Value value{};
  const cl_int status = cl.clGetDeviceInfo(device, what, sizeof value, &value, nullptr);
  throw_if_short_of_memory(status);
  check(status, "describing a device");
  return value;
}

// OpenCL reports an empty list as an error, and a broken platform should not hide the others.
template <class Handle, class List>
std::vector<Handle> list_of(const List& list) {
  cl_uint count = 0;
  cl_int status = list(0, nullptr, &count);
  std::vector<Handle> handles(status == CL_SUCCESS ? count : 0);
  if (!handles.empty()) status = list(count, handles.data(), nullptr);
  throw_if_short_of_memory(status);
  if (status != CL_SUCCESS) handles.clear();
  return handles;
}

// Other drivers than NVIDIA's own may serve its cards, and lack the extension.
int capability_of(const Loader& cl, cl_device_id device) {
  const auto ask = [&](cl_device_info what) {
    cl_uint value = 0;
    return cl.clGetDeviceInfo(device, what, sizeof value, &value, nullptr) == CL_SUCCESS ? static_cast<int>(value) : 0;
  };
  return 10 * ask(kCapabilityMajor) + ask(kCapabilityMinor);
}

// The version reads "OpenCL C <major>.<minor> <anything>". Mesa's older driver, Clover, stops at 1.1.
void require_language(const Loader& cl, cl_device_id device, const std::string& name) {
  const std::string version = describe<std::array<char, 1024>>(cl, device, CL_DEVICE_OPENCL_C_VERSION).data();
  if (version < "OpenCL C 1.2") throw std::runtime_error(name + " has " + version + ", and the kernels need 1.2");
  if (!describe<cl_bool>(cl, device, CL_DEVICE_COMPILER_AVAILABLE)) throw std::runtime_error(name + " has no compiler");
}

// Mesa's driver for CPUs silently ends a thread's loops after 65,535 turns in all. It also inlines every call, and its
// time to compile grows with the square of the result.
void allow_for_llvmpipe(Adapter& adapter, const Log& log) {
  adapter.needs_short_kernels = adapter.name.find("llvmpipe") != std::string::npos;
  if (!adapter.needs_short_kernels) return;
  log(adapter.name + " is not used for P-256, which it takes minutes to compile, or for RSA above 2,048 bits, " +
      "whose loops it cuts short");
}

OpenClDevice describe_device(const Loader& cl, cl_device_id device, const Log& log) {
  Adapter adapter = {.name = describe<std::array<char, 1024>>(cl, device, CL_DEVICE_NAME).data(),
                     .route = kOpenCl,
                     .compute_units = describe<cl_uint>(cl, device, CL_DEVICE_MAX_COMPUTE_UNITS),
                     .is_cpu = (describe<cl_device_type>(cl, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0,
                     .open = [cl, device] { return open_runner(cl, device); },
                     .open_timed = [cl, device](double& seconds) { return open_runner(cl, device, &seconds); }};
  require_language(cl, device, adapter.name);
  allow_for_llvmpipe(adapter, log);
  const bool is_nvidia = describe<cl_uint>(cl, device, CL_DEVICE_VENDOR_ID) == kNvidia;
  return {std::move(adapter), is_nvidia, is_nvidia ? capability_of(cl, device) : 0};
}

std::vector<OpenClDevice> devices_of(const Loader& cl, cl_platform_id platform, const Log& log) {
  std::vector<OpenClDevice> devices;
  const auto list = [&](auto... arguments) { return cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, arguments...); };
  for (cl_device_id device : list_of<cl_device_id>(list)) {
    try {
      devices.push_back(describe_device(cl, device, log));
    } catch (const std::system_error&) {
      throw;
    } catch (const std::runtime_error& problem) {
      log(std::string("an OpenCL device is passed over: ") + problem.what());
    }
  }
  return devices;
}

}  // namespace
}  // namespace opencl

std::vector<OpenClDevice> opencl_devices(const Log& log) {
  const SignalGuard guard;
  const SharedLibrary library("libOpenCL.so.1");
  if (!library.exists()) return {};
  require_free_descriptors(opencl::kDescriptorsToScan);
  const opencl::Loader cl{library};
  std::vector<OpenClDevice> devices;
  for (cl_platform_id platform : opencl::list_of<cl_platform_id>(cl.clGetPlatformIDs)) {
    std::ranges::move(opencl::devices_of(cl, platform, log), std::back_inserter(devices));
  }
  return devices;
}

std::vector<Adapter> opencl_adapters() {
  std::vector<Adapter> adapters;
  for (OpenClDevice& device : opencl_devices([](const std::string&) {})) adapters.push_back(std::move(device.adapter));
  return adapters;
}

}  // namespace convoy::gpu
