#include "gpu/channel.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <exception>

namespace convoy::gpu {
namespace {

// Allocating can stall the whole device, so sizes grow in large steps.
std::size_t allocation_size(std::size_t size) { return std::bit_ceil(std::max<std::size_t>(size, 1 << 18)); }

}  // namespace

Staging::~Staging() { wipe_host(); }

std::uint8_t* Staging::reserve_bytes(std::size_t size) {
  if (!host_ || size > host_->bytes().size()) {
    used_ = {};
    device_ = runner_.allocate(allocation_size(size));
    host_ = runner_.allocate_pinned(allocation_size(size));
  }
  used_ = host_->bytes().first(size);
  return used_.data();
}

Channel::Channel(Runner& runner)
    : runner_(runner), queue_(runner.make_queue()), input_(runner, *queue_), output_(runner, *queue_) {}

Channel::~Channel() {
  try {
    // A batch that failed midway has not wiped its secrets.
    if (input_.buffer()) input_.wipe_device();
    if (output_.buffer()) output_.wipe_device();
    if (scratch_) queue_->zero(*scratch_, 0, scratch_size_);
  } catch (const std::exception&) {
    // The device takes no more commands, but earlier ones may still be running.
  }
  try {
    queue_->finish();
  } catch (const std::exception&) {
    // A queue that reports an error has stopped.
  }
}

Buffer& Channel::scratch(std::size_t size) {
  if (!scratch_ || size > scratch_size_) {
    scratch_ = runner_.allocate(allocation_size(size));
    scratch_size_ = allocation_size(size);
  }
  return *scratch_;
}

std::uint32_t Channel::fresh_nonces(std::size_t count) {
  static std::atomic<std::uint32_t> taken{0};
  // The first is in [1, 2^31], so the last cannot wrap around to 0.
  return (taken.fetch_add(static_cast<std::uint32_t>(count), std::memory_order_relaxed) & 0x7FFFFFFF) + 1;
}

}  // namespace convoy::gpu
