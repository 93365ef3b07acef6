// The part of the CUDA driver API that the runner calls. It is declared here so that the host code needs no toolkit.
#pragma once

#include <cstddef>
#include <cstdint>

#include "gpu/shared_library.h"

namespace convoy::gpu::cuda {

using Status = int;
using Address = std::uint64_t;
using Context = struct OpaqueContext*;
using Image = struct OpaqueModule*;
using Function = struct OpaqueFunction*;
using Stream = struct OpaqueStream*;
using Event = struct OpaqueEvent*;

inline constexpr Status kSuccess = 0;
inline constexpr Status kStubLibrary = 34;
inline constexpr Status kNoDevice = 100;

inline constexpr int kMultiprocessorCount = 16;
inline constexpr int kCapabilityMajor = 75;
inline constexpr int kCapabilityMinor = 76;
inline constexpr int kSingleToDoubleRatio = 87;

inline constexpr unsigned kStreamNonBlocking = 1;
inline constexpr unsigned kEventBlockingSync = 1;
inline constexpr unsigned kEventDisableTiming = 2;

// Throws engine::FatalDeviceError for an error that lasts for the life of the process, and otherwise a runtime error.
[[noreturn]] void fail(const SharedLibrary& library, const char* function, Status status);

// Calling one checks its status. Destructors use `unchecked`.
template <class... Parameters>
class Entry {
 public:
  Entry(const SharedLibrary& library, const char* name)
      : unchecked(library.function<Status(Parameters...)>(name)), library_(library), name_(name) {}

  void operator()(Parameters... arguments) const {
    if (const Status status = unchecked(arguments...); status != kSuccess) fail(library_, name_, status);
  }

  Status (*const unchecked)(Parameters...);

 private:
  SharedLibrary library_;
  const char* name_;
};

struct Driver {
  SharedLibrary library;

  Entry<unsigned> init{library, "cuInit"};
  Entry<int*> device_count{library, "cuDeviceGetCount"};
  Entry<int*, int> device{library, "cuDeviceGet"};
  Entry<char*, int, int> device_name{library, "cuDeviceGetName"};
  Entry<int*, int, int> device_attribute{library, "cuDeviceGetAttribute"};

  Entry<Context*, int> retain_context{library, "cuDevicePrimaryCtxRetain"};
  Entry<int> release_context{library, "cuDevicePrimaryCtxRelease_v2"};
  Entry<Context> set_context{library, "cuCtxSetCurrent"};

  Entry<Image*, const void*> load_image{library, "cuModuleLoadData"};
  Entry<Image> unload_image{library, "cuModuleUnload"};
  Entry<Function*, Image, const char*> find_function{library, "cuModuleGetFunction"};

  Entry<Address*, std::size_t> allocate{library, "cuMemAlloc_v2"};
  Entry<Address> free{library, "cuMemFree_v2"};
  Entry<void**, std::size_t, unsigned> allocate_pinned{library, "cuMemHostAlloc"};
  Entry<void*> free_pinned{library, "cuMemFreeHost"};

  Entry<Stream*, unsigned> create_stream{library, "cuStreamCreate"};
  Entry<Stream> destroy_stream{library, "cuStreamDestroy_v2"};
  Entry<Address, const void*, std::size_t, Stream> upload{library, "cuMemcpyHtoDAsync_v2"};
  Entry<void*, Address, std::size_t, Stream> download{library, "cuMemcpyDtoHAsync_v2"};
  Entry<Address, unsigned char, std::size_t, Stream> fill{library, "cuMemsetD8Async"};
  // Grid x, y, z; block x, y, z; bytes of shared memory; stream; arguments; extras.
  Entry<Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream, void**, void**> launch{
      library, "cuLaunchKernel"};

  Entry<Event*, unsigned> create_event{library, "cuEventCreate"};
  Entry<Event> destroy_event{library, "cuEventDestroy_v2"};
  Entry<Event, Stream> record_event{library, "cuEventRecord"};
  Entry<Event> wait_for_event{library, "cuEventSynchronize"};
  Entry<float*, Event, Event> milliseconds_between{library, "cuEventElapsedTime"};
};

}  // namespace convoy::gpu::cuda
