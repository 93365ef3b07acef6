// The driver API's memory and copies. As on a GPU, freeing waits for all streams, and so does nothing early.
#include <cstring>

#include "test/gpu/emulator/driver/driver.h"

using namespace convoy::emulator;

namespace {

constexpr std::size_t kMaxAllocation = std::size_t{1} << 31;
constexpr std::uint32_t kFirstWindow = 0x1000;

void check_allocation_size(std::size_t size) {
  require(size > 0, CUDA_ERROR_INVALID_VALUE, "the size is 0");
  require(size <= kMaxAllocation, CUDA_ERROR_OUT_OF_MEMORY, "the emulator allocates at most 2 GiB at a time");
}

// A pointer that keeps its whole allocation alive.
using Pointer = std::shared_ptr<std::uint8_t>;

Pointer device_range(Call& call, CUdeviceptr address, std::size_t size) {
  const auto& buffers = call.context().buffers;
  const auto found = buffers.find(static_cast<std::uint32_t>(address >> 32));
  require(found != buffers.end(), CUDA_ERROR_INVALID_VALUE, "the address is in no live allocation of this context");
  Storage& bytes = found->second->bytes;
  const std::size_t offset = static_cast<std::uint32_t>(address);
  require(offset <= bytes.size() && size <= bytes.size() - offset, CUDA_ERROR_INVALID_VALUE,
          "the range overruns its device allocation");
  return {found->second, bytes.data() + offset};
}

// Null for pageable memory.
Pointer pinned_range(Call& call, const void* address, std::size_t size) {
  const auto* start = static_cast<const std::uint8_t*>(address);
  const auto& pinned = call.context().pinned;
  const auto after = pinned.upper_bound(start);
  if (after == pinned.begin()) return nullptr;
  const std::shared_ptr<PinnedBuffer>& buffer = std::prev(after)->second;
  const auto offset = static_cast<std::size_t>(start - buffer->begin());
  if (offset >= buffer->size) return nullptr;
  require(size <= buffer->size - offset, CUDA_ERROR_INVALID_VALUE, "the range overruns its pinned allocation");
  return {buffer, buffer->begin() + offset};
}

void enqueue_copy(Call& call, CUstream stream, const Pointer& to, const Pointer& from, std::size_t size,
                  Fault::Kind skip_kind, Fault::Kind flip_kind) {
  const bool skip = call.state.faults.occasion(skip_kind).has_value();
  const auto flip = call.state.faults.occasion(flip_kind);
  call.enqueue(stream, [=] {
    if (skip || size == 0) return;
    std::memcpy(to.get(), from.get(), size);
    if (flip) to.get()[flip->bit / 8 % size] ^= static_cast<std::uint8_t>(1 << flip->bit % 8);
  });
}

}  // namespace

CUdeviceptr convoy::emulator::allocate(Call& call, Handles<std::uint32_t, DeviceBuffer>& buffers, std::size_t size) {
  check_allocation_size(size);
  const auto window = static_cast<std::uint32_t>(kFirstWindow + 2 * ++call.state.last_handle);
  const auto buffer = std::make_shared<DeviceBuffer>(DeviceBuffer{Storage(size)});
  fill_with_garbage(buffer->bytes.data(), size);
  buffers[window] = buffer;
  return CUdeviceptr{window} << 32;
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t size) {
  return enter(__func__, [&](Call& call) { *address = allocate(call, call.context().buffers, size); });
}

CUresult cuMemFree(CUdeviceptr address) {
  return enter(__func__, [&](Call& call) {
    call.finish_all_streams();
    require(static_cast<std::uint32_t>(address) == 0, CUDA_ERROR_INVALID_VALUE, "no allocation starts there");
    const auto freed = call.context().buffers.extract(static_cast<std::uint32_t>(address >> 32));
    require(!freed.empty(), CUDA_ERROR_INVALID_VALUE, "no live allocation of this context starts there");
    if (call.state.remains) call.state.remains->device.push_back(freed.mapped()->bytes);
  });
}

CUresult cuMemHostAlloc(void** address, std::size_t size, unsigned flags) {
  return enter(__func__, [&](Call& call) {
    Context& context = call.context();
    check_allocation_size(size);
    require((flags & ~(CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_WRITECOMBINED)) == 0, CUDA_ERROR_INVALID_VALUE,
            "the emulator does not map host memory");
    const auto buffer = std::make_shared<PinnedBuffer>();
    *buffer = {std::make_unique_for_overwrite<Plane[]>((size + sizeof(Plane) - 1) / sizeof(Plane)), size};
    fill_with_garbage(buffer->begin(), size);
    context.pinned[buffer->begin()] = buffer;
    *address = buffer->begin();
  });
}

CUresult cuMemFreeHost(void* address) {
  return enter(__func__, [&](Call& call) {
    call.finish_all_streams();
    const auto* start = static_cast<const std::uint8_t*>(address);
    const auto freed = call.context().pinned.extract(start);
    require(!freed.empty(), CUDA_ERROR_INVALID_VALUE, "no live pinned allocation of this context starts there");
    if (call.state.remains) call.state.remains->pinned.emplace_back(start, start + freed.mapped()->size);
  });
}

// Pageable memory is copied aside before the call returns, as the driver does.
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t size, CUstream stream) {
  return enter(__func__, [&](Call& call) {
    const Pointer target = device_range(call, to, size);
    Pointer source = pinned_range(call, from, size);
    if (!source) {
      const auto* start = static_cast<const std::uint8_t*>(from);
      const auto staged = std::make_shared<Storage>(start, start + size);
      source = {staged, staged->data()};
    }
    enqueue_copy(call, stream, target, source, size, Fault::kSkipUpload, Fault::kFlipUpload);
    ++call.state.counts.uploads;
  });
}

// A copy to pageable memory is complete when the call returns, as with the driver.
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t size, CUstream handle) {
  return enter(__func__, [&](Call& call) {
    const auto stream = find(call.context().streams, handle);
    const Pointer pinned = pinned_range(call, to, size);
    const Pointer target = pinned ? pinned : Pointer(pinned, static_cast<std::uint8_t*>(to));
    enqueue_copy(call, handle, target, device_range(call, from, size), size, Fault::kSkipDownload,
                 Fault::kFlipDownload);
    ++call.state.counts.downloads;
    if (!pinned) call.finish(stream, stream->queued);
  });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t size, CUstream stream) {
  return enter(__func__, [&](Call& call) {
    call.enqueue(stream, [=, target = device_range(call, to, size)] { std::memset(target.get(), value, size); });
  });
}
