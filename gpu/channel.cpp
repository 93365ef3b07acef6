#include "gpu/channel.h"

#include <atomic>
#include <exception>

namespace convoy::gpu {

Staging::~Staging() { wipe_host(); }

std::uint8_t* Staging::reserve_bytes(std::size_t size) {
  capacity_.ensure(size, [&](std::size_t larger) {
    used_ = {};
    device_ = runner_.allocate(larger);
    host_ = runner_.allocate_pinned(larger);
  });
  used_ = host_->bytes().first(size);
  return used_.data();
}

bool Staging::free_spare_memory() {
  capacity_.free_if_spare([&] {
    queue_.finish();
    used_ = {};
    device_.reset();
    host_.reset();
  });
  return capacity_.is_large();
}

Channel::Channel(Runner& runner)
    : runner_(runner), queue_(runner.make_queue()), input_(runner, *queue_), output_(runner, *queue_) {}

Channel::~Channel() {
  try {
    // A batch that failed midway has not wiped its secrets.
    if (input_.buffer()) input_.wipe_device();
    if (output_.buffer()) output_.wipe_device();
    if (scratch_) queue_->zero(*scratch_, 0, scratch_capacity_.bytes());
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
  scratch_capacity_.ensure(size, [&](std::size_t larger) { scratch_ = runner_.allocate(larger); });
  return *scratch_;
}

bool Channel::free_spare_memory() {
  scratch_capacity_.free_if_spare([&] {
    queue_->finish();
    scratch_.reset();
  });
  const bool holds_input = input_.free_spare_memory();
  const bool holds_output = output_.free_spare_memory();
  return holds_input || holds_output || scratch_capacity_.is_large();
}

std::uint32_t Channel::fresh_nonces(std::size_t count) {
  static std::atomic<std::uint32_t> taken{0};
  // The first is in [1, 2^31], so the last cannot wrap around to 0.
  return (taken.fetch_add(static_cast<std::uint32_t>(count), std::memory_order_relaxed) & 0x7FFFFFFF) + 1;
}

}  // namespace convoy::gpu
