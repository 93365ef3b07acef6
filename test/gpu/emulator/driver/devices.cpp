// The driver API's start-up, devices and contexts.
#include <chrono>
#include <cstdio>

#include "test/gpu/emulator/driver/driver.h"

using namespace convoy::emulator;

namespace {

// clang-format off
#define NAMED(code) {code, #code}
// clang-format on
constexpr std::pair<CUresult, const char*> kErrorNames[] = {
    NAMED(CUDA_SUCCESS),
    NAMED(CUDA_ERROR_INVALID_VALUE),
    NAMED(CUDA_ERROR_OUT_OF_MEMORY),
    NAMED(CUDA_ERROR_NOT_INITIALIZED),
    NAMED(CUDA_ERROR_DEINITIALIZED),
    NAMED(CUDA_ERROR_NO_DEVICE),
    NAMED(CUDA_ERROR_INVALID_DEVICE),
    NAMED(CUDA_ERROR_INVALID_IMAGE),
    NAMED(CUDA_ERROR_INVALID_CONTEXT),
    NAMED(CUDA_ERROR_NO_BINARY_FOR_GPU),
    NAMED(CUDA_ERROR_ECC_UNCORRECTABLE),
    NAMED(CUDA_ERROR_INVALID_PTX),
    NAMED(CUDA_ERROR_UNSUPPORTED_PTX_VERSION),
    NAMED(CUDA_ERROR_OPERATING_SYSTEM),
    NAMED(CUDA_ERROR_INVALID_HANDLE),
    NAMED(CUDA_ERROR_NOT_FOUND),
    NAMED(CUDA_ERROR_NOT_READY),
    NAMED(CUDA_ERROR_ILLEGAL_ADDRESS),
    NAMED(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES),
    NAMED(CUDA_ERROR_LAUNCH_TIMEOUT),
    NAMED(CUDA_ERROR_CONTEXT_IS_DESTROYED),
    NAMED(CUDA_ERROR_ILLEGAL_INSTRUCTION),
    NAMED(CUDA_ERROR_MISALIGNED_ADDRESS),
    NAMED(CUDA_ERROR_LAUNCH_FAILED),
    NAMED(CUDA_ERROR_NOT_SUPPORTED),
    NAMED(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH),
    NAMED(CUDA_ERROR_UNKNOWN),
};

Context& context_of(Call& call, CUdevice device) {
  require(device >= 0 && device < call.state.devices, CUDA_ERROR_INVALID_DEVICE, "there is no such device");
  return call.state.contexts[device];
}

int attribute_value(Call& call, CUdevice_attribute attribute, CUdevice device) {
  if (attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) return call.state.multiprocessors;
  if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) return capability(device) / 10;
  if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) return capability(device) % 10;
  if (attribute == CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO) {
    return capability(device) % 10 == 0 && capability(device) <= 100 ? 2 : 32;
  }
  if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) return CU_COMPUTEMODE_DEFAULT;
  throw Failure{CUDA_ERROR_INVALID_VALUE, "the emulator does not know attribute " + std::to_string(attribute)};
}

void take_time(Call& call, const char* milliseconds) {
  call.unlocked([&] { std::this_thread::sleep_for(std::chrono::milliseconds(number_setting(milliseconds, 0))); });
}

// Frees all that the context owns. A fatal error outlives it, as one does until the process ends.
void destroy(Driver& state, Context& context) {
  if (state.remains) {
    for (const auto& [window, buffer] : context.buffers) state.remains->device.push_back(buffer->bytes);
    for (const auto& [start, buffer] : context.pinned) state.remains->pinned.emplace_back(start, start + buffer->size);
  }
  context = {.fatal_error = context.fatal_error};
}

}  // namespace

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = nullptr;
  for (const auto& [code, text] : kErrorNames) {
    if (code == error) *name = text;
  }
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDriverGetVersion(int* version) {
  return enter(
      __func__, [&](Call&) { *version = driver_version(); }, false);
}

CUresult cuInit(unsigned flags) {
  const auto start = [&](Call& call) {
    require(flags == 0, CUDA_ERROR_INVALID_VALUE, "the flags must be 0");
    if (call.state.devices > 0) return;
    take_time(call, "START_MS");
    if (call.state.devices > 0) return;  // Another thread has started it meanwhile.
    const auto error = static_cast<CUresult>(number_setting("INIT_ERROR", CUDA_SUCCESS));
    require(error == CUDA_SUCCESS, error, "");
    const int devices = number_setting("DEVICES", 1);
    require(devices > 0, CUDA_ERROR_NO_DEVICE, "");
    require(devices <= kMaxDevices, CUDA_ERROR_INVALID_VALUE, "the emulator has at most 16 devices");
    call.state.descriptors.open();
    call.state.devices = devices;
    call.state.multiprocessors = number_setting("MULTIPROCESSORS", 2);
    mark_initialised();
  };
  return enter(__func__, start, false);
}

CUresult cuDeviceGetCount(int* count) {
  return enter(__func__, [&](Call& call) { *count = call.state.devices; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return enter(__func__, [&](Call& call) {
    context_of(call, ordinal);
    *device = ordinal;
  });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return enter(__func__, [&](Call& call) {
    context_of(call, device);
    require(size > 0, CUDA_ERROR_INVALID_VALUE, "there is no room for the name");
    std::snprintf(name, size, "Convoy CUDA emulator");
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return enter(__func__, [&](Call& call) {
    context_of(call, device);
    *value = attribute_value(call, attribute, device);
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* handle, CUdevice device) {
  return enter(__func__, [&](Call& call) {
    Context& context = context_of(call, device);
    if (context.references == 0) take_time(call, "CONTEXT_MS");
    require(context.fatal_error == CUDA_SUCCESS, context.fatal_error, "");
    if (context.references == 0) {
      context.event_thread = start_event_thread();
      context.streams[nullptr] = std::make_shared<Stream>();
    }
    ++context.references;
    *handle = reinterpret_cast<CUcontext>(&context);
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return enter(__func__, [&](Call& call) {
    Context& context = context_of(call, device);
    require(context.references > 0, CUDA_ERROR_INVALID_CONTEXT, "the context is not retained");
    if (--context.references == 0) destroy(call.state, context);
  });
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  return enter(__func__, [&](Call& call) {
    if (handle == nullptr) return Call::set_context(nullptr);
    for (Context& context : call.state.contexts) {
      if (handle == reinterpret_cast<CUcontext>(&context)) return Call::set_context(&context);
    }
    throw Failure{CUDA_ERROR_INVALID_CONTEXT, "the handle is not a context"};
  });
}
